//! A memory is a stack, so what it gives back comes last symbol first.

use serde::{Deserialize, Serialize};

use crate::learn::neural::{Plain, Tokenizer, Vocabulary};
use crate::nn::{END, Token};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

/// [`END`] is the bottom of the stack: it is pushed first, and found last.
#[derive(Clone, Serialize, Deserialize)]
pub struct LastFirst(Plain);

impl Tokenizer for LastFirst {
    fn new(data: &TrainingSet) -> Self {
        Self(Plain::new(data))
    }

    fn fits(&self, vocabulary: Vocabulary) -> bool {
        self.0.fits(vocabulary)
    }

    fn source(&self, input: &[Symbol], alphabets: &Alphabets) -> Vec<Token> {
        let mut tokens = self.0.source(input, alphabets);
        tokens.rotate_right(1);
        tokens
    }

    fn target(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Option<Vec<Token>> {
        let mut tokens = self.0.target(pair, alphabets)?;
        tokens[..pair.target.len()].reverse();
        Some(tokens)
    }

    fn output(&self, written: &[Token], input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Symbol> {
        self.0.output(written, input, alphabets).into_iter().rev().collect()
    }

    fn name(&self, token: Token, alphabets: &Alphabets) -> String {
        if token == END { "<empty>".to_owned() } else { self.0.name(token, alphabets) }
    }
}
