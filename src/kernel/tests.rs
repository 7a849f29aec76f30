//! Each kernel against a plain loop, on every instruction set.

use std::fmt::Debug;

use super::rows::{dots, gather, scatter};
use super::softmax::{cross_entropy, log_total, strongest};
use super::units::logistic;
use super::{Block, Simd};
use crate::codec;
use crate::nn::Matrix;
use crate::random::Random;

/// Between them, these reach every width of panel and every kind of last block.
pub const COLUMNS: [usize; 11] = [1, 16, 17, 40, 60, 80, 90, 100, 128, 140, 300];

pub fn drawn(rows: usize, columns: usize, random: &mut Random) -> Matrix {
    Matrix::from_fn(rows, columns, |_, _| random.within(2.0))
}

/// What `work` gives, once every instruction set has given the same.
fn agreed<T: PartialEq + Debug>(work: impl Fn() -> T) -> T {
    let portable = Simd::Scalar.scope(&work);
    Simd::available().skip(1).for_each(|simd| assert_eq!(simd.scope(&work), portable, "{simd}"));
    portable
}

/// What `work` makes of a copy, on every instruction set.
pub fn changed<T: Clone + PartialEq + Debug>(start: &T, work: impl Fn(&mut T)) -> T {
    agreed(|| {
        let mut copy = start.clone();
        work(&mut copy);
        copy
    })
}

/// Padding is compared too.
#[track_caller]
pub fn assert_close(got: &Matrix, wanted: &Matrix) {
    for (got, wanted) in Block::flat(got.all()).iter().zip(Block::flat(wanted.all())) {
        assert!((got - wanted).abs() < 1e-5 * wanted.abs().max(1.0), "{got} is not {wanted}");
    }
}

#[test]
fn products_of_every_tile_shape_match_three_nested_loops_to_the_bit() {
    let random = &mut Random::new(1, "product");
    for (rows, columns) in (1..=19).chain([30]).flat_map(|rows| [1, 32, 60, 70, 140].map(|columns| (rows, columns))) {
        let depth = if rows == 9 || rows == 30 { 333 } else { 1 + random.below(20) };
        let [start, left, right] = [(rows, columns), (rows, depth), (depth, columns)].map(|(r, c)| drawn(r, c, random));
        let wanted = Matrix::from_fn(rows, columns, |i, j| {
            (0..depth).fold(start.values(i)[j], |sum, k| left.values(i)[k].mul_add(right.values(k)[j], sum))
        });
        let turned = Matrix::from_fn(depth, rows, |k, i| left.values(i)[k]);
        for left in [left.view(), turned.view().reversed_axes()] {
            let got = changed(&start, |sums| sums.add_product(left, &right));
            assert_eq!(got, wanted, "{rows} × {depth} × {columns}");
        }
    }
}

#[test]
fn a_transpose_leaves_nothing_of_what_was_there() {
    let random = &mut Random::new(1, "transpose");
    for (rows, columns) in COLUMNS.into_iter().zip(COLUMNS.into_iter().rev()) {
        let from = drawn(rows, columns, random);
        let got = changed(&drawn(320, 320, random), |to| from.transpose_into(to));
        assert_eq!(got.all(), Matrix::from_fn(columns, rows, |i, j| from.values(j)[i]).all());
    }
}

#[test]
fn gathering_and_scattering_touch_the_chosen_rows() {
    let random = &mut Random::new(1, "rows");
    let rows = &[4, 0, 2][..];
    for columns in COLUMNS {
        let matrix = drawn(5, columns, random);
        let row = drawn(1, columns, random);
        let got = changed(&row, |sums| gather(sums.all_mut(), row.all(), matrix.all(), rows));
        let sum = |_, j: usize| rows.iter().fold(row.values(0)[j], |sum, &i| sum + matrix.values(i)[j]);
        assert_eq!(got, Matrix::from_fn(1, columns, sum));

        let got = changed(&matrix, |matrix| scatter(matrix.all_mut(), rows, row.all()));
        let added = |i, j: usize| matrix.values(i)[j] + if rows.contains(&i) { row.values(0)[j] } else { 0.0 };
        assert_eq!(got, Matrix::from_fn(5, columns, added));
    }
}

#[test]
fn dot_products_match_a_plain_sum() {
    let random = &mut Random::new(1, "dots");
    for (rows, columns) in (1..).zip(COLUMNS) {
        let matrix = drawn(rows, columns, random);
        let vector = drawn(1, columns, random);
        let got = changed(&Matrix::zeros(1, rows), |sums| {
            dots(sums.values_mut(0), matrix.all(), vector.all());
        });
        let dot =
            |_, i| matrix.values(i).iter().zip(vector.values(0)).map(|(a, b)| f64::from(a * b)).sum::<f64>() as f32;
        assert_close(&got, &Matrix::from_fn(1, rows, dot));
    }
}

#[test]
fn units_follow_their_formulas_and_ignore_padding() {
    let random = &mut Random::new(1, "units");
    for units in COLUMNS {
        // All below the padding's zeros.
        let drawn = drawn(1, units, random);
        let sums = Matrix::from_fn(1, units, |_, j| drawn.values(0)[j] - 3.0);
        let values = sums.values(0);
        let wanted = random.below(units);
        let highest = (0..units).max_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap();
        assert_eq!(agreed(|| strongest(sums.all(), units)), highest);
        assert_eq!(agreed(|| strongest(Matrix::zeros(1, units).all(), units)), 0, "a tie");

        let levels = changed(&sums, |rows| logistic(rows.all_mut(), units));
        assert_close(&levels, &Matrix::from_fn(1, units, |_, j| 1.0 / (1.0 + (-values[j]).exp())));

        let (gradient, (cost, won)) = changed(&(sums.clone(), (0.0, false)), |(sums, result)| {
            *result = cross_entropy(sums.all_mut(), units, wanted, 0.1, 0.5);
        });
        let share = |j: usize| values[j].exp() / values.iter().map(|sum| sum.exp()).sum::<f32>();
        let target = |j| 0.1 / units as f32 + if j == wanted { 0.9 } else { 0.0 };
        assert_close(&gradient, &Matrix::from_fn(1, units, |_, j| 0.5 * (share(j) - target(j))));
        assert!((cost + (0..units).map(|j| target(j) * share(j).ln()).sum::<f32>()).abs() < 1e-4);
        assert_eq!(won, wanted == highest);
        assert!((values[wanted] - agreed(|| log_total(sums.all(), units)) - share(wanted).ln()).abs() < 1e-5);
    }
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
