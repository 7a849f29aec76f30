//! The backward pass: each function here differentiates the one of its name in the forward pass.

use super::forward::{Frame, Pass};
use crate::kernel::{Block, Kernel, Lanes};
use crate::learn::dtrnn::fused::batch::if_equal;
use crate::learn::dtrnn::fused::cost::add;
use crate::learn::dtrnn::network::Shape;
use crate::learn::dtrnn::plain::Reading;

/// Sums that are kept in registers at once.
const TILE: usize = 4;
/// A derivative under this is taken as 0. It could not move a weight, and its products would be slow subnormal numbers.
const NEGLIGIBLE: f32 = 1e-20;

pub(super) struct Backward<'a> {
    pub pass: &'a Pass<'a>,
    pub frames: &'a mut [Frame],
    /// The derivative of the loss by each lane's scaled probability.
    pub seed: Block,
    pub gradient: &'a mut [f32],
}

/// One input's part in a cycle.
struct Use {
    input: usize,
    frame: usize,
    /// 1 in the lanes that read it.
    chosen: Block,
}

impl Kernel for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        let Self { pass, frames, seed, gradient } = self;
        let shape = &pass.net.shape;
        for (beats, rest) in frames.iter_mut().step_by(pass.period()).enumerate() {
            rest.d_units.fill(Block::ZERO);
            let seed = pass.if_ended(beats, V::load(&seed));
            for (count, d_written) in rest.d_written.iter_mut().enumerate() {
                *d_written = if_equal(V::load(&pass.batch.targets.lengths), count as u32, seed, V::zero()).block();
            }
        }

        let mut uses = Vec::with_capacity(2 * frames.len());
        for beat in (0..pass.beats()).rev() {
            let start = beat * pass.period();
            let (cycles, rest) = frames[start + 1..].split_at_mut(shape.max_empty + 1);
            come_to_rest::<V>(shape, cycles, &rest[0]);
            for cycle in (0..shape.max_empty + 1).rev() {
                let place = start + cycle + 1;
                let (before, after) = frames.split_at_mut(place);
                run_cycle::<V>(
                    pass,
                    pass.reading(beat, cycle),
                    &mut before[place - 1],
                    &mut after[0],
                    place,
                    &mut uses,
                );
            }
        }

        let (weights, initial) = gradient.split_at_mut(shape.weights());
        open::<V>(shape, &mut frames[0], initial);
        uses.sort_by_key(|used| used.input);
        for uses in uses.chunk_by(|a, b| a.input == b.input) {
            sum_matrix::<V>(shape, frames, uses, &mut weights[shape.matrix(uses[0].input)]);
        }
    }
}

#[inline(always)]
fn come_to_rest<V: Lanes>(shape: &Shape, cycles: &mut [Frame], rest: &Frame) {
    // What the loss changes by, to first order, for each unit of probability passed on to later cycles.
    let mut later = V::zero();
    for (cycle, frame) in cycles.iter_mut().enumerate().rev() {
        let advance = V::load(&frame.units[shape.advance_unit()]);
        let reached = V::load(&frame.reached);
        let stops = reached * advance;
        let is_last = cycle == shape.max_empty;
        let state_share = if is_last { reached } else { stops };
        let mut by_state = V::zero();
        let mut by_written = V::zero();
        frame.d_units.fill(Block::ZERO);
        for ((d_unit, unit), d_rest) in frame.d_units[..shape.states].iter_mut().zip(&frame.units).zip(&rest.d_units) {
            *d_unit = (state_share * V::load(d_rest)).block();
            by_state = V::load(unit).mul_add(V::load(d_rest), by_state);
        }
        for ((d_written, written), d_rest) in frame.d_written.iter_mut().zip(&frame.written).zip(&rest.d_written) {
            *d_written = (stops * V::load(d_rest)).block();
            by_written = V::load(written).mul_add(V::load(d_rest), by_written);
        }
        let if_high = by_state + by_written;
        let if_low = if is_last { by_state } else { later };
        let gain = if is_last { by_written } else { if_high - if_low };
        frame.d_units[shape.advance_unit()] = (reached * gain).block();
        later = advance.mul_add(if_high, (V::splat(1.0) - advance) * if_low);
    }
}

#[inline(always)]
fn run_cycle<V: Lanes>(
    pass: &Pass<'_>,
    reading: Reading,
    before: &mut Frame,
    frame: &mut Frame,
    place: usize,
    uses: &mut Vec<Use>,
) {
    let shape = &pass.net.shape;
    let sources = &pass.batch.sources;
    let one = V::splat(1.0);
    let first_use = uses.len();
    match reading {
        Reading::Opening => return before.d_units.copy_from_slice(&frame.d_units),
        Reading::Empty => uses.push(Use { input: shape.empty_input(), frame: place, chosen: one.block() }),
        Reading::Position(position) => {
            for &symbol in sources.present(position) {
                let chosen = if_equal(sources.at(position), symbol, one, V::zero()).block();
                uses.push(Use { input: symbol as usize, frame: place, chosen });
            }
            let weight = V::splat(pass.objective.advance_penalty) * V::load(&pass.shares) * sources.reaches(position);
            let derivative = V::load(&frame.units[shape.advance_unit()]).mul_add(V::splat(-2.0), one);
            add(&mut frame.d_units[shape.advance_unit()], weight * derivative);
        }
    }
    write::<V>(pass, before, frame);
    activate::<V>(shape, frame);
    for used in &uses[first_use..] {
        let matrix = pass.net.matrix(used.input);
        let d_state = &mut before.d_units[..shape.states];
        let (tiles, rest) = d_state.as_chunks_mut::<TILE>();
        for (place, tile) in tiles.iter_mut().enumerate() {
            multiply_tile::<V, TILE>(&matrix[place * TILE * shape.outputs()..], &frame.d_units, used, tile);
        }
        for (unit, row) in rest.iter_mut().zip(tiles.len() * TILE..) {
            multiply_tile::<V, 1>(&matrix[row * shape.outputs()..], &frame.d_units, used, std::array::from_mut(unit));
        }
    }
}

/// Leaves the output vector's derivatives by its net inputs, and OutLen's by its output.
#[inline(always)]
fn write<V: Lanes>(pass: &Pass<'_>, before: &mut Frame, frame: &mut Frame) {
    let shape = &pass.net.shape;
    let targets = &pass.batch.targets;
    let writes = V::load(&frame.units[shape.out_len_unit()]);
    let mut d_writes = V::zero();
    let mut total = V::zero();
    for ((d_before, written), d_written) in before.d_written.iter_mut().zip(&before.written).zip(&frame.d_written) {
        add(d_before, (V::splat(1.0) - writes) * V::load(d_written));
        d_writes = d_writes - V::load(d_written) * V::load(written);
    }
    let d_vector = &mut frame.d_units[shape.vector_units()];
    for j in 0..targets.longest() {
        let passed = V::load(&frame.d_written[j + 1]) * V::load(&frame.emitted[j]);
        add(&mut before.d_written[j], writes * passed);
        let flow = passed * V::load(&before.written[j]);
        d_writes = d_writes + flow;
        total = total + flow;
        for &symbol in targets.present(j) {
            add(&mut d_vector[symbol as usize], if_equal(targets.at(j), symbol, flow, V::zero()));
        }
    }
    for (d_unit, unit) in d_vector.iter_mut().zip(&frame.units[shape.vector_units()]) {
        *d_unit = (writes * (V::load(d_unit) - V::load(unit) * total)).block();
    }
    frame.d_units[shape.out_len_unit()] = d_writes.block();
}

/// Turns the derivatives of the state, AdvIn and OutLen into those by their net inputs.
#[inline(always)]
fn activate<V: Lanes>(shape: &Shape, frame: &mut Frame) {
    let competing = if shape.softmax { shape.states } else { 0 };
    let mut mean = V::zero();
    for (d_unit, unit) in frame.d_units[..competing].iter().zip(&frame.units) {
        mean = V::load(d_unit).mul_add(V::load(unit), mean);
    }
    for (d_unit, unit) in frame.d_units[..competing].iter_mut().zip(&frame.units) {
        *d_unit = (V::load(unit) * (V::load(d_unit) - mean)).block();
    }
    for logistic in [competing..shape.states, shape.advance_unit()..shape.outputs()] {
        for (d_unit, unit) in frame.d_units[logistic.clone()].iter_mut().zip(&frame.units[logistic]) {
            *d_unit = (V::load(d_unit) * (V::load(unit) * (V::splat(1.0) - V::load(unit)))).block();
        }
    }
    for d_unit in &mut frame.d_units {
        *d_unit = V::load(d_unit).abs().if_less(V::splat(NEGLIGIBLE), V::zero(), V::load(d_unit)).block();
    }
}

/// Adds to some state units' derivatives, from as many rows of weights.
#[inline(always)]
fn multiply_tile<V: Lanes, const SIZE: usize>(rows: &[f32], d_units: &[Block], used: &Use, tile: &mut [Block; SIZE]) {
    let rows: [&[f32]; SIZE] = std::array::from_fn(|i| &rows[i * d_units.len()..][..d_units.len()]);
    let mut sums = [V::zero(); SIZE];
    for (output, d_unit) in d_units.iter().enumerate() {
        for i in 0..SIZE {
            sums[i] = V::load(d_unit).mul_add(V::splat(rows[i][output]), sums[i]);
        }
    }
    for i in 0..SIZE {
        add(&mut tile[i], sums[i] * V::load(&used.chosen));
    }
}

#[inline(always)]
fn open<V: Lanes>(shape: &Shape, first: &mut Frame, gradient: &mut [f32]) {
    activate::<V>(shape, first);
    for (total, unit) in gradient.iter_mut().zip((0..shape.states).chain([shape.advance_unit()])) {
        *total += V::load(&first.d_units[unit]).sum();
    }
}

/// Adds up one input's weights over all its cycles, so that the lanes are summed only once for each.
#[inline(always)]
fn sum_matrix<V: Lanes>(shape: &Shape, frames: &[Frame], uses: &[Use], matrix: &mut [f32]) {
    let mut column: Vec<_> = uses.iter().map(|used| (Block::ZERO, &frames[used.frame].d_units[..])).collect();
    for (unit, row) in matrix.chunks_exact_mut(shape.outputs()).enumerate() {
        for ((value, _), used) in column.iter_mut().zip(uses) {
            *value = (V::load(&frames[used.frame - 1].units[unit]) * V::load(&used.chosen)).block();
        }
        let (tiles, rest) = row.as_chunks_mut::<TILE>();
        for (place, tile) in tiles.iter_mut().enumerate() {
            sum_tile::<V, TILE>(&column, place * TILE, tile);
        }
        for (weight, output) in rest.iter_mut().zip(tiles.len() * TILE..) {
            sum_tile::<V, 1>(&column, output, std::array::from_mut(weight));
        }
    }
}

#[inline(always)]
fn sum_tile<V: Lanes, const SIZE: usize>(column: &[(Block, &[Block])], first: usize, tile: &mut [f32; SIZE]) {
    let mut sums = [V::zero(); SIZE];
    for (value, d_units) in column {
        let d_units = &d_units[first..][..SIZE];
        for i in 0..SIZE {
            sums[i] = V::load(value).mul_add(V::load(&d_units[i]), sums[i]);
        }
    }
    for i in 0..SIZE {
        tile[i] += sums[i].sum();
    }
}
