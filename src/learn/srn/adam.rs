//! The default trainer: batches, a clipped gradient, AdamW, and a pull of input weights to zero.
//!
//! Every update moves every weight, but a batch reads the input rows of only a few symbols. The
//! others take their updates late, many in one pass, so that a large vocabulary costs little.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::backprop::Backprop;
use super::network::Weights;
use super::trainer::{Course, Tally, Trainer, power};
use crate::kernel::dispatch;
use crate::kernel::srn::{AdamCoast, AdamStep, FadeMoments, Matrix, Shrink, SumOfSquares, Update};
use crate::symbol::Pair;

/// The most updates by which a symbol's rows fall behind.
const MAX_LAG: usize = 64;

#[derive(Serialize, Deserialize)]
pub struct Adam {
    /// The updates made so far.
    updates: u64,
    first: Weights,
    second: Weights,
    /// For each source symbol.
    lags: Vec<Lag>,
    #[serde(skip)]
    work: Option<Work>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Lag {
    /// The updates that its rows have had.
    updates: u64,
    /// Whether any of their first moments is not zero.
    moving: bool,
}

struct Work {
    backprop: Backprop,
    /// Zero between batches.
    gradient: Weights,
    /// The last [`MAX_LAG`] updates, oldest first.
    recent: Vec<Update>,
}

impl Trainer for Adam {
    fn new(course: &Course) -> Self {
        let first = Weights::zeros(&course.shape);
        let second = Weights::zeros(&course.shape);
        Self { updates: 0, first, second, lags: vec![Lag::default(); course.shape.source_symbols], work: None }
    }

    fn fits(&self, course: &Course) -> bool {
        let allowed = self.updates.saturating_sub(MAX_LAG as u64)..=self.updates;
        [&self.first, &self.second].iter().all(|moments| moments.fit(&course.shape))
            && self.updates <= all_updates(course)
            && self.lags.len() == course.shape.source_symbols
            && self.lags.iter().all(|lag| allowed.contains(&lag.updates))
    }

    fn learn(&mut self, course: &Course, _epoch: usize, weights: &mut Weights, pairs: &[Pair<'_>]) -> Tally {
        let mut work = self.work.take().unwrap_or_else(|| Work {
            backprop: Backprop::default(),
            gradient: Weights::zeros(&course.shape),
            recent: self.recent(course),
        });
        let mut tally = Tally::default();
        for batch in pairs.chunks(course.recipe.batch()) {
            let symbols = source_symbols(batch);
            let overdue = (self.updates as usize % MAX_LAG..self.lags.len()).step_by(MAX_LAG);
            for symbol in overdue.chain(symbols.iter().copied()) {
                self.catch_up(course, &work.recent, symbol, &mut weights.input);
            }
            let smoothing = course.recipe.smoothing.unwrap_or_default();
            tally += work.backprop.run(&course.shape, weights, smoothing, batch, &mut work.gradient);
            let update = update(course, self.updates);
            self.descend(course, update, &symbols, weights, &mut work.gradient);
            if work.recent.len() == MAX_LAG {
                work.recent.remove(0);
            }
            work.recent.push(update);
        }
        self.work = Some(work);
        tally
    }

    fn settle(&self, course: &Course, copy: &mut Weights) {
        let recent = self.recent(course);
        for symbol in 0..self.lags.len() {
            self.coast(course, &recent, symbol, &mut copy.input);
        }
    }
}

impl Adam {
    fn recent(&self, course: &Course) -> Vec<Update> {
        (self.updates.saturating_sub(MAX_LAG as u64)..self.updates).map(|number| update(course, number)).collect()
    }

    /// Applies the updates that a symbol's rows have missed, to the weights alone.
    fn coast(&self, course: &Course, recent: &[Update], symbol: usize, input: &mut Matrix) {
        let lag = self.lags[symbol];
        let rows = course.shape.rows_of(symbol);
        let missed = &recent[recent.len() - (self.updates - lag.updates) as usize..];
        let weights = input.span_mut(rows.clone());
        if !lag.moving {
            // Without a push, any number of shrinkings is one shrinking.
            let then = |(keep, pull), next: &Update| (keep * next.keep, pull * next.keep.abs() + next.pull);
            let (keep, pull) = missed.iter().fold((1.0, 0.0), then);
            return dispatch(Shrink { values: weights, keep, pull });
        }
        let [beta1, beta2] = course.recipe.betas();
        let fade = |(update, age): (&Update, u64)| Update {
            push: update.push * power(beta1, age),
            root: update.root * power(beta2, age).sqrt(),
            ..*update
        };
        let updates: Vec<_> = missed.iter().zip(1..).map(fade).collect();
        let first = self.first.input.span(rows.clone());
        let second = self.second.input.span(rows);
        dispatch(AdamCoast { weights, first, second, updates: &updates });
    }

    fn catch_up(&mut self, course: &Course, recent: &[Update], symbol: usize, input: &mut Matrix) {
        let missed = self.updates - self.lags[symbol].updates;
        if missed > 0 {
            self.coast(course, recent, symbol, input);
            let rows = course.shape.rows_of(symbol);
            let first = self.first.input.span_mut(rows.clone());
            let second = self.second.input.span_mut(rows);
            let factors = course.recipe.betas().map(|beta| power(beta, missed));
            self.lags[symbol] = Lag { updates: self.updates, moving: dispatch(FadeMoments { first, second, factors }) };
        }
    }

    /// Updates the rows of these symbols, and all but the input weights.
    fn descend(
        &mut self,
        course: &Course,
        update: Update,
        symbols: &[usize],
        weights: &mut Weights,
        gradient: &mut Weights,
    ) {
        const INPUT: usize = 0;
        let inputs = symbols.iter().map(|&symbol| (INPUT, course.shape.rows_of(symbol)));
        let others = course.shape.sizes().into_iter().map(|(rows, _)| 0..rows).enumerate().skip(1);
        let parts: Vec<(usize, Range<usize>)> = inputs.chain(others).collect();

        let squares = parts.iter().map(|(matrix, rows)| SumOfSquares(gradient.matrices()[*matrix].span(rows.clone())));
        let norm = squares.map(dispatch).sum::<f32>().sqrt();
        let clip = course.recipe.clip.unwrap_or_default();
        let scale = if clip > 0.0 && norm > clip { clip / norm } else { 1.0 };
        // Last first: what the norm has just read is still in the cache.
        for (matrix, rows) in parts.into_iter().rev() {
            let [weights, first, second, gradient] = [&mut *weights, &mut self.first, &mut self.second, &mut *gradient]
                .map(|all| all.matrices_mut()[matrix].span_mut(rows.clone()));
            let update = if matrix == INPUT { update } else { Update { pull: 0.0, ..update } };
            dispatch(AdamStep { weights, first, second, gradient, scale, betas: course.recipe.betas(), update });
        }
        self.updates += 1;
        for &symbol in symbols {
            self.lags[symbol] = Lag { updates: self.updates, moving: true };
        }
    }
}

/// Each once, in order.
fn source_symbols(batch: &[Pair<'_>]) -> Vec<usize> {
    let mut symbols: Vec<_> = batch.iter().flat_map(|pair| pair.source).map(|symbol| symbol.index()).collect();
    symbols.sort_unstable();
    symbols.dedup();
    symbols
}

fn all_updates(course: &Course) -> u64 {
    course.recipe.epochs as u64 * course.pairs.div_ceil(course.recipe.batch()) as u64
}

/// The update of this number, counted from 0, with Adam's corrections for its start from zero.
fn update(course: &Course, number: u64) -> Update {
    let recipe = &course.recipe;
    let rate = course.rate(number, all_updates(course));
    let [first, second] = recipe.betas().map(|beta| 1.0 - power(beta, number + 1));
    Update {
        keep: 1.0 - recipe.decay() * rate,
        push: rate / first,
        root: 1.0 / second.sqrt(),
        epsilon: recipe.epsilon.unwrap_or_default(),
        pull: recipe.sparsity.unwrap_or_default() * rate,
    }
}
