//! The epoch loop, cut into small steps. It draws the first weights, passes over the pairs, and with
//! early stopping keeps the weights that did best on the development set.
//!
//! A net makes its last gains as the rate falls, so early stopping does not break off the schedule. Each
//! time that patience runs out, the rest of the schedule goes twice as fast: see [`Pace`].

use std::iter::Sum;
use std::ops::AddAssign;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::weights::{Blueprint, Weights};
use crate::codec::{self, DecodeError};
use crate::random::Random;

/// About how many starting weights one step draws.
const STEP_DRAWS: usize = 1 << 20;
/// A point of the training curves covers at least this many pairs, unless the epoch ends first.
const SAMPLE_PAIRS: usize = 200;

/// A way to change a network's weights.
pub trait Trainer: Send {
    /// The part of the trainer that goes into a checkpoint.
    type State: Serialize + DeserializeOwned + Send;

    fn start(&self) -> Self::State;

    /// Whether a state read from a checkpoint is valid for this trainer.
    fn fits(&self, state: &Self::State) -> bool;

    /// Whether its rate falls to zero. If not, training ends as soon as patience runs out.
    fn anneals(&self) -> bool {
        true
    }

    /// The share of the schedule in which it holds back some pairs. Patience does not run out then.
    fn curriculum(&self) -> f64 {
        0.0
    }

    /// Its label smoothing, if the net's costs have to undo that.
    fn smoothing(&self) -> Option<f32> {
        None
    }

    /// From now on, its schedules follow this pace.
    fn set_pace(&mut self, pace: Pace);

    /// May change the random starting weights, as a prior does.
    fn prepare(&self, _weights: &mut Weights) {}

    /// The indices of the pairs that an epoch trains on, in order. There must be as many as there are pairs.
    fn order(&self, epoch: usize) -> Vec<u32>;

    /// Trains on as many of the `waiting` pairs, from the front, as make one step's work. A batch that takes
    /// several steps is tallied in the last of them. A checkpoint in the middle of it resumes from its start.
    fn learn(&mut self, state: &mut Self::State, weights: &mut Weights, epoch: usize, waiting: &[u32]) -> Tally;

    fn end_epoch(&self, _state: &mut Self::State, _weights: &mut Weights, _epoch: usize) {}

    /// Applies any updates that the trainer has put off to a copy of the weights.
    fn settle(&self, _state: &Self::State, _copy: &mut Weights) {}
}

/// The settings of the epoch loop.
#[derive(Clone)]
pub struct EpochSettings {
    pub blueprint: Blueprint,
    pub seed: u64,
    /// Names the stream of random numbers that the starting weights come from.
    pub stream: String,
    pub pairs: usize,
    pub epochs: usize,
    /// How many epochs may pass without fewer errors on the development set before the [`Pace`] doubles.
    pub patience: Option<usize>,
}

/// How fast training goes through its schedule.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pace {
    /// The epochs after which it doubled, in order.
    doublings: Vec<usize>,
}

impl Pace {
    /// The place in the schedule after `done` updates, of which an epoch has `per_epoch`. It may be past the end.
    pub fn place(&self, done: u64, per_epoch: u64) -> u64 {
        let since = |&epoch: &usize| done.saturating_sub((epoch as u64).saturating_mul(per_epoch));
        let gained =
            self.doublings.iter().rev().fold(0u64, |later, epoch| later.saturating_mul(2).saturating_add(since(epoch)));
        done.saturating_add(gained)
    }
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

impl Tally {
    /// From the sum over so many nets that had the same pairs.
    pub fn mean_of(self, nets: usize) -> Self {
        let Self { pairs, right, word_steps, cost } = self;
        Self {
            pairs: pairs / nets,
            right: right / nets,
            word_steps: word_steps / nets as u64,
            cost: cost / nets as f64,
        }
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.right += other.right;
        self.word_steps += other.word_steps;
        self.cost += other.cost;
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    /// Drawing the starting weights, of which this many rows are done.
    Drawing(usize),
    Training,
    /// Waiting for the caller to count the latest weights' errors on the development set.
    #[serde(rename = "Testing")]
    Evaluating,
    Finished,
}

/// The cost or the weights are no longer finite.
#[derive(Debug)]
pub struct Diverged;

/// A point of the training curves.
pub struct CurvePoint {
    pub epochs: f64,
    /// How many of the pairs have been trained on so far.
    pub pairs_seen: usize,
    pub tally: Tally,
}

/// All that a checkpoint holds.
#[derive(Serialize, Deserialize)]
struct Checkpoint<T> {
    phase: Phase,
    /// How many epochs are done.
    epoch: usize,
    /// How many pairs of the next are done.
    position: usize,
    word_steps: u64,
    /// Since the last point of the curves.
    tally: Tally,
    weights: Weights,
    trainer: T,
    early_stopping: EarlyStopping,
}

/// An evaluation in progress.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Evaluation {
    /// How many distinct inputs have been translated.
    pub inputs: usize,
    pub errors: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct EarlyStopping {
    #[serde(default)]
    evaluation: Evaluation,
    best: Option<Best>,
    /// The epochs since the errors last fell, or the pace last doubled.
    #[serde(default)]
    waited: usize,
    #[serde(default)]
    pace: Pace,
}

#[derive(Serialize, Deserialize)]
struct Best {
    /// Counted from 1.
    epoch: usize,
    /// `None` in a checkpoint of version 1, which counted every dev pair. These weights are then evaluated again.
    dev_errors: Option<u64>,
    weights: Weights,
}

pub struct Epochs<T: Trainer> {
    pub settings: EpochSettings,
    trainer: T,
    /// This epoch's order of pairs; empty until it is needed.
    order: Vec<u32>,
    state: Checkpoint<T::State>,
}

impl<T: Trainer> Epochs<T> {
    /// Starts training, or goes on from what was saved.
    pub fn open(settings: EpochSettings, mut trainer: T, saved: Option<&[u8]>) -> Result<Self, DecodeError> {
        let state = match saved {
            Some(saved) => codec::decode(saved)?,
            None => Checkpoint {
                phase: Phase::Drawing(0),
                epoch: 0,
                position: 0,
                word_steps: 0,
                tally: Tally::default(),
                weights: Weights::zeros(&settings.blueprint),
                trainer: trainer.start(),
                early_stopping: EarlyStopping::default(),
            },
        };
        let is_trained = matches!(state.phase, Phase::Evaluating | Phase::Finished);
        let fits = (state.epoch < settings.epochs || is_trained && state.epoch == settings.epochs)
            && state.position < settings.pairs
            && state.weights.fit(&settings.blueprint)
            && state.early_stopping.best.as_ref().is_none_or(|best| best.weights.fit(&settings.blueprint))
            && trainer.fits(&state.trainer);
        trainer.set_pace(state.early_stopping.pace.clone());
        if fits { Ok(Self { settings, trainer, order: Vec::new(), state }) } else { Err(mismatch()) }
    }

    pub fn save(&self) -> Vec<u8> {
        codec::encode(&self.state)
    }

    pub fn phase(&self) -> Phase {
        self.state.phase
    }

    pub fn done(&self) -> f64 {
        self.state.epoch as f64 + self.state.position as f64 / self.settings.pairs as f64
    }

    /// The share of the schedule that is done.
    pub fn fraction(&self) -> f64 {
        let [pairs, epochs] = [self.settings.pairs, self.settings.epochs].map(|count| count as u64);
        let done = self.state.epoch as u64 * pairs + self.state.position as u64;
        (self.state.early_stopping.pace.place(done, pairs) as f64 / (epochs * pairs) as f64).min(1.0)
    }

    pub fn smoothing(&self) -> Option<f32> {
        self.trainer.smoothing()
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
    pub fn step(&mut self) -> Result<Option<CurvePoint>, Diverged> {
        match self.state.phase {
            Phase::Drawing(done) => self.draw_weights(done),
            Phase::Training => return self.train(),
            Phase::Evaluating | Phase::Finished => {}
        }
        Ok(None)
    }

    fn draw_weights(&mut self, done: usize) {
        let EpochSettings { blueprint, seed, stream, .. } = &self.settings;
        let mut random = Random::new(*seed, &format!("{stream} weights {done}"));
        let until = done.saturating_add(STEP_DRAWS.div_ceil(blueprint.parts[0].columns));
        let mut first = 0;
        for (part, matrix) in blueprint.parts.iter().zip(self.state.weights.matrices_mut()) {
            for row in done.max(first)..until.min(first + part.rows) {
                part.init.fill(matrix, row - first, &mut random);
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

    fn train(&mut self) -> Result<Option<CurvePoint>, Diverged> {
        let Self { settings, trainer, order, state } = self;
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
        let is_epoch_over = state.position == settings.pairs;
        let pairs_seen = if state.epoch == 0 { state.position } else { settings.pairs };
        let tally = (is_epoch_over || state.tally.pairs >= SAMPLE_PAIRS).then(|| std::mem::take(&mut state.tally));
        let point = tally.map(|tally| CurvePoint { epochs: self.done(), pairs_seen, tally });
        if is_epoch_over {
            self.end_epoch()?;
        }
        Ok(point)
    }

    fn end_epoch(&mut self) -> Result<(), Diverged> {
        let Self { trainer, order, state, .. } = self;
        trainer.end_epoch(&mut state.trainer, &mut state.weights, state.epoch);
        state.epoch += 1;
        state.position = 0;
        order.clear();
        if self.is_schedule_over() {
            // No cost is computed after the last update, so only the weights can show that it diverged.
            if !self.state.weights.norm().is_finite() {
                return Err(Diverged);
            }
            self.state.phase = Phase::Finished;
        }
        if self.settings.patience.is_some() {
            self.state.phase = Phase::Evaluating;
        }
        Ok(())
    }

    fn is_schedule_over(&self) -> bool {
        self.state.early_stopping.pace.place(self.state.epoch as u64, 1) >= self.settings.epochs as u64
    }

    /// The weights whose errors on the development set are being counted.
    pub fn weights_to_evaluate(&self) -> Weights {
        let uncounted = self.state.early_stopping.best.as_ref().filter(|best| best.dev_errors.is_none());
        uncounted.map_or_else(|| self.weights(), |best| best.weights.clone())
    }

    pub fn evaluation(&mut self) -> &mut Evaluation {
        &mut self.state.early_stopping.evaluation
    }

    /// Keeps the latest weights unless earlier ones made fewer errors, and hurries if patience has run out.
    pub fn conclude_evaluation(&mut self) {
        let errors = std::mem::take(self.evaluation()).errors;
        if let Some(Best { dev_errors: uncounted @ None, .. }) = &mut self.state.early_stopping.best {
            *uncounted = Some(errors);
            return;
        }
        let epoch = self.state.epoch;
        let fewest = self.state.early_stopping.best.as_ref().and_then(|best| best.dev_errors).unwrap_or(u64::MAX);
        // The later weights win a tie. A small development set is often wholly right long before the net is.
        if errors <= fewest {
            self.state.early_stopping.best = Some(Best { epoch, dev_errors: Some(errors), weights: self.weights() });
        }
        let mut is_over = self.is_schedule_over();
        let is_in_curriculum = self.fraction() < self.trainer.curriculum();
        let EarlyStopping { waited, pace, .. } = &mut self.state.early_stopping;
        *waited = if errors < fewest || is_in_curriculum { 0 } else { waited.saturating_add(1) };
        if Some(*waited) >= self.settings.patience {
            *waited = 0;
            pace.doublings.push(epoch);
            self.trainer.set_pace(pace.clone());
            is_over |= !self.trainer.anneals();
        }
        self.state.phase = if is_over { Phase::Finished } else { Phase::Training };
    }
}

/// The error for stored bytes that decode, but whose parts disagree.
pub fn mismatch() -> DecodeError {
    DecodeError::invalid("the weights do not fit the shape of the net")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Block;
    use crate::nn::{Init, Var};

    /// Its one weight counts the epochs.
    struct Counter;

    impl Trainer for Counter {
        type State = ();

        fn start(&self) {}

        fn fits(&self, (): &()) -> bool {
            true
        }

        fn set_pace(&mut self, _: Pace) {}

        fn order(&self, _: usize) -> Vec<u32> {
            vec![0]
        }

        fn learn(&mut self, (): &mut (), weights: &mut Weights, _: usize, _: &[u32]) -> Tally {
            Block::flat_mut(weights[Var(0)].row_mut(0))[0] += 1.0;
            Tally { pairs: 1, ..Tally::default() }
        }
    }

    #[test]
    fn early_stopping_finishes_the_schedule_and_keeps_the_last_of_the_best_epochs() {
        let mut blueprint = Blueprint::default();
        blueprint.add("count".to_owned(), 1, 1, Init::Within(0.0));
        let settings =
            EpochSettings { blueprint, seed: 1, stream: String::new(), pairs: 1, epochs: 20, patience: Some(2) };
        let mut epochs = Epochs::open(settings, Counter, None).unwrap();
        let mut errors = [5, 3, 3].into_iter();
        while epochs.phase() != Phase::Finished {
            epochs.step().unwrap();
            if epochs.phase() == Phase::Evaluating {
                epochs.evaluation().errors = errors.next().unwrap_or(4);
                epochs.conclude_evaluation();
            }
        }
        // The pace doubles after epochs 4, 6 and 8, when the schedule is at 4, 8 and 16 of its 20.
        assert_eq!((epochs.done(), epochs.best_epoch()), (9.0, Some(3)));
        assert_eq!(epochs.weights()[Var(0)].values(0)[0], 3.0);
    }

    #[test]
    fn each_doubling_makes_the_rest_of_the_schedule_go_twice_as_fast() {
        let pace = Pace { doublings: vec![2, 4] };
        assert_eq!([0, 20, 21, 40, 41, 50].map(|done| pace.place(done, 10)), [0, 20, 22, 60, 64, 100]);
    }
}
