//! The scenario keys that shape `kind = "seq2seq"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::neural::{MAX_LAYERS, MAX_UNITS};
use crate::nn::Cell;

/// A recurrent encoder and decoder.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Seq2Seq {
    /// The recurrent cell.
    pub cell: Cell,
    /// Whether the decoder may look back at the source. Without it, all must pass through one vector.
    pub attention: bool,
    /// The decoder's units. Each direction of the encoder has half as many.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    pub hidden: usize,
    /// How many learned numbers stand for a symbol.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    pub embedding: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: u8,
}

impl Default for Seq2Seq {
    fn default() -> Self {
        Self { cell: Cell::Lstm, attention: true, hidden: 128, embedding: 32, layers: 1 }
    }
}
