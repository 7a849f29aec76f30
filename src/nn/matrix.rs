//! A matrix of numbers whose rows are whole blocks of lanes.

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

    /// Gives working space a new shape. What it then holds, in its padding too, is to be written over.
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

    /// Makes working space a matrix of zeros.
    pub fn reset(&mut self, rows: usize, columns: usize) {
        self.reshape(rows, columns);
        self.all_mut().fill(Block::ZERO);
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

    /// Some rows to change, and others to read.
    pub fn two_spans(&mut self, changed: Range<usize>, read: Range<usize>) -> (&mut [Block], &[Block]) {
        let width = self.width();
        let spans =
            [changed, read].map(|rows| if rows.is_empty() { 0..0 } else { rows.start * width..rows.end * width });
        let [changed, read] = self.all_mut().get_disjoint_mut(spans).expect("the two spans lie apart");
        (changed, read)
    }

    /// For each link, adds the row of `terms` that it names second to its own row that it names first.
    pub fn add_rows(&mut self, terms: &Self, links: impl IntoIterator<Item = (usize, usize)>) {
        kernel::rows::add_rows(self.all_mut(), terms.all(), terms.width(), &Vec::from_iter(links));
    }

    /// `self += left × right`.
    #[inline]
    pub fn add_product(&mut self, left: ArrayView2<'_, f32>, right: &Self) {
        kernel::add_product(self.blocks.view_mut(), left, right.blocks.view());
    }

    /// The same for some of its rows, which are as many as the left side has.
    #[inline]
    pub fn add_product_to(&mut self, rows: Range<usize>, left: ArrayView2<'_, f32>, right: &Self) {
        kernel::add_product(self.blocks.slice_axis_mut(Axis(0), Slice::from(rows)), left, right.blocks.view());
    }

    /// `self += leftᵀ × right`: the gradient of a layer, from rows of its inputs and of its deltas.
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

/// The values are little-endian bytes, which are written and read at the speed of a copy.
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
