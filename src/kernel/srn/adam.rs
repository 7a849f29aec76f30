//! AdamW, with a pull towards zero.

use crate::kernel::{Block, Kernel, Lanes};

/// First moments smaller than this become zero, and second moments stay above the other: too small
/// to move a weight, they would otherwise fade into subnormal numbers, which are slow.
const LEAST_FIRST: f32 = 1e-20;
const LEAST_SECOND: f32 = 1e-30;

/// One update of the weights, given their moments: `keep * weight - push * first / (root * √second
/// + epsilon)`, and then `pull` towards zero.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    pub keep: f32,
    pub push: f32,
    pub root: f32,
    pub epsilon: f32,
    pub pull: f32,
}

impl Update {
    #[inline(always)]
    fn apply<V: Lanes>(self, weight: V, first: V, root_of_second: V) -> V {
        let direction = first / root_of_second.mul_add(V::splat(self.root), V::splat(self.epsilon));
        towards_zero(direction.mul_add(V::splat(-self.push), weight * V::splat(self.keep)), self.pull)
    }
}

#[inline(always)]
fn towards_zero<V: Lanes>(value: V, distance: f32) -> V {
    value - value.clamp(-distance, distance)
}

/// Takes `scale` times the gradient into the moments, updates the weights, and clears the gradient.
pub struct AdamStep<'a> {
    pub weights: &'a mut [Block],
    pub first: &'a mut [Block],
    pub second: &'a mut [Block],
    pub gradient: &'a mut [Block],
    pub scale: f32,
    pub betas: [f32; 2],
    pub update: Update,
}

impl Kernel for AdamStep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let [beta1, beta2] = self.betas;
        let gain1 = V::splat((1.0 - beta1) * self.scale);
        let gain2 = V::splat((1.0 - beta2) * self.scale * self.scale);
        let moments = self.first.iter_mut().zip(self.second);
        for ((weight, gradient), (first, second)) in self.weights.iter_mut().zip(self.gradient).zip(moments) {
            let slope = V::load(&std::mem::take(gradient));
            let mean = towards_zero(slope.mul_add(gain1, V::load(first) * V::splat(beta1)), LEAST_FIRST);
            let faded = V::load(second).mul_add(V::splat(beta2), V::splat(LEAST_SECOND));
            let square = (slope * gain2).mul_add(slope, faded);
            *first = mean.block();
            *second = square.block();
            *weight = self.update.apply(V::load(weight), mean, square.sqrt()).block();
        }
    }
}

/// Several updates that had no gradient, in one pass. The moments are those from before the first,
/// so each update must allow for their fading.
pub struct AdamCoast<'a> {
    pub weights: &'a mut [Block],
    pub first: &'a [Block],
    pub second: &'a [Block],
    pub updates: &'a [Update],
}

impl Kernel for AdamCoast<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        // Each update of a weight waits for the one before, so several blocks go side by side.
        const TOGETHER: usize = 16;
        let mut roots = [V::zero(); TOGETHER];
        let moments = self.first.chunks(TOGETHER).zip(self.second.chunks(TOGETHER));
        for (weights, (first, second)) in self.weights.chunks_mut(TOGETHER).zip(moments) {
            for (root, second) in roots.iter_mut().zip(second) {
                *root = V::load(second).sqrt();
            }
            for &update in self.updates {
                for ((weight, first), &root) in weights.iter_mut().zip(first).zip(&roots) {
                    *weight = update.apply(V::load(weight), V::load(first), root).block();
                }
            }
        }
    }
}

/// Multiplies the moments by a factor each. Returns whether any first moment is left.
pub struct FadeMoments<'a> {
    pub first: &'a mut [Block],
    pub second: &'a mut [Block],
    pub factors: [f32; 2],
}

impl Kernel for FadeMoments<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<V: Lanes>(self) -> bool {
        let mut largest = V::zero();
        for (first, second) in self.first.iter_mut().zip(self.second) {
            let mean = towards_zero(V::load(first) * V::splat(self.factors[0]), LEAST_FIRST);
            largest = largest.max(mean.abs());
            *first = mean.block();
            *second = V::load(second).mul_add(V::splat(self.factors[1]), V::splat(LEAST_SECOND)).block();
        }
        V::zero().less_mask(largest) != 0
    }
}

/// Multiplies by `keep`, then moves `pull` towards zero.
pub struct Shrink<'a> {
    pub values: &'a mut [Block],
    pub keep: f32,
    pub pull: f32,
}

impl Kernel for Shrink<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for value in self.values {
            *value = towards_zero(V::load(value) * V::splat(self.keep), self.pull).block();
        }
    }
}

pub struct SumOfSquares<'a>(pub &'a [Block]);

impl Kernel for SumOfSquares<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<V: Lanes>(self) -> f32 {
        let (fours, rest) = self.0.as_chunks::<4>();
        let mut sums = [V::zero(); 4];
        for four in fours {
            for i in 0..4 {
                sums[i] = V::load(&four[i]).mul_add(V::load(&four[i]), sums[i]);
            }
        }
        for block in rest {
            sums[0] = V::load(block).mul_add(V::load(block), sums[0]);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
    }
}
