//! OSTIA (Oncina, García and Vidal, 1993) and its relatives: subsequential transducers learned by
//! merging the states of an onward prefix tree, in the [red-blue loop](super::red_blue).
//!
//! [`prefix_tree`] builds the [`tree`], which [`fold`] merges states in. The [`frontier`] ranks the blue
//! states, and tries each with the red states that its [`context`] and the [`sieve`] allow. The learned
//! [`model`] may have an [`error_model`], which corrects the inputs that it rejects.

mod context;
mod error_model;
mod fold;
mod frontier;
mod model;
mod prefix_tree;
mod sieve;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use self::context::Contexts;
use self::error_model::{MAX_LATTICE, Prices};
use self::frontier::{Frontier, Strategy};
use self::model::OstiaModel;
use self::prefix_tree::TreeBuilder;
use self::tree::Node;
use crate::fault::Fault;
use crate::learn::red_blue::{self, Built, Merger};
use crate::learn::{Kind, Labels, LearnError, Recipe, Start, from_keys};
use crate::random::Random;
use crate::task::{TaskSize, TrainingSet};
use crate::text::thousands;

/// The highest order of an n-gram model of the domain or the range.
const MAX_ORDER: usize = 1_000;
/// The highest price of a correction.
const MAX_PRICE: f64 = 1_000.0;

pub const KIND: Kind = Kind {
    name: "ostia",
    schema: Ostia::json_schema,
    resolve: |keys| Ok(Arc::new(from_keys::<Ostia>(keys)?.without_idle_keys())),
    load: |saved| Ok(Box::new(OstiaModel::load(saved)?)),
    search_keys: &[],
    defaults_for: Kind::SAME_ON_ANY_TASK,
};

/// A learner with the order `data-driven`, and every other key at its default.
pub fn data_driven_ostia(data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
    Ostia { order: OstiaOrder::DataDriven, ..Ostia::default() }.without_idle_keys().start(data, seed, saved)
}

/// A subsequential transducer, learned by merging the states of a prefix tree.
#[derive(Clone, Copy, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Ostia {
    /// Which state is merged next, and into which.
    order: OstiaOrder,
    /// How many blue states `data-driven` compares at each step.
    #[default(Some(4))]
    #[schemars(range(min = 1, max = 1_000_000))]
    candidates: Option<usize>,
    /// The fewest output symbols that a merge must save, in `frequency` and `data-driven`.
    #[default(Some(0))]
    #[schemars(range(min = -1_000_000_000, max = 1_000_000_000))]
    min_score: Option<i64>,
    /// Whether the seed shuffles the order of the input symbols, or they go by name.
    #[default = true]
    shuffle_symbols: bool,
    /// The order of an n-gram model of the inputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    domain: Option<usize>,
    /// The order of an n-gram model of the outputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    range: Option<usize>,
    /// Whether each output symbol waits for the input symbol that it copies or replaces.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(!skip_serializing_if)]
    prefer_copies: bool,
    /// Whether a rejected input is corrected to the cheapest accepted one, and that translated.
    error_model: bool,
    /// The error model's price, in nats, for reading one symbol as another.
    #[default(Some(8.0))]
    #[schemars(range(min = 0, max = MAX_PRICE))]
    substitute_price: Option<f64>,
    /// The error model's price, in nats, for supplying a symbol that the input lacks.
    #[default(Some(8.0))]
    #[schemars(range(min = 0, max = MAX_PRICE))]
    insert_price: Option<f64>,
    /// The error model's price, in nats, for skipping an input symbol.
    #[default(Some(8.0))]
    #[schemars(range(min = 0, max = MAX_PRICE))]
    skip_price: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum OstiaOrder {
    /// The state nearest the root, into the oldest state that accepts it.
    #[default]
    Level,
    /// The state that most pairs pass through, into the state where that saves most output.
    Frequency,
    /// Of the few states that most pairs pass through, the one whose merge saves most output.
    DataDriven,
}

impl Ostia {
    /// Sets each key that has no effect to `None`.
    fn without_idle_keys(self) -> Self {
        Self {
            candidates: self.candidates.filter(|_| self.order == OstiaOrder::DataDriven),
            min_score: self.min_score.filter(|_| self.order != OstiaOrder::Level),
            // A 1-gram has no context, and so forbids nothing.
            domain: self.domain.filter(|&order| order > 1),
            range: self.range.filter(|&order| order > 1),
            substitute_price: self.substitute_price.filter(|_| self.error_model),
            insert_price: self.insert_price.filter(|_| self.error_model),
            skip_price: self.skip_price.filter(|_| self.error_model),
            ..self
        }
    }

    /// `None` without the error model.
    fn prices(&self) -> Option<Prices> {
        Some(Prices { substitute: self.substitute_price?, insert: self.insert_price?, skip: self.skip_price? })
    }

    fn merger(self, data: Arc<TrainingSet>, seed: u64) -> Merger<Frontier> {
        let mut ranks: Vec<u32> = (0..data.alphabets.source.len() as u32).collect();
        if self.shuffle_symbols {
            Random::new(seed, "ostia symbol order").shuffle(&mut ranks);
        }
        let strategy = Strategy { candidates: self.candidates.unwrap_or(1), min_score: self.min_score };
        let mut begun = None;
        Merger::new(data.alphabets.clone(), move |work| {
            let begin = || TreeBuilder::new(data.clone(), ranks.clone(), self.prefer_copies);
            let mut builder = begun.take().unwrap_or_else(begin);
            if !builder.advance(work) {
                return Built::Share(begun.insert(builder).fraction());
            }
            let contexts = Contexts::new(self.domain, self.range);
            Built::Whole(Frontier::new(builder.finish(), contexts, strategy, self.prices()))
        })
    }
}

impl Recipe for Ostia {
    fn labels(&self) -> Labels {
        Labels {
            about: "OSTIA starts from a tree of the training pairs, and merges its states for as long as no pair \
            goes wrong. What is left is a transducer.",
            ..red_blue::LABELS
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
        (self.error_model && most_states > allowed).then(|| Fault::new(message).help(help).under("error_model"))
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
        let correcting = if self.error_model { 0.3 } else { 0.0 };
        size.pairs as f64 * size.mean_length * 3e-7 + correcting
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError> {
        self.merger(data, seed).start(saved)
    }
}
