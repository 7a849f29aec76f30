//! Reading what translab 0.1.0 stored and today's does not.
//!
//! Its oldest results count each pair. They have no [`Scoring`](super::Scoring) and no checksum, and their predictions
//! are of the test pairs alone. Its names for runs are in `scenario::naming`, and its learners in `learn::earlier`.

use super::{Grader, Location, Outcome, Predictions, RunFolder, StoreError};
use crate::eval::{Judge, Metric, MetricValue, Metrics, Seen, Set, percent};
use crate::learn::{Model, as_read};
use crate::scenario::Run;
use crate::symbol::{Alphabets, Symbol};
use crate::task::{Dataset, first_with_input};

/// An empty file that it left in every run's folder.
pub const OLD_LOCK: &str = "lock";

impl Location {
    /// Whether the outcome's own figures are those of an extracted machine, as they were in a run filed for `extract`.
    pub(super) fn has_extracted(&self, outcome: &Outcome) -> bool {
        self.place.is_extraction && outcome.scoring.as_ref().is_none_or(|scoring| scoring.rules == 0)
    }
}

/// Whether the outcome is of other test inputs than the task has now. Drawn ones could be training inputs, and
/// those that noise had made alike were taken for one, and only `joint` read stand-ins for unknown letters.
pub fn had_other_inputs(data: &Dataset, outcome: &Outcome) -> bool {
    let rules = outcome.scoring.as_ref().map_or(0, |scoring| scoring.rules);
    rules < 2 && (data.avoids_training || data.has_damaged_test()) || rules < 4 && data.has_stand_ins()
}

/// Whether it is the outcome of a DTRNN from before there were proofs.
pub fn lacks_proof(run: &Run, outcome: &Outcome) -> bool {
    run.kind.name == "dtrnn" && outcome.scoring.as_ref().is_none_or(|it| it.rules < 3)
}

impl RunFolder {
    /// A finished run's translations of these pairs. Its model translates now those that it was not given so.
    pub fn predictions_of(&self, data: &Dataset) -> Result<Predictions, StoreError> {
        let mut predictions = self.predictions()?;
        if !predictions.are_of(data) {
            predictions = Predictions::of(data);
            predictions.alphabet = data.alphabets.target.clone();
            translate(&*self.trained_model()?.model, data, Set::ALL, |_| true, &mut predictions);
        } else if !predictions.reads_stand_ins && data.has_stand_ins() {
            let model = &*self.trained_model()?.model;
            let has_stand_in = |input: &[Symbol]| as_read(model, input, &data.alphabets.source) != input;
            translate(model, data, [Set::Test, Set::Dev], has_stand_in, &mut predictions);
        }
        Ok(predictions)
    }
}

fn translate(
    model: &dyn Model,
    data: &Dataset,
    sets: impl IntoIterator<Item = Set>,
    is_wanted: impl Fn(&[Symbol]) -> bool,
    predictions: &mut Predictions,
) {
    let mut alphabets = Alphabets { source: data.alphabets.source.clone(), target: predictions.alphabet.clone() };
    for set in sets {
        let pairs = set.of(data);
        let (items, inputs): (Vec<_>, Vec<_>) = pairs.sources().iter().enumerate().filter(|it| is_wanted(it.1)).unzip();
        for (item, translation) in items.into_iter().zip(model.translate(&inputs, &mut alphabets)) {
            predictions.set(Predictions::offset(data, set) + item, pairs.get(item).target, translation);
        }
    }
    predictions.alphabet = alphabets.target;
}

/// Stands in for the checksum: says so if a metric is not what the run's predictions give.
pub fn check_by_pair(folder: &RunFolder, grader: Grader<'_>, outcome: &Outcome) -> Option<String> {
    let data = grader.data;
    let every_pair: Vec<usize> = (0..data.test.len()).collect();
    let seen = Seen::of(data.training.pairs.sources().iter(), &data.alphabets.source);
    let mut expected = Metrics::new();
    grader.test_by(&Judge::strict(data, Set::Test), &every_pair, &seen, &mut expected);
    expected.retain(|metric, _| ![Metric::SymbolErrorRate, Metric::Overlap].contains(metric));
    let stored = |metric: &Metric| outcome.metrics.get(metric).map(|value| value.number());
    let (changed, _) = expected.into_iter().find(|(metric, value)| stored(metric) != Some(value.number()))?;
    let damage = folder.damaged_outcome(format!("its `{changed}` is not what the run's predictions give"));
    Some(format!("{damage}. The test scores shown are from the predictions; `run --fresh` renews the rest"))
}

/// Scores the rest of such a result by distinct inputs. The model translates what the predictions lack.
pub fn count_by_input(folder: &RunFolder, grader: Grader<'_>, metrics: &mut Metrics) -> Result<(), StoreError> {
    let data = grader.data;
    let test = Judge::strict(data, Set::Test);
    let first = first_with_input(&data.training.pairs);
    let repeats: Vec<usize> = (0..first.len()).filter(|&item| first[item] != item).collect();
    let ignores = grader.run.task.ignored().is_some();
    let test_repeats = test.inputs().len() < data.test.len();
    if data.training.dev.is_empty() && repeats.is_empty() && !test_repeats && !ignores {
        return Ok(());
    }

    let model = &*folder.trained_model()?.model;
    if test_repeats {
        recount_criteria(model, grader, metrics);
    }
    let mut predictions = grader.predictions.clone();
    if !data.avoids_training {
        translate(
            model,
            data,
            [Set::Dev].into_iter().chain(ignores.then_some(Set::Training)),
            |_| true,
            &mut predictions,
        );
    }
    let grader = Grader { predictions: &predictions, ..grader };
    if ignores {
        grader.all(metrics);
    } else {
        grader.dev(metrics);
        discount_repeats(model, &Judge::strict(data, Set::Training), &repeats, &mut data.alphabets.clone(), metrics);
    }
    Ok(())
}

/// Counts the test inputs that meet the model's own criteria.
pub fn recount_criteria(model: &dyn Model, grader: Grader<'_>, metrics: &mut Metrics) {
    let test = Judge::strict(grader.data, Set::Test);
    let alphabets = &mut grader.data.alphabets.clone();
    let pairs: Vec<_> = test.inputs().iter().map(|&item| test.pairs().get(item)).collect();
    // Most kinds have no criteria of their own, which one pair is enough to show.
    if model.examine(&pairs[..1], alphabets).1.is_empty() {
        return;
    }
    for (metric, count) in model.examine(&pairs, alphabets).1 {
        metrics.extend(percent(count as u64, pairs.len() as u64).map(|share| (metric, MetricValue::Real(share))));
    }
}

/// Takes the pairs that repeat an input out of `train_accuracy`, which spares translating all the others.
fn discount_repeats(
    model: &dyn Model,
    judge: &Judge,
    repeats: &[usize],
    alphabets: &mut Alphabets,
    metrics: &mut Metrics,
) {
    let pairs = judge.pairs();
    let Some(accuracy) = metrics.get_mut(&Metric::TrainAccuracy) else { return };
    let mut right = (accuracy.number() / 100.0 * pairs.len() as f64).round() as u64;
    let inputs: Vec<_> = repeats.iter().map(|&item| pairs.get(item).source).collect();
    for (&item, translation) in repeats.iter().zip(model.translate(&inputs, alphabets)) {
        right = right.saturating_sub(judge.verdict(item, translation.accepted(), &alphabets.target).right.into());
    }
    *accuracy = percent(right, (pairs.len() - repeats.len()) as u64).map_or(*accuracy, MetricValue::Real);
}
