//! The net's work on one input: what it sees and what it answers at each step.

use super::keys::TrainerName;
use super::network::{Answer, Shape};
use crate::learn::view::{Cell, Trace, TraceStep};
use crate::learn::{Note, Term};
use crate::symbol::{Alphabets, Symbol};

/// How the end neuron is shown.
const END: &str = "<end>";
/// How a place outside the sentence is shown.
const OUTSIDE: &str = "_";
/// The outputs that are listed at each step.
const LISTED: usize = 4;

const WINDOW: Term = Term("window", "The source symbols that the net sees at this step. _ is outside the source.");
const TARGET: Term = Term("target", "The symbol that it should write.");
const OUTPUTS: Term = Term("strongest outputs", "The first is written. <end> ends the translation.");

pub struct Tracer<'a> {
    pub shape: Shape,
    pub trainer: TrainerName,
    pub input: &'a [Symbol],
    pub target: Option<&'a [Symbol]>,
    pub alphabets: &'a Alphabets,
}

impl Tracer<'_> {
    pub fn step(&self, answer: &Answer<'_>) -> TraceStep {
        let Self { shape, trainer, input, target, alphabets } = *self;
        let symbol = |output: usize| (output != shape.end_neuron()).then(|| Symbol::from_index(output));
        let name = |output: usize| symbol(output).map_or(END.to_owned(), |symbol| alphabets.target.shown(symbol));
        let mut cells = vec![window(shape.window, input, answer.step, alphabets)];
        cells.extend(target.map(|target| match target.get(answer.step) {
            Some(&symbol) => Cell::Text(alphabets.target.shown(symbol)),
            None => Cell::Text(if answer.step == target.len() { END } else { "" }.to_owned()),
        }));
        cells
            .push(Cell::Levels(strongest(answer.sums, trainer).map(|(output, level)| (name(output), level)).collect()));
        TraceStep {
            cells,
            position: (answer.step < input.len()).then_some(answer.step),
            written: Some(name(answer.strongest)),
            point: Some(answer.hidden.to_vec()),
            marked: target.is_some_and(|target| target.get(answer.step).copied() != symbol(answer.strongest)),
            ..TraceStep::default()
        }
    }

    pub fn finish(&self, steps: Vec<TraceStep>, note: Option<Note>) -> Trace {
        let source = &self.alphabets.source;
        let mut remarks: Vec<_> = note.iter().map(|note| note.explain(self.input, source)).collect();
        let mut unknown = self.input.to_vec();
        unknown.retain(|symbol| symbol.index() >= self.shape.source_symbols);
        if !unknown.is_empty() {
            remarks.push(format!("not seen in training, so read as blanks: {}", source.spell(&unknown)));
        }
        let columns = [Some(WINDOW), self.target.map(|_| TARGET), Some(OUTPUTS)];
        Trace { columns: columns.into_iter().flatten().collect(), steps, remarks }
    }
}

fn window([before, after]: [usize; 2], input: &[Symbol], step: usize, alphabets: &Alphabets) -> Cell {
    let shown = |place: usize| match (step + place).checked_sub(before).and_then(|position| input.get(position)) {
        Some(&symbol) => alphabets.source.shown(symbol),
        None => OUTSIDE.to_owned(),
    };
    Cell::Window { symbols: (0..=before + after).map(shown).collect(), current: before }
}

/// The strongest outputs first, with the levels that the trainer gave a meaning to.
fn strongest(sums: &[f32], trainer: TrainerName) -> impl Iterator<Item = (usize, f32)> {
    let mut ranked: Vec<_> = sums.iter().copied().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let peak = ranked[0].1;
    let total: f32 = sums.iter().map(|sum| libm::expf(sum - peak)).sum();
    let level = move |sum: f32| match trainer {
        TrainerName::Online => 1.0 / (1.0 + libm::expf(-sum)),
        TrainerName::Adam => libm::expf(sum - peak) / total,
    };
    ranked.into_iter().take(LISTED).map(move |(output, sum)| (output, level(sum)))
}
