//! The net's shape and weights, and running it forward.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::kernel::Block;
use crate::kernel::rows::gather;
use crate::kernel::softmax::strongest;
use crate::kernel::units::logistic;
use crate::nn::{Blueprint, Init, Matrix, Var, Weights};
use crate::symbol::Symbol;

/// To the hidden units: a row for each source symbol at each place of the window.
pub const INPUT: Var = Var(0);
/// To the hidden units: a row for each unit of the context.
pub const CONTEXT: Var = Var(1);
pub const HIDDEN_BIAS: Var = Var(2);
/// From the hidden units: a row for each output.
pub const OUTPUT: Var = Var(3);
pub const OUTPUT_BIAS: Var = Var(4);
/// With [codes](super::codes), a row for each source symbol and for each output. [`INPUT`] and
/// [`OUTPUT`] then have rows for the numbers of a code in place of those for the symbols.
pub const SOURCE_CODE: Var = Var(5);
pub const TARGET_CODE: Var = Var(6);

/// Everything about a net but its weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub source_symbols: usize,
    pub target_symbols: usize,
    pub hidden: usize,
    /// The words seen before and after the current one.
    pub window: [usize; 2],
    pub initial_context: f32,
    /// The numbers in a symbol's code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<usize>,
}

impl Shape {
    pub fn places(&self) -> usize {
        self.window[0].saturating_add(self.window[1]).saturating_add(1)
    }

    pub fn inputs(&self) -> usize {
        self.source_symbols.saturating_mul(self.places())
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

    /// The weights, which start uniform within `spread` of zero.
    pub fn blueprint(&self, spread: f32) -> Blueprint {
        let start = Init::Within(spread);
        let mut blueprint = Blueprint::default();
        blueprint.add(
            "input",
            self.code.unwrap_or(self.source_symbols).saturating_mul(self.places()),
            self.hidden,
            start,
        );
        blueprint.add("context", self.hidden, self.hidden, start);
        blueprint.add("hidden_bias", 1, self.hidden, start);
        blueprint.add("output", self.code.unwrap_or(self.outputs()), self.hidden, start);
        blueprint.add("output_bias", 1, self.outputs(), start);
        if let Some(code) = self.code {
            blueprint.add("source_code", self.source_symbols, code, Init::Within(1.0));
            blueprint.add("target_code", self.outputs(), code, Init::Within(1.0));
        }
        blueprint
    }

    /// With its codes multiplied out.
    pub fn plain(self) -> Self {
        Self { code: None, ..self }
    }

    /// The weights that every step multiplies by: all but the input rows, which are looked up.
    pub fn multiply_adds(&self) -> usize {
        self.hidden * (self.hidden + self.outputs())
    }

    /// The rows of [`INPUT`] that belong to a source symbol, one for each place.
    pub fn rows_of(&self, symbol: usize) -> Range<usize> {
        symbol * self.places()..(symbol + 1) * self.places()
    }

    /// Lists the rows of [`INPUT`] that the window selects at this step. An unknown symbol has none.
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

/// The hidden units' sums before the context is added, given the input rows that are on.
pub fn drive(weights: &Weights, rows: &[usize], sums: &mut [Block]) {
    gather(sums, weights[HIDDEN_BIAS].all(), weights[INPUT].all(), rows);
}

/// A net that is ready to translate.
pub struct Network {
    pub shape: Shape,
    pub weights: Weights,
    /// The output weights with a row for each hidden unit.
    to_outputs: Matrix,
}

/// What the outputs did at one step of one input.
pub struct StepOutput<'a> {
    pub input: usize,
    pub step: usize,
    pub strongest: usize,
    pub hidden: &'a [f32],
    pub sums: &'a [f32],
}

impl Network {
    /// How many inputs run side by side, sharing each pass over the weights.
    const BATCH: usize = 24;

    pub fn new(shape: Shape, weights: Weights) -> Self {
        Self { to_outputs: weights[OUTPUT].transposed(), shape, weights }
    }

    /// One step of some inputs, a row for each: from what they see and their `context`, the `hidden`
    /// units and the outputs' `sums`.
    fn forward(&self, seen: &[(&[Symbol], usize)], context: &Matrix, hidden: &mut Matrix, sums: &mut Matrix) {
        let Self { shape, weights, to_outputs } = self;
        let mut rows = Vec::with_capacity(shape.places().min(64));
        hidden.reshape(seen.len(), shape.hidden);
        for (row, &(source, step)) in seen.iter().enumerate() {
            shape.look(source, step, &mut rows);
            drive(weights, &rows, hidden.row_mut(row));
        }
        hidden.add_product(context.view_of(0..seen.len()), &weights[CONTEXT]);
        logistic(hidden.all_mut(), shape.hidden);

        sums.reshape(seen.len(), shape.outputs());
        sums.repeat(weights[OUTPUT_BIAS].all());
        sums.add_product(hidden.view(), to_outputs);
    }

    /// Runs each input for as long as `go_on` says. When one stops, the next takes its place.
    pub fn run(&self, inputs: &[&[Symbol]], mut go_on: impl FnMut(StepOutput<'_>) -> bool) {
        let shape = &self.shape;
        let mut waiting = 0..inputs.len();
        let mut running: Vec<_> = waiting.by_ref().take(Self::BATCH).map(|input| (input, 0)).collect();
        let mut context = Matrix::zeros(running.len(), shape.hidden);
        let mut hidden = Matrix::default();
        let mut sums = Matrix::default();
        shape.start(context.all_mut());
        while !running.is_empty() {
            let seen: Vec<_> = running.iter().map(|&(input, step)| (inputs[input], step)).collect();
            self.forward(&seen, &context, &mut hidden, &mut sums);
            let mut kept = 0;
            for row in 0..running.len() {
                let (input, step) = running[row];
                let strongest = strongest(sums.row(row), shape.outputs());
                if go_on(StepOutput { input, step, strongest, hidden: hidden.values(row), sums: sums.values(row) }) {
                    running[kept] = (input, step + 1);
                    context.row_mut(kept).copy_from_slice(hidden.row(row));
                } else if let Some(next) = waiting.next() {
                    running[kept] = (next, 0);
                    shape.start(context.row_mut(kept));
                } else {
                    continue;
                }
                kept += 1;
            }
            running.truncate(kept);
        }
    }
}
