//! Outputs that are looked up before the model is asked.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::fault::Fault;
use crate::input::File;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::task::{TaskKeys, Tokens, first_entry, occurrences, read_lexicon};

#[derive(Default)]
pub struct Lexicon {
    /// For each input as it is spelled, its distinct outputs: the commonest first, and the earliest on a tie.
    entries: HashMap<String, Vec<String>>,
    /// What to tell the user, until some input is found.
    pub unused: Option<Fault>,
}

impl Lexicon {
    /// Takes what [`read_lexicon`] does.
    pub fn read(
        file: &File,
        task: Option<&TaskKeys>,
        tokens: &Tokens,
        known: &Alphabets,
    ) -> Result<(Self, Vec<Fault>), Fault> {
        let (corpus, warnings) = read_lexicon(file, task, tokens, known)?;
        let mut counted: Vec<_> = corpus.pairs.iter().zip(occurrences(&corpus.pairs)).collect();
        counted.sort_by_key(|(_, occurs)| Reverse(occurs.count));
        let mut entries: HashMap<String, Vec<String>> = HashMap::new();
        for (pair, _) in counted {
            let outputs = entries.entry(corpus.alphabets.source.spell(pair.source)).or_default();
            let output = tokens.join_target(pair.target, &corpus.alphabets.target);
            if !outputs.contains(&output) {
                outputs.push(output);
            }
        }
        let unused = Fault::new(format!("no line of the input is in the lexicon `{}`", file.path.display()))
            .help(format!("as it was read, {}", first_entry(&corpus)));
        Ok((Self { entries, unused: Some(unused) }, warnings))
    }

    pub fn outputs(&mut self, input: &[Symbol], source: &Alphabet) -> &[String] {
        if self.entries.is_empty() {
            return &[];
        }
        let Some(outputs) = self.entries.get(&source.spell(input)) else { return &[] };
        self.unused = None;
        outputs
    }
}
