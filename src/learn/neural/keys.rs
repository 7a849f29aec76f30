//! The keys that say how a net on the tape is trained and searched.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A kind's own keys, beside those that all share.
#[derive(Deserialize, JsonSchema)]
pub struct Keys<A> {
    #[serde(flatten)]
    pub architecture: A,
    /// Passes over the training pairs. By default there are fewer, the more pairs there are.
    #[schemars(range(min = 1, max = 10_000_000))]
    epochs: Option<usize>,
    /// Stop after this many epochs without fewer errors on the task's `dev` set, and keep the best
    /// epoch's weights. Without it, all epochs run and the last weights are kept.
    #[schemars(range(min = 1))]
    patience: Option<usize>,
    /// The pairs in each update.
    #[schemars(range(min = 1, max = 4096))]
    batch: Option<usize>,
    /// The highest learning rate. It is reached after a tenth of the updates, and then falls to zero.
    #[schemars(range(min = 0.0, max = 1e6))]
    rate: Option<f32>,
    /// Each update takes this times the rate off every weight, as a share of it.
    #[schemars(range(min = 0.0, max = 100.0))]
    decay: Option<f32>,
    /// The share of the units that is silenced at random in training.
    #[schemars(range(min = 0.0, max = 0.95))]
    dropout: Option<f32>,
    /// The share of each target that is spread over all outputs.
    #[schemars(range(min = 0.0, max = 0.95))]
    smoothing: Option<f32>,
    /// How many outputs the search keeps at each step; 1 always takes the likeliest symbol.
    #[schemars(range(min = 1, max = 100))]
    beam: Option<u8>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Training {
    /// `None` where it follows from the task.
    pub epochs: Option<usize>,
    pub patience: Option<usize>,
    pub batch: usize,
    pub rate: f32,
    pub decay: f32,
    pub dropout: f32,
    pub smoothing: f32,
    pub beam: u8,
}

impl Training {
    /// What most kinds start from.
    pub const USUAL: Self =
        Self { epochs: None, patience: None, batch: 32, rate: 0.01, decay: 0.1, dropout: 0.1, smoothing: 0.1, beam: 1 };
}

impl<A> Keys<A> {
    pub fn training(&self, defaults: Training) -> Training {
        Training {
            epochs: self.epochs.or(defaults.epochs),
            patience: self.patience.or(defaults.patience),
            batch: self.batch.unwrap_or(defaults.batch),
            rate: self.rate.unwrap_or(defaults.rate),
            decay: self.decay.unwrap_or(defaults.decay),
            dropout: self.dropout.unwrap_or(defaults.dropout),
            smoothing: self.smoothing.unwrap_or(defaults.smoothing),
            beam: self.beam.unwrap_or(defaults.beam),
        }
    }
}
