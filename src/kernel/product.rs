//! Matrix products and transposes.
//!
//! Every sum runs in the order of the rows that it adds, lane by lane, so the size of a register
//! tile can follow the instruction set without changing a bit of the result.

use std::mem::MaybeUninit;

use ndarray::{ArrayView2, ArrayViewMut2};

use super::lanes::{Block, LANES, Lanes};
use super::rows::{Panels, in_panels};
use super::simd::kernel;

/// The terms of a sum that are taken at a time, so that a panel of the right side stays in the
/// first-level cache.
const DEPTH: usize = 160;
/// From this many rows on the left, it pays to copy each panel of the right side to one place: the
/// rows of a wide matrix fall on the same few sets of the cache.
const ROWS_WORTH_PACKING: usize = 24;

kernel! {
    /// `sums += left × right`. The left side is read one number at a time, so it can lie either way round.
    pub fn add_product<V>(sums: ArrayViewMut2<'_, Block>, left: ArrayView2<'_, f32>, right: ArrayView2<'_, Block>) {
        let mut sums = sums;
        let (rows, depth) = left.dim();
        let width = right.ncols();
        assert!(right.nrows() == depth && sums.dim() == (rows, width));
        assert!(width <= 1 || sums.is_empty() || depth == 0 || [sums.strides()[1], right.strides()[1]] == [1, 1]);
        for first in (0..depth).step_by(DEPTH) {
            let mut slab = Slab {
                sums_pitch: sums.strides()[0],
                sums: sums.as_mut_ptr(),
                left: left.as_ptr().wrapping_offset(first as isize * left.strides()[1]),
                left_strides: [left.strides()[0], left.strides()[1]],
                right: right.as_ptr().wrapping_offset(first as isize * right.strides()[0]),
                right_pitch: right.strides()[0],
                rows,
                depth: DEPTH.min(depth - first),
            };
            if const { V::REGISTERS >= 32 } {
                in_panels::<V, 3>(width, &mut slab);
            } else {
                in_panels::<V, 1>(width, &mut slab);
            }
        }
    }
}

/// At most [`DEPTH`] terms of a product whose shapes have been checked. Checking each index again
/// would cost as many instructions as the arithmetic.
struct Slab {
    sums: *mut Block,
    sums_pitch: isize,
    left: *const f32,
    left_strides: [isize; 2],
    right: *const Block,
    right_pitch: isize,
    rows: usize,
    depth: usize,
}

impl Panels for Slab {
    /// Tiles of 8 × 3 blocks fill the 32 registers of AVX-512, and of 6 × 1 the 16 of AVX2.
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let mut right = self.right.wrapping_add(block);
        let mut pitch = self.right_pitch;
        let mut packed = [const { MaybeUninit::<[Block; N]>::uninit() }; DEPTH];
        if self.rows >= ROWS_WORTH_PACKING && pitch % 4 == 0 {
            for (term, row) in packed[..self.depth].iter_mut().enumerate() {
                // SAFETY: the right side has `depth` rows, and the panel lies within each.
                row.write(unsafe { right.offset(term as isize * pitch).cast::<[Block; N]>().read() });
            }
            right = packed.as_ptr().cast();
            pitch = N as isize;
        }
        let tallest = if const { V::REGISTERS >= 32 } { 8 } else { 6 };
        let mut row = 0;
        while row < self.rows {
            // The last two tiles share their rows evenly: a thin one would wait on its own sums.
            let left = self.rows - row;
            let height = if left > tallest && left < 2 * tallest { left.div_ceil(2) } else { left.min(tallest) };
            match height {
                8 if const { V::REGISTERS >= 32 } => self.tile::<V, 8, N>(row, block, right, pitch),
                7 if const { V::REGISTERS >= 32 } => self.tile::<V, 7, N>(row, block, right, pitch),
                6 => self.tile::<V, 6, N>(row, block, right, pitch),
                5 => self.tile::<V, 5, N>(row, block, right, pitch),
                4 => self.tile::<V, 4, N>(row, block, right, pitch),
                3 => self.tile::<V, 3, N>(row, block, right, pitch),
                2 => self.tile::<V, 2, N>(row, block, right, pitch),
                _ => self.tile::<V, 1, N>(row, block, right, pitch),
            }
            row += height;
        }
    }
}

impl Slab {
    /// `M` rows by `N` blocks of the sums, held in registers from the first term to the last.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "counted loops are unrolled, which keeps the tile in registers")]
    fn tile<V: Lanes, const M: usize, const N: usize>(
        &mut self,
        row: usize,
        block: usize,
        mut right: *const Block,
        pitch: isize,
    ) {
        let Self { sums_pitch, left_strides: [down, across], depth, .. } = *self;
        // SAFETY: rows `row..row + M` and blocks `block..block + N` lie within the sums, which are
        // borrowed exclusively; the left side has those rows and `depth` columns; and `right` starts
        // `depth` rows of `N` blocks, `pitch` apart.
        unsafe {
            let sums = self.sums.offset(row as isize * sums_pitch).add(block);
            let mut left = self.left.offset(row as isize * down);
            let mut tile = [[V::zero(); N]; M];
            for i in 0..M {
                for j in 0..N {
                    tile[i][j] = V::load(&*sums.offset(i as isize * sums_pitch).add(j));
                }
            }
            for _ in 0..depth {
                let mut factors = [V::zero(); N];
                for j in 0..N {
                    factors[j] = V::load(&*right.add(j));
                }
                for i in 0..M {
                    let scalar = V::splat(*left.offset(i as isize * down));
                    for j in 0..N {
                        tile[i][j] = scalar.mul_add(factors[j], tile[i][j]);
                    }
                }
                left = left.wrapping_offset(across);
                right = right.wrapping_offset(pitch);
            }
            for i in 0..M {
                for j in 0..N {
                    *sums.offset(i as isize * sums_pitch).add(j) = tile[i][j].block();
                }
            }
        }
    }
}

kernel! {
    /// Makes `to` the transpose of `from`. Their rows are so many blocks wide, and padded with zeros.
    pub fn transpose<V>(from: &[Block], from_width: usize, to: &mut [Block], to_width: usize) {
        for down in 0..to_width {
            for across in 0..from_width {
                let mut square = [V::zero(); LANES];
                for (i, row) in square.iter_mut().enumerate() {
                    *row = V::load(from.get((down * LANES + i) * from_width + across).unwrap_or(&Block::ZERO));
                }
                let square = shuffled(shuffled(shuffled(shuffled(square))));
                for (i, row) in square.iter().enumerate() {
                    if let Some(place) = to.get_mut((across * LANES + i) * to_width + down) {
                        *place = row.block();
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
