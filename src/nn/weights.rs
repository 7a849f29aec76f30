//! A network's named weights, and the blueprint that says what they are before any memory is spent.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::matrix::Matrix;
use crate::kernel::units::{add, sum_of_squares};
use crate::kernel::{Block, LANES};
use crate::random::Random;

/// Names a matrix: one of the weights, in the order of their blueprint, or a value on a tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub usize);

/// How a matrix is filled before training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Uniform within this distance of zero.
    Within(f32),
    All(f32),
    /// Square after square of random orthogonal rows.
    Orthogonal,
}

impl Start {
    /// The usual start for a layer with so many inputs.
    pub fn for_inputs(inputs: usize) -> Self {
        Self::Within(1.0 / (inputs as f32).sqrt())
    }

    /// Fills one row of a matrix, after those above it.
    pub fn fill(self, matrix: &mut Matrix, row: usize, random: &mut Random) {
        match self {
            Self::Within(spread) => matrix.values_mut(row).fill_with(|| random.within(spread)),
            Self::All(value) => matrix.values_mut(row).fill(value),
            Self::Orthogonal => {
                // Gram and Schmidt's way.
                Self::Within(1.0).fill(matrix, row, random);
                for earlier in row - row % matrix.columns()..row {
                    let overlap: f32 = matrix.values(row).iter().zip(matrix.values(earlier)).map(|(a, b)| a * b).sum();
                    let (own, earlier) = matrix.two_spans(row..row + 1, earlier..earlier + 1);
                    add(own, earlier, -overlap);
                }
                let length = sum_of_squares(matrix.row(row)).sqrt().max(f32::EPSILON);
                matrix.values_mut(row).iter_mut().for_each(|value| *value /= length);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Part {
    pub name: String,
    pub rows: usize,
    pub columns: usize,
    pub start: Start,
}

#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    pub parts: Vec<Part>,
}

impl Blueprint {
    pub fn add(&mut self, name: impl ToString, rows: usize, columns: usize, start: Start) -> Var {
        self.parts.push(Part { name: name.to_string(), rows, columns, start });
        Var(self.parts.len() - 1)
    }

    /// The number of weights and biases.
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.rows.saturating_mul(part.columns)).fold(0, usize::saturating_add)
    }

    /// The memory of one copy of them.
    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| matrix_bytes(part.rows, part.columns)).fold(0, u64::saturating_add)
    }
}

pub fn matrix_bytes(rows: usize, columns: usize) -> u64 {
    (rows as u64).saturating_mul(columns.div_ceil(LANES) as u64).saturating_mul(size_of::<Block>() as u64)
}

/// The weights and biases, or anything else that has one number for each of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights {
    names: Vec<String>,
    matrices: Vec<Matrix>,
}

impl Weights {
    pub fn zeros(blueprint: &Blueprint) -> Self {
        blueprint.parts.iter().map(|part| (part.name.clone(), Matrix::zeros(part.rows, part.columns))).collect()
    }

    /// Whether what was read from a file has these names and shapes.
    pub fn fit(&self, blueprint: &Blueprint) -> bool {
        let own = self.named().map(|(name, matrix)| (name, matrix.rows(), matrix.columns()));
        own.eq(blueprint.parts.iter().map(|part| (part.name.as_str(), part.rows, part.columns)))
    }

    pub fn named(&self) -> impl Iterator<Item = (&str, &Matrix)> {
        self.names.iter().map(String::as_str).zip(&self.matrices)
    }

    pub fn matrices(&self) -> &[Matrix] {
        &self.matrices
    }

    pub fn matrices_mut(&mut self) -> &mut [Matrix] {
        &mut self.matrices
    }

    /// The Euclidean norm of all the numbers.
    pub fn norm(&self) -> f32 {
        self.matrices.iter().map(|matrix| sum_of_squares(matrix.all())).sum::<f32>().sqrt()
    }
}

impl FromIterator<(String, Matrix)> for Weights {
    fn from_iter<I: IntoIterator<Item = (String, Matrix)>>(named: I) -> Self {
        let (names, matrices) = named.into_iter().unzip();
        Self { names, matrices }
    }
}

impl Index<Var> for Weights {
    type Output = Matrix;

    #[inline]
    fn index(&self, var: Var) -> &Matrix {
        &self.matrices[var.0]
    }
}

impl IndexMut<Var> for Weights {
    #[inline]
    fn index_mut(&mut self, var: Var) -> &mut Matrix {
        &mut self.matrices[var.0]
    }
}

/// They are stored as a map from name to matrix, in order.
impl Serialize for Weights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(&self.matrices))
    }
}

impl<'de> Deserialize<'de> for Weights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;

        impl<'de> Visitor<'de> for InOrder {
            type Value = Weights;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("named matrices")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Weights, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }

        deserializer.deserialize_map(InOrder)
    }
}
