//! The paper's trainer: truncated back-propagation of the squared error, after every word.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::network::{Shape, Weights};
use super::trainer::{Course, Tally, Trainer, power};
use crate::kernel::srn::{
    AddProduct, Coast, Dots, Layer, Logistic, Matrix, Move, MoveAndSum, Scalars, Scatter, Shrink, Slope, SquaredError,
    Strongest,
};
use crate::kernel::{Block, LANES, dispatch};
use crate::symbol::Pair;

/// The outputs whose weights are read and then changed while they are in the first-level cache.
const OUTPUTS_AT_ONCE: usize = 2 * LANES;

#[derive(Serialize, Deserialize)]
pub struct Online {
    /// Word steps in this epoch.
    clock: u64,
    momentum: Option<Momentum>,
}

#[derive(Serialize, Deserialize)]
struct Momentum {
    factor: f32,
    /// Each weight's last move.
    moves: Weights,
    /// The time up to which each input row has been moved. An idle row catches up when it is next read.
    moved_at: Vec<u64>,
}

impl Momentum {
    /// Carries an idle input row on to the time `now`. Returns what is left of its last move.
    fn coast(&self, input: &mut Matrix, row: usize, now: u64) -> f32 {
        let left = power(self.factor, now.saturating_sub(self.moved_at[row]));
        if left < 1.0 {
            let distance = self.factor * (1.0 - left) / (1.0 - self.factor);
            dispatch(Coast { weights: input.row_mut(row), moves: self.moves.input.row(row), distance });
        }
        left
    }
}

impl Trainer for Online {
    fn new(course: &Course) -> Self {
        let momentum = course.recipe.momentum.filter(|&factor| factor > 0.0).map(|factor| {
            let moves = Weights::zeros(&course.shape);
            Momentum { factor, moved_at: vec![0; moves.input.rows()], moves }
        });
        Self { clock: 0, momentum }
    }

    fn fits(&self, course: &Course) -> bool {
        let fits = |Momentum { moves, moved_at, .. }: &Momentum| {
            moves.fit(&course.shape) && moved_at.len() == moves.input.rows()
        };
        self.momentum.as_ref().is_none_or(fits)
    }

    fn learn(&mut self, course: &Course, epoch: usize, weights: &mut Weights, pairs: &[Pair<'_>]) -> Tally {
        let mut pass = Pass::new(course, epoch, weights, self);
        let mut tally = Tally { pairs: pairs.len(), ..Tally::default() };
        for &pair in pairs {
            let mut right = true;
            for step in 0..=pair.target.len() {
                tally.cost += f64::from(pass.word_step(pair, step));
                right = right && pass.strongest() == course.shape.wanted(pair.target, step);
            }
            tally.right += usize::from(right);
            tally.word_steps += pair.target.len() as u64 + 1;
        }
        // One more product settles the change that the last step owes the context weights.
        pass.add_context();
        tally
    }

    fn end_epoch(&mut self, course: &Course, epoch: usize, weights: &mut Weights) {
        if let Some(momentum) = &mut self.momentum {
            for row in 0..weights.input.rows() {
                let keep = momentum.coast(&mut weights.input, row, self.clock);
                dispatch(Shrink { values: momentum.moves.input.row_mut(row), keep, pull: 1e-20 });
            }
            momentum.moved_at.fill(0);
        }
        let rate = course.rate(epoch as u64, course.recipe.epochs as u64);
        let keep = libm::expf(-course.recipe.decay() * rate * self.clock as f32);
        for matrix in weights.matrices_mut() {
            dispatch(Shrink { values: matrix.all_mut(), keep, pull: 0.0 });
        }
        self.clock = 0;
    }

    fn settle(&self, _course: &Course, copy: &mut Weights) {
        if let Some(momentum) = &self.momentum {
            for row in 0..copy.input.rows() {
                momentum.coast(&mut copy.input, row, self.clock);
            }
        }
    }
}

/// A stretch of word steps. All deltas are kept multiplied by the rate.
struct Pass<'a> {
    shape: Shape,
    rate: f32,
    flat_spot: f32,
    weights: &'a mut Weights,
    trainer: &'a mut Online,
    /// The input rows that are on, and with momentum what is left of each one's last move.
    rows: Vec<usize>,
    left: Vec<f32>,
    context: Vec<Block>,
    hidden: Vec<Block>,
    hidden_deltas: Vec<Block>,
    output_sums: Vec<Block>,
    output_deltas: Vec<Block>,
    /// The context of the step before. The change that it and `hidden_deltas` make to the context
    /// weights is `owed` until the next step reads them.
    last_context: Vec<Block>,
    owed: bool,
}

impl<'a> Pass<'a> {
    fn new(course: &Course, epoch: usize, weights: &'a mut Weights, trainer: &'a mut Online) -> Self {
        let [hidden, outputs] =
            [&weights.hidden_bias, &weights.output_bias].map(|bias| vec![Block::ZERO; bias.width()]);
        Self {
            shape: course.shape,
            rate: course.rate(epoch as u64, course.recipe.epochs as u64),
            flat_spot: course.recipe.flat_spot.unwrap_or_default(),
            weights,
            trainer,
            rows: Vec::new(),
            left: Vec::new(),
            context: hidden.clone(),
            last_context: hidden.clone(),
            hidden_deltas: hidden.clone(),
            hidden,
            output_sums: outputs.clone(),
            output_deltas: outputs,
            owed: false,
        }
    }

    /// Returns the step's cost.
    fn word_step(&mut self, pair: Pair<'_>, step: usize) -> f32 {
        if step == 0 {
            self.shape.start(&mut self.context);
        }
        self.shape.look(pair.source, step, &mut self.rows);
        if let Some(momentum) = &self.trainer.momentum {
            self.left.clear();
            self.left
                .extend(self.rows.iter().map(|&row| momentum.coast(&mut self.weights.input, row, self.trainer.clock)));
        }
        self.weights.drive(&self.rows, &mut self.hidden);
        self.add_context();
        dispatch(Logistic { rows: &mut self.hidden, units: self.shape.hidden });

        self.hidden_deltas.fill(Block::ZERO);
        let outputs = self.shape.outputs();
        let wanted = self.shape.wanted(pair.target, step);
        let groups = (0..outputs).step_by(OUTPUTS_AT_ONCE).map(|first| first..outputs.min(first + OUTPUTS_AT_ONCE));
        let cost = groups.map(|group| self.correct_outputs(group, wanted)).sum();
        dispatch(Slope { errors: &mut self.hidden_deltas, levels: &self.hidden, flat_spot: self.flat_spot });
        self.trainer.clock += 1;
        self.move_biases_and_inputs();

        std::mem::swap(&mut self.last_context, &mut self.context);
        std::mem::swap(&mut self.context, &mut self.hidden);
        self.owed = true;
        cost
    }

    fn strongest(&self) -> usize {
        dispatch(Strongest { sums: &self.output_sums, units: self.shape.outputs() })
    }

    /// Adds the context's share to the hidden sums, making the owed change on the way.
    fn add_context(&mut self) {
        let sums = &mut self.hidden[..];
        let units = self.shape.hidden;
        if !self.owed {
            let left = Scalars::new(&self.context, units);
            return dispatch(AddProduct { sums, left, right: self.weights.context.all() });
        }
        dispatch(MoveAndSum::<true> {
            layer: self.trainer.layer(self.weights, |weights| weights.context.all_mut()),
            factors: Block::flat(&self.last_context),
            change: &self.hidden_deltas,
            inputs: Block::flat(&self.context),
            sums,
        });
    }

    /// Runs some outputs, sends their deltas back and changes their weights. Returns their cost.
    fn correct_outputs(&mut self, group: Range<usize>, wanted: usize) -> f32 {
        let blocks = group.start / LANES..group.end.div_ceil(LANES);
        let sums = &mut self.output_sums[blocks.clone()];
        let deltas = &mut self.output_deltas[blocks.clone()];
        let units = group.len();
        let rows = self.weights.output.span(group.clone());
        dispatch(Dots { sums: &mut Block::flat_mut(sums)[..units], rows, vector: &self.hidden });
        let bias = &self.weights.output_bias.all()[blocks];
        let wanted = wanted.wrapping_sub(group.start);
        let cost =
            dispatch(SquaredError { sums, bias, deltas, units, wanted, flat_spot: self.flat_spot, rate: self.rate });
        dispatch(MoveAndSum::<false> {
            layer: self.trainer.layer(self.weights, |weights| weights.output.span_mut(group.clone())),
            factors: Block::flat(deltas),
            change: &self.hidden,
            inputs: Block::flat(deltas),
            sums: &mut self.hidden_deltas,
        });
        cost
    }

    fn move_biases_and_inputs(&mut self) {
        let layer = self.trainer.layer(self.weights, |weights| weights.output_bias.all_mut());
        dispatch(Move { layer, change: &self.output_deltas });
        let change = &self.hidden_deltas[..];
        dispatch(Move { layer: self.trainer.layer(self.weights, |weights| weights.hidden_bias.all_mut()), change });
        let Some(Momentum { factor, moves, moved_at }) = &mut self.trainer.momentum else {
            return dispatch(Scatter { matrix: &mut self.weights.input, rows: &self.rows, change });
        };
        for (&row, left) in self.rows.iter().zip(&self.left) {
            let weights = self.weights.input.row_mut(row);
            let moves = Some(moves.input.row_mut(row));
            dispatch(Move { layer: Layer { weights, moves, momentum: *factor * left }, change });
            moved_at[row] = self.trainer.clock;
        }
    }
}

impl Online {
    /// The same `part` of the weights and of their last moves.
    fn layer<'a>(&'a mut self, weights: &'a mut Weights, part: impl Fn(&mut Weights) -> &mut [Block]) -> Layer<'a> {
        let momentum = self.momentum.as_ref().map_or(0.0, |momentum| momentum.factor);
        Layer {
            weights: part(weights),
            moves: self.momentum.as_mut().map(|momentum| part(&mut momentum.moves)),
            momentum,
        }
    }
}
