//! A run from start to end: a trainer works until it converges or runs out of epochs, and then the machine is
//! extracted.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::alopex::Alopex;
use super::extract::RadiusSearch;
use super::gradient::Gradient;
use super::keys::TrainerSettings;
use super::model::DtrnnModel;
use super::network::Net;
use super::setup::{Setup, Turn};
use crate::codec::{self, DecodeError};
use crate::eval::{Metric, MetricValue, Metrics};
use crate::learn::earlier::dtrnn::LexiconState;
use crate::learn::{Event, LearnError, Learner, Model, Progress, Step};
use crate::nn::epochs::mismatch;
use crate::text::compact;

/// The vector operations in a step: two or three milliseconds of them.
const STEP_WORK: usize = 4_000_000;

enum AnyTrainer {
    Alopex(Box<Alopex>),
    Gradient(Box<Gradient>),
}

impl AnyTrainer {
    fn turn(&mut self, events: &mut Vec<Event>) -> Turn {
        match self {
            Self::Alopex(alopex) => alopex.turn(events),
            Self::Gradient(gradient) => gradient.turn(events),
        }
    }

    fn net(&self) -> &Net {
        match self {
            Self::Alopex(alopex) => &alopex.state.net,
            Self::Gradient(gradient) => &gradient.state.attempt.net,
        }
    }

    fn epochs(&self) -> u64 {
        match self {
            Self::Alopex(alopex) => alopex.state.epochs,
            Self::Gradient(gradient) => gradient.state.epochs,
        }
    }

    fn working_set(&self) -> usize {
        match self {
            Self::Alopex(alopex) => alopex.working_set(),
            Self::Gradient(gradient) => gradient.working_set(),
        }
    }
}

/// What follows training.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Ending {
    converged: bool,
    search: RadiusSearch,
}

#[derive(Serialize, Deserialize)]
struct Checkpoint<S> {
    trainer: S,
    ending: Option<Ending>,
}

pub struct DtrnnLearner {
    setup: Arc<Setup>,
    trainer: AnyTrainer,
    /// `None` while it trains.
    ending: Option<Ending>,
}

impl DtrnnLearner {
    pub fn new(setup: Arc<Setup>, seed: u64) -> Self {
        let trainer = match setup.settings.trainer {
            TrainerSettings::Alopex(own) => AnyTrainer::Alopex(Alopex::new(own, setup.clone(), seed).into()),
            TrainerSettings::Gradient(own) | TrainerSettings::Lexicon(own) => {
                AnyTrainer::Gradient(Gradient::new(own, setup.clone(), seed).into())
            }
        };
        Self { setup, trainer, ending: None }
    }

    pub fn resume(&mut self, saved: &[u8]) -> Result<(), DecodeError> {
        let suits;
        (suits, self.ending) = match &mut self.trainer {
            AnyTrainer::Alopex(alopex) => {
                let Checkpoint { trainer, ending } = codec::decode(saved)?;
                (alopex.restore(trainer), ending)
            }
            AnyTrainer::Gradient(gradient) => match codec::decode(saved) {
                Ok(Checkpoint { trainer, ending }) => (gradient.restore(trainer), ending),
                Err(error) => {
                    let Checkpoint::<LexiconState> { trainer, ending } = codec::decode(saved).map_err(|_| error)?;
                    let (state, best) = trainer.upgraded();
                    (gradient.restore(state) && best.is_none_or(|best| gradient.offer_as_best(best)), ending)
                }
            },
        };
        if suits { Ok(()) } else { Err(mismatch()) }
    }

    fn train(&mut self, events: &mut Vec<Event>) -> Option<Ending> {
        let mut work = 0;
        while work < STEP_WORK {
            match self.trainer.turn(events) {
                Turn::Worked(done) => work += done.max(100),
                Turn::Converged => return Some(Ending { converged: true, ..Ending::default() }),
                Turn::OutOfEpochs => return Some(Ending::default()),
            }
        }
        None
    }
}

impl Learner for DtrnnLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if let Some(Ending { search, .. }) = &mut self.ending {
            return Ok(search.step(self.trainer.net(), &self.setup.examples));
        }
        let first = events.len();
        self.ending = self.train(events);
        let is_lost = |event: &Event| matches!(event, Event::Sample(sample) if !sample.cost.is_finite());
        if events[first..].iter().any(is_lost) || !self.trainer.net().parameters.iter().all(|value| value.is_finite()) {
            events.retain(|event| !is_lost(event));
            let key = if self.setup.settings.gradient().is_some() { "rate" } else { "step_size" };
            return Err(LearnError::Diverged { key });
        }
        if let Some(ending) = &self.ending {
            events.push(Event::Milestone(if ending.converged { "converged" } else { "out of epochs" }.to_owned()));
        }
        Ok(Step::More)
    }

    fn progress(&self) -> Progress {
        let epochs = self.trainer.epochs() as f64;
        let most = self.setup.settings.epochs.max(1) as f64;
        let fraction = if self.ending.is_some() { 1.0 } else { (epochs / most).min(1.0) as f32 };
        Progress { fraction, step: epochs, detail: format!("{} ep", compact(epochs)) }
    }

    fn model(&self) -> Box<dyn Model> {
        let Setup { settings, examples, .. } = &*self.setup;
        let radius = self.ending.clone().unwrap_or_default().search.radius();
        Box::new(DtrnnModel::new(examples.data.alphabets.clone(), self.trainer.net().clone(), settings.margin, radius))
    }

    fn save(&self) -> Vec<u8> {
        let ending = self.ending.clone();
        match &self.trainer {
            AnyTrainer::Alopex(alopex) => codec::encode(&Checkpoint { trainer: &alopex.state, ending }),
            AnyTrainer::Gradient(gradient) => codec::encode(&Checkpoint { trainer: &gradient.state, ending }),
        }
    }

    fn metrics(&self) -> Metrics {
        let Ending { converged, search } = self.ending.clone().unwrap_or_default();
        let figures = [
            (Metric::Converged, MetricValue::Flag(converged)),
            (Metric::Epochs, MetricValue::Count(self.trainer.epochs())),
            (Metric::WorkingSet, self.trainer.working_set().into()),
            (Metric::Weights, self.setup.shape.weights().into()),
        ];
        let extracted = search.states().map(|states| (Metric::ExtractedStates, states.into()));
        figures.into_iter().chain(extracted).collect()
    }
}
