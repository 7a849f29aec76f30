//! The gradient of a batch's cross-entropy, by back-propagation through whole sentences.

use std::collections::VecDeque;
use std::ops::Range;

use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, Shape, drive};
use crate::kernel::rows::{scatter, sum_rows};
use crate::kernel::softmax::cross_entropy;
use crate::kernel::units::{logistic, through_logistic};
use crate::nn::epochs::Tally;
use crate::nn::{Layout, Matrix, Weights};
use crate::symbol::Pair;

/// The word steps that one job takes. This bounds its time and, on a large vocabulary, its memory.
pub const JOB_ROWS: usize = 256;
/// A batch pauses after this many multiply-adds, so that a large one holds nobody up.
const PAUSE_WORK: usize = 1_000_000_000;

/// Some rows of the batch, and what is to be done with them.
enum Job {
    Forward { step: usize },
    Score,
    Backward { step: usize },
    SumGradient,
}

/// Working space. Its matrices have a row for each word step of the batch, as the layout has them.
#[derive(Default)]
pub struct Backprop {
    shape: Shape,
    smoothing: f32,
    layout: Layout,
    /// What is left of the batch in hand.
    jobs: VecDeque<(Job, Range<usize>)>,
    /// For each row, its sentence and the output that should win.
    wanted: Vec<(usize, usize)>,
    right: Vec<bool>,
    cost: f64,
    contexts: Matrix,
    hidden: Matrix,
    deltas: Matrix,
    /// A job's outputs, or its deltas.
    scratch: Matrix,
    to_outputs: Matrix,
    to_context: Matrix,
    input_rows: Vec<usize>,
}

impl Backprop {
    pub fn new(shape: Shape, smoothing: f32) -> Self {
        Self { shape, smoothing, ..Self::default() }
    }

    /// Adds the gradient of the mean cost of a word step to `gradient`. If it gives no tally it has
    /// paused, and is to be called again with the same arguments.
    pub fn advance(&mut self, weights: &Weights, batch: &[Pair<'_>], gradient: &mut Weights) -> Option<Tally> {
        if self.jobs.is_empty() {
            self.begin(weights, batch);
        }
        let mut work = 0;
        while work < PAUSE_WORK {
            let (job, rows) = self.jobs.pop_front()?;
            work += rows.len() * self.shape.multiply_adds();
            match job {
                Job::Forward { step } => self.forward(weights, batch, step, rows),
                Job::Score => self.score(weights, rows, gradient),
                Job::Backward { step } => self.backward(batch, step, rows, gradient),
                Job::SumGradient => self.sum_gradient(rows, gradient),
            }
            if self.jobs.is_empty() {
                let right = self.right.iter().filter(|&&right| right).count();
                return Some(Tally {
                    pairs: batch.len(),
                    right,
                    word_steps: self.wanted.len() as u64,
                    cost: self.cost,
                });
            }
        }
        None
    }

    fn begin(&mut self, weights: &Weights, batch: &[Pair<'_>]) {
        let Self { shape, jobs, .. } = self;
        let layout = Layout::new(batch.iter().map(|pair| pair.target.len() + 1));
        let cut = |rows: Range<usize>| rows.clone().step_by(JOB_ROWS).map(move |row| row..rows.end.min(row + JOB_ROWS));
        for step in 0..layout.steps() {
            jobs.extend(cut(layout.step(step)).map(|rows| (Job::Forward { step }, rows)));
        }
        jobs.extend(cut(0..layout.rows()).map(|rows| (Job::Score, rows)));
        for step in (0..layout.steps()).rev() {
            jobs.extend(cut(layout.step(step)).map(|rows| (Job::Backward { step }, rows)));
        }
        jobs.extend(cut(0..layout.rows()).map(|rows| (Job::SumGradient, rows)));

        self.wanted = layout.tabulate(|sentence, step| (sentence, shape.wanted(batch[sentence].target, step)));
        self.right = vec![true; batch.len()];
        self.cost = 0.0;
        self.contexts.reshape(layout.rows(), shape.hidden);
        self.hidden.reshape(layout.rows(), shape.hidden);
        self.deltas.reset(layout.rows(), shape.hidden);
        shape.start(self.contexts.span_mut(layout.step(0)));
        weights[OUTPUT].transpose_into(&mut self.to_outputs);
        weights[CONTEXT].transpose_into(&mut self.to_context);
        self.layout = layout;
    }

    fn forward(&mut self, weights: &Weights, batch: &[Pair<'_>], step: usize, rows: Range<usize>) {
        for row in rows.clone() {
            self.shape.look(batch[self.wanted[row].0].source, step, &mut self.input_rows);
            drive(weights, &self.input_rows, self.hidden.row_mut(row));
        }
        self.hidden.add_product_to(rows.clone(), self.contexts.view_of(rows.clone()), &weights[CONTEXT]);
        logistic(self.hidden.span_mut(rows.clone()), self.shape.hidden);
        let contexts = self.contexts.span_mut(self.layout.moved(rows.clone(), step, step + 1));
        contexts.copy_from_slice(&self.hidden.span(rows)[..contexts.len()]);
    }

    /// The output layer, forward and back. Outputs never feed back, so it takes many steps at once.
    fn score(&mut self, weights: &Weights, rows: Range<usize>, gradient: &mut Weights) {
        let outputs = &mut self.scratch;
        let units = self.shape.outputs();
        let scale = 1.0 / self.wanted.len() as f32;
        outputs.reshape(rows.len(), units);
        outputs.repeat(weights[OUTPUT_BIAS].all());
        outputs.add_product(self.hidden.view_of(rows.clone()), &self.to_outputs);
        for (row, &(sentence, wanted)) in self.wanted[rows.clone()].iter().enumerate() {
            let (cost, won) = cross_entropy(outputs.row_mut(row), units, wanted, self.smoothing, scale);
            self.cost += f64::from(cost);
            self.right[sentence] &= won;
        }
        self.deltas.add_product_to(rows.clone(), outputs.view(), &weights[OUTPUT]);
        gradient[OUTPUT].add_outer_products(outputs.view(), self.hidden.blocks(rows));
        sum_rows(gradient[OUTPUT_BIAS].all_mut(), outputs.all());
    }

    fn backward(&mut self, batch: &[Pair<'_>], step: usize, rows: Range<usize>, gradient: &mut Weights) {
        through_logistic(self.deltas.span_mut(rows.clone()), self.hidden.span(rows.clone()), 0.0);
        for row in rows.clone() {
            self.shape.look(batch[self.wanted[row].0].source, step, &mut self.input_rows);
            scatter(gradient[INPUT].all_mut(), &self.input_rows, self.deltas.row(row));
        }
        if let Some(before) = step.checked_sub(1) {
            self.scratch.reshape(rows.len(), self.shape.hidden);
            self.scratch.all_mut().copy_from_slice(self.deltas.span(rows.clone()));
            self.deltas.add_product_to(self.layout.moved(rows, step, before), self.scratch.view(), &self.to_context);
        }
    }

    fn sum_gradient(&mut self, rows: Range<usize>, gradient: &mut Weights) {
        gradient[CONTEXT].add_outer_products(self.contexts.view_of(rows.clone()), self.deltas.blocks(rows.clone()));
        sum_rows(gradient[HIDDEN_BIAS].all_mut(), self.deltas.span(rows));
    }
}
