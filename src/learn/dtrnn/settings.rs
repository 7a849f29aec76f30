//! What the keys resolve to. Each field is explained at the key of its name.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::prior::{Prior, Rules};

/// What is `None` here follows from the task.
#[derive(Clone, Debug, Serialize)]
pub struct Dtrnn {
    pub states: usize,
    pub activation: Activation,
    pub max_empty: Option<usize>,
    pub end_marker: Option<bool>,
    pub learn_initial_advance: bool,
    pub margin: f32,
    pub epochs: u64,
    pub state_spread: f32,
    pub output_spread: f32,
    pub initial_spread: f32,
    pub empty_advance_bias: f32,
    pub read_advance_bias: Option<f32>,
    #[serde(skip_serializing_if = "Not::not")]
    pub prune: bool,
    pub prior: Option<Prior>,
    #[serde(flatten)]
    pub trainer: TrainerSettings,
}

impl Dtrnn {
    pub(super) fn rules(&self) -> Option<&Rules> {
        match &self.prior {
            Some(Prior::Found(rules)) => Some(rules),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "trainer", rename_all = "kebab-case")]
pub enum TrainerSettings {
    Alopex(AlopexSettings),
    Gradient(GradientSettings),
    Lexicon(LexiconSettings),
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct LexiconSettings {
    pub penalty: f32,
    pub learning_rate: f32,
    pub weight_decay: f32,
    pub batch: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct AlopexSettings {
    pub penalty: f32,
    pub divide_by_length: bool,
    pub length_weight: f32,
    pub forced_cost: f32,
    pub early_advance_penalty: f32,
    pub early_out_len_penalty: f32,
    pub early_until_cost: f32,
    pub step_size: f32,
    pub weight_limit: f32,
    pub correlation_decay: f32,
    pub initial_temperature: f32,
    pub temperature_factor: f32,
    pub temperature_every: u64,
    pub working_set: usize,
    pub grow_by: usize,
    pub grow_every: u64,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct GradientSettings {
    pub penalty: f32,
    pub penalty_after: u64,
    pub divide_by_length: bool,
    pub learning_rate: f32,
    pub weight_decay: f32,
    pub beta1: f32,
    pub beta2: f32,
    pub batch: usize,
    pub first_lengths: usize,
    pub lengthen_every: u64,
    pub check_every: u64,
    pub restart_every: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DtrnnActivation")]
pub enum Activation {
    /// Each unit on its own, as in the paper.
    #[default]
    Logistic,
    /// The units compete, so that each comes to stand for a state. It learns larger machines.
    Softmax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DtrnnOrder")]
pub enum Order {
    /// Shortest first, and then by their symbols.
    Shortest,
    /// Shuffled once for each run.
    Shuffled,
}
