//! Judging translations against a set of pairs.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use regex::Regex;

use super::Edits;
use crate::symbol::{Alphabet, Pairs, Symbol};

/// Judges translations of one set of pairs. Where it gives an input several outputs, any is right.
#[derive(Debug, Default)]
pub struct Judge {
    /// For each pair, the next one with its input, in a ring. Found when a translation first misses.
    same_input: OnceLock<Vec<usize>>,
    /// What each target symbol counts as: the first that differs from it only in what is ignored, or
    /// none if all of it is. A symbol past the end counts as itself.
    counts_as: Vec<Option<Symbol>>,
}

/// How one translation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub right: bool,
    /// Against the nearest right output.
    pub edits: Edits,
    /// The pair that has that output.
    pub nearest: usize,
    /// The length of that output.
    pub length: usize,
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
    /// One to whom whatever `pattern` matches in the name of a symbol of `targets` is not there.
    pub fn ignoring(pattern: Option<&Regex>, targets: &Alphabet) -> Self {
        let Some(pattern) = pattern else { return Self::default() };
        let mut first_named = HashMap::new();
        let mut counts_as = Vec::new();
        for (index, name) in targets.names().iter().enumerate() {
            let rest = pattern.replace_all(name, "");
            counts_as.push((!rest.is_empty()).then(|| *first_named.entry(rest).or_insert(Symbol::from_index(index))));
        }
        Self { counts_as, ..Self::default() }
    }

    /// A target or a translation as it is scored.
    pub fn heeded<'a>(&self, string: &'a [Symbol]) -> Cow<'a, [Symbol]> {
        if self.counts_as.is_empty() {
            return Cow::Borrowed(string);
        }
        string
            .iter()
            .filter_map(|&symbol| self.counts_as.get(symbol.index()).copied().unwrap_or(Some(symbol)))
            .collect()
    }

    /// `output` is `None` for a rejection, which is wrong and counts as an empty translation.
    /// `pairs` must be the same at every call.
    pub fn verdict(&self, pairs: &Pairs, item: usize, output: Option<&[Symbol]>) -> Verdict {
        let said = self.heeded(output.unwrap_or_default());
        let against = |nearest: usize| {
            let target = self.heeded(pairs.get(nearest).target);
            let edits = Edits::between(&target, &said);
            Verdict { right: output.is_some() && edits.errors == 0, edits, nearest, length: target.len() }
        };
        let own = against(item);
        if own.edits.errors == 0 {
            return own;
        }
        let next = self.same_input.get_or_init(|| rings(pairs));
        let start = next[item];
        let ring = std::iter::successors(Some(start), |&other| Some(next[other]).filter(|&after| after != start));
        let verdicts = std::iter::once(own).chain(ring.filter(|&other| other != item).map(against));
        // The last term keeps a tie from depending on the order of the pairs.
        verdicts.min_by_key(|it| (it.edits.errors, Reverse(it.edits.correct), Reverse(it.length))).unwrap_or(own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::Score;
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

    #[test]
    fn what_is_ignored_is_on_neither_side() {
        let mut set = TrainingSet::from_words(&[("a", "AH0 . B AW1 T")]);
        let outputs = ["AH1 B . AW T", "AH0 . B AA1"].map(|output| set.alphabets.target.intern_words(output));
        let judge = Judge::ignoring(Some(&Regex::new("[0-9.]").unwrap()), &set.alphabets.target);
        let [near, far] = outputs.each_ref().map(|output| judge.verdict(&set.pairs, 0, Some(output)));
        assert!(near.right && !Judge::default().verdict(&set.pairs, 0, Some(&outputs[0])).right);
        assert_eq!((far.edits.errors, far.length), (2, 4));
    }
}
