//! How source symbols are read as letters. A symbol is its own letter, except that a Hangul
//! syllable is two or three: there are thousands of syllables, and most are rare.
//!
//! Features are read twice, before the letters and after them, since an affix may stand at either end
//! and is best written by the features that call for it.

use unicode_normalization::UnicodeNormalization;

use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};

/// A letter that training never met.
pub const UNKNOWN: Symbol = Symbol(u32::MAX);

pub struct Letters {
    names: Alphabet,
    /// The letters of each source symbol.
    spellings: Strings,
    /// The target symbol that has each letter's name.
    namesakes: Vec<Option<Symbol>>,
}

fn is_syllable(name: &str) -> bool {
    name.parse().is_ok_and(|c: char| ('가'..='힣').contains(&c))
}

impl Letters {
    pub fn new(alphabets: &Alphabets, split_syllables: bool) -> Self {
        let split = split_syllables && !alphabets.target.names().iter().any(|name| is_syllable(name));
        let mut names = Alphabet::default();
        let mut spellings = Strings::default();
        for name in alphabets.source.names() {
            if split && is_syllable(name) {
                spellings.push(name.nfd().map(|letter| names.intern(&letter.to_string())));
            } else {
                spellings.push([names.intern(name)]);
            }
        }
        let namesakes = names.names().iter().map(|name| alphabets.target.get(name)).collect();
        Self { names, spellings, namesakes }
    }

    /// How many there are, without the end mark.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// The mark that closes every string. Its label is what is written after the last symbol.
    pub fn end(&self) -> Symbol {
        Symbol::from_index(self.len())
    }

    pub fn names(&self) -> &Alphabet {
        &self.names
    }

    pub fn namesake(&self, letter: Symbol) -> Option<Symbol> {
        *self.namesakes.get(letter.index())?
    }

    /// The letters of a symbol that training met.
    pub fn of(&self, symbol: Symbol) -> Option<&[Symbol]> {
        (symbol.index() < self.spellings.len()).then(|| self.spellings.get(symbol.index()))
    }

    /// The places of an input's symbols in the order of reading, given the input's alphabet.
    pub fn order(input: &[Symbol], source: &Alphabet) -> impl Iterator<Item = usize> + use<> {
        let (features, _) = source.split_features(input);
        (0..input.len()).chain(0..features.len())
    }

    /// Known letters to read in place of a new symbol: the same in another case, or else the parts
    /// that Unicode composes it of. There may be none.
    pub fn resembling(&self, name: &str) -> Vec<Symbol> {
        let in_any_case = |name: &str| {
            [name.to_owned(), name.to_lowercase(), name.to_uppercase()].iter().find_map(|name| self.names.get(name))
        };
        match in_any_case(name) {
            Some(letter) => vec![letter],
            None if name.chars().count() == 1 => name.nfd().filter_map(|part| in_any_case(&part.to_string())).collect(),
            None => Vec::new(),
        }
    }
}
