//! Published figures, as `[[references]]` gives them.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use strum::VariantArray;

use super::Diagnostic;
use super::change::Change;
use super::section::Section;
use super::tree::Node;
use crate::eval::Metric;
use crate::fault::suggest;
use crate::text::first_few;

/// The figures that a publication gives for one system.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReferenceKeys {
    /// Where the figures are from, such as "Smith 2001, table 2".
    #[serde(default)]
    source: String,
    /// What tables call the system; by default its `source`.
    #[schemars(length(min = 1))]
    name: Option<String>,
    /// The name of a task. Without it, each metric has a table of figures by task.
    task: Option<String>,
    /// The name of the model that repeats the system, if there is one.
    model: Option<String>,
    /// The values of the varied keys that the figures are for.
    #[expect(dead_code, reason = "read from the tree, like the keys of `vary`")]
    varied: Option<Map<String, Value>>,
    /// The figures, under the names that reports give them.
    #[serde(default)]
    metrics: BTreeMap<String, Figures>,
}

/// A number, or a table with one for each task.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Figures {
    One(f64),
    ByTask(IndexMap<String, f64>),
}

/// The published figures of one system on one task.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub source: String,
    pub name: Option<String>,
    pub task: String,
    /// `None` for a system that the scenario does not run.
    pub model: Option<String>,
    pub varied: Map<String, Value>,
    pub metrics: BTreeMap<String, f64>,
}

impl Reference {
    /// One for each task that an entry of `[[references]]` has figures for.
    pub(super) fn read(scenario: &Node, keys: &Node) -> Result<Vec<Self>, Diagnostic> {
        if let Some(task) = keys.get("task") {
            Section::Tasks.named(scenario, task)?;
        }
        if let Some(model) = keys.get("model") {
            Section::Models.find(scenario, model.text().unwrap_or_default()).map_err(|fault| {
                let advice = fault.help.clone().unwrap_or_default();
                model.blame(fault.help(format!("{advice} (a system that you do not run has a `name` in its place)")))
            })?;
        }
        let changes = Change::entries(keys.get("varied"))?;
        let varied = changes.iter().map(|change| (change.key(), change.value.json())).collect();
        let ReferenceKeys { source, name, task, model, metrics, .. } = keys.read()?;
        if model.is_none() && name.is_none() && source.is_empty() {
            return Err(keys.error("these figures do not say whose they are").help("give them a `name` or a `source`"));
        }
        let mut by_task: IndexMap<String, BTreeMap<String, f64>> = IndexMap::new();
        by_task.extend(task.clone().map(|task| (task, BTreeMap::new())));
        for (metric, figures) in metrics {
            let figures = match (figures, &task) {
                (Figures::One(figure), Some(task)) => IndexMap::from([(task.clone(), figure)]),
                (Figures::ByTask(figures), None) => figures,
                _ => {
                    let error = keys.deepest(&["metrics", &metric]).error("a figure is for one task");
                    return Err(error.help("give a `task` and a number, or else a table such as `{ dutch = 85.3 }`"));
                }
            };
            for (task, figure) in figures {
                by_task.entry(task).or_default().insert(metric.clone(), figure);
            }
        }
        let blank = Self { source, name, task: String::new(), model, varied, metrics: BTreeMap::new() };
        Ok(by_task.into_iter().map(|(task, metrics)| Self { task, metrics, ..blank.clone() }).collect())
    }

    /// Whether its figures are for these runs, or are of another system on their pairs. It need not name every key
    /// that they vary.
    pub fn describes(&self, task: &str, model: &str, varied: &Map<String, Value>) -> bool {
        let same = |a: &Value, b: &Value| a == b || (a.is_number() && a.as_f64() == b.as_f64());
        let agrees = |(key, value)| varied.get::<String>(key).is_some_and(|theirs| same(value, theirs));
        self.task == task && self.model.as_ref().is_none_or(|own| own == model) && self.varied.iter().all(agrees)
    }

    /// Why one of its figures cannot be right, if one cannot.
    fn impossible(&self) -> Option<String> {
        let task = &self.task;
        let mut figures =
            self.metrics.iter().filter_map(|(name, &figure)| Some((name.parse::<Metric>().ok()?, figure)));
        figures.find_map(|(metric, figure)| {
            let complement = metric.complement().and_then(|other| Some((other, self.metrics.get(other.name())?)));
            match complement {
                _ if metric.is_share() && !(0.0..=100.0).contains(&figure) => {
                    Some(format!("`{metric}` is a percentage, and cannot be {figure} on `{task}`"))
                }
                // Each may have been rounded.
                Some((other, rest)) if (figure + rest - 100.0).abs() > 1.0 => {
                    Some(format!("`{metric}` and `{other}` do not add up to 100 on `{task}`"))
                }
                _ => None,
            }
        })
    }

    /// Warns of the figures of an entry that cannot be right, or that no table would show.
    pub(super) fn warnings(keys: &Node, references: &[Self], has_runs: impl Fn(&Self) -> bool) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let known = || Metric::VARIANTS.iter().map(|metric| metric.name()).chain(["runs", "failed"]);
        for (name, figure) in keys.get("metrics").into_iter().flat_map(Node::entries) {
            if known().all(|known| known != name) {
                let unknown = figure.error(format!("no table shows `{name}`, which is no metric"));
                warnings.push(unknown.help(suggest(name, known())));
            }
        }
        warnings.extend(references.iter().find_map(Self::impossible).map(|why| keys.deepest(&["metrics"]).error(why)));
        let idle = Vec::from_iter(references.iter().filter(|reference| !has_runs(reference)));
        if !idle.is_empty() || references.is_empty() {
            let tasks = first_few(idle.iter().map(|reference| format!("`{}`", reference.task)));
            let on = if keys.get("task").is_some() || idle.is_empty() { String::new() } else { format!(" on {tasks}") };
            let help = "its `task`, `model` and `varied` must be those of a run; `translab check` lists the runs";
            warnings.push(keys.deepest(&["varied"]).error(format!("no run matches this reference{on}")).help(help));
        }
        warnings
    }
}
