//! The scenario keys that shape `kind = "editor"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::neural::{MAX_LAYERS, MAX_UNITS};

/// Nets that move a pointer along the source, and copy, replace, delete and insert symbols.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Editor {
    /// How many nets vote. TrainingSettings takes as many times as long.
    #[schemars(range(min = 1, max = 32))]
    pub nets: u8,
    /// The decoder's units. Each direction of the encoder has half as many.
    #[schemars(range(min = 2, max = MAX_UNITS))]
    pub hidden: usize,
    /// How many learned numbers stand for a symbol, a feature or an action.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    pub embedding: usize,
    /// The layers of the encoder, and again of the decoder.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: u8,
}

impl Default for Editor {
    fn default() -> Self {
        Self { nets: 3, hidden: 128, embedding: 48, layers: 1 }
    }
}
