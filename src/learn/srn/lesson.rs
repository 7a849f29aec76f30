//! What the two trainers have in common.

use std::sync::Arc;

use super::inheritance::Parent;
use super::keys::{Schedule, Srn};
use super::network::Shape;
use crate::nn::Weights;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

/// A step's work, in forward multiply-adds.
const STEP_WORK: usize = 80_000_000;
/// What a word step costs beside its products, in the same unit.
const WORD_OVERHEAD: usize = 5_000;
/// Each batch ends with a pass over the weights, which costs about as much as this many words.
const BATCH_OVERHEAD: usize = 12;

/// What stays the same throughout a run.
pub struct Lesson {
    pub settings: Srn,
    pub shape: Shape,
    pub data: Arc<TrainingSet>,
    pub seed: u64,
    /// The net that it starts from, and the hidden units that it takes of that.
    pub start: Option<(Arc<Parent>, Vec<usize>)>,
}

impl Lesson {
    /// Puts what is inherited in place of random weights.
    pub fn prepare(&self, weights: &mut Weights) {
        if let Some((parent, units)) = &self.start {
            parent.bequeath(units, &self.shape, &self.data.alphabets, weights);
        }
    }

    /// In the whole run.
    pub fn updates(&self) -> u64 {
        self.settings.epochs as u64 * self.data.pairs.len().div_ceil(self.settings.batch()) as u64
    }

    /// The rate when `done` of `all` the epochs, or updates, are done.
    pub fn rate(&self, done: u64, all: u64) -> f32 {
        let left = match self.settings.schedule {
            Schedule::Linear => 1.0 - done as f64 / all as f64,
            Schedule::Constant => 1.0,
        };
        (f64::from(self.settings.rate) * left) as f32
    }

    pub fn order(&self, epoch: usize) -> Vec<u32> {
        let mut random = Random::new(self.seed, &format!("srn epoch {epoch}"));
        let mut order: Vec<u32> = (0..self.data.pairs.len() as u32).collect();
        for place in 0..order.len() {
            let chosen = place + random.below(order.len() - place);
            order.swap(place, chosen);
        }
        order
    }

    /// As many whole batches of the waiting pairs as make one step's work.
    pub fn portion(&self, batch: usize, waiting: &[u32]) -> Vec<Pair<'_>> {
        let budget = (STEP_WORK / (self.shape.multiply_adds() + WORD_OVERHEAD)).max(1);
        let mut taken = Vec::new();
        let mut word_steps = 0;
        for batch in waiting.chunks(batch) {
            word_steps += BATCH_OVERHEAD;
            for pair in batch.iter().map(|&index| self.data.pairs.get(index as usize)) {
                word_steps += pair.target.len() + 1;
                taken.push(pair);
            }
            if word_steps >= budget {
                break;
            }
        }
        taken
    }
}

/// Each once, in order.
pub fn source_symbols(batch: &[Pair<'_>]) -> Vec<usize> {
    let mut symbols: Vec<_> = batch.iter().flat_map(|pair| pair.source).map(|symbol| symbol.index()).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}
