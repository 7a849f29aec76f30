//! Recursive auto-associative memories that translate. Both are reconstructions, from the description
//! in Ñeco and Forcada (1997).
//!
//! A *memory* is a stack of one language's symbols, held in a vector r of tanh units:
//!
//! ```text
//! push k:  r ← tanh(r W + e[k])
//! top:     softmax(r O + b), over the symbols and *empty*
//! pop k:   r ← tanh(r V + f[k])
//! ```
//!
//! The hetero-associative memory (RHAM) pushes the source with one memory, and pops the target from
//! the same vector with another, last symbol first. The dual-ported RAAM (Chrisman 1991) translates
//! so too, but is also trained to push the target, and to pop either string from either vector.

mod keys;
mod network;
#[cfg(test)]
mod tests;
mod tokenizer;

use self::keys::Raam;
use self::network::Net;
use self::tokenizer::LastFirst;
use crate::learn::Kind;
use crate::learn::neural::{self, Architecture, Vocabulary, Workings};
use crate::learn::view::Trace;
use crate::nn::{Blueprint, TrainingSettings};

pub const KIND: Kind = neural::kind::<Raam>();

impl Architecture for Raam {
    const KIND: &str = "raam";
    const ABOUT: &str = "A RAAM pushes the source into one vector, symbol by symbol, and pops the target out of it, last \
        symbol first.";
    const TRAINING: TrainingSettings =
        TrainingSettings { batch: 16, rate: 0.005, decay: 0.3, dropout: 0.0, ..TrainingSettings::USUAL };
    const SHORT_FIRST: bool = true;

    type Network = Net;
    type Tokenizer = LastFirst;

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Net {
        Net::new(&self.settled(vocabulary), vocabulary, blueprint)
    }

    fn epochs(&self, vocabulary: Vocabulary, pairs: f64, batch: usize) -> f64 {
        let updates = if self.settled(vocabulary).second_order { 5_000.0 } else { 10_000.0 };
        updates / (pairs / batch as f64).ceil()
    }

    fn trace(workings: &Workings<'_>) -> Trace {
        let mut trace = workings.trace();
        trace.remarks.push("a memory gives its string back last symbol first".to_owned());
        trace
    }
}
