//! The trainer of every net on the tape: batches, back-propagation on the tape, a clipped gradient and
//! AdamW, at a rate that rises for a tenth of the updates and then falls to zero.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adam::{AdamW, Moments, clipping};
use super::epochs::{EpochSettings, Pace, Tally, Trainer};
use super::matrix::Pool;
use super::network::Loss;
use super::tape::{Tape, TrainingMode};
use super::weights::Weights;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

const BETAS: [f32; 2] = [0.9, 0.98];
const EPSILON: f32 = 1e-8;
const MAX_NORM: f32 = 1.0;
/// This many batches are sorted by length together.
const POOLED_BATCHES: usize = 8;
/// A step takes batches until it has done this much [work](Objective::work).
const STEP_WORK: usize = 100_000_000;
/// A batch of more work than this is taken in parts, which bounds a step's time and the tape's memory.
pub const PART_WORK: usize = 1_000_000_000;

/// The scenario keys that say how a network on the tape is trained.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TrainingSettings {
    /// Passes over the training pairs. By default there are fewer, the more pairs there are.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub epochs: Option<usize>,
    /// After this many epochs without fewer edit errors on the task's `dev` set, halve the epochs that are left.
    /// The best epoch's weights are kept. Without it, all epochs run and the last weights are kept.
    #[schemars(range(min = 1))]
    pub patience: Option<usize>,
    /// The pairs in each update.
    #[schemars(range(min = 1, max = 4096))]
    pub batch: usize,
    /// The highest learning rate. It is reached after a tenth of the updates, and then falls to zero.
    #[schemars(range(min = 0.0, max = 1e6))]
    pub rate: f32,
    /// Each update takes this times the rate off every weight, as a share of it.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub decay: f32,
    /// The share of the units that is silenced at random in training.
    #[schemars(range(min = 0.0, max = 0.95))]
    pub dropout: f32,
    /// The share of each target that is spread over all outputs.
    #[schemars(range(min = 0.0, max = 0.95))]
    pub smoothing: f32,
}

impl TrainingSettings {
    /// Each kind's defaults start from these.
    pub const USUAL: Self =
        Self { epochs: None, patience: None, batch: 32, rate: 0.01, decay: 0.1, dropout: 0.1, smoothing: 0.1 };
}

impl Default for TrainingSettings {
    fn default() -> Self {
        Self::USUAL
    }
}

/// A net with its loss.
pub trait Objective: Send {
    /// A pair as the net takes it.
    type Example;

    /// Whether a batch's loss is the mean over its symbols, or over its pairs. It matters only to the clipping.
    const IS_PER_SYMBOL: bool;

    fn example(&self, pair: Pair<'_>, random: &mut Random) -> Self::Example;

    /// A made-up pair that is like this one. It is asked for where an epoch has more pairs than the training set.
    fn made_up(&self, pair: Pair<'_>, random: &mut Random) -> Self::Example {
        self.example(pair, random)
    }

    /// A batch holds pairs of about one length.
    fn length(&self, pair: Pair<'_>) -> usize;

    /// Roughly the multiply-adds of its forward pass, in a net with so many weights.
    fn work(&self, weights: usize, example: &Self::Example) -> usize;

    /// Puts a batch's loss on the tape.
    fn learn(&self, tape: &mut Tape<'_>, batch: &[Self::Example], loss: Loss) -> Tally;
}

pub struct Descent<O> {
    objective: O,
    settings: TrainingSettings,
    run: EpochSettings,
    pace: Pace,
    /// Whether to start with the short pairs, and let longer ones in over the first half of training.
    short_first: bool,
    data: Arc<TrainingSet>,
    pool: Pool,
    /// Zero between batches.
    gradient: Weights,
    /// The tally of the finished parts of the batch in hand.
    partial: Tally,
}

impl<O: Objective> Descent<O> {
    pub fn new(
        objective: O,
        settings: TrainingSettings,
        run: EpochSettings,
        short_first: bool,
        data: Arc<TrainingSet>,
    ) -> Self {
        let gradient = Weights::zeros(&run.blueprint);
        let (pace, pool, partial) = Default::default();
        Self { objective, settings, run, pace, short_first, data, pool, gradient, partial }
    }

    /// Of n real pairs, index n + i is a pair that is made up from pair i.
    fn pair(&self, index: u32) -> Pair<'_> {
        self.data.pairs.get(index as usize % self.data.pairs.len())
    }

    /// The indices of an epoch's made-up pairs. They are made from each pair in turn, but from none with a tag.
    fn made_up(&self, random: &mut Random) -> Vec<u32> {
        let real = self.data.pairs.len();
        if self.run.pairs == real {
            return Vec::new();
        }
        let mut indices = Vec::from_iter(real as u32..(2 * real - self.data.tagged) as u32);
        random.shuffle(&mut indices);
        indices.into_iter().cycle().take(self.run.pairs - real).collect()
    }

    fn epoch_updates(&self) -> u64 {
        self.run.pairs.div_ceil(self.settings.batch) as u64
    }

    fn all_updates(&self) -> u64 {
        self.run.epochs as u64 * self.epoch_updates()
    }

    fn rate(&self, done: u64) -> f32 {
        let done = self.pace.place(done, self.epoch_updates()).min(self.all_updates());
        let all = self.all_updates() as f64;
        let rising = 10.0 * (done + 1) as f64 / all;
        let falling = (all - done as f64) / all / 0.9;
        (f64::from(self.settings.rate) * rising.min(falling)) as f32
    }

    /// Adds the gradient of the next part of a batch. Returns that part's work.
    fn differentiate(&mut self, weights: &Weights, batch: &[u32], updates: u64) -> usize {
        let count = self.run.blueprint.count();
        let mut random = Random::new(self.run.seed, &format!("dropout {updates} {}", self.partial.pairs));
        let mut part = Vec::new();
        let mut total = 0;
        for &index in &batch[self.partial.pairs..] {
            let make = if (index as usize) < self.data.pairs.len() { O::example } else { O::made_up };
            let example = make(&self.objective, self.pair(index), &mut random);
            total += self.objective.work(count, &example);
            part.push(example);
            if total >= PART_WORK {
                break;
            }
        }
        // The loss is divided by the symbols of an average batch. This batch's own count would give the
        // symbols of short pairs more weight.
        let targets = self.data.pairs.targets();
        let mean_steps =
            if O::IS_PER_SYMBOL { 1.0 + targets.symbols().len() as f32 / targets.len() as f32 } else { 1.0 };
        let scale = 1.0 / (self.settings.batch.min(self.run.pairs) as f32 * mean_steps);
        let mut tape = Tape::new(weights, &self.pool, Some(TrainingMode { dropout: self.settings.dropout, random }));
        self.partial += self.objective.learn(&mut tape, &part, Loss { smoothing: self.settings.smoothing, scale });
        tape.backward(&mut self.gradient);
        total
    }

    /// Shuffled batches, each of pairs of similar length. A batch that is not full comes last.
    fn pooled(&self, random: &mut Random) -> Vec<u32> {
        let batch = self.settings.batch;
        let mut order: Vec<u32> = (0..self.data.pairs.len() as u32).chain(self.made_up(random)).collect();
        random.shuffle(&mut order);
        let rest = order.split_off(order.len() - order.len() % batch);
        for pool in order.chunks_mut(POOLED_BATCHES * batch) {
            pool.sort_by_key(|&index| self.objective.length(self.pair(index)));
        }
        let mut batches: Vec<&[u32]> = order.chunks(batch).collect();
        random.shuffle(&mut batches);
        batches.push(&rest);
        batches.concat()
    }

    /// Draws pairs at random, under a limit on the source's length that rises as training goes on.
    fn short_first(&self, epoch: usize, random: &mut Random) -> Vec<u32> {
        let sources = self.data.pairs.sources();
        let length = |&index: &u32| sources.get(index as usize).len();
        let mut sorted: Vec<u32> = (0..sources.len() as u32).collect();
        sorted.sort_by_key(length);
        let shortest = length(&sorted[sorted.len() / 50]);
        let growth = (length(&sorted[sorted.len() - 1]) - shortest) as f64;
        let draw = |position: usize| {
            let pairs = sorted.len() as u64;
            let place = self.pace.place(epoch as u64 * pairs + position as u64, pairs);
            let done =
                (((place / pairs) as f64 + (place % pairs) as f64 / pairs as f64) / self.run.epochs as f64).min(1.0);
            let longest = shortest + (growth * 2.0 * done) as usize;
            sorted[random.below(sorted.partition_point(|index| length(index) <= longest))]
        };
        (0..sorted.len()).map(draw).collect()
    }
}

impl<O: Objective> Trainer for Descent<O> {
    type State = Moments;

    fn start(&self) -> Moments {
        Moments::new(&self.run.blueprint)
    }

    fn fits(&self, state: &Moments) -> bool {
        state.fit(&self.run.blueprint, self.all_updates())
    }

    fn curriculum(&self) -> f64 {
        if self.short_first { 0.5 } else { 0.0 }
    }

    fn smoothing(&self) -> Option<f32> {
        Some(self.settings.smoothing)
    }

    fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        let mut random = Random::new(self.run.seed, &format!("epoch {epoch}"));
        if self.short_first { self.short_first(epoch, &mut random) } else { self.pooled(&mut random) }
    }

    fn learn(&mut self, state: &mut Moments, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        let optimiser = AdamW { betas: BETAS, epsilon: EPSILON, decay: self.settings.decay };
        let mut tally = Tally::default();
        let mut work = 0;
        for batch in waiting.chunks(self.settings.batch) {
            work += self.differentiate(weights, batch, state.updates);
            if self.partial.pairs < batch.len() {
                break;
            }
            tally += std::mem::take(&mut self.partial);
            let scale = clipping(self.gradient.norm(), MAX_NORM);
            optimiser.step_all(self.rate(state.updates), scale, weights, state, &mut self.gradient);
            if work >= STEP_WORK {
                break;
            }
        }
        tally
    }
}
