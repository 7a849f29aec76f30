//! The scenario keys, and their defaults.

use schemars::JsonSchema;
use serde::Deserialize;

use super::network::MAX_EMPTY;
use super::prior::Prior;
use super::settings::{Activation, AlopexSettings, Dtrnn, GradientSettings, LexiconSettings, Order, TrainerSettings};

/// An asynchronous second-order recurrent net.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Keys {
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
    /// The epochs after which a run has failed. For `gradient` and `lexicon`, an epoch is one batch.
    #[schemars(range(max = 1_000_000_000))]
    epochs: Option<u64>,
    /// After training, remove state units one by one for as long as the net can be trained to be right again.
    prune: Option<bool>,
    /// The name of an automaton, whole or partial, that is put into the weights before training.
    #[schemars(length(min = 1))]
    prior: Option<String>,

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

    /// Gradient and lexicon: AdamW's rate.
    #[schemars(range(min = 0.000_001))]
    rate: Option<f32>,
    /// Gradient and lexicon: another name for `rate`, which wins if both are given.
    #[schemars(range(min = 0.000_001))]
    learning_rate: Option<f32>,
    /// Gradient and lexicon: each step also takes this times the rate off every parameter, as a share of it.
    #[schemars(range(min = 0, max = 1))]
    weight_decay: Option<f32>,
    /// Gradient: the decay of AdamW's mean of the gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    beta1: Option<f32>,
    /// Gradient: the decay of AdamW's mean of the squared gradient.
    #[schemars(range(min = 0, max = 0.999_999))]
    beta2: Option<f32>,
    /// Gradient and lexicon: the strings drawn for each epoch.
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "DtrnnTrainer")]
enum TrainerName {
    /// The paper's stochastic search, on the noisy-string cost and a growing working set.
    #[default]
    Alopex,
    /// AdamW on the likelihood of the targets, with restarts.
    Gradient,
    /// The same in one attempt, for real data with exceptions. It ends with its best weights.
    Lexicon,
}

impl Keys {
    pub(super) fn resolve(&self) -> Dtrnn {
        let trainer = self.trainer.unwrap_or_default();
        let is_lexicon = trainer == TrainerName::Lexicon;
        let activation = self.activation.unwrap_or(if is_lexicon { Activation::Softmax } else { Activation::Logistic });
        // A default for Alopex, for the gradient trainer, for that with a softmax, and for a lexicon.
        let recipe = match (trainer, activation) {
            (TrainerName::Alopex, _) => 0,
            (TrainerName::Gradient, Activation::Logistic) => 1,
            (TrainerName::Gradient, Activation::Softmax) => 2,
            (TrainerName::Lexicon, _) => 3,
        };
        Dtrnn {
            states: self.states.unwrap_or([8, 8, 8, 48][recipe]),
            prune: self.prune.unwrap_or(false),
            prior: self.prior.clone().map(Prior::Named),
            activation,
            max_empty: self.max_empty,
            end_marker: self.end_marker,
            learn_initial_advance: self.learn_initial_advance.unwrap_or(false),
            margin: self.margin.unwrap_or(0.08),
            epochs: self.epochs.unwrap_or([100_000, 12_000, 7_500, 4_000][recipe]),
            state_spread: self.state_spread.unwrap_or([0.1, 3.0, 3.0, 1.0][recipe]),
            output_spread: self.output_spread.unwrap_or([0.1, 3.0, 1.0, 1.0][recipe]),
            initial_spread: self.initial_spread.unwrap_or([2.0, 3.0, 3.0, 1.0][recipe]),
            empty_advance_bias: self.empty_advance_bias.unwrap_or([4.0, 0.0, 4.0, 4.0][recipe]),
            read_advance_bias: self.read_advance_bias.or([None, Some(0.0), Some(-2.0), Some(2.0)][recipe]),
            trainer: match trainer {
                TrainerName::Alopex => TrainerSettings::Alopex(self.alopex()),
                TrainerName::Gradient => TrainerSettings::Gradient(self.gradient(activation == Activation::Softmax)),
                TrainerName::Lexicon => TrainerSettings::Lexicon(LexiconSettings {
                    penalty: self.penalty.unwrap_or(0.3),
                    learning_rate: self.learning_rate.or(self.rate).unwrap_or(0.15),
                    weight_decay: self.weight_decay.unwrap_or(0.005),
                    batch: self.batch.unwrap_or(32),
                }),
            },
        }
    }

    fn alopex(&self) -> AlopexSettings {
        AlopexSettings {
            penalty: self.penalty.unwrap_or(0.2),
            divide_by_length: self.divide_by_length.unwrap_or(true),
            length_weight: self.length_weight.unwrap_or(8.0),
            forced_cost: self.forced_cost.unwrap_or(2.0),
            early_advance_penalty: self.early_advance_penalty.unwrap_or(0.0),
            early_out_len_penalty: self.early_out_len_penalty.unwrap_or(0.03),
            early_until_cost: self.early_until_cost.unwrap_or(0.1),
            step_size: self.step_size.unwrap_or(0.04),
            weight_limit: self.weight_limit.unwrap_or(5.0),
            correlation_decay: self.correlation_decay.unwrap_or(0.5),
            initial_temperature: self.initial_temperature.unwrap_or(1.0),
            temperature_factor: self.temperature_factor.unwrap_or(0.5),
            temperature_every: self.temperature_every.unwrap_or(10),
            working_set: self.working_set.unwrap_or(30),
            grow_by: self.grow_by.unwrap_or(15),
            grow_every: self.grow_every.unwrap_or(5_000),
            order: self.order.unwrap_or(Order::Shortest),
        }
    }

    fn gradient(&self, softmax: bool) -> GradientSettings {
        GradientSettings {
            penalty: self.penalty.unwrap_or(if softmax { 0.3 } else { 0.0 }),
            penalty_after: self.penalty_after.unwrap_or(400),
            divide_by_length: self.divide_by_length.unwrap_or(softmax),
            learning_rate: self.learning_rate.or(self.rate).unwrap_or(if softmax { 0.3 } else { 0.2 }),
            weight_decay: self.weight_decay.unwrap_or(if softmax { 0.05 } else { 0.02 }),
            beta1: self.beta1.unwrap_or(0.9),
            beta2: self.beta2.unwrap_or(if softmax { 0.99 } else { 0.999 }),
            batch: self.batch.unwrap_or(if softmax { 32 } else { 16 }),
            first_lengths: self.first_lengths.unwrap_or(2),
            lengthen_every: self.lengthen_every.unwrap_or(if softmax { 120 } else { 30 }),
            check_every: self.check_every.unwrap_or(20),
            restart_every: self.restart_every.unwrap_or(if softmax { 1_500 } else { 600 }),
        }
    }
}
