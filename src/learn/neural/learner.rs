//! The epoch loop as a [`Learner`].

use std::sync::Arc;

use crate::eval::{Judge, Metric, MetricValue, Metrics, Verdict};
use crate::fault::Fault;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step, with_stand_ins};
use crate::nn::Weights;
use crate::nn::epochs::{CurvePoint, Diverged, Epochs, Evaluation, Phase, Trainer};
use crate::symbol::Alphabets;
use crate::task::TrainingSet;
use crate::text::compact;

/// The development inputs that one step translates.
const EVALUATED_AT_ONCE: usize = 48;

type Builder = Box<dyn Fn(Weights) -> Box<dyn Model> + Send>;

pub struct NetLearner<T: Trainer> {
    epochs: Epochs<T>,
    data: Arc<TrainingSet>,
    dev: Judge,
    build: Builder,
    /// The key to blame if the numbers overflow.
    blamed_key: &'static str,
    /// The model that is being evaluated on the development set.
    candidate: Option<Box<dyn Model>>,
}

impl<T: Trainer> NetLearner<T> {
    /// `build` makes a model of some weights.
    pub fn new(
        epochs: Epochs<T>,
        data: &Arc<TrainingSet>,
        blamed_key: &'static str,
        build: impl Fn(Weights) -> Box<dyn Model> + Send + 'static,
    ) -> Self {
        Self {
            epochs,
            data: data.clone(),
            dev: Judge::of_dev(data),
            build: Box::new(build),
            blamed_key,
            candidate: None,
        }
    }

    fn evaluate(&mut self, events: &mut Vec<Event>) {
        let build = || with_stand_ins((self.build)(self.epochs.weights_to_evaluate()));
        let candidate = self.candidate.take().unwrap_or_else(build);
        let edit_errors = |verdict: Verdict| verdict.edits.errors;
        if !evaluate_more(
            self.epochs.evaluation(),
            &*candidate,
            self.data.dev_alphabets(),
            &self.dev,
            EVALUATED_AT_ONCE,
            edit_errors,
        ) {
            self.candidate = Some(candidate);
            return;
        }
        self.epochs.conclude_evaluation();
        if let (Phase::Finished, Some(best)) = (self.epochs.phase(), self.epochs.best_epoch()) {
            let is_early = self.epochs.done() < self.epochs.settings.epochs as f64;
            let stopped = if is_early { "stopped early, " } else { "" };
            events.push(Event::Milestone(format!("{stopped}kept epoch {best}")));
        }
    }
}

/// Translates up to `count` more of the judge's distinct inputs, and adds up the `errors` of their verdicts.
/// Returns whether the evaluation is complete.
pub fn evaluate_more(
    evaluation: &mut Evaluation,
    model: &dyn Model,
    mut alphabets: Alphabets,
    judge: &Judge,
    count: usize,
    errors: fn(Verdict) -> u64,
) -> bool {
    let items = judge.inputs().iter().skip(evaluation.inputs).take(count);
    let inputs: Vec<_> = items.clone().map(|&item| judge.pairs().get(item).source).collect();
    let translations = model.translate(&inputs, &mut alphabets);
    for (&item, translation) in items.zip(translations) {
        let verdict = judge.verdict(item, translation.accepted(), &alphabets.target);
        evaluation.inputs += 1;
        evaluation.errors = evaluation.errors.saturating_add(errors(verdict));
    }
    evaluation.inputs >= judge.inputs().len()
}

fn sample(CurvePoint { epochs, pairs_seen, tally }: CurvePoint) -> Event {
    Event::Sample(Sample {
        step: epochs,
        cost: (tally.cost / tally.word_steps.max(1) as f64) as f32,
        size: pairs_seen as u64,
        right: Some(tally.right as f32 / tally.pairs as f32),
        grew: false,
    })
}

impl<T: Trainer> Learner for NetLearner<T> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if self.epochs.phase() == Phase::Evaluating {
            self.evaluate(events);
        } else {
            let point = self.epochs.step().map_err(|Diverged| LearnError::Diverged { key: self.blamed_key })?;
            events.extend(point.map(sample));
        }
        Ok(if self.epochs.phase() == Phase::Finished { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let step = self.epochs.done();
        let epochs = self.epochs.settings.epochs as f64;
        Progress {
            fraction: if self.epochs.phase() == Phase::Finished { 1.0 } else { self.epochs.fraction() as f32 },
            step,
            detail: format!("ep {}/{}", compact(step.ceil()), compact(epochs)),
        }
    }

    fn model(&self) -> Box<dyn Model> {
        let model = (self.build)(self.epochs.weights());
        let smoothing = self.epochs.smoothing().filter(|_| self.epochs.phase() == Phase::Finished);
        smoothing.and_then(|smoothing| model.calibrated(smoothing, &self.data)).unwrap_or(model)
    }

    fn save(&self) -> Vec<u8> {
        self.epochs.save()
    }

    fn metrics(&self) -> Metrics {
        let counts = [
            (Metric::Epochs, MetricValue::Count(self.epochs.done() as u64)),
            (Metric::Steps, MetricValue::Count(self.epochs.word_steps())),
            (Metric::Weights, self.epochs.settings.blueprint.count().into()),
        ];
        let best = self.epochs.best_epoch().map(|epoch| (Metric::BestEpoch, epoch.into()));
        counts.into_iter().chain(best).collect()
    }
}

/// The warning for a `patience` without a development set.
pub fn idle_patience(patience: Option<usize>, data: &TrainingSet) -> Option<Fault> {
    (patience.is_some() && data.dev.is_empty()).then(|| {
        Fault::new("`patience` has no effect, since the task has no development set")
            .help("give the task one, such as `dev = { share = 0.1 }`")
            .under("patience")
    })
}
