//! The scenario keys of `kind = "srn"`, and the settings that they resolve to.

use std::ops::Not;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inheritance::{Parent, Prior};
use super::network::Shape;
use crate::fault::Fault;

/// A delayed Elman network: it sees a window of the source and writes one symbol at each step.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    /// The number of hidden units.
    #[schemars(range(min = 1, max = 1_000_000))]
    hidden: usize,
    /// How many source symbols the net sees before and after the current one.
    #[schemars(inner(range(min = 0, max = 1000)))]
    window: [usize; 2],
    /// What the hidden units hold when a sentence starts.
    #[schemars(range(min = 0.0, max = 1.0))]
    initial_context: f32,
    /// For `adam`: each symbol is this many learned numbers, in place of a unit of its own.
    #[schemars(range(min = 1, max = 1000))]
    code: Option<usize>,
    /// After training, remove hidden units for as long as the net stays as good.
    prune: bool,
    /// Start from the weights of another SRN: a run's folder, or `SCENARIO:RUN`.
    #[schemars(length(min = 1))]
    prior: Option<String>,
    /// How the weights are trained.
    trainer: TrainerName,
    /// Passes over the training pairs.
    #[schemars(range(min = 1, max = 10_000_000))]
    epochs: usize,
    /// Stop after this many epochs without fewer word errors on the task's `dev` set, and keep the
    /// best epoch's weights. Without it, all epochs run and the last weights are kept.
    #[schemars(range(min = 1))]
    patience: Option<usize>,
    /// The learning rate at the start: 0.03 for `adam`, 0.5 for `online`.
    #[schemars(range(min = 0.0))]
    rate: Option<f32>,
    /// How the rate changes.
    schedule: Schedule,
    /// Weights start uniform within plus or minus this: 0.3 for `adam`, 0.1 for `online`.
    #[schemars(range(min = 0.0, max = 100.0))]
    spread: Option<f32>,
    /// Weight decay for each unit of rate: 0.05 an update for `adam`, 0.000002 a word for `online`.
    #[schemars(range(min = 0.0))]
    decay: Option<f32>,
    /// For `online`: the share of a weight's last move that is added to its next (0).
    #[schemars(range(min = 0.0, max = 0.999))]
    momentum: Option<f32>,
    /// For `online`: added to the slope of every unit, so that a saturated one still learns (0.05).
    #[schemars(range(min = 0.0, max = 1.0))]
    flat_spot: Option<f32>,
    /// For `adam`: the pairs in each update (8).
    #[schemars(range(min = 1, max = 4096))]
    batch: Option<usize>,
    /// For `adam`: the share of each target that is spread over all outputs (0.1).
    #[schemars(range(min = 0.0, max = 1.0))]
    smoothing: Option<f32>,
    /// For `adam`: the greatest Euclidean norm of the gradient, or 0 for no limit (0.1).
    #[schemars(range(min = 0.0))]
    clip: Option<f32>,
    /// For `adam`: how much of the gradient's running mean each update keeps (0.8).
    #[schemars(range(min = 0.0, max = 0.9999))]
    beta1: Option<f32>,
    /// For `adam`: how much of the gradient's running mean square each update keeps (0.95).
    #[schemars(range(min = 0.0, max = 0.99999))]
    beta2: Option<f32>,
    /// For `adam`: added to the root of the mean square (1e-8).
    #[schemars(range(min = 1e-12, max = 1.0))]
    epsilon: Option<f32>,
    /// For `adam`: each update moves the input weights this much times the rate towards zero (0.03).
    #[schemars(range(min = 0.0))]
    sparsity: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TrainerName {
    /// Batches, back-propagation through whole sentences, cross-entropy and AdamW.
    Adam,
    /// The paper's: truncated back-propagation of the squared error, after every word.
    Online,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// The rate falls evenly to zero at the end of the last epoch.
    Linear,
    /// The rate stays as it is.
    Constant,
}

impl Default for Keys {
    /// The paper's largest net.
    fn default() -> Self {
        Self {
            hidden: 140,
            window: [6, 7],
            initial_context: 0.5,
            code: None,
            prune: false,
            prior: None,
            trainer: TrainerName::Adam,
            epochs: 100,
            patience: None,
            rate: None,
            schedule: Schedule::Linear,
            spread: None,
            decay: None,
            momentum: None,
            flat_spot: None,
            batch: None,
            smoothing: None,
            clip: None,
            beta1: None,
            beta2: None,
            epsilon: None,
            sparsity: None,
        }
    }
}

/// The keys, with every default filled in and the other trainer's left out.
#[derive(Clone, Debug, Serialize)]
pub struct Srn {
    pub hidden: usize,
    pub window: [usize; 2],
    pub initial_context: f32,
    pub code: Option<usize>,
    #[serde(skip_serializing_if = "Not::not")]
    pub prune: bool,
    pub prior: Option<Prior>,
    pub epochs: usize,
    pub patience: Option<usize>,
    pub rate: f32,
    pub schedule: Schedule,
    pub spread: f32,
    pub decay: f32,
    #[serde(flatten)]
    pub trainer: TrainerSettings,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "trainer", rename_all = "lowercase")]
pub enum TrainerSettings {
    Adam(AdamSettings),
    Online(OnlineSettings),
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct AdamSettings {
    pub batch: usize,
    pub smoothing: f32,
    pub clip: f32,
    pub beta1: f32,
    pub beta2: f32,
    pub epsilon: f32,
    /// None with codes, which leave no weights to spare.
    pub sparsity: Option<f32>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct OnlineSettings {
    pub momentum: f32,
    pub flat_spot: f32,
}

impl Keys {
    pub(super) fn resolve(self) -> Result<Srn, Fault> {
        let unbounded = [("rate", self.rate), ("decay", self.decay), ("clip", self.clip), ("sparsity", self.sparsity)];
        if let Some((key, _)) = unbounded.into_iter().find(|(_, value)| value.is_some_and(f32::is_infinite)) {
            return Err(Fault::new(format!("`{key}` is too large for a 32-bit number")).under(key));
        }
        let trainer = match self.trainer {
            TrainerName::Adam => TrainerSettings::Adam(AdamSettings {
                batch: self.batch.unwrap_or(8),
                smoothing: self.smoothing.unwrap_or(0.1),
                clip: self.clip.unwrap_or(0.1),
                beta1: self.beta1.unwrap_or(0.8),
                beta2: self.beta2.unwrap_or(0.95),
                epsilon: self.epsilon.unwrap_or(1e-8),
                sparsity: self.code.is_none().then(|| self.sparsity.unwrap_or(0.03)),
            }),
            TrainerName::Online => TrainerSettings::Online(OnlineSettings {
                momentum: self.momentum.unwrap_or(0.0),
                flat_spot: self.flat_spot.unwrap_or(0.05),
            }),
        };
        let is_adam = self.trainer == TrainerName::Adam;
        if self.code.is_some() && !is_adam {
            return Err(Fault::new("only the trainer `adam` can learn codes")
                .help("leave out `trainer`")
                .under("code"));
        }
        Ok(Srn {
            code: self.code,
            prune: self.prune,
            prior: self.prior.map(Prior::Named),
            hidden: self.hidden,
            window: self.window,
            initial_context: self.initial_context,
            epochs: self.epochs,
            patience: self.patience,
            rate: self.rate.unwrap_or(if is_adam { 0.03 } else { 0.5 }),
            schedule: self.schedule,
            spread: self.spread.unwrap_or(if is_adam { 0.3 } else { 0.1 }),
            decay: self.decay.unwrap_or(if is_adam { 0.05 } else { 2e-6 }),
            trainer,
        })
    }
}

impl TrainerSettings {
    pub fn name(self) -> TrainerName {
        match self {
            Self::Adam(_) => TrainerName::Adam,
            Self::Online(_) => TrainerName::Online,
        }
    }
}

impl Srn {
    /// The pairs in each update.
    pub(super) fn batch(&self) -> usize {
        match self.trainer {
            TrainerSettings::Adam(adam) => adam.batch,
            TrainerSettings::Online(_) => 1,
        }
    }

    pub(super) fn shape(&self, source_symbols: usize, target_symbols: usize) -> Shape {
        let Self { hidden, window, initial_context, code, .. } = *self;
        Shape { source_symbols, target_symbols, hidden, window, initial_context, code }
    }

    pub(super) fn parent(&self) -> Option<&Arc<Parent>> {
        match &self.prior {
            Some(Prior::Found { parent, .. }) => Some(parent),
            _ => None,
        }
    }
}
