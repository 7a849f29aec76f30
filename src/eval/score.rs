//! Judging translations against a set of pairs, and adding the verdicts up.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::Edits;
use crate::symbol::{Pairs, Symbol};

/// Judges translations of one set of pairs. Where it gives an input several outputs, any is right.
#[derive(Debug, Default)]
pub struct Judge {
    /// For each pair, the next one with its input, in a ring. Found when a translation first misses.
    same_input: OnceLock<Vec<usize>>,
}

/// How one translation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub right: bool,
    /// Against the nearest right output.
    pub edits: Edits,
    /// The pair that has that output.
    pub nearest: usize,
}

fn rings(pairs: &Pairs) -> Vec<usize> {
    let mut next: Vec<usize> = (0..pairs.len()).collect();
    let mut first = HashMap::with_capacity(pairs.len());
    let mut distinct = HashMap::new();
    for (item, pair) in pairs.iter().enumerate() {
        let head = *first.entry(pair.source).or_insert(item);
        if head == item {
            continue;
        }
        // A repeated pair points into the ring without lengthening it.
        let twin = if pairs.get(head) == pair { head } else { *distinct.entry(pair).or_insert(item) };
        if twin == item {
            next.swap(head, item);
        } else {
            next[item] = twin;
        }
    }
    next
}

impl Judge {
    /// `output` is `None` for a rejection, which is wrong and counts as an empty translation.
    /// `pairs` must be the same at every call.
    pub fn verdict(&self, pairs: &Pairs, item: usize, output: Option<&[Symbol]>) -> Verdict {
        let against = |nearest: usize| {
            let edits = Edits::between(pairs.get(nearest).target, output.unwrap_or_default());
            Verdict { right: output.is_some() && edits.errors == 0, edits, nearest }
        };
        let own = against(item);
        if own.edits.errors == 0 {
            return own;
        }
        let next = self.same_input.get_or_init(|| rings(pairs));
        let start = next[item];
        let ring = std::iter::successors(Some(start), |&other| Some(next[other]).filter(|&after| after != start));
        let verdicts = std::iter::once(own).chain(ring.filter(|&other| other != item).map(against));
        verdicts.min_by_key(|verdict| (verdict.edits.errors, Reverse(verdict.edits.correct))).unwrap_or(own)
    }
}

/// The verdicts on some translations, added up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub sentences: u64,
    pub right: u64,
    pub edits: Edits,
}

/// `None` for a share of nothing.
pub fn percent(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

impl Score {
    pub fn add(&mut self, verdict: Verdict) {
        self.sentences += 1;
        self.right += u64::from(verdict.right);
        self.edits += verdict.edits;
    }

    pub fn sentence_accuracy(self) -> Option<f64> {
        percent(self.right, self.sentences)
    }

    /// Correct symbols among correct ones and errors. Empty outputs for empty targets are all right.
    pub fn word_accuracy(self) -> Option<f64> {
        percent(self.edits.correct, self.edits.correct + self.edits.errors).or((self.sentences > 0).then_some(100.0))
    }

    pub fn edit_distance(self) -> Option<f64> {
        (self.sentences > 0).then(|| self.edits.errors as f64 / self.sentences as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::TrainingSet;

    #[test]
    fn any_output_that_the_set_gives_an_input_is_right() {
        let mut set =
            TrainingSet::from_words(&[("a", "x"), ("b", "y"), ("a", "y y"), ("a", "x"), ("a", "z"), ("a", "y y")]);
        let judge = Judge::default();
        for item in [0, 2, 3, 4, 5] {
            for (output, errors) in [("x", 0), ("y y", 0), ("z", 0), ("y y y", 1)] {
                let output = set.alphabets.target.intern_words(output);
                let verdict = judge.verdict(&set.pairs, item, Some(&output));
                assert_eq!((verdict.right, verdict.edits.errors), (errors == 0, errors));
            }
        }
        assert!(!judge.verdict(&set.pairs, 1, Some(set.pairs.get(0).target)).right);
    }

    #[test]
    fn a_rejection_is_wrong_even_for_an_empty_target() {
        let set = TrainingSet::from_words(&[("a", ""), ("b", "x y z")]);
        let judge = Judge::default();
        let mut score = Score::default();
        score.add(judge.verdict(&set.pairs, 0, None));
        score.add(judge.verdict(&set.pairs, 1, Some(&set.pairs.get(1).target[..2])));
        assert_eq!(score.sentence_accuracy(), Some(0.0));
        assert_eq!(score.word_accuracy(), Some(200.0 / 3.0));
        assert_eq!(score.edit_distance(), Some(0.5));
    }
}
