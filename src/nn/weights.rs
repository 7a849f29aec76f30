//! A network's named weights: declaring, holding and exporting them.

use std::ops::{Index, IndexMut};
use std::sync::{Mutex, OnceLock};

use indexmap::IndexMap;
use ndarray::{ArrayD, ArrayView, Dimension};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};

use super::matrix::{Matrix, Pool};
use crate::cores::locked;
use crate::kernel::units::{add, sum_of_squares};
use crate::kernel::{Block, LANES};
use crate::random::Random;
use crate::symbol::Alphabets;

/// Names a matrix: one of the weights, in the order of their blueprint, or a value on a tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Var(pub usize);

/// How a matrix is filled before training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Init {
    /// Uniform within this distance of zero.
    Within(f32),
    All(f32),
    /// Random orthogonal matrices, one under another.
    Orthogonal,
}

impl Init {
    /// The usual choice for a layer: within ±1/√inputs.
    pub fn for_inputs(inputs: usize) -> Self {
        Self::Within(1.0 / (inputs as f32).sqrt())
    }

    /// Fills one row of a matrix. The rows above it must be filled already.
    pub fn fill(self, matrix: &mut Matrix, row: usize, random: &mut Random) {
        match self {
            Self::Within(spread) => matrix.values_mut(row).fill_with(|| random.within(spread)),
            Self::All(value) => matrix.values_mut(row).fill(value),
            Self::Orthogonal => {
                // Gram–Schmidt.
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
pub struct MatrixSpec {
    pub name: String,
    pub rows: usize,
    pub columns: usize,
    pub init: Init,
}

/// The weights' names and shapes. It lets a net be checked against the limits before any memory is spent.
#[derive(Clone, Debug, Default)]
pub struct Blueprint {
    pub parts: Vec<MatrixSpec>,
}

impl Blueprint {
    pub fn add(&mut self, name: impl ToString, rows: usize, columns: usize, init: Init) -> Var {
        self.parts.push(MatrixSpec { name: name.to_string(), rows, columns, init });
        Var(self.parts.len() - 1)
    }

    /// The number of weights and biases.
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.rows.saturating_mul(part.columns)).fold(0, usize::saturating_add)
    }

    /// The memory that one copy of the weights takes.
    pub fn bytes(&self) -> u64 {
        self.parts.iter().map(|part| matrix_bytes(part.rows, part.columns)).fold(0, u64::saturating_add)
    }
}

pub fn matrix_bytes(rows: usize, columns: usize) -> u64 {
    (rows as u64).saturating_mul(columns.div_ceil(LANES) as u64).saturating_mul(size_of::<Block>() as u64)
}

/// The weights and biases, or anything else that has one number for each of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Weights(IndexMap<String, Matrix>);

impl Weights {
    pub fn zeros(blueprint: &Blueprint) -> Self {
        Self(blueprint.parts.iter().map(|part| (part.name.clone(), Matrix::zeros(part.rows, part.columns))).collect())
    }

    /// Whether weights read from a file have the blueprint's names and shapes.
    pub fn fit(&self, blueprint: &Blueprint) -> bool {
        let own = self.named().map(|(name, matrix)| (name, matrix.rows(), matrix.columns()));
        own.eq(blueprint.parts.iter().map(|part| (part.name.as_str(), part.rows, part.columns)))
    }

    /// The number of matrices.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn named(&self) -> impl Iterator<Item = (&str, &Matrix)> {
        self.0.iter().map(|(name, matrix)| (name.as_str(), matrix))
    }

    pub fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        self.0.values()
    }

    pub fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        self.0.values_mut()
    }

    /// The Euclidean norm of all the numbers.
    pub fn norm(&self) -> f32 {
        self.matrices().map(|matrix| sum_of_squares(matrix.all())).sum::<f32>().sqrt()
    }
}

impl Index<Var> for Weights {
    type Output = Matrix;

    #[inline]
    fn index(&self, var: Var) -> &Matrix {
        &self.0[var.0]
    }
}

impl IndexMut<Var> for Weights {
    #[inline]
    fn index_mut(&mut self, var: Var) -> &mut Matrix {
        &mut self.0[var.0]
    }
}

/// The weights' transposes, which a backward pass multiplies by. Each is made when it is first needed, once for all the
/// parts of a batch.
pub struct Transposes<'a> {
    weights: &'a Weights,
    made: Vec<OnceLock<Matrix>>,
    pool: &'a Mutex<Pool>,
}

impl<'a> Transposes<'a> {
    pub fn new(weights: &'a Weights, pool: &'a Mutex<Pool>) -> Self {
        Self { weights, made: vec![OnceLock::new(); weights.len()], pool }
    }

    pub fn of(&self, weight: Var) -> &Matrix {
        self.made[weight.0].get_or_init(|| {
            let weight = &self.weights[weight];
            let mut transpose = locked(self.pool).blank(weight.columns(), weight.rows());
            weight.transpose_into(&mut transpose);
            transpose
        })
    }
}

impl Drop for Transposes<'_> {
    fn drop(&mut self) {
        let pool = locked(self.pool);
        self.made.drain(..).filter_map(OnceLock::into_inner).for_each(|transpose| pool.give_back(transpose));
    }
}

/// Named arrays and the settings needed to run them, for other programs to use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub tensors: Vec<(String, ArrayD<f32>)>,
    pub settings: Vec<(String, String)>,
}

impl Export {
    /// Each matrix under its own name. A bias is a vector.
    pub fn of(weights: &Weights) -> Self {
        let mut export = Self::default();
        for (name, matrix) in weights.named() {
            if name.ends_with("bias") {
                export.tensor(name, matrix.view().row(0));
            } else {
                export.tensor(name, matrix.view());
            }
        }
        export
    }

    pub fn tensor<D: Dimension>(&mut self, name: &str, values: ArrayView<'_, f32, D>) {
        self.tensors.push((name.to_owned(), values.to_owned().into_dyn()));
    }

    pub fn setting(&mut self, name: &str, value: impl ToString) {
        self.settings.push((name.to_owned(), value.to_string()));
    }

    /// A safetensors file, with the vocabularies and settings as its metadata. The `safetensors` crate is
    /// not used, because it writes the metadata in a different order each time.
    pub fn safetensors(mut self, alphabets: &Alphabets) -> Vec<u8> {
        self.setting("source_symbols", json!(alphabets.source.names()));
        self.setting("target_symbols", json!(alphabets.target.names()));
        let metadata: Map<_, _> = self.settings.into_iter().map(|(key, value)| (key, value.into())).collect();
        let mut header = json!({ "__metadata__": metadata });
        let mut data = Vec::new();
        for (name, values) in self.tensors {
            let start = data.len();
            data.extend(values.iter().flat_map(|value| value.to_le_bytes()));
            header[name] = json!({ "dtype": "F32", "shape": values.shape(), "data_offsets": [start, data.len()] });
        }
        // The padding aligns the numbers, so a reader need not copy them.
        let mut header = header.to_string().into_bytes();
        header.resize(header.len().next_multiple_of(8), b' ');
        [(header.len() as u64).to_le_bytes().to_vec(), header, data].concat()
    }
}
