//! Work on whole rows, a panel of columns at a time. One-hot inputs need no product: they pick rows.

use super::lanes::{Block, Lanes};
use super::simd::kernel;

/// Work that keeps a few blocks of a row in registers while it goes down a matrix.
pub trait Panels {
    /// Does the `N` blocks from `block` on.
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize);
}

/// Covers `width` blocks with the fewest panels of at most `WIDEST`, of nearly equal widths.
#[inline(always)]
pub(super) fn in_panels<V: Lanes, const WIDEST: usize>(width: usize, work: &mut impl Panels) {
    let mut block = 0;
    while block < width {
        let left = width - block;
        let blocks = if left > WIDEST && left < 2 * WIDEST { left.div_ceil(2) } else { left.min(WIDEST) };
        match blocks {
            9 if const { WIDEST >= 9 } => work.panel::<V, 9>(block),
            8 if const { WIDEST >= 8 } => work.panel::<V, 8>(block),
            7 if const { WIDEST >= 7 } => work.panel::<V, 7>(block),
            6 if const { WIDEST >= 6 } => work.panel::<V, 6>(block),
            5 if const { WIDEST >= 5 } => work.panel::<V, 5>(block),
            4 if const { WIDEST >= 4 } => work.panel::<V, 4>(block),
            3 if const { WIDEST >= 3 } => work.panel::<V, 3>(block),
            2 if const { WIDEST >= 2 } => work.panel::<V, 2>(block),
            _ => work.panel::<V, 1>(block),
        }
        block += blocks;
    }
}

/// Panels as wide as leaves room for two of them in registers.
#[inline(always)]
pub fn in_wide_panels<V: Lanes>(width: usize, work: &mut impl Panels) {
    if const { V::REGISTERS >= 32 } { in_panels::<V, 9>(width, work) } else { in_panels::<V, 3>(width, work) }
}

#[inline(always)]
pub fn load<V: Lanes, const N: usize>(blocks: &[Block]) -> [V; N] {
    let mut values = [V::zero(); N];
    let blocks = &blocks[..N];
    for j in 0..N {
        values[j] = V::load(&blocks[j]);
    }
    values
}

#[inline(always)]
pub fn store<V: Lanes, const N: usize>(values: [V; N], blocks: &mut [Block]) {
    let blocks = &mut blocks[..N];
    for j in 0..N {
        blocks[j] = values[j].block();
    }
}

kernel! {
    /// `sums = bias +` the chosen rows of the matrix.
    pub fn gather<V>(sums: &mut [Block], bias: &[Block], matrix: &[Block], rows: &[usize]) {
        in_wide_panels::<V>(sums.len(), &mut Gather { sums, bias, matrix, rows });
    }

    /// Adds `change` to each of the chosen rows of the matrix.
    pub fn scatter<V>(matrix: &mut [Block], rows: &[usize], change: &[Block]) {
        in_wide_panels::<V>(change.len(), &mut Scatter { matrix, rows, change });
    }

    /// For each `(to, from)` in `links`, adds row `from` of `terms` to row `to` of `sums`.
    pub fn add_rows<V>(sums: &mut [Block], terms: &[Block], width: usize, links: &[(usize, usize)]) {
        for &(to, from) in links {
            for (sum, term) in sums[to * width..][..width].iter_mut().zip(&terms[from * width..]) {
                *sum = (V::load(sum) + V::load(term)).block();
            }
        }
    }

    /// `sums[i] =` row i `· vector`.
    pub fn dots<V>(sums: &mut [f32], rows: &[Block], vector: &[Block]) {
        let width = vector.len();
        let (fours, rest) = sums.as_chunks_mut::<4>();
        let (early, late) = rows.split_at(fours.len() * 4 * width);
        for (place, sums) in fours.iter_mut().enumerate() {
            *sums = some_dots::<V, 4>(&early[place * 4 * width..], vector);
        }
        for (place, sum) in rest.iter_mut().enumerate() {
            [*sum] = some_dots::<V, 1>(&late[place * width..], vector);
        }
    }

    /// Adds every row of the matrix to `total`.
    pub fn sum_rows<V>(total: &mut [Block], matrix: &[Block]) {
        for row in matrix.chunks_exact(total.len()) {
            for (sum, term) in total.iter_mut().zip(row) {
                *sum = (V::load(sum) + V::load(term)).block();
            }
        }
    }
}

#[inline(always)]
fn some_dots<V: Lanes, const M: usize>(rows: &[Block], vector: &[Block]) -> [f32; M] {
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

struct Gather<'a> {
    sums: &'a mut [Block],
    bias: &'a [Block],
    matrix: &'a [Block],
    rows: &'a [usize],
}

impl Panels for Gather<'_> {
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let width = self.sums.len();
        let mut sums = load::<V, N>(&self.bias[block..]);
        for &row in self.rows {
            let terms = load::<V, N>(&self.matrix[row * width + block..]);
            for j in 0..N {
                sums[j] = sums[j] + terms[j];
            }
        }
        store(sums, &mut self.sums[block..]);
    }
}

struct Scatter<'a> {
    matrix: &'a mut [Block],
    rows: &'a [usize],
    change: &'a [Block],
}

impl Panels for Scatter<'_> {
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let width = self.change.len();
        let change = load::<V, N>(&self.change[block..]);
        for &row in self.rows {
            let blocks = &mut self.matrix[row * width + block..][..N];
            for j in 0..N {
                blocks[j] = (V::load(&blocks[j]) + change[j]).block();
            }
        }
    }
}
