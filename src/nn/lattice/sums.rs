//! The forward and backward sums over a target's alignments.
//!
//! After a slot, the first j tokens of the target t have been written, and the slot either was blank or had tⱼ. With
//! p the slot's probabilities, the forward sums of those two cases are
//!
//! ```text
//! blank′[j] = p(blank) (blank[j] + token[j])
//! token′[j] = p(tⱼ) (blank[j−1] + token[j−1] + token[j])
//! ```
//!
//! If repeats merge, the term token[j−1] is left out where tⱼ = tⱼ₋₁. If they do not, token[j] is always left out.

use std::ops::{Add, Mul, Range};

use super::{BLANK, Lattice};
use crate::nn::{Matrix, Token};

/// `mantissa` × [`STEP`] to the power of −`steps`. Over a minute of speech, the sums of one slot differ by thousands
/// of orders of magnitude, so no common scale keeps them all in an `f64`. Logarithms would, at an `exp` for each sum.
#[derive(Clone, Copy)]
struct Wide {
    mantissa: f64,
    steps: i32,
}

const STEP: f64 = 1e100;

impl Wide {
    const ZERO: Self = Self { mantissa: 0.0, steps: i32::MAX / 4 };
    const ONE: Self = Self { mantissa: 1.0, steps: 0 };

    fn ln(self) -> f64 {
        libm::log(self.mantissa) - f64::from(self.steps) * libm::log(STEP)
    }

    /// `self` × `other` / `whole`, which must not be much over 1.
    fn times_over(self, other: Self, whole: Self) -> f32 {
        let factor = match self.steps + other.steps - whole.steps {
            ..=-2 => STEP * STEP,
            -1 => STEP,
            0 => 1.0,
            1 => 1.0 / STEP,
            _ => return 0.0,
        };
        (self.mantissa * other.mantissa / whole.mantissa * factor) as f32
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let [large, small] = if self.steps <= other.steps { [self, other] } else { [other, self] };
        let factor = match small.steps - large.steps {
            0 => 1.0,
            1 => 1.0 / STEP,
            _ => 0.0,
        };
        Self { mantissa: large.mantissa + factor * small.mantissa, steps: large.steps }
    }
}

impl Mul<f32> for Wide {
    type Output = Self;

    /// Keeps the mantissa within one step of 1. It can grow too, as a sum gathers more alignments.
    fn mul(self, probability: f32) -> Self {
        match self.mantissa * f64::from(probability) {
            0.0 => Self::ZERO,
            small @ ..1e-100 => Self { mantissa: small * STEP, steps: self.steps + 1 },
            large @ 10.0.. => Self { mantissa: large / STEP, steps: self.steps - 1 },
            mantissa => Self { mantissa, steps: self.steps },
        }
    }
}

/// The two sums for one slot and one j.
#[derive(Clone, Copy)]
struct Sums {
    blank: Wide,
    token: Wide,
}

const NONE: Sums = Sums { blank: Wide::ZERO, token: Wide::ZERO };

/// A target on a lattice whose first slots must stay blank.
struct Alignments<'a> {
    lattice: &'a Lattice,
    target: &'a [Token],
    silent: usize,
}

impl Alignments<'_> {
    /// The values of j after a slot from which the target can still be finished.
    fn band(&self, slot: usize) -> Range<usize> {
        let left = self.lattice.slots() - 1 - slot;
        self.target.len().saturating_sub(left)..1 + self.target.len().min((slot + 1).saturating_sub(self.silent))
    }

    /// Whether tⱼ may follow tⱼ₋₁ with no blank between them.
    fn may_adjoin(&self, j: usize) -> bool {
        !self.lattice.rules.merges_repeats || j < 2 || self.target[j - 1] != self.target[j - 2]
    }

    /// The probability of the target. `visit` gets each slot's forward sums, over its band.
    fn forward(&self, mut visit: impl FnMut(&[Sums])) -> Wide {
        let mut sums = vec![NONE; self.target.len() + 1];
        sums[0].blank = Wide::ONE;
        for slot in 0..self.lattice.slots() {
            let p = self.lattice.slot(slot);
            // Downwards, so that the sums at j − 1 are still those of the slot before.
            for j in self.band(slot).rev() {
                let Sums { blank, token } = sums[j];
                sums[j].blank = (blank + token) * p[BLANK];
                if j > 0 {
                    let adjoining = if self.may_adjoin(j) { sums[j - 1].token } else { Wide::ZERO };
                    let repeating = if self.lattice.rules.merges_repeats { token } else { Wide::ZERO };
                    sums[j].token = (sums[j - 1].blank + adjoining + repeating) * p[self.target[j - 1]];
                }
            }
            visit(sums.get(self.band(slot)).unwrap_or_default());
        }
        sums[self.target.len()].blank + sums[self.target.len()].token
    }

    /// Turns the probabilities of finishing the target after this slot into those after the slot before.
    fn backward(&self, slot: usize, sums: &mut [Sums]) {
        let p = self.lattice.slot(slot);
        let writing = |sums: &[Sums], j: usize| match self.target.get(j.wrapping_sub(1)) {
            Some(&token) if self.band(slot).contains(&j) => sums[j].token * p[token],
            _ => Wide::ZERO,
        };
        for j in self.band(slot - 1) {
            let pausing = sums[j].blank * p[BLANK];
            let next = writing(sums, j + 1);
            let adjoining = if j < self.target.len() && self.may_adjoin(j + 1) { next } else { Wide::ZERO };
            let repeating = if self.lattice.rules.merges_repeats { writing(sums, j) } else { Wide::ZERO };
            sums[j] = Sums { blank: pausing + next, token: pausing + adjoining + repeating };
        }
    }
}

impl Lattice {
    /// −ln of the probability that the slots write this output, or infinity if they are too few. The silent slots
    /// count like any other, so that the probabilities of all outputs add up to 1.
    pub fn cost(&self, output: &[Token]) -> f64 {
        let cost = -Alignments { lattice: self, target: output, silent: 0 }.forward(|_| {}).ln();
        if cost < 0.0 { 0.0 } else { cost }
    }

    /// A target's cost in training, and for each slot the posterior of each token. The target must fit the slots.
    pub(super) fn posteriors(&self, target: &[Token]) -> (f64, Matrix) {
        let alignments = Alignments { lattice: self, target, silent: self.rules.silent };
        let mut forward = Vec::with_capacity((0..self.slots()).map(|slot| alignments.band(slot).len()).sum());
        let whole = alignments.forward(|sums| forward.extend_from_slice(sums));

        let mut posteriors = Matrix::zeros(self.slots(), self.probabilities.columns());
        let mut backward = vec![NONE; target.len() + 1];
        backward[target.len()] = Sums { blank: Wide::ONE, token: Wide::ONE };
        for slot in (0..self.slots()).rev() {
            let band = alignments.band(slot);
            let shares = posteriors.values_mut(slot);
            for (before, j) in forward.drain(forward.len() - band.len()..).zip(band) {
                shares[BLANK] += before.blank.times_over(backward[j].blank, whole);
                if j > 0 {
                    shares[target[j - 1]] += before.token.times_over(backward[j].token, whole);
                }
            }
            if slot > 0 {
                alignments.backward(slot, &mut backward);
            }
        }
        (-whole.ln(), posteriors)
    }
}
