//! The recurrent cells, one step forward and one back. Each gate's sum is x W + h U + b, where x is
//! the step's input and h the state that the step before left.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Block, kernel};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Cell {
    /// Long short-term memory (Hochreiter and Schmidhuber 1997).
    Lstm,
    /// The gated recurrent unit (Cho and others 2014).
    Gru,
    /// Tanh units that see their own last values (Elman 1990).
    Elman,
}

/// One of a cell's weighted sums, and whether x and h are among its terms.
pub struct Gate {
    pub name: &'static str,
    pub sees_input: bool,
    pub sees_state: bool,
}

const fn gate(name: &'static str) -> Gate {
    Gate { name, sees_input: true, sees_state: true }
}

/// One step of a batch, with a row for each sequence that is still running.
pub struct CellStep<'a> {
    /// Each gate's sums. The forward pass replaces them by the gate's activations, and the backward
    /// pass replaces those by the gradient of the sums.
    pub gates: Vec<&'a mut [Block]>,
    /// h and, for an LSTM, c, as the step before left them.
    pub before: [&'a [Block]; 2],
}

impl Cell {
    pub fn gates(self) -> &'static [Gate] {
        match self {
            Self::Lstm => const { &[gate("input"), gate("forget"), gate("candidate"), gate("output")] },
            // The reset gate multiplies only the candidate's term in h, so that is a sum of its own, `recall`.
            Self::Gru => {
                const {
                    &[
                        gate("reset"),
                        gate("update"),
                        Gate { sees_state: false, ..gate("candidate") },
                        Gate { sees_input: false, ..gate("recall") },
                    ]
                }
            }
            Self::Elman => const { &[gate("candidate")] },
        }
    }

    /// Writes the new h and c.
    pub fn forward(self, step: CellStep<'_>, after: [&mut [Block]; 2]) {
        match self {
            Self::Lstm => lstm(step, after),
            Self::Gru => gru(step, after),
            Self::Elman => elman(step, after),
        }
    }

    /// Turns the gradients of the new h and c, which are `after`, into those of the old ones. The caller
    /// adds the part that reaches h through the gates' sums.
    pub fn backward(self, step: CellStep<'_>, after: [&[Block]; 2], gradients: [&mut [Block]; 2]) {
        match self {
            Self::Lstm => lstm_backward(step, after, gradients),
            Self::Gru => gru_backward(step, gradients),
            Self::Elman => elman_backward(step, after, gradients),
        }
    }
}

kernel! {
    fn lstm<V>(step: CellStep<'_>, after: [&mut [Block]; 2]) {
        let CellStep { mut gates, before: [_, c_before] } = step;
        let [h, c] = after;
        let [input, forget, candidate, output] = &mut gates[..] else { return };
        for unit in 0..h.len() {
            let i = V::load(&input[unit]).logistic();
            let f = V::load(&forget[unit]).logistic();
            let g = V::load(&candidate[unit]).tanh();
            let o = V::load(&output[unit]).logistic();
            let cell = f * V::load(&c_before[unit]) + i * g;
            c[unit] = cell.block();
            h[unit] = (o * cell.tanh()).block();
            [input[unit], forget[unit], candidate[unit], output[unit]] = [i.block(), f.block(), g.block(), o.block()];
        }
    }

    fn lstm_backward<V>(step: CellStep<'_>, after: [&[Block]; 2], gradients: [&mut [Block]; 2]) {
        let CellStep { mut gates, before: [_, c_before] } = step;
        let [_, c] = after;
        let [by_h, by_c] = gradients;
        let [input, forget, candidate, output] = &mut gates[..] else { return };
        let one = V::splat(1.0);
        for unit in 0..c.len() {
            let i = V::load(&input[unit]);
            let f = V::load(&forget[unit]);
            let g = V::load(&candidate[unit]);
            let o = V::load(&output[unit]);
            let shown = V::load(&c[unit]).tanh();
            let dh = V::load(&std::mem::take(&mut by_h[unit]));
            let dc = V::load(&by_c[unit]) + dh * o * (one - shown * shown);
            input[unit] = (dc * g * i * (one - i)).block();
            forget[unit] = (dc * V::load(&c_before[unit]) * f * (one - f)).block();
            candidate[unit] = (dc * i * (one - g * g)).block();
            output[unit] = (dh * shown * o * (one - o)).block();
            by_c[unit] = (dc * f).block();
        }
    }

    fn gru<V>(step: CellStep<'_>, after: [&mut [Block]; 2]) {
        let CellStep { mut gates, before: [h_before, _] } = step;
        let [h, _] = after;
        let [reset, update, candidate, recall] = &mut gates[..] else { return };
        for unit in 0..h.len() {
            let r = V::load(&reset[unit]).logistic();
            let z = V::load(&update[unit]).logistic();
            let n = (V::load(&candidate[unit]) + r * V::load(&recall[unit])).tanh();
            h[unit] = ((V::splat(1.0) - z) * n + z * V::load(&h_before[unit])).block();
            [reset[unit], update[unit], candidate[unit]] = [r.block(), z.block(), n.block()];
        }
    }

    fn gru_backward<V>(step: CellStep<'_>, gradients: [&mut [Block]; 2]) {
        let CellStep { mut gates, before: [h_before, _] } = step;
        let [by_h, _] = gradients;
        let [reset, update, candidate, recall] = &mut gates[..] else { return };
        let one = V::splat(1.0);
        for unit in 0..by_h.len() {
            let r = V::load(&reset[unit]);
            let z = V::load(&update[unit]);
            let n = V::load(&candidate[unit]);
            let dh = V::load(&by_h[unit]);
            let dn = dh * (one - z) * (one - n * n);
            reset[unit] = (dn * V::load(&recall[unit]) * r * (one - r)).block();
            update[unit] = (dh * (V::load(&h_before[unit]) - n) * z * (one - z)).block();
            candidate[unit] = dn.block();
            recall[unit] = (dn * r).block();
            by_h[unit] = (dh * z).block();
        }
    }

    fn elman<V>(step: CellStep<'_>, after: [&mut [Block]; 2]) {
        let [h, _] = after;
        for (h, sum) in h.iter_mut().zip(&*step.gates[0]) {
            *h = V::load(sum).tanh().block();
        }
    }

    fn elman_backward<V>(step: CellStep<'_>, after: [&[Block]; 2], gradients: [&mut [Block]; 2]) {
        let CellStep { mut gates, .. } = step;
        let [by_h, _] = gradients;
        for ((sum, by_h), h) in gates[0].iter_mut().zip(by_h).zip(after[0]) {
            *sum = (V::load(&std::mem::take(by_h)) * (V::splat(1.0) - V::load(h) * V::load(h))).block();
        }
    }
}
