//! The weights and the forward pass.

use super::keys::Stack;
use super::memory;
use crate::learn::neural::Vocabulary;
use crate::nn::{Blueprint, Embedding, Linear, Network, Sequences, Steps, Tape, Token, Var};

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
    pub fn new(keys: &Stack, vocabulary: Vocabulary, plan: &mut Blueprint) -> Self {
        let Stack { hidden, embedding, layers } = *keys;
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
        Self { keys: keys.clone(), source, blank, layers, output }
    }

    /// One step of some sequences. The `state` is each layer's h and stack; it is cut or filled with
    /// zeros to as many rows as there are tokens. Gives the top layer's h.
    fn step(&self, tape: &mut Tape<'_>, state: &mut [Var], tokens: Vec<Token>) -> Var {
        let rows = tokens.len();
        let x = self.source.apply(tape, tokens);
        let mut x = tape.dropout(x);
        for (layer, [h, stack]) in self.layers.iter().zip(state.as_chunks_mut().0) {
            *h = tape.resize(*h, rows);
            *stack = tape.resize(*stack, rows);
            let top = memory::top(tape, *stack, self.keys.embedding);
            let from_input = layer.input.apply(tape, x);
            let from_state = layer.state.apply(tape, *h);
            let from_top = layer.top.apply(tape, top);
            let sum = tape.add(from_input, from_state);
            let sum = tape.add(sum, from_top);
            *h = tape.tanh(sum);

            let actions = layer.actions.apply(tape, *h);
            let pushed = layer.pushed.apply(tape, *h);
            let pushed = tape.tanh(pushed);
            *stack = memory::step(tape, *stack, actions, pushed);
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
        let stack = memory::empty(tape, 1, self.keys.embedding);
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
