//! Lanes as a plain array: the definition that the other instruction sets must match.

use std::array::from_fn;

use super::lanes::{Block, LANES, Lanes, arithmetic};

#[derive(Clone, Copy)]
pub(super) struct Portable([f32; LANES]);

arithmetic!(Portable, |a, b|
    Add add Self(from_fn(|i| a.0[i] + b.0[i]));
    Sub sub Self(from_fn(|i| a.0[i] - b.0[i]));
    Mul mul Self(from_fn(|i| a.0[i] * b.0[i]));
    Div div Self(from_fn(|i| a.0[i] / b.0[i]));
);

impl Lanes for Portable {
    const REGISTERS: usize = 4;

    fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    fn load(block: &Block) -> Self {
        Self(block.0)
    }

    fn block(self) -> Block {
        Block(self.0)
    }

    // Inlined, sixteen calls at every use would swell the program and its build for no gain.
    #[inline(never)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(from_fn(|i| self.0[i].mul_add(factor.0[i], term.0[i])))
    }

    fn sqrt(self) -> Self {
        Self(self.0.map(f32::sqrt))
    }

    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(from_fn(|i| if self.0[i] < other.0[i] { then.0[i] } else { otherwise.0[i] }))
    }

    fn less_mask(self, other: Self) -> u16 {
        (0..LANES).fold(0, |mask, i| mask | u16::from(self.0[i] < other.0[i]) << i)
    }

    fn min(self, other: Self) -> Self {
        self.if_less(other, self, other)
    }

    fn max(self, other: Self) -> Self {
        other.if_less(self, self, other)
    }

    fn shift_into_exponent(self) -> Self {
        Self(self.0.map(|lane| f32::from_bits(lane.to_bits() << 23)))
    }

    fn sum(mut self) -> f32 {
        for half in [8, 4, 2, 1] {
            for i in 0..half {
                self.0[i] += self.0[i + half];
            }
        }
        self.0[0]
    }
}
