//! The tape's operations that have no weights of their own.

use super::tape::Tape;
use super::weights::Var;
use crate::kernel::softmax::cross_entropy;
use crate::kernel::units::{add, add_products, multiply, rectify, tanh, through_rectifier, through_tanh};
use crate::kernel::{Block, LANES};

/// Dropout draws this many masks and picks one for each block, which is cheaper than a draw for each unit.
const MASKS: usize = 64;

impl Tape<'_> {
    pub fn add(&mut self, a: Var, b: Var) -> Var {
        let mut sum = self.pool().copy(&self[a]);
        add(sum.all_mut(), self[b].all(), 1.0);
        self.record(sum, move |values, gradient, gradients, _| {
            let mut copy = values.pool.copy(gradient);
            gradients.pass(a, &mut copy);
            gradients.pass(b, gradient);
            values.pool.give_back(copy);
        })
    }

    /// Element by element.
    pub fn multiply(&mut self, a: Var, b: Var) -> Var {
        let mut product = self.pool().zeros(self[a].rows(), self[a].columns());
        add_products(product.all_mut(), self[a].all(), self[b].all());
        self.record(product, move |values, gradient, gradients, _| {
            add_products(gradients.of(a).all_mut(), gradient.all(), values[b].all());
            add_products(gradients.of(b).all_mut(), gradient.all(), values[a].all());
        })
    }

    /// `factor` × `x` + `offset`, for each element.
    pub fn affine(&mut self, x: Var, factor: f32, offset: f32) -> Var {
        let mut y = self.pool().zeros(self[x].rows(), self[x].columns());
        (0..y.rows()).for_each(|row| y.values_mut(row).fill(offset));
        add(y.all_mut(), self[x].all(), factor);
        self.record(y, move |_, gradient, gradients, _| add(gradients.of(x).all_mut(), gradient.all(), factor))
    }

    /// (1 − `share`) × `a` + `share` × `b`.
    pub fn mix(&mut self, a: Var, b: Var, share: f32) -> Var {
        let terms = [(a, 1.0 - share), (b, share)];
        let mut sum = self.pool().zeros(self[a].rows(), self[a].columns());
        terms.iter().for_each(|&(term, factor)| add(sum.all_mut(), self[term].all(), factor));
        self.record(sum, move |_, gradient, gradients, _| {
            terms.iter().for_each(|&(term, factor)| add(gradients.of(term).all_mut(), gradient.all(), factor));
        })
    }

    pub fn tanh(&mut self, x: Var) -> Var {
        self.activate(x, tanh, through_tanh)
    }

    pub fn relu(&mut self, x: Var) -> Var {
        self.activate(x, rectify, through_rectifier)
    }

    fn activate(&mut self, x: Var, forward: fn(&mut [Block]), backward: fn(&mut [Block], &[Block])) -> Var {
        let mut levels = self.pool().copy(&self[x]);
        forward(levels.all_mut());
        self.record(levels, move |values, gradient, gradients, levels| {
            backward(gradient.all_mut(), values[levels].all());
            gradients.pass(x, gradient);
        })
    }

    /// While training, silences a share of the units and scales up the rest.
    pub fn dropout(&mut self, x: Var) -> Var {
        let pool = self.pool();
        let Some(training) = self.training.as_mut().filter(|training| training.dropout > 0.0) else { return x };
        let kept = 1.0 / (1.0 - training.dropout);
        let masks = [(); MASKS]
            .map(|()| Block([(); LANES].map(|()| if training.random.unit() < training.dropout { 0.0 } else { kept })));
        let mut dropped = pool.copy(&self.values[x]);
        let mut choices = Vec::with_capacity(dropped.all().len() + 4);
        while choices.len() < dropped.all().len() {
            choices.extend(training.random.word().to_le_bytes().map(|byte| byte % MASKS as u8));
        }
        multiply(dropped.all_mut(), &masks, &choices);
        self.record(dropped, move |_, gradient, gradients, _| {
            multiply(gradient.all_mut(), &masks, &choices);
            gradients.pass(x, gradient);
        })
    }

    /// These rows of a matrix, in this order.
    pub fn pick(&mut self, x: Var, rows: Vec<usize>) -> Var {
        self.sum_rows(x, rows.len(), rows.into_iter().enumerate().collect())
    }

    /// Starts from `rows` rows of zeros. For each `(to, from)` in `links`, adds row `from` of `x` to row `to`.
    pub fn sum_rows(&mut self, x: Var, rows: usize, links: Vec<(usize, usize)>) -> Var {
        let mut sums = self.pool().zeros(rows, self[x].columns());
        sums.add_rows(&self[x], links.iter().copied());
        self.record(sums, move |_, gradient, gradients, _| {
            gradients.of(x).add_rows(gradient, links.into_iter().map(|(to, from)| (from, to)));
        })
    }

    /// The columns of `a`, and then those of `b`.
    pub fn join(&mut self, a: Var, b: Var) -> Var {
        let split = self[a].columns();
        let mut joined = self.pool().zeros(self[a].rows(), split + self[b].columns());
        for row in 0..joined.rows() {
            let (left, right) = joined.values_mut(row).split_at_mut(split);
            left.copy_from_slice(self[a].values(row));
            right.copy_from_slice(self[b].values(row));
        }
        self.record(joined, move |values, gradient, gradients, _| {
            for (part, columns) in [(a, 0..split), (b, split..gradient.columns())] {
                let mut share = values.pool.zeros(gradient.rows(), columns.len());
                for row in 0..gradient.rows() {
                    share.values_mut(row).copy_from_slice(&gradient.values(row)[columns.clone()]);
                }
                gradients.pass(part, &mut share);
                values.pool.give_back(share);
            }
        })
    }

    /// Stacks the matrices vertically.
    pub fn append(&mut self, parts: Vec<Var>) -> Var {
        let rows = parts.iter().map(|&part| self[part].rows()).sum();
        let mut all = self.pool().blank(rows, self[parts[0]].columns());
        let mut first = 0;
        for &part in &parts {
            all.span_mut(first..first + self[part].rows()).copy_from_slice(self[part].all());
            first += self[part].rows();
        }
        self.record(all, move |values, gradient, gradients, _| {
            let mut first = 0;
            for part in parts {
                add(gradients.of(part).all_mut(), gradient.span(first..first + values[part].rows()), 1.0);
                first += values[part].rows();
            }
        })
    }

    /// Cuts `x` to `rows` rows, or pads it with rows of zeros.
    pub fn resize(&mut self, x: Var, rows: usize) -> Var {
        let kept = rows.min(self[x].rows());
        if rows == self[x].rows() { x } else { self.sum_rows(x, rows, (0..kept).map(|row| (row, row)).collect()) }
    }

    /// Adds `scale` times the cross-entropy of each row's softmax to the loss, with label `smoothing`.
    /// Returns each row's cost, and whether its wanted column had the highest score.
    pub fn cross_entropy(&mut self, scores: Var, wanted: &[usize], smoothing: f32, scale: f32) -> Vec<(f32, bool)> {
        let mut gradient = self.pool().copy(&self[scores]);
        let units = gradient.columns();
        let score = |(row, &wanted)| cross_entropy(gradient.row_mut(row), units, wanted, smoothing, scale);
        let outcomes = wanted.iter().enumerate().map(score).collect();
        self.seed(scores, gradient);
        outcomes
    }
}
