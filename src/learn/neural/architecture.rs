//! What a net on the tape has to define, and how large any network may be.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tokenizer::{Tokenizer, Vocabulary};
use super::trace::Decoding;
use crate::fault::Fault;
use crate::learn::view::Trace;
use crate::nn::{Blueprint, Network, TrainingSettings};
use crate::text::{bytes, thousands};

/// The largest value of a key that counts units.
pub const MAX_UNITS: u32 = 100_000;
pub const MAX_LAYERS: u8 = 32;
pub const MAX_BEAM: u8 = 100;

/// The keys that shape a network, with their defaults.
pub trait Architecture:
    Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static
{
    const KIND: &str;
    /// As [`Labels::about`](crate::learn::Labels::about).
    const ABOUT: &str;
    /// The defaults of the keys that all these nets share.
    const TRAINING: TrainingSettings;
    /// The default of `beam`.
    const BEAM: u8 = 1;
    /// Whether training starts with the short pairs.
    const SHORT_FIRST: bool = false;

    type Network: Network;
    type Tokenizer: Tokenizer;

    /// Refuses what a schema cannot.
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Warns of a key that has no effect, but that is part of the run's name.
    fn warning(&self) -> Option<Fault> {
        None
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Self::Network;

    /// The default for `epochs`.
    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, _batch: usize) -> f64 {
        1000.0 / pairs.sqrt()
    }

    fn trace(decoding: &Decoding<'_>) -> Trace {
        Trace::new(decoding.rows(), Vec::new())
    }
}

/// The most weights that a network may have.
pub const MAX_WEIGHTS: usize = 100_000_000;
/// The most symbols of a string that a net on the tape takes. Attention costs their square.
pub const MAX_LENGTH: usize = 1_000;
/// The most memory that training one may hold, in bytes.
const MAX_MEMORY: u64 = 2_000_000_000;

fn refusal(message: String, key: &str) -> Fault {
    Fault::new(message).help(format!("make `{key}` smaller")).under(key)
}

/// Refuses too many weights, at the key that is most to blame.
pub fn within_weights(weights: usize, key: &str) -> Result<(), Fault> {
    if weights <= MAX_WEIGHTS {
        return Ok(());
    }
    let [weights, limit] = [weights, MAX_WEIGHTS].map(thousands);
    Err(refusal(format!("this net would have {weights} weights, and the limit is {limit}"), key))
}

pub fn within_memory(needed: u64, key: &str) -> Result<(), Fault> {
    if needed <= MAX_MEMORY {
        return Ok(());
    }
    let [needed, limit] = [needed, MAX_MEMORY].map(bytes);
    Err(refusal(format!("training this net would take {needed} of memory, and the limit is {limit}"), key))
}

/// Refuses a `hidden` that a bidirectional encoder cannot split.
pub fn even_hidden(hidden: usize) -> Result<(), Fault> {
    let odd = Fault::new("`hidden` must be even: each direction of the encoder takes half").under("hidden");
    if hidden.is_multiple_of(2) { Ok(()) } else { Err(odd) }
}
