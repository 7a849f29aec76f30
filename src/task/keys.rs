//! A task as a scenario writes it.

use schemars::JsonSchema;
use serde::Deserialize;

/// Where the pairs come from, and how they are split.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct TaskKeys {
    /// The name of an automaton whose translations are the pairs.
    pub automaton: Option<String>,
    /// The name of a grammar whose sentences are the pairs.
    pub grammar: Option<String>,
}
