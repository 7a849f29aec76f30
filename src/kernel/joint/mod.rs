//! The joint learner's network: one layer of rectified units over sparse binary inputs, and a
//! softmax over a range of its outputs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Block, Kernel, LANES, Lanes, dispatch};

/// Hidden units are handled this many at a time, so that their sums stay in registers. Those past
/// the number asked for have zero weights, which no update changes.
pub const TILE: usize = 4 * LANES;

type Tile = [Block; TILE / LANES];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// How many tiles make a row.
    tiles: usize,
    /// A row for each input.
    inputs: Vec<Tile>,
    /// A row for each output.
    outputs: Vec<Tile>,
}

/// One choice to learn.
#[derive(Clone, Debug)]
pub struct Example {
    /// Where its active inputs lie in the batch's list of them.
    pub active: Range<usize>,
    /// The outputs that compete.
    pub candidates: Range<usize>,
    pub right: usize,
    /// Where it comes from, for the caller to know it by.
    pub place: usize,
}

/// How an example fared before its update.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// Of the right output.
    pub probability: f32,
    /// No output was more probable than the right one.
    pub won: bool,
    /// Every error was within the tolerance, so nothing changed.
    pub settled: bool,
}

/// Room for one example's activations.
#[derive(Default)]
pub struct Activations {
    /// The sum of the rows given to [`Network::prime`].
    primed: Vec<Tile>,
    hidden: Vec<Tile>,
    outputs: Vec<Block>,
}

impl Network {
    pub fn new(inputs: usize, hidden: usize, outputs: usize, mut draw: impl FnMut() -> f32) -> Self {
        let tiles = hidden.div_ceil(TILE);
        let mut layer = |rows: usize| {
            let mut layer = vec![Tile::default(); rows * tiles];
            for row in Block::flat_mut(layer.as_flattened_mut()).chunks_mut(tiles * TILE) {
                row[..hidden].fill_with(&mut draw);
            }
            layer
        };
        Self { tiles, inputs: layer(inputs), outputs: layer(outputs) }
    }

    pub fn has_shape(&self, inputs: usize, hidden: usize, outputs: usize) -> bool {
        let tiles = hidden.div_ceil(TILE);
        (self.tiles, self.inputs.len(), self.outputs.len()) == (tiles, inputs * tiles, outputs * tiles)
    }

    pub fn is_finite(&self) -> bool {
        let layers = [&self.inputs, &self.outputs].map(|layer| Block::flat(layer.as_flattened()));
        layers.into_iter().flatten().all(|weight| weight.is_finite())
    }

    /// The input and output layers' weights, row after row of `hidden` units.
    pub fn layers(&self, hidden: usize) -> [Vec<f32>; 2] {
        [&self.inputs, &self.outputs].map(|layer| {
            let rows = Block::flat(layer.as_flattened()).chunks(self.tiles * TILE);
            rows.flat_map(|row| &row[..hidden]).copied().collect()
        })
    }

    /// Descends the cross-entropy of each example in turn, ignoring errors within `tolerance`.
    pub fn train(&mut self, examples: &[Example], active: &[u32], rate: f32, tolerance: f32) -> Vec<Outcome> {
        dispatch(Train { network: self, examples, active, rate, tolerance })
    }

    /// Sums the inputs that the next calls of [`Self::predict`] have in common.
    pub fn prime(&self, active: &[u32], activations: &mut Activations) {
        activations.primed.resize(self.tiles, Tile::default());
        dispatch(Prime { network: self, active, primed: &mut activations.primed });
    }

    /// Appends each candidate's log probability, with these inputs active beside the primed ones.
    pub fn predict(&self, active: &[u32], candidates: Range<usize>, activations: &mut Activations, to: &mut Vec<f32>) {
        dispatch(Predict { network: self, active, candidates, activations, to });
    }
}

#[inline(always)]
fn load<V: Lanes>(tile: &Tile) -> [V; 4] {
    [V::load(&tile[0]), V::load(&tile[1]), V::load(&tile[2]), V::load(&tile[3])]
}

/// `sums` plus one tile of each active row.
#[inline(always)]
fn add_rows<V: Lanes>(mut sums: [V; 4], layer: &[Tile], tiles: usize, tile: usize, active: &[u32]) -> [V; 4] {
    for &input in active {
        for (sum, weights) in sums.iter_mut().zip(&layer[input as usize * tiles + tile]) {
            *sum = *sum + V::load(weights);
        }
    }
    sums
}

#[inline(always)]
fn rectify<V: Lanes>(sums: [V; 4], hidden: &mut Tile) {
    for (sum, hidden) in sums.into_iter().zip(hidden) {
        // In this order a NaN is kept, and so noticed.
        *hidden = V::zero().max(sum).block();
    }
}

/// Fills `logits` with one for each row, padded with minus infinity, and returns the highest.
#[inline(always)]
fn logits<V: Lanes>(rows: &[Tile], hidden: &[Tile], logits: &mut Vec<Block>) -> f32 {
    logits.clear();
    logits.resize((rows.len() / hidden.len()).div_ceil(LANES), Block([f32::NEG_INFINITY; LANES]));
    let mut highest = f32::NEG_INFINITY;
    for (row, logit) in rows.chunks_exact(hidden.len()).zip(Block::flat_mut(logits)) {
        let mut sum = V::zero();
        for (weights, hidden) in row.iter().zip(hidden) {
            let w = load::<V>(weights);
            let h = load::<V>(hidden);
            sum = w[1].mul_add(h[1], w[0].mul_add(h[0], sum)) + w[3].mul_add(h[3], w[2] * h[2]);
        }
        *logit = sum.sum();
        highest = if *logit > highest { *logit } else { highest };
    }
    highest
}

/// Replaces each logit by e to its distance from the highest, and returns the sum of those.
#[inline(always)]
fn exponentiate<V: Lanes>(logits: &mut [Block], highest: f32) -> f32 {
    let mut total = V::zero();
    for block in logits {
        let power = (V::load(block) - V::splat(highest)).exp();
        total = total + power;
        *block = power.block();
    }
    total.sum()
}

struct Train<'a> {
    network: &'a mut Network,
    examples: &'a [Example],
    active: &'a [u32],
    rate: f32,
    tolerance: f32,
}

impl Kernel for Train<'_> {
    type Output = Vec<Outcome>;

    #[inline(always)]
    fn run<V: Lanes>(mut self) -> Vec<Outcome> {
        // With a length that the compiler knows, the usual size loses its loops over tiles. On the
        // stack, the units would be merged with their sums, which would then leave the registers.
        let mut hidden = vec![Tile::default(); self.network.tiles];
        if hidden.len() == 1 { self.all::<V>(&mut hidden[..1]) } else { self.all::<V>(&mut hidden) }
    }
}

impl Train<'_> {
    #[inline(always)]
    fn all<V: Lanes>(&mut self, hidden: &mut [Tile]) -> Vec<Outcome> {
        let tiles = hidden.len();
        let mut powers = Vec::new();
        let mut steps = Vec::new();
        let mut outcomes = Vec::with_capacity(self.examples.len());
        for example in self.examples {
            let active = &self.active[example.active.clone()];
            for (tile, hidden) in hidden.iter_mut().enumerate() {
                rectify(add_rows([V::zero(); 4], &self.network.inputs, tiles, tile, active), hidden);
            }
            let Range { start, end } = example.candidates;
            let highest = logits::<V>(&self.network.outputs[start * tiles..end * tiles], hidden, &mut powers);
            let total = exponentiate::<V>(&mut powers, highest);
            let power = Block::flat(&powers)[example.right - start];
            let probability = power / total;
            let settled = 1.0 - probability < self.tolerance;
            outcomes.push(Outcome { probability, won: power == 1.0, settled });
            if !settled {
                self.list_steps::<V>(example, &powers, total, &mut steps);
                self.update::<V>(active, hidden, &steps);
            }
        }
        outcomes
    }

    /// Lists the outputs whose error passes the tolerance, each with its error times the rate.
    #[inline(always)]
    fn list_steps<V: Lanes>(&self, example: &Example, powers: &[Block], total: f32, steps: &mut Vec<(usize, f32)>) {
        steps.clear();
        let first = example.candidates.start;
        let scale = self.rate / total;
        steps.push((example.right, self.rate - scale * Block::flat(powers)[example.right - first]));
        for (index, block) in powers.iter().enumerate() {
            let mut large = V::splat(self.tolerance * total).less_mask(V::load(block));
            while large != 0 {
                let lane = large.trailing_zeros() as usize;
                let output = first + index * LANES + lane;
                if output != example.right && output < example.candidates.end {
                    steps.push((output, -scale * block.0[lane]));
                }
                large &= large - 1;
            }
        }
    }

    #[inline(always)]
    fn update<V: Lanes>(&mut self, active: &[u32], hidden: &[Tile], steps: &[(usize, f32)]) {
        let Network { inputs, outputs, .. } = &mut *self.network;
        for (tile, units) in hidden.iter().enumerate() {
            let units = load::<V>(units);
            let mut change = [V::zero(); 4];
            for &(output, step) in steps {
                for (i, block) in outputs[output * hidden.len() + tile].iter_mut().enumerate() {
                    let weights = V::load(block);
                    change[i] = V::splat(step).mul_add(weights, change[i]);
                    *block = V::splat(step).mul_add(units[i], weights).block();
                }
            }
            for (change, unit) in change.iter_mut().zip(units) {
                *change = V::zero().if_less(unit, *change, V::zero());
            }
            for &input in active {
                for (block, change) in inputs[input as usize * hidden.len() + tile].iter_mut().zip(change) {
                    *block = (V::load(block) + change).block();
                }
            }
        }
    }
}

struct Prime<'a> {
    network: &'a Network,
    active: &'a [u32],
    primed: &'a mut [Tile],
}

impl Kernel for Prime<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        for (tile, primed) in self.primed.iter_mut().enumerate() {
            let sums = add_rows([V::zero(); 4], &self.network.inputs, self.network.tiles, tile, self.active);
            for (block, sum) in primed.iter_mut().zip(sums) {
                *block = sum.block();
            }
        }
    }
}

struct Predict<'a> {
    network: &'a Network,
    active: &'a [u32],
    candidates: Range<usize>,
    activations: &'a mut Activations,
    to: &'a mut Vec<f32>,
}

impl Kernel for Predict<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Network { tiles, ref inputs, ref outputs } = *self.network;
        let Activations { primed, hidden, outputs: scores } = self.activations;
        hidden.resize(tiles, Tile::default());
        for (tile, hidden) in hidden.iter_mut().enumerate() {
            rectify(add_rows(load::<V>(&primed[tile]), inputs, tiles, tile, self.active), hidden);
        }
        let highest = logits::<V>(&outputs[self.candidates.start * tiles..self.candidates.end * tiles], hidden, scores);
        let first = self.to.len();
        self.to.extend_from_slice(&Block::flat(scores)[..self.candidates.len()]);
        let log_total = highest + libm::logf(exponentiate::<V>(scores, highest));
        for logit in &mut self.to[first..] {
            *logit -= log_total;
        }
    }
}

#[cfg(test)]
mod tests;
