//! The net, for one string at a time.
//!
//! With state x and σ the logistic function, a cycle that reads input k computes
//!
//! ```text
//! (x′, y, AdvIn, OutLen) = σ(x · W[k])
//! ```
//!
//! or, in the softmax variant, takes x′ as a softmax. If OutLen ≥ ½, the cycle writes the symbol whose y is
//! largest. If AdvIn ≥ ½, the next cycle reads the next symbol, and otherwise it reads ε.
//!
//! Traces come from here. Training and translating use the [fused](super::fused) loops, which give the same bits.

use super::network::Net;
use crate::kernel::kernel;
use crate::symbol::Symbol;

/// A softmax takes no unit as further below the largest than this, because subnormal numbers are slow.
pub const SOFTMAX_FLOOR: f32 = -30.0;

/// What a cycle reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// Not a true cycle: it holds the initial state and AdvIn, and writes nothing.
    Opening,
    /// This place of the input. The end marker, if there is one, follows the last symbol.
    Position(usize),
    Empty,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cycle {
    pub reading: Reading,
    /// x′.
    pub state: Vec<f32>,
    /// y, with a unit for each target symbol.
    pub vector: Vec<f32>,
    pub advance: f32,
    pub out_len: f32,
    /// AdvIn is low but no ε-cycle is left, so the net is made to read on.
    pub forced: bool,
}

impl Cycle {
    /// The symbol whose unit is highest; of several, the first.
    pub fn strongest(&self) -> Option<Symbol> {
        (0..self.vector.len()).min_by(|&a, &b| self.vector[b].total_cmp(&self.vector[a])).map(Symbol::from_index)
    }

    pub fn written(&self) -> Option<Symbol> {
        self.strongest().filter(|_| self.out_len >= 0.5)
    }
}

/// The opening and every cycle, for a string of symbols that the net knows.
pub fn run(net: &Net, source: &[Symbol]) -> Vec<Cycle> {
    let shape = &net.shape;
    let mut inputs = source.iter().map(|symbol| symbol.index()).chain(shape.end_input()).enumerate();
    let mut empty_left = shape.max_empty;
    let mut cycles = Vec::new();
    let mut next = Some(opening(net));
    while let Some(last) = next {
        let waits = last.advance < 0.5;
        let forced = waits && empty_left == 0;
        next = if waits && !forced {
            empty_left -= 1;
            Some(cycle(net, &last.state, Reading::Empty, shape.empty_input()))
        } else {
            empty_left = shape.max_empty;
            inputs.next().map(|(position, input)| cycle(net, &last.state, Reading::Position(position), input))
        };
        cycles.push(Cycle { forced, ..last });
    }
    cycles
}

/// The initial state is learned. The initial AdvIn is 1, unless that is learned too.
pub fn opening(net: &Net) -> Cycle {
    let (state, advance) = net.initial();
    Cycle {
        reading: Reading::Opening,
        state: activate_state(net, state),
        vector: vec![0.0; net.shape.target_symbols],
        advance: advance.map_or(1.0, logistic),
        out_len: 0.0,
        forced: false,
    }
}

pub fn cycle(net: &Net, state: &[f32], reading: Reading, input: usize) -> Cycle {
    let shape = &net.shape;
    let mut sums = vec![0.0; shape.outputs()];
    for (unit, weights) in state.iter().zip(net.matrix(input).chunks_exact(shape.outputs())) {
        for (sum, &weight) in sums.iter_mut().zip(weights) {
            *sum = unit.mul_add(weight, *sum);
        }
    }
    Cycle {
        reading,
        state: activate_state(net, &sums[..shape.states]),
        vector: sums[shape.vector_units()].iter().copied().map(logistic).collect(),
        advance: logistic(sums[shape.advance_unit()]),
        out_len: logistic(sums[shape.out_len_unit()]),
        forced: false,
    }
}

fn activate_state(net: &Net, sums: &[f32]) -> Vec<f32> {
    if !net.shape.softmax {
        return sums.iter().copied().map(logistic).collect();
    }
    let largest = sums.iter().copied().fold(f32::MIN, f32::max);
    let powers: Vec<f32> = sums.iter().map(|sum| exp((sum - largest).max(SOFTMAX_FLOOR))).collect();
    let scale = 1.0 / powers.iter().sum::<f32>();
    powers.iter().map(|power| power * scale).collect()
}

pub fn logistic(sum: f32) -> f32 {
    1.0 / (1.0 + exp(-sum))
}

kernel! {
    /// The kernels' own, whose bits are the same on every machine.
    fn exp<V>(power: f32) -> f32 {
        V::splat(power).exp().block().0[0]
    }
}
