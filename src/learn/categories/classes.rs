//! Classes of phrases, and where their phrases stand in a string.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::symbol::{Alphabet, Alphabets, Symbol};

/// A phrase of one class with its translation. Neither is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub class: Symbol,
    pub source: Vec<Symbol>,
    pub target: Vec<Symbol>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Classes {
    pub names: Alphabet,
    /// Of the entries' phrases.
    pub words: Alphabets,
    pub entries: Vec<Entry>,
}

impl Classes {
    /// With their words numbered as in `words`, which gain the ones that they lack.
    pub fn over(&self, mut words: Alphabets) -> Self {
        let renumbered = |phrase: &[Symbol], old: &Alphabet, new: &mut Alphabet| {
            phrase.iter().map(|&word| intern_in_any_form(new, old.name(word))).collect()
        };
        let mut entries = Vec::with_capacity(self.entries.len());
        for entry in &self.entries {
            entries.push(Entry {
                class: entry.class,
                source: renumbered(&entry.source, &self.words.source, &mut words.source),
                target: renumbered(&entry.target, &self.words.target, &mut words.target),
            });
        }
        Self { names: self.names.clone(), words, entries }
    }
}

/// The task decides whether an accent is part of its letter, and the file of classes need not agree.
fn intern_in_any_form(alphabet: &mut Alphabet, name: &str) -> Symbol {
    let composed: String = name.nfc().collect();
    let decomposed: String = name.nfd().collect();
    alphabet.get(name).or(alphabet.get(&decomposed)).unwrap_or_else(|| alphabet.intern(&composed))
}

/// The entries of some classes, by their source phrases.
#[derive(Debug)]
pub struct Phrases {
    entries: HashMap<Vec<Symbol>, Vec<usize>>,
    longest: usize,
}

impl Phrases {
    pub fn new(classes: &Classes) -> Self {
        let mut entries: HashMap<_, Vec<_>> = HashMap::default();
        for (number, entry) in classes.entries.iter().enumerate() {
            entries.entry(entry.source.clone()).or_default().push(number);
        }
        Self { longest: entries.keys().map(Vec::len).max().unwrap_or(0), entries }
    }

    /// The numbers of the entries whose source phrases `string` begins with.
    pub fn opening<'a>(&'a self, string: &'a [Symbol]) -> impl Iterator<Item = usize> + 'a {
        let lengths = 1..=self.longest.min(string.len());
        lengths.filter_map(|length| self.entries.get(&string[..length])).flatten().copied()
    }
}
