//! The first stage: one copy of each training pair, with its source read as letters.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::letters::Letters;
use crate::symbol::Pairs;
use crate::task::TrainingSet;

/// How many symbols are read in one step.
const SYMBOLS_PER_STEP: usize = 100_000;

#[derive(Default)]
pub struct Gatherer {
    /// How many of the given pairs have been read.
    read: usize,
    pub distinct: Pairs,
    /// The first of the given pairs with each hash.
    first: HashMap<u64, usize>,
}

impl Gatherer {
    /// How many letters the distinct pairs hold, end marks included.
    pub fn letters(&self) -> usize {
        self.distinct.sources().symbols().len()
    }

    /// Reads some more pairs, and says whether that was all.
    pub fn step(&mut self, data: &TrainingSet, letters: &Letters) -> bool {
        let given = &data.pairs;
        let mut work = 0;
        while self.read < given.len() && work < SYMBOLS_PER_STEP {
            let pair = given.get(self.read);
            let hash = FixedState::default().hash_one(pair);
            let first = *self.first.entry(hash).or_insert(self.read);
            if first == self.read || given.get(first) != pair {
                let order = Letters::order(pair.source, &data.alphabets.source);
                let source = order.filter_map(|place| letters.of(pair.source[place])).flatten().copied();
                self.distinct.push(source.chain([letters.end()]), pair.target.iter().copied());
            }
            self.read += 1;
            work += 1 + pair.source.len() + pair.target.len();
        }
        self.read == given.len()
    }
}
