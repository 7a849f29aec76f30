//! Converting between a task's symbols and a network's tokens.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::architecture::MAX_LENGTH;
use crate::fst::Rejection;
use crate::nn::{END, Token};
use crate::symbol::{Alphabet, Alphabets, Pair, Symbol};
use crate::task::{TaskSize, TrainingSet};

/// Stands for any source symbol that training did not meet.
pub const UNKNOWN: Token = 1;

/// How many symbols training met.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Vocabulary {
    pub source_symbols: usize,
    pub target_symbols: usize,
    /// Whether some of the source symbols are features.
    pub has_features: bool,
}

impl Vocabulary {
    pub fn of(Alphabets { source, target }: &Alphabets) -> Self {
        let has_features = source.has_features();
        Self { source_symbols: source.len(), target_symbols: target.len(), has_features }
    }

    pub fn estimated(size: &TaskSize) -> Self {
        Self { source_symbols: size.source_symbols, target_symbols: size.target_symbols, has_features: false }
    }

    /// [`END`], [`UNKNOWN`], and then the symbols.
    pub fn source_tokens(self) -> usize {
        self.source_symbols + 2
    }

    /// [`END`], and then the symbols.
    pub fn target_tokens(self) -> usize {
        self.target_symbols + 1
    }

    pub fn source_token(self, symbol: Symbol) -> Token {
        if symbol.index() < self.source_symbols { symbol.index() + 2 } else { UNKNOWN }
    }
}

/// Rejects an input that is too long, or that has letters but none that the net can read. Training never shows it an
/// unknown symbol, so with nothing else it has nothing to go by.
pub fn check_input(input: &[Symbol], sources: &Alphabet, can_read: impl Fn(Symbol) -> bool) -> Result<(), Rejection> {
    let (features, letters) = sources.split_features(input);
    if input.len() > MAX_LENGTH {
        Err(Rejection::TooLong { limit: MAX_LENGTH })
    } else if letters.is_empty() || letters.iter().copied().any(can_read) {
        Ok(())
    } else {
        Err(Rejection::UnknownSymbol { position: features.len() })
    }
}

/// The `alphabets` that these functions are given extend those of training.
pub trait Tokenizer: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Whether different tokens can stand for the same output.
    const HAS_SEVERAL_WAYS: bool = false;

    fn new(data: &TrainingSet) -> Self;

    /// Whether a source symbol that training did not meet is written as it is.
    fn copies_unknown(&self) -> bool {
        false
    }

    /// About how much memory it takes to make.
    fn bytes(_vocabulary: Vocabulary) -> u64 {
        0
    }

    /// Whether one that was read from a file belongs to this vocabulary.
    fn fits(&self, vocabulary: Vocabulary) -> bool;

    fn source(&self, input: &[Symbol], alphabets: &Alphabets) -> Vec<Token>;

    /// What the network has to write for this pair, ending in [`END`]; `None` if it cannot.
    fn target(&self, pair: Pair<'_>, alphabets: &Alphabets) -> Option<Vec<Token>>;

    /// The output symbols that these tokens stand for.
    fn output(&self, written: &[Token], input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Symbol>;

    /// Sets the scores of the tokens that cannot come next to −∞.
    fn forbid(&self, _source: &[Token], _written: &[Token], _scores: &mut [f32]) {}

    /// How a token that the network writes is shown.
    fn name(&self, token: Token, alphabets: &Alphabets) -> String;
}

/// A token for each symbol, in order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Plain(Vocabulary);

impl Tokenizer for Plain {
    fn new(data: &TrainingSet) -> Self {
        Self(Vocabulary::of(&data.alphabets))
    }

    fn fits(&self, vocabulary: Vocabulary) -> bool {
        self.0 == vocabulary
    }

    fn source(&self, input: &[Symbol], _: &Alphabets) -> Vec<Token> {
        input.iter().map(|&symbol| self.0.source_token(symbol)).chain([END]).collect()
    }

    fn target(&self, pair: Pair<'_>, _: &Alphabets) -> Option<Vec<Token>> {
        let token = |symbol: &Symbol| (symbol.index() < self.0.target_symbols).then_some(symbol.index() + 1);
        pair.target.iter().map(token).chain([Some(END)]).collect()
    }

    fn output(&self, written: &[Token], _: &[Symbol], _: &mut Alphabets) -> Vec<Symbol> {
        written.iter().filter_map(|token| token.checked_sub(1)).map(Symbol::from_index).collect()
    }

    fn name(&self, token: Token, alphabets: &Alphabets) -> String {
        token.checked_sub(1).map_or("<end>".to_owned(), |symbol| alphabets.target.shown(Symbol::from_index(symbol)))
    }
}
