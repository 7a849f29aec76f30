//! A net's work on one input: where it looks and what it would write at each step.

use crate::kernel::softmax::log_total;
use crate::learn::Term;
use crate::learn::view::{Cell, Trace, TraceStep};
use crate::nn::{Matrix, Token};
use crate::symbol::{Alphabets, Symbol};

/// The outputs, and the places of the input, that are listed at each step.
const LISTED: usize = 3;

const LOOKS_AT: Term = Term("looks at", "The source symbols that get most attention.");
const TARGET: Term = Term("target", "What the net should choose at this step.");
const OUTPUTS: Term = Term("likeliest outputs", "The first is written. <end> ends the translation.");

/// What a net did as it translated one input.
pub struct Workings<'a> {
    pub input: &'a [Symbol],
    pub alphabets: &'a Alphabets,
    pub source: &'a [Token],
    pub written: &'a [Token],
    /// What it should have written, if that is known.
    pub wanted: Option<&'a [Token]>,
    /// A row for each token written.
    pub scores: &'a Matrix,
    /// What the network noted on its tape, in order. This file knows of `state`, which has a row for
    /// each step, and of `attention`, which has such rows for each head and a column for each source token.
    pub notes: Vec<(&'static str, Matrix)>,
    pub name: &'a dyn Fn(Token) -> String,
}

impl Workings<'_> {
    pub fn noted(&self, name: &str) -> impl Iterator<Item = &Matrix> {
        self.notes.iter().filter(move |(noted, _)| *noted == name).map(|(_, matrix)| matrix)
    }

    /// The symbol at a place of the input, or its end.
    pub fn symbol_at(&self, place: usize) -> String {
        self.input.get(place).map_or("<end>".to_owned(), |&symbol| self.alphabets.source.shown(symbol))
    }

    /// A row for each token written.
    pub fn trace(&self) -> Trace {
        let attention = self.noted("attention").last();
        let columns = [attention.map(|_| LOOKS_AT), self.wanted.map(|_| TARGET), Some(OUTPUTS)];
        let steps = (0..self.written.len()).map(|step| {
            let mut row = self.step(step);
            if let Some(attention) = attention {
                row.attention = mean_over_heads(attention, step, self.written.len());
                let places = highest(&row.attention);
                row.position = places.first().copied().filter(|&place| place < self.input.len());
                let levels = places.iter().map(|&place| (self.symbol_at(place), row.attention[place]));
                row.cells.insert(0, Cell::Levels(levels.filter(|(_, level)| *level >= 0.1).collect()));
            }
            row
        });
        Trace { columns: columns.into_iter().flatten().collect(), steps: steps.collect(), remarks: Vec::new() }
    }

    fn step(&self, step: usize) -> TraceStep {
        let wanted = self.wanted.map(|wanted| wanted.get(step).copied());
        let scores = self.scores.values(step);
        let total = log_total(self.scores.row(step), scores.len());
        let written = self.written[step];
        let tokens = [written].into_iter().chain(highest(scores).into_iter().filter(|&token| token != written));
        let levels = tokens.take(LISTED).map(|token| ((self.name)(token), libm::expf(scores[token] - total)));
        let mut cells = Vec::from_iter(wanted.map(|token| Cell::Text(token.map(self.name).unwrap_or_default())));
        cells.push(Cell::Levels(levels.collect()));
        TraceStep {
            cells,
            written: Some((self.name)(written)),
            point: self.noted("state").last().map(|states| Self::point(states.values(step))),
            marked: wanted.is_some_and(|wanted| wanted != Some(written)),
            ..TraceStep::default()
        }
    }

    /// Units that lie about −1 to 1, as levels from 0 to 1.
    pub fn point(units: &[f32]) -> Vec<f32> {
        let reach = units.iter().fold(1.0, |reach: f32, unit| reach.max(unit.abs()));
        units.iter().map(|unit| 0.5 + 0.5 * unit / reach).collect()
    }
}

fn mean_over_heads(attention: &Matrix, step: usize, steps: usize) -> Vec<f32> {
    let heads = attention.rows() / steps;
    let mean =
        |place: usize| (0..heads).map(|head| attention.values(head * steps + step)[place]).sum::<f32>() / heads as f32;
    (0..attention.columns()).map(mean).collect()
}

/// The places of the few highest values, highest first.
fn highest(values: &[f32]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..values.len()).collect();
    places.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    places.truncate(LISTED);
    places
}
