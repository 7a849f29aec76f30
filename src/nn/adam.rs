//! AdamW (Loshchilov and Hutter 2019). With gradient g, update t moves each weight w by
//!
//! ```text
//! m ← β₁ m + (1 − β₁) g
//! v ← β₂ v + (1 − β₂) g²
//! w ← (1 − rate · decay) w − rate · m / (1 − β₁ᵗ) / (√(v / (1 − β₂ᵗ)) + ε)
//! ```

use serde::{Deserialize, Serialize};

use super::matrix::Matrix;
use super::weights::{Blueprint, Weights};
use crate::cores;
use crate::kernel::units::{drain, sum_of_squares};
use crate::kernel::{Block, Lanes, kernel};

/// A first moment below this becomes zero. It could not move a weight, and subnormal numbers are slow.
const LEAST_FIRST: f32 = 1e-20;
/// Added to each second moment, which keeps it from becoming subnormal.
const LEAST_SECOND: f32 = 1e-30;

#[derive(Clone, Copy, Debug)]
pub struct AdamW {
    pub betas: [f32; 2],
    pub epsilon: f32,
    pub decay: f32,
}

/// The constants of one update.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    /// 1 − rate · decay.
    pub decay_factor: f32,
    /// rate / (1 − β₁ᵗ).
    pub step_size: f32,
    /// 1 / √(1 − β₂ᵗ).
    pub bias_correction: f32,
    pub epsilon: f32,
    /// After the update each weight moves this far towards zero, and stops there.
    pub shrinkage: f32,
}

/// Matching slices of the weights, their first and second moments, and their gradient.
pub struct Slices<'a> {
    pub weights: &'a mut [Block],
    pub first: &'a mut [Block],
    pub second: &'a mut [Block],
    pub gradient: &'a mut [Block],
}

/// AdamW's state for a whole network.
#[derive(Serialize, Deserialize)]
pub struct Moments {
    /// The updates made so far.
    pub updates: u64,
    first: Weights,
    second: Weights,
}

impl Moments {
    pub fn new(blueprint: &Blueprint) -> Self {
        Self { updates: 0, first: Weights::zeros(blueprint), second: Weights::zeros(blueprint) }
    }

    /// Whether moments read from a checkpoint have this shape, and have not passed the run's last update.
    pub fn fit(&self, blueprint: &Blueprint, all_updates: u64) -> bool {
        self.updates <= all_updates && self.first.fit(blueprint) && self.second.fit(blueprint)
    }
}

impl AdamW {
    /// The constants of update `number`, which is t and counts from 1.
    pub fn update(&self, number: u64, rate: f32) -> Update {
        let [first, second] = self.betas.map(|beta| 1.0 - power(beta, number));
        Update {
            decay_factor: 1.0 - self.decay * rate,
            step_size: rate / first,
            bias_correction: 1.0 / second.sqrt(),
            epsilon: self.epsilon,
            shrinkage: 0.0,
        }
    }

    /// Updates the moments and the weights with `scale` times the gradient, and then clears the gradient.
    pub fn step(&self, update: Update, scale: f32, slices: Slices<'_>) {
        step(slices, self.betas, update, scale);
    }

    /// [`Self::step`] for all the weights of a network, with the sum of `gradients` clipped to `max_norm`.
    pub fn step_all(
        &self,
        rate: f32,
        max_norm: f32,
        weights: &mut Weights,
        moments: &mut Moments,
        gradients: &mut [Weights],
    ) {
        moments.updates += 1;
        let update = self.update(moments.updates, rate);
        let Some((total, others)) = gradients.split_first_mut() else { return };
        let scale = clipping(sum_into(total, others), max_norm);
        let moments = moments.first.matrices_mut().zip(moments.second.matrices_mut());
        let all = weights.matrices_mut().zip(moments).zip(total.matrices_mut());
        let all = all.map(|((weights, (first, second)), gradient)| {
            let [weights, first, second, gradient] = [weights, first, second, gradient].map(Matrix::all_mut);
            (weights.len(), Slices { weights, first, second, gradient })
        });
        // The output layer comes last and is often the largest, so it is begun first.
        let shares = in_shares(all).into_iter().rev().collect();
        cores::map(shares, |share| share.into_iter().for_each(|slices| self.step(update, scale, slices)));
    }

    /// Updates the weights for several steps that had zero gradient. The moments are those from before
    /// the first of them, and are left for [`Self::fade`] to bring up to date.
    pub fn coast(&self, missed: &[Update], weights: &mut [Block], first: &[Block], second: &[Block]) {
        let [beta1, beta2] = self.betas;
        let faded = |(update, age): (&Update, u64)| Update {
            step_size: update.step_size * power(beta1, age),
            bias_correction: update.bias_correction * power(beta2, age).sqrt(),
            ..*update
        };
        let updates: Vec<_> = missed.iter().zip(1..).map(faded).collect();
        coast(weights, first, second, &updates);
    }

    /// Applies `updates` updates whose gradient was zero to the moments. Returns whether any first moment
    /// is still not zero.
    pub fn fade(&self, updates: u64, first: &mut [Block], second: &mut [Block]) -> bool {
        fade(first, second, self.betas.map(|beta| power(beta, updates)))
    }
}

/// Adds the `others` to `total` in their order, and clears them. Returns the Euclidean norm of the sum.
fn sum_into(total: &mut Weights, others: &mut [Weights]) -> f32 {
    let mut others = Vec::from_iter(others.iter_mut().map(Weights::matrices_mut));
    let all = total.matrices_mut().map(|total| {
        let terms = Vec::from_iter(others.iter_mut().filter_map(Iterator::next));
        (total.all().len(), (total, terms))
    });
    let sum = |(total, terms): (&mut Matrix, Vec<&mut Matrix>)| {
        terms.into_iter().for_each(|term| drain(total.all_mut(), term.all_mut()));
        sum_of_squares(total.all())
    };
    let squares = cores::map(in_shares(all), |share| Vec::from_iter(share.into_iter().map(sum)));
    squares.into_iter().flatten().sum::<f32>().sqrt()
}

/// Groups matrices, each given with its number of blocks, into shares that are worth a thread's while.
fn in_shares<T>(matrices: impl Iterator<Item = (usize, T)>) -> Vec<Vec<T>> {
    const SHARE_BLOCKS: usize = 2_048;
    let (mut shares, mut share, mut blocks) = (Vec::new(), Vec::new(), 0);
    for (size, matrix) in matrices {
        if blocks >= SHARE_BLOCKS {
            shares.push(std::mem::take(&mut share));
            blocks = 0;
        }
        share.push(matrix);
        blocks += size;
    }
    shares.push(share);
    shares
}

/// The factor that brings a gradient's norm down to `limit`. A limit of 0 means no clipping.
pub fn clipping(norm: f32, limit: f32) -> f32 {
    if limit > 0.0 && norm > limit { limit / norm } else { 1.0 }
}

/// `base` to a whole power. Unlike `powi`, it gives the same bits on every platform. A result below
/// 10⁻¹⁵ becomes zero, so it is never subnormal.
pub fn power(base: f32, mut exponent: u64) -> f32 {
    let mut result = 1.0;
    let mut square = f64::from(base);
    while exponent > 0 && square > 1e-15 {
        result *= if exponent & 1 == 1 { square } else { 1.0 };
        square *= square;
        exponent >>= 1;
    }
    if exponent == 0 && result > 1e-15 { result as f32 } else { 0.0 }
}

impl Update {
    #[inline(always)]
    fn apply<V: Lanes>(self, weight: V, first: V, sqrt_second: V) -> V {
        let direction = first / sqrt_second.mul_add(V::splat(self.bias_correction), V::splat(self.epsilon));
        let decayed = weight * V::splat(self.decay_factor);
        soft_threshold(direction.mul_add(V::splat(-self.step_size), decayed), self.shrinkage)
    }
}

#[inline(always)]
fn soft_threshold<V: Lanes>(value: V, distance: f32) -> V {
    value - value.clamp(-distance, distance)
}

kernel! {
    fn step<V>(slices: Slices<'_>, betas: [f32; 2], update: Update, scale: f32) {
        let Slices { weights, first, second, gradient } = slices;
        let [beta1, beta2] = betas;
        let gain1 = V::splat((1.0 - beta1) * scale);
        let gain2 = V::splat((1.0 - beta2) * scale * scale);
        let moments = first.iter_mut().zip(second);
        for ((weight, gradient), (first, second)) in weights.iter_mut().zip(gradient).zip(moments) {
            let g = V::load(&std::mem::take(gradient));
            let mean = soft_threshold(g.mul_add(gain1, V::load(first) * V::splat(beta1)), LEAST_FIRST);
            let faded = V::load(second).mul_add(V::splat(beta2), V::splat(LEAST_SECOND));
            let square = (g * gain2).mul_add(g, faded);
            *first = mean.block();
            *second = square.block();
            *weight = update.apply(V::load(weight), mean, square.sqrt()).block();
        }
    }

    fn coast<V>(weights: &mut [Block], first: &[Block], second: &[Block], updates: &[Update]) {
        // Each update of a weight depends on the one before. Interleaving blocks keeps the processor busy.
        const TOGETHER: usize = 16;
        let mut sqrt_second = [V::zero(); TOGETHER];
        let moments = first.chunks(TOGETHER).zip(second.chunks(TOGETHER));
        for (weights, (first, second)) in weights.chunks_mut(TOGETHER).zip(moments) {
            for (sqrt, second) in sqrt_second.iter_mut().zip(second) {
                *sqrt = V::load(second).sqrt();
            }
            for &update in updates {
                for ((weight, first), &sqrt) in weights.iter_mut().zip(first).zip(&sqrt_second) {
                    *weight = update.apply(V::load(weight), V::load(first), sqrt).block();
                }
            }
        }
    }

    fn fade<V>(first: &mut [Block], second: &mut [Block], factors: [f32; 2]) -> bool {
        let mut largest = V::zero();
        for (first, second) in first.iter_mut().zip(second) {
            let mean = soft_threshold(V::load(first) * V::splat(factors[0]), LEAST_FIRST);
            largest = largest.max(mean.abs());
            *first = mean.block();
            *second = V::load(second).mul_add(V::splat(factors[1]), V::splat(LEAST_SECOND)).block();
        }
        V::zero().less_mask(largest) != 0
    }

    /// Multiplies by `factor`, then moves each value `shrinkage` towards zero.
    pub fn shrink<V>(values: &mut [Block], factor: f32, shrinkage: f32) {
        for value in values {
            *value = soft_threshold(V::load(value) * V::splat(factor), shrinkage).block();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tests::{assert_close, changed, drawn};
    use crate::random::Random;

    const ADAM: AdamW = AdamW { betas: [0.8, 0.95], epsilon: 1e-3, decay: 0.3 };

    /// Weights, moments and a gradient.
    fn start() -> [Matrix; 4] {
        let random = &mut Random::new(1, "adam");
        let mut all = [(); 4].map(|()| drawn(3, 140, random));
        all[2].view_mut().mapv_inplace(|value| 0.1 + value.abs());
        all
    }

    #[test]
    fn a_step_follows_the_equations() {
        let fused = changed(&start(), |all| {
            let [weights, first, second, gradient] = all.each_mut().map(Matrix::all_mut);
            ADAM.step(ADAM.update(3, 0.03), 0.5, Slices { weights, first, second, gradient });
        });
        let [weights, first, second, gradient] = start();
        let m = Matrix::from_fn(3, 140, |i, j| 0.8 * first.values(i)[j] + 0.2 * 0.5 * gradient.values(i)[j]);
        let v =
            Matrix::from_fn(3, 140, |i, j| 0.95 * second.values(i)[j] + 0.05 * (0.5 * gradient.values(i)[j]).powi(2));
        let w = Matrix::from_fn(3, 140, |i, j| {
            let [m, v] = [m.values(i)[j] / (1.0 - 0.8f32.powi(3)), v.values(i)[j] / (1.0 - 0.95f32.powi(3))];
            (1.0 - 0.03 * 0.3) * weights.values(i)[j] - 0.03 * m / (v.sqrt() + 1e-3)
        });
        fused.iter().zip([w, m, v, Matrix::zeros(3, 140)]).for_each(|(got, wanted)| assert_close(got, &wanted));
    }

    #[test]
    fn coasting_is_adam_without_a_gradient() {
        let updates = [4, 5, 6, 7, 8].map(|number| Update { shrinkage: 0.01, ..ADAM.update(number, 0.03) });
        let stepped = changed(&start(), |all| {
            all[3].reset(3, 140);
            for update in updates {
                let [weights, first, second, gradient] = all.each_mut().map(Matrix::all_mut);
                ADAM.step(update, 1.0, Slices { weights, first, second, gradient });
            }
        });
        let coasted = changed(&start(), |all| {
            let [weights, first, second, _] = all.each_mut().map(Matrix::all_mut);
            ADAM.coast(&updates, weights, first, second);
            assert!(ADAM.fade(5, first, second));
        });
        coasted[..3].iter().zip(&stepped).for_each(|(got, wanted)| assert_close(got, wanted));
    }
}
