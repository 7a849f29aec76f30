//! What sets one net on the tape apart from another.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::keys::Training;
use super::spelling::{Spelling, Vocabulary};
use super::trace::Workings;
use crate::fault::Fault;
use crate::learn::view::Trace;
use crate::nn::{Blueprint, Network};

/// The largest value of a key that counts units.
pub const MAX_UNITS: u32 = 100_000;
pub const MAX_LAYERS: u8 = 32;

/// The keys that shape a network, with their defaults.
pub trait Architecture: Clone + Debug + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: &str;
    /// As [`Labels::about`](crate::learn::Labels::about).
    const ABOUT: &str;
    /// The defaults of the keys that all these nets share.
    const TRAINING: Training;
    /// Whether training starts with the short pairs.
    const SHORT_FIRST: bool = false;

    type Network: Network;
    type Spelling: Spelling;

    /// Refuses what a schema cannot.
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Self::Network;

    /// The default for `epochs`.
    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, _batch: usize) -> f64 {
        1000.0 / pairs.sqrt()
    }

    fn trace(workings: &Workings<'_>) -> Trace {
        workings.trace()
    }
}
