//! The gradient of a batch's cross-entropy, by back-propagation through whole sentences.

use std::cmp::Reverse;
use std::ops::Range;

use super::network::{Shape, Weights};
use super::trainer::Tally;
use crate::kernel::srn::{AddProduct, CrossEntropy, Logistic, Matrix, Scalars, Scatter, Slope, Transpose};
use crate::kernel::{Block, dispatch};
use crate::symbol::Pair;

/// The word steps whose outputs are held at once, which bounds memory on a large vocabulary.
pub const OUTPUT_ROWS: usize = 256;

/// Working space. Each matrix has a row for each word step of the batch: first every sentence's
/// first step, then the second steps, and so on. With the longest sentences first, one step of
/// those still running is one matrix product.
#[derive(Default)]
pub struct Backprop {
    /// The rows of each step.
    steps: Vec<Range<usize>>,
    /// For each row, its sentence and the output that should win.
    wanted: Vec<(usize, usize)>,
    contexts: Matrix,
    hidden: Matrix,
    deltas: Matrix,
    outputs: Matrix,
    transposed: Matrix,
    input_rows: Vec<usize>,
}

impl Backprop {
    /// Adds the gradient of the mean cost of a word step to `gradient`.
    pub fn run(
        &mut self,
        shape: &Shape,
        weights: &Weights,
        smoothing: f32,
        batch: &[Pair<'_>],
        gradient: &mut Weights,
    ) -> Tally {
        let mut batch = batch.to_vec();
        batch.sort_by_key(|pair| Reverse(pair.target.len()));
        self.lay_out(shape, &batch);
        self.forward(shape, weights, &batch);
        let tally = self.score(shape, weights, smoothing, gradient);
        self.backward(shape, weights, &batch, gradient);
        tally
    }

    fn lay_out(&mut self, shape: &Shape, batch: &[Pair<'_>]) {
        self.steps.clear();
        self.wanted.clear();
        for step in 0..=batch[0].target.len() {
            let first = self.wanted.len();
            let running = batch.iter().take_while(|pair| step <= pair.target.len());
            self.wanted.extend(running.map(|pair| shape.wanted(pair.target, step)).enumerate());
            self.steps.push(first..self.wanted.len());
        }
        for matrix in [&mut self.contexts, &mut self.hidden, &mut self.deltas] {
            matrix.reshape(self.wanted.len(), shape.hidden);
        }
    }

    fn forward(&mut self, shape: &Shape, weights: &Weights, batch: &[Pair<'_>]) {
        shape.start(self.contexts.span_mut(self.steps[0].clone()));
        for (step, rows) in self.steps.iter().enumerate() {
            for (row, pair) in rows.clone().zip(batch) {
                shape.look(pair.source, step, &mut self.input_rows);
                weights.drive(&self.input_rows, self.hidden.row_mut(row));
            }
            let sums = self.hidden.span_mut(rows.clone());
            dispatch(AddProduct { sums, left: self.contexts.scalars(rows.clone()), right: weights.context.all() });
            dispatch(Logistic { rows: sums, units: shape.hidden });
            if let Some(next) = self.steps.get(step + 1) {
                let contexts = self.contexts.span_mut(next.clone());
                contexts.copy_from_slice(&sums[..contexts.len()]);
            }
        }
    }

    /// The output layer, forward and back. Outputs never feed back, so it takes many steps at once.
    fn score(&mut self, shape: &Shape, weights: &Weights, smoothing: f32, gradient: &mut Weights) -> Tally {
        let word_steps = self.wanted.len();
        let units = shape.outputs();
        let mut right = vec![true; self.steps[0].len()];
        let mut cost = 0.0;
        let scale = 1.0 / word_steps as f32;
        dispatch(Transpose { from: &weights.output, to: &mut self.transposed });
        self.deltas.all_mut().fill(Block::ZERO);
        for first in (0..word_steps).step_by(OUTPUT_ROWS) {
            let rows = first..word_steps.min(first + OUTPUT_ROWS);
            self.outputs.reshape(rows.len(), units);
            self.outputs.repeat(weights.output_bias.all());
            let left = self.hidden.scalars(rows.clone());
            dispatch(AddProduct { sums: self.outputs.all_mut(), left, right: self.transposed.all() });
            for (row, &(sentence, wanted)) in self.wanted[rows.clone()].iter().enumerate() {
                let sums = self.outputs.row_mut(row);
                let (step_cost, won) = dispatch(CrossEntropy { sums, units, wanted, smoothing, scale });
                cost += f64::from(step_cost);
                right[sentence] &= won;
            }
            let left = self.outputs.scalars(0..rows.len());
            dispatch(AddProduct { sums: self.deltas.span_mut(rows.clone()), left, right: weights.output.all() });
            let sums = gradient.output.all_mut();
            let hidden = self.hidden.span(rows);
            dispatch(AddProduct { sums, left: left.transposed(), right: hidden });
            add_rows(&mut gradient.output_bias, &self.outputs);
        }
        let pairs = right.len();
        let right = right.iter().filter(|&&right| right).count();
        Tally { pairs, right, word_steps: word_steps as u64, cost }
    }

    fn backward(&mut self, shape: &Shape, weights: &Weights, batch: &[Pair<'_>], gradient: &mut Weights) {
        dispatch(Transpose { from: &weights.context, to: &mut self.transposed });
        let width = self.deltas.width();
        for (step, rows) in self.steps.iter().enumerate().rev() {
            let (earlier, deltas) = self.deltas.span_mut(0..rows.end).split_at_mut(rows.start * width);
            dispatch(Slope { errors: deltas, levels: self.hidden.span(rows.clone()), flat_spot: 0.0 });
            for (change, pair) in deltas.chunks(width).zip(batch) {
                shape.look(pair.source, step, &mut self.input_rows);
                dispatch(Scatter { matrix: &mut gradient.input, rows: &self.input_rows, change });
            }
            if let Some(before) = step.checked_sub(1) {
                let sums = &mut earlier[self.steps[before].start * width..][..deltas.len()];
                dispatch(AddProduct { sums, left: Scalars::new(deltas, shape.hidden), right: self.transposed.all() });
            }
        }
        let left = self.contexts.scalars(0..self.wanted.len()).transposed();
        dispatch(AddProduct { sums: gradient.context.all_mut(), left, right: self.deltas.all() });
        add_rows(&mut gradient.hidden_bias, &self.deltas);
    }
}

fn add_rows(total: &mut Matrix, rows: &Matrix) {
    dispatch(AddProduct { sums: total.all_mut(), left: Scalars::ones(rows.rows()), right: rows.all() });
}
