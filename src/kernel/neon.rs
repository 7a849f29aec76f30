//! Lanes in four NEON registers.

use std::arch::aarch64::*;

use bytemuck::must_cast;

use super::lanes::{Block, Lanes, arithmetic};

#[derive(Clone, Copy)]
pub(super) struct Neon([float32x4_t; 4]);

macro_rules! intrinsic {
    ($call:expr) => {
        // SAFETY: every AArch64 processor has NEON.
        unsafe { $call }
    };
}

/// One expression on each quarter of the lanes.
macro_rules! quarters {
    (|$q:ident| $body:expr) => {
        Neon(std::array::from_fn(|$q| intrinsic!($body)))
    };
}

arithmetic!(Neon, |a, b|
    Add add quarters!(|q| vaddq_f32(a.0[q], b.0[q]));
    Sub sub quarters!(|q| vsubq_f32(a.0[q], b.0[q]));
    Mul mul quarters!(|q| vmulq_f32(a.0[q], b.0[q]));
    Div div quarters!(|q| vdivq_f32(a.0[q], b.0[q]));
);

impl Lanes for Neon {
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([intrinsic!(vdupq_n_f32(value)); 4])
    }

    #[inline(always)]
    fn load(block: &Block) -> Self {
        Self(must_cast(*block))
    }

    #[inline(always)]
    fn block(self) -> Block {
        must_cast(self.0)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        quarters!(|q| vfmaq_f32(term.0[q], self.0[q], factor.0[q]))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        quarters!(|q| vsqrtq_f32(self.0[q]))
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        quarters!(|q| vbslq_f32(vcltq_f32(self.0[q], other.0[q]), then.0[q], otherwise.0[q]))
    }

    #[inline(always)]
    fn less_mask(self, other: Self) -> u16 {
        let bits = Self::load(&Block(std::array::from_fn(|lane| (1 << lane) as f32)));
        self.if_less(other, bits, Self::zero()).sum() as u16
    }

    // NEON's own minimum and maximum treat NaN and −0 differently from the other instruction sets.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.if_less(other, self, other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        other.if_less(self, self, other)
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        quarters!(|q| vreinterpretq_f32_u32(vshlq_n_u32::<23>(vreinterpretq_u32_f32(self.0[q]))))
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let [a, b, c, d] = self.0;
        intrinsic!({
            let four = vaddq_f32(vaddq_f32(a, c), vaddq_f32(b, d));
            vaddv_f32(vadd_f32(vget_low_f32(four), vget_high_f32(four)))
        })
    }
}
