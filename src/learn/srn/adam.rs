//! The default trainer: batches, a clipped gradient, AdamW, and a shrinking of input weights to zero.
//!
//! Every update moves every weight, but a batch reads the input rows of only a few symbols. The
//! others take their updates late, many in one pass, so that a large vocabulary costs little.
//! That is why this trainer is not [`Descent`](crate::nn::descent::Descent), which updates every row each time.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backprop::Backprop;
use super::codes::{MultipliedOut, source_symbols};
use super::network::INPUT;
use super::settings::{AdamSettings, Setup};
use crate::kernel::units::sum_of_squares;
use crate::nn::adam::{AdamW, Slices, Update, clipping, shrink};
use crate::nn::epochs::{Pace, Tally, Trainer};
use crate::nn::{Matrix, Var, Weights};
use crate::symbol::Pair;

/// The most updates by which a symbol's rows fall behind.
const MAX_LAG: usize = 64;

pub struct Adam {
    setup: Arc<Setup>,
    settings: AdamSettings,
    pace: Pace,
    optimiser: AdamW,
    backprop: Backprop,
    /// For a net with codes.
    multiplied_out: Option<MultipliedOut>,
    /// Zero between batches.
    gradient: Weights,
    /// The last [`MAX_LAG`] updates, oldest first.
    recent: Vec<Update>,
}

#[derive(Serialize, Deserialize)]
pub struct AdamState {
    /// The updates made so far.
    updates: u64,
    first: Weights,
    second: Weights,
    /// One for each source symbol. A net with codes has none, since every batch reads all its input rows.
    #[serde(default)]
    lags: Vec<Lag>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Lag {
    /// How many updates the symbol's rows have had.
    updates: u64,
    /// Whether any of their first moments is not zero.
    moving: bool,
}

impl Trainer for Adam {
    type State = AdamState;

    fn start(&self) -> AdamState {
        let zeros = Weights::zeros(&self.setup.shape.blueprint(0.0));
        let lags = vec![Lag::default(); self.lagging_symbols()];
        AdamState { updates: 0, first: zeros.clone(), second: zeros, lags }
    }

    fn fits(&self, state: &AdamState) -> bool {
        let shape = &self.setup.shape;
        let allowed = state.updates.saturating_sub(MAX_LAG as u64)..=state.updates;
        [&state.first, &state.second].iter().all(|moments| moments.fit(&shape.blueprint(0.0)))
            && state.updates <= self.setup.updates()
            && state.lags.len() == self.lagging_symbols()
            && state.lags.iter().all(|lag| allowed.contains(&lag.updates))
    }

    fn anneals(&self) -> bool {
        self.setup.anneals()
    }

    fn set_pace(&mut self, pace: Pace) {
        self.pace = pace;
    }

    fn prepare(&self, weights: &mut Weights) {
        self.setup.prepare(weights);
    }

    fn order(&self, epoch: usize) -> Vec<u32> {
        self.setup.order(epoch)
    }

    fn learn(&mut self, state: &mut AdamState, weights: &mut Weights, _epoch: usize, waiting: &[u32]) -> Tally {
        if self.recent.is_empty() {
            self.recent = self.recent_updates(state);
        }
        let setup = self.setup.clone();
        let mut tally = Tally::default();
        for batch in setup.portion(waiting).chunks(self.settings.batch) {
            let symbols = if state.lags.is_empty() { Vec::new() } else { source_symbols(batch) };
            let overdue = (state.updates as usize % MAX_LAG..state.lags.len()).step_by(MAX_LAG);
            for symbol in overdue.chain(symbols.iter().copied()) {
                self.catch_up(state, symbol, &mut weights[INPUT]);
            }
            let Some(done) = self.advance(weights, batch) else { break };
            tally += done;
            self.descend(state, &symbols, weights);
        }
        tally
    }

    fn settle(&self, state: &AdamState, copy: &mut Weights) {
        let recent = self.recent_updates(state);
        for symbol in 0..state.lags.len() {
            self.coast(state, &recent, symbol, &mut copy[INPUT]);
        }
    }
}

impl Adam {
    pub fn new(setup: Arc<Setup>, settings: AdamSettings) -> Self {
        let betas = [settings.beta1, settings.beta2];
        Self {
            optimiser: AdamW { betas, epsilon: settings.epsilon, decay: setup.settings.decay },
            backprop: Backprop::new(setup.shape, settings.smoothing),
            gradient: Weights::zeros(&setup.shape.blueprint(0.0)),
            multiplied_out: setup.shape.code.map(|_| MultipliedOut::new(setup.shape)),
            recent: Vec::new(),
            pace: Pace::default(),
            setup,
            settings,
        }
    }

    fn lagging_symbols(&self) -> usize {
        if self.multiplied_out.is_some() { 0 } else { self.setup.shape.source_symbols }
    }

    fn advance(&mut self, weights: &Weights, batch: &[Pair<'_>]) -> Option<Tally> {
        match &mut self.multiplied_out {
            Some(plain) => plain.advance(&mut self.backprop, weights, batch, &mut self.gradient),
            None => self.backprop.advance(weights, batch, &mut self.gradient),
        }
    }

    /// The constants of the next update, when `done` have been made.
    fn update(&self, done: u64) -> Update {
        let rate = self.setup.rate(self.pace.place(done, self.setup.epoch_updates()), self.setup.updates());
        Update {
            shrinkage: self.settings.sparsity.map_or(0.0, |sparsity| sparsity * rate),
            ..self.optimiser.update(done + 1, rate)
        }
    }

    fn recent_updates(&self, state: &AdamState) -> Vec<Update> {
        (state.updates.saturating_sub(MAX_LAG as u64)..state.updates).map(|done| self.update(done)).collect()
    }

    /// Applies the updates that a symbol's rows have missed, to the weights alone.
    fn coast(&self, state: &AdamState, recent: &[Update], symbol: usize, input: &mut Matrix) {
        let lag = state.lags[symbol];
        let rows = self.setup.shape.rows_of(symbol);
        let missed = &recent[recent.len() - (state.updates - lag.updates) as usize..];
        let weights = input.span_mut(rows.clone());
        if lag.moving {
            let first = state.first[INPUT].span(rows.clone());
            let second = state.second[INPUT].span(rows);
            return self.optimiser.coast(missed, weights, first, second);
        }
        // With no first moment left, the missed updates only decay and shrink, and can be made as one.
        let mut factor = 1.0;
        let mut shrinkage = 0.0;
        for update in missed {
            factor *= update.decay_factor;
            shrinkage = shrinkage * update.decay_factor.abs() + update.shrinkage;
        }
        shrink(weights, factor, shrinkage);
    }

    fn catch_up(&self, state: &mut AdamState, symbol: usize, input: &mut Matrix) {
        let missed = state.updates - state.lags[symbol].updates;
        if missed > 0 {
            self.coast(state, &self.recent, symbol, input);
            let rows = self.setup.shape.rows_of(symbol);
            let first = state.first[INPUT].span_mut(rows.clone());
            let second = state.second[INPUT].span_mut(rows);
            state.lags[symbol] = Lag { updates: state.updates, moving: self.optimiser.fade(missed, first, second) };
        }
    }

    /// Updates the input rows of these symbols, and all the weights that never lag.
    fn descend(&mut self, state: &mut AdamState, symbols: &[usize], weights: &mut Weights) {
        let inputs = symbols.iter().map(|&symbol| (INPUT, self.setup.shape.rows_of(symbol)));
        let others = (0..weights.len()).map(Var).filter(|&part| part != INPUT || state.lags.is_empty());
        let others = others.map(|part| (part, 0..weights[part].rows()));
        let spans: Vec<(Var, Range<usize>)> = inputs.chain(others).collect();

        let squares = spans.iter().map(|(part, rows)| sum_of_squares(self.gradient[*part].span(rows.clone())));
        let scale = clipping(squares.sum::<f32>().sqrt(), self.settings.clip);
        let update = self.update(state.updates);
        // In reverse, because what the norm read last is still in the cache.
        for (part, rows) in spans.into_iter().rev() {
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
