//! What the formats share: the keys that settle what a file leaves open, and how names are written.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fst::Transducer;
use crate::fst::draft::PlacedFault;
use crate::text::printable;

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
    pub warnings: Vec<PlacedFault>,
}

impl From<Transducer> for Parsed {
    fn from(machine: Transducer) -> Self {
        Self { machine, warnings: Vec::new() }
    }
}

/// A name for each state: its own, if all have one that is `fit` and no two are the same.
pub fn state_names(machine: &Transducer, fit: impl Fn(&str) -> bool) -> Vec<String> {
    let mut seen = HashSet::new();
    let own =
        machine.states.iter().map(|state| state.name.as_ref().filter(|name| fit(name) && seen.insert(*name)).cloned());
    own.collect::<Option<_>>().unwrap_or_else(|| machine.state_ids().map(|state| format!("s{}", state.0)).collect())
}

/// Whether a character could break a line, or steer the terminal that an exported machine is printed on.
pub fn is_unprintable(c: char) -> bool {
    let mut bytes = [0; 4];
    let text = &*c.encode_utf8(&mut bytes);
    printable(text) != text || matches!(c, '\u{fffe}' | '\u{ffff}')
}
