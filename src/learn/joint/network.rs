//! The joint learner's network: one layer of rectified units over sparse binary inputs, and a
//! softmax over a range of its outputs.
//!
//! ```text
//! h = max(0, Σ inputs[i])      over the active inputs i
//! p(c) ∝ exp(outputs[c] · h)   among the candidates c
//! ```
//!
//! It descends after every example, so the way forward and back are fused in one loop.

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView2, Axis, Slice};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::kernel::softmax::exponentiate;
use crate::kernel::{Block, Kernel, LANES, Lanes, dispatch, kernel};
use crate::nn::Matrix;

/// Hidden units are handled this many at a time, so that their sums stay in registers. Those past
/// the number asked for have zero weights, which no update changes.
pub const TILE: usize = 4 * LANES;

type Tile = [Block; TILE / LANES];

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    /// A row of whole tiles for each input.
    inputs: Matrix,
    /// The same for each output.
    outputs: Matrix,
}

fn tiles(layer: &Matrix) -> &[Tile] {
    layer.all().as_chunks().0
}

fn tiles_mut(layer: &mut Matrix) -> &mut [Tile] {
    layer.all_mut().as_chunks_mut().0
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
        let mut layer = |rows: usize| {
            let mut layer = Matrix::zeros(rows, hidden.next_multiple_of(TILE));
            (0..rows).for_each(|row| layer.values_mut(row)[..hidden].fill_with(&mut draw));
            layer
        };
        Self { inputs: layer(inputs), outputs: layer(outputs) }
    }

    /// How many tiles make a row.
    fn tiles(&self) -> usize {
        self.inputs.columns() / TILE
    }

    pub fn has_shape(&self, inputs: usize, hidden: usize, outputs: usize) -> bool {
        [self.inputs.rows(), self.tiles(), self.outputs.rows()] == [inputs, hidden.div_ceil(TILE), outputs]
    }

    pub fn is_finite(&self) -> bool {
        [&self.inputs, &self.outputs].iter().all(|layer| layer.view().iter().all(|weight| weight.is_finite()))
    }

    /// The input and output layers' weights, in rows of `hidden` units.
    pub fn layers(&self, hidden: usize) -> [ArrayView2<'_, f32>; 2] {
        [&self.inputs, &self.outputs].map(|layer| layer.view().slice_axis_move(Axis(1), Slice::from(..hidden)))
    }

    /// Descends the cross-entropy of each example in turn, ignoring errors within `tolerance`.
    pub fn train(&mut self, examples: &[Example], active: &[u32], rate: f32, tolerance: f32) -> Vec<Outcome> {
        let tiles = self.tiles();
        let inputs = tiles_mut(&mut self.inputs);
        let outputs = tiles_mut(&mut self.outputs);
        dispatch(Train { tiles, inputs, outputs, examples, active, rate, tolerance })
    }

    /// Sums the inputs that the next calls of [`Self::predict`] have in common.
    pub fn prime(&self, active: &[u32], activations: &mut Activations) {
        activations.primed.resize(self.tiles(), Tile::default());
        prime(tiles(&self.inputs), active, &mut activations.primed);
    }

    /// Appends each candidate's log probability, with these inputs active beside the primed ones.
    pub fn predict(&self, active: &[u32], candidates: Range<usize>, activations: &mut Activations, to: &mut Vec<f32>) {
        predict(tiles(&self.inputs), active, self.outputs.span(candidates).as_chunks().0, activations, to);
    }
}

#[derive(Serialize, Deserialize)]
struct StoredNetwork<'a> {
    tiles: usize,
    inputs: Cow<'a, [Tile]>,
    outputs: Cow<'a, [Tile]>,
}

impl Serialize for Network {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [inputs, outputs] = [&self.inputs, &self.outputs].map(|layer| tiles(layer).into());
        StoredNetwork { tiles: self.tiles(), inputs, outputs }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Network {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredNetwork { tiles, inputs, outputs } = StoredNetwork::deserialize(deserializer)?;
        let layer = |stored: &[Tile]| {
            if !(1..=inputs.len()).contains(&tiles) || !stored.len().is_multiple_of(tiles) {
                return Err(D::Error::custom("a layer is not a whole number of rows"));
            }
            let mut layer = Matrix::zeros(stored.len() / tiles, tiles * TILE);
            tiles_mut(&mut layer).copy_from_slice(stored);
            Ok(layer)
        };
        Ok(Self { inputs: layer(&inputs)?, outputs: layer(&outputs)? })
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

/// Fills `logits` with one for each row, and returns the highest.
#[inline(always)]
fn logits<V: Lanes>(rows: &[Tile], hidden: &[Tile], logits: &mut Vec<Block>) -> f32 {
    logits.clear();
    logits.resize((rows.len() / hidden.len()).div_ceil(LANES), Block::ZERO);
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

struct Train<'a> {
    tiles: usize,
    inputs: &'a mut [Tile],
    outputs: &'a mut [Tile],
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
        let mut hidden = vec![Tile::default(); self.tiles];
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
                rectify(add_rows([V::zero(); 4], self.inputs, tiles, tile, active), hidden);
            }
            let Range { start, end } = example.candidates;
            let highest = logits::<V>(&self.outputs[start * tiles..end * tiles], hidden, &mut powers);
            let total = exponentiate::<V>(&mut powers, end - start, highest);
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
                if output != example.right {
                    steps.push((output, -scale * block.0[lane]));
                }
                large &= large - 1;
            }
        }
    }

    #[inline(always)]
    fn update<V: Lanes>(&mut self, active: &[u32], hidden: &[Tile], steps: &[(usize, f32)]) {
        let inputs = &mut *self.inputs;
        let outputs = &mut *self.outputs;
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

kernel! {
    fn prime<V>(inputs: &[Tile], active: &[u32], primed: &mut [Tile]) {
        let tiles = primed.len();
        for (tile, primed) in primed.iter_mut().enumerate() {
            for (block, sum) in primed.iter_mut().zip(add_rows([V::zero(); 4], inputs, tiles, tile, active)) {
                *block = sum.block();
            }
        }
    }

    fn predict<V>(inputs: &[Tile], active: &[u32], outputs: &[Tile], activations: &mut Activations, to: &mut Vec<f32>) {
        let Activations { primed, hidden, outputs: scores } = activations;
        let tiles = primed.len();
        let candidates = outputs.len() / tiles;
        hidden.resize(tiles, Tile::default());
        for (tile, hidden) in hidden.iter_mut().enumerate() {
            rectify(add_rows(load::<V>(&primed[tile]), inputs, tiles, tile, active), hidden);
        }
        let highest = logits::<V>(outputs, hidden, scores);
        let first = to.len();
        to.extend_from_slice(&Block::flat(scores)[..candidates]);
        let log_total = highest + libm::logf(exponentiate::<V>(scores, candidates, highest));
        for logit in &mut to[first..] {
            *logit -= log_total;
        }
    }
}
