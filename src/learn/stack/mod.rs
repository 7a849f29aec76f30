//! A recurrent net with a soft stack, after Joulin and Mikolov (2015).
//!
//! It reads the source and an end mark, and then writes from blank inputs until it writes an end mark.
//! With s the stack, whose cell 0 is the top, each step is
//!
//! ```text
//! hₜ                = tanh(W hₜ₋₁ + E embed(xₜ) + R sₜ₋₁[0] + b)
//! (push, pop, stay) = softmax(A hₜ + a)
//! sₜ[i]             = push · sₜ₋₁[i − 1] + pop · sₜ₋₁[i + 1] + stay · sₜ₋₁[i],   sₜ₋₁[−1] = tanh(D hₜ + d)
//! p(yₜ)             = softmax(O hₜ + c)
//! ```

mod keys;
mod memory;
mod network;
#[cfg(test)]
mod tests;
mod trace;

use self::keys::Stack;
use self::network::Net;
use crate::learn::Kind;
use crate::learn::neural::{self, Architecture, Plain, Vocabulary, Workings};
use crate::learn::view::Trace;
use crate::nn::{Blueprint, TrainingSettings};

pub const KIND: Kind = neural::kind::<Stack>();

impl Architecture for Stack {
    const KIND: &str = "stack";
    const ABOUT: &str = "A small recurrent net with a stack. It reads the whole source and then writes, pushing and \
        popping as it goes.";
    const TRAINING: TrainingSettings = TrainingSettings { dropout: 0.0, ..TrainingSettings::USUAL };
    const SHORT_FIRST: bool = true;

    type Network = Net;
    type Tokenizer = Plain;

    fn build(&self, vocabulary: Vocabulary, blueprint: &mut Blueprint) -> Net {
        Net::new(self, vocabulary, blueprint)
    }

    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, batch: usize) -> f64 {
        const UPDATES: f64 = 3_000.0;
        UPDATES / (pairs / batch as f64).ceil()
    }

    fn trace(workings: &Workings<'_>) -> Trace {
        trace::trace(workings)
    }
}
