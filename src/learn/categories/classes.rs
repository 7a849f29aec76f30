//! Classes of phrases, where their phrases stand in a string, and the labels that take their place.

use std::borrow::Cow;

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
#[derive(Debug, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Token {
    Word(Symbol),
    /// In a target, `rank` says how many earlier phrases of the class in the source are still
    /// unwritten. So it is 0 unless the order changes, and always in a source.
    Label {
        class: Symbol,
        rank: u32,
    },
}

impl Token {
    pub fn label(class: Symbol) -> Self {
        Self::Label { class, rank: 0 }
    }
}

/// Spells labels as `⟨OBJ⟩`, or with a rank as `⟨OBJ⟩1`. A label of rank 0 has one name on both
/// sides, so that a learner which copies symbols by name copies labels too.
#[derive(Debug)]
pub struct LabelNames {
    /// As many brackets as no word begins with.
    opening: String,
    classes: Alphabet,
}

impl LabelNames {
    pub fn new(classes: &Classes) -> Self {
        let words = classes.words.source.names().iter().chain(classes.words.target.names());
        let brackets = words.map(|word| word.chars().take_while(|&c| c == '⟨').count()).max().unwrap_or(0);
        Self { opening: "⟨".repeat(brackets + 1), classes: classes.names.clone() }
    }

    pub fn name<'a>(&self, token: Token, words: &'a Alphabet) -> Cow<'a, str> {
        match token {
            // Only a word that training never saw can look like a label.
            Token::Word(word) if words.name(word).starts_with(&self.opening) => {
                format!("\\{}", words.name(word)).into()
            }
            Token::Word(word) => words.name(word).into(),
            Token::Label { class, rank: 0 } => format!("{}{}⟩", self.opening, self.classes.name(class)).into(),
            Token::Label { class, rank } => format!("{}{}⟩{rank}", self.opening, self.classes.name(class)).into(),
        }
    }

    /// `words` gains the name, if that is a word which it lacks.
    pub fn token(&self, name: &str, words: &mut Alphabet) -> Token {
        self.label(name).unwrap_or_else(|| Token::Word(words.intern(name)))
    }

    fn label(&self, name: &str) -> Option<Token> {
        let (class, rank) = name.strip_prefix(&self.opening)?.rsplit_once('⟩')?;
        let rank = if rank.is_empty() { 0 } else { rank.parse().ok()? };
        Some(Token::Label { class: self.classes.get(class)?, rank })
    }
}
