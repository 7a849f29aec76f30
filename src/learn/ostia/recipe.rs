//! The kind `ostia`.

use crate::eval::Metric;
use std::sync::Arc;

use schemars::JsonSchema;

use super::correction::MAX_LATTICE;
use super::keys::{Keys, Ostia};
use super::learner::Merger;
use super::model::Learned;
use super::tree::Node;
use crate::codec;
use crate::fault::Fault;
use crate::learn::{Dynamics, Kind, Labels, LearnError, Learner, Recipe, Start, Term, from_keys};
use crate::task::{TaskSize, TrainingSet};
use crate::text::thousands;

/// A learner with the order `data-driven`, and every other key at its default.
pub fn data_driven_ostia(data: Arc<TrainingSet>, seed: u64) -> Box<dyn Learner> {
    Box::new(Merger::new(Ostia::data_driven(), data, seed))
}

pub const KIND: Kind = Kind {
    name: "ostia",
    schema: Keys::json_schema,
    resolve: |keys| Ok(Arc::new(Ostia::from(from_keys::<Keys>(keys)?))),
    load: |saved| Ok(Box::new(Learned::load(saved)?)),
    search_keys: &[],
};

impl Recipe for Ostia {
    fn labels(&self) -> Labels {
        Labels {
            about: "OSTIA starts from a tree of the training pairs, and merges its states for as long as no pair \
            goes wrong. What is left is a transducer.",
            terms: &[Term("decision", "One state is merged into another, or else kept.")],
            dynamics: Dynamics::Merging,
            right: "train",
            step: "decision",
            size: "kept states",
            cost: "states left",
            bulk: Some(Metric::States),
            columns: &[Metric::States],
            convergence: None,
        }
    }

    fn length_warning(&self, data: &TrainingSet, longest: usize) -> Option<Fault> {
        // No machine has more states than the tree that it is merged from.
        let most_states = data.pairs.sources().symbols().len() + 1;
        let allowed = MAX_LATTICE / (longest + 1);
        let message = format!(
            "the error model gives up on the longest test input, of {} symbols, if more than {} states are learned",
            thousands(longest),
            thousands(allowed)
        );
        let help = format!(
            "its limit is {} for states times symbols; an input past it counts as `rejected`",
            thousands(MAX_LATTICE)
        );
        (self.prices().is_some() && most_states > allowed).then(|| Fault::new(message).help(help).under("error_model"))
    }

    fn uses_seed(&self) -> bool {
        self.shuffle_symbols
    }

    /// The prefix tree, and each pair's place in it while it is built.
    fn memory(&self, size: &TaskSize) -> u64 {
        const BYTES_PER_PAIR: usize = 24;
        (size.prefixes() as u64).saturating_mul(size_of::<Node>() as u64) + (size.pairs * BYTES_PER_PAIR) as u64
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let correcting = if self.prices().is_some() { 0.3 } else { 0.0 };
        size.pairs as f64 * size.mean_length * 3e-7 + correcting
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        let mut merger = Merger::new(self.clone(), data, seed);
        if let Some(saved) = saved {
            merger.replay(codec::decode(saved)?)?;
        }
        Ok(Start::training(merger))
    }
}
