//! The forward pass, which fills the tape.

use crate::kernel::{Block, Kernel, LANES, Lanes};
use crate::learn::dtrnn::fused::batch::if_equal;
use crate::learn::dtrnn::fused::cost::add;
use crate::learn::dtrnn::fused::{Batch, layer};
use crate::learn::dtrnn::network::Net;
use crate::learn::dtrnn::plain::Reading;

/// Probabilities are kept multiplied by this, to use both halves of an `f32`'s range.
const SCALE: f32 = 1e18;
/// Added to a scaled probability before its logarithm is taken.
pub const FLOOR: f32 = 1e-18;
/// A scaled probability under this is taken as 0, since subnormal numbers are slow.
const NEGLIGIBLE: f32 = 1e-24;

/// What is minimised for each string, beside the negative logarithm of its target's probability.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    /// The weight of a(1 − a), for the AdvIn of each reading cycle.
    pub advance_penalty: f32,
    /// Each string's loss is divided by the length of its input.
    pub per_symbol: bool,
}

/// The sums over a batch.
#[derive(Clone, Copy, Debug, Default)]
pub struct BatchSums {
    pub loss: f32,
    /// The strings whose target is more likely than not.
    pub likely: usize,
}

/// A cycle, or the rest after a beat, with the loss's derivatives.
#[derive(Debug, Default)]
pub struct Frame {
    /// All outputs of a cycle; of a rest, only the state counts.
    pub units: Vec<Block>,
    /// By j, the probability that the first j target symbols have been written.
    pub written: Vec<Block>,
    /// By j, the probability that the output vector is the target's symbol j.
    pub emitted: Vec<Block>,
    /// The probability that no earlier cycle of the beat has asked for input.
    pub reached: Block,
    /// The loss's derivatives by the units' outputs, and by their net inputs once the backward pass has been here.
    pub d_units: Vec<Block>,
    pub d_written: Vec<Block>,
}

/// What the forward and the backward pass have in common.
pub struct Pass<'a> {
    pub net: &'a Net,
    pub batch: &'a Batch,
    pub objective: Objective,
    /// What each lane's loss is multiplied by; 0 where there is no string.
    pub shares: Block,
}

impl<'a> Pass<'a> {
    pub fn new(net: &'a Net, batch: &'a Batch, objective: Objective) -> Self {
        let shares = Block(std::array::from_fn(|lane| {
            let divisor = if objective.per_symbol { batch.sources.lengths.0[lane].max(1.0) } else { 1.0 };
            f32::from(batch.sources.lanes >> lane & 1) / divisor
        }));
        Self { net, batch, objective, shares }
    }

    /// The beats before the first input is read.
    pub fn opening_beats(&self) -> usize {
        usize::from(self.net.shape.learns_initial_advance)
    }

    pub fn beats(&self) -> usize {
        self.opening_beats() + self.batch.sources.longest()
    }

    /// The frames of one beat.
    pub fn period(&self) -> usize {
        self.net.shape.max_empty + 2
    }

    pub fn reading(&self, beat: usize, cycle: usize) -> Reading {
        match beat.checked_sub(self.opening_beats()) {
            _ if cycle > 0 => Reading::Empty,
            Some(position) => Reading::Position(position),
            None => Reading::Opening,
        }
    }

    /// `value` in the lanes whose input is used up after exactly this many beats, and 0 in the others.
    /// Lanes run on past their end, but nothing comes of it.
    #[inline(always)]
    pub fn if_ended<V: Lanes>(&self, beats: usize, value: V) -> V {
        let needed = V::load(&self.batch.sources.lengths) + V::splat(self.opening_beats() as f32);
        if_equal(needed, beats as u32, value, V::zero())
    }

    pub fn sums(&self, probabilities: &Block, penalties: &Block) -> BatchSums {
        let mut sums = BatchSums::default();
        for lane in (0..LANES).filter(|&lane| self.shares.0[lane] > 0.0) {
            let surprise = -libm::logf((probabilities.0[lane] + FLOOR) / SCALE);
            sums.loss += self.shares.0[lane] * (surprise + self.objective.advance_penalty * penalties.0[lane]);
            sums.likely += usize::from(probabilities.0[lane] > 0.5 * SCALE);
        }
        sums
    }
}

pub(super) struct Forward<'a> {
    pub pass: &'a Pass<'a>,
    pub frames: &'a mut [Frame],
}

impl Kernel for Forward<'_> {
    /// Each lane's scaled probability of its target, and its sum of a(1 − a).
    type Output = (Block, Block);

    #[inline(always)]
    fn run<V: Lanes>(self) -> (Block, Block) {
        let Self { pass, frames } = self;
        let shape = &pass.net.shape;
        layer::open::<V>(pass.net, &mut frames[0].units);
        frames[0].written.fill(Block::ZERO);
        frames[0].written[0] = V::splat(SCALE).block();

        let mut symbols = vec![Block::ZERO; shape.target_symbols];
        let mut penalty = V::zero();
        for beat in 0..pass.beats() {
            let frames = &mut frames[beat * pass.period()..][..=pass.period()];
            for cycle in 0..shape.max_empty + 1 {
                let (before, after) = frames.split_at_mut(cycle + 1);
                run_cycle::<V>(pass, pass.reading(beat, cycle), &before[cycle], &mut after[0], &mut symbols);
            }
            if let Reading::Position(position) = pass.reading(beat, 0) {
                let advance = V::load(&frames[1].units[shape.advance_unit()]);
                penalty = (advance * (V::splat(1.0) - advance)).mul_add(pass.batch.sources.reaches(position), penalty);
            }
            let (cycles, rest) = frames[1..].split_at_mut(shape.max_empty + 1);
            come_to_rest::<V>(pass, cycles, &mut rest[0]);
        }

        let mut probability = V::zero();
        let target_lengths = V::load(&pass.batch.targets.lengths);
        for (beats, rest) in frames.iter().step_by(pass.period()).enumerate() {
            let mut complete = V::zero();
            for (count, written) in rest.written.iter().enumerate() {
                complete = if_equal(target_lengths, count as u32, V::load(written), complete);
            }
            probability = probability + pass.if_ended(beats, complete);
        }
        (probability.block(), penalty.block())
    }
}

#[inline(always)]
fn run_cycle<V: Lanes>(pass: &Pass<'_>, reading: Reading, before: &Frame, frame: &mut Frame, symbols: &mut [Block]) {
    let net = pass.net;
    let shape = &pass.net.shape;
    let targets = &pass.batch.targets;
    let state = &before.units[..shape.states];
    match reading {
        Reading::Opening => {
            frame.units.copy_from_slice(&before.units);
            return frame.written.copy_from_slice(&before.written);
        }
        Reading::Position(position) => layer::read::<V>(net, &pass.batch.sources, position, state, &mut frame.units),
        Reading::Empty => layer::read_empty::<V>(net, state, &mut frame.units),
    }
    layer::activate::<V>(shape, &mut frame.units);
    alone_high::<V>(&frame.units[shape.vector_units()], symbols);

    let writes = V::load(&frame.units[shape.out_len_unit()]);
    let silent = V::splat(1.0) - writes;
    frame.written[0] = (silent * V::load(&before.written[0])).block();
    for j in 0..targets.longest() {
        let mut emitted = V::zero();
        for &symbol in targets.present(j) {
            emitted = if_equal(targets.at(j), symbol, V::load(&symbols[symbol as usize]), emitted);
        }
        frame.emitted[j] = emitted.block();
        let arrived = writes * (emitted * V::load(&before.written[j]));
        let written = silent.mul_add(V::load(&before.written[j + 1]), arrived);
        frame.written[j + 1] = written.if_less(V::splat(NEGLIGIBLE), V::zero(), written).block();
    }
}

/// For each unit of the vector, the probability that it is high and all the others low.
#[inline(always)]
fn alone_high<V: Lanes>(vector: &[Block], symbols: &mut [Block]) {
    let one = V::splat(1.0);
    let mut earlier_low = one;
    let mut later_low = one;
    for (symbol, unit) in symbols.iter_mut().zip(vector) {
        *symbol = (earlier_low * V::load(unit)).block();
        earlier_low = earlier_low * (one - V::load(unit));
    }
    for (symbol, unit) in symbols.iter_mut().zip(vector).rev() {
        *symbol = (later_low * V::load(symbol)).block();
        later_low = later_low * (one - V::load(unit));
    }
}

/// The last cycle hands on its state whatever its AdvIn, but what it wrote only if it asks for
/// input: nothing else teaches AdvIn to rise after an ε-cycle.
#[inline(always)]
fn come_to_rest<V: Lanes>(pass: &Pass<'_>, cycles: &mut [Frame], rest: &mut Frame) {
    let shape = &pass.net.shape;
    rest.units.fill(Block::ZERO);
    rest.written.fill(Block::ZERO);
    let mut reached = V::splat(1.0);
    for (cycle, frame) in cycles.iter_mut().enumerate() {
        frame.reached = reached.block();
        let advance = V::load(&frame.units[shape.advance_unit()]);
        let stops = reached * advance;
        let state_share = if cycle == shape.max_empty { reached } else { stops };
        for (total, unit) in rest.units[..shape.states].iter_mut().zip(&frame.units) {
            add(total, state_share * V::load(unit));
        }
        for (total, written) in rest.written.iter_mut().zip(&frame.written) {
            add(total, stops * V::load(written));
        }
        reached = reached * (V::splat(1.0) - advance);
    }
}
