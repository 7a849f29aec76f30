//! Loops that treat every number alike: sums, activations and their derivatives.

use super::lanes::{Block, LANES, Lanes};
use super::simd::kernel;

const PLACES: Block = Block([0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.]);

/// The `block`-th of a row of `units`, with `padding` in the lanes past the last unit.
#[inline(always)]
pub fn padded<V: Lanes>(values: V, block: usize, units: usize, padding: f32) -> V {
    let used = units - block * LANES;
    if used >= LANES {
        values
    } else {
        V::load(&PLACES).if_less(V::splat(used as u8 as f32), values, V::splat(padding))
    }
}

/// The `block`-th of a row that has `on` at `unit` and `off` elsewhere.
#[inline(always)]
pub fn one_hot<V: Lanes>(block: usize, unit: usize, on: f32, off: f32) -> V {
    let lane = unit.wrapping_sub(block * LANES).min(LANES);
    (V::load(&PLACES) - V::splat(lane as u8 as f32)).abs().if_less(V::splat(0.5), V::splat(on), V::splat(off))
}

/// The derivative of the logistic function where its value is `level`, plus the flat spot.
#[inline(always)]
pub fn logistic_derivative<V: Lanes>(level: V, flat_spot: f32) -> V {
    level.mul_add(V::splat(1.0) - level, V::splat(flat_spot))
}

kernel! {
    /// `sums += factor * terms`.
    pub fn add<V>(sums: &mut [Block], terms: &[Block], factor: f32) {
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum = V::load(term).mul_add(V::splat(factor), V::load(sum)).block();
        }
    }

    /// Turns rows of sums into logistic activations, with zeros for padding.
    pub fn logistic<V>(rows: &mut [Block], units: usize) {
        for row in rows.chunks_mut(units.div_ceil(LANES)) {
            for (place, block) in row.iter_mut().enumerate() {
                *block = padded(V::load(block).logistic(), place, units, 0.0).block();
            }
        }
    }

    /// Takes errors back through logistic units that stand at these levels.
    pub fn through_logistic<V>(errors: &mut [Block], levels: &[Block], flat_spot: f32) {
        for (error, level) in errors.iter_mut().zip(levels) {
            *error = (V::load(error) * logistic_derivative(V::load(level), flat_spot)).block();
        }
    }

    /// Adds `terms` to `sums`, and clears them.
    pub fn drain<V>(sums: &mut [Block], terms: &mut [Block]) {
        for (sum, term) in sums.iter_mut().zip(terms) {
            *sum = (V::load(sum) + V::load(&std::mem::take(term))).block();
        }
    }

    pub fn tanh<V>(values: &mut [Block]) {
        for value in values {
            *value = V::load(value).tanh().block();
        }
    }

    pub fn through_tanh<V>(errors: &mut [Block], levels: &[Block]) {
        for (error, level) in errors.iter_mut().zip(levels) {
            *error = (V::load(error) * (V::splat(1.0) - V::load(level) * V::load(level))).block();
        }
    }

    pub fn rectify<V>(values: &mut [Block]) {
        for value in values {
            // In this order a NaN is kept, and so noticed.
            *value = V::zero().max(V::load(value)).block();
        }
    }

    pub fn through_rectifier<V>(errors: &mut [Block], levels: &[Block]) {
        for (error, level) in errors.iter_mut().zip(levels) {
            *error = V::zero().if_less(V::load(level), V::load(error), V::zero()).block();
        }
    }

    /// Multiplies each block by the one of the `factors` that its choice names.
    pub fn multiply<V>(values: &mut [Block], factors: &[Block], choices: &[u8]) {
        for (value, &choice) in values.iter_mut().zip(choices) {
            *value = (V::load(value) * V::load(&factors[usize::from(choice)])).block();
        }
    }

    /// `sums += a ⊙ b`.
    pub fn add_products<V>(sums: &mut [Block], a: &[Block], b: &[Block]) {
        for (sum, (a, b)) in sums.iter_mut().zip(a.iter().zip(b)) {
            *sum = V::load(a).mul_add(V::load(b), V::load(sum)).block();
        }
    }

    pub fn sum_of_squares<V>(values: &[Block]) -> f32 {
        let (fours, rest) = values.as_chunks::<4>();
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
