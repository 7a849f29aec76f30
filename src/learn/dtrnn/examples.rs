//! The training pairs, as the trainers take them.

use std::sync::Arc;

use super::fused::{Batch, Judge, Runner};
use super::network::Shape;
use crate::kernel::LANES;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

/// One pair for each input, named by its place in an order: shortest first, unless shuffled.
pub struct Examples {
    pub data: Arc<TrainingSet>,
    order: Vec<usize>,
}

impl Examples {
    pub fn new(data: Arc<TrainingSet>) -> Self {
        let source = |&pair: &usize| data.pairs.get(pair).source;
        let mut order = data.functional();
        order.sort_by_key(|pair| (source(pair).len(), source(pair)));
        order.dedup_by_key(|pair| source(pair));
        Self { data, order }
    }

    pub fn shuffle(&mut self, random: &mut Random) {
        random.shuffle(&mut self.order);
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    pub fn get(&self, place: usize) -> Pair<'_> {
        self.data.pairs.get(self.order[place])
    }

    pub fn batch(&self, shape: &Shape, places: impl Iterator<Item = usize> + Clone) -> Batch {
        Batch::new(shape, places.map(|place| self.get(place)))
    }

    /// Runs the net on the batch of examples that starts at `first`. Gives the places of those that
    /// are not tightly right, and the work that it took.
    pub fn check(
        &self,
        runner: &mut Runner<'_>,
        margin: f32,
        first: usize,
    ) -> (impl Iterator<Item = usize> + use<>, usize) {
        let places = first..self.len().min(first + LANES);
        let batch = self.batch(runner.shape(), places.clone());
        let mut judge = Judge::new(&batch.targets, margin);
        runner.run(&batch.sources, &mut judge);
        let tight = judge.verdict().tight;
        (places.filter(move |place| tight >> (place - first) & 1 == 0), batch.work(runner.shape()))
    }
}
