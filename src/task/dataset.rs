//! The pairs of one task and seed.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::corpus::{Origin, first_with_input};
use super::function::Function;
use crate::fst::Transducer;
use crate::symbol::{Alphabets, Pairs, Symbol};

/// All that a learner may see. It holds nothing of the test set.
#[derive(Debug, Default)]
pub struct TrainingSet {
    /// Exactly the symbols of `pairs`, sorted by name.
    pub alphabets: Alphabets,
    /// Never empty. Repeats and conflicting outputs are as the task gave them.
    pub pairs: Pairs,
    /// For early stopping. Its symbols are those of [`Dataset::alphabets`], so some may be unknown.
    pub dev: Pairs,
    /// The machine behind the pairs, with alphabets of its own. A learner may take from it the
    /// shape of the task, such as how long its runs of ε-edges are, but never a translation.
    pub automaton: Option<Arc<Transducer>>,
    /// For messages about one of `pairs`.
    pub origin: Option<Origin>,
}

#[derive(Debug)]
pub struct Dataset {
    pub training: Arc<TrainingSet>,
    /// The training alphabets, extended by the symbols that only dev or test pairs have.
    pub alphabets: Alphabets,
    /// Where it gives one input several outputs, any of them is right.
    pub test: Pairs,
    pub(super) function: Option<Function>,
}

/// The first pair with each input, by index and in order.
pub fn distinct_inputs(pairs: &Pairs) -> Vec<usize> {
    let first = first_with_input(pairs);
    (0..pairs.len()).filter(|&item| first[item] == item).collect()
}

impl Dataset {
    /// The right output for any input: the function's or the automaton's, or else the one that a pair gives.
    /// `alphabets` extends the dataset's own.
    pub fn target_of(&self, input: &[Symbol], alphabets: &mut Alphabets) -> Option<Vec<Symbol>> {
        if let Some(function) = self.function {
            return function.translate(input, alphabets);
        }
        let Some(automaton) = &self.training.automaton else {
            let mut pairs = self.test.iter().chain(self.training.dev.iter()).chain(self.training.pairs.iter());
            return pairs.find(|pair| pair.source == input).map(|pair| pair.target.to_vec());
        };
        let machine = Transducer::clone(automaton).over(alphabets.clone());
        let target = machine.translate(input).ok();
        *alphabets = machine.alphabets;
        target
    }
}

impl TrainingSet {
    /// The line of a pair in its file, or else its number from 1.
    pub fn line(&self, pair: usize) -> usize {
        self.origin.as_ref().map_or(pair + 1, |origin| origin.lines[pair] as usize)
    }

    /// "line 7 of `words.tsv`", or "training pair 7".
    pub fn place(&self, pair: usize) -> String {
        match &self.origin {
            Some(origin) => format!("line {} of `{}`", self.line(pair), origin.file.display()),
            None => format!("training pair {}", self.line(pair)),
        }
    }

    /// The pairs, by index and in order, that make a function: where an input has several outputs,
    /// only those with its most frequent one, the earliest on a tie. Repeats stay.
    pub fn functional(&self) -> Vec<usize> {
        let mut counts = HashMap::with_capacity(self.pairs.len());
        for pair in self.pairs.iter() {
            *counts.entry(pair).or_insert(0usize) += 1;
        }
        let mut best: HashMap<&[Symbol], (usize, &[Symbol])> = HashMap::with_capacity(counts.len());
        for pair in self.pairs.iter() {
            let leader = best.entry(pair.source).or_insert((0, pair.target));
            if counts[&pair] > leader.0 {
                *leader = (counts[&pair], pair.target);
            }
        }
        let kept = self.pairs.iter().enumerate().filter(|(_, pair)| best[pair.source].1 == pair.target);
        kept.map(|(index, _)| index).collect()
    }
}

#[cfg(test)]
impl TrainingSet {
    /// From pairs written with spaces between their symbols.
    pub fn from_words<S: AsRef<str>>(pairs: &[(S, S)]) -> Self {
        let sorted = |strings: Vec<&str>| {
            let words: std::collections::BTreeSet<&str> = strings.into_iter().flat_map(str::split_whitespace).collect();
            words.into_iter().map(str::to_owned).collect::<Vec<_>>().into()
        };
        let source = sorted(pairs.iter().map(|pair| pair.0.as_ref()).collect());
        let target = sorted(pairs.iter().map(|pair| pair.1.as_ref()).collect());
        let mut set = Self { alphabets: Alphabets { source, target }, ..Self::default() };
        for (source, target) in pairs {
            set.pairs.push(
                set.alphabets.source.intern_words(source.as_ref()),
                set.alphabets.target.intern_words(target.as_ref()),
            );
        }
        set
    }
}
