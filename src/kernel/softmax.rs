//! The softmax of a row of scores, and its cross-entropy.

use super::lanes::{Block, LANES, Lanes};
use super::simd::kernel;
use super::units::{one_hot, padded};

/// The highest of the first `units` scores.
#[inline(always)]
pub fn peak<V: Lanes>(scores: &[Block], units: usize) -> f32 {
    let mut peaks = V::splat(f32::NEG_INFINITY);
    for (place, block) in scores.iter().enumerate() {
        peaks = padded(V::load(block), place, units, f32::NEG_INFINITY).max(peaks);
    }
    higher_halves::<1>(&higher_halves::<2>(&higher_halves::<4>(&higher_halves::<8>(&peaks.block().0))))[0]
}

/// The higher of each value in the first half and its partner in the second. A constant length keeps them in registers.
#[inline(always)]
fn higher_halves<const HALF: usize>(values: &[f32]) -> [f32; HALF] {
    let mut higher = [0.0; HALF];
    for i in 0..HALF {
        higher[i] = if values[i] < values[i + HALF] { values[i + HALF] } else { values[i] };
    }
    higher
}

/// Replaces each score by e to its distance from the peak, and returns their sum: the softmax is
/// the one over the other.
#[inline(always)]
pub fn exponentiate<V: Lanes>(scores: &mut [Block], units: usize, peak: f32) -> f32 {
    let mut total = V::zero();
    for (place, block) in scores.iter_mut().enumerate() {
        let power = padded((V::load(block) - V::splat(peak)).exp(), place, units, 0.0);
        total = total + power;
        *block = power.block();
    }
    total.sum()
}

/// The first unit that reaches the peak.
#[inline(always)]
fn first_at<V: Lanes>(scores: &[Block], peak: f32) -> usize {
    // Backwards and to the end, since a branch on the winner's place cannot be predicted.
    let mut first = 0;
    for (place, block) in scores.iter().enumerate().rev() {
        let lane = V::load(block).less_mask(V::splat(peak)).trailing_ones() as usize;
        first = std::hint::select_unpredictable(lane < LANES, place * LANES + lane, first);
    }
    first
}

kernel! {
    /// The unit with the highest score, the first on a tie.
    pub fn strongest<V>(scores: &[Block], units: usize) -> usize {
        first_at::<V>(scores, peak::<V>(scores, units))
    }

    /// Replaces the scores by their softmax.
    pub fn softmax<V>(scores: &mut [Block], units: usize) {
        let peak = peak::<V>(scores, units);
        let total = V::splat(exponentiate::<V>(scores, units, peak));
        for block in scores {
            *block = (V::load(block) / total).block();
        }
    }

    /// ln Σ exp(score). A unit's log probability is its score less this.
    pub fn log_total<V>(scores: &[Block], units: usize) -> f32 {
        let peak = peak::<V>(scores, units);
        peak + libm::logf(exponentiate::<V>(&mut scores.to_vec(), units, peak))
    }

    /// The cross-entropy of a softmax against a smoothed target. The scores become its gradient, times
    /// `scale`. Returns the cost, and whether the wanted unit was the strongest.
    pub fn cross_entropy<V>(
        scores: &mut [Block],
        units: usize,
        wanted: usize,
        smoothing: f32,
        scale: f32,
    ) -> (f32, bool) {
        let peak = peak::<V>(scores, units);
        let won = first_at::<V>(scores, peak) == wanted;
        let wanted_score = Block::flat(scores)[wanted];
        let mut distances = V::zero();
        for (place, block) in scores.iter().enumerate() {
            distances = distances + padded(V::load(block) - V::splat(peak), place, units, 0.0);
        }
        let total = exponentiate::<V>(scores, units, peak);
        let floor = smoothing / units as f32;
        for (place, block) in scores.iter_mut().enumerate() {
            let minus_target = one_hot::<V>(place, wanted, (smoothing - 1.0 - floor) * scale, -floor * scale);
            *block = padded(V::load(block).mul_add(V::splat(scale / total), minus_target), place, units, 0.0).block();
        }
        (libm::logf(total) - (1.0 - smoothing) * (wanted_score - peak) - floor * distances.sum(), won)
    }
}
