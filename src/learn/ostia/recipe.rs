//! The scenario keys of the kind `ostia`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::correction::MAX_LATTICE;
use super::error_model::Prices;
use super::learner::Merger;
use super::model::Learned;
use super::tree::Node;
use crate::codec::{self, DecodeError};
use crate::fault::Fault;
use crate::learn::{Labels, LearnError, Learner, Model, Recipe};
use crate::task::{TaskSize, TrainingSet};
use crate::text::thousands;

/// The highest order of an n-gram model of the domain or the range.
const MAX_ORDER: usize = 1_000;
/// The highest price of a correction.
const MAX_PRICE: f64 = 1_000.0;

const CANDIDATES: usize = 4;
const PRICE: f64 = 8.0;

/// A subsequential transducer, learned by merging the states of a prefix tree.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Ostia {
    /// Which state is merged next, and into which.
    pub(super) order: Order,
    /// How many waiting states `data-driven` compares at each step. Default 4.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub(super) candidates: Option<usize>,
    /// The fewest output symbols that a merge must save, in `frequency` and `data-driven`. Default 0.
    #[schemars(range(min = -1_000_000_000, max = 1_000_000_000))]
    pub(super) min_score: Option<i64>,
    /// Whether the seed shuffles the order of the input symbols, or they go by name. Default true.
    pub(super) shuffle_symbols: Option<bool>,
    /// The order of an n-gram model of the inputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    pub(super) domain: Option<usize>,
    /// The order of an n-gram model of the outputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    pub(super) range: Option<usize>,
    /// Whether a rejected input is corrected to the cheapest accepted one, and that translated.
    error_model: bool,
    /// The error model's price, in nats, for reading one symbol as another. Default 8.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    substitute_price: Option<f64>,
    /// The error model's price, in nats, for supplying a symbol that the input lacks. Default 8.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    insert_price: Option<f64>,
    /// The error model's price, in nats, for skipping an input symbol. Default 8.
    #[schemars(range(min = 0, max = MAX_PRICE))]
    skip_price: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// The state nearest the root, into the oldest state that accepts it.
    #[default]
    Level,
    /// The state that most pairs pass through, into the state where that saves most output.
    Frequency,
    /// Of the few states that most pairs pass through, the one whose merge saves most output.
    DataDriven,
}

impl Ostia {
    /// `None` without the error model.
    pub(super) fn prices(&self) -> Option<Prices> {
        Some(Prices { substitute: self.substitute_price?, insert: self.insert_price?, skip: self.skip_price? })
    }
}

impl Recipe for Ostia {
    type Keys = Self;
    const KIND: &str = "ostia";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        step: "decision",
        size: "kept states",
        cost: "states left",
        bulk: Some("states"),
        columns: &["states"],
        convergence: None,
    };

    fn resolve(keys: Self) -> Result<Self, Fault> {
        let price = |price: Option<f64>| keys.error_model.then(|| price.unwrap_or(PRICE));
        Ok(Self {
            candidates: (keys.order == Order::DataDriven).then(|| keys.candidates.unwrap_or(CANDIDATES)),
            min_score: (keys.order != Order::Level).then(|| keys.min_score.unwrap_or(0)),
            shuffle_symbols: keys.shuffle_symbols.or(Some(true)),
            // A 1-gram has no context, and so forbids nothing.
            domain: keys.domain.filter(|&order| order > 1),
            range: keys.range.filter(|&order| order > 1),
            substitute_price: price(keys.substitute_price),
            insert_price: price(keys.insert_price),
            skip_price: price(keys.skip_price),
            ..keys
        })
    }

    fn length_doubt(&self, data: &TrainingSet, longest: usize) -> Option<Fault> {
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
        (self.error_model && most_states > allowed).then(|| Fault::new(message).help(help).under("error_model"))
    }

    fn uses_seed(&self) -> bool {
        self.shuffle_symbols != Some(false)
    }

    /// The prefix tree, and each pair's place in it while it is built.
    fn memory(&self, size: &TaskSize) -> u64 {
        const BYTES_PER_PAIR: usize = 24;
        (size.prefixes() as u64).saturating_mul(size_of::<Node>() as u64) + (size.pairs * BYTES_PER_PAIR) as u64
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let correcting = if self.error_model { 0.3 } else { 0.0 };
        size.pairs as f64 * size.mean_length * 3e-7 + correcting
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        Ok(Box::new(Merger::new(self.clone(), data, seed)))
    }

    fn resume(&self, data: Arc<TrainingSet>, seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        let mut merger = Merger::new(self.clone(), data, seed);
        merger.replay(codec::decode(saved)?)?;
        Ok(Box::new(merger))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        Ok(Box::new(Learned::load(saved)?))
    }
}
