//! The metrics that every run has, worked out from its pairs and its predictions.
//!
//! Each is over distinct inputs: an input that has several pairs counts once, by the first of them.

use std::collections::HashSet;

use regex::Regex;

use super::Predictions;
use crate::eval::{Judge, Measure, Metric, Metrics, Score, Verdict, percent};
use crate::fst::Rejection;
use crate::learn::Note;
use crate::symbol::{Pairs, Symbol};
use crate::task::{Dataset, distinct_inputs};

pub struct Grader<'a> {
    /// What the task's scoring overlooks.
    pub ignored: Option<&'a Regex>,
    pub data: &'a Dataset,
    pub predictions: &'a Predictions,
}

/// A figure about no pairs at all is left out.
fn known<'a>(figures: impl IntoIterator<Item = (&'a str, Option<f64>)>) -> Metrics {
    figures.into_iter().filter_map(|(name, value)| Some((name.to_owned(), Metric::Real(value?)))).collect()
}

impl Grader<'_> {
    pub fn all(&self) -> Metrics {
        let mut metrics = self.test(&distinct_inputs(&self.data.test));
        metrics.extend(self.dev());
        metrics.extend(self.train());
        metrics
    }

    /// Over these test pairs.
    pub fn test(&self, items: &[usize]) -> Metrics {
        let test = &self.data.test;
        let seen: HashSet<&[Symbol]> = self.data.training.pairs.sources().iter().collect();
        let mut all = Score::default();
        let mut unseen = Score::default();
        let mut rejected = 0;
        for (&item, (verdict, note)) in items.iter().zip(self.verdicts(test, 0, items)) {
            all.add(verdict);
            if !seen.contains(test.get(item).source) {
                unseen.add(verdict);
            }
            rejected += u64::from(matches!(note, Some(Note::Rejected(_))));
        }
        let others = [("unseen_accuracy", unseen.sentence_accuracy()), ("rejected", percent(rejected, all.sentences))];
        known(Measure::ALL.map(|measure| (measure.name, (measure.of)(all))).into_iter().chain(others))
    }

    pub(super) fn dev(&self) -> Metrics {
        let score = self.score(&self.data.training.dev, self.data.test.len());
        known([
            ("dev_sentence_accuracy", score.and_then(Score::sentence_accuracy)),
            ("dev_symbol_error_rate", score.and_then(Score::symbol_error_rate)),
        ])
    }

    fn train(&self) -> Metrics {
        let training = &self.data.training;
        let score = self.score(&training.pairs, self.data.test.len() + training.dev.len());
        known([("train_accuracy", score.and_then(Score::sentence_accuracy))])
    }

    /// `None` if the model is a list of translations that lacks some of these.
    fn score(&self, pairs: &Pairs, offset: usize) -> Option<Score> {
        let unlisted = Some(Note::Rejected(Rejection::Unlisted));
        let items = distinct_inputs(pairs);
        self.verdicts(pairs, offset, &items).map(|(verdict, note)| (note != unlisted).then_some(verdict)).collect()
    }

    /// The predictions number these pairs from `offset`.
    fn verdicts(&self, pairs: &Pairs, offset: usize, items: &[usize]) -> impl Iterator<Item = (Verdict, Option<Note>)> {
        let judge = Judge::ignoring(self.ignored, &self.predictions.alphabet);
        items.iter().map(move |&item| {
            let translation = self.predictions.get(offset + item, pairs.get(item).target);
            (judge.verdict(pairs, item, translation.accepted()), translation.note)
        })
    }
}
