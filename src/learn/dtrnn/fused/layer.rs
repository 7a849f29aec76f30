//! One cycle of the second-order layer.

use super::Columns;
use super::batch::if_equal;
use crate::kernel::{Block, Lanes};
use crate::learn::dtrnn::network::{Net, Shape};
use crate::learn::dtrnn::plain::SOFTMAX_FLOOR;

/// Outputs summed at once: as many as keep their sums in registers on every instruction set.
const TILE: usize = 4;

/// The units after reading one position of the sources. Lanes that have ended get no input.
#[inline(always)]
pub(super) fn read<V: Lanes>(net: &Net, sources: &Columns, position: usize, state: &[Block], units: &mut [Block]) {
    units.fill(Block::ZERO);
    let symbols = sources.at::<V>(position);
    for &symbol in sources.present(position) {
        let chosen = if_equal(symbols, symbol, V::splat(1.0), V::zero());
        multiply(net.matrix(symbol as usize), state, Some(chosen), units);
    }
}

/// The units after reading ε.
#[inline(always)]
pub(super) fn read_empty<V: Lanes>(net: &Net, state: &[Block], units: &mut [Block]) {
    multiply::<V>(net.matrix(net.shape.empty_input()), state, None, units);
}

/// Sets the units to the matrix times the state or, in the `chosen` lanes, adds that to them.
#[inline(always)]
fn multiply<V: Lanes>(matrix: &[f32], state: &[Block], chosen: Option<V>, units: &mut [Block]) {
    let width = units.len();
    let (tiles, rest) = units.as_chunks_mut::<TILE>();
    for (place, tile) in tiles.iter_mut().enumerate() {
        multiply_tile(&matrix[place * TILE..], width, state, chosen, tile);
    }
    let first = width - rest.len();
    for (place, unit) in rest.iter_mut().enumerate() {
        multiply_tile(&matrix[first + place..], width, state, chosen, std::array::from_mut(unit));
    }
}

#[inline(always)]
fn multiply_tile<V: Lanes, const SIZE: usize>(
    weights: &[f32],
    width: usize,
    state: &[Block],
    chosen: Option<V>,
    tile: &mut [Block; SIZE],
) {
    let mut sums = [V::zero(); SIZE];
    for (row, unit) in state.iter().enumerate() {
        let unit = V::load(unit);
        let weights = &weights[row * width..][..SIZE];
        for i in 0..SIZE {
            sums[i] = unit.mul_add(V::splat(weights[i]), sums[i]);
        }
    }
    for i in 0..SIZE {
        tile[i] = match chosen {
            Some(chosen) => chosen.mul_add(sums[i], V::load(&tile[i])).block(),
            None => sums[i].block(),
        };
    }
}

#[inline(always)]
pub(super) fn activate<V: Lanes>(shape: &Shape, units: &mut [Block]) {
    let (competing, logistic) = units.split_at_mut(if shape.softmax { shape.states } else { 0 });
    for unit in logistic {
        *unit = V::load(unit).logistic().block();
    }
    if shape.softmax {
        softmax::<V>(competing);
    }
}

#[inline(always)]
fn softmax<V: Lanes>(units: &mut [Block]) {
    let mut largest = V::splat(f32::MIN);
    let mut total = V::zero();
    for unit in &*units {
        largest = largest.max(V::load(unit));
    }
    for unit in &mut *units {
        let power = V::splat(SOFTMAX_FLOOR).max(V::load(unit) - largest).exp();
        total = total + power;
        *unit = power.block();
    }
    let scale = V::splat(1.0) / total;
    for unit in units {
        *unit = (V::load(unit) * scale).block();
    }
}

/// The units before any cycle: the initial state and AdvIn, and nothing written.
#[inline(always)]
pub(super) fn open<V: Lanes>(net: &Net, units: &mut [Block]) {
    let shape = &net.shape;
    let (state, advance) = net.initial();
    units.fill(Block::ZERO);
    for (unit, &value) in units.iter_mut().zip(state) {
        *unit = V::splat(value).block();
    }
    activate::<V>(shape, &mut units[..shape.states]);
    units[shape.advance_unit()] = match advance {
        Some(value) => V::splat(value).logistic().block(),
        None => V::splat(1.0).block(),
    };
}
