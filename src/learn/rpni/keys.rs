//! The scenario keys of the kind `rpni`, and the settings that they resolve to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const CANDIDATES: usize = 4;

/// A Mealy machine from traces, or an acceptor from labelled strings, learned by merging states.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    /// Which state is merged next, and into which.
    order: Order,
    /// How many blue states `data-driven` compares at each step. Default 4.
    #[schemars(range(min = 1, max = 1_000_000))]
    candidates: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Order {
    /// The state nearest the root, into the oldest state that accepts it: RPNI as it was published.
    Level,
    /// Of the few states that most pairs pass through, the one whose merge has most evidence: EDSM.
    #[default]
    DataDriven,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "order", rename_all = "kebab-case")]
pub enum Rpni {
    Level,
    DataDriven { candidates: usize },
}

impl From<Keys> for Rpni {
    fn from(keys: Keys) -> Self {
        match keys.order {
            Order::Level => Self::Level,
            Order::DataDriven => Self::DataDriven { candidates: keys.candidates.unwrap_or(CANDIDATES) },
        }
    }
}
