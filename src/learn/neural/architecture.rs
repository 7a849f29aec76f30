//! What a net on the tape has to define, and how large any network may be.

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::tokenizer::{Tokenizer, Vocabulary};
use super::trace::Decoding;
use crate::fault::Fault;
use crate::learn::Keys;
use crate::learn::view::Trace;
use crate::nn::{Blueprint, Network, Token, TrainingSettings, matrix_bytes};
use crate::random::Random;
use crate::symbol::Symbol;
use crate::task::{TaskSize, TrainingSet};
use crate::text::{bytes, thousands};

/// The largest value of a key that counts units.
pub const MAX_UNITS: u32 = 100_000;
pub const MAX_LAYERS: u8 = 32;
pub const MAX_BEAM: u8 = 100;

/// Changes the letters of a real source into those of a made-up one, for which the net is to write the same tokens.
pub type Inventor = Box<dyn Fn(&mut [Symbol], &[Token], &mut Random) + Send + Sync>;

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

    /// As [`Kind::defaults_for`](crate::learn::Kind::defaults_for).
    fn defaults_for(_task: &TaskSize) -> Keys {
        Keys::new()
    }

    fn tokenizer(&self, data: &TrainingSet) -> Self::Tokenizer {
        Tokenizer::new(data)
    }

    /// How many join the real pairs in each epoch, if it has an [inventor](Self::inventor).
    fn made_up_pairs(&self) -> usize {
        0
    }

    /// `None` if it cannot make up pairs from these.
    fn inventor(&self, _tokenizer: &Self::Tokenizer, _data: &TrainingSet) -> Option<Inventor> {
        None
    }

    /// Refuses what a schema cannot.
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// Warns of a key that has no effect, but that is part of the run's name.
    fn warning(&self) -> Option<Fault> {
        None
    }

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Self::Network;

    /// The bytes that the tape holds for a pair with so many tokens, beyond a row of each matrix of weights for each
    /// token. The default is enough for one attention.
    fn pair_bytes(&self, _vocabulary: Vocabulary, source: usize, target: usize) -> u64 {
        2 * matrix_bytes(target, source)
    }

    /// The bytes of one hypothesis's state in a search, if that grows with the tokens read and written.
    fn state_bytes(&self, _source: usize, _target: usize) -> u64 {
        0
    }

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

pub fn excess_of_weights(weights: usize) -> Option<Fault> {
    let [count, limit] = [weights, MAX_WEIGHTS].map(thousands);
    (weights > MAX_WEIGHTS)
        .then(|| Fault::new(format!("this net would have {count} weights, and the limit is {limit}")))
}

pub fn excess_of_memory(needed: u64) -> Option<Fault> {
    let [amount, limit] = [needed, MAX_MEMORY].map(bytes);
    let message = format!("training this net would take {amount} of memory, and the limit is {limit}");
    (needed > MAX_MEMORY).then(|| Fault::new(message))
}

pub fn blame(fault: Fault, key: &str) -> Fault {
    fault.help(format!("make `{key}` smaller")).under(key)
}

/// Refuses too many weights, at the key that is most to blame.
pub fn within_weights(weights: usize, key: &str) -> Result<(), Fault> {
    excess_of_weights(weights).map_or(Ok(()), |fault| Err(blame(fault, key)))
}

pub fn within_memory(needed: u64, key: &str) -> Result<(), Fault> {
    excess_of_memory(needed).map_or(Ok(()), |fault| Err(blame(fault, key)))
}

/// Refuses a training string that is past [`MAX_LENGTH`]. Gives the length of the longest.
pub fn within_length(data: &TrainingSet) -> Result<usize, Fault> {
    let longest = data.pairs.sources().longest().max(data.pairs.targets().longest());
    if longest > MAX_LENGTH {
        let [longest, limit] = [longest, MAX_LENGTH].map(thousands);
        let message = format!("a training string has {longest} symbols, and this kind of net takes at most {limit}");
        return Err(Fault::new(message).help("split the long pairs, or use `srn` or `joint`").under("kind"));
    }
    Ok(longest)
}

/// Refuses a `hidden` that a bidirectional encoder cannot split.
pub fn even_hidden(hidden: usize) -> Result<(), Fault> {
    let odd = Fault::new("`hidden` must be even: each direction of the encoder takes half").under("hidden");
    if hidden.is_multiple_of(2) { Ok(()) } else { Err(odd) }
}
