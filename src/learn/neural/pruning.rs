//! Pruning, after Omlin and Giles (1993): remove the units whose incoming weights are least, train
//! again, and go on while the net still does its task. It ends with the last net that did.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::learner::evaluate_more;
use crate::codec;
use crate::eval::{Judge, Metric, MetricValue, Metrics, Verdict};
use crate::learn::{Event, LearnError, Learner, Model, Progress, Sample, Step};
use crate::nn::epochs::{Evaluation, mismatch};
use crate::task::TrainingSet;
use crate::text::counted;

/// How many more inputs than the whole net a pruned net may get wrong, as a share of all inputs.
const TOLERANCE: f64 = 0.002;
/// The inputs that one step translates.
const EVALUATED_AT_ONCE: usize = 256;

/// Which units to remove, in the order of their incoming weights' norms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cut {
    /// How many of the weakest are spared, since removing them has failed.
    pub spared: usize,
    pub removed: usize,
}

impl Cut {
    /// The units that are left, in their order.
    pub fn survivors(self, norms: &[f32]) -> Vec<usize> {
        let mut units: Vec<usize> = (0..norms.len()).collect();
        units.sort_by(|&a, &b| norms[a].total_cmp(&norms[b]));
        units.drain(self.spared..self.spared + self.removed);
        units.sort_unstable();
        units
    }
}

/// A kind of net that can lose units.
pub trait Prunable: Send + 'static {
    /// The cut to try after this one has failed; `None` to give up.
    fn gentler(cut: Cut, units: usize) -> Option<Cut>;
    fn first_cut(units: usize) -> Cut;

    /// The learner of the whole net, or of what a cut leaves of a saved model.
    fn learner(&self, from: Option<(&[u8], Cut)>, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError>;

    /// A saved model, and its number of units.
    fn load(saved: &[u8]) -> Result<(Box<dyn Model>, usize), LearnError>;

    /// Whether a training with these metrics reached its goal, for a kind that has one.
    fn converged(_metrics: &Metrics) -> bool {
        true
    }
}

/// The smallest net that has passed.
#[derive(Clone, Serialize, Deserialize)]
struct Kept {
    #[serde(with = "serde_bytes")]
    model: Vec<u8>,
    metrics: Metrics,
    /// The most inputs that a net may get wrong.
    allowed: u64,
    /// The cut that is being tried on it; `None` once pruning is over.
    cut: Option<Cut>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Checkpoint {
    kept: Option<Kept>,
    /// The epochs of the earlier rounds.
    epochs: f64,
    /// Begun when a round's training is over.
    evaluation: Option<Evaluation>,
    #[serde(with = "serde_bytes")]
    learner: Vec<u8>,
}

pub struct Pruner<P> {
    net: P,
    /// Of the development set, or of the training set if there is none.
    judge: Judge,
    data: Arc<TrainingSet>,
    first_units: usize,
    /// The units of the net that is being trained. Once pruning is over, those of the kept net.
    units: usize,
    learner: Box<dyn Learner>,
    state: Checkpoint,
}

impl<P: Prunable> Pruner<P> {
    pub fn open(net: P, units: usize, data: Arc<TrainingSet>, saved: Option<&[u8]>) -> Result<Self, LearnError> {
        let mut state: Checkpoint = saved.map_or_else(|| Ok(Checkpoint::default()), codec::decode)?;
        let resumed = std::mem::take(&mut state.learner);
        let first_units = units;
        let mut from = None;
        let mut units = units;
        if let Some(Kept { model, cut, .. }) = &state.kept {
            let cut = cut.unwrap_or(Cut { spared: 0, removed: 0 });
            units = P::load(model)?.1;
            if cut.removed >= units || cut.spared > units - cut.removed {
                return Err(mismatch().into());
            }
            units -= cut.removed;
            from = Some((&model[..], cut));
        }
        let learner = net.learner(from, Some(&resumed[..]).filter(|saved| !saved.is_empty()))?;
        let judge = if data.dev.is_empty() { Judge::of_training(&data) } else { Judge::of_dev(&data) };
        Ok(Self { net, data, judge, first_units, units, learner, state })
    }

    fn result(&self) -> Option<&Kept> {
        self.state.kept.as_ref().filter(|kept| kept.cut.is_none())
    }

    fn train(&mut self, events: &mut Vec<Event>) -> Result<(), LearnError> {
        let mut own = Vec::new();
        if self.learner.step(&mut own)? == Step::Finished {
            self.state.evaluation = Some(Evaluation::default());
        }
        for event in own {
            if let Event::Sample(sample) = event {
                let step = self.state.epochs + sample.step;
                events.push(Event::Sample(Sample { step, size: self.units as u64, grew: false, ..sample }));
            }
        }
        Ok(())
    }

    /// Keeps the net or gives it up, and starts on the next.
    fn conclude(&mut self, wrong: u64, events: &mut Vec<Event>) -> Result<(), LearnError> {
        let metrics = self.learner.metrics();
        let tolerated = (TOLERANCE * self.judge.inputs().len() as f64) as u64;
        let passes = |kept: &Kept| wrong <= kept.allowed && (P::converged(&metrics) || !P::converged(&kept.metrics));
        let mut kept = match self.state.kept.take() {
            Some(kept) if !passes(&kept) => {
                events.push(Event::Milestone(format!("{} failed", counted(self.units, "unit"))));
                self.units += kept.cut.map_or(0, |cut| cut.removed);
                Kept { cut: kept.cut.and_then(|cut| P::gentler(cut, self.units)), ..kept }
            }
            earlier => {
                events.push(Event::Milestone(format!("{} will do", counted(self.units, "unit"))));
                let allowed = earlier.as_ref().map_or(wrong.saturating_add(tolerated), |kept| kept.allowed);
                let cut = P::first_cut(self.units);
                let removed =
                    earlier.and_then(|kept| kept.cut).map_or(cut.removed, |last| last.removed.min(cut.removed));
                Kept { model: self.learner.model().save(), metrics, allowed, cut: Some(Cut { removed, ..cut }) }
            }
        };
        kept.cut = kept.cut.filter(|cut| cut.removed < self.units && cut.spared + cut.removed <= self.units);
        self.state.epochs += self.learner.progress().step;
        self.state.evaluation = None;
        match kept.cut {
            Some(cut) => {
                self.learner = self.net.learner(Some((&kept.model, cut)), None)?;
                self.units -= cut.removed;
            }
            None => {
                events.push(Event::Milestone(format!(
                    "pruned from {} to {}",
                    self.first_units,
                    counted(self.units, "unit")
                )));
            }
        }
        self.state.kept = Some(kept);
        Ok(())
    }
}

fn one_if_wrong(verdict: Verdict) -> u64 {
    u64::from(!verdict.right)
}

impl<P: Prunable> Learner for Pruner<P> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if self.result().is_some() {
            return Ok(Step::Finished);
        }
        match &mut self.state.evaluation {
            None => self.train(events)?,
            Some(evaluation) => {
                let (model, alphabets) = (self.learner.usable_model(), self.data.dev_alphabets());
                if evaluate_more(evaluation, &*model, alphabets, &self.judge, EVALUATED_AT_ONCE, one_if_wrong) {
                    let wrong = evaluation.errors;
                    self.conclude(wrong, events)?;
                }
            }
        }
        Ok(if self.result().is_some() { Step::Finished } else { Step::More })
    }

    /// The whole net counts as the first half of the work, and losing every unit as the second.
    fn progress(&self) -> Progress {
        let Progress { fraction, step, .. } = self.learner.progress();
        let detail = counted(self.units, "unit");
        match &self.state.kept {
            None => Progress { fraction: fraction / 2.0, step, detail },
            Some(Kept { cut: None, .. }) => Progress { fraction: 1.0, step: self.state.epochs, detail },
            Some(_) => {
                let fraction = 1.0 - 0.5 * (self.units as f32 / self.first_units as f32).min(1.0);
                Progress { fraction, step: self.state.epochs + step, detail }
            }
        }
    }

    fn model(&self) -> Box<dyn Model> {
        let load = |kept: &Kept| P::load(&kept.model).expect("it was saved here, or read when the checkpoint was").0;
        self.result().map_or_else(|| self.learner.model(), load)
    }

    fn save(&self) -> Vec<u8> {
        let learner = if self.result().is_some() { Vec::new() } else { self.learner.save() };
        codec::encode(&Checkpoint { learner, ..self.state.clone() })
    }

    fn metrics(&self) -> Metrics {
        let mut metrics = self.state.kept.as_ref().map(|kept| kept.metrics.clone()).unwrap_or_default();
        // It counts one round's steps alone.
        metrics.remove(&Metric::Steps);
        metrics.insert(Metric::Epochs, MetricValue::Count(self.state.epochs as u64));
        metrics.insert(Metric::Units, self.units.into());
        metrics
    }
}
