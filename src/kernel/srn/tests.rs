//! Each kernel against a plain loop, on every instruction set.

use std::fmt::Debug;

use super::*;
use crate::codec;
use crate::kernel::{Block, Simd, dispatch};
use crate::random::Random;

/// Between them, these reach every width of panel and every kind of last block.
const COLUMNS: [usize; 11] = [1, 16, 17, 40, 60, 80, 90, 100, 128, 140, 300];

fn drawn(rows: usize, columns: usize, random: &mut Random) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns);
    (0..rows).for_each(|row| matrix.values_mut(row).fill_with(|| random.within(2.0)));
    matrix
}

fn tabulated(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Matrix {
    let mut matrix = Matrix::zeros(rows, columns);
    for row in 0..rows {
        matrix.values_mut(row).iter_mut().enumerate().for_each(|(column, place)| *place = value(row, column));
    }
    matrix
}

/// What `work` gives, once every instruction set has given the same.
fn agreed<T: PartialEq + Debug>(work: impl Fn() -> T) -> T {
    let portable = Simd::Scalar.scope(&work);
    Simd::available().skip(1).for_each(|simd| assert_eq!(simd.scope(&work), portable, "{simd}"));
    portable
}

/// What `work` makes of a copy, on every instruction set.
fn changed<T: Clone + PartialEq + Debug>(start: &T, work: impl Fn(&mut T)) -> T {
    agreed(|| {
        let mut copy = start.clone();
        work(&mut copy);
        copy
    })
}

/// Padding is compared too.
#[track_caller]
fn assert_close(got: &Matrix, wanted: &Matrix) {
    for (got, wanted) in Block::flat(got.all()).iter().zip(Block::flat(wanted.all())) {
        assert!((got - wanted).abs() < 1e-5 * wanted.abs().max(1.0), "{got} is not {wanted}");
    }
}

#[test]
fn products_of_every_tile_shape_match_three_nested_loops_to_the_bit() {
    let random = &mut Random::new(1, "product");
    for (rows, columns) in (1..=19).flat_map(|rows| [1, 32, 60, 70, 140].map(|columns| (rows, columns))) {
        let depth = if rows == 9 { 333 } else { 1 + random.below(20) };
        let [start, left, right] = [(rows, columns), (rows, depth), (depth, columns)].map(|(r, c)| drawn(r, c, random));
        let wanted = tabulated(rows, columns, |i, j| {
            (0..depth).fold(start.values(i)[j], |sum, k| left.values(i)[k].mul_add(right.values(k)[j], sum))
        });
        let turned = tabulated(depth, rows, |k, i| left.values(i)[k]);
        for left in [left.scalars(0..rows), turned.scalars(0..depth).transposed()] {
            let got = changed(&start, |sums| dispatch(AddProduct { sums: sums.all_mut(), left, right: right.all() }));
            assert_eq!(got, wanted, "{rows} × {depth} × {columns}");
        }
    }
}

#[test]
fn a_transpose_leaves_nothing_of_what_was_there() {
    let random = &mut Random::new(1, "transpose");
    for (rows, columns) in COLUMNS.into_iter().zip(COLUMNS.into_iter().rev()) {
        let from = drawn(rows, columns, random);
        let got = changed(&drawn(320, 320, random), |to| dispatch(Transpose { from: &from, to }));
        assert_eq!(got.all(), tabulated(columns, rows, |i, j| from.values(j)[i]).all());
    }
}

#[test]
fn gathering_and_scattering_touch_the_chosen_rows() {
    let random = &mut Random::new(1, "rows");
    let rows = &[4, 0, 2][..];
    for columns in COLUMNS {
        let matrix = drawn(5, columns, random);
        let row = drawn(1, columns, random);
        let got =
            changed(&row, |sums| dispatch(Gather { sums: sums.all_mut(), bias: row.all(), matrix: &matrix, rows }));
        let sum = |_, j: usize| rows.iter().fold(row.values(0)[j], |sum, &i| sum + matrix.values(i)[j]);
        assert_eq!(got, tabulated(1, columns, sum));

        let got = changed(&matrix, |matrix| dispatch(Scatter { matrix, rows, change: row.all() }));
        let added = |i, j: usize| matrix.values(i)[j] + if rows.contains(&i) { row.values(0)[j] } else { 0.0 };
        assert_eq!(got, tabulated(5, columns, added));
    }
}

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
        let moved = tabulated(7, columns, |i, j| start[0].values(i)[j] + step(i, j));
        for after in [false, true] {
            let [weights, moves, sums] = changed(&start, |[weights, moves, sums]| {
                let moves = (momentum > 0.0).then(|| moves.all_mut());
                let layer = Layer { weights: weights.all_mut(), moves, momentum };
                let change = change.all();
                match after {
                    true => dispatch(MoveAndSum::<true> { layer, factors, change, inputs, sums: sums.all_mut() }),
                    false => dispatch(MoveAndSum::<false> { layer, factors, change, inputs, sums: sums.all_mut() }),
                }
            });
            let read = if after { &moved } else { &start[0] };
            let sum = |_, j: usize| (0..7).fold(start[2].values(0)[j], |sum, i| sum + inputs[i] * read.values(i)[j]);
            assert_close(&weights, &moved);
            assert_close(&sums, &tabulated(1, columns, sum));
            assert_close(&moves, &if momentum > 0.0 { tabulated(7, columns, step) } else { start[1].clone() });
        }
    }
}

#[test]
fn dot_products_match_a_plain_sum() {
    let random = &mut Random::new(1, "dots");
    for (rows, columns) in (1..).zip(COLUMNS) {
        let matrix = drawn(rows, columns, random);
        let vector = drawn(1, columns, random);
        let got = changed(&Matrix::zeros(1, rows), |sums| {
            dispatch(Dots { sums: sums.values_mut(0), rows: matrix.all(), vector: vector.all() });
        });
        let dot =
            |_, i| matrix.values(i).iter().zip(vector.values(0)).map(|(a, b)| f64::from(a * b)).sum::<f64>() as f32;
        assert_close(&got, &tabulated(1, rows, dot));
    }
}

#[test]
fn units_follow_their_formulas_and_ignore_padding() {
    let random = &mut Random::new(1, "units");
    for units in COLUMNS {
        // All below the padding's zeros.
        let drawn = drawn(1, units, random);
        let sums = tabulated(1, units, |_, j| drawn.values(0)[j] - 3.0);
        let values = sums.values(0);
        let wanted = random.below(units);
        let strongest = (0..units).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap();
        assert_eq!(agreed(|| dispatch(Strongest { sums: sums.all(), units })), strongest);
        assert_eq!(agreed(|| dispatch(Strongest { sums: Matrix::zeros(1, units).all(), units })), 0, "a tie");

        let levels = changed(&sums, |rows| dispatch(Logistic { rows: rows.all_mut(), units }));
        assert_close(&levels, &tabulated(1, units, |_, j| 1.0 / (1.0 + (-values[j]).exp())));

        let (gradient, (cost, won)) = changed(&(sums.clone(), (0.0, false)), |(sums, result)| {
            *result = dispatch(CrossEntropy { sums: sums.all_mut(), units, wanted, smoothing: 0.1, scale: 0.5 });
        });
        let share = |j: usize| values[j].exp() / values.iter().map(|sum| sum.exp()).sum::<f32>();
        let target = |j| 0.1 / units as f32 + if j == wanted { 0.9 } else { 0.0 };
        assert_close(&gradient, &tabulated(1, units, |_, j| 0.5 * (share(j) - target(j))));
        assert!((cost + (0..units).map(|j| target(j) * share(j).ln()).sum::<f32>()).abs() < 1e-4);
        assert_eq!(won, wanted == strongest);
    }
}

#[test]
fn coasting_is_adam_without_a_gradient() {
    let random = &mut Random::new(1, "adam");
    let [weights, first, roots] = [(); 3].map(|()| drawn(3, 140, random));
    let start = [weights, first, tabulated(3, 140, |i, j| 0.1 + roots.values(i)[j].abs())];
    let betas = [0.8f32, 0.95];
    let update = Update { keep: 0.99, push: 0.03, root: 1.1, epsilon: 1e-3, pull: 0.01 };
    let stepped = changed(&start, |all| {
        for _ in 0..5 {
            let [weights, first, second] = all.each_mut().map(Matrix::all_mut);
            let mut zeros = Matrix::zeros(3, 140);
            dispatch(AdamStep { weights, first, second, gradient: zeros.all_mut(), scale: 1.0, betas, update });
        }
    });
    let faded = |age| Update { push: 0.03 * betas[0].powi(age), root: 1.1 * betas[1].powi(age).sqrt(), ..update };
    let coasted = changed(&start, |all| {
        let [weights, first, second] = all.each_mut().map(Matrix::all_mut);
        dispatch(AdamCoast { weights, first, second, updates: &[1, 2, 3, 4, 5].map(faded) });
        assert!(dispatch(FadeMoments { first, second, factors: betas.map(|beta| beta.powi(5)) }));
    });
    coasted.iter().zip(&stepped).for_each(|(got, wanted)| assert_close(got, wanted));
}

#[test]
fn a_matrix_reads_back_and_a_short_one_is_refused() {
    let matrix = drawn(3, 17, &mut Random::new(1, "stored"));
    let mut bytes = codec::encode(&matrix);
    assert_eq!(codec::decode::<Matrix>(&bytes).unwrap(), matrix);
    let rows = bytes.iter().position(|&byte| byte == 3).unwrap();
    bytes[rows] = 4;
    assert!(codec::decode::<Matrix>(&bytes).unwrap_err().to_string().contains("size"));
}
