//! A finished run's metrics as its scenario asks for them now.
//!
//! They are the stored ones unless the task now ignores something else, or the run is from the release
//! that counted each pair and had no checksum. Then they are worked out again from the stored predictions
//! and model. Nothing is trained, and nothing written.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::{Grader, Outcome, Predictions, RunFolder, Scoring, StoreError};
use crate::eval::{Judge, Metric, MetricValue, Metrics, percent};
use crate::fault::Fault;
use crate::learn::Model;
use crate::scenario::{Run, RunName};
use crate::symbol::{Alphabets, Pairs};
use crate::task::{Dataset, Datasets, distinct_inputs, first_with_input};

#[derive(Debug, Default)]
pub struct Scored {
    /// Empty if they cannot be worked out.
    pub metrics: Metrics,
    /// What is wrong with the run's files, and what was done about it.
    pub trouble: Option<String>,
}

/// Which metrics are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Those that the test predictions decide. They never need the model, and so are quick.
    Test,
    All,
}

#[derive(Debug, thiserror::Error)]
enum Unscorable {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Task(#[from] Fault),
}

/// Scores each outcome once, when it is first asked for.
#[derive(Default)]
pub struct Scorer {
    datasets: Datasets,
    /// Each with the time at which its run ended, since a run may be trained again.
    known: Mutex<HashMap<(RunName, Scoring, Extent), Ended>>,
}

type Ended = (f64, Arc<Scored>);

impl std::fmt::Debug for Scorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scorer").finish_non_exhaustive()
    }
}

impl Scorer {
    pub fn score(&self, folder: &RunFolder, run: &Run, outcome: &Outcome, extent: Extent) -> Arc<Scored> {
        let key = (run.name.clone(), Scoring::of(&run.task), extent);
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, scored)) = known.get(&key).filter(|(ended, _)| *ended == outcome.ended) {
            return scored.clone();
        }
        let scored = Arc::new(if outcome.scoring.as_ref() == Some(&key.1) {
            Scored { metrics: outcome.metrics.clone(), trouble: None }
        } else {
            self.again(folder, run, outcome, extent).unwrap_or_else(|error| Scored {
                metrics: Metrics::new(),
                trouble: Some(format!("it cannot be scored, and is left out: {error}")),
            })
        });
        known.insert(key, (outcome.ended, scored.clone()));
        scored
    }

    fn again(&self, folder: &RunFolder, run: &Run, outcome: &Outcome, extent: Extent) -> Result<Scored, Unscorable> {
        let data = self.datasets.get(&run.task, run.draw)?;
        let predictions = folder.predictions()?;
        let mut metrics = outcome.metrics.clone();
        if outcome.scoring.is_some() {
            metrics.extend(Grader { task: Some(&run.task), data: &data, predictions: &predictions }.all());
            return Ok(Scored { metrics, trouble: None });
        }
        let mut old = ByPair { folder, run, data: &data, predictions, metrics };
        let trouble = old.changed_metric().map(|name| {
            let damage = folder.damaged_outcome(format!("its `{name}` is not what the run's predictions give"));
            format!("{damage}. The test scores shown are from the predictions; `run --fresh` renews the rest")
        });
        if extent == Extent::Test {
            return Ok(Scored { metrics: old.grader().test(&distinct_inputs(&data.test)), trouble });
        }
        old.count_by_input()?;
        Ok(Scored { metrics: old.metrics, trouble })
    }
}

/// A result that counts each pair, with predictions of the test pairs alone.
struct ByPair<'a> {
    folder: &'a RunFolder,
    run: &'a Run,
    data: &'a Arc<Dataset>,
    predictions: Predictions,
    metrics: Metrics,
}

impl ByPair<'_> {
    fn grader(&self) -> Grader<'_> {
        Grader { task: Some(&self.run.task), data: self.data, predictions: &self.predictions }
    }

    /// One that is not as it was written, of those that the predictions decide.
    fn changed_metric(&self) -> Option<Metric> {
        let every_pair: Vec<usize> = (0..self.data.test.len()).collect();
        let mut expected = Grader { task: None, ..self.grader() }.test(&every_pair);
        expected.remove(&Metric::SymbolErrorRate);
        let stored = |name: &Metric| self.metrics.get(name).map(|metric| metric.number());
        expected.into_iter().find(|(name, metric)| stored(name) != Some(metric.number())).map(|(name, _)| name)
    }

    fn count_by_input(&mut self) -> Result<(), StoreError> {
        let data = self.data;
        let training = &data.training;
        let distinct = distinct_inputs(&data.test);
        self.metrics.extend(self.grader().test(&distinct));

        let first = first_with_input(&training.pairs);
        let repeats: Vec<usize> = (0..first.len()).filter(|&item| first[item] != item).collect();
        let ignores = self.run.task.ignored().is_some();
        let test_repeats = distinct.len() < data.test.len();
        if training.dev.is_empty() && repeats.is_empty() && !test_repeats && !ignores {
            return Ok(());
        }
        let missing = || StoreError::damaged(self.folder.path(), "it has no model; `translab run` trains it again");
        let model = self.folder.model()?.ok_or_else(missing)?.model;
        let mut alphabets =
            Alphabets { source: data.alphabets.source.clone(), target: self.predictions.alphabet.clone() };
        if test_repeats {
            self.recount_criteria(&*model, &distinct, &mut alphabets);
        }
        self.predict(&*model, &training.dev, data.test.len(), &mut alphabets);
        if ignores {
            self.predict(&*model, &training.pairs, data.test.len() + training.dev.len(), &mut alphabets);
            self.metrics.extend(self.grader().all());
        } else {
            self.metrics.extend(self.grader().dev());
            self.discount_repeats(&*model, &repeats, &mut alphabets);
        }
        Ok(())
    }

    fn predict(&mut self, model: &dyn Model, pairs: &Pairs, offset: usize, alphabets: &mut Alphabets) {
        let inputs: Vec<_> = pairs.sources().iter().collect();
        for (item, translation) in model.translate(&inputs, alphabets).into_iter().enumerate() {
            self.predictions.push(offset + item, pairs.get(item).target, translation);
        }
        self.predictions.alphabet = alphabets.target.clone();
    }

    fn recount_criteria(&mut self, model: &dyn Model, items: &[usize], alphabets: &mut Alphabets) {
        let pairs: Vec<_> = items.iter().map(|&item| self.data.test.get(item)).collect();
        // Most kinds have no criteria of their own, which one pair is enough to show.
        if model.examine(&pairs[..1], alphabets).1.is_empty() {
            return;
        }
        for (name, count) in model.examine(&pairs, alphabets).1 {
            let share = percent(count as u64, pairs.len() as u64);
            self.metrics.extend(share.map(|share| (name, MetricValue::Real(share))));
        }
    }

    /// Takes the pairs that repeat an input out of `train_accuracy`, which spares translating all the others.
    fn discount_repeats(&mut self, model: &dyn Model, repeats: &[usize], alphabets: &mut Alphabets) {
        let pairs = &self.data.training.pairs;
        let Some(accuracy) = self.metrics.get_mut(&Metric::TrainAccuracy) else { return };
        let mut right = (accuracy.number() / 100.0 * pairs.len() as f64).round() as u64;
        let inputs: Vec<_> = repeats.iter().map(|&item| pairs.get(item).source).collect();
        let judge = Judge::of_training(&self.data.training);
        for (&item, translation) in repeats.iter().zip(model.translate(&inputs, alphabets)) {
            right = right.saturating_sub(judge.verdict(item, translation.accepted(), &alphabets.target).right.into());
        }
        *accuracy = percent(right, (pairs.len() - repeats.len()) as u64).map_or(*accuracy, MetricValue::Real);
    }
}
