//! The tape: it holds what a forward pass computes, and plays the operations back for the gradient.
//!
//! An operation computes a matrix from some [`Var`]s, and [records](Tape::record) it with a closure
//! that takes the slope of the loss by that matrix back to them.

use std::cell::OnceCell;
use std::ops::Index;

use super::matrix::Matrix;
use super::pool::Pool;
use super::weights::{Var, Weights};
use crate::kernel::units::add;
use crate::random::Random;

type Backward<'a> = Box<dyn FnOnce(&mut Values<'a>, &mut Matrix, &mut Slopes<'_>) + 'a>;

/// The weights, and what has been computed from them.
pub struct Values<'a> {
    weights: &'a [Matrix],
    computed: Vec<Matrix>,
    /// Of the weights, each made when it is first asked for.
    transposes: Vec<OnceCell<Matrix>>,
    pub pool: &'a Pool,
}

/// The slope of the loss by each weight and value.
pub struct Slopes<'a> {
    weights: &'a mut [Matrix],
    /// Empty where no slope has arrived yet.
    computed: Vec<Matrix>,
    shapes: Vec<(usize, usize)>,
    pool: &'a Pool,
}

/// What only training needs.
pub struct Training {
    /// The share of the units that dropout silences.
    pub dropout: f32,
    pub random: Random,
}

pub struct Tape<'a> {
    pub values: Values<'a>,
    pub training: Option<Training>,
    /// For each computed value.
    backward: Vec<Option<Backward<'a>>>,
    /// The slopes of the loss's terms.
    seeds: Vec<(Var, Matrix)>,
    /// What the network has pointed out, if anyone is looking.
    notes: Option<Vec<(&'static str, Matrix)>>,
}

impl<'a> Tape<'a> {
    pub fn new(weights: &'a Weights, pool: &'a Pool, training: Option<Training>) -> Self {
        let weights = weights.matrices();
        let values = Values { weights, computed: Vec::new(), transposes: vec![OnceCell::new(); weights.len()], pool };
        Self { values, training, backward: Vec::new(), seeds: Vec::new(), notes: None }
    }

    pub fn pool(&self) -> &'a Pool {
        self.values.pool
    }

    /// A value through which no slope goes back.
    pub fn constant(&mut self, value: Matrix) -> Var {
        self.values.computed.push(value);
        self.backward.push(None);
        Var(self.values.weights.len() + self.values.computed.len() - 1)
    }

    /// `backward` is given the slope by this value, which it may write over, and adds to the slopes
    /// of the operation's inputs.
    pub fn record(
        &mut self,
        value: Matrix,
        backward: impl FnOnce(&mut Values<'a>, &mut Matrix, &mut Slopes<'_>, Var) + 'a,
    ) -> Var {
        let var = self.constant(value);
        if self.training.is_some() {
            self.backward.pop();
            self.backward.push(Some(Box::new(move |values, slope, slopes| backward(values, slope, slopes, var))));
        }
        var
    }

    /// Makes a term of the loss known, by its slope with respect to one value.
    pub fn seed(&mut self, var: Var, slope: Matrix) {
        self.seeds.push((var, slope));
    }

    /// Adds the gradient of the loss to `gradient`.
    pub fn backward(mut self, gradient: &mut Weights) {
        let pool = self.pool();
        let first = self.values.weights.len();
        let shapes = self.values.computed.iter().map(|value| (value.rows(), value.columns())).collect();
        let computed = vec![Matrix::default(); self.backward.len()];
        let mut slopes = Slopes { weights: gradient.matrices_mut(), computed, shapes, pool };
        for (var, mut slope) in std::mem::take(&mut self.seeds) {
            slopes.pass(var, &mut slope);
            pool.give_back(slope);
        }
        while let Some(backward) = self.backward.pop() {
            let place = self.backward.len();
            let mut slope = std::mem::take(&mut slopes.computed[place]);
            if let Some(backward) = backward.filter(|_| slope.rows() > 0) {
                backward(&mut self.values, &mut slope, &mut slopes);
            }
            pool.give_back(slope);
            pool.give_back(self.values.take(Var(first + place)));
        }
    }

    /// How many values it holds.
    pub fn len(&self) -> usize {
        self.values.computed.len()
    }

    /// Forgets all but the first so many values.
    pub fn truncate(&mut self, length: usize) {
        self.backward.truncate(length);
        for value in self.values.computed.drain(length..) {
            self.values.pool.give_back(value);
        }
    }

    /// From now on, keeps what the network [notes](Self::note).
    pub fn watch(&mut self) {
        self.notes = Some(Vec::new());
    }

    /// Points out a value that tells how the network works, such as its attention.
    pub fn note(&mut self, name: &'static str, var: Var) {
        if let Some(notes) = &mut self.notes {
            notes.push((name, self.values[var].clone()));
        }
    }

    pub fn take_notes(&mut self) -> Vec<(&'static str, Matrix)> {
        self.notes.as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl Index<Var> for Tape<'_> {
    type Output = Matrix;

    fn index(&self, var: Var) -> &Matrix {
        &self.values[var]
    }
}

impl Values<'_> {
    /// The transpose of a weight.
    pub fn transposed(&self, weight: Var) -> &Matrix {
        self.transposes[weight.0].get_or_init(|| {
            let weight = &self[weight];
            let mut transpose = self.pool.blank(weight.columns(), weight.rows());
            weight.transpose_into(&mut transpose);
            transpose
        })
    }

    /// Takes away a computed value that nothing else will read.
    pub fn take(&mut self, var: Var) -> Matrix {
        std::mem::take(&mut self.computed[var.0 - self.weights.len()])
    }
}

impl Index<Var> for Values<'_> {
    type Output = Matrix;

    fn index(&self, var: Var) -> &Matrix {
        self.weights.get(var.0).unwrap_or_else(|| &self.computed[var.0 - self.weights.len()])
    }
}

impl Drop for Values<'_> {
    fn drop(&mut self) {
        let transposes = self.transposes.drain(..).filter_map(OnceCell::into_inner);
        self.computed.drain(..).chain(transposes).for_each(|matrix| self.pool.give_back(matrix));
    }
}

impl Slopes<'_> {
    /// The slope by a weight or value, to add to.
    pub fn of(&mut self, var: Var) -> &mut Matrix {
        let Some(place) = var.0.checked_sub(self.weights.len()) else { return &mut self.weights[var.0] };
        if self.computed[place].rows() == 0 {
            let (rows, columns) = self.shapes[place];
            self.computed[place] = self.pool.zeros(rows, columns);
        }
        &mut self.computed[place]
    }

    /// Adds a slope that the caller is done with. If it is the first to arrive, it is taken as it is.
    pub fn pass(&mut self, var: Var, slope: &mut Matrix) {
        match var.0.checked_sub(self.weights.len()) {
            Some(place) if self.computed[place].rows() == 0 => self.computed[place] = std::mem::take(slope),
            _ => add(self.of(var).all_mut(), slope.all(), 1.0),
        }
    }
}
