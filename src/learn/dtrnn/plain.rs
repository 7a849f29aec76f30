//! The net, its cost and its likelihood as the paper would have them written: one string at a time,
//! in any precision. The fused loops are tested and timed against this.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Sub};

use super::fused::{CostWeights, Loss, semilinear};
use super::network::{Net, Shape};
use crate::symbol::{Pair, Symbol};

pub trait Real:
    Copy + From<f32> + Sum + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn exp(self) -> Self;
}

impl Real for f32 {
    fn exp(self) -> Self {
        self.exp()
    }
}

impl Real for f64 {
    fn exp(self) -> Self {
        self.exp()
    }
}

fn logistic<R: Real>(value: R) -> R {
    R::from(1.0) / (R::from(1.0) + (R::from(0.0) - value).exp())
}

fn activate<R: Real>(shape: &Shape, units: &mut [R]) {
    let (state, others) = units.split_at_mut(if shape.softmax { shape.states } else { 0 });
    let total: R = state.iter().map(|unit| unit.exp()).sum();
    state.iter_mut().for_each(|unit| *unit = unit.exp() / total);
    others.iter_mut().for_each(|unit| *unit = logistic(*unit));
}

/// Adds the initial state and AdvIn to `cycles`, as a cycle that writes nothing.
fn open<R: Real>(shape: &Shape, parameters: &[R], cycles: &mut Vec<R>) {
    cycles.extend(&parameters[shape.weights()..][..shape.states]);
    activate(shape, cycles);
    cycles.resize(shape.outputs(), R::from(0.0));
    cycles[shape.advance_unit()] = parameters.get(shape.weights() + shape.states).map_or(1.0.into(), |&v| logistic(v));
}

/// Adds the outputs of one more cycle to `cycles`.
fn cycle<R: Real>(shape: &Shape, parameters: &[R], input: usize, cycles: &mut Vec<R>) {
    let start = cycles.len();
    let width = shape.outputs();
    cycles.resize(start + width, R::from(0.0));
    let (before, units) = cycles[start - width..].split_at_mut(width);
    for (row, &state) in parameters[shape.matrix(input)].chunks_exact(width).zip(&*before) {
        units.iter_mut().zip(row).for_each(|(unit, &weight)| *unit = *unit + weight * state);
    }
    activate(shape, units);
}

/// `None` stands for the opening, which reads nothing.
fn beats(shape: &Shape, source: &[Symbol]) -> impl Iterator<Item = Option<usize>> {
    let inputs = source.iter().map(|symbol| symbol.index()).chain(shape.end_input());
    shape.learns_initial_advance.then_some(None).into_iter().chain(inputs.map(Some))
}

/// Left-aligns a noisy string, as vectors and lengths, with a clean one, and sums over the frames.
pub fn substitution<V: Iterator<Item = f32> + Clone>(noisy: impl Iterator<Item = (V, f32)>, target: &[Symbol]) -> f32 {
    let mut start = 0.0;
    let mut total = 0.0;
    for (vector, length) in noisy {
        let end: f32 = start + length;
        for (place, symbol) in target.iter().enumerate().skip(start as usize).take(2) {
            let frame = (end.min(place as f32 + 1.0) - start.max(place as f32)).max(0.0);
            let gaps = vector.clone().enumerate().map(|(unit, value)| value - f32::from(unit == symbol.index()));
            total += frame * gaps.map(|gap| gap * gap).sum::<f32>();
        }
        start = end;
    }
    total
}

/// The cycles of one string. It can be used again, so that timing it does not time the allocator.
#[derive(Default)]
pub struct Plain {
    shape: Shape,
    units: Vec<f32>,
    reads: usize,
    pub forced: usize,
}

impl Plain {
    pub fn run(&mut self, net: &Net, source: &[Symbol]) {
        let shape = &net.shape;
        self.shape = *shape;
        self.reads = source.len() + usize::from(shape.end_marker);
        self.forced = 0;
        self.units.clear();
        open(shape, &net.parameters, &mut self.units);
        for input in beats(shape, source) {
            if let Some(input) = input {
                cycle(shape, &net.parameters, input, &mut self.units);
            }
            let mut empty = 0;
            while self.units[self.units.len() - 2] < 0.5 {
                if empty == shape.max_empty {
                    self.forced += 1;
                    break;
                }
                cycle(shape, &net.parameters, shape.empty_input(), &mut self.units);
                empty += 1;
            }
        }
    }

    /// Each cycle's output vector, AdvIn and OutLen.
    fn cycles(&self) -> impl Iterator<Item = (&[f32], f32, f32)> {
        let shape = &self.shape;
        let cycles = self.units.chunks_exact(shape.outputs());
        cycles.map(|units| (&units[shape.vector_units()], units[shape.advance_unit()], units[shape.out_len_unit()]))
    }

    fn written(&self) -> impl Iterator<Item = &[f32]> {
        self.cycles().filter(|&(_, _, out_len)| out_len >= 0.5).map(|(vector, ..)| vector)
    }

    pub fn output(&self) -> Vec<Symbol> {
        let strongest = |vector: &[f32]| (0..vector.len()).min_by(|&a, &b| vector[b].total_cmp(&vector[a]));
        self.written().filter_map(strongest).map(Symbol::from_index).collect()
    }

    pub fn is_loose(&self, target: &[Symbol]) -> bool {
        let clean = |(vector, symbol): (&[f32], &Symbol)| {
            vector.iter().enumerate().all(|(unit, &value)| (value >= 0.5) == (unit == symbol.index()))
        };
        self.forced == 0 && self.written().count() == target.len() && self.written().zip(target).all(clean)
    }

    pub fn is_tight(&self, target: &[Symbol], margin: f32) -> bool {
        let sharp = |value: f32| value.min(1.0 - value) <= 2.0 * margin;
        self.is_loose(target)
            && self.cycles().all(|(_, advance, out_len)| sharp(advance) && sharp(out_len))
            && self.written().flatten().all(|&value| sharp(value))
    }

    pub fn cost(&self, target: &[Symbol], margin: f32, weights: &CostWeights) -> f32 {
        let map = |value: f32| semilinear(value, margin);
        let penalty = |value: f32| 8.0 * map(value) * (1.0 - map(value));
        let noisy = self.cycles().map(|(vector, _, out_len)| (vector.iter().map(|&value| map(value)), map(out_len)));
        let length: f32 = self.cycles().map(|(_, _, out_len)| map(out_len)).sum();
        let penalties = self.cycles().map(|(_, a, o)| weights.advance * penalty(a) + weights.out_len * penalty(o));
        let cost = substitution(noisy, target)
            + weights.length * (length - target.len() as f32).abs()
            + penalties.sum::<f32>()
            + weights.forced * self.forced as f32;
        if weights.per_symbol { cost / self.reads.max(1) as f32 } else { cost }
    }
}

/// The gradient trainer's loss on one pair.
pub fn loss(shape: &Shape, parameters: &[f64], pair: Pair<'_>, loss: Loss) -> f64 {
    let width = shape.outputs();
    let mut penalty = 0.0;
    let mut units = Vec::new();
    let mut written = vec![0.0; pair.target.len() + 1];
    open(shape, parameters, &mut units);
    written[0] = 1.0;
    for input in beats(shape, pair.source) {
        let mut rest = vec![0.0; width];
        let mut rest_written = vec![0.0; written.len()];
        let mut reached = 1.0;
        for turn in 0..=shape.max_empty {
            if let Some(input) = if turn == 0 { input } else { Some(shape.empty_input()) } {
                cycle(shape, parameters, input, &mut units);
                units.drain(..width);
            }
            let vector = &units[shape.vector_units()];
            let advance = units[width - 2];
            let out_len = units[width - 1];
            let emitted = |symbol: Symbol| -> f64 {
                vector.iter().enumerate().map(|(unit, y)| if unit == symbol.index() { *y } else { 1.0 - y }).product()
            };
            for j in (0..written.len()).rev() {
                let arrived = if j > 0 { emitted(pair.target[j - 1]) * written[j - 1] } else { 0.0 };
                written[j] = (1.0 - out_len) * written[j] + out_len * arrived;
                rest_written[j] += reached * advance * written[j];
            }
            let share = if turn == shape.max_empty { reached } else { reached * advance };
            rest.iter_mut().zip(&units).for_each(|(total, unit)| *total += share * unit);
            penalty += if turn == 0 && input.is_some() { advance * (1.0 - advance) } else { 0.0 };
            reached *= 1.0 - advance;
        }
        units = rest;
        written = rest_written;
    }
    let total = -(written[pair.target.len()] + 1e-36).ln() + f64::from(loss.advance_penalty) * penalty;
    let reads = pair.source.len() + usize::from(shape.end_marker);
    if loss.per_symbol { total / reads.max(1) as f64 } else { total }
}
