//! The paper's trainer: truncated back-propagation of the squared error, after every word.

mod loops;

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::loops::{Layer, Sweep, move_row, move_then_sum, squared_error, sum_then_move};
use super::keys::OnlineSettings;
use super::lesson::Lesson;
use super::network::{CONTEXT, HIDDEN_BIAS, INPUT, OUTPUT, OUTPUT_BIAS, Shape, drive};
use crate::kernel::rows::{dots, scatter};
use crate::kernel::softmax::strongest;
use crate::kernel::units::{add, logistic, through_logistic};
use crate::kernel::{Block, LANES};
use crate::nn::adam::{power, shrink};
use crate::nn::epochs::{Tally, Trainer};
use crate::nn::{Matrix, Var, Weights};
use crate::symbol::Pair;

/// The outputs whose weights are read and then changed while they are in the first-level cache.
const OUTPUTS_AT_ONCE: usize = 2 * LANES;

pub struct Online {
    lesson: Arc<Lesson>,
    settings: OnlineSettings,
}

#[derive(Serialize, Deserialize)]
pub struct State {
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
    pub fn new(lesson: Arc<Lesson>, settings: OnlineSettings) -> Self {
        Self { lesson, settings }
    }

    fn rate(&self, epoch: usize) -> f32 {
        self.lesson.rate(epoch as u64, self.lesson.settings.epochs as u64)
    }
}

impl Trainer for Online {
    type State = State;

    fn start(&self) -> State {
        let shape = &self.lesson.shape;
        let momentum = (self.settings.momentum > 0.0).then(|| Momentum {
            factor: self.settings.momentum,
            moves: Weights::zeros(&shape.blueprint(0.0)),
            moved_at: vec![0; shape.inputs()],
        });
        State { clock: 0, momentum }
    }

    fn fits(&self, state: &State) -> bool {
        let shape = &self.lesson.shape;
        let fits = |Momentum { moves, moved_at, .. }: &Momentum| {
            moves.fit(&shape.blueprint(0.0)) && moved_at.len() == shape.inputs()
        };
        state.momentum.as_ref().is_none_or(fits)
    }

    fn prepare(&self, weights: &mut Weights) {
        self.lesson.prepare(weights);
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        self.lesson.order(epoch)
    }

    fn learn(&mut self, state: &mut State, weights: &mut Weights, epoch: usize, waiting: &[u32]) -> Tally {
        let shape = self.lesson.shape;
        let pairs = self.lesson.portion(1, waiting);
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

    fn end_epoch(&self, state: &mut State, weights: &mut Weights, epoch: usize) {
        if let Some(momentum) = &mut state.momentum {
            for row in 0..weights[INPUT].rows() {
                let left = momentum.coast(&mut weights[INPUT], row, state.clock);
                shrink(momentum.moves[INPUT].row_mut(row), left, 1e-20);
            }
            momentum.moved_at.fill(0);
        }
        let decay_factor = libm::expf(-self.lesson.settings.decay * self.rate(epoch) * state.clock as f32);
        for matrix in weights.matrices_mut() {
            shrink(matrix.all_mut(), decay_factor, 0.0);
        }
        state.clock = 0;
    }

    fn settle(&self, state: &State, copy: &mut Weights) {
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
    state: &'a mut State,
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
    fn new(shape: Shape, rate: f32, flat_spot: f32, weights: &'a mut Weights, state: &'a mut State) -> Self {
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

impl State {
    /// The same rows of one matrix of the weights and of their last moves.
    fn layer<'a>(&'a mut self, weights: &'a mut Weights, part: Var, rows: Range<usize>) -> Layer<'a> {
        Layer {
            weights: weights[part].span_mut(rows.clone()),
            momentum: self.momentum.as_ref().map_or(0.0, |momentum| momentum.factor),
            moves: self.momentum.as_mut().map(|momentum| momentum.moves[part].span_mut(rows)),
        }
    }
}
