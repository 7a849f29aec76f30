//! Back-propagation after every word. Its time goes on moving weights through the cache, so each
//! matrix is changed and multiplied in one pass.

use crate::kernel::rows::{Panels, in_wide_panels, load, store};
use crate::kernel::units::{logistic_derivative, one_hot, padded};
use crate::kernel::{Block, Lanes, kernel};

/// Rows of weights and, with momentum, their previous moves.
pub struct Layer<'a> {
    pub weights: &'a mut [Block],
    pub moves: Option<&'a mut [Block]>,
    pub momentum: f32,
}

/// Moves row i by `factors[i] * change`, and adds it to `sums` times `inputs[i]`: as it has become
/// if `MOVED`, and otherwise as it was.
pub struct Sweep<'a, const MOVED: bool> {
    pub layer: Layer<'a>,
    pub factors: &'a [f32],
    pub change: &'a [Block],
    pub inputs: &'a [f32],
    pub sums: &'a mut [Block],
}

kernel! {
    pub fn move_then_sum<V>(sweep: Sweep<'_, true>) {
        in_wide_panels::<V>(sweep.sums.len(), &mut { sweep });
    }

    pub fn sum_then_move<V>(sweep: Sweep<'_, false>) {
        in_wide_panels::<V>(sweep.sums.len(), &mut { sweep });
    }

    /// Moves a layer of one row by `change`.
    pub fn move_row<V>(layer: Layer<'_>, change: &[Block]) {
        let Layer { weights, mut moves, momentum } = layer;
        for (place, (weight, change)) in weights.iter_mut().zip(change).enumerate() {
            let mut change = V::load(change);
            if let Some(moves) = &mut moves {
                change = V::load(&moves[place]).mul_add(V::splat(momentum), change);
                moves[place] = change.block();
            }
            *weight = (V::load(weight) + change).block();
        }
    }

    /// Half the squared error of logistic outputs against a one-hot target, which is past the units if
    /// it is not among them. Adds the bias to the sums, and gives each unit's delta times `rate`.
    pub fn squared_error<V>(
        sums: &mut [Block],
        bias: &[Block],
        deltas: &mut [Block],
        units: usize,
        wanted: usize,
        flat_spot: f32,
        rate: f32,
    ) -> f32 {
        let mut squares = V::zero();
        for (place, ((sum, bias), delta)) in sums.iter_mut().zip(bias).zip(deltas).enumerate() {
            let biased = V::load(sum) + V::load(bias);
            let level = biased.logistic();
            let error = padded(one_hot::<V>(place, wanted, 1.0, 0.0) - level, place, units, 0.0);
            // An output that is all but right would otherwise make subnormal numbers, which are slow.
            let error = error.abs().if_less(V::splat(1e-12), V::zero(), error);
            squares = error.mul_add(error, squares);
            *sum = biased.block();
            *delta = (error * logistic_derivative(level, flat_spot) * V::splat(rate)).block();
        }
        0.5 * squares.sum()
    }
}

impl<const MOVED: bool> Panels for Sweep<'_, MOVED> {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tests::{COLUMNS, assert_close, changed, drawn};
    use crate::nn::Matrix;
    use crate::random::Random;

    #[test]
    fn one_pass_moves_the_rows_and_sums_them() {
        let random = &mut Random::new(1, "pass");
        for (columns, momentum) in COLUMNS.into_iter().flat_map(|columns| [(columns, 0.0), (columns, 0.5)]) {
            let start = [7, 7, 1].map(|rows| drawn(rows, columns, random));
            let scalars = drawn(2, 7, random);
            let change = drawn(1, columns, random);
            let factors = scalars.values(0);
            let inputs = scalars.values(1);
            let step = |i: usize, j: usize| factors[i] * change.values(0)[j] + momentum * start[1].values(i)[j];
            let moved = Matrix::from_fn(7, columns, |i, j| start[0].values(i)[j] + step(i, j));
            for after in [false, true] {
                let [weights, moves, sums] = changed(&start, |[weights, moves, sums]| {
                    let moves = (momentum > 0.0).then(|| moves.all_mut());
                    let layer = Layer { weights: weights.all_mut(), moves, momentum };
                    let change = change.all();
                    match after {
                        true => move_then_sum(Sweep { layer, factors, change, inputs, sums: sums.all_mut() }),
                        false => sum_then_move(Sweep { layer, factors, change, inputs, sums: sums.all_mut() }),
                    }
                });
                let read = if after { &moved } else { &start[0] };
                let sum =
                    |_, j: usize| (0..7).fold(start[2].values(0)[j], |sum, i| sum + inputs[i] * read.values(i)[j]);
                assert_close(&weights, &moved);
                assert_close(&sums, &Matrix::from_fn(1, columns, sum));
                assert_close(
                    &moves,
                    &if momentum > 0.0 { Matrix::from_fn(7, columns, step) } else { start[1].clone() },
                );
            }
        }
    }
}
