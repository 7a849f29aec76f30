//! The net's shape and weights, and running it forward.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::kernel::srn::{AddProduct, Gather, Logistic, Matrix, Strongest, Transpose};
use crate::kernel::{Block, dispatch};
use crate::symbol::Symbol;

/// Everything about a net but its weights.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub source_symbols: usize,
    pub target_symbols: usize,
    pub hidden: usize,
    /// The words seen before and after the current one.
    pub window: [usize; 2],
    pub initial_context: f32,
}

impl Shape {
    pub fn places(&self) -> usize {
        self.window[0].saturating_add(self.window[1]).saturating_add(1)
    }

    /// One for each target symbol, and then the end neuron.
    pub fn outputs(&self) -> usize {
        self.target_symbols + 1
    }

    pub fn end_neuron(&self) -> usize {
        self.target_symbols
    }

    /// The output that should win at this step.
    pub fn wanted(&self, target: &[Symbol], step: usize) -> usize {
        target.get(step).map_or(self.end_neuron(), |symbol| symbol.index())
    }

    /// The rows and columns of each of [`Weights::matrices`].
    pub fn sizes(&self) -> [(usize, usize); 5] {
        let inputs = self.source_symbols.saturating_mul(self.places());
        let hidden = self.hidden;
        let outputs = self.outputs();
        [(inputs, hidden), (hidden, hidden), (1, hidden), (outputs, hidden), (1, outputs)]
    }

    /// The number of weights and biases.
    pub fn weights(&self) -> usize {
        self.sizes().iter().fold(0, |sum, (rows, columns)| rows.saturating_mul(*columns).saturating_add(sum))
    }

    /// The weights that every step multiplies by: all but the input rows, which are looked up.
    pub fn multiply_adds(&self) -> usize {
        self.hidden * (self.hidden + self.outputs())
    }

    /// The rows of [`Weights::input`] that belong to a source symbol, one for each place.
    pub fn rows_of(&self, symbol: usize) -> Range<usize> {
        symbol * self.places()..(symbol + 1) * self.places()
    }

    /// Lists the rows of [`Weights::input`] that are on at this step. An unknown symbol has none.
    pub fn look(&self, source: &[Symbol], step: usize, rows: &mut Vec<usize>) {
        let [before, after] = self.window;
        let places = self.places();
        let seen = source.get(step.saturating_sub(before)..source.len().min(step + after + 1)).unwrap_or_default();
        let known =
            seen.iter().zip(before.saturating_sub(step)..).filter(|(word, _)| word.index() < self.source_symbols);
        rows.clear();
        rows.extend(known.map(|(word, place)| word.index() * places + place));
    }

    /// Sets rows of hidden values to the context with which a sentence starts.
    pub fn start(&self, contexts: &mut [Block]) {
        Block::flat_mut(contexts).fill(self.initial_context);
    }
}

/// The weights and biases, or anything else that has one number for each of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    /// To the hidden units: a row for each source symbol at each place of the window.
    pub input: Matrix,
    /// To the hidden units: a row for each unit of the context.
    pub context: Matrix,
    pub hidden_bias: Matrix,
    /// From the hidden units: a row for each output.
    pub output: Matrix,
    pub output_bias: Matrix,
}

impl Weights {
    pub fn zeros(shape: &Shape) -> Self {
        let [input, context, hidden_bias, output, output_bias] =
            shape.sizes().map(|(rows, columns)| Matrix::zeros(rows, columns));
        Self { input, context, hidden_bias, output, output_bias }
    }

    pub fn matrices(&self) -> [&Matrix; 5] {
        [&self.input, &self.context, &self.hidden_bias, &self.output, &self.output_bias]
    }

    pub fn matrices_mut(&mut self) -> [&mut Matrix; 5] {
        [&mut self.input, &mut self.context, &mut self.hidden_bias, &mut self.output, &mut self.output_bias]
    }

    pub fn fit(&self, shape: &Shape) -> bool {
        self.matrices().map(|matrix| (matrix.rows(), matrix.columns())) == shape.sizes()
    }

    /// The hidden units' sums before the context is added.
    pub fn drive(&self, rows: &[usize], sums: &mut [Block]) {
        dispatch(Gather { sums, bias: self.hidden_bias.all(), matrix: &self.input, rows });
    }
}

/// A net that is ready to translate.
pub struct Network {
    pub shape: Shape,
    pub weights: Weights,
    /// The output weights with a row for each hidden unit.
    to_outputs: Matrix,
}

/// What the outputs did at one step of one input.
pub struct Answer<'a> {
    pub input: usize,
    pub step: usize,
    pub strongest: usize,
    pub sums: &'a [f32],
}

impl Network {
    /// Inputs that run side by side, sharing each pass over the weights.
    const ABREAST: usize = 24;

    pub fn new(shape: Shape, weights: Weights) -> Self {
        let mut to_outputs = Matrix::default();
        dispatch(Transpose { from: &weights.output, to: &mut to_outputs });
        Self { shape, weights, to_outputs }
    }

    /// Runs each input for as long as `go_on` says. When one stops, the next takes its place.
    pub fn run(&self, inputs: &[&[Symbol]], mut go_on: impl FnMut(Answer<'_>) -> bool) {
        let Self { shape, weights, to_outputs } = self;
        let mut waiting = 0..inputs.len();
        let mut running: Vec<_> = waiting.by_ref().take(Self::ABREAST).map(|input| (input, 0)).collect();
        let mut contexts = Matrix::zeros(running.len(), shape.hidden);
        let mut hidden = Matrix::default();
        let mut sums = Matrix::default();
        let mut rows = Vec::new();
        shape.start(contexts.all_mut());
        while !running.is_empty() {
            let all = 0..running.len();
            hidden.reshape(running.len(), shape.hidden);
            for (row, &(input, step)) in running.iter().enumerate() {
                shape.look(inputs[input], step, &mut rows);
                weights.drive(&rows, hidden.row_mut(row));
            }
            let left = contexts.scalars(all.clone());
            dispatch(AddProduct { sums: hidden.all_mut(), left, right: weights.context.all() });
            dispatch(Logistic { rows: hidden.all_mut(), units: shape.hidden });
            sums.reshape(running.len(), shape.outputs());
            sums.repeat(weights.output_bias.all());
            dispatch(AddProduct { sums: sums.all_mut(), left: hidden.scalars(all.clone()), right: to_outputs.all() });

            let mut kept = 0;
            for row in all {
                let (input, step) = running[row];
                let strongest = dispatch(Strongest { sums: sums.row(row), units: shape.outputs() });
                if go_on(Answer { input, step, strongest, sums: sums.values(row) }) {
                    running[kept] = (input, step + 1);
                    contexts.row_mut(kept).copy_from_slice(hidden.row(row));
                } else if let Some(next) = waiting.next() {
                    running[kept] = (next, 0);
                    shape.start(contexts.row_mut(kept));
                } else {
                    continue;
                }
                kept += 1;
            }
            running.truncate(kept);
        }
    }
}
