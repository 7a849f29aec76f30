//! The scenario keys that shape `kind = "raam"`, and what they come to on a task.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::neural::Vocabulary;

/// Alphabets up to this size get a matrix for each symbol. Larger ones see each too seldom to learn it.
const FEW_SYMBOLS: usize = 4;

/// A recursive auto-associative memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Raam {
    /// The dual-ported RAAM, in place of the hetero-associative memory.
    pub dual: bool,
    /// With 2, pushing and popping have a matrix for each symbol; with 1, all share one. By default
    /// it is 2 for alphabets of up to four symbols.
    #[schemars(range(min = 1, max = 2))]
    pub order: Option<u8>,
    /// The units that hold a string: by default 32 in order 2, and 96 in order 1.
    #[schemars(range(min = 1, max = 512))]
    pub hidden: Option<usize>,
    /// For `dual`: the weight of the squared distance between a source's vector and its target's. By
    /// default it is 1 in order 2, and 0.1 in order 1.
    #[schemars(range(min = 0.0, max = 1000.0))]
    pub agreement: Option<f32>,
}

pub struct Settled {
    pub dual: bool,
    pub second_order: bool,
    pub hidden: usize,
    pub agreement: f32,
}

impl Raam {
    pub fn settled(&self, vocabulary: Vocabulary) -> Settled {
        let has_few_symbols = vocabulary.source_symbols.max(vocabulary.target_symbols) <= FEW_SYMBOLS;
        let second_order = self.order.map_or(has_few_symbols, |order| order == 2);
        Settled {
            dual: self.dual,
            second_order,
            hidden: self.hidden.unwrap_or(if second_order { 32 } else { 96 }),
            agreement: self.agreement.unwrap_or(if second_order { 1.0 } else { 0.1 }),
        }
    }
}
