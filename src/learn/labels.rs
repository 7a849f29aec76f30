//! What a recipe says about its runs' figures, so that no table, chart or screen need know them by name.

use crate::eval::{Metric, MetricValue, Metrics};

/// What a run's figures are called, and which of its metrics are worth a column.
#[derive(Clone, Copy, Debug)]
pub struct Labels {
    /// What such a model is, in a sentence or two for someone who has not met it.
    pub about: &'static str,
    /// Explains the words below, and any others that go with its training.
    pub terms: &'static [Term],
    pub dynamics: Dynamics,
    /// The unit of [`Sample::step`](super::Sample::step), in the singular: "epoch".
    pub step: &'static str,
    /// What [`Sample::size`](super::Sample::size) counts, in the plural: "strings".
    pub size: &'static str,
    /// What [`Sample::cost`](super::Sample::cost) measures: "squared error". Costs of one name share a scale.
    pub cost: &'static str,
    /// What [`Sample::right`](super::Sample::right) is a share of, in a word for a legend: "batches".
    pub right: &'static str,
    /// The metric that says how big the model is.
    pub bulk: Option<Metric>,
    /// Its own metrics that a table of runs shows. CSV and JSON have all of them.
    pub columns: &'static [Metric],
    /// For a learner that may end without converging.
    pub convergence: Option<&'static Convergence>,
}

/// A word or mark, and what it means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term(pub &'static str, pub &'static str);

impl Term {
    /// It is not called `train`, which is the trained model's accuracy, and is often far higher.
    pub const BATCHES: Self = Self(
        "batches",
        "The share of the latest pairs that came out right as they were trained on, with the weights still moving and \
        any dropout on.",
    );
}

/// What in a run's samples says most about how it is going.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dynamics {
    /// The share that is right, as the cost falls.
    Fitting,
    /// The size is that of a working set, which grows whenever it is right.
    WorkingSet,
    /// The size is that of the strings which batches are drawn from. It starts with the short ones.
    Lengthening,
    /// The size is the model's, which is made smaller for as long as it can learn.
    Shrinking,
    /// States are merged: the cost is how many are left, and the size how many are there to stay.
    Merging,
    /// Nothing is trained.
    None,
}

/// How the runs of a learner that converges or fails are summarised, in a table of their own.
#[derive(Debug, PartialEq)]
pub struct Convergence {
    /// The metric that is true for a run that converged.
    pub flag: Metric,
    /// The key for the number of units, which its paper gives for each row as N.
    pub units_key: &'static str,
    /// The metrics that are averaged only over the runs that converged.
    pub columns: &'static [Column],
    /// Says so, under the table.
    pub note: &'static str,
}

/// A metric's mean and standard deviation in a summary.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub metric: Metric,
    /// As in "k epochs".
    pub in_thousands: bool,
    /// From 1 to 9. Where room is short, the lowest goes first.
    pub need: u8,
}

impl Labels {
    /// For a kind that has nothing to learn.
    pub const fn untrained(about: &'static str) -> Self {
        Self {
            about,
            terms: &[],
            dynamics: Dynamics::None,
            step: "pass",
            size: "pairs",
            cost: "cost",
            right: "",
            bulk: None,
            columns: &[],
            convergence: None,
        }
    }

    /// The plural of [`Self::step`].
    pub fn steps(&self) -> String {
        format!("{}{}", self.step, if self.step.ends_with('s') { "es" } else { "s" })
    }

    /// Whether a run with these metrics ended without converging.
    pub fn has_failed(&self, metrics: &Metrics) -> bool {
        self.convergence.is_some_and(|convergence| metrics.get(&convergence.flag) == Some(&MetricValue::Flag(false)))
    }

    /// The column of a metric that a summary averages only over the runs that converged.
    pub fn column_if_converged(&self, metric: Metric) -> Option<&'static Column> {
        self.convergence?.columns.iter().find(|column| column.metric == metric)
    }
}
