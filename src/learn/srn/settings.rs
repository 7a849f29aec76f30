//! The scenario keys of `kind = "srn"`, and what they come to in one training.

use std::ops::Not;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::network::Shape;
use super::pretrained::{Pretrained, Prior};
use crate::fault::Fault;
use crate::learn::{Keys, over_preset};
use crate::nn::Weights;
use crate::random::Random;
use crate::symbol::Pair;
use crate::task::TrainingSet;

/// A delayed Elman network: it sees a window of the source and writes one symbol at each step.
// The defaults are the paper's largest net, trained by `adam`.
#[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Srn {
    /// The number of hidden units.
    #[schemars(range(min = 1, max = 1_000_000))]
    #[default = 140]
    pub hidden: usize,
    /// How many source symbols the net sees before and after the current one.
    #[schemars(inner(range(min = 0, max = 1000)))]
    #[default([6, 7])]
    pub window: [usize; 2],
    /// What the hidden units hold when a sentence starts.
    #[schemars(range(min = 0.0, max = 1.0))]
    #[default = 0.5]
    pub initial_context: f32,
    /// For `adam`: each symbol is this many learned numbers, in place of a unit of its own.
    #[schemars(range(min = 1, max = 1000))]
    pub code: Option<usize>,
    /// After training, remove hidden units for as long as the net stays as good.
    #[serde(skip_serializing_if = "Not::not")]
    #[schemars(!skip_serializing_if)]
    pub prune: bool,
    /// Start from the weights of another SRN: a run's folder, or `SCENARIO:RUN`.
    #[schemars(with = "Option<String>", length(min = 1))]
    pub prior: Option<Prior>,
    /// How the weights are trained.
    #[default(TrainerName::Adam)]
    pub trainer: TrainerName,
    /// Passes over the training pairs.
    #[schemars(range(min = 1, max = 10_000_000))]
    #[default = 100]
    pub epochs: usize,
    /// After this many epochs without fewer edit errors on the task's `dev` set, halve the epochs that are left,
    /// or stop if the rate is constant. The best epoch's weights are kept. Without it, all epochs run and the
    /// last weights are kept.
    #[schemars(range(min = 1))]
    pub patience: Option<usize>,
    /// The learning rate at the start. For `online` it is 0.5 by default.
    #[schemars(range(min = 0.0))]
    #[default = 0.03]
    pub rate: f32,
    /// How the rate changes.
    #[default(Schedule::Linear)]
    pub schedule: Schedule,
    /// Weights start uniform within plus or minus this. For `online` it is 0.1 by default.
    #[schemars(range(min = 0.0, max = 100.0))]
    #[default = 0.3]
    pub spread: f32,
    /// Weight decay for each unit of rate: at each update for `adam`, and at each word for `online`,
    /// where it is 0.000002 by default.
    #[schemars(range(min = 0.0))]
    #[default = 0.05]
    pub decay: f32,
    // `resolve` keeps only the chosen trainer's settings.
    #[serde(flatten)]
    #[default(Some(OnlineSettings::default()))]
    pub online: Option<OnlineSettings>,
    #[serde(flatten)]
    #[default(Some(AdamSettings::default()))]
    pub adam: Option<AdamSettings>,
}

#[derive(Clone, Copy, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OnlineSettings {
    /// For `online`: the share of a weight's last move that is added to its next.
    #[schemars(range(min = 0.0, max = 0.999))]
    pub momentum: f32,
    /// For `online`: added to the derivative of every unit, so that a saturated one still learns.
    #[schemars(range(min = 0.0, max = 1.0))]
    #[default = 0.05]
    pub flat_spot: f32,
}

#[derive(Clone, Copy, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AdamSettings {
    /// For `adam`: the pairs in each update.
    #[schemars(range(min = 1, max = 4096))]
    #[default = 8]
    pub batch: usize,
    /// For `adam`: the share of each target that is spread over all outputs.
    #[schemars(range(min = 0.0, max = 1.0))]
    #[default = 0.1]
    pub smoothing: f32,
    /// For `adam`: the greatest Euclidean norm of the gradient, or 0 for no limit.
    #[schemars(range(min = 0.0))]
    #[default = 0.1]
    pub clip: f32,
    /// For `adam`: how much of the gradient's running mean each update keeps.
    #[schemars(range(min = 0.0, max = 0.9999))]
    #[default = 0.8]
    pub beta1: f32,
    /// For `adam`: how much of the gradient's running mean square each update keeps.
    #[schemars(range(min = 0.0, max = 0.99999))]
    #[default = 0.95]
    pub beta2: f32,
    /// For `adam`: added to the root of the mean square.
    #[schemars(range(min = 1e-12, max = 1.0))]
    #[default = 1e-8]
    pub epsilon: f32,
    /// For `adam` without `code`: each update moves the input weights this much times the rate towards zero.
    #[schemars(range(min = 0.0))]
    #[default(Some(0.03))]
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

impl Srn {
    pub fn resolve(keys: Keys) -> Result<Self, Fault> {
        if keys.get("trainer").is_some_and(|trainer| trainer == "online") {
            let preset = Self { rate: 0.5, spread: 0.1, decay: 2e-6, ..Self::default() };
            let settings = Self { adam: None, ..over_preset(&preset, keys)? };
            let no_codes = Fault::new("only the trainer `adam` can learn codes").help("leave out `trainer`");
            return if settings.code.is_some() { Err(no_codes.under("code")) } else { Ok(settings) };
        }
        let mut settings = Self { online: None, ..over_preset(&Self::default(), keys)? };
        if let (Some(adam), Some(_)) = (&mut settings.adam, settings.code) {
            // With codes, every symbol uses every input weight, so none should be pulled to zero.
            adam.sparsity = None;
        }
        Ok(settings)
    }

    /// The pairs in each update.
    pub fn batch(&self) -> usize {
        self.adam.map_or(1, |adam| adam.batch)
    }

    pub fn shape(&self, source_symbols: usize, target_symbols: usize) -> Shape {
        let Self { hidden, window, initial_context, code, .. } = *self;
        Shape { source_symbols, target_symbols, hidden, window, initial_context, code }
    }

    pub fn pretrained(&self) -> Option<&Arc<Pretrained>> {
        match &self.prior {
            Some(Prior::Found { net, .. }) => Some(net),
            _ => None,
        }
    }
}

/// A step's work, in forward multiply-adds.
const STEP_WORK: usize = 80_000_000;
/// What a word step costs beside its products, in the same unit.
const WORD_OVERHEAD: usize = 5_000;
/// Each batch ends with a pass over the weights, which costs about as much as this many words.
const BATCH_OVERHEAD: usize = 12;

/// What both trainers need, and what stays the same throughout one training.
pub struct Setup {
    pub settings: Srn,
    pub shape: Shape,
    pub data: Arc<TrainingSet>,
    pub seed: u64,
    pub warm_start: Option<WarmStart>,
}

/// A net to copy the starting weights from.
pub struct WarmStart {
    pub net: Arc<Pretrained>,
    /// Which of its hidden units are copied.
    pub units: Vec<usize>,
}

impl Setup {
    /// Overwrites random weights with those of the warm start, if there is one.
    pub fn prepare(&self, weights: &mut Weights) {
        if let Some(WarmStart { net, units }) = &self.warm_start {
            net.copy_weights(units, &self.shape, &self.data.alphabets, weights);
        }
    }

    pub fn epoch_updates(&self) -> u64 {
        self.data.pairs.len().div_ceil(self.settings.batch()) as u64
    }

    /// The number of updates in the whole training.
    pub fn updates(&self) -> u64 {
        self.settings.epochs as u64 * self.epoch_updates()
    }

    pub fn anneals(&self) -> bool {
        matches!(self.settings.schedule, Schedule::Linear)
    }

    /// The rate when `done` of `all` the epochs, or updates, are done.
    pub fn rate(&self, done: u64, all: u64) -> f32 {
        let left = match self.settings.schedule {
            Schedule::Linear => 1.0 - done.min(all) as f64 / all as f64,
            Schedule::Constant => 1.0,
        };
        (f64::from(self.settings.rate) * left) as f32
    }

    pub fn order(&self, epoch: usize) -> Vec<u32> {
        let mut random = Random::new(self.seed, &format!("srn epoch {epoch}"));
        let mut order: Vec<u32> = (0..self.data.pairs.len() as u32).collect();
        random.shuffle(&mut order);
        order
    }

    /// As many whole batches of the waiting pairs as make one step's work.
    pub fn portion(&self, waiting: &[u32]) -> Vec<Pair<'_>> {
        let budget = (STEP_WORK / (self.shape.multiply_adds() + WORD_OVERHEAD)).max(1);
        let mut taken = Vec::new();
        let mut word_steps = 0;
        for batch in waiting.chunks(self.settings.batch()) {
            word_steps += BATCH_OVERHEAD;
            for pair in batch.iter().map(|&index| self.data.pairs.get(index as usize)) {
                word_steps += pair.target.len() + 1;
                taken.push(pair);
            }
            if word_steps >= budget {
                break;
            }
        }
        taken
    }
}
