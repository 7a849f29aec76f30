//! Matrix products and transposes.

use super::Matrix;
use super::rows::{Panels, in_panels};
use crate::kernel::{Block, Kernel, LANES, Lanes};

/// The terms of a sum that are taken at a time, so that a panel of the right side stays in the
/// first-level cache.
const DEPTH: usize = 160;

/// The left side of a product, which is read one number at a time and so can lie either way round.
#[derive(Clone, Copy)]
pub struct Scalars<'a> {
    /// Holds `row * row_stride + column * column_stride` for every row and column.
    values: &'a [f32],
    rows: usize,
    columns: usize,
    row_stride: usize,
    column_stride: usize,
}

impl<'a> Scalars<'a> {
    /// From padded rows of this many columns.
    pub fn new(blocks: &'a [Block], columns: usize) -> Self {
        let values = Block::flat(blocks);
        let row_stride = columns.next_multiple_of(LANES);
        Self { values, rows: values.len() / row_stride, columns, row_stride, column_stride: 1 }
    }

    /// One row of ones: multiplying by it sums the rows of the right side.
    pub fn ones(columns: usize) -> Self {
        Self { values: &[1.0], rows: 1, columns, row_stride: 0, column_stride: 0 }
    }

    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_stride, column_stride } = self;
        Self { values, rows: columns, columns: rows, row_stride: column_stride, column_stride: row_stride }
    }
}

/// `sums += left × right`.
pub struct AddProduct<'a> {
    pub sums: &'a mut [Block],
    pub left: Scalars<'a>,
    pub right: &'a [Block],
}

impl Kernel for AddProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { sums, left, right } = self;
        let width = right.len() / left.columns;
        assert!(right.len() == left.columns * width && sums.len() == left.rows * width);
        for first in (0..left.columns).step_by(DEPTH) {
            let depth = DEPTH.min(left.columns - first);
            let left = Scalars { values: &left.values[first * left.column_stride..], columns: depth, ..left };
            let mut slab = Slab { sums, left, right: &right[first * width..][..depth * width], width };
            if const { V::REGISTERS >= 32 } {
                in_panels::<V, 3>(width, &mut slab);
            } else {
                in_panels::<V, 1>(width, &mut slab);
            }
        }
    }
}

/// A product whose sizes have been checked.
struct Slab<'a> {
    sums: &'a mut [Block],
    left: Scalars<'a>,
    right: &'a [Block],
    width: usize,
}

impl Panels for Slab<'_> {
    /// Tiles of 8 × 3 blocks fill the 32 registers of AVX-512, and of 6 × 1 the 16 of AVX2.
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let tallest = if const { V::REGISTERS >= 32 } { 8 } else { 6 };
        let mut row = 0;
        while row < self.left.rows {
            // The last two tiles share their rows evenly: a thin one would wait on its own sums.
            let left = self.left.rows - row;
            let height = if left > tallest && left < 2 * tallest { left.div_ceil(2) } else { left.min(tallest) };
            match height {
                8 if const { V::REGISTERS >= 32 } => self.tile::<V, 8, N>(row, block),
                7 if const { V::REGISTERS >= 32 } => self.tile::<V, 7, N>(row, block),
                6 => self.tile::<V, 6, N>(row, block),
                5 => self.tile::<V, 5, N>(row, block),
                4 => self.tile::<V, 4, N>(row, block),
                3 => self.tile::<V, 3, N>(row, block),
                2 => self.tile::<V, 2, N>(row, block),
                _ => self.tile::<V, 1, N>(row, block),
            }
            row += height;
        }
    }
}

impl Slab<'_> {
    /// `M` rows by `N` blocks of the sums, held in registers from the first term to the last.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops are unrolled, which keeps the tile in registers")]
    fn tile<V: Lanes, const M: usize, const N: usize>(&mut self, row: usize, block: usize) {
        let Self { left, right, width, .. } = *self;
        assert!(row + M <= left.rows && block + N <= width);
        let mut tile = [[V::zero(); N]; M];
        for i in 0..M {
            let sums = &self.sums[(row + i) * width + block..][..N];
            for j in 0..N {
                tile[i][j] = V::load(&sums[j]);
            }
        }
        for term in 0..left.columns {
            let mut factors = [V::zero(); N];
            for j in 0..N {
                // SAFETY: `right` has `left.columns` rows of `width` blocks. Checking each index
                // would cost as many instructions as the arithmetic.
                factors[j] = V::load(unsafe { right.get_unchecked(term * width + block + j) });
            }
            for i in 0..M {
                let place = (row + i) * left.row_stride + term * left.column_stride;
                // SAFETY: the row and the column are within `left`, whose values hold them all.
                let scalar = V::splat(unsafe { *left.values.get_unchecked(place) });
                for j in 0..N {
                    tile[i][j] = scalar.mul_add(factors[j], tile[i][j]);
                }
            }
        }
        for i in 0..M {
            let sums = &mut self.sums[(row + i) * width + block..][..N];
            for j in 0..N {
                sums[j] = tile[i][j].block();
            }
        }
    }
}

/// Makes `to` the transpose of `from`.
pub struct Transpose<'a> {
    pub from: &'a Matrix,
    pub to: &'a mut Matrix,
}

impl Kernel for Transpose<'_> {
    type Output = ();

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops are unrolled, which keeps the square in registers")]
    fn run<V: Lanes>(self) {
        let Self { from, to } = self;
        to.reshape(from.columns(), from.rows());
        let from_width = from.width();
        let to_width = to.width();
        let from = from.all();
        let to = to.all_mut();
        for down in 0..to_width {
            for across in 0..from_width {
                let mut square = [V::zero(); LANES];
                for i in 0..LANES {
                    square[i] = V::load(from.get((down * LANES + i) * from_width + across).unwrap_or(&Block::ZERO));
                }
                let square = shuffled(shuffled(shuffled(shuffled(square))));
                for i in 0..LANES {
                    if let Some(place) = to.get_mut((across * LANES + i) * to_width + down) {
                        *place = square[i].block();
                    }
                }
            }
        }
    }
}

/// A perfect shuffle of 256 numbers. Four of them transpose the square.
#[inline(always)]
fn shuffled<V: Lanes>(square: [V; LANES]) -> [V; LANES] {
    let mut result = [V::zero(); LANES];
    for i in 0..LANES / 2 {
        [result[2 * i], result[2 * i + 1]] = square[i].interleave(square[i + LANES / 2]);
    }
    result
}
