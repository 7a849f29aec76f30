//! A net's work on one input: where it looks and what it would write at each step.

use crate::kernel::softmax::log_total;
use crate::learn::Term;
use crate::learn::trace::{Row, strongest};
use crate::nn::{Matrix, Token};
use crate::symbol::{Alphabets, Symbol};

/// The outputs, and the places of the input, that are listed at each step.
const LISTED: usize = 3;

const LOOKS_AT: Term = Term("looks at", "The source symbols that get most attention.");
const TARGET: Term = Term("target", "What the net should choose at this step.");

/// What a net did as it translated one input.
pub struct Decoding<'a> {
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

impl Decoding<'_> {
    pub const OUTPUTS: Term = Term("likeliest outputs", "The first is written. <end> ends the translation.");

    pub fn noted(&self, name: &str) -> impl Iterator<Item = &Matrix> {
        self.notes.iter().filter(move |(noted, _)| *noted == name).map(|(_, matrix)| matrix)
    }

    /// The symbol at a place of the input, or its end.
    pub fn symbol_at(&self, place: usize) -> String {
        self.input.get(place).map_or("<end>".to_owned(), |&symbol| self.alphabets.source.shown(symbol))
    }

    /// A row for each token written.
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.written.len()).map(|step| {
            let mut row = Row::default();
            if let Some(attention) = self.noted("attention").last() {
                let attention = mean_over_heads(attention, step, self.written.len());
                let places = strongest(attention.iter().copied().enumerate(), LISTED);
                row = Row::reading(places[0].0, self.input);
                row.levels(LOOKS_AT, places.into_iter().filter(|(_, level)| *level >= 0.1), |at| self.symbol_at(at));
                row.step.attention = attention;
            }
            self.add_choice(&mut row, step, Self::OUTPUTS);
            row
        })
    }

    /// Adds what the net should write at this step, and under `column` what it wrote and its next best choices.
    pub fn add_choice(&self, row: &mut Row, step: usize, column: Term) {
        let written = self.written[step];
        if let Some(wanted) = self.wanted {
            row.target(TARGET, wanted.get(step).copied(), Some(written), self.name);
        }
        let scores = self.scores.values(step);
        let total = log_total(self.scores.row(step), scores.len());
        let others = strongest(scores.iter().copied().enumerate().filter(|&(token, _)| token != written), LISTED - 1);
        let listed = [(written, scores[written])].into_iter().chain(others);
        row.levels(column, listed.map(|(token, score)| (token, libm::expf(score - total))), self.name);
        row.step.written = Some((self.name)(written));
        row.step.point = self.noted("state").last().map(|states| Self::point(states.values(step)));
    }

    /// Scales activations of about −1 to 1 into levels from 0 to 1.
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
