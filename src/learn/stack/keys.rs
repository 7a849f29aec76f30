//! The scenario keys that shape `kind = "stack"`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::learn::neural::{MAX_LAYERS, MAX_UNITS};

/// A small recurrent net with a soft stack.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stack {
    /// The tanh units in each layer.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    pub hidden: usize,
    /// How many numbers stand for a symbol, and fill a cell of the stack.
    #[schemars(range(min = 1, max = 32))]
    pub embedding: usize,
    /// Each layer reads the one below, and has a stack of its own.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    pub layers: u8,
}

impl Default for Stack {
    fn default() -> Self {
        Self { hidden: 32, embedding: 8, layers: 1 }
    }
}
