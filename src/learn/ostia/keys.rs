//! The scenario keys of the kind `ostia`, and the settings that they resolve to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error_model::Prices;

/// The highest order of an n-gram model of the domain or the range.
const MAX_ORDER: usize = 1_000;
/// The highest price of a correction.
const MAX_PRICE: f64 = 1_000.0;

const CANDIDATES: usize = 4;
const PRICE: f64 = 8.0;

/// A subsequential transducer, learned by merging the states of a prefix tree.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    /// Which state is merged next, and into which.
    order: Order,
    /// How many waiting states `data-driven` compares at each step. Default 4.
    #[schemars(range(min = 1, max = 1_000_000))]
    candidates: Option<usize>,
    /// The fewest output symbols that a merge must save, in `frequency` and `data-driven`. Default 0.
    #[schemars(range(min = -1_000_000_000, max = 1_000_000_000))]
    min_score: Option<i64>,
    /// Whether the seed shuffles the order of the input symbols, or they go by name. Default true.
    shuffle_symbols: Option<bool>,
    /// The order of an n-gram model of the inputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    domain: Option<usize>,
    /// The order of an n-gram model of the outputs, which merges must respect. Leave it out for none.
    #[schemars(range(min = 1, max = MAX_ORDER))]
    range: Option<usize>,
    /// Whether each output symbol waits for the input symbol that it copies or replaces.
    prefer_copies: bool,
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Order {
    /// The state nearest the root, into the oldest state that accepts it.
    #[default]
    Level,
    /// The state that most pairs pass through, into the state where that saves most output.
    Frequency,
    /// Of the few states that most pairs pass through, the one whose merge saves most output.
    DataDriven,
}

#[derive(Clone, Debug, Serialize)]
pub struct Ostia {
    #[serde(flatten)]
    pub merging: Merging,
    pub shuffle_symbols: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prefer_copies: bool,
    pub domain: Option<usize>,
    pub range: Option<usize>,
    error_model: bool,
    #[serde(flatten)]
    corrections: Option<Corrections>,
}

/// An [`Order`] with the settings that it has.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "order", rename_all = "kebab-case")]
pub enum Merging {
    Level,
    Frequency { min_score: i64 },
    DataDriven { min_score: i64, candidates: usize },
}

#[derive(Clone, Copy, Debug, Serialize)]
struct Corrections {
    substitute_price: f64,
    insert_price: f64,
    skip_price: f64,
}

impl From<Keys> for Ostia {
    fn from(keys: Keys) -> Self {
        let min_score = keys.min_score.unwrap_or(0);
        Self {
            merging: match keys.order {
                Order::Level => Merging::Level,
                Order::Frequency => Merging::Frequency { min_score },
                Order::DataDriven => {
                    Merging::DataDriven { min_score, candidates: keys.candidates.unwrap_or(CANDIDATES) }
                }
            },
            shuffle_symbols: keys.shuffle_symbols.unwrap_or(true),
            prefer_copies: keys.prefer_copies,
            // A 1-gram has no context, and so forbids nothing.
            domain: keys.domain.filter(|&order| order > 1),
            range: keys.range.filter(|&order| order > 1),
            error_model: keys.error_model,
            corrections: keys.error_model.then(|| Corrections {
                substitute_price: keys.substitute_price.unwrap_or(PRICE),
                insert_price: keys.insert_price.unwrap_or(PRICE),
                skip_price: keys.skip_price.unwrap_or(PRICE),
            }),
        }
    }
}

impl Ostia {
    /// With every other key at its default.
    pub fn data_driven() -> Self {
        Keys { order: Order::DataDriven, ..Keys::default() }.into()
    }

    /// `None` without the error model.
    pub fn prices(&self) -> Option<Prices> {
        self.corrections.map(|it| Prices {
            substitute: it.substitute_price,
            insert: it.insert_price,
            skip: it.skip_price,
        })
    }
}

impl Merging {
    /// How many waiting states are compared.
    pub fn candidates(self) -> usize {
        if let Self::DataDriven { candidates, .. } = self { candidates } else { 1 }
    }

    /// `None` where merges are not scored.
    pub fn min_score(self) -> Option<i64> {
        match self {
            Self::Level => None,
            Self::Frequency { min_score } | Self::DataDriven { min_score, .. } => Some(min_score),
        }
    }
}
