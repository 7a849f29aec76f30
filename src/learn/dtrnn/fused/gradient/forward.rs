//! The forward pass, which fills the tape.

use super::pass::{Frame, Pass, SCALE};
use crate::kernel::{Block, Kernel, Lanes};
use crate::learn::dtrnn::fused::batch::if_equal;
use crate::learn::dtrnn::fused::cost::add;
use crate::learn::dtrnn::fused::{Reading, layer};

/// A scaled probability under this is taken as 0, since subnormal numbers are slow.
const NEGLIGIBLE: f32 = 1e-24;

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
