//! What the hidden and output units do with their sums.

use crate::kernel::{Block, Kernel, LANES, Lanes};

const PLACES: Block = Block([0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.]);

/// The `block`-th of a row of `units`, with `padding` in the lanes past the last unit.
#[inline(always)]
pub(super) fn padded<V: Lanes>(values: V, block: usize, units: usize, padding: f32) -> V {
    let used = units - block * LANES;
    if used >= LANES {
        values
    } else {
        V::load(&PLACES).if_less(V::splat(used as u8 as f32), values, V::splat(padding))
    }
}

/// The `block`-th of a row that has `on` at `unit` and `off` elsewhere.
#[inline(always)]
pub(super) fn one_hot<V: Lanes>(block: usize, unit: usize, on: f32, off: f32) -> V {
    let lane = unit.wrapping_sub(block * LANES).min(LANES);
    (V::load(&PLACES) - V::splat(lane as u8 as f32)).abs().if_less(V::splat(0.5), V::splat(on), V::splat(off))
}

/// Turns rows of sums into activations, with zeros for padding.
pub struct Logistic<'a> {
    pub rows: &'a mut [Block],
    pub units: usize,
}

impl Kernel for Logistic<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for row in self.rows.chunks_mut(self.units.div_ceil(LANES)) {
            for (place, block) in row.iter_mut().enumerate() {
                *block = padded(V::load(block).logistic(), place, self.units, 0.0).block();
            }
        }
    }
}

/// The slope of the logistic function where its value is `level`, plus the flat spot.
#[inline(always)]
pub(super) fn slope<V: Lanes>(level: V, flat_spot: f32) -> V {
    level.mul_add(V::splat(1.0) - level, V::splat(flat_spot))
}

/// Takes errors back through logistic units.
pub struct Slope<'a> {
    pub errors: &'a mut [Block],
    pub levels: &'a [Block],
    pub flat_spot: f32,
}

impl Kernel for Slope<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (error, level) in self.errors.iter_mut().zip(self.levels) {
            *error = (V::load(error) * slope(V::load(level), self.flat_spot)).block();
        }
    }
}

/// The unit with the largest sum, the first on a tie.
pub struct Strongest<'a> {
    pub sums: &'a [Block],
    pub units: usize,
}

impl Kernel for Strongest<'_> {
    type Output = usize;

    #[inline(always)]
    fn run<V: Lanes>(self) -> usize {
        let mut peaks = V::splat(f32::NEG_INFINITY);
        for (place, block) in self.sums.iter().enumerate() {
            peaks = padded(V::load(block), place, self.units, f32::NEG_INFINITY).max(peaks);
        }
        let mut peaks = peaks.block().0;
        for half in [8, 4, 2, 1] {
            for i in 0..half {
                peaks[i] = if peaks[i] < peaks[i + half] { peaks[i + half] } else { peaks[i] };
            }
        }
        // Backwards and to the end, since a branch on the winner's place cannot be predicted.
        let mut strongest = 0;
        for (place, block) in self.sums.iter().enumerate().rev() {
            let lane = V::load(block).less_mask(V::splat(peaks[0])).trailing_ones() as usize;
            strongest = std::hint::select_unpredictable(lane < LANES, place * LANES + lane, strongest);
        }
        strongest
    }
}

/// The cross-entropy of a softmax against a smoothed target. The sums become its gradient, times
/// `scale`. Returns the cost, and whether the wanted unit was the strongest.
pub struct CrossEntropy<'a> {
    pub sums: &'a mut [Block],
    pub units: usize,
    pub wanted: usize,
    pub smoothing: f32,
    pub scale: f32,
}

impl Kernel for CrossEntropy<'_> {
    type Output = (f32, bool);

    #[inline(always)]
    fn run<V: Lanes>(self) -> (f32, bool) {
        let Self { sums, units, wanted, smoothing, scale } = self;
        let strongest = Strongest { sums, units }.run::<V>();
        let peak = Block::flat(sums)[strongest];
        let wanted_sum = Block::flat(sums)[wanted];
        let mut logits = V::zero();
        let mut powers = V::zero();
        for (place, block) in sums.iter_mut().enumerate() {
            let logit = V::load(block) - V::splat(peak);
            let power = padded(logit.exp(), place, units, 0.0);
            logits = logits + padded(logit, place, units, 0.0);
            powers = powers + power;
            *block = power.block();
        }
        let total = powers.sum();
        let floor = smoothing / units as f32;
        for (place, block) in sums.iter_mut().enumerate() {
            let minus_target = one_hot::<V>(place, wanted, (smoothing - 1.0 - floor) * scale, -floor * scale);
            *block = padded(V::load(block).mul_add(V::splat(scale / total), minus_target), place, units, 0.0).block();
        }
        (libm::logf(total) - (1.0 - smoothing) * (wanted_sum - peak) - floor * logits.sum(), strongest == wanted)
    }
}
