//! Reverse-mode automatic differentiation. The tape holds what a forward pass computes, and runs its
//! operations backwards for the gradient.
//!
//! An operation computes a matrix from some [`Var`]s, and [records](Tape::record) it with a closure
//! that passes the matrix's gradient back to them. "The gradient of x" always means ∂loss/∂x, and a
//! variable that holds it may be named `by_x`.

use std::ops::Index;

use super::matrix::{Matrix, Pool};
use super::weights::{Transposes, Var, Weights};
use crate::kernel::units::add;
use crate::random::Random;

type Backward<'a> = Box<dyn FnOnce(&mut Values<'a>, &mut Matrix, &mut Gradients<'_>) + 'a>;

/// The weights, and what has been computed from them.
pub struct Values<'a> {
    weights: &'a Weights,
    computed: Vec<Matrix>,
    pub pool: &'a Pool,
}

/// The gradient of each weight and computed value.
pub struct Gradients<'a> {
    /// Those of the weights from `first_weight` on. The tape must have used no others.
    weights: Vec<&'a mut Matrix>,
    first_weight: Var,
    first_computed: Var,
    /// Empty where no gradient has arrived yet.
    computed: Vec<Matrix>,
    shapes: Vec<(usize, usize)>,
    is_constant: Vec<bool>,
    pub transposes: &'a Transposes<'a>,
    pool: &'a Pool,
}

/// A tape that has this records its operations, and applies dropout.
pub struct TrainingMode {
    /// The share of the units that dropout silences.
    pub dropout: f32,
    pub random: Random,
}

pub struct Tape<'a> {
    pub values: Values<'a>,
    pub training: Option<TrainingMode>,
    /// Each computed value's backward step. A constant has none.
    backward: Vec<Option<Backward<'a>>>,
    /// The gradients that the backward pass starts from, one for each term of the loss.
    seeds: Vec<(Var, Matrix)>,
    /// The values that the network has [noted](Self::note); `None` unless a trace is being made.
    notes: Option<Vec<(&'static str, Matrix)>>,
}

impl<'a> Tape<'a> {
    pub fn new(weights: &'a Weights, pool: &'a Pool, training: Option<TrainingMode>) -> Self {
        let values = Values { weights, computed: Vec::new(), pool };
        Self { values, training, backward: Vec::new(), seeds: Vec::new(), notes: None }
    }

    pub fn pool(&self) -> &'a Pool {
        self.values.pool
    }

    /// Adds a value that passes no gradient back.
    pub fn constant(&mut self, value: Matrix) -> Var {
        self.values.computed.push(value);
        self.backward.push(None);
        Var(self.values.weights.len() + self.values.computed.len() - 1)
    }

    /// Adds an operation's result. `backward` gets the result's gradient, which it may overwrite, and must
    /// add to the gradients of the operation's inputs. Its last argument names the result.
    pub fn record(
        &mut self,
        value: Matrix,
        backward: impl FnOnce(&mut Values<'a>, &mut Matrix, &mut Gradients<'_>, Var) + 'a,
    ) -> Var {
        let var = self.constant(value);
        if self.training.is_some() {
            self.backward.pop();
            self.backward
                .push(Some(Box::new(move |values, gradient, gradients| backward(values, gradient, gradients, var))));
        }
        var
    }

    /// Adds a term to the loss, given as its gradient with respect to `var`.
    pub fn seed(&mut self, var: Var, gradient: Matrix) {
        self.seeds.push((var, gradient));
    }

    /// Adds the gradient to `totals`, which has a matrix for each weight that was used, from `first_weight` on.
    pub fn backward(mut self, first_weight: Var, totals: Vec<&mut Matrix>, transposes: &Transposes<'_>) {
        let pool = self.pool();
        let first = self.values.weights.len();
        let shapes = self.values.computed.iter().map(|value| (value.rows(), value.columns())).collect();
        let computed = vec![Matrix::default(); self.backward.len()];
        let is_constant = self.backward.iter().map(Option::is_none).collect();
        let mut gradients = Gradients {
            weights: totals,
            first_weight,
            first_computed: Var(first),
            computed,
            shapes,
            is_constant,
            transposes,
            pool,
        };
        for (var, mut gradient) in std::mem::take(&mut self.seeds) {
            gradients.pass(var, &mut gradient);
            pool.give_back(gradient);
        }
        while let Some(backward) = self.backward.pop() {
            let place = self.backward.len();
            let mut gradient = std::mem::take(&mut gradients.computed[place]);
            if let Some(backward) = backward.filter(|_| gradient.rows() > 0) {
                backward(&mut self.values, &mut gradient, &mut gradients);
            }
            pool.give_back(gradient);
            pool.give_back(self.values.take(Var(first + place)));
        }
    }

    /// How many values it holds.
    pub fn len(&self) -> usize {
        self.values.computed.len()
    }

    /// Drops all but the first `length` values.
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

    /// Offers a value to the trace, such as the attention weights.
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
    /// Takes away a computed value that nothing else will read.
    pub fn take(&mut self, var: Var) -> Matrix {
        std::mem::take(&mut self.computed[var.0 - self.weights.len()])
    }
}

impl Index<Var> for Values<'_> {
    type Output = Matrix;

    fn index(&self, var: Var) -> &Matrix {
        match var.0.checked_sub(self.weights.len()) {
            Some(place) => &self.computed[place],
            None => &self.weights[var],
        }
    }
}

impl Drop for Values<'_> {
    fn drop(&mut self) {
        self.computed.drain(..).for_each(|matrix| self.pool.give_back(matrix));
    }
}

impl Gradients<'_> {
    /// A constant's gradient is never read, so an operation need not compute it.
    pub fn is_wanted(&self, var: Var) -> bool {
        var.0.checked_sub(self.first_computed.0).is_none_or(|place| !self.is_constant[place])
    }

    /// The gradient of a weight or value, to add to.
    pub fn of(&mut self, var: Var) -> &mut Matrix {
        let Some(place) = var.0.checked_sub(self.first_computed.0) else {
            return self.weights[var.0 - self.first_weight.0];
        };
        if self.computed[place].rows() == 0 {
            let (rows, columns) = self.shapes[place];
            self.computed[place] = self.pool.zeros(rows, columns);
        }
        &mut self.computed[place]
    }

    /// Adds to the gradient of `var`. The first gradient to arrive is moved and not copied, so the caller
    /// must not read it afterwards.
    pub fn pass(&mut self, var: Var, gradient: &mut Matrix) {
        match var.0.checked_sub(self.first_computed.0) {
            Some(place) if self.computed[place].rows() == 0 => self.computed[place] = std::mem::take(gradient),
            _ => add(self.of(var).all_mut(), gradient.all(), 1.0),
        }
    }
}
