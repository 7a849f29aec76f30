//! The epoch loop as a [`Learner`].

use std::sync::Arc;

use crate::eval::{Edits, Metric, MetricValue, Metrics};
use crate::fault::Fault;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::nn::Weights;
use crate::nn::epochs::{Diverged, Epochs, Lap, Phase, Trainer};
use crate::task::TrainingSet;
use crate::text::compact;

/// The development pairs that one step translates.
const TESTED_AT_ONCE: usize = 48;

type Builder = Box<dyn Fn(Weights) -> Box<dyn Model> + Send>;

pub struct NetLearner<T: Trainer> {
    pub epochs: Epochs<T>,
    data: Arc<TrainingSet>,
    build: Builder,
    /// The key to blame if the numbers overflow.
    pace: &'static str,
    /// The model that is being tested on the development set.
    candidate: Option<Box<dyn Model>>,
}

impl<T: Trainer> NetLearner<T> {
    /// `build` makes a model of some weights.
    pub fn new(
        epochs: Epochs<T>,
        data: Arc<TrainingSet>,
        pace: &'static str,
        build: impl Fn(Weights) -> Box<dyn Model> + Send + 'static,
    ) -> Self {
        Self { epochs, data, build: Box::new(build), pace, candidate: None }
    }

    fn test(&mut self, events: &mut Vec<Event>) {
        let candidate = self.candidate.take().unwrap_or_else(|| self.model());
        let dev = &self.data.dev;
        let pairs: Vec<_> = dev.iter().skip(self.epochs.tested()).take(TESTED_AT_ONCE).collect();
        let inputs: Vec<_> = pairs.iter().map(|pair| pair.source).collect();
        let translations = candidate.translate(&inputs, &mut self.data.alphabets.clone());
        let errors = pairs.iter().zip(translations).map(|(pair, got)| Edits::between(pair.target, &got.output).errors);
        self.epochs.count_errors(pairs.len(), errors.sum());
        if self.epochs.tested() < dev.len() {
            self.candidate = Some(candidate);
            return;
        }
        self.epochs.conclude_test();
        if let (Phase::Finished, Some(best)) = (self.epochs.phase(), self.epochs.best_epoch()) {
            let is_early = self.epochs.done() < self.epochs.course.epochs as f64;
            let stopped = if is_early { "stopped early, " } else { "" };
            events.push(Event::Milestone(format!("{stopped}kept epoch {best}")));
        }
    }
}

fn sample(Lap { epochs, pairs_seen, tally }: Lap) -> Event {
    Event::Sample(Sample {
        step: epochs,
        cost: (tally.cost / tally.word_steps as f64) as f32,
        size: pairs_seen as u64,
        right: Some(tally.right as f32 / tally.pairs as f32),
        grew: false,
    })
}

impl<T: Trainer> Learner for NetLearner<T> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if self.epochs.phase() == Phase::Testing {
            self.test(events);
        } else {
            let lap = self.epochs.step().map_err(|Diverged| LearnError::Diverged { key: self.pace })?;
            events.extend(lap.map(sample));
        }
        Ok(if self.epochs.phase() == Phase::Finished { Step::Finished } else { Step::More })
    }

    fn progress(&self) -> Progress {
        let step = self.epochs.done();
        let epochs = self.epochs.course.epochs as f64;
        Progress {
            fraction: if self.epochs.phase() == Phase::Finished { 1.0 } else { (step / epochs) as f32 },
            step,
            detail: format!("ep {}/{}", compact(step.ceil()), compact(epochs)),
        }
    }

    fn model(&self) -> Box<dyn Model> {
        (self.build)(self.epochs.weights())
    }

    fn save(&self) -> Vec<u8> {
        self.epochs.save()
    }

    fn metrics(&self) -> Metrics {
        let counts = [
            (Metric::Epochs, MetricValue::Count(self.epochs.done() as u64)),
            (Metric::Steps, MetricValue::Count(self.epochs.word_steps())),
            (Metric::Weights, self.epochs.course.blueprint.count().into()),
        ];
        let best = self.epochs.best_epoch().map(|epoch| (Metric::BestEpoch, epoch.into()));
        counts.into_iter().chain(best).collect()
    }
}

/// The doubt about a `patience` that has nothing to go by.
pub fn idle_patience(patience: Option<usize>, data: &TrainingSet) -> Option<Fault> {
    (patience.is_some() && data.dev.is_empty()).then(|| {
        Fault::new("`patience` has no effect, since the task has no development set")
            .help("give the task one, such as `dev = { share = 0.1 }`")
            .under("patience")
    })
}
