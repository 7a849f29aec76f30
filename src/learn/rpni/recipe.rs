//! The kind `rpni`.

use crate::eval::Metric;
use std::sync::Arc;

use schemars::JsonSchema;

use super::keys::{Keys, Rpni};
use super::learner::{Merger, traces};
use crate::codec;
use crate::fault::Fault;
use crate::learn::machine::check_learned;
use crate::learn::{Dynamics, Kind, Labels, LearnError, Recipe, Start, Term, from_keys};
use crate::task::{TaskSize, TrainingSet};

pub const KIND: Kind = Kind {
    name: "rpni",
    schema: Keys::json_schema,
    resolve: |keys| Ok(Arc::new(Rpni::from(from_keys::<Keys>(keys)?))),
    load: |saved| {
        let machine = codec::decode(saved)?;
        check_learned(&machine)?;
        Ok(Box::new(machine))
    },
    search_keys: &[],
};

impl Recipe for Rpni {
    fn labels(&self) -> Labels {
        Labels {
            about: "RPNI starts from a tree of the training strings, and merges its states for as long as no string goes \
            wrong. What is left is a machine with one output for each input symbol, or for each string.",
            terms: &[Term("decision", "One state is merged into another, or else kept.")],
            dynamics: Dynamics::Merging,
            right: "train",
            step: "decision",
            size: "red states",
            cost: "states left",
            bulk: Some(Metric::States),
            columns: &[Metric::States],
            convergence: None,
        }
    }

    fn warnings(&self, data: &TrainingSet) -> Vec<Fault> {
        Vec::from_iter(traces(data).err())
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        size.pairs as f64 * size.mean_length * 3e-7
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let mut merger = Merger::new(*self, data)?;
        if let Some(saved) = saved {
            merger.replay(codec::decode(saved)?)?;
        }
        Ok(Start::training(merger))
    }
}
