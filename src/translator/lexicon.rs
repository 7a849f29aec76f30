//! Outputs that are looked up before the model is asked.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::fault::Fault;
use crate::input::File;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::task::{TaskKeys, Tokens, first_entry, occurrences, read_lexicon};

#[derive(Default)]
pub struct Lexicon {
    /// For each input as it is spelled, its distinct outputs: the commonest first, and the earliest on a tie.
    entries: HashMap<String, Vec<String>>,
    /// The same for each input with its letter case folded.
    folded: HashMap<String, Vec<String>>,
    /// The letters, in lower case, whose case is not folded.
    case_matters: HashSet<String>,
    /// What to tell the user if no input is found.
    if_unused: Option<Fault>,
    is_used: AtomicBool,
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
        let Alphabets { source, target } = &corpus.alphabets;
        let mut lexicon = Self { case_matters: case_matters(source, &known.source), ..Self::default() };
        for (pair, _) in counted {
            let (output, folded) = (tokens.join_target(pair.target, target), lexicon.fold(pair.source, source));
            for entry in [lexicon.entries.entry(source.spell(pair.source)), lexicon.folded.entry(folded)] {
                let outputs = entry.or_default();
                if !outputs.contains(&output) {
                    outputs.push(output.clone());
                }
            }
        }
        let unused = Fault::new(format!("no line of the input is in the lexicon `{}`", file.path.display()))
            .help(format!("as it was read, {}", first_entry(&corpus)));
        Ok((Self { if_unused: Some(unused), ..lexicon }, warnings))
    }

    /// Those of the input as it is spelled, or else in any other letter case.
    pub fn outputs(&self, input: &[Symbol], source: &Alphabet) -> &[String] {
        if self.entries.is_empty() {
            return &[];
        }
        let [spelled, folded] = [source.spell(input), self.fold(input, source)];
        let Some(outputs) = self.entries.get(&spelled).or(self.folded.get(&folded)) else { return &[] };
        self.is_used.store(true, Ordering::Relaxed);
        outputs
    }

    pub fn unused(&self) -> &[Fault] {
        if self.is_used.load(Ordering::Relaxed) { &[] } else { self.if_unused.as_slice() }
    }

    fn fold(&self, input: &[Symbol], source: &Alphabet) -> String {
        let fold = |&symbol: &Symbol| {
            let shown = source.shown(symbol);
            // By way of the capital, since Greek has two small sigmas.
            let lower = shown.to_uppercase().to_lowercase();
            if source.is_feature(symbol) || self.case_matters.contains(&lower) { shown } else { lower }
        };
        input.iter().map(fold).collect::<Vec<_>>().join(" ")
    }
}

/// A model that knows a letter in both cases may tell them apart, as SAMPA does `s` and `S`. A lexicon that is all in
/// capitals cannot.
fn case_matters(lexicon: &Alphabet, model: &Alphabet) -> HashSet<String> {
    let letters = |alphabet: &Alphabet| {
        let symbols = (0..alphabet.len()).map(Symbol::from_index);
        symbols.filter(|&it| !alphabet.is_feature(it)).map(|it| alphabet.shown(it)).collect::<Vec<_>>()
    };
    if !letters(lexicon).iter().any(|letter| letter.contains(char::is_lowercase)) {
        return HashSet::new();
    }
    let capitals = letters(model).into_iter().filter(|letter| letter.contains(char::is_uppercase));
    capitals.map(|capital| capital.to_lowercase()).filter(|lower| model.get(lower).is_some()).collect()
}
