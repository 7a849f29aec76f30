//! A matrix whose rows are padded for the vector kernels, and a pool that reuses matrices' memory.

use std::cell::RefCell;
use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder, Slice};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::kernel::{self, Block, LANES};

const CONTIGUOUS: &str = "a matrix lies in one piece, row after row";

/// Each row is padded to whole blocks. The padding is zero, and the kernels keep it so.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    blocks: Array2<Block>,
    columns: usize,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { blocks: Array2::default((rows, columns.div_ceil(LANES))), columns }
    }

    #[cfg(test)]
    pub fn from_fn(rows: usize, columns: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        for ((row, column), place) in matrix.view_mut().indexed_iter_mut() {
            *place = value(row, column);
        }
        matrix
    }

    /// Changes the shape and keeps the memory. The caller must then overwrite everything, padding included.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        let shape = (rows, columns.div_ceil(LANES));
        self.columns = columns;
        if shape != self.blocks.dim() {
            let (mut blocks, _) = std::mem::take(&mut self.blocks).into_raw_vec_and_offset();
            blocks.resize(blocks.len().max(shape.0 * shape.1), Block::ZERO);
            // The array keeps the blocks past its end, so that growing again need not clear them.
            let flat = Array1::from_vec(blocks).slice_axis_move(Axis(0), Slice::from(..shape.0 * shape.1));
            self.blocks = flat.into_shape_with_order(shape).expect(CONTIGUOUS);
        }
    }

    /// Changes the shape, and fills it with zeros.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.reshape(rows, columns);
        bytemuck::fill_zeroes(self.all_mut());
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.blocks.nrows()
    }

    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The blocks in a row.
    #[inline]
    pub fn width(&self) -> usize {
        self.blocks.ncols()
    }

    #[inline]
    pub fn all(&self) -> &[Block] {
        self.blocks.as_slice().expect(CONTIGUOUS)
    }

    #[inline]
    pub fn all_mut(&mut self) -> &mut [Block] {
        self.blocks.as_slice_mut().expect(CONTIGUOUS)
    }

    #[inline]
    pub fn span(&self, rows: Range<usize>) -> &[Block] {
        &self.all()[rows.start * self.width()..rows.end * self.width()]
    }

    #[inline]
    pub fn span_mut(&mut self, rows: Range<usize>) -> &mut [Block] {
        let width = self.width();
        &mut self.all_mut()[rows.start * width..rows.end * width]
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Block] {
        self.span(row..row + 1)
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [Block] {
        self.span_mut(row..row + 1)
    }

    /// A row without its padding.
    #[inline]
    pub fn values(&self, row: usize) -> &[f32] {
        &Block::flat(self.row(row))[..self.columns]
    }

    #[inline]
    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        let columns = self.columns;
        &mut Block::flat_mut(self.row_mut(row))[..columns]
    }

    /// The numbers, without the padding.
    #[inline]
    pub fn view(&self) -> ArrayView2<'_, f32> {
        self.view_of(0..self.rows())
    }

    #[inline]
    pub fn view_of(&self, rows: Range<usize>) -> ArrayView2<'_, f32> {
        let pitch = if rows.is_empty() { 0 } else { self.width() * LANES };
        let shape = (rows.len(), self.columns).strides((pitch, usize::from(pitch > 0)));
        ArrayView2::from_shape(shape, Block::flat(self.span(rows))).expect(CONTIGUOUS)
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f32> {
        let columns = self.columns;
        let shape = (self.rows(), self.width() * LANES);
        let padded = ArrayViewMut2::from_shape(shape, Block::flat_mut(self.all_mut())).expect(CONTIGUOUS);
        padded.slice_axis_move(Axis(1), Slice::from(..columns))
    }

    /// Some rows, as the right side of a product.
    #[inline]
    pub fn blocks(&self, rows: Range<usize>) -> ArrayView2<'_, Block> {
        self.blocks.slice_axis(Axis(0), Slice::from(rows))
    }

    /// Sets every row to `row`.
    pub fn repeat(&mut self, row: &[Block]) {
        for each in self.all_mut().chunks_exact_mut(row.len()) {
            each.copy_from_slice(row);
        }
    }

    /// Borrows some rows to change and others to read. The ranges must not overlap.
    pub fn two_spans(&mut self, changed: Range<usize>, read: Range<usize>) -> (&mut [Block], &[Block]) {
        let width = self.width();
        let spans =
            [changed, read].map(|rows| if rows.is_empty() { 0..0 } else { rows.start * width..rows.end * width });
        let [changed, read] = self.all_mut().get_disjoint_mut(spans).expect("the two spans lie apart");
        (changed, read)
    }

    /// For each `(to, from)` in `links`, adds row `from` of `terms` to row `to`.
    pub fn add_rows(&mut self, terms: &Self, links: impl IntoIterator<Item = (usize, usize)>) {
        kernel::rows::add_rows(self.all_mut(), terms.all(), terms.width(), &Vec::from_iter(links));
    }

    /// `self += left × right`.
    #[inline]
    pub fn add_product(&mut self, left: ArrayView2<'_, f32>, right: &Self) {
        kernel::add_product(self.blocks.view_mut(), left, right.blocks.view());
    }

    /// `self[rows] += left × right`.
    #[inline]
    pub fn add_product_to(&mut self, rows: Range<usize>, left: ArrayView2<'_, f32>, right: &Self) {
        kernel::add_product(self.blocks.slice_axis_mut(Axis(0), Slice::from(rows)), left, right.blocks.view());
    }

    /// `self += leftᵀ × right`: a weight's gradient, given its layer's inputs and the gradient of its outputs.
    #[inline]
    pub fn add_outer_products(&mut self, left: ArrayView2<'_, f32>, right: ArrayView2<'_, Block>) {
        kernel::add_product(self.blocks.view_mut(), left.reversed_axes(), right);
    }

    pub fn transpose_into(&self, other: &mut Self) {
        other.reshape(self.columns, self.rows());
        let width = other.width();
        kernel::transpose(self.all(), self.width(), other.all_mut(), width);
    }

    pub fn transposed(&self) -> Self {
        let mut other = Self::default();
        self.transpose_into(&mut other);
        other
    }
}

/// The values are little-endian bytes, which are far quicker to write and read than a list of numbers.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    rows: usize,
    columns: usize,
    #[serde(serialize_with = "as_bytes")]
    values: &'a [u8],
}

fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl Serialize for Matrix {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut words = Vec::with_capacity(self.rows() * self.columns);
        for row in 0..self.rows() {
            words.extend(self.values(row).iter().map(|value| value.to_le_bytes()));
        }
        Stored { rows: self.rows(), columns: self.columns, values: words.as_flattened() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { rows, columns, values } = Stored::deserialize(deserializer)?;
        let (words, _) = values.as_chunks();
        if !(1..=u32::MAX as usize).contains(&columns) || rows.checked_mul(columns) != Some(words.len()) {
            return Err(D::Error::custom("a matrix does not have the size that it states"));
        }
        let mut matrix = Self::zeros(rows, columns);
        for (row, words) in words.chunks_exact(columns).enumerate() {
            for (value, &word) in matrix.values_mut(row).iter_mut().zip(words) {
                *value = f32::from_le_bytes(word);
            }
        }
        Ok(matrix)
    }
}

/// Spare matrices, so that each batch reuses the memory of the one before. They are grouped by size, in powers of two.
#[derive(Default)]
pub struct Pool(RefCell<Vec<Vec<Matrix>>>);

fn class(rows: usize, columns: usize) -> usize {
    (rows * columns.div_ceil(LANES)).next_power_of_two().trailing_zeros() as usize
}

impl Pool {
    /// A matrix with old contents. The caller must overwrite everything, padding included.
    pub fn blank(&self, rows: usize, columns: usize) -> Matrix {
        let spare = self.0.borrow_mut().get_mut(class(rows, columns)).and_then(Vec::pop);
        let mut matrix = spare.unwrap_or_default();
        matrix.reshape(rows, columns);
        matrix
    }

    pub fn zeros(&self, rows: usize, columns: usize) -> Matrix {
        let mut matrix = self.blank(rows, columns);
        bytemuck::fill_zeroes(matrix.all_mut());
        matrix
    }

    pub fn copy(&self, original: &Matrix) -> Matrix {
        let mut matrix = self.blank(original.rows(), original.columns());
        matrix.all_mut().copy_from_slice(original.all());
        matrix
    }

    pub fn give_back(&self, matrix: Matrix) {
        if matrix.rows() > 0 {
            let class = class(matrix.rows(), matrix.columns());
            let mut spare = self.0.borrow_mut();
            if spare.len() <= class {
                spare.resize_with(class + 1, Vec::new);
            }
            spare[class].push(matrix);
        }
    }
}
