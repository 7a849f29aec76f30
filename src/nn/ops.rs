//! The tape's operations that have no weights of their own.

use super::tape::Tape;
use super::weights::Var;
use crate::kernel::softmax::cross_entropy;
use crate::kernel::units::{add, multiply, rectify, tanh, through_rectifier, through_tanh};
use crate::kernel::{Block, LANES};

/// Dropout draws this many masks for a block, and then one of them for each block.
const MASKS: usize = 64;

impl Tape<'_> {
    pub fn add(&mut self, a: Var, b: Var) -> Var {
        let mut sum = self.pool().copy(&self[a]);
        add(sum.all_mut(), self[b].all(), 1.0);
        self.record(sum, move |values, slope, slopes, _| {
            let mut copy = values.pool.copy(slope);
            slopes.pass(a, &mut copy);
            slopes.pass(b, slope);
            values.pool.give_back(copy);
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
        self.record(levels, move |values, slope, slopes, levels| {
            backward(slope.all_mut(), values[levels].all());
            slopes.pass(x, slope);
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
        self.record(dropped, move |_, slope, slopes, _| {
            multiply(slope.all_mut(), &masks, &choices);
            slopes.pass(x, slope);
        })
    }

    /// These rows of a matrix, in this order.
    pub fn pick(&mut self, x: Var, rows: Vec<usize>) -> Var {
        self.sum_rows(x, rows.len(), rows.into_iter().enumerate().collect())
    }

    /// A matrix of so many rows. For each of the `links`, the row that it names first is added the row
    /// of `x` that it names second.
    pub fn sum_rows(&mut self, x: Var, rows: usize, links: Vec<(usize, usize)>) -> Var {
        let mut sums = self.pool().zeros(rows, self[x].columns());
        sums.add_rows(&self[x], links.iter().copied());
        self.record(sums, move |_, slope, slopes, _| {
            slopes.of(x).add_rows(slope, links.into_iter().map(|(to, from)| (from, to)));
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
        self.record(joined, move |values, slope, slopes, _| {
            for (part, columns) in [(a, 0..split), (b, split..slope.columns())] {
                let mut share = values.pool.zeros(slope.rows(), columns.len());
                for row in 0..slope.rows() {
                    share.values_mut(row).copy_from_slice(&slope.values(row)[columns.clone()]);
                }
                slopes.pass(part, &mut share);
                values.pool.give_back(share);
            }
        })
    }

    /// The rows of these, one under another.
    pub fn append(&mut self, parts: Vec<Var>) -> Var {
        let rows = parts.iter().map(|&part| self[part].rows()).sum();
        let mut all = self.pool().blank(rows, self[parts[0]].columns());
        let mut first = 0;
        for &part in &parts {
            all.span_mut(first..first + self[part].rows()).copy_from_slice(self[part].all());
            first += self[part].rows();
        }
        self.record(all, move |values, slope, slopes, _| {
            let mut first = 0;
            for part in parts {
                add(slopes.of(part).all_mut(), slope.span(first..first + values[part].rows()), 1.0);
                first += values[part].rows();
            }
        })
    }

    /// The first so many rows, with zeros where there are too few.
    pub fn resize(&mut self, x: Var, rows: usize) -> Var {
        let kept = rows.min(self[x].rows());
        if rows == self[x].rows() { x } else { self.sum_rows(x, rows, (0..kept).map(|row| (row, row)).collect()) }
    }

    /// Adds `scale` times the cross-entropy of each row's softmax to the loss, against a target that
    /// is `smoothing` short of certain. Gives each row's cost, and whether the wanted column won.
    pub fn cross_entropy(&mut self, scores: Var, wanted: &[usize], smoothing: f32, scale: f32) -> Vec<(f32, bool)> {
        let mut slope = self.pool().copy(&self[scores]);
        let units = slope.columns();
        let score = |(row, &wanted)| cross_entropy(slope.row_mut(row), units, wanted, smoothing, scale);
        let outcomes = wanted.iter().enumerate().map(score).collect();
        self.seed(scores, slope);
        outcomes
    }
}
