//! The paper's cost: how far a noisy string is from its target.

use super::Columns;
use super::batch::if_equal;
use super::run::{LaneCycle, Watcher};
use crate::kernel::{Block, LANES, Lanes};

/// A raw signal as the cost sees it: 0 up to the margin ξ, 1 from 1 − ξ, and linear between.
pub fn semilinear(value: f32, margin: f32) -> f32 {
    ((value - margin) / (1.0 - 2.0 * margin)).clamp(0.0, 1.0)
}

/// What each term counts for, beside substitution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CostWeights {
    pub length: f32,
    pub advance: f32,
    pub out_len: f32,
    pub forced: f32,
    /// Each string's cost is divided by the length of its input.
    pub per_symbol: bool,
}

/// Aligns the noisy strings with their targets while they are being written.
pub struct Cost<'a> {
    targets: &'a Columns,
    margin: f32,
    /// The noisy string's length so far, as a whole number of target symbols and a part of the next.
    whole: Block,
    part: Block,
    /// The target symbol at `whole`.
    current: Block,
    substitution: Block,
    advance_penalty: Block,
    out_len_penalty: Block,
    forced: Block,
}

impl<'a> Cost<'a> {
    pub fn new(targets: &'a Columns, margin: f32) -> Self {
        let zero = Block::ZERO;
        Self {
            targets,
            margin,
            whole: zero,
            part: zero,
            current: targets.first(),
            substitution: zero,
            advance_penalty: zero,
            out_len_penalty: zero,
            forced: zero,
        }
    }

    pub fn substitution(&self, lane: usize) -> f32 {
        self.substitution.0[lane]
    }

    pub fn noisy_length(&self, lane: usize) -> f32 {
        self.whole.0[lane] + self.part.0[lane]
    }

    /// The cost summed over the strings.
    pub fn total(&self, weights: &CostWeights, sources: &Columns) -> f32 {
        let costs: [f32; LANES] = std::array::from_fn(|lane| {
            let cost = self.substitution(lane)
                + weights.length * (self.noisy_length(lane) - self.targets.lengths.0[lane]).abs()
                + weights.advance * self.advance_penalty.0[lane]
                + weights.out_len * self.out_len_penalty.0[lane]
                + weights.forced * self.forced.0[lane];
            if weights.per_symbol { cost / sources.lengths.0[lane].max(1.0) } else { cost }
        });
        costs[..sources.lanes.count_ones() as usize].iter().sum()
    }
}

impl Watcher for Cost<'_> {
    #[inline(always)]
    fn see<V: Lanes>(&mut self, cycle: &LaneCycle<'_>) {
        let zero = V::zero();
        let one = V::splat(1.0);
        let active = V::load(&cycle.active);
        let whole = V::load(&self.whole);
        let part = V::load(&self.part);
        let current = V::load(&self.current);
        let next = self.targets.gather(whole + one);

        // The squared distance to a clean symbol is |y|² + 1, less twice that symbol's own unit.
        let mut norm = one;
        let mut on_current = zero;
        let mut on_next = zero;
        for (symbol, unit) in cycle.vector.iter().enumerate() {
            let value = mapped::<V>(unit, self.margin);
            norm = value.mul_add(value, norm);
            on_current = if_equal(current, symbol as u32, value, on_current);
            on_next = if_equal(next, symbol as u32, value, on_next);
        }

        // An element is at most 1 long, so it makes at most two frames; those past the target are dropped.
        let length = mapped::<V>(cycle.out_len, self.margin) * active;
        let first = length.min(one - part);
        let first_cost = current.if_less(zero, zero, first) * on_current.mul_add(V::splat(-2.0), norm);
        let second_cost = next.if_less(zero, zero, length - first) * on_next.mul_add(V::splat(-2.0), norm);
        add(&mut self.substitution, first_cost + second_cost);

        let end = part + length;
        let crossed = end.if_less(one, zero, one);
        self.current = end.if_less(one, current, next).block();
        self.whole = (whole + crossed).block();
        self.part = (end - crossed).block();

        add(&mut self.advance_penalty, penalty(mapped::<V>(cycle.advance, self.margin) * active));
        add(&mut self.out_len_penalty, penalty(length));
        add(&mut self.forced, V::load(&cycle.forced));
    }
}

/// [`semilinear`] in every lane.
#[inline(always)]
fn mapped<V: Lanes>(unit: &Block, margin: f32) -> V {
    ((V::load(unit) - V::splat(margin)) * V::splat(1.0 / (1.0 - 2.0 * margin))).clamp(0.0, 1.0)
}

/// At 0.5 this is 2, the cost of a wrong symbol.
#[inline(always)]
fn penalty<V: Lanes>(value: V) -> V {
    V::splat(8.0) * value * (V::splat(1.0) - value)
}

#[inline(always)]
pub(super) fn add<V: Lanes>(total: &mut Block, term: V) {
    *total = (V::load(total) + term).block();
}
