//! The epoch loop, cut into small steps: drawing the weights, passing over the pairs, and keeping
//! the weights that did best on the development set.

use std::ops::AddAssign;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::weights::{Blueprint, Weights};
use crate::codec::{self, DecodeError};
use crate::random::Random;

/// The starting weights that one step draws.
const STEP_DRAWS: usize = 1 << 20;
/// The fewest pairs behind a point of the curves, unless an epoch ends first.
const SAMPLE_PAIRS: usize = 200;

/// A way to change a network's weights.
pub trait Trainer: Send {
    /// What a checkpoint holds of it.
    type State: Serialize + DeserializeOwned + Send;

    fn start(&self) -> Self::State;

    /// Whether a state that was read from a checkpoint can be one of its own.
    fn fits(&self, state: &Self::State) -> bool;

    /// Has the last word on the starting weights.
    fn prepare(&self, _weights: &mut Weights) {}

    /// The pairs of an epoch, by index: as many as there are pairs.
    fn order(&self, epoch: usize) -> Vec<u32>;

    /// Does a step's work on the first of the pairs that are waiting. A batch that takes several steps
    /// is counted in the last of them, and is begun again after a checkpoint.
    fn learn(&mut self, state: &mut Self::State, weights: &mut Weights, epoch: usize, waiting: &[u32]) -> Tally;

    fn end_epoch(&self, _state: &mut Self::State, _weights: &mut Weights, _epoch: usize) {}

    /// Makes the updates that it still owes, in a copy of the weights.
    fn settle(&self, _state: &Self::State, _copy: &mut Weights) {}
}

/// What stays the same throughout a run.
pub struct Course {
    pub blueprint: Blueprint,
    pub seed: u64,
    /// Names the stream of random numbers that the starting weights come from.
    pub stream: String,
    pub pairs: usize,
    pub epochs: usize,
    /// Stop after so many epochs without fewer errors on the development set, and keep the best.
    pub patience: Option<usize>,
}

/// How some pairs fared as they were trained on.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub pairs: usize,
    /// The pairs whose every step was right.
    pub right: usize,
    pub word_steps: u64,
    /// Summed over the word steps.
    pub cost: f64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.right += other.right;
        self.word_steps += other.word_steps;
        self.cost += other.cost;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// Drawing the starting weights, of which this many rows are done.
    Drawing(usize),
    Training,
    /// Waiting to hear how the latest weights do on the development set.
    Testing,
    Finished,
}

/// The cost or the weights are no longer numbers.
#[derive(Debug)]
pub struct Diverged;

/// A point of the training curves.
pub struct Lap {
    pub epochs: f64,
    /// How many of the pairs have been trained on so far.
    pub pairs_seen: usize,
    pub tally: Tally,
}

/// All that a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct State<T> {
    phase: Phase,
    /// The epochs that are done, and the pairs that are done of the next.
    epoch: usize,
    position: usize,
    word_steps: u64,
    /// Since the last lap.
    tally: Tally,
    weights: Weights,
    trainer: T,
    early_stopping: EarlyStopping,
}

#[derive(Default, Serialize, Deserialize)]
struct EarlyStopping {
    /// The development pairs that this epoch's weights have translated, and the errors they made.
    tested: usize,
    errors: u64,
    best: Option<Best>,
}

#[derive(Serialize, Deserialize)]
struct Best {
    /// Counted from 1.
    epoch: usize,
    errors: u64,
    weights: Weights,
}

pub struct Epochs<T: Trainer> {
    pub course: Course,
    trainer: T,
    /// This epoch's; empty until it is needed.
    order: Vec<u32>,
    state: State<T::State>,
}

impl<T: Trainer> Epochs<T> {
    /// Starts training, or goes on from what was saved.
    pub fn open(course: Course, trainer: T, saved: Option<&[u8]>) -> Result<Self, DecodeError> {
        let state = match saved {
            Some(saved) => codec::decode(saved)?,
            None => State {
                phase: Phase::Drawing(0),
                epoch: 0,
                position: 0,
                word_steps: 0,
                tally: Tally::default(),
                weights: Weights::zeros(&course.blueprint),
                trainer: trainer.start(),
                early_stopping: EarlyStopping::default(),
            },
        };
        let is_trained = matches!(state.phase, Phase::Testing | Phase::Finished);
        let fits = (state.epoch < course.epochs || is_trained && state.epoch == course.epochs)
            && state.position < course.pairs
            && state.weights.fit(&course.blueprint)
            && state.early_stopping.best.as_ref().is_none_or(|best| best.weights.fit(&course.blueprint))
            && trainer.fits(&state.trainer);
        if fits { Ok(Self { course, trainer, order: Vec::new(), state }) } else { Err(mismatch()) }
    }

    pub fn save(&self) -> Vec<u8> {
        codec::encode(&self.state)
    }

    pub fn phase(&self) -> Phase {
        self.state.phase
    }

    pub fn done(&self) -> f64 {
        self.state.epoch as f64 + self.state.position as f64 / self.course.pairs as f64
    }

    pub fn word_steps(&self) -> u64 {
        self.state.word_steps
    }

    pub fn best_epoch(&self) -> Option<usize> {
        self.state.early_stopping.best.as_ref().map(|best| best.epoch)
    }

    /// The latest weights; once training is over, the best if any were kept.
    pub fn weights(&self) -> Weights {
        if let Some(best) = self.state.early_stopping.best.as_ref().filter(|_| self.phase() == Phase::Finished) {
            return best.weights.clone();
        }
        let mut weights = self.state.weights.clone();
        self.trainer.settle(&self.state.trainer, &mut weights);
        weights
    }

    /// Draws some weights, or trains on some pairs.
    pub fn step(&mut self) -> Result<Option<Lap>, Diverged> {
        match self.state.phase {
            Phase::Drawing(done) => self.draw_weights(done),
            Phase::Training => return self.train(),
            Phase::Testing | Phase::Finished => {}
        }
        Ok(None)
    }

    fn draw_weights(&mut self, done: usize) {
        let Course { blueprint, seed, stream, .. } = &self.course;
        let mut random = Random::new(*seed, &format!("{stream} weights {done}"));
        let until = done.saturating_add(STEP_DRAWS.div_ceil(blueprint.parts[0].columns));
        let mut first = 0;
        for (part, matrix) in blueprint.parts.iter().zip(self.state.weights.matrices_mut()) {
            for row in done.max(first)..until.min(first + part.rows) {
                part.start.fill(matrix, row - first, &mut random);
            }
            first += part.rows;
        }
        if until < first {
            self.state.phase = Phase::Drawing(until);
        } else {
            self.trainer.prepare(&mut self.state.weights);
            self.state.phase = Phase::Training;
        }
    }

    fn train(&mut self) -> Result<Option<Lap>, Diverged> {
        let Self { course, trainer, order, state } = self;
        if order.is_empty() {
            *order = trainer.order(state.epoch);
        }
        let tally = trainer.learn(&mut state.trainer, &mut state.weights, state.epoch, &order[state.position..]);
        if !tally.cost.is_finite() {
            return Err(Diverged);
        }
        state.position += tally.pairs;
        state.word_steps += tally.word_steps;
        state.tally += tally;
        let is_epoch_over = state.position == course.pairs;
        let pairs_seen = if state.epoch == 0 { state.position } else { course.pairs };
        let tally = (is_epoch_over || state.tally.pairs >= SAMPLE_PAIRS).then(|| std::mem::take(&mut state.tally));
        let lap = tally.map(|tally| Lap { epochs: self.done(), pairs_seen, tally });
        if is_epoch_over {
            self.end_epoch()?;
        }
        Ok(lap)
    }

    fn end_epoch(&mut self) -> Result<(), Diverged> {
        let Self { course, trainer, order, state } = self;
        trainer.end_epoch(&mut state.trainer, &mut state.weights, state.epoch);
        state.epoch += 1;
        state.position = 0;
        order.clear();
        if state.epoch == course.epochs {
            // No later cost would show what the last updates did.
            if !state.weights.norm().is_finite() {
                return Err(Diverged);
            }
            state.phase = Phase::Finished;
        }
        if course.patience.is_some() {
            state.phase = Phase::Testing;
        }
        Ok(())
    }

    /// How many development pairs the latest weights have been tested on.
    pub fn tested(&self) -> usize {
        self.state.early_stopping.tested
    }

    pub fn count_errors(&mut self, pairs: usize, errors: u64) {
        self.state.early_stopping.tested += pairs;
        self.state.early_stopping.errors += errors;
    }

    /// Ends an epoch's test, and with it the training if patience has run out.
    pub fn conclude_test(&mut self) {
        let EarlyStopping { errors, best, .. } = std::mem::take(&mut self.state.early_stopping);
        let epoch = self.state.epoch;
        let best = best.filter(|best| best.errors <= errors);
        let best = best.unwrap_or_else(|| Best { epoch, errors, weights: self.weights() });
        let is_stale = Some(epoch.saturating_sub(best.epoch)) >= self.course.patience;
        self.state.phase = if is_stale || epoch == self.course.epochs { Phase::Finished } else { Phase::Training };
        self.state.early_stopping.best = Some(best);
    }
}

/// Stored bytes that decode, but whose parts disagree.
pub fn mismatch() -> DecodeError {
    DecodeError::invalid("the weights do not fit the shape of the net")
}
