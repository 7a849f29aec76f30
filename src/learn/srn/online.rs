//! The paper's trainer: truncated back-propagation of the squared error, after every word.
//!
//! Its time goes on moving weights through the cache, so each matrix is changed and multiplied in one pass.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, Shape, drive};
use super::settings::{OnlineSettings, Setup};
use crate::kernel::rows::{Panels, dots, in_wide_panels, load, scatter, store};
use crate::kernel::softmax::strongest;
use crate::kernel::units::{add, logistic, logistic_derivative, one_hot, padded, through_logistic};
use crate::kernel::{Block, LANES, Lanes, kernel};
use crate::nn::adam::{power, shrink};
use crate::nn::epochs::{Pace, Tally, Trainer};
use crate::nn::{Matrix, Var, Weights};
use crate::symbol::Pair;

/// The outputs whose weights are read and then changed while they are in the first-level cache.
const OUTPUTS_AT_ONCE: usize = 2 * LANES;

pub struct Online {
    setup: Arc<Setup>,
    settings: OnlineSettings,
    pace: Pace,
}

#[derive(Serialize, Deserialize)]
pub struct OnlineState {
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
            add(input.row_mut(row), self.moves[INPUT].row(row), distance);
        }
        left
    }
}

impl Online {
    pub fn new(setup: Arc<Setup>, settings: OnlineSettings) -> Self {
        Self { setup, settings, pace: Pace::default() }
    }

    fn rate(&self, epoch: usize) -> f32 {
        self.setup.rate(self.pace.place(epoch as u64, 1), self.setup.settings.epochs as u64)
    }
}

impl Trainer for Online {
    type State = OnlineState;

    fn start(&self) -> OnlineState {
        let shape = &self.setup.shape;
        let momentum = (self.settings.momentum > 0.0).then(|| Momentum {
            factor: self.settings.momentum,
            moves: Weights::zeros(&shape.blueprint(0.0)),
            moved_at: vec![0; shape.inputs()],
        });
        OnlineState { clock: 0, momentum }
    }

    fn fits(&self, state: &OnlineState) -> bool {
        let shape = &self.setup.shape;
        let fits = |Momentum { moves, moved_at, .. }: &Momentum| {
            moves.fit(&shape.blueprint(0.0)) && moved_at.len() == shape.inputs()
        };
        state.momentum.as_ref().is_none_or(fits)
    }

    fn anneals(&self) -> bool {
        self.setup.anneals()
    }

    fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
    }

    fn prepare(&self, weights: &mut Weights) {
        self.setup.prepare(weights);
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        self.setup.order(epoch)
    }

    fn learn(&mut self, state: &mut OnlineState, weights: &mut Weights, epoch: usize, waiting: &[u32]) -> Tally {
        let shape = self.setup.shape;
        let pairs = self.setup.portion(waiting);
        let mut pass = Pass::new(shape, self.rate(epoch), self.settings.flat_spot, weights, state);
        let mut tally = Tally { pairs: pairs.len(), ..Tally::default() };
        for pair in pairs {
            let mut right = true;
            for step in 0..=pair.target.len() {
                tally.cost += f64::from(pass.word_step(pair, step));
                right = right && strongest(&pass.output_sums, shape.outputs()) == shape.wanted(pair.target, step);
            }
            tally.right += usize::from(right);
            tally.word_steps += pair.target.len() as u64 + 1;
        }
        // One more product settles the change that the last step owes the context weights.
        pass.add_context();
        tally
    }

    fn end_epoch(&self, state: &mut OnlineState, weights: &mut Weights, epoch: usize) {
        if let Some(momentum) = &mut state.momentum {
            for row in 0..weights[INPUT].rows() {
                let left = momentum.coast(&mut weights[INPUT], row, state.clock);
                shrink(momentum.moves[INPUT].row_mut(row), left, 1e-20);
            }
            momentum.moved_at.fill(0);
        }
        let decay_factor = libm::expf(-self.setup.settings.decay * self.rate(epoch) * state.clock as f32);
        for matrix in weights.matrices_mut() {
            shrink(matrix.all_mut(), decay_factor, 0.0);
        }
        state.clock = 0;
    }

    fn settle(&self, state: &OnlineState, copy: &mut Weights) {
        if let Some(momentum) = &state.momentum {
            for row in 0..copy[INPUT].rows() {
                momentum.coast(&mut copy[INPUT], row, state.clock);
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
    state: &'a mut OnlineState,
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
    fn new(shape: Shape, rate: f32, flat_spot: f32, weights: &'a mut Weights, state: &'a mut OnlineState) -> Self {
        let [hidden, outputs] = [HIDDEN_BIAS, OUTPUT_BIAS].map(|bias| vec![Block::ZERO; weights[bias].width()]);
        Self {
            shape,
            rate,
            flat_spot,
            weights,
            state,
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
        if let Some(momentum) = &self.state.momentum {
            self.left.clear();
            self.left
                .extend(self.rows.iter().map(|&row| momentum.coast(&mut self.weights[INPUT], row, self.state.clock)));
        }
        drive(self.weights, &self.rows, &mut self.hidden);
        self.add_context();
        logistic(&mut self.hidden, self.shape.hidden);

        self.hidden_deltas.fill(Block::ZERO);
        let outputs = self.shape.outputs();
        let wanted = self.shape.wanted(pair.target, step);
        let groups = (0..outputs).step_by(OUTPUTS_AT_ONCE).map(|first| first..outputs.min(first + OUTPUTS_AT_ONCE));
        let cost = groups.map(|group| self.correct_outputs(group, wanted)).sum();
        through_logistic(&mut self.hidden_deltas, &self.hidden, self.flat_spot);
        self.state.clock += 1;
        self.move_biases_and_inputs();

        std::mem::swap(&mut self.last_context, &mut self.context);
        std::mem::swap(&mut self.context, &mut self.hidden);
        self.owed = true;
        cost
    }

    /// Adds the context's share to the hidden sums, making the owed change on the way.
    fn add_context(&mut self) {
        if !self.owed {
            let mut context = Matrix::zeros(1, self.shape.hidden);
            let mut sums = context.clone();
            context.repeat(&self.context);
            sums.repeat(&self.hidden);
            sums.add_product(context.view(), &self.weights[CONTEXT]);
            return self.hidden.copy_from_slice(sums.all());
        }
        move_then_sum(Sweep {
            layer: self.state.layer(self.weights, CONTEXT, 0..self.shape.hidden),
            factors: Block::flat(&self.last_context),
            change: &self.hidden_deltas,
            inputs: Block::flat(&self.context),
            sums: &mut self.hidden,
        });
    }

    /// Runs some outputs, sends their deltas back and changes their weights. Returns their cost.
    fn correct_outputs(&mut self, group: Range<usize>, wanted: usize) -> f32 {
        let blocks = group.start / LANES..group.end.div_ceil(LANES);
        let sums = &mut self.output_sums[blocks.clone()];
        let deltas = &mut self.output_deltas[blocks.clone()];
        let units = group.len();
        dots(&mut Block::flat_mut(sums)[..units], self.weights[OUTPUT].span(group.clone()), &self.hidden);
        let bias = &self.weights[OUTPUT_BIAS].all()[blocks];
        let wanted = wanted.wrapping_sub(group.start);
        let cost = squared_error(sums, bias, deltas, units, wanted, self.flat_spot, self.rate);
        sum_then_move(Sweep {
            layer: self.state.layer(self.weights, OUTPUT, group),
            factors: Block::flat(deltas),
            change: &self.hidden,
            inputs: Block::flat(deltas),
            sums: &mut self.hidden_deltas,
        });
        cost
    }

    fn move_biases_and_inputs(&mut self) {
        move_row(self.state.layer(self.weights, OUTPUT_BIAS, 0..1), &self.output_deltas);
        move_row(self.state.layer(self.weights, HIDDEN_BIAS, 0..1), &self.hidden_deltas);
        let Some(Momentum { factor, moves, moved_at }) = &mut self.state.momentum else {
            return scatter(self.weights[INPUT].all_mut(), &self.rows, &self.hidden_deltas);
        };
        for (&row, left) in self.rows.iter().zip(&self.left) {
            let weights = self.weights[INPUT].row_mut(row);
            let moves = Some(moves[INPUT].row_mut(row));
            move_row(Layer { weights, moves, momentum: *factor * left }, &self.hidden_deltas);
            moved_at[row] = self.state.clock;
        }
    }
}

impl OnlineState {
    /// The same rows of one matrix of the weights and of their last moves.
    fn layer<'a>(&'a mut self, weights: &'a mut Weights, part: Var, rows: Range<usize>) -> Layer<'a> {
        Layer {
            weights: weights[part].span_mut(rows.clone()),
            momentum: self.momentum.as_ref().map_or(0.0, |momentum| momentum.factor),
            moves: self.momentum.as_mut().map(|momentum| momentum.moves[part].span_mut(rows)),
        }
    }
}

/// Rows of weights and, with momentum, their previous moves.
struct Layer<'a> {
    weights: &'a mut [Block],
    moves: Option<&'a mut [Block]>,
    momentum: f32,
}

/// Moves row i by `factors[i] * change`, and adds it to `sums` times `inputs[i]`: as it has become
/// if `MOVED`, and otherwise as it was.
struct Sweep<'a, const MOVED: bool> {
    layer: Layer<'a>,
    factors: &'a [f32],
    change: &'a [Block],
    inputs: &'a [f32],
    sums: &'a mut [Block],
}

kernel! {
    fn move_then_sum<V>(sweep: Sweep<'_, true>) {
        in_wide_panels::<V>(sweep.sums.len(), &mut { sweep });
    }

    fn sum_then_move<V>(sweep: Sweep<'_, false>) {
        in_wide_panels::<V>(sweep.sums.len(), &mut { sweep });
    }

    /// Moves a layer of one row by `change`.
    fn move_row<V>(layer: Layer<'_>, change: &[Block]) {
        let Layer { weights, mut moves, momentum } = layer;
        for (place, (weight, change)) in weights.iter_mut().zip(change).enumerate() {
            let mut change = V::load(change);
            if let Some(moves) = &mut moves {
                change = V::load(&moves[place]).mul_add(V::splat(momentum), change);
                moves[place] = change.block();
            }
            *weight = (V::load(weight) + change).block();
        }
    }

    /// Half the squared error of logistic outputs against a one-hot target, which is past the units if
    /// it is not among them. Adds the bias to the sums, and gives each unit's delta times `rate`.
    fn squared_error<V>(
        sums: &mut [Block],
        bias: &[Block],
        deltas: &mut [Block],
        units: usize,
        wanted: usize,
        flat_spot: f32,
        rate: f32,
    ) -> f32 {
        let mut squares = V::zero();
        for (place, ((sum, bias), delta)) in sums.iter_mut().zip(bias).zip(deltas).enumerate() {
            let biased = V::load(sum) + V::load(bias);
            let level = biased.logistic();
            let error = padded(one_hot::<V>(place, wanted, 1.0, 0.0) - level, place, units, 0.0);
            // An output that is all but right would otherwise make subnormal numbers, which are slow.
            let error = error.abs().if_less(V::splat(1e-12), V::zero(), error);
            squares = error.mul_add(error, squares);
            *sum = biased.block();
            *delta = (error * logistic_derivative(level, flat_spot) * V::splat(rate)).block();
        }
        0.5 * squares.sum()
    }
}

impl<const MOVED: bool> Panels for Sweep<'_, MOVED> {
    #[inline(always)]
    fn panel<V: Lanes, const N: usize>(&mut self, block: usize) {
        let width = self.sums.len();
        let change = load::<V, N>(&self.change[block..]);
        let mut sums = load::<V, N>(&self.sums[block..]);
        let rows = self.layer.weights.chunks_exact_mut(width).zip(self.factors.iter().zip(self.inputs));
        if let Some(moves) = &mut self.layer.moves {
            let momentum = V::splat(self.layer.momentum);
            for ((row, (&factor, &input)), moves) in rows.zip(moves.chunks_exact_mut(width)) {
                let row = &mut row[block..][..N];
                let moves = &mut moves[block..][..N];
                for j in 0..N {
                    let old = V::load(&row[j]);
                    let step = V::splat(factor).mul_add(change[j], V::load(&moves[j]) * momentum);
                    let new = old + step;
                    row[j] = new.block();
                    moves[j] = step.block();
                    sums[j] = V::splat(input).mul_add(if MOVED { new } else { old }, sums[j]);
                }
            }
        } else {
            for (row, (&factor, &input)) in rows {
                let row = &mut row[block..][..N];
                for j in 0..N {
                    let old = V::load(&row[j]);
                    let new = V::splat(factor).mul_add(change[j], old);
                    row[j] = new.block();
                    sums[j] = V::splat(input).mul_add(if MOVED { new } else { old }, sums[j]);
                }
            }
        }
        store(sums, &mut self.sums[block..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tests::{COLUMNS, assert_close, changed, drawn};
    use crate::random::Random;

    #[test]
    fn one_pass_moves_the_rows_and_sums_them() {
        let random = &mut Random::new(1, "pass");
        for (columns, momentum) in COLUMNS.into_iter().flat_map(|columns| [(columns, 0.0), (columns, 0.5)]) {
            let start = [7, 7, 1].map(|rows| drawn(rows, columns, random));
            let scalars = drawn(2, 7, random);
            let change = drawn(1, columns, random);
            let factors = scalars.values(0);
            let inputs = scalars.values(1);
            let step = |i: usize, j: usize| factors[i] * change.values(0)[j] + momentum * start[1].values(i)[j];
            let moved = Matrix::from_fn(7, columns, |i, j| start[0].values(i)[j] + step(i, j));
            for after in [false, true] {
                let [weights, moves, sums] = changed(&start, |[weights, moves, sums]| {
                    let moves = (momentum > 0.0).then(|| moves.all_mut());
                    let layer = Layer { weights: weights.all_mut(), moves, momentum };
                    let change = change.all();
                    match after {
                        true => move_then_sum(Sweep { layer, factors, change, inputs, sums: sums.all_mut() }),
                        false => sum_then_move(Sweep { layer, factors, change, inputs, sums: sums.all_mut() }),
                    }
                });
                let read = if after { &moved } else { &start[0] };
                let sum =
                    |_, j: usize| (0..7).fold(start[2].values(0)[j], |sum, i| sum + inputs[i] * read.values(i)[j]);
                assert_close(&weights, &moved);
                assert_close(&sums, &Matrix::from_fn(1, columns, sum));
                assert_close(
                    &moves,
                    &if momentum > 0.0 { Matrix::from_fn(7, columns, step) } else { start[1].clone() },
                );
            }
        }
    }
}
