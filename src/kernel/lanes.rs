//! Sixteen numbers side by side.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

pub const LANES: usize = 16;

/// Sixteen numbers in memory, on one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C, align(64))]
pub struct Block(pub [f32; LANES]);

impl Block {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn flat(blocks: &[Self]) -> &[f32] {
        bytemuck::cast_slice(blocks)
    }

    #[inline(always)]
    pub fn flat_mut(blocks: &mut [Self]) -> &mut [f32] {
        bytemuck::cast_slice_mut(blocks)
    }
}

/// Sixteen numbers in registers. Every function that is generic over this must be
/// `#[inline(always)]` and keep vector work out of closures that may not be inlined, or it is
/// compiled without the instruction set: still right, but slow.
pub trait Lanes: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> {
    /// How many such values fit in the processor's registers, for choosing the size of a tile.
    const REGISTERS: usize;

    fn splat(value: f32) -> Self;
    fn load(block: &Block) -> Self;
    fn block(self) -> Block;
    /// `self * factor + term`, rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    fn sqrt(self) -> Self;
    /// `if self < other { then } else { otherwise }` in each lane.
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Bit i says whether `self < other` in lane i.
    fn less_mask(self, other: Self) -> u16;
    /// `if self < other { self } else { other }`: a NaN in either gives `other`.
    fn min(self, other: Self) -> Self;
    /// `if other < self { self } else { other }`: a NaN in either gives `other`.
    fn max(self, other: Self) -> Self;
    /// Each lane's bits, shifted left by the width of the mantissa.
    fn shift_into_exponent(self) -> Self;
    /// The sum of the lanes, by halves: lane i with i + 8, then i + 4, i + 2 and i + 1.
    fn sum(self) -> f32;

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0.0)
    }

    /// The lanes of both in turn, starting with this one's first.
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        let pair = [self.block(), other.block()];
        let mut both = [Block::ZERO; 2];
        for place in 0..2 * LANES {
            both[place / LANES].0[place % LANES] = pair[place % 2].0[place / 2];
        }
        [Self::load(&both[0]), Self::load(&both[1])]
    }

    #[inline(always)]
    fn abs(self) -> Self {
        (Self::zero() - self).max(self)
    }

    /// Keeps NaN, so that a diverged net is noticed.
    #[inline(always)]
    fn clamp(self, low: f32, high: f32) -> Self {
        Self::splat(high).min(Self::splat(low).max(self))
    }

    /// e to this power, within three parts in ten million. The power is clamped to ±80, which
    /// keeps the result clear of infinity and of slow subnormal numbers.
    #[inline(always)]
    fn exp(self) -> Self {
        // Adding this rounds to a whole number n and leaves n + 127 in the lowest bits.
        const ROUND: f32 = 12_582_912.0 + 127.0;
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;
        let x = self.clamp(-80.0, 80.0);
        let biased = x.mul_add(Self::splat(std::f32::consts::LOG2_E), Self::splat(ROUND));
        let n = biased - Self::splat(ROUND);
        let r = n.mul_add(Self::splat(-LN_2_LOW), n.mul_add(Self::splat(-LN_2_HIGH), x));
        let mut series = Self::splat(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = series.mul_add(r, Self::splat(coefficient));
        }
        series * biased.shift_into_exponent()
    }

    #[inline(always)]
    fn logistic(self) -> Self {
        let one = Self::splat(1.0);
        one / (one + (Self::zero() - self).exp())
    }

    #[inline(always)]
    fn tanh(self) -> Self {
        let one = Self::splat(1.0);
        one - Self::splat(2.0) / (one + (self + self).exp())
    }
}

/// A loop written once for every instruction set.
pub trait Kernel {
    type Output;

    /// Must be `#[inline(always)]`; see [`Lanes`].
    fn run<V: Lanes>(self) -> Self::Output;
}

/// Implements `+`, `-`, `*` and `/` for a [`Lanes`] type, from an expression for each.
macro_rules! arithmetic {
    ($type:ty, |$a:ident, $b:ident| $($trait:ident $method:ident $body:expr;)*) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $body
            }
        }
    )*};
}
pub(super) use arithmetic;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Simd, dispatch};
    use crate::random::Random;

    struct Everything([Block; 3]);

    impl Kernel for Everything {
        type Output = Vec<Block>;

        #[inline(always)]
        fn run<V: Lanes>(self) -> Vec<Block> {
            let [a, b, c] = [V::load(&self.0[0]), V::load(&self.0[1]), V::load(&self.0[2])];
            let sum = V::splat(a.sum());
            let mask = V::splat(a.less_mask(b).into());
            let rest = [a + b, a - b, a * b, a / b, a.mul_add(b, c), a.abs().sqrt(), a.min(b), a.max(b), sum, mask];
            [a.exp(), a.logistic(), a.tanh(), a.if_less(b, c, a)].into_iter().chain(rest).map(V::block).collect()
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_bits_and_exp_agrees_with_libm() {
        let mut random = Random::new(1, "lanes");
        for round in 0..500 {
            let spread = [1.0, 10.0, 79.0][round % 3];
            let inputs = [(); 3].map(|()| Block([(); LANES].map(|()| random.within(spread))));
            let portable = Simd::Scalar.scope(|| dispatch(Everything(inputs)));
            for simd in Simd::available() {
                assert_eq!(simd.scope(|| dispatch(Everything(inputs))), portable, "{simd}");
            }
            for (x, exp) in inputs[0].0.into_iter().zip(portable[0].0) {
                assert!((f64::from(exp) / libm::exp(x.into()) - 1.0).abs() < 3e-7, "exp({x})");
            }
        }
    }
}
