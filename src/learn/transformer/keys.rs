//! The scenario keys that shape `kind = "transformer"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::neural::{MAX_LAYERS, MAX_UNITS};

/// An encoder and a decoder made of attention.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Transformer {
    /// How many learned numbers stand for a symbol, which is also the width of every layer.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    pub embedding: usize,
    /// The ReLU units in each layer.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    pub hidden: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: u8,
    /// How many ways each attention looks at once.
    #[schemars(range(min = 1, max = 64))]
    pub heads: u8,
    /// How the net is told where a symbol stands.
    pub positions: Positions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    /// Waves of many lengths are added to the embeddings.
    Sinusoidal,
    /// Queries and keys are turned by their place, so that self-attention sees distances.
    Rotary,
    /// It is not told. The encoder then sees its input as a bag of symbols.
    None,
}

impl Default for Transformer {
    fn default() -> Self {
        Self { embedding: 64, hidden: 128, layers: 2, heads: 4, positions: Positions::Sinusoidal }
    }
}
