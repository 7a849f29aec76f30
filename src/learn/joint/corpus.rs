//! Letters, and the training pairs once they are aligned: strings of tokens.
//!
//! A source symbol is its own letter, except that a Hangul syllable
//! is two or three: there are thousands of syllables, and most are rare.
//!
//! Features are read twice, before the letters and after them, since an affix may stand at either end
//! and is best written by the features that call for it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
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
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Token {
    pub letter: Symbol,
    pub label: Vec<Symbol>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Corpus {
    /// Sorted, so that a letter's candidates lie together. Elsewhere a token is its place here.
    pub tokens: Vec<Token>,
    /// The labellings, end to end; each closes with a token of the end mark.
    pub text: Vec<u32>,
    /// The first token of each letter, and then the number of tokens.
    #[serde(skip)]
    firsts: Vec<usize>,
}

impl Corpus {
    /// From a text whose tokens are numbered in some other way, below `numbers`.
    pub fn new(text: &[u32], numbers: usize, spell: impl Fn(u32) -> (Symbol, Vec<Symbol>)) -> Self {
        let mut renumbered = vec![0; numbers];
        let mut used = Vec::new();
        for &number in text {
            if std::mem::replace(&mut renumbered[number as usize], 1) == 0 {
                let (letter, label) = spell(number);
                used.push((Token { letter, label }, number));
            }
        }
        used.sort_unstable();
        for (token, &(_, number)) in (0..).zip(&used) {
            renumbered[number as usize] = token;
        }
        let text = text.iter().map(|&number| renumbered[number as usize]).collect();
        let mut corpus = Self { tokens: used.into_iter().map(|(token, _)| token).collect(), text, firsts: Vec::new() };
        corpus.index();
        corpus
    }

    fn index(&mut self) {
        let letters = self.tokens.last().map_or(0, |token| token.letter.0 + 1);
        self.firsts =
            (0..=letters).map(|letter| self.tokens.partition_point(|token| token.letter.0 < letter)).collect();
    }

    /// Completes a stored corpus, and says whether it is one over these letters and target symbols.
    pub fn restore(&mut self, letters: &Letters, symbols: usize) -> bool {
        let is_known = |token: &Token| token.letter <= letters.end() && token.label.iter().all(|s| s.index() < symbols);
        let is_sound = self.tokens.is_sorted()
            && self.tokens.iter().all(is_known)
            && self.text.iter().all(|&token| (token as usize) < self.tokens.len())
            && self.text.last().is_none_or(|&token| self.token(token).letter == letters.end());
        if is_sound {
            self.index();
        }
        is_sound
    }

    pub fn token(&self, token: u32) -> &Token {
        &self.tokens[token as usize]
    }

    /// A letter's tokens; an unknown letter has none.
    pub fn candidates(&self, letter: Symbol) -> Range<usize> {
        match self.firsts.get(letter.index()..) {
            Some(&[first, end, ..]) => first..end,
            _ => 0..0,
        }
    }

    /// The first of the end mark's tokens, which come last.
    pub fn first_closing(&self) -> u32 {
        self.firsts.iter().nth_back(1).map_or(0, |&first| first as u32)
    }

    /// Where each labelling starts in the text.
    pub fn starts(&self) -> Vec<u32> {
        let first_closing = self.first_closing();
        let opens = |&place: &u32| place == 0 || self.text[place as usize - 1] >= first_closing;
        (0..self.text.len() as u32).filter(opens).collect()
    }

    /// The labelling that starts at a place in the text.
    pub fn labelling(&self, start: usize) -> &[u32] {
        let first_closing = self.first_closing();
        self.text[start..].split_inclusive(|&token| token >= first_closing).next().unwrap_or_default()
    }

    /// Whether most letters are most often written as themselves, as in inflection.
    pub fn mostly_copies(&self, letters: &Letters) -> bool {
        let mut counts = vec![0usize; self.tokens.len()];
        self.text.iter().for_each(|&token| counts[token as usize] += 1);
        let is_copied = |&letter: &Symbol| {
            let usual = self.candidates(letter).max_by_key(|&token| counts[token]);
            usual.zip(letters.namesake(letter)).is_some_and(|(token, namesake)| self.tokens[token].label == [namesake])
        };
        let targets = self.tokens.iter().flat_map(|token| &token.label).max().map_or(0, |last| last.index() + 1);
        // Counted against the target's symbols, since a source may hold tags that are never written.
        (0..letters.len()).map(Symbol::from_index).filter(is_copied).count() * 3 > targets * 2
    }
}
