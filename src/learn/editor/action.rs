//! What the editor can do at a step, and how that is numbered.

use crate::nn::{END, Token};
use crate::symbol::Symbol;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    /// Only once the pointer is past the last letter.
    End,
    /// Writes the letter at the pointer, even one never seen, and moves on.
    Copy,
    /// Moves on.
    Delete,
    /// Writes this symbol, and moves on.
    Substitute(Symbol),
    /// Writes this symbol, and stays.
    Insert(Symbol),
}

impl Action {
    /// How many there are, given the target symbols.
    pub fn count(symbols: usize) -> usize {
        3 + 2 * symbols
    }

    pub fn token(self) -> Token {
        match self {
            Self::End => END,
            Self::Copy => 1,
            Self::Delete => 2,
            Self::Substitute(symbol) => 3 + 2 * symbol.index(),
            Self::Insert(symbol) => 4 + 2 * symbol.index(),
        }
    }

    pub fn of(token: Token) -> Self {
        match token {
            END => Self::End,
            1 => Self::Copy,
            2 => Self::Delete,
            _ if token % 2 == 1 => Self::Substitute(Symbol::from_index((token - 3) / 2)),
            _ => Self::Insert(Symbol::from_index((token - 4) / 2)),
        }
    }

    pub fn moves(self) -> bool {
        !matches!(self, Self::End | Self::Insert(_))
    }
}

/// How many letters these actions have passed.
pub fn moves(written: &[Token]) -> usize {
    written.iter().filter(|&&token| Action::of(token).moves()).count()
}

/// A source is its features, [`END`], its letters and [`END`] again. This is how many features it has.
pub fn features(source: &[Token]) -> usize {
    source.iter().take_while(|&&token| token != END).count()
}

/// The place in the source that the pointer is at after these actions.
pub fn pointer(source: &[Token], written: &[Token]) -> usize {
    (features(source) + 1 + moves(written)).min(source.len() - 1)
}
