//! Synchronous grammars.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::fault::Fault;

/// A weighted synchronous context-free grammar.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct GrammarKeys {}

#[derive(Debug)]
pub struct Grammar {}

impl GrammarKeys {
    pub fn check(&self) -> Result<Grammar, Fault> {
        todo!()
    }
}
