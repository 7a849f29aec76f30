//! Alopex's move: every parameter takes a step, most likely away from where the cost rose.

use serde::{Deserialize, Serialize};

use crate::kernel::{Block, Kernel, LANES, Lanes, dispatch};
use crate::random::Random;

/// For each parameter, its last move and how its moves have gone with changes of the cost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Correlations {
    correlations: Vec<Block>,
    /// ±1, and 0 in the lanes past the last parameter.
    directions: Vec<Block>,
}

impl Correlations {
    pub fn new(parameters: usize) -> Self {
        let zeros = vec![Block::ZERO; parameters.div_ceil(LANES)];
        Self { correlations: zeros.clone(), directions: zeros }
    }

    pub fn suits(&self, parameters: usize) -> bool {
        [&self.correlations, &self.directions].iter().all(|blocks| blocks.len() == parameters.div_ceil(LANES))
    }

    /// Takes in the change of the cost since the last move, and gives the sum of the correlations' sizes.
    pub fn update(&mut self, decay: f32, change: f32) -> f32 {
        dispatch(Update { of: self, decay, change })
    }

    /// The next move of each parameter, as ±1.
    pub fn draw(&mut self, parameters: usize, temperature: f32, random: &mut Random) -> &[f32] {
        Block::flat_mut(&mut self.directions)[..parameters].fill_with(|| random.unit());
        dispatch(Decide { of: self, temperature });
        let (directions, padding) = Block::flat_mut(&mut self.directions).split_at_mut(parameters);
        padding.fill(0.0);
        directions
    }
}

struct Update<'a> {
    of: &'a mut Correlations,
    decay: f32,
    change: f32,
}

impl Kernel for Update<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<V: Lanes>(self) -> f32 {
        let mut total = V::zero();
        for (correlation, direction) in self.of.correlations.iter_mut().zip(&self.of.directions) {
            let value = V::load(correlation).mul_add(V::splat(self.decay), V::load(direction) * V::splat(self.change));
            total = total + value.abs();
            *correlation = value.block();
        }
        total.sum()
    }
}

/// Turns the uniform draws that stand in the directions into directions.
struct Decide<'a> {
    of: &'a mut Correlations,
    temperature: f32,
}

impl Kernel for Decide<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (direction, correlation) in self.of.directions.iter_mut().zip(&self.of.correlations) {
            let down = (V::load(correlation) / V::splat(self.temperature)).logistic();
            *direction = V::load(direction).if_less(down, V::splat(-1.0), V::splat(1.0)).block();
        }
    }
}
