//! How text is split into symbols and joined again.

use serde::{Deserialize, Serialize};

use crate::symbol::{Alphabet, Symbol};

/// Stored with a model, so that it can translate text. The default is words on both sides.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tokens {}

impl Tokens {
    /// A line of input as symbols; several source columns are separated by tabs.
    pub fn split_source(&self, line: &str, alphabet: &mut Alphabet) -> Vec<Symbol> {
        alphabet.intern_words(line)
    }

    /// A translation as the task's files would hold it.
    pub fn join_target(&self, string: &[Symbol], alphabet: &Alphabet) -> String {
        alphabet.spell(string)
    }
}
