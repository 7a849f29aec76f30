//! The keys, and the presets that give their defaults.

use std::ops::Not;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::network::MAX_EMPTY;
use super::prior::{Prior, Rules};
use crate::fault::Fault;
use crate::learn::{Keys, over_preset};

/// An asynchronous second-order recurrent net.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("required" = []))]
pub struct Dtrnn {
    /// The number of state units, the paper's N.
    #[schemars(range(min = 1, max = 4_096))]
    pub states: usize,
    /// How the state units are activated.
    pub activation: Activation,
    /// The most ε-cycles in a row. By default, as many as the task needs, and at least 1.
    #[schemars(range(max = MAX_EMPTY))]
    pub max_empty: Option<usize>,
    /// Ends every input with a marker, on which the net can write a final output. By default, where the task may need it.
    pub end_marker: Option<bool>,
    /// Learns the initial AdvIn, so that the net can write before it reads.
    pub learn_initial_advance: bool,
    /// The paper's ξ: a signal's targets are ξ and 1 − ξ, and it is tight within ξ of them.
    #[schemars(range(min = 0.001, max = 0.25))]
    pub margin: f32,
    /// The most epochs of training. For `gradient` and `lexicon`, an epoch is one batch.
    #[schemars(range(max = 1_000_000_000))]
    pub epochs: u64,
    /// After training, remove state units one by one for as long as the net can be trained to be right again.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub prune: bool,
    /// The name of an automaton, whole or partial, that is put into the weights before training.
    #[schemars(with = "Option<String>", length(min = 1))]
    pub prior: Option<Prior>,

    /// The next-state weights start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    pub state_spread: f32,
    /// The weights of the output vector, AdvIn and OutLen start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    pub output_spread: f32,
    /// The initial state and AdvIn, before their activation, start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    pub initial_spread: f32,
    /// Added at the start to the AdvIn weights of the ε input; among logistic units it is shared out.
    #[schemars(range(min = -100, max = 100))]
    pub empty_advance_bias: f32,
    /// The same for the other inputs. For Alopex the default is `empty_advance_bias` if no target is longer than its input, and else 0.
    #[schemars(range(min = -100, max = 100))]
    pub read_advance_bias: Option<f32>,

    /// The weight of the penalty on control signals that are neither 0 nor 1, the paper's α.
    #[schemars(range(min = 0, max = 1_000))]
    pub penalty: f32,
    /// Divides each string's cost by the length of its input.
    pub divide_by_length: bool,

    #[serde(flatten)]
    #[schemars(with = "TrainerKeys")]
    pub trainer: TrainerSettings,
}

/// The keys of one trainer. Those of the other are dropped as they are read, and so draw a warning.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(tag = "trainer", rename_all = "kebab-case")]
pub enum TrainerSettings {
    Alopex(AlopexSettings),
    Gradient(GradientSettings),
    /// The gradient trainer again, with other defaults.
    Lexicon(GradientSettings),
}

// The schema of `TrainerSettings`, which takes the keys of every trainer whichever is chosen.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct TrainerKeys {
    /// How the net is trained. `alopex`, the default, is the paper's stochastic search on a growing working set.
    /// `gradient` is AdamW on the likelihood of the targets, with restarts. `lexicon` is `gradient` with defaults for
    /// real data that has exceptions.
    #[schemars(extend("enum" = ["alopex", "gradient", "lexicon"]))]
    trainer: String,
    #[serde(flatten)]
    alopex: AlopexSettings,
    #[serde(flatten)]
    gradient: GradientSettings,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AlopexSettings {
    /// Alopex: the weight of the difference between the noisy string's length and the target's.
    #[schemars(range(min = 0, max = 1_000))]
    pub length_weight: f32,
    /// Alopex: the cost of each time that the net has to be made to read.
    #[schemars(range(min = 0, max = 1_000))]
    pub forced_cost: f32,
    /// Alopex: what stands for `penalty` on AdvIn until the working set is nearly right.
    #[schemars(range(min = 0, max = 1_000))]
    pub early_advance_penalty: f32,
    /// Alopex: what stands for `penalty` on OutLen until the working set is nearly right.
    #[schemars(range(min = 0, max = 1_000))]
    pub early_out_len_penalty: f32,
    /// Alopex: the working set is nearly right when it is loosely right or its mean cost is under this.
    #[schemars(range(min = 0, max = 1_000))]
    pub early_until_cost: f32,
    /// Alopex: how far each parameter moves in an epoch, δ.
    #[schemars(range(min = 0.000_001))]
    pub step_size: f32,
    /// Alopex: parameters are kept within ± this; 0 for no limit.
    #[schemars(range(min = 0, max = 1_000))]
    pub weight_limit: f32,
    /// Alopex: the share of each correlation that is kept from one epoch to the next.
    #[schemars(range(min = 0, max = 0.999))]
    pub correlation_decay: f32,
    /// Alopex: the temperature at the start.
    #[schemars(range(min = 0.000_001, max = 1_000_000))]
    pub initial_temperature: f32,
    /// Alopex: the temperature is reset to this times the mean size of the correlations.
    #[schemars(range(min = 0.001, max = 1_000))]
    pub temperature_factor: f32,
    /// Alopex: the epochs between resets of the temperature.
    #[schemars(range(min = 1))]
    pub temperature_every: u64,
    /// Alopex: how many strings the working set starts with.
    #[schemars(range(min = 1))]
    pub working_set: usize,
    /// Alopex: how many wrongly translated strings join the working set at a time.
    #[schemars(range(min = 1))]
    pub grow_by: usize,
    /// Alopex: the epochs after which the working set grows even if it is not right yet.
    #[schemars(range(min = 1))]
    pub grow_every: u64,
    /// Alopex: the order in which strings join the working set.
    pub order: Order,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct GradientSettings {
    /// Gradient: AdamW's learning rate.
    #[schemars(range(min = 0.000_001))]
    pub rate: f32,
    /// Gradient: each step also takes this times the rate off every parameter, as a share of it.
    #[schemars(range(min = 0, max = 1))]
    pub weight_decay: f32,
    /// Gradient: the decay of AdamW's mean of the gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    pub beta1: f32,
    /// Gradient: the decay of AdamW's mean of the squared gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    pub beta2: f32,
    /// Gradient: the strings drawn for each epoch.
    #[schemars(range(min = 1, max = 4_096))]
    pub batch: usize,
    /// Gradient: draws every length of input equally often. Otherwise it draws among all strings, and a repeated one more often.
    pub balance_lengths: bool,
    /// Gradient: how many of the inputs' lengths, from the shortest up, an attempt starts with. For `lexicon`, all unless given.
    #[schemars(range(min = 1))]
    pub first_lengths: Option<usize>,
    /// Gradient, with `first_lengths`: the epochs after which the next length is let in.
    #[schemars(range(min = 1))]
    pub lengthen_every: Option<u64>,
    /// Gradient: the epochs of an attempt that go without `penalty`.
    #[schemars(range(max = 1_000_000_000))]
    pub penalty_after: u64,
    /// Gradient: over an attempt, the rate falls from `rate` to 0 and the penalty rises from 0 to `penalty`.
    pub anneal: bool,
    /// Gradient: the epochs between checks for convergence. `lexicon` does not try to converge unless this is given.
    #[schemars(range(min = 1))]
    pub check_every: Option<u64>,
    /// Gradient: the epochs after which an attempt is given up, and training starts from new weights. For `lexicon`, never unless given.
    #[schemars(range(min = 1))]
    pub restart_every: Option<u64>,
    /// Gradient: a run that does not converge ends with the weights that got most `dev` inputs right, or most training inputs if there is no `dev`.
    pub keep_best: bool,
    /// Gradient: the net starts out writing one symbol late, so that it has seen the next one. It gets an end marker to finish on.
    pub write_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DtrnnActivation")]
pub enum Activation {
    /// Each unit on its own, as in the paper.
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

impl Dtrnn {
    pub fn resolve(keys: Keys) -> Result<Self, Fault> {
        let given = |key: &str| keys.get(key).and_then(Value::as_str);
        let preset = match (given("trainer"), given("activation")) {
            (Some("lexicon"), _) => lexicon(),
            (Some("gradient"), Some("softmax")) => softmax_gradient(),
            (Some("gradient"), _) => gradient(),
            _ => alopex(),
        };
        let mut settings = over_preset(&preset, keys)?;
        if let TrainerSettings::Gradient(own) | TrainerSettings::Lexicon(own) = &mut settings.trainer {
            own.lengthen_every = own.first_lengths.and(own.lengthen_every);
        }
        Ok(settings)
    }

    /// `None` for Alopex.
    pub fn gradient(&self) -> Option<&GradientSettings> {
        match &self.trainer {
            TrainerSettings::Alopex(_) => None,
            TrainerSettings::Gradient(own) | TrainerSettings::Lexicon(own) => Some(own),
        }
    }

    pub fn writes_late(&self) -> bool {
        self.gradient().is_some_and(|own| own.write_late)
    }

    /// The prior, once the plan has found it.
    pub fn rules(&self) -> Option<&Rules> {
        match &self.prior {
            Some(Prior::Found(rules)) => Some(rules),
            _ => None,
        }
    }
}

fn alopex() -> Dtrnn {
    Dtrnn {
        states: 8,
        activation: Activation::Logistic,
        max_empty: None,
        end_marker: None,
        learn_initial_advance: false,
        margin: 0.08,
        epochs: 100_000,
        prune: false,
        prior: None,
        state_spread: 0.1,
        output_spread: 0.1,
        initial_spread: 2.0,
        empty_advance_bias: 4.0,
        read_advance_bias: None,
        penalty: 0.2,
        divide_by_length: true,
        trainer: TrainerSettings::Alopex(AlopexSettings {
            length_weight: 8.0,
            forced_cost: 2.0,
            early_advance_penalty: 0.0,
            early_out_len_penalty: 0.03,
            early_until_cost: 0.1,
            step_size: 0.04,
            weight_limit: 5.0,
            correlation_decay: 0.5,
            initial_temperature: 1.0,
            temperature_factor: 0.5,
            temperature_every: 10,
            working_set: 30,
            grow_by: 15,
            grow_every: 5_000,
            order: Order::Shortest,
        }),
    }
}

const GRADIENT: GradientSettings = GradientSettings {
    rate: 0.2,
    weight_decay: 0.02,
    beta1: 0.9,
    beta2: 0.999,
    batch: 16,
    balance_lengths: true,
    first_lengths: Some(2),
    lengthen_every: Some(30),
    penalty_after: 400,
    anneal: false,
    check_every: Some(20),
    restart_every: Some(600),
    keep_best: false,
    write_late: false,
};

fn gradient() -> Dtrnn {
    Dtrnn {
        epochs: 12_000,
        state_spread: 3.0,
        output_spread: 3.0,
        initial_spread: 3.0,
        empty_advance_bias: 0.0,
        read_advance_bias: Some(0.0),
        penalty: 0.0,
        divide_by_length: false,
        trainer: TrainerSettings::Gradient(GRADIENT),
        ..alopex()
    }
}

fn softmax_gradient() -> Dtrnn {
    Dtrnn {
        activation: Activation::Softmax,
        epochs: 7_500,
        output_spread: 1.0,
        empty_advance_bias: 4.0,
        read_advance_bias: Some(-2.0),
        penalty: 0.3,
        divide_by_length: true,
        trainer: TrainerSettings::Gradient(GradientSettings {
            rate: 0.3,
            weight_decay: 0.05,
            beta2: 0.99,
            batch: 32,
            lengthen_every: Some(120),
            restart_every: Some(1_500),
            ..GRADIENT
        }),
        ..gradient()
    }
}

/// For real spelling, where some words will never come out right: one attempt on words of every length.
fn lexicon() -> Dtrnn {
    Dtrnn {
        states: 48,
        epochs: 4_000,
        state_spread: 1.0,
        initial_spread: 1.0,
        read_advance_bias: Some(2.0),
        trainer: TrainerSettings::Lexicon(GradientSettings {
            rate: 0.15,
            weight_decay: 0.005,
            beta1: 0.9,
            beta2: 0.99,
            batch: 32,
            balance_lengths: false,
            first_lengths: None,
            lengthen_every: Some(120),
            penalty_after: 0,
            anneal: true,
            check_every: None,
            restart_every: None,
            keep_best: true,
            write_late: true,
        }),
        ..softmax_gradient()
    }
}
