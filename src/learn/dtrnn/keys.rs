//! The scenario keys, and their defaults.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::fault::Fault;
use crate::kernel::dtrnn::MAX_EMPTY;

/// An asynchronous second-order recurrent net.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dtrnn {
    /// The number of state units, the paper's N.
    #[schemars(range(min = 1, max = 4_096))]
    states: Option<usize>,
    /// How the net is trained.
    trainer: Option<TrainerName>,
    /// How the state units are activated.
    activation: Option<Activation>,
    /// The most ε-cycles in a row. By default, as many as the task needs, and at least 1.
    #[schemars(range(max = MAX_EMPTY))]
    max_empty: Option<usize>,
    /// Ends every input with a marker, on which the net can write a final output. By default, where the task may need it.
    end_marker: Option<bool>,
    /// Learns the initial AdvIn, so that the net can write before it reads.
    learn_initial_advance: Option<bool>,
    /// The paper's ξ: a signal's targets are ξ and 1 − ξ, and it is tight within ξ of them.
    #[schemars(range(min = 0.001, max = 0.25))]
    margin: Option<f32>,
    /// The epochs after which a run has failed. For the gradient trainer, an epoch is one batch.
    #[schemars(range(min = 1, max = 1_000_000_000))]
    epochs: Option<u64>,

    /// The next-state weights start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    state_spread: Option<f32>,
    /// The weights of the output vector, AdvIn and OutLen start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    output_spread: Option<f32>,
    /// The initial state and AdvIn, before their activation, start uniform in ± this.
    #[schemars(range(min = 0, max = 100))]
    initial_spread: Option<f32>,
    /// Added at the start to the AdvIn weights of the ε input; among logistic units it is shared out.
    #[schemars(range(min = -100, max = 100))]
    empty_advance_bias: Option<f32>,
    /// The same for the other inputs. For Alopex the default is `empty_advance_bias` if no target is longer than its input, and else 0.
    #[schemars(range(min = -100, max = 100))]
    read_advance_bias: Option<f32>,

    /// The weight of the penalty on control signals that are neither 0 nor 1, the paper's α.
    #[schemars(range(min = 0, max = 1_000))]
    penalty: Option<f32>,
    /// Divides each string's cost by the length of its input.
    divide_by_length: Option<bool>,

    /// Alopex: the weight of the difference between the noisy string's length and the target's.
    #[schemars(range(min = 0, max = 1_000))]
    length_weight: Option<f32>,
    /// Alopex: the cost of each time that the net has to be made to read.
    #[schemars(range(min = 0, max = 1_000))]
    forced_cost: Option<f32>,
    /// Alopex: what stands for `penalty` on AdvIn until the working set is nearly right.
    #[schemars(range(min = 0, max = 1_000))]
    early_advance_penalty: Option<f32>,
    /// Alopex: what stands for `penalty` on OutLen until the working set is nearly right.
    #[schemars(range(min = 0, max = 1_000))]
    early_out_len_penalty: Option<f32>,
    /// Alopex: the working set is nearly right when it is loosely right or its mean cost is under this.
    #[schemars(range(min = 0, max = 1_000))]
    early_until_cost: Option<f32>,
    /// Alopex: how far each parameter moves in an epoch, δ.
    #[schemars(range(min = 0.000_001))]
    step_size: Option<f32>,
    /// Alopex: parameters are kept within ± this; 0 for no limit.
    #[schemars(range(min = 0, max = 1_000))]
    weight_limit: Option<f32>,
    /// Alopex: the share of each correlation that is kept from one epoch to the next.
    #[schemars(range(min = 0, max = 0.999))]
    correlation_decay: Option<f32>,
    /// Alopex: the temperature at the start.
    #[schemars(range(min = 0.000_001, max = 1_000_000))]
    initial_temperature: Option<f32>,
    /// Alopex: the temperature is reset to this times the mean size of the correlations.
    #[schemars(range(min = 0.001, max = 1_000))]
    temperature_factor: Option<f32>,
    /// Alopex: the epochs between resets of the temperature.
    #[schemars(range(min = 1))]
    temperature_every: Option<u64>,
    /// Alopex: how many strings the working set starts with.
    #[schemars(range(min = 1))]
    working_set: Option<usize>,
    /// Alopex: how many wrongly translated strings join the working set at a time.
    #[schemars(range(min = 1))]
    grow_by: Option<usize>,
    /// Alopex: the epochs after which the working set grows even if it is not right yet.
    #[schemars(range(min = 1))]
    grow_every: Option<u64>,
    /// Alopex: the order in which strings join the working set.
    order: Option<Order>,

    /// Gradient: AdamW's rate.
    #[schemars(range(min = 0.000_001))]
    learning_rate: Option<f32>,
    /// Gradient: each step also takes this times the rate off every parameter, as a share of it.
    #[schemars(range(min = 0, max = 1))]
    weight_decay: Option<f32>,
    /// Gradient: the decay of AdamW's mean of the gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    beta1: Option<f32>,
    /// Gradient: the decay of AdamW's mean of the squared gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    beta2: Option<f32>,
    /// Gradient: the strings drawn for each epoch.
    #[schemars(range(min = 1, max = 4_096))]
    batch: Option<usize>,
    /// Gradient: how many of the inputs' lengths, from the shortest up, an attempt starts with.
    #[schemars(range(min = 1))]
    first_lengths: Option<usize>,
    /// Gradient: the epochs after which the next length is let in.
    #[schemars(range(min = 1))]
    lengthen_every: Option<u64>,
    /// Gradient: the epochs of an attempt that go without `penalty`.
    #[schemars(range(max = 1_000_000_000))]
    penalty_after: Option<u64>,
    /// Gradient: the epochs between checks for convergence.
    #[schemars(range(min = 1))]
    check_every: Option<u64>,
    /// Gradient: the epochs after which an attempt is given up, and training starts from new weights.
    #[schemars(range(min = 1))]
    restart_every: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DtrnnTrainer")]
pub enum TrainerName {
    /// The paper's stochastic search, on the noisy-string cost and a growing working set.
    #[default]
    Alopex,
    /// AdamW on the likelihood of the targets, with restarts.
    Gradient,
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

impl Dtrnn {
    pub(super) fn trainer(&self) -> TrainerName {
        self.trainer.unwrap_or_default()
    }

    /// Every key that has an effect with this trainer, at its default. The null ones follow from the task.
    fn defaults(&self) -> Map<String, Value> {
        let common = json!({
            "states": 8, "trainer": self.trainer(), "activation": Activation::default(),
            "max_empty": null, "end_marker": null, "learn_initial_advance": false, "margin": 0.08,
        });
        let alopex = json!({
            "epochs": 100_000, "state_spread": 0.1, "output_spread": 0.1, "initial_spread": 2,
            "empty_advance_bias": 4, "read_advance_bias": null,
            "penalty": 0.2, "divide_by_length": true, "length_weight": 8, "forced_cost": 2,
            "early_advance_penalty": 0, "early_out_len_penalty": 0.03, "early_until_cost": 0.1,
            "step_size": 0.04, "weight_limit": 5, "correlation_decay": 0.5,
            "initial_temperature": 1, "temperature_factor": 0.5, "temperature_every": 10,
            "working_set": 30, "grow_by": 15, "grow_every": 5_000, "order": Order::Shortest,
        });
        let gradient = json!({
            "epochs": 12_000, "state_spread": 3, "output_spread": 3, "initial_spread": 3,
            "empty_advance_bias": 0, "read_advance_bias": 0,
            "penalty": 0, "penalty_after": 400, "divide_by_length": false,
            "learning_rate": 0.2, "weight_decay": 0.02, "beta1": 0.9, "beta2": 0.999, "batch": 16,
            "first_lengths": 2, "lengthen_every": 30, "check_every": 20, "restart_every": 600,
        });
        let softmax = json!({
            "epochs": 7_500, "output_spread": 1, "empty_advance_bias": 4, "read_advance_bias": -2,
            "penalty": 0.3, "divide_by_length": true,
            "learning_rate": 0.3, "weight_decay": 0.05, "beta2": 0.99, "batch": 32,
            "lengthen_every": 120, "restart_every": 1_500,
        });
        let layers = match (self.trainer(), self.activation.unwrap_or_default()) {
            (TrainerName::Alopex, _) => vec![common, alopex],
            (TrainerName::Gradient, Activation::Logistic) => vec![common, gradient],
            (TrainerName::Gradient, Activation::Softmax) => vec![common, gradient, softmax],
        };
        layers.iter().filter_map(Value::as_object).flat_map(Map::clone).collect()
    }

    /// With the defaults filled in, and the other trainer's keys cleared.
    pub(super) fn completed(&self) -> Result<Self, Fault> {
        let given: Value = self.part()?;
        let mut keys = self.defaults();
        for (key, value) in keys.iter_mut().filter(|(key, _)| !given[key].is_null()) {
            *value = given[key].clone();
        }
        serde_json::from_value(keys.into()).map_err(Fault::new)
    }

    /// The completed keys that one part of the learner names as its fields.
    pub(super) fn part<T: DeserializeOwned>(&self) -> Result<T, Fault> {
        serde_json::to_value(self).and_then(serde_json::from_value).map_err(Fault::new)
    }
}
