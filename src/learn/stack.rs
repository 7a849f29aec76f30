//! A recurrent net with a soft stack, after Joulin and Mikolov (2015).
//!
//! It reads the source and an end mark, and then writes from blank inputs until it writes an end mark.
//! With s the stack, whose cell 0 is the top, each step is
//!
//! ```text
//! hₜ                = tanh(W hₜ₋₁ + E embed(xₜ) + R sₜ₋₁[0] + b)
//! (push, pop, stay) = softmax(A hₜ + a)
//! sₜ[i]             = push · sₜ₋₁[i − 1] + pop · sₜ₋₁[i + 1] + stay · sₜ₋₁[i],   sₜ₋₁[−1] = tanh(D hₜ + d)
//! p(yₜ)             = softmax(O hₜ + c)
//! ```

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::neural::{self, Architecture, Decoding, MAX_LAYERS, MAX_UNITS, Plain, Vocabulary};
use super::trace::{Row, strongest};
use super::view::Trace;
use super::{Kind, Term};
use crate::kernel::units::add;
use crate::kernel::{Block, LANES, Lanes, kernel};
use crate::nn::{
    Blueprint, Embedding, Linear, Network, Sequences, Steps, Tape, Token, TrainingSettings, Var, matrix_bytes,
};

pub const KIND: Kind = neural::kind::<Stack>();

/// A small recurrent net with a soft stack.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stack {
    /// The tanh units in each layer.
    #[schemars(range(min = 1, max = MAX_UNITS))]
    #[default = 32]
    hidden: usize,
    /// How many numbers stand for a symbol, and fill a cell of the stack.
    #[schemars(range(min = 1, max = 32))]
    #[default = 8]
    embedding: usize,
    /// Each layer reads the one below, and has a stack of its own.
    #[schemars(range(min = 1, max = MAX_LAYERS))]
    #[default = 1]
    layers: u8,
}

impl Architecture for Stack {
    const KIND: &str = "stack";
    const ABOUT: &str = "A small recurrent net with a stack. It reads the whole source and then writes, pushing and \
        popping as it goes.";
    const TRAINING: TrainingSettings = TrainingSettings { dropout: 0.0, ..TrainingSettings::USUAL };
    const SHORT_FIRST: bool = true;

    type Network = Net;
    type Tokenizer = Plain;

    fn build(&self, vocabulary: Vocabulary, plan: &mut Blueprint) -> Net {
        let Stack { hidden, embedding, layers } = *self;
        let blank = vocabulary.source_tokens();
        let source = Embedding::new(plan, "source", blank + 1, embedding);
        let layer = |i| Layer {
            input: Linear::new(plan, &format!("{i}.input"), if i == 0 { embedding } else { hidden }, hidden),
            state: Linear::unbiased(plan, &format!("{i}.state"), hidden, hidden),
            top: Linear::unbiased(plan, &format!("{i}.top"), embedding, hidden),
            actions: Linear::new(plan, &format!("{i}.actions"), hidden, 3),
            pushed: Linear::new(plan, &format!("{i}.pushed"), hidden, embedding),
        };
        let layers = (0..layers).map(layer).collect();
        let output = Linear::new(plan, "output", hidden, vocabulary.target_tokens());
        Net { keys: self.clone(), source, blank, layers, output }
    }

    /// The tape keeps the stacks of every step, and they grow by a cell at each. It also keeps the partial sums.
    fn pair_bytes(&self, _vocabulary: Vocabulary, source: usize, target: usize) -> u64 {
        let sums = u64::from(self.layers) * matrix_bytes(4 * (source + target), self.hidden);
        self.state_bytes(source, target) * (source + target) as u64 / 2 + sums
    }

    fn state_bytes(&self, source: usize, target: usize) -> u64 {
        u64::from(self.layers) * matrix_bytes(source + target, self.embedding)
    }

    fn epochs(&self, _vocabulary: Vocabulary, pairs: f64, batch: usize) -> f64 {
        const UPDATES: f64 = 3_000.0;
        UPDATES / (pairs / batch as f64).ceil()
    }

    /// What the top layer does to its stack as it reads, and then as it writes.
    fn trace(decoding: &Decoding<'_>) -> Trace {
        let reading = decoding.source.len();
        let layers = decoding.noted("actions").count() / (reading + decoding.written.len());
        let notes = decoding.noted("actions").zip(decoding.noted("units")).skip(layers - 1).step_by(layers);
        let mut cells = Vec::new();
        let rows = notes.enumerate().map(|(step, (scores, units))| {
            let actions = actions(scores.values(0));
            cells = next_cells(&cells, actions, step);
            let mut row = Row::reading(step, decoding.input);
            row.text(READS, if step < reading { decoding.symbol_at(step) } else { String::new() });
            let ranked = strongest(["push", "pop", "stay"].into_iter().zip(actions), 3);
            row.levels(ACTION, ranked.into_iter().filter(|(_, level)| *level >= 0.1), str::to_owned);
            row.text(DEPTH, format!("{:.1}", cells.iter().map(|cell| cell.filled).sum::<f32>()));
            if let Some(written) = step.checked_sub(reading) {
                decoding.add_choice(&mut row, written, Decoding::OUTPUTS);
            }
            let pusher = |step: usize| if step < reading { decoding.symbol_at(step) } else { "·".to_owned() };
            let shown = cells.iter().take_while(|cell| cell.filled >= 0.05);
            row.step.stack = shown.map(|cell| (pusher(cell.pushed_at), cell.filled)).collect();
            row.step.point = Some(Decoding::point(units.values(0)));
            row
        });
        Trace::new(rows, Vec::new())
    }
}

pub struct Net {
    keys: Stack,
    source: Embedding,
    /// What it reads while it writes.
    blank: Token,
    layers: Vec<Layer>,
    output: Linear,
}

struct Layer {
    /// E and b.
    input: Linear,
    /// W.
    state: Linear,
    /// R.
    top: Linear,
    /// A and a.
    actions: Linear,
    /// D and d.
    pushed: Linear,
}

impl Net {
    /// One step of some sequences. The `state` is each layer's h and stack; it is cut or filled with
    /// zeros to as many rows as there are tokens. Gives the top layer's h.
    fn step(&self, tape: &mut Tape<'_>, state: &mut [Var], tokens: Vec<Token>) -> Var {
        let rows = tokens.len();
        let x = self.source.apply(tape, tokens);
        let mut x = tape.dropout(x);
        for (layer, [h, stack]) in self.layers.iter().zip(state.as_chunks_mut().0) {
            *h = tape.resize(*h, rows);
            *stack = tape.resize(*stack, rows);
            let top = top_cell(tape, *stack, self.keys.embedding);
            let from_input = layer.input.apply(tape, x);
            let from_state = layer.state.apply(tape, *h);
            let from_top = layer.top.apply(tape, top);
            let sum = tape.add(from_input, from_state);
            let sum = tape.add(sum, from_top);
            *h = tape.tanh(sum);

            let actions = layer.actions.apply(tape, *h);
            let pushed = layer.pushed.apply(tape, *h);
            let pushed = tape.tanh(pushed);
            *stack = next_stack(tape, *stack, actions, pushed);
            tape.note("actions", actions);
            tape.note("units", *h);
            x = *h;
        }
        x
    }
}

impl Network for Net {
    type Memory = ();

    /// The short sources start late, so that all end at the same step with stacks of one depth.
    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> ((), Vec<Var>) {
        let layout = &source.layout;
        let h = tape.constant(tape.pool().zeros(1, self.keys.hidden));
        let stack = tape.constant(tape.pool().zeros(1, self.keys.embedding.next_multiple_of(LANES)));
        let mut state = [h, stack].repeat(self.layers.len());
        let from_the_end =
            layout.tabulate(|sequence, step| source.tokens[sequence][layout.length(sequence) - 1 - step]);
        for left in (0..layout.steps()).rev() {
            self.step(tape, &mut state, from_the_end[layout.step(left)].to_vec());
        }
        ((), state.into_iter().map(|part| tape.pick(part, layout.first_rows())).collect())
    }

    fn decode(&self, tape: &mut Tape<'_>, (): &(), state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        for part in state.iter_mut() {
            *part = tape.pick(*part, steps.layout.longest_first());
        }
        let blanks = |step| vec![self.blank; steps.layout.step(step).len()];
        let h = (0..steps.layout.steps()).map(|step| self.step(tape, state, blanks(step))).collect();
        let h = tape.append(h);
        self.output.apply(tape, h)
    }
}

/// The top cell of each stack. A row holds one sequence's cells, the top first and each padded to whole blocks.
fn top_cell(tape: &mut Tape<'_>, stack: Var, cell: usize) -> Var {
    let mut top = tape.pool().zeros(tape[stack].rows(), cell);
    for row in 0..top.rows() {
        top.values_mut(row).copy_from_slice(&tape[stack].values(row)[..cell]);
    }
    tape.record(top, move |_, gradient, gradients, _| {
        for row in 0..gradient.rows() {
            add(gradients.of(stack).row_mut(row), gradient.row(row), 1.0);
        }
    })
}

/// How much a step pushes, pops and stays, given its three scores.
fn actions(scores: &[f32]) -> [f32; 3] {
    let peak = scores[0].max(scores[1]).max(scores[2]);
    // Far less than this would make subnormal numbers deep in the stack, which are slow.
    let powers = [0, 1, 2].map(|action| libm::expf((scores[action] - peak).max(-20.0)));
    powers.map(|power| power / (powers[0] + powers[1] + powers[2]))
}

/// The stacks after a step that may push `pushed`. They grow by a cell, so nothing falls off the bottom.
fn next_stack(tape: &mut Tape<'_>, stack: Var, scores: Var, pushed: Var) -> Var {
    let rows = tape[stack].rows();
    let mut next = tape.pool().blank(rows, tape[stack].columns() + tape[pushed].width() * LANES);
    let all_actions: Vec<_> = (0..rows).map(|row| actions(tape[scores].values(row))).collect();
    for (row, &actions) in all_actions.iter().enumerate() {
        blend(next.row_mut(row), tape[stack].row(row), tape[pushed].row(row), actions);
    }
    tape.record(next, move |values, gradient, gradients, _| {
        for (row, actions) in all_actions.into_iter().enumerate() {
            let old = values[stack].row(row);
            let by_actions = through_blend(
                gradient.row(row),
                old,
                values[pushed].row(row),
                actions,
                gradients.of(stack).row_mut(row),
            );
            add(gradients.of(pushed).row_mut(row), gradient.row(row), actions[0]);
            let mean = actions[0] * by_actions[0] + actions[1] * by_actions[1] + actions[2] * by_actions[2];
            for (action, by_score) in gradients.of(scores).values_mut(row).iter_mut().enumerate() {
                *by_score += actions[action] * (by_actions[action] - mean);
            }
        }
    })
}

/// What lands on one block of the stack if the step pushes, pops or stays.
#[inline(always)]
fn sources<V: Lanes>(old: &[Block], pushed: &[Block], place: usize) -> [V; 3] {
    let above = if place < pushed.len() { &pushed[place] } else { &old[place - pushed.len()] };
    let below = old.get(place + pushed.len()).unwrap_or(&Block::ZERO);
    [V::load(above), V::load(below), V::load(old.get(place).unwrap_or(&Block::ZERO))]
}

/// Makes a tiny value zero, before it can become subnormal and slow.
#[inline(always)]
fn flush_to_zero<V: Lanes>(value: V) -> Block {
    value.abs().if_less(V::splat(1e-14), V::zero(), value).block()
}

kernel! {
    fn blend<V>(next: &mut [Block], old: &[Block], pushed: &[Block], actions: [f32; 3]) {
        let [push, pop, stay] = [V::splat(actions[0]), V::splat(actions[1]), V::splat(actions[2])];
        for (place, next) in next.iter_mut().enumerate() {
            let [above, below, same] = sources::<V>(old, pushed, place);
            *next = flush_to_zero(push * above + pop * below + stay * same);
        }
    }

    /// Adds to the gradient of the old stack, and returns the gradient of each action.
    fn through_blend<V>(
        by_next: &[Block],
        old: &[Block],
        pushed: &[Block],
        actions: [f32; 3],
        by_old: &mut [Block],
    ) -> [f32; 3] {
        let [push, pop, stay] = [V::splat(actions[0]), V::splat(actions[1]), V::splat(actions[2])];
        let mut by_actions = [V::zero(); 3];
        for (place, gradient) in by_next.iter().enumerate() {
            let sources = sources::<V>(old, pushed, place);
            for action in 0..3 {
                by_actions[action] = V::load(gradient).mul_add(sources[action], by_actions[action]);
            }
        }
        for (place, by_old) in by_old.iter_mut().enumerate() {
            let below = V::load(&by_next[place + pushed.len()]);
            let above = V::load(place.checked_sub(pushed.len()).map_or(&Block::ZERO, |above| &by_next[above]));
            *by_old = flush_to_zero(V::load(by_old) + push * below + pop * above + stay * V::load(&by_next[place]));
        }
        [by_actions[0].sum(), by_actions[1].sum(), by_actions[2].sum()]
    }
}

const READS: Term = Term("reads", "The source symbol read. Once all are read, the net writes.");
const ACTION: Term =
    Term("stack action", "How much it pushes, pops and leaves alone. The stack is soft, so it can do some of each.");
const DEPTH: Term = Term("depth", "How many cells of the stack are then filled.");

/// What a trace shows of one cell of the stack.
#[derive(Clone, Copy, Default)]
struct TracedCell {
    /// The chance that it holds anything.
    filled: f32,
    /// The step that most likely pushed it.
    pushed_at: usize,
}

fn next_cells(cells: &[TracedCell], [push, pop, stay]: [f32; 3], step: usize) -> Vec<TracedCell> {
    let at = |place: usize| cells.get(place).copied().unwrap_or_default();
    let cell = |place: usize| {
        let above = place.checked_sub(1).map_or(TracedCell { filled: 1.0, pushed_at: step }, at);
        let shares = [(push, above), (pop, at(place + 1)), (stay, at(place))];
        let shares = shares.map(|(share, cell)| TracedCell { filled: share * cell.filled, ..cell });
        let likeliest = shares.iter().max_by(|a, b| a.filled.total_cmp(&b.filled));
        let pushed_at = likeliest.map_or(step, |cell| cell.pushed_at);
        TracedCell { filled: shares.iter().map(|cell| cell.filled).sum(), pushed_at }
    };
    (0..=cells.len()).map(cell).collect()
}
