//! The weights, the forward pass and the dual-ported loss.

use super::keys::Settled;
use crate::kernel::units::add;
use crate::learn::neural::Vocabulary;
use crate::nn::epochs::Tally;
use crate::nn::network::target_loss;
use crate::nn::{Blueprint, Embedding, Example, Init, Linear, Loss, Network, Sequences, Steps, Tape, Token, Var};

pub struct Net {
    push_source: Move,
    pop_target: Popper,
    /// For the dual-ported memory: the other port, and the weight of the distance between the two.
    dual: Option<(Move, Popper, f32)>,
}

/// r ← tanh(r W + e[k]).
struct Move {
    matrix: Linear,
    symbol: Embedding,
    /// With a W for each of so many tokens.
    second_order: Option<usize>,
    hidden: usize,
}

struct Popper {
    top: Linear,
    pop: Move,
}

impl Net {
    pub fn new(keys: &Settled, vocabulary: Vocabulary, plan: &mut Blueprint) -> Self {
        let sources = vocabulary.source_tokens();
        let targets = vocabulary.target_tokens();
        let push_source = Move::new(plan, "source.push", keys, sources, 1.0);
        let pop_target = Popper::new(plan, "target", keys, targets);
        let dual = keys.dual.then(|| {
            (
                Move::new(plan, "target.push", keys, targets, 1.0),
                Popper::new(plan, "source", keys, sources),
                keys.agreement,
            )
        });
        Self { push_source, pop_target, dual }
    }
}

impl Network for Net {
    type Memory = ();

    fn encode(&self, tape: &mut Tape<'_>, source: &Sequences<'_>) -> ((), Vec<Var>) {
        ((), vec![self.push_source.push_all(tape, source)])
    }

    fn decode(&self, tape: &mut Tape<'_>, (): &(), state: &mut Vec<Var>, steps: &Steps<'_>) -> Var {
        self.pop_target.scores(tape, &mut state[0], steps)
    }

    fn learn(&self, tape: &mut Tape<'_>, batch: &[Example], loss: Loss) -> Tally {
        let targets: Vec<_> = batch.iter().map(|example| example.target.clone()).collect();
        let of_source =
            self.push_source.push_all(tape, &Sequences::new(batch.iter().map(|example| &example.source[..])));
        let mut translating = self.pop_target.learn(tape, of_source, &targets, loss);
        let Some((push_target, pop_source, agreement)) = &self.dual else { return translating };

        // A string is popped in the opposite order to that in which it is pushed.
        let reversed = |tokens: &Vec<Token>| tokens.iter().rev().copied().collect::<Vec<_>>();
        let sources: Vec<_> = batch.iter().map(|example| reversed(&example.source)).collect();
        let pushed: Vec<_> = targets.iter().map(reversed).collect();
        let of_target = push_target.push_all(tape, &Sequences::new(pushed.iter().map(Vec::as_slice)));
        translating.cost += self.pop_target.learn(tape, of_target, &targets, loss).cost;
        translating.cost += pop_source.learn(tape, of_source, &sources, loss).cost;
        translating.cost += pop_source.learn(tape, of_target, &sources, loss).cost;
        translating.cost +=
            f64::from(agreement * half_squared_distance(tape, of_source, of_target, agreement * loss.scale));
        translating
    }
}

impl Move {
    fn new(plan: &mut Blueprint, name: &str, keys: &Settled, tokens: usize, spread: f32) -> Self {
        let hidden = keys.hidden;
        let second_order = keys.second_order.then_some(tokens);
        let weight = plan.add(format!("{name}.weight"), second_order.unwrap_or(1) * hidden, hidden, Init::Orthogonal);
        let symbol = Embedding(plan.add(format!("{name}.symbol"), tokens, hidden, Init::Within(spread)));
        Self { matrix: Linear { weight, bias: None }, symbol, second_order, hidden }
    }

    /// Moves the first rows of `r`, one for each token.
    fn apply(&self, tape: &mut Tape<'_>, r: Var, tokens: &[Token]) -> Var {
        let mut r = tape.resize(r, tokens.len());
        if let Some(slots) = self.second_order {
            r = spread_out(tape, r, tokens.to_vec(), slots);
        }
        let turned = self.matrix.apply(tape, r);
        let symbol = self.symbol.apply(tape, tokens.to_vec());
        let sum = tape.add(turned, symbol);
        tape.tanh(sum)
    }

    /// The vector of each string. Pushing its first token, the bottom, onto zeros makes the empty stack.
    fn push_all(&self, tape: &mut Tape<'_>, strings: &Sequences<'_>) -> Var {
        let layout = &strings.layout;
        let tokens = strings.packed();
        let mut r = tape.constant(tape.pool().zeros(layout.sequences(), self.hidden));
        let mut all = Vec::new();
        for step in 0..layout.steps() {
            r = self.apply(tape, r, &tokens[layout.step(step)]);
            all.push(r);
        }
        let all = tape.append(all);
        tape.pick(all, layout.last_rows())
    }
}

impl Popper {
    fn new(plan: &mut Blueprint, name: &str, keys: &Settled, tokens: usize) -> Self {
        let top = Linear::new(plan, &format!("{name}.top"), keys.hidden, tokens);
        Self { top, pop: Move::new(plan, &format!("{name}.pop"), keys, tokens, 0.5) }
    }

    /// The top at each step, once what was written before it has been popped from `r`.
    fn scores(&self, tape: &mut Tape<'_>, r: &mut Var, steps: &Steps<'_>) -> Var {
        let popped = steps.previous();
        let mut all = Vec::new();
        *r = tape.pick(*r, steps.layout.longest_first());
        for step in 0..steps.layout.steps() {
            if steps.done + step > 0 {
                *r = self.pop.apply(tape, *r, &popped[steps.layout.step(step)]);
            }
            all.push(*r);
        }
        let all = tape.append(all);
        tape.note("state", all);
        let all = tape.dropout(all);
        self.top.apply(tape, all)
    }

    fn learn(&self, tape: &mut Tape<'_>, mut r: Var, strings: &[Vec<Token>], loss: Loss) -> Tally {
        let strings = strings.iter().map(Vec::as_slice);
        let scores = self.scores(tape, &mut r, &Steps::along(strings.clone()));
        target_loss(tape, scores, strings, loss)
    }
}

/// Puts each row in its token's slot of a row of zeros, so that one product applies that token's matrix.
fn spread_out(tape: &mut Tape<'_>, r: Var, tokens: Vec<Token>, slots: usize) -> Var {
    let hidden = tape[r].columns();
    let mut spread = tape.pool().zeros(tokens.len(), slots * hidden);
    for (row, token) in tokens.iter().enumerate() {
        spread.values_mut(row)[token * hidden..][..hidden].copy_from_slice(tape[r].values(row));
    }
    tape.record(spread, move |values, gradient, gradients, _| {
        let mut gathered = values.pool.zeros(tokens.len(), hidden);
        for (row, token) in tokens.iter().enumerate() {
            gathered.values_mut(row).copy_from_slice(&gradient.values(row)[token * hidden..][..hidden]);
        }
        gradients.pass(r, &mut gathered);
        values.pool.give_back(gathered);
    })
}

/// ½‖a − b‖², which it adds to the loss times `scale`.
fn half_squared_distance(tape: &mut Tape<'_>, a: Var, b: Var, scale: f32) -> f32 {
    let mut difference = tape.pool().copy(&tape[a]);
    add(difference.all_mut(), tape[b].all(), -1.0);
    for (var, sign) in [(a, 1.0), (b, -1.0)] {
        let mut gradient = tape.pool().zeros(difference.rows(), difference.columns());
        add(gradient.all_mut(), difference.all(), sign * scale);
        tape.seed(var, gradient);
    }
    0.5 * crate::kernel::units::sum_of_squares(difference.all())
}
