//! What the nets that write as they read have in common. It is no kind itself.
//!
//! Such a net takes one step for each symbol or for each few frames, and gives the scores of a
//! [lattice](crate::nn::lattice). An [`Aligner`] is its keys, and [`kind`] makes a whole kind of that: the
//! [`front_end`] turns inputs into steps, the [`recipe`] trains on the sum over alignments, and the [`model`]
//! translates, ranks and exports.

mod front_end;
mod model;
mod recipe;
#[cfg(test)]
mod tests;
mod trace;

use std::fmt::Debug;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::front_end::{Input, InputShape, pack_frames, pack_tokens};
pub use self::recipe::kind;
use super::Reads;
use crate::fault::Fault;
use crate::nn::lattice::{SlotRules, Slots};
use crate::nn::{Blueprint, Tape, TrainingSettings};

/// The keys that shape a net, with their defaults.
pub trait Aligner: Clone + Debug + Default + Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: &str;
    /// As [`Labels::about`](super::Labels::about).
    const ABOUT: &str;
    const READS: Reads;
    /// The defaults of the keys that all nets on the tape share.
    const TRAINING: TrainingSettings;
    /// For each step and each matrix of weights, about how many rows of values and gradients training holds.
    /// `tests/memory.rs` checks it.
    const ROWS_PER_MATRIX: u64;

    type Net: AligningNet;

    /// Refuses what a schema cannot.
    fn check(&self) -> Result<(), Fault> {
        Ok(())
    }

    /// A slot has so many `tokens`: the blank, and at least one symbol.
    fn build(&self, source: InputShape, tokens: usize, blueprint: &mut Blueprint) -> Self::Net;
}

pub trait AligningNet: Send + Sync + 'static {
    fn rules(&self) -> SlotRules;

    /// The slots after a step's first are ε-cycles.
    fn slots_per_step(&self) -> usize {
        1
    }

    /// The steps that it takes after the input has ended.
    fn end_marks(&self) -> usize {
        0
    }

    /// The slots that it has for an input of so many steps.
    fn slots(&self, steps: usize) -> usize {
        (steps + self.end_marks()) * self.slots_per_step()
    }

    /// For the trace, it notes each step's `state` on the tape.
    fn forward(&self, tape: &mut Tape<'_>, inputs: &[&Input]) -> Slots;
}
