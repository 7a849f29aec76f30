//! Recurrent layers. A layer's pass over a whole batch is one operation on the tape, so everything
//! except the recurrence itself is done in a few large matrix products.

use std::rc::Rc;

use super::cell::{Cell, CellStep};
use super::layout::Layout;
use super::matrix::Matrix;
use super::tape::{Gradients, Tape, Values};
use super::weights::{Blueprint, Init, Var};
use crate::kernel::rows::sum_rows;
use crate::kernel::units::add;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// One or more layers of cells, each reading the one below.
pub struct Recurrent {
    layers: Vec<Layer>,
}

#[derive(Clone)]
struct Layer {
    cell: Cell,
    hidden: usize,
    gates: Vec<GateWeights>,
}

#[derive(Clone, Copy)]
struct GateWeights {
    input: Option<Var>,
    state: Option<Var>,
    bias: Var,
}

impl Recurrent {
    pub fn new(blueprint: &mut Blueprint, name: &str, cell: Cell, inputs: usize, hidden: usize, layers: u8) -> Self {
        let start = Init::for_inputs(hidden);
        let layer = |layer: u8| {
            let inputs = if layer == 0 { inputs } else { hidden };
            let gates = cell.gates().iter().map(|gate| {
                let name = format!("{name}.{layer}.{}", gate.name);
                GateWeights {
                    input: gate.sees_input.then(|| blueprint.add(format!("{name}.input"), inputs, hidden, start)),
                    state: gate.sees_state.then(|| blueprint.add(format!("{name}.state"), hidden, hidden, start)),
                    bias: blueprint.add(format!("{name}.bias"), 1, hidden, start),
                }
            });
            Layer { cell, hidden, gates: gates.collect() }
        };
        Self { layers: (0..layers).map(layer).collect() }
    }

    /// The top layer's h at every step, starting from zeros.
    fn read(&self, tape: &mut Tape<'_>, x: Var, layout: &Rc<Layout>, direction: Direction) -> Var {
        self.layers.iter().fold(x, |x, layer| layer.run(tape, x, layout, direction, None)[0])
    }

    /// A state for [`Self::resume`] in which every h and c is `first`.
    pub fn state(&self, first: Var) -> Vec<Var> {
        vec![first; 2 * self.layers.len()]
    }

    /// Returns the top layer's h at every step. It starts from `state`, and updates that to the last step.
    /// `state` holds each layer's h and c, with a row for each sequence.
    pub fn resume(&self, tape: &mut Tape<'_>, mut x: Var, layout: &Rc<Layout>, state: &mut [Var]) -> Var {
        for (layer, state) in self.layers.iter().zip(state.as_chunks_mut().0) {
            let states = layer.run(tape, x, layout, Direction::Forward, Some(*state));
            *state = states.map(|all| tape.pick(all, layout.last_rows()));
            x = states[0];
        }
        x
    }
}

/// A bidirectional encoder: two nets that read a sequence, one each way.
pub struct Bidirectional {
    forward: Recurrent,
    backward: Recurrent,
}

impl Bidirectional {
    /// Each direction has half of the `hidden` units.
    pub fn new(blueprint: &mut Blueprint, name: &str, cell: Cell, inputs: usize, hidden: usize, layers: u8) -> Self {
        let mut net = |way: &str| Recurrent::new(blueprint, &format!("{name}.{way}"), cell, inputs, hidden / 2, layers);
        Self { forward: net("forward"), backward: net("backward") }
    }

    /// Returns both directions' h side by side, first for every step and then for each sequence's final states.
    pub fn read(&self, tape: &mut Tape<'_>, x: Var, layout: &Rc<Layout>) -> (Var, Var) {
        let forward = self.forward.read(tape, x, layout, Direction::Forward);
        let backward = self.backward.read(tape, x, layout, Direction::Backward);
        let forward_end = tape.pick(forward, layout.last_rows());
        let backward_end = tape.pick(backward, layout.first_rows());
        (tape.join(forward, backward), tape.join(forward_end, backward_end))
    }
}

impl Direction {
    /// The steps in the order that they are taken, each with the one after it.
    fn steps(self, layout: &Layout) -> impl DoubleEndedIterator<Item = (usize, Option<usize>)> + use<> {
        let steps = layout.steps();
        (0..steps).map(move |taken| match self {
            Self::Forward => (taken, Some(taken + 1)),
            Self::Backward => (steps - 1 - taken, (steps - 1 - taken).checked_sub(1)),
        })
    }
}

/// What the backward pass needs from the forward pass. Each matrix has a row for each step of each sequence.
struct Activations {
    layout: Rc<Layout>,
    direction: Direction,
    x: Var,
    start: Option<[Var; 2]>,
    gates: Vec<Var>,
    /// h and c before each step.
    before: [Var; 2],
    c: Var,
}

impl Layer {
    /// Returns h and c at every step. The returned c is a constant, which takes no gradient.
    fn run(
        &self,
        tape: &mut Tape<'_>,
        x: Var,
        layout: &Rc<Layout>,
        direction: Direction,
        start: Option<[Var; 2]>,
    ) -> [Var; 2] {
        let pool = tape.pool();
        let mut gates = Vec::new();
        for weights in &self.gates {
            let mut sums = pool.blank(layout.rows(), self.hidden);
            sums.repeat(tape[weights.bias].all());
            if let Some(input) = weights.input {
                sums.add_product(tape[x].view(), &tape[input]);
            }
            gates.push(sums);
        }
        let mut before = [(); 2].map(|()| pool.zeros(layout.rows(), self.hidden));
        // Every cell writes all of h, but only an LSTM writes c.
        let mut after = [pool.blank(layout.rows(), self.hidden), pool.zeros(layout.rows(), self.hidden)];
        for (before, start) in before.iter_mut().zip(start.into_iter().flatten()) {
            before.add_rows(&tape[start], layout.first_rows().into_iter().zip(0..));
        }

        for (step, next) in direction.steps(layout) {
            let rows = layout.step(step);
            for (sums, weights) in gates.iter_mut().zip(&self.gates) {
                if let Some(state) = weights.state {
                    sums.add_product_to(rows.clone(), before[0].view_of(rows.clone()), &tape[state]);
                }
            }
            let cells = step_of(&mut gates, before.each_ref(), layout, step);
            self.cell.forward(cells, after.each_mut().map(|after| after.span_mut(rows.clone())));
            for (before, after) in before.iter_mut().zip(&after) {
                let next = before.span_mut(next.map_or(0..0, |next| layout.moved(rows.clone(), step, next)));
                next.copy_from_slice(&after.span(rows.clone())[..next.len()]);
            }
        }

        let [h, c] = after;
        let c = tape.constant(c);
        let gates = gates.into_iter().map(|gate| tape.constant(gate)).collect();
        let before = before.map(|before| tape.constant(before));
        let kept = Activations { layout: layout.clone(), direction, x, start, gates, before, c };
        let layer = self.clone();
        [tape.record(h, move |values, gradient, gradients, h| layer.backward(&kept, h, gradient, values, gradients)), c]
    }

    /// Back-propagation through time.
    fn backward(
        &self,
        kept: &Activations,
        h: Var,
        by_h: &mut Matrix,
        values: &mut Values<'_>,
        gradients: &mut Gradients<'_>,
    ) {
        let Activations { layout, direction, x, .. } = kept;
        let transposes = gradients.transposes;
        let mut gates: Vec<Matrix> = kept.gates.iter().map(|&gate| values.take(gate)).collect();
        let before = kept.before.map(|before| &values[before]);
        let mut by_c = values.pool.zeros(layout.rows(), self.hidden);
        // Each step overwrites the gradients of its new h and c with those of the old ones.
        let mut by_state = [by_h, &mut by_c];

        for (step, next) in direction.steps(layout).rev() {
            let rows = layout.step(step);
            let later = next.map_or(0..0, |next| layout.moved(rows.clone(), step, next));
            for gradient in &mut by_state {
                let (own, later) = gradient.two_spans(rows.clone(), later.clone());
                add(own, later, 1.0);
            }
            let after = [h, kept.c].map(|after| values[after].span(rows.clone()));
            let cells = step_of(&mut gates, before, layout, step);
            self.cell.backward(cells, after, by_state.each_mut().map(|gradient| gradient.span_mut(rows.clone())));
            for (by_sums, weights) in gates.iter().zip(&self.gates) {
                if let Some(state) = weights.state {
                    by_state[0].add_product_to(rows.clone(), by_sums.view_of(rows.clone()), transposes.of(state));
                }
            }
        }

        for (gradient, start) in by_state.iter().zip(kept.start.into_iter().flatten()) {
            gradients.of(start).add_rows(gradient, (0..).zip(layout.first_rows()));
        }
        for (by_sums, weights) in gates.into_iter().zip(&self.gates) {
            let all = by_sums.blocks(0..layout.rows());
            sum_rows(gradients.of(weights.bias).all_mut(), by_sums.all());
            if let Some(state) = weights.state {
                gradients.of(state).add_outer_products(before[0].view(), all);
            }
            if let Some(input) = weights.input {
                gradients.of(input).add_outer_products(values[*x].view(), all);
                if gradients.is_wanted(*x) {
                    gradients.of(*x).add_product(by_sums.view(), transposes.of(input));
                }
            }
            values.pool.give_back(by_sums);
        }
        values.pool.give_back(by_c);
    }
}

fn step_of<'a>(gates: &'a mut [Matrix], before: [&'a Matrix; 2], layout: &Layout, step: usize) -> CellStep<'a> {
    let gates = gates.iter_mut().map(|gate| gate.span_mut(layout.step(step))).collect();
    CellStep { gates, before: before.map(|before| before.span(layout.step(step))) }
}
