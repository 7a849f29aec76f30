//! What a file leaves open: the keys that settle it, and the doubts that remain.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fst::Transducer;
use crate::fst::draft::Flaw;

#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect {
    pub outputs: Outputs,
    pub zero: Option<Zero>,
}

/// What an output label in DOT is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outputs {
    /// Symbols with spaces between them.
    #[default]
    Words,
    /// One symbol, spaces and all.
    Whole,
}

/// What the label `0` in AT&T text is.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Zero {
    /// Nothing, as OpenFst prints it without a symbol table.
    Epsilon,
    /// The digit, as in foma and HFST.
    Digit,
}

/// A machine, and where another reading of its text was possible.
pub struct Parsed {
    pub machine: Transducer,
    pub doubts: Vec<Flaw>,
}

impl From<Transducer> for Parsed {
    fn from(machine: Transducer) -> Self {
        Self { machine, doubts: Vec::new() }
    }
}
