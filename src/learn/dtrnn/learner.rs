//! A run from start to end: a trainer works until it converges or fails, and then the machine is extracted.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::examples::Examples;
use super::extract::RadiusSearch;
use super::network::{Net, Shape};
use super::settings::Dtrnn;
use super::trained::DtrnnModel;
use crate::codec;
use crate::eval::{Metric, MetricValue, Metrics};
use crate::learn::{Event, LearnError, Learner, Model, Progress, Step};
use crate::nn::epochs::mismatch;
use crate::random::Random;
use crate::text::compact;

/// The vector operations in a step: two or three milliseconds of them.
const STEP_WORK: usize = 4_000_000;

/// What stays the same throughout training.
pub struct Lesson {
    pub design: Dtrnn,
    pub shape: Shape,
    pub examples: Examples,
    /// What pruning has left of a larger net.
    pub start: Option<Net>,
}

impl Lesson {
    /// Whether a stored net can be one of this lesson's.
    pub fn admits(&self, net: &Net) -> bool {
        net.is_sound() && net.shape == self.shape
    }

    /// The net that an attempt starts with.
    pub fn first_net(&self, random: &mut Random) -> Net {
        if let Some(start) = &self.start {
            return start.clone();
        }
        let mut net = self.design.random_net(self.shape, &self.examples.data, random);
        if let Some(rules) = self.design.rules() {
            rules.insert(&mut net, &self.examples.data.alphabets);
        }
        net
    }

    /// Whether that net may already be right.
    pub fn has_head_start(&self) -> bool {
        self.start.is_some() || self.design.prior.is_some()
    }
}

/// What a trainer has to show for one small piece of work.
pub enum Turn {
    /// It goes on, having done about this many vector operations.
    Worked(usize),
    Converged,
    OutOfEpochs,
}

pub trait Trainer: Sized + Send {
    type Settings;
    /// All that changes while it trains.
    type State: Serialize + DeserializeOwned;
    /// The key to blame when the numbers overflow.
    const PACE: &str;

    fn new(settings: Self::Settings, lesson: Lesson, seed: u64) -> Self;
    /// Goes on from a stored state, or says that it cannot be one of this trainer's.
    fn restore(&mut self, state: Self::State) -> bool;
    fn state(&self) -> &Self::State;
    fn lesson(&self) -> &Lesson;
    fn turn(&mut self, events: &mut Vec<Event>) -> Turn;
    fn net(&self) -> &Net;
    fn epochs(&self) -> u64;
    /// How many strings it is training on.
    fn working_set(&self) -> usize;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Ending {
    converged: bool,
    search: RadiusSearch,
}

#[derive(Serialize, Deserialize)]
struct Saved<S> {
    trainer: S,
    ending: Option<Ending>,
}

pub struct DtrnnLearner<T> {
    trainer: T,
    /// `None` while it trains.
    ending: Option<Ending>,
}

impl<T: Trainer> DtrnnLearner<T> {
    pub fn new(settings: T::Settings, lesson: Lesson, seed: u64, saved: Option<&[u8]>) -> Result<Self, LearnError> {
        let mut learner = Self { trainer: T::new(settings, lesson, seed), ending: None };
        if let Some(saved) = saved {
            let Saved { trainer, ending } = codec::decode(saved)?;
            learner.ending = ending;
            if !learner.trainer.restore(trainer) {
                return Err(mismatch().into());
            }
        }
        Ok(learner)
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

impl<T: Trainer> Learner for DtrnnLearner<T> {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        if let Some(Ending { search, .. }) = &mut self.ending {
            return Ok(search.step(self.trainer.net(), &self.trainer.lesson().examples));
        }
        let first = events.len();
        self.ending = self.train(events);
        let is_lost = |event: &Event| matches!(event, Event::Sample(sample) if !sample.cost.is_finite());
        if events[first..].iter().any(is_lost) || !self.trainer.net().parameters.iter().all(|value| value.is_finite()) {
            events.retain(|event| !is_lost(event));
            return Err(LearnError::Diverged { key: T::PACE });
        }
        if let Some(ending) = &self.ending {
            events.push(Event::Milestone(if ending.converged { "converged" } else { "out of epochs" }.to_owned()));
        }
        Ok(Step::More)
    }

    fn progress(&self) -> Progress {
        let epochs = self.trainer.epochs() as f64;
        let most = self.trainer.lesson().design.epochs.max(1) as f64;
        let fraction = if self.ending.is_some() { 1.0 } else { (epochs / most).min(1.0) as f32 };
        Progress { fraction, step: epochs, detail: format!("{} ep", compact(epochs)) }
    }

    fn model(&self) -> Box<dyn Model> {
        let Lesson { design, examples, .. } = self.trainer.lesson();
        let radius = self.ending.clone().unwrap_or_default().search.radius();
        Box::new(DtrnnModel::new(examples.data.alphabets.clone(), self.trainer.net().clone(), design.margin, radius))
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&Saved { trainer: self.trainer.state(), ending: self.ending.clone() })
    }

    fn metrics(&self) -> Metrics {
        let Ending { converged, search } = self.ending.clone().unwrap_or_default();
        let figures = [
            (Metric::Converged, MetricValue::Flag(converged)),
            (Metric::Epochs, MetricValue::Count(self.trainer.epochs())),
            (Metric::WorkingSet, self.trainer.working_set().into()),
            (Metric::Weights, self.trainer.net().shape.weights().into()),
        ];
        let extracted = search.states().map(|states| (Metric::ExtractedStates, states.into()));
        figures.into_iter().chain(extracted).collect()
    }
}
