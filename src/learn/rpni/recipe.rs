//! The kind `rpni`.

use std::sync::Arc;

use super::keys::{Keys, Rpni};
use super::learner::{Merger, traces};
use crate::codec::{self, DecodeError};
use crate::fault::Fault;
use crate::learn::machine::check_learned;
use crate::learn::{Dynamics, Labels, LearnError, Learner, Model, Recipe, Term};
use crate::task::{TaskSize, TrainingSet};

impl Recipe for Rpni {
    type Keys = Keys;
    const KIND: &str = "rpni";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        about: "RPNI starts from a tree of the training strings, and merges its states for as long as no string goes \
            wrong. What is left is a machine with one output for each input symbol, or for each string.",
        terms: &[Term("decision", "One state is merged into another, or else kept.")],
        dynamics: Dynamics::Merging,
        right: "train",
        step: "decision",
        size: "red states",
        cost: "states left",
        bulk: Some("states"),
        columns: &["states"],
        convergence: None,
    };

    fn resolve(keys: Keys) -> Result<Self, Fault> {
        Ok(keys.into())
    }

    fn doubts(&self, data: &TrainingSet) -> Vec<Fault> {
        Vec::from_iter(traces(data).err())
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        size.pairs as f64 * size.mean_length * 3e-7
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        Ok(Box::new(Merger::new(*self, data)?))
    }

    fn resume(&self, data: Arc<TrainingSet>, _seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        let mut merger = Merger::new(*self, data)?;
        merger.replay(codec::decode(saved)?)?;
        Ok(Box::new(merger))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        let machine = codec::decode(saved)?;
        check_learned(&machine)?;
        Ok(Box::new(machine))
    }
}
