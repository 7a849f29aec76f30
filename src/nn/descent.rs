//! The trainer of every [`Network`]: batches, back-propagation on the tape, a clipped gradient and
//! AdamW, at a rate that rises for a tenth of the updates and then falls to zero.

use std::sync::Arc;

use super::adam::{AdamW, Moments, clipping};
use super::epochs::{Tally, Trainer};
use super::network::{Example, Loss, Network};
use super::pool::Pool;
use super::tape::{Tape, Training};
use super::weights::{Blueprint, Weights};
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

const BETAS: [f32; 2] = [0.9, 0.98];
const EPSILON: f32 = 1e-8;
const MAX_NORM: f32 = 1.0;
/// This many batches are sorted by length together.
const POOLED_BATCHES: usize = 8;
/// A step takes batches until it has done this much [`work`].
const STEP_WORK: usize = 100_000_000;
/// A batch of more work than this is taken in parts, which bounds a step's time and the tape's memory.
pub const PART_WORK: usize = 1_000_000_000;

/// Roughly the multiply-adds of a forward pass over a pair of so many tokens, with so many weights.
pub fn work(weights: usize, tokens: usize) -> usize {
    const OVERHEAD: usize = 20_000;
    const FOR_EACH_OTHER_TOKEN: usize = 200;
    tokens.saturating_mul(weights / 2 + OVERHEAD + FOR_EACH_OTHER_TOKEN * tokens)
}

/// How a network is trained.
#[derive(Clone, Copy, Debug)]
pub struct Regimen {
    pub epochs: usize,
    pub batch: usize,
    pub rate: f32,
    pub decay: f32,
    pub dropout: f32,
    pub smoothing: f32,
    /// Over the first half of training, the longest source that is drawn rises to the longest there is.
    pub short_first: bool,
}

pub struct Descent<N> {
    network: Arc<N>,
    blueprint: Blueprint,
    regimen: Regimen,
    data: Arc<TrainingSet>,
    spell: Box<dyn Fn(Pair<'_>) -> Example + Send>,
    seed: u64,
    pool: Pool,
    /// Zero between batches.
    gradient: Weights,
    /// Of the parts of a batch that are done.
    partial: Tally,
}

impl<N: Network> Descent<N> {
    /// `spell` turns a pair into the network's tokens.
    pub fn new(
        network: Arc<N>,
        blueprint: Blueprint,
        regimen: Regimen,
        data: Arc<TrainingSet>,
        spell: impl Fn(Pair<'_>) -> Example + Send + 'static,
        seed: u64,
    ) -> Self {
        let gradient = Weights::zeros(&blueprint);
        let spell = Box::new(spell);
        Self {
            network,
            blueprint,
            regimen,
            data,
            spell,
            seed,
            pool: Pool::default(),
            gradient,
            partial: Tally::default(),
        }
    }

    fn all_updates(&self) -> u64 {
        self.regimen.epochs as u64 * self.data.pairs.len().div_ceil(self.regimen.batch) as u64
    }

    fn rate(&self, done: u64) -> f32 {
        let all = self.all_updates() as f64;
        let rising = 10.0 * (done + 1) as f64 / all;
        let falling = (all - done as f64) / all / 0.9;
        (f64::from(self.regimen.rate) * rising.min(falling)) as f32
    }

    /// Takes the next part of a batch forward and back. Returns its work.
    fn differentiate(&mut self, weights: &Weights, batch: &[u32], updates: u64) -> usize {
        let count = self.blueprint.count();
        let mut part = Vec::new();
        let mut total = 0;
        for &index in &batch[self.partial.pairs..] {
            let example = (self.spell)(self.data.pairs.get(index as usize));
            total += work(count, example.source.len() + example.target.len());
            part.push(example);
            if total >= PART_WORK {
                break;
            }
        }
        // Dividing by the mean batch, and not by this one, weighs the symbols of long and short pairs alike.
        let targets = self.data.pairs.targets();
        let mean_steps = 1.0 + targets.symbols().len() as f32 / targets.len() as f32;
        let scale = 1.0 / (self.regimen.batch.min(targets.len()) as f32 * mean_steps);
        let random = Random::new(self.seed, &format!("dropout {updates} {}", self.partial.pairs));
        let mut tape = Tape::new(weights, &self.pool, Some(Training { dropout: self.regimen.dropout, random }));
        self.partial += self.network.learn(&mut tape, &part, Loss { smoothing: self.regimen.smoothing, scale });
        tape.backward(&mut self.gradient);
        total
    }

    /// Shuffled batches, each of pairs of like length. The one that is not full comes last.
    fn pooled(&self, random: &mut Random) -> Vec<u32> {
        let batch = self.regimen.batch;
        let mut order: Vec<u32> = (0..self.data.pairs.len() as u32).collect();
        random.shuffle(&mut order);
        let rest = order.split_off(order.len() - order.len() % batch);
        for pool in order.chunks_mut(POOLED_BATCHES * batch) {
            pool.sort_by_key(|&index| {
                let pair = self.data.pairs.get(index as usize);
                pair.source.len() + pair.target.len()
            });
        }
        let mut batches: Vec<&[u32]> = order.chunks(batch).collect();
        random.shuffle(&mut batches);
        batches.push(&rest);
        batches.concat()
    }

    /// Pairs drawn at random from those whose source is short enough for how far training is.
    fn short_first(&self, epoch: usize, random: &mut Random) -> Vec<u32> {
        let sources = self.data.pairs.sources();
        let length = |&index: &u32| sources.get(index as usize).len();
        let mut sorted: Vec<u32> = (0..sources.len() as u32).collect();
        sorted.sort_by_key(length);
        let shortest = length(&sorted[sorted.len() / 50]);
        let growth = (length(&sorted[sorted.len() - 1]) - shortest) as f64;
        let draw = |position: usize| {
            let done = (epoch as f64 + position as f64 / sorted.len() as f64) / self.regimen.epochs as f64;
            let longest = shortest + (growth * 2.0 * done) as usize;
            sorted[random.below(sorted.partition_point(|index| length(index) <= longest))]
        };
        (0..sorted.len()).map(draw).collect()
    }
}

impl<N: Network> Trainer for Descent<N> {
    type State = Moments;

    fn start(&self) -> Moments {
        Moments::new(&self.blueprint)
    }

    fn fits(&self, state: &Moments) -> bool {
        state.fit(&self.blueprint, self.all_updates())
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        let mut random = Random::new(self.seed, &format!("epoch {epoch}"));
        if self.regimen.short_first { self.short_first(epoch, &mut random) } else { self.pooled(&mut random) }
    }

    fn learn(&mut self, state: &mut Moments, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        let optimiser = AdamW { betas: BETAS, epsilon: EPSILON, decay: self.regimen.decay };
        let mut tally = Tally::default();
        let mut work = 0;
        for batch in waiting.chunks(self.regimen.batch) {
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
