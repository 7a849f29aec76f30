//! The training pairs once they are aligned: strings of tokens.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::letters::Letters;
use crate::symbol::Symbol;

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
