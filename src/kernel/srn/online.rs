//! Back-propagation after every word. Its time goes on moving weights through the cache, so each
//! matrix is changed and multiplied in one pass.

use super::rows::{Panels, in_wide_panels, load, store};
use super::units::{one_hot, padded, slope};
use crate::kernel::{Block, Kernel, Lanes};

/// Rows of weights and, with momentum, their previous moves.
pub struct Layer<'a> {
    pub weights: &'a mut [Block],
    pub moves: Option<&'a mut [Block]>,
    pub momentum: f32,
}

/// Moves one row by `change`.
pub struct Move<'a> {
    pub layer: Layer<'a>,
    pub change: &'a [Block],
}

impl Kernel for Move<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Layer { weights, mut moves, momentum } = self.layer;
        for (place, (weight, change)) in weights.iter_mut().zip(self.change).enumerate() {
            let mut change = V::load(change);
            if let Some(moves) = &mut moves {
                change = V::load(&moves[place]).mul_add(V::splat(momentum), change);
                moves[place] = change.block();
            }
            *weight = (V::load(weight) + change).block();
        }
    }
}

/// Moves row i by `factors[i] * change`, and adds it to `sums` times `inputs[i]`: as it has become
/// if `MOVED`, and otherwise as it was.
pub struct MoveAndSum<'a, const MOVED: bool> {
    pub layer: Layer<'a>,
    pub factors: &'a [f32],
    pub change: &'a [Block],
    pub inputs: &'a [f32],
    pub sums: &'a mut [Block],
}

impl<const MOVED: bool> Kernel for MoveAndSum<'_, MOVED> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(mut self) {
        in_wide_panels::<V>(self.sums.len(), &mut self);
    }
}

impl<const MOVED: bool> Panels for MoveAndSum<'_, MOVED> {
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let width = self.sums.len();
        let change = load::<V, N>(&self.change[block..]);
        let mut sums = load::<V, N>(&self.sums[block..]);
        let rows = self.layer.weights.chunks_exact_mut(width).zip(self.factors.iter().zip(self.inputs));
        if let Some(moves) = &mut self.layer.moves {
            let momentum = V::splat(self.layer.momentum);
            for ((row, (&factor, &input)), moves) in rows.zip(moves.chunks_exact_mut(width)) {
                let row = &mut row[block..][..N];
                let moves = &mut moves[block..][..N];
                for j in 0..N {
                    let old = V::load(&row[j]);
                    let step = V::splat(factor).mul_add(change[j], V::load(&moves[j]) * momentum);
                    let new = old + step;
                    row[j] = new.block();
                    moves[j] = step.block();
                    sums[j] = V::splat(input).mul_add(if MOVED { new } else { old }, sums[j]);
                }
            }
        } else {
            for (row, (&factor, &input)) in rows {
                let row = &mut row[block..][..N];
                for j in 0..N {
                    let old = V::load(&row[j]);
                    let new = V::splat(factor).mul_add(change[j], old);
                    row[j] = new.block();
                    sums[j] = V::splat(input).mul_add(if MOVED { new } else { old }, sums[j]);
                }
            }
        }
        store(sums, &mut self.sums[block..]);
    }
}

/// `weights += distance * moves`: where momentum alone has carried them.
pub struct Coast<'a> {
    pub weights: &'a mut [Block],
    pub moves: &'a [Block],
    pub distance: f32,
}

impl Kernel for Coast<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (weight, last) in self.weights.iter_mut().zip(self.moves) {
            *weight = V::load(last).mul_add(V::splat(self.distance), V::load(weight)).block();
        }
    }
}

/// `sums[i] =` row i `· vector`.
pub struct Dots<'a> {
    pub sums: &'a mut [f32],
    pub rows: &'a [Block],
    pub vector: &'a [Block],
}

impl Kernel for Dots<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let width = self.vector.len();
        let (fours, rest) = self.sums.as_chunks_mut::<4>();
        let (early, late) = self.rows.split_at(fours.len() * 4 * width);
        for (place, sums) in fours.iter_mut().enumerate() {
            *sums = dots::<V, 4>(&early[place * 4 * width..], self.vector);
        }
        for (place, sum) in rest.iter_mut().enumerate() {
            [*sum] = dots::<V, 1>(&late[place * width..], self.vector);
        }
    }
}

#[inline(always)]
fn dots<V: Lanes, const M: usize>(rows: &[Block], vector: &[Block]) -> [f32; M] {
    let rows: [&[Block]; M] = std::array::from_fn(|i| &rows[i * vector.len()..][..vector.len()]);
    let mut lanes = [V::zero(); M];
    for (place, factor) in vector.iter().enumerate() {
        for i in 0..M {
            lanes[i] = V::load(&rows[i][place]).mul_add(V::load(factor), lanes[i]);
        }
    }
    let mut sums = [0.0; M];
    for i in 0..M {
        sums[i] = lanes[i].sum();
    }
    sums
}

/// Half the squared error of logistic outputs against a one-hot target. Adds the bias to the sums,
/// and gives each unit's delta times `rate`.
pub struct SquaredError<'a> {
    pub sums: &'a mut [Block],
    pub bias: &'a [Block],
    pub deltas: &'a mut [Block],
    pub units: usize,
    /// Past the units if it is not among them.
    pub wanted: usize,
    pub flat_spot: f32,
    pub rate: f32,
}

impl Kernel for SquaredError<'_> {
    type Output = f32;

    #[inline(always)]
    fn run<V: Lanes>(self) -> f32 {
        let mut squares = V::zero();
        for (place, ((sum, bias), delta)) in self.sums.iter_mut().zip(self.bias).zip(self.deltas).enumerate() {
            let biased = V::load(sum) + V::load(bias);
            let level = biased.logistic();
            let error = padded(one_hot::<V>(place, self.wanted, 1.0, 0.0) - level, place, self.units, 0.0);
            // An output that is all but right would otherwise make subnormal numbers, which are slow.
            let error = error.abs().if_less(V::splat(1e-12), V::zero(), error);
            squares = error.mul_add(error, squares);
            *sum = biased.block();
            *delta = (error * slope(level, self.flat_spot) * V::splat(self.rate)).block();
        }
        0.5 * squares.sum()
    }
}
