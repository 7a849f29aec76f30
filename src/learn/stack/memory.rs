//! The soft stack. A row holds one sequence's cells, the top first and each padded to whole blocks.
//! It grows by a cell at every step, so nothing ever falls off the bottom.

use crate::kernel::units::add;
use crate::kernel::{Block, LANES, Lanes, kernel};
use crate::nn::{Tape, Var};

/// Stacks with one cell of zeros.
pub fn empty(tape: &mut Tape<'_>, rows: usize, cell: usize) -> Var {
    tape.constant(tape.pool().zeros(rows, cell.next_multiple_of(LANES)))
}

pub fn top(tape: &mut Tape<'_>, stack: Var, cell: usize) -> Var {
    let mut top = tape.pool().zeros(tape[stack].rows(), cell);
    for row in 0..top.rows() {
        top.values_mut(row).copy_from_slice(&tape[stack].values(row)[..cell]);
    }
    tape.record(top, move |_, gradient, gradients, _| {
        for row in 0..gradient.rows() {
            add(gradients.of(stack).row_mut(row), gradient.row(row), 1.0);
        }
    })
}

/// How much a step pushes, pops and stays, given its three scores.
pub fn actions(scores: &[f32]) -> [f32; 3] {
    let peak = scores[0].max(scores[1]).max(scores[2]);
    // Far less than this would make subnormal numbers deep in the stack, which are slow.
    let powers = [0, 1, 2].map(|action| libm::expf((scores[action] - peak).max(-20.0)));
    powers.map(|power| power / (powers[0] + powers[1] + powers[2]))
}

/// The stacks after a step that may push `pushed`.
pub fn step(tape: &mut Tape<'_>, stack: Var, scores: Var, pushed: Var) -> Var {
    let rows = tape[stack].rows();
    let mut next = tape.pool().blank(rows, tape[stack].columns() + tape[pushed].width() * LANES);
    let all_actions: Vec<_> = (0..rows).map(|row| actions(tape[scores].values(row))).collect();
    for (row, &actions) in all_actions.iter().enumerate() {
        blend(next.row_mut(row), tape[stack].row(row), tape[pushed].row(row), actions);
    }
    tape.record(next, move |values, gradient, gradients, _| {
        for (row, actions) in all_actions.into_iter().enumerate() {
            let old = values[stack].row(row);
            let by_actions = through_blend(
                gradient.row(row),
                old,
                values[pushed].row(row),
                actions,
                gradients.of(stack).row_mut(row),
            );
            add(gradients.of(pushed).row_mut(row), gradient.row(row), actions[0]);
            let mean = actions[0] * by_actions[0] + actions[1] * by_actions[1] + actions[2] * by_actions[2];
            for (action, by_score) in gradients.of(scores).values_mut(row).iter_mut().enumerate() {
                *by_score += actions[action] * (by_actions[action] - mean);
            }
        }
    })
}

/// What lands on one block of the stack if the step pushes, pops or stays.
#[inline(always)]
fn sources<V: Lanes>(old: &[Block], pushed: &[Block], place: usize) -> [V; 3] {
    let above = if place < pushed.len() { &pushed[place] } else { &old[place - pushed.len()] };
    let below = old.get(place + pushed.len()).unwrap_or(&Block::ZERO);
    [V::load(above), V::load(below), V::load(old.get(place).unwrap_or(&Block::ZERO))]
}

#[inline(always)]
fn without_dust<V: Lanes>(value: V) -> Block {
    value.abs().if_less(V::splat(1e-14), V::zero(), value).block()
}

kernel! {
    fn blend<V>(next: &mut [Block], old: &[Block], pushed: &[Block], actions: [f32; 3]) {
        let [push, pop, stay] = [V::splat(actions[0]), V::splat(actions[1]), V::splat(actions[2])];
        for (place, next) in next.iter_mut().enumerate() {
            let [above, below, same] = sources::<V>(old, pushed, place);
            *next = without_dust(push * above + pop * below + stay * same);
        }
    }

    /// Adds to the gradient of the old stack, and returns the gradient of each action.
    fn through_blend<V>(
        by_next: &[Block],
        old: &[Block],
        pushed: &[Block],
        actions: [f32; 3],
        by_old: &mut [Block],
    ) -> [f32; 3] {
        let [push, pop, stay] = [V::splat(actions[0]), V::splat(actions[1]), V::splat(actions[2])];
        let mut by_actions = [V::zero(); 3];
        for (place, gradient) in by_next.iter().enumerate() {
            let sources = sources::<V>(old, pushed, place);
            for action in 0..3 {
                by_actions[action] = V::load(gradient).mul_add(sources[action], by_actions[action]);
            }
        }
        for (place, by_old) in by_old.iter_mut().enumerate() {
            let below = V::load(&by_next[place + pushed.len()]);
            let above = V::load(place.checked_sub(pushed.len()).map_or(&Block::ZERO, |above| &by_next[above]));
            *by_old = without_dust(V::load(by_old) + push * below + pop * above + stay * V::load(&by_next[place]));
        }
        [by_actions[0].sum(), by_actions[1].sum(), by_actions[2].sum()]
    }
}
