//! The kinds of row that a report can be asked for, by the command and by the library.

use clap::ValueEnum;

use super::{Report, ReportError, Sheet};
use crate::eval::{Measure, Metric};
use crate::fault::Fault;

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Per {
    /// Each run
    Run,
    /// Each test pair of each run
    Item,
    /// Each length of input, for each task and model
    Length,
    /// Every two models on the same test pairs: is their difference more than chance?
    Comparison,
    /// Each task, with a column for each model and a last row of means
    Task,
    /// Each kind of mistake: what a model wrote in place of what
    Confusion,
    /// Each feature, such as a tag of an inflection, the worst first
    Feature,
}

impl Per {
    /// The metric that such rows are of, given the name that the user chose, if any.
    pub fn metric(per: Option<Self>, name: Option<&str>) -> Result<Metric, Fault> {
        match (per, name) {
            (_, None) => Ok(Metric::SentenceAccuracy),
            (Some(Self::Task | Self::Comparison | Self::Feature), Some(name)) => Metric::named(name),
            _ => Err(Fault::new("--metric goes with --per task, comparison or feature")),
        }
    }
}

impl Report<'_> {
    /// Without `per`, those of the summary.
    pub fn rows(&self, per: Option<Per>, metric: Metric) -> Result<Sheet<'_>, ReportError> {
        // Some rows need a metric that single inputs have a part in.
        let measure = Measure::of_metric(metric).ok_or_else(|| {
            let names = Vec::from_iter(Measure::choices().map(|measure| measure.metric.name())).join(", ");
            Fault::new(format!("these rows have no metric `{metric}`")).help(format!("choose from {names}"))
        });
        Ok(match per {
            None => self.per_cell(),
            Some(Per::Run) => self.per_run(),
            Some(Per::Item) => self.per_item(),
            Some(Per::Length) => self.per_length(),
            Some(Per::Comparison) => self.per_comparison(measure?)?,
            Some(Per::Task) => self.per_task(metric)?,
            Some(Per::Confusion) => self.per_confusion(None),
            Some(Per::Feature) => self.per_feature(measure?)?,
        })
    }
}
