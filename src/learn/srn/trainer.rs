//! What the two trainers have in common.

use std::ops::AddAssign;

use serde::Deserialize;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::network::{Shape, Weights};
use super::recipe::{Schedule, Srn};
use crate::symbol::Pair;

/// A way to change the weights. It may owe updates to input rows that have been idle.
pub trait Trainer: Serialize + DeserializeOwned + Send + 'static {
    fn new(course: &Course) -> Self;

    /// Whether what was read from a checkpoint belongs to this course.
    fn fits(&self, course: &Course) -> bool;

    /// Learns from a whole number of batches, or from the last pairs of an epoch.
    fn learn(&mut self, course: &Course, epoch: usize, weights: &mut Weights, pairs: &[Pair<'_>]) -> Tally;

    fn end_epoch(&mut self, _course: &Course, _epoch: usize, _weights: &mut Weights) {}

    /// Applies the updates that are owed to a copy of the weights.
    fn settle(&self, course: &Course, copy: &mut Weights);
}

/// What stays the same throughout a run.
pub struct Course {
    pub recipe: Srn,
    pub shape: Shape,
    pub pairs: usize,
}

impl Course {
    /// The rate when `done` of `all` the epochs, or updates, are done.
    pub fn rate(&self, done: u64, all: u64) -> f32 {
        let left = match self.recipe.schedule {
            Schedule::Linear => 1.0 - done as f64 / all as f64,
            Schedule::Constant => 1.0,
        };
        (f64::from(self.recipe.rate()) * left) as f32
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

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.pairs += other.pairs;
        self.right += other.right;
        self.word_steps += other.word_steps;
        self.cost += other.cost;
    }
}

/// `base` to a whole power, with the same bits everywhere, which `powi` does not promise. What is
/// too small to matter becomes zero before it can become subnormal.
pub fn power(base: f32, mut exponent: u64) -> f32 {
    let mut result = 1.0;
    let mut square = f64::from(base);
    while exponent > 0 && square > 1e-15 {
        result *= if exponent & 1 == 1 { square } else { 1.0 };
        square = square * square;
        exponent = exponent >> 1;
    }
    if exponent == 0 && result > 1e-15 { result as f32 } else { 0.0 }
}
