//! The metrics that every run has, worked out from its pairs and its predictions.
//!
//! Each is over distinct inputs: an input that has several pairs counts once, by the first of them.

use std::collections::HashSet;
use std::sync::Arc;

use super::Predictions;
use crate::eval::{Judge, Measure, Metric, MetricValue, Metrics, Score, Set, Verdict, percent};
use crate::fst::Rejection;
use crate::learn::Note;
use crate::symbol::{Pairs, Symbol};
use crate::task::{Dataset, Task, distinct_inputs};

pub struct Grader<'a> {
    pub task: Option<&'a Task>,
    pub data: &'a Arc<Dataset>,
    pub predictions: &'a Predictions,
}

/// A figure about no pairs at all is left out.
fn known(figures: impl IntoIterator<Item = (Metric, Option<f64>)>) -> Metrics {
    figures.into_iter().filter_map(|(name, value)| Some((name, MetricValue::Real(value?)))).collect()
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
        for (&item, (verdict, note)) in items.iter().zip(self.verdicts(Set::Test, test, 0, items)) {
            all.add(verdict);
            if !seen.contains(test.get(item).source) {
                unseen.add(verdict);
            }
            rejected += u64::from(matches!(note, Some(Note::Rejected(_))));
        }
        let others = [
            (Metric::UnseenAccuracy, unseen.sentence_accuracy()),
            (Metric::Rejected, percent(rejected, all.sentences)),
        ];
        known(Measure::ALL.map(|measure| (measure.metric, (measure.of)(all))).into_iter().chain(others))
    }

    pub(super) fn dev(&self) -> Metrics {
        let score = self.score(Set::Dev, &self.data.training.dev, self.data.test.len());
        known([
            (Metric::DevSentenceAccuracy, score.and_then(Score::sentence_accuracy)),
            (Metric::DevSymbolErrorRate, score.and_then(Score::symbol_error_rate)),
        ])
    }

    fn train(&self) -> Metrics {
        let training = &self.data.training;
        let score = self.score(Set::Training, &training.pairs, self.data.test.len() + training.dev.len());
        known([(Metric::TrainAccuracy, score.and_then(Score::sentence_accuracy))])
    }

    /// `None` if the model is a list of translations that lacks some of these.
    fn score(&self, set: Set, pairs: &Pairs, offset: usize) -> Option<Score> {
        let unlisted = Some(Note::Rejected(Rejection::Unlisted));
        let items = distinct_inputs(pairs);
        self.verdicts(set, pairs, offset, &items).map(|(verdict, note)| (note != unlisted).then_some(verdict)).collect()
    }

    /// The predictions number these pairs from `offset`.
    fn verdicts(
        &self,
        set: Set,
        pairs: &Pairs,
        offset: usize,
        items: &[usize],
    ) -> impl Iterator<Item = (Verdict, Option<Note>)> {
        let judge = self.task.map_or_else(|| Judge::strict(self.data, set), |task| Judge::new(task, self.data, set));
        items.iter().map(move |&item| {
            let translation = self.predictions.get(offset + item, pairs.get(item).target);
            (judge.verdict(item, translation.accepted(), &self.predictions.alphabet), translation.note)
        })
    }
}
