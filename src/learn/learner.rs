//! Training in progress.

use serde::{Deserialize, Serialize};

use super::{Model, with_stand_ins};
use crate::codec::DecodeError;
use crate::eval::Metrics;
use crate::fault::Fault;

/// Trains in small steps. The seed fixes the result to the bit: where training is saved and
/// resumed, and how often it is asked for its model, make no difference.
pub trait Learner: Send {
    /// Does a bounded piece of work, a few milliseconds of it, setting up included. How much is
    /// decided by counting, never by a clock.
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError>;

    fn progress(&self) -> Progress;

    /// What has been learned so far. It can be asked for at any time, even before the first step.
    fn model(&self) -> Box<dyn Model>;

    /// Everything that [`Recipe::start`](super::Recipe::start) needs beside the pairs.
    fn save(&self) -> Vec<u8>;

    /// The figures about training, and the model's size, once it has finished.
    fn metrics(&self) -> Metrics;
}

impl dyn Learner + '_ {
    /// Its model as everyone outside `learn` gets it.
    pub fn usable_model(&self) -> Box<dyn Model> {
        with_stand_ins(self.model())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    More,
    Finished,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Sample(Sample),
    /// A turning point, in a few words: "restarted", "penalties raised". A run has few of them.
    Milestone(String),
}

/// One point of the training curves. A learner may give as many as it likes; the log thins them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    /// How far training is, in [`Labels::step`](super::Labels::step)s. It never falls.
    pub step: f64,
    pub cost: f32,
    /// What grows or shrinks: the working set, the pairs seen, the states kept.
    pub size: u64,
    /// The share, from 0 to 1, of what is being trained on that comes out right.
    pub right: Option<f32>,
    /// The size has just made a jump that is worth marking.
    pub grew: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// The share of the work done, from 0 to 1; of the most that may be done, if it can end early.
    pub fraction: f32,
    /// As in [`Sample::step`].
    pub step: f64,
    /// Where it stands, in at most 16 cells of ASCII: "ep 31/100", "812 states".
    pub detail: String,
}

impl Progress {
    /// That of a model with nothing to learn.
    pub const READY: Self = Self { fraction: 1.0, step: 0.0, detail: String::new() };
}

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    /// These settings cannot be used on these pairs.
    #[error("{0}{help}", help = .0.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
    Unfit(#[from] Fault),
    #[error("the cost is no longer a number; `{key}` is probably too large")]
    Diverged { key: &'static str },
    #[error("the saved state cannot be read: {0}")]
    Unreadable(#[from] DecodeError),
}
