//! The net's work on one input: what it does to its stack as it reads, and then as it writes.

use super::memory;
use crate::learn::Term;
use crate::learn::neural::Workings;
use crate::learn::view::{Cell, Trace, TraceStep};

const COLUMNS: [Term; 3] = [
    Term("reads", "The source symbol read. Once all are read, the net writes."),
    Term("stack action", "How much it pushes, pops and leaves alone. The stack is soft, so it can do some of each."),
    Term("depth", "How many cells of the stack are then filled."),
];

/// Of the top layer.
pub fn trace(workings: &Workings<'_>) -> Trace {
    let mut trace = workings.trace();
    let blank = TraceStep { cells: vec![Cell::Text(String::new()); trace.columns.len()], ..TraceStep::default() };
    trace.steps.splice(..0, vec![blank; workings.source.len()]);
    trace.columns.splice(..0, COLUMNS);

    let layers = workings.noted("actions").count() / trace.steps.len();
    let notes = workings.noted("actions").zip(workings.noted("units")).skip(layers - 1).step_by(layers);
    // For each cell from the top, the chance that it holds anything, and the likeliest step to have pushed it.
    let mut cells: Vec<(f32, usize)> = Vec::new();
    for (number, (step, (scores, units))) in trace.steps.iter_mut().zip(notes).enumerate() {
        let actions = memory::actions(scores.values(0));
        cells = follow(&cells, actions, number);
        let pusher =
            |step: usize| if step < workings.source.len() { workings.symbol_at(step) } else { "·".to_owned() };
        step.stack = cells.iter().take_while(|(held, _)| *held >= 0.05).map(|&(held, by)| (pusher(by), held)).collect();
        step.position = (number < workings.input.len()).then_some(number);
        step.point = Some(Workings::point(units.values(0)));

        let mut levels: Vec<_> = ["push", "pop", "stay"].map(str::to_owned).into_iter().zip(actions).collect();
        levels.sort_by(|a, b| b.1.total_cmp(&a.1));
        levels.retain(|(_, level)| *level >= 0.1);
        let reads = if number < workings.source.len() { workings.symbol_at(number) } else { String::new() };
        let depth: f32 = cells.iter().map(|(held, _)| held).sum();
        step.cells.splice(..0, [Cell::Text(reads), Cell::Levels(levels), Cell::Text(format!("{depth:.1}"))]);
    }
    trace
}

fn follow(cells: &[(f32, usize)], [push, pop, stay]: [f32; 3], step: usize) -> Vec<(f32, usize)> {
    let at = |place: usize| cells.get(place).copied().unwrap_or_default();
    let cell = |place: usize| {
        let above = place.checked_sub(1).map_or((1.0, step), at);
        let shares =
            [(push, above), (pop, at(place + 1)), (stay, at(place))].map(|(share, (held, by))| (share * held, by));
        let likeliest = shares.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(step, |&(_, by)| by);
        (shares.iter().map(|(held, _)| held).sum(), likeliest)
    };
    (0..=cells.len()).map(cell).collect()
}
