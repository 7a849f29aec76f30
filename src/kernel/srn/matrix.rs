//! A matrix whose rows are whole blocks.

use std::ops::Range;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Scalars;
use crate::kernel::{Block, LANES};

/// Each row is padded to whole blocks. In weights, the padding is zero and the kernels keep it so.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    blocks: Vec<Block>,
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, blocks: vec![Block::ZERO; rows * columns.div_ceil(LANES)] }
    }

    /// Gives working space a new shape, with whatever values were there before.
    pub fn reshape(&mut self, rows: usize, columns: usize) {
        self.rows = rows;
        self.columns = columns;
        if self.blocks.len() < rows * self.width() {
            self.blocks.resize(rows * self.width(), Block::ZERO);
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The blocks in a row.
    pub fn width(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    pub fn all(&self) -> &[Block] {
        self.span(0..self.rows)
    }

    pub fn all_mut(&mut self) -> &mut [Block] {
        self.span_mut(0..self.rows)
    }

    pub fn span(&self, rows: Range<usize>) -> &[Block] {
        &self.blocks[rows.start * self.width()..rows.end * self.width()]
    }

    pub fn span_mut(&mut self, rows: Range<usize>) -> &mut [Block] {
        let width = self.width();
        &mut self.blocks[rows.start * width..rows.end * width]
    }

    pub fn row(&self, row: usize) -> &[Block] {
        self.span(row..row + 1)
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [Block] {
        self.span_mut(row..row + 1)
    }

    /// A row without its padding.
    pub fn values(&self, row: usize) -> &[f32] {
        &Block::flat(self.row(row))[..self.columns]
    }

    pub fn values_mut(&mut self, row: usize) -> &mut [f32] {
        let columns = self.columns;
        &mut Block::flat_mut(self.row_mut(row))[..columns]
    }

    /// Some rows, as the left side of a product.
    pub fn scalars(&self, rows: Range<usize>) -> Scalars<'_> {
        Scalars::new(self.span(rows), self.columns)
    }

    /// Sets every row to `row`.
    pub fn repeat(&mut self, row: &[Block]) {
        self.all_mut().chunks_exact_mut(row.len()).for_each(|each| each.copy_from_slice(row));
    }

    /// Row after row, without padding.
    pub fn to_vec(&self) -> Vec<f32> {
        (0..self.rows).map(|row| self.values(row)).collect::<Vec<_>>().concat()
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
        let mut words = Vec::with_capacity(self.rows * self.columns);
        for row in 0..self.rows {
            words.extend(self.values(row).iter().map(|value| value.to_le_bytes()));
        }
        Stored { rows: self.rows, columns: self.columns, values: words.as_flattened() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Matrix {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { rows, columns, values } = Stored::deserialize(deserializer)?;
        let (words, _) = values.as_chunks();
        if columns == 0 || rows.checked_mul(columns) != Some(words.len()) {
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
