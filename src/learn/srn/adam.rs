//! The default trainer: batches, a clipped gradient, AdamW, and a shrinking of input weights to zero.
//!
//! Every update moves every weight, but a batch reads the input rows of only a few symbols. The
//! others take their updates late, many in one pass, so that a large vocabulary costs little.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backprop::Backprop;
use super::keys::AdamSettings;
use super::lesson::{Lesson, source_symbols};
use super::network::INPUT;
use crate::kernel::units::sum_of_squares;
use crate::nn::adam::{AdamW, Slices, Update, clipping, shrink};
use crate::nn::epochs::{Tally, Trainer};
use crate::nn::{Matrix, Var, Weights};

/// The most updates by which a symbol's rows fall behind.
const MAX_LAG: usize = 64;

pub struct Adam {
    lesson: Arc<Lesson>,
    settings: AdamSettings,
    optimiser: AdamW,
    backprop: Backprop,
    /// Zero between batches.
    gradient: Weights,
    /// The last [`MAX_LAG`] updates, oldest first.
    recent: Vec<Update>,
}

#[derive(Serialize, Deserialize)]
pub struct State {
    /// The updates made so far.
    updates: u64,
    first: Weights,
    second: Weights,
    /// For each source symbol.
    lags: Vec<Lag>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Lag {
    /// The updates that its rows have had.
    updates: u64,
    /// Whether any of their first moments is not zero.
    moving: bool,
}

impl Trainer for Adam {
    type State = State;

    fn start(&self) -> State {
        let zeros = Weights::zeros(&self.lesson.shape.blueprint(0.0));
        let lags = vec![Lag::default(); self.lesson.shape.source_symbols];
        State { updates: 0, first: zeros.clone(), second: zeros, lags }
    }

    fn fits(&self, state: &State) -> bool {
        let shape = &self.lesson.shape;
        let allowed = state.updates.saturating_sub(MAX_LAG as u64)..=state.updates;
        [&state.first, &state.second].iter().all(|moments| moments.fit(&shape.blueprint(0.0)))
            && state.updates <= self.lesson.updates()
            && state.lags.len() == shape.source_symbols
            && state.lags.iter().all(|lag| allowed.contains(&lag.updates))
    }

    fn prepare(&self, weights: &mut Weights) {
        self.lesson.prepare(weights);
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        self.lesson.order(epoch)
    }

    fn learn(&mut self, state: &mut State, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        if self.recent.is_empty() {
            self.recent = self.recent_updates(state);
        }
        let lesson = self.lesson.clone();
        let mut tally = Tally::default();
        for batch in lesson.portion(self.settings.batch, waiting).chunks(self.settings.batch) {
            let symbols = source_symbols(batch);
            let overdue = (state.updates as usize % MAX_LAG..state.lags.len()).step_by(MAX_LAG);
            for symbol in overdue.chain(symbols.iter().copied()) {
                self.catch_up(state, symbol, &mut weights[INPUT]);
            }
            let Some(done) = self.backprop.advance(weights, batch, &mut self.gradient) else { break };
            tally += done;
            self.descend(state, &symbols, weights);
        }
        tally
    }

    fn settle(&self, state: &State, copy: &mut Weights) {
        let recent = self.recent_updates(state);
        for symbol in 0..state.lags.len() {
            self.coast(state, &recent, symbol, &mut copy[INPUT]);
        }
    }
}

impl Adam {
    pub fn new(lesson: Arc<Lesson>, settings: AdamSettings) -> Self {
        let betas = [settings.beta1, settings.beta2];
        Self {
            optimiser: AdamW { betas, epsilon: settings.epsilon, decay: lesson.settings.decay },
            backprop: Backprop::new(lesson.shape, settings.smoothing),
            gradient: Weights::zeros(&lesson.shape.blueprint(0.0)),
            recent: Vec::new(),
            lesson,
            settings,
        }
    }

    /// The update that follows so many.
    fn update(&self, done: u64) -> Update {
        let rate = self.lesson.rate(done, self.lesson.updates());
        Update {
            shrinkage: self.settings.sparsity.map_or(0.0, |sparsity| sparsity * rate),
            ..self.optimiser.update(done + 1, rate)
        }
    }

    fn recent_updates(&self, state: &State) -> Vec<Update> {
        (state.updates.saturating_sub(MAX_LAG as u64)..state.updates).map(|done| self.update(done)).collect()
    }

    /// Applies the updates that a symbol's rows have missed, to the weights alone.
    fn coast(&self, state: &State, recent: &[Update], symbol: usize, input: &mut Matrix) {
        let lag = state.lags[symbol];
        let rows = self.lesson.shape.rows_of(symbol);
        let missed = &recent[recent.len() - (state.updates - lag.updates) as usize..];
        let weights = input.span_mut(rows.clone());
        if lag.moving {
            let first = state.first[INPUT].span(rows.clone());
            let second = state.second[INPUT].span(rows);
            return self.optimiser.coast(missed, weights, first, second);
        }
        // Without momentum, any number of shrinkings is one shrinking.
        let mut factor = 1.0;
        let mut shrinkage = 0.0;
        for update in missed {
            factor *= update.decay_factor;
            shrinkage = shrinkage * update.decay_factor.abs() + update.shrinkage;
        }
        shrink(weights, factor, shrinkage);
    }

    fn catch_up(&self, state: &mut State, symbol: usize, input: &mut Matrix) {
        let missed = state.updates - state.lags[symbol].updates;
        if missed > 0 {
            self.coast(state, &self.recent, symbol, input);
            let rows = self.lesson.shape.rows_of(symbol);
            let first = state.first[INPUT].span_mut(rows.clone());
            let second = state.second[INPUT].span_mut(rows);
            state.lags[symbol] = Lag { updates: state.updates, moving: self.optimiser.fade(missed, first, second) };
        }
    }

    /// Updates the rows of these symbols, and all but the input weights.
    fn descend(&mut self, state: &mut State, symbols: &[usize], weights: &mut Weights) {
        let inputs = symbols.iter().map(|&symbol| (INPUT, self.lesson.shape.rows_of(symbol)));
        let others = (1..weights.len()).map(|part| (Var(part), 0..weights[Var(part)].rows()));
        let stretches: Vec<(Var, Range<usize>)> = inputs.chain(others).collect();

        let squares = stretches.iter().map(|(part, rows)| sum_of_squares(self.gradient[*part].span(rows.clone())));
        let scale = clipping(squares.sum::<f32>().sqrt(), self.settings.clip);
        let update = self.update(state.updates);
        // Last first: what the norm has just read is still in the cache.
        for (part, rows) in stretches.into_iter().rev() {
            let [weights, first, second, gradient] =
                [&mut *weights, &mut state.first, &mut state.second, &mut self.gradient]
                    .map(|all| all[part].span_mut(rows.clone()));
            let update = if part == INPUT { update } else { Update { shrinkage: 0.0, ..update } };
            self.optimiser.step(update, scale, Slices { weights, first, second, gradient });
        }
        state.updates += 1;
        for &symbol in symbols {
            state.lags[symbol] = Lag { updates: state.updates, moving: true };
        }
        if self.recent.len() == MAX_LAG {
            self.recent.remove(0);
        }
        self.recent.push(update);
    }
}
