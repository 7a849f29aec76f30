//! Outputs that are looked up before the model is asked.

use std::collections::HashMap;

use crate::fault::Fault;
use crate::input::File;
use crate::symbol::{Alphabet, Symbol};
use crate::task::{Tokens, read_lexicon};

/// For each input as it is spelled, its distinct outputs in the file's order.
#[derive(Default)]
pub struct Lexicon(HashMap<String, Vec<String>>);

impl Lexicon {
    pub fn read(file: &File, tokens: &Tokens) -> Result<(Self, Vec<Fault>), Fault> {
        let (corpus, warnings) = read_lexicon(file, tokens)?;
        let mut entries: HashMap<String, Vec<String>> = HashMap::new();
        for pair in corpus.pairs.iter() {
            let outputs = entries.entry(corpus.alphabets.source.spell(pair.source)).or_default();
            let output = tokens.join_target(pair.target, &corpus.alphabets.target);
            if !outputs.contains(&output) {
                outputs.push(output);
            }
        }
        Ok((Self(entries), warnings))
    }

    pub fn outputs(&self, input: &[Symbol], source: &Alphabet) -> &[String] {
        if self.0.is_empty() {
            return &[];
        }
        self.0.get(&source.spell(input)).map_or(&[], Vec::as_slice)
    }
}
