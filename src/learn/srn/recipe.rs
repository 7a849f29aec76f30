//! The scenario keys of `kind = "srn"`, their defaults and their limits.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::adam::Adam;
use super::backprop::OUTPUT_ROWS;
use super::model::SrnModel;
use super::network::Shape;
use super::online::Online;
use super::training::Training;
use crate::codec::DecodeError;
use crate::fault::Fault;
use crate::kernel::LANES;
use crate::learn::{Labels, LearnError, Learner, MAX_WEIGHTS, Model, Recipe};
use crate::task::{TaskSize, TrainingSet};
use crate::text::{bytes, thousands};

/// The most memory that training one net may hold, in bytes.
const MAX_MEMORY: u64 = 2_000_000_000;

/// A delayed Elman network: it sees a window of the source and writes one symbol at each step.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Srn {
    /// The number of hidden units.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub hidden: usize,
    /// How many source symbols the net sees before and after the current one.
    #[schemars(inner(range(min = 0, max = 1000)))]
    pub window: [usize; 2],
    /// What the hidden units hold when a sentence starts.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub initial_context: f32,
    /// How the weights are trained.
    pub trainer: TrainerName,
    /// Passes over the training pairs.
    #[schemars(range(min = 1, max = 10_000_000))]
    pub epochs: usize,
    /// Stop after this many epochs without fewer word errors on the task's `dev` set, and keep the
    /// best epoch's weights. Without it, all epochs run and the last weights are kept.
    #[schemars(range(min = 1))]
    pub patience: Option<usize>,
    /// The learning rate at the start: 0.03 for `adam`, 0.5 for `online`.
    #[schemars(range(min = 0.0))]
    pub rate: Option<f32>,
    /// How the rate changes.
    pub schedule: Schedule,
    /// Weights start uniform within plus or minus this: 0.3 for `adam`, 0.1 for `online`.
    #[schemars(range(min = 0.0, max = 100.0))]
    pub spread: Option<f32>,
    /// Weight decay for each unit of rate: 0.05 an update for `adam`, 0.000002 a word for `online`.
    #[schemars(range(min = 0.0))]
    pub decay: Option<f32>,
    /// For `online`: the share of a weight's last move that is added to its next (0).
    #[schemars(range(min = 0.0, max = 0.999))]
    pub momentum: Option<f32>,
    /// For `online`: added to the slope of every unit, so that a saturated one still learns (0.05).
    #[schemars(range(min = 0.0, max = 1.0))]
    pub flat_spot: Option<f32>,
    /// For `adam`: the pairs in each update (8).
    #[schemars(range(min = 1, max = 4096))]
    pub batch: Option<usize>,
    /// For `adam`: the share of each target that is spread over all outputs (0.1).
    #[schemars(range(min = 0.0, max = 1.0))]
    pub smoothing: Option<f32>,
    /// For `adam`: the greatest Euclidean norm of the gradient, or 0 for no limit (0.1).
    #[schemars(range(min = 0.0))]
    pub clip: Option<f32>,
    /// For `adam`: how much of the gradient's running mean each update keeps (0.8).
    #[schemars(range(min = 0.0, max = 0.9999))]
    pub beta1: Option<f32>,
    /// For `adam`: how much of the gradient's running mean square each update keeps (0.95).
    #[schemars(range(min = 0.0, max = 0.99999))]
    pub beta2: Option<f32>,
    /// For `adam`: added to the root of the mean square (1e-8).
    #[schemars(range(min = 1e-12, max = 1.0))]
    pub epsilon: Option<f32>,
    /// For `adam`: each update moves the input weights this much times the rate towards zero (0.03).
    #[schemars(range(min = 0.0))]
    pub sparsity: Option<f32>,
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

impl Default for Srn {
    /// The paper's largest net.
    fn default() -> Self {
        Self {
            hidden: 140,
            window: [6, 7],
            initial_context: 0.5,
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

/// These read a resolved recipe.
impl Srn {
    pub(super) fn rate(&self) -> f32 {
        self.rate.unwrap_or_default()
    }

    pub(super) fn spread(&self) -> f32 {
        self.spread.unwrap_or_default()
    }

    pub(super) fn decay(&self) -> f32 {
        self.decay.unwrap_or_default()
    }

    pub(super) fn batch(&self) -> usize {
        self.batch.unwrap_or(1)
    }

    pub(super) fn betas(&self) -> [f32; 2] {
        [self.beta1, self.beta2].map(Option::unwrap_or_default)
    }

    pub(super) fn shape(&self, source_symbols: usize, target_symbols: usize) -> Shape {
        let Self { hidden, window, initial_context, .. } = *self;
        Shape { source_symbols, target_symbols, hidden, window, initial_context }
    }

    /// Blames the key that most likely made the weights overflow.
    pub(super) fn divergence(&self) -> LearnError {
        // A decay past 2 flips each weight and makes it larger.
        let overshoots = self.trainer == TrainerName::Adam && self.rate() <= 1.0 && self.decay() * self.rate() > 2.0;
        LearnError::Diverged { key: if overshoots { "decay" } else { "rate" } }
    }

    /// Refuses a net that is too large, given the word steps in a batch.
    pub(super) fn within_limits(&self, shape: &Shape, batch_steps: usize) -> Result<(), Fault> {
        let inputs = shape.source_symbols.saturating_mul(shape.places());
        let key = if inputs > 10 * (self.hidden + shape.outputs()) { "window" } else { "hidden" };
        let refuse = |message, key| Err(Fault::new(message).help(format!("make `{key}` smaller")).under(key));
        if shape.weights() > MAX_WEIGHTS {
            let weights = thousands(shape.weights());
            let limit = thousands(MAX_WEIGHTS);
            return refuse(format!("this net would have {weights} weights, and the limit is {limit}"), key);
        }
        let size =
            |(rows, columns): (usize, usize)| rows as u64 * (columns.next_multiple_of(LANES) * size_of::<f32>()) as u64;
        let (copies, batch) = match self.trainer {
            TrainerName::Adam => (5, 3 * size((batch_steps, self.hidden)) + size((OUTPUT_ROWS, shape.outputs()))),
            TrainerName::Online => (2 + u64::from(self.momentum > Some(0.0)), 0),
        };
        let net = (copies + u64::from(self.patience.is_some())) * shape.sizes().map(size).iter().sum::<u64>();
        if net + batch > MAX_MEMORY {
            let needed = bytes(net + batch);
            let limit = bytes(MAX_MEMORY);
            let message = format!("training this net would take {needed} of memory, and the limit is {limit}");
            return refuse(message, if batch > net { "batch" } else { key });
        }
        Ok(())
    }

    fn open(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        Ok(match self.trainer {
            TrainerName::Adam => Box::new(Training::<Adam>::open(self, data, seed, saved)?),
            TrainerName::Online => Box::new(Training::<Online>::open(self, data, seed, saved)?),
        })
    }
}

impl Recipe for Srn {
    const KIND: &str = "srn";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        step: "epoch",
        size: "pairs",
        cost: "cost per word",
        bulk: Some("weights"),
        columns: &["epochs"],
        convergence: None,
    };

    fn resolve(self) -> Result<Self, Fault> {
        let unbounded = [("rate", self.rate), ("decay", self.decay), ("clip", self.clip), ("sparsity", self.sparsity)];
        if let Some((key, _)) = unbounded.into_iter().find(|(_, value)| value.is_some_and(f32::is_infinite)) {
            return Err(Fault::new(format!("`{key}` is too large for a 32-bit number")).under(key));
        }
        let Self { hidden, window, initial_context, trainer, epochs, patience, schedule, .. } = self;
        let shared = Self { hidden, window, initial_context, trainer, epochs, patience, schedule, ..Self::default() };
        Ok(match trainer {
            TrainerName::Adam => Self {
                rate: self.rate.or(Some(0.03)),
                spread: self.spread.or(Some(0.3)),
                decay: self.decay.or(Some(0.05)),
                batch: self.batch.or(Some(8)),
                smoothing: self.smoothing.or(Some(0.1)),
                clip: self.clip.or(Some(0.1)),
                beta1: self.beta1.or(Some(0.8)),
                beta2: self.beta2.or(Some(0.95)),
                epsilon: self.epsilon.or(Some(1e-8)),
                sparsity: self.sparsity.or(Some(0.03)),
                ..shared
            },
            TrainerName::Online => Self {
                rate: self.rate.or(Some(0.5)),
                spread: self.spread.or(Some(0.1)),
                decay: self.decay.or(Some(2e-6)),
                momentum: self.momentum.or(Some(0.0)),
                flat_spot: self.flat_spot.or(Some(0.05)),
                ..shared
            },
        })
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        let batch_steps = self.batch().min(size.pairs) as f64 * (size.mean_length + 1.0);
        self.within_limits(&self.shape(size.source_symbols, size.target_symbols), batch_steps as usize)
    }

    fn doubts(&self, data: &TrainingSet) -> Vec<Fault> {
        super::doubts::doubts(self, data)
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        let word_steps = self.epochs as f64 * size.pairs as f64 * (size.mean_length + 1.0);
        word_steps * (2e-7 + 4e-11 * self.shape(size.source_symbols, size.target_symbols).multiply_adds() as f64)
    }

    fn start(&self, data: Arc<TrainingSet>, seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        self.open(data, seed, None)
    }

    fn resume(&self, data: Arc<TrainingSet>, seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        self.open(data, seed, Some(saved))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        Ok(Box::new(SrnModel::load(saved)?))
    }
}
