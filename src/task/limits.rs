//! How large a task may be, and how long its strings are. Each limit is far above real use, and the manual lists them.

use std::ops::RangeInclusive;

use super::Task;
use super::corpus::Corpus;
use super::definition::{Split, Supply};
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
/// Frames in a recording: two minutes of sound.
pub const MAX_FRAMES: usize = 12_000;
/// Values in a frame.
pub const MAX_FRAME_WIDTH: usize = 4_096;
/// Values in all the frames that one table names: 1 GB, or 34 hours of sound.
pub const MAX_FRAME_VALUES: usize = 250_000_000;
/// Samples in a second of sound. At a lower rate, the top bands would be empty.
pub const SAMPLE_RATES: RangeInclusive<usize> = 8_000..=384_000;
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

impl Task {
    /// The most symbols or frames on one side of a training pair, and of any pair. It goes through the files' pairs. For pairs
    /// that are yet to be drawn it is a guess, which takes no output to be longer than its input.
    pub fn longest(&self) -> [usize; 2] {
        let of = |split: &Split| match &split.supply {
            Supply::Written(reading) => {
                let Corpus { alphabets, pairs, .. } = &*reading.corpus;
                alphabets.source.longest(pairs.sources()).max(pairs.targets().longest())
            }
            Supply::HeldOut(_) | Supply::Nothing => 0,
            drawn => drawn.lengths().or(split.lengths).map_or(2 * self.size.mean_length as usize, |[_, most]| most),
        };
        let added = self.definition.added.iter().map(|file| of(&file.split));
        [added.fold(of(&self.definition.train), usize::max), self.definition.all_splits().map(of).max().unwrap_or(0)]
    }
}
