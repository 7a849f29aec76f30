//! How large a task may be. Each limit is far above real use, and `docs/data.md` lists them.

use crate::fault::Fault;
use crate::text::thousands;

/// Pairs in one file, enumeration or pool.
pub const MAX_PAIRS: usize = 10_000_000;
/// Symbols on one side of all those pairs together.
pub const MAX_SYMBOLS: usize = 250_000_000;
/// Different symbols on one side of a corpus.
pub const MAX_ALPHABET: usize = 200_000;
/// Bytes in a line of a corpus.
pub const MAX_LINE_BYTES: usize = 100_000;
/// Symbols in an input of an automaton, or on one side of a grammar's sentence.
pub const MAX_LENGTH: usize = 10_000;
/// An automaton's states and edges, times the longest input asked of it.
pub const MAX_COUNTING_WORK: usize = 100_000_000;
/// The digits of a function.
pub const MAX_DIGITS: usize = 10_000;
/// The states of a function's machine, times the symbols that it reads.
pub const MAX_FUNCTION_STEPS: usize = 5_000_000;
/// The slots in a grammar's rules, times the square of the longest input asked of it.
pub const MAX_LENGTH_WORK: usize = 100_000_000;
/// Rules inside one another in a derivation.
pub const MAX_DEPTH: usize = 500;
/// Rules applied in one derivation.
pub const MAX_DERIVATION: usize = 100_000;
/// Folds of a cross-validation.
pub const MAX_FOLDS: usize = 10_000;

/// Refuses `amount` of `things` if that is more than `limit`.
pub fn at_most(amount: usize, limit: usize, things: &str) -> Result<(), Fault> {
    if amount <= limit {
        return Ok(());
    }
    Err(Fault::new(format!("this is past the limit of {} {things}", thousands(limit))))
}
