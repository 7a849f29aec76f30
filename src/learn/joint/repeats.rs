//! The counts of the inputs that have a repeated pair, as the frequent words of running text do.
//!
//! A new word resembles the rare words more than the frequent ones, so the n-gram and the networks learn each pair
//! once. How often it occurs is kept here, and decides for that input alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::corpus::Letters;
use crate::symbol::{Pair, Pairs, Symbol};

#[derive(Serialize, Deserialize)]
pub struct CountedOutput {
    pub output: Vec<Symbol>,
    pub count: u32,
}

/// By an input's letters, all its outputs: the commonest first, and the earliest on a tie.
#[derive(Default, Serialize, Deserialize)]
pub struct Repeats(BTreeMap<Vec<Symbol>, Vec<CountedOutput>>);

impl Repeats {
    /// From distinct pairs, and how often each occurs.
    pub fn new(pairs: &Pairs, counts: &[u32]) -> Self {
        let counted = pairs.iter().zip(counts.iter().copied());
        let repeated = counted.clone().filter(|&(_, count)| count > 1);
        let mut inputs: BTreeMap<_, _> = repeated.map(|(pair, _)| (pair.source.to_vec(), Vec::new())).collect();
        for (pair, count) in counted {
            if let Some(outputs) = inputs.get_mut(pair.source) {
                outputs.push(CountedOutput { output: pair.target.to_vec(), count });
            }
        }
        inputs.values_mut().for_each(|outputs| outputs.sort_by_key(|it| Reverse(it.count)));
        Self(inputs)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Empty for an input without a repeated pair.
    pub fn outputs(&self, letters: &[Symbol]) -> &[CountedOutput] {
        self.0.get(letters).map_or(&[], Vec::as_slice)
    }

    /// Each pair with its count.
    pub fn pairs(&self) -> impl Iterator<Item = (Pair<'_>, u32)> {
        self.0.iter().flat_map(|(source, outputs)| {
            outputs.iter().map(move |counted| (Pair { source, target: &counted.output }, counted.count))
        })
    }

    /// Whether stored counts are over these letters and target symbols.
    pub fn suits(&self, letters: &Letters, symbols: usize) -> bool {
        self.pairs().all(|(pair, count)| {
            let is_closed = |(&last, rest): (&Symbol, &[Symbol])| {
                last == letters.end() && rest.iter().all(|&letter| letter < letters.end())
            };
            count > 0
                && pair.source.split_last().is_some_and(is_closed)
                && pair.target.iter().all(|s| s.index() < symbols)
        })
    }
}
