//! Lanes in one AVX-512 register, or in two AVX2 ones.

use std::arch::x86_64::*;

use bytemuck::must_cast;

use super::lanes::{Block, Kernel, Lanes, arithmetic};

#[target_feature(enable = "avx512f,avx2,fma")]
pub(super) fn run_avx512<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx512>()
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn run_avx2<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2>()
}

macro_rules! intrinsic {
    ($call:expr) => {
        // SAFETY: the two types of this file are private, so their code is reached only through
        // the functions above, whose callers have checked for the instruction set.
        unsafe { $call }
    };
}

#[derive(Clone, Copy)]
struct Avx512(__m512);

arithmetic!(Avx512, |a, b|
    Add add Self(intrinsic!(_mm512_add_ps(a.0, b.0)));
    Sub sub Self(intrinsic!(_mm512_sub_ps(a.0, b.0)));
    Mul mul Self(intrinsic!(_mm512_mul_ps(a.0, b.0)));
    Div div Self(intrinsic!(_mm512_div_ps(a.0, b.0)));
);

impl Lanes for Avx512 {
    const REGISTERS: usize = 32;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self(intrinsic!(_mm512_set1_ps(value)))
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
        Self(intrinsic!(_mm512_fmadd_ps(self.0, factor.0, term.0)))
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(intrinsic!(_mm512_sqrt_ps(self.0)))
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(intrinsic!(_mm512_mask_blend_ps(self.less_mask(other), otherwise.0, then.0)))
    }

    #[inline(always)]
    fn less_mask(self, other: Self) -> u16 {
        intrinsic!(_mm512_cmp_ps_mask::<_CMP_LT_OQ>(self.0, other.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(intrinsic!(_mm512_min_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(intrinsic!(_mm512_max_ps(self.0, other.0)))
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        Self(intrinsic!(_mm512_castsi512_ps(_mm512_slli_epi32::<23>(_mm512_castps_si512(self.0)))))
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let high = intrinsic!(_mm256_castpd_ps(_mm512_extractf64x4_pd::<1>(_mm512_castps_pd(self.0))));
        Avx2([intrinsic!(_mm512_castps512_ps256(self.0)), high]).sum()
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        intrinsic!({
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            [Self(_mm512_permutex2var_ps(self.0, low, other.0)), Self(_mm512_permutex2var_ps(self.0, high, other.0))]
        })
    }
}

#[derive(Clone, Copy)]
struct Avx2([__m256; 2]);

/// One instruction on both halves of its operands.
macro_rules! halves {
    ($call:expr, $($operand:expr),*) => {
        Avx2(intrinsic!([$call($($operand.0[0]),*), $call($($operand.0[1]),*)]))
    };
}

arithmetic!(Avx2, |a, b|
    Add add halves!(_mm256_add_ps, a, b);
    Sub sub halves!(_mm256_sub_ps, a, b);
    Mul mul halves!(_mm256_mul_ps, a, b);
    Div div halves!(_mm256_div_ps, a, b);
);

impl Lanes for Avx2 {
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self([intrinsic!(_mm256_set1_ps(value)); 2])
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
        halves!(_mm256_fmadd_ps, self, factor, term)
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        halves!(_mm256_sqrt_ps, self)
    }

    #[inline(always)]
    fn if_less(self, other: Self, then: Self, otherwise: Self) -> Self {
        let less = halves!(_mm256_cmp_ps::<_CMP_LT_OQ>, self, other);
        halves!(_mm256_blendv_ps, otherwise, then, less)
    }

    #[inline(always)]
    fn less_mask(self, other: Self) -> u16 {
        let [low, high] = halves!(_mm256_cmp_ps::<_CMP_LT_OQ>, self, other).0;
        intrinsic!(_mm256_movemask_ps(low) | _mm256_movemask_ps(high) << 8) as u16
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        halves!(_mm256_min_ps, self, other)
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        halves!(_mm256_max_ps, self, other)
    }

    #[inline(always)]
    fn shift_into_exponent(self) -> Self {
        let [low, high] = self.0;
        let low = intrinsic!(_mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(low))));
        let high = intrinsic!(_mm256_castsi256_ps(_mm256_slli_epi32::<23>(_mm256_castps_si256(high))));
        Self([low, high])
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        intrinsic!({
            let eight = _mm256_add_ps(self.0[0], self.0[1]);
            let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
            let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
            _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
        })
    }

    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        let low = halves!(_mm256_unpacklo_ps, self, other);
        let high = halves!(_mm256_unpackhi_ps, self, other);
        let Self(first) = halves!(_mm256_permute2f128_ps::<0x20>, low, high);
        let Self(second) = halves!(_mm256_permute2f128_ps::<0x31>, low, high);
        [Self([first[0], second[0]]), Self([first[1], second[1]])]
    }
}
