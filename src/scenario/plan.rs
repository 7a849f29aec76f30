//! A checked scenario: the runs to train.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Request, Source};
use crate::fault::Fault;
use crate::learn::{Kind, Method};
use crate::task::{Draw, Task};
use crate::text::printable;

#[derive(Debug)]
pub struct Plan {
    pub request: Request,
    pub title: Option<String>,
    /// In the scenario's order: by experiment, task, model, varied keys, fold and seed.
    pub runs: Vec<Arc<Run>>,
    pub references: Vec<Reference>,
    pub warnings: Vec<Diagnostic>,
    /// The keys as they were written, with includes and `--set` merged in.
    pub(super) scenario: Node,
}

/// One model on one task with one seed.
#[derive(Debug)]
pub struct Run {
    /// What users call it: `hotel/sst/train.size=500/3`.
    pub id: String,
    /// What the store calls it. Runs with different ids may share it, and are then trained once.
    pub name: RunName,
    pub task_name: String,
    pub model_name: String,
    /// Keys such as `task.train.size`, in the scenario's order.
    pub varied: Map<String, Value>,
    pub draw: Draw,
    pub task: Arc<Task>,
    pub kind: &'static Kind,
    pub method: Arc<dyn Method>,
}

/// A hash of all that a run's result depends on, as 32 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct RunName(pub String);

/// Published figures.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub source: String,
    pub task: String,
    pub model: String,
    pub varied: Map<String, Value>,
    pub metrics: BTreeMap<String, f64>,
}

impl Run {
    /// The task with its own varied keys, such as `hotel/train.size=500`: runs that share it and
    /// their draw meet the same pairs.
    pub fn task_label(&self) -> String {
        self.label(&self.task_name, "task.")
    }

    /// The model with its own varied keys, such as `net/hidden=80`.
    pub fn model_label(&self) -> String {
        self.label(&self.model_name, "model.")
    }

    fn label(&self, name: &str, prefix: &str) -> String {
        let own = self.varied.iter().filter(|(key, _)| key.starts_with(prefix));
        let own: Map<_, _> = own.map(|(key, value)| (key.clone(), value.clone())).collect();
        if own.is_empty() {
            printable(name).into_owned()
        } else {
            format!("{}/{}", printable(name), varied_label(&own))
        }
    }

    /// The id less its fold and seed: the runs that share it are summarised together.
    pub fn group(&self) -> String {
        group_id(&self.task_name, &self.model_name, &self.varied)
    }
}

pub(super) fn group_id(task: &str, model: &str, varied: &Map<String, Value>) -> String {
    let id = format!("{}/{}", printable(task), printable(model));
    if varied.is_empty() { id } else { format!("{id}/{}", varied_label(varied)) }
}

fn varied_label(varied: &Map<String, Value>) -> String {
    let steps = varied.iter().map(|(key, value)| {
        format!("{}={}", key.split_once('.').map_or(key.as_str(), |(_, rest)| rest), value_label(value))
    });
    printable(&steps.collect::<Vec<_>>().join("/")).into_owned()
}

/// A value without quotes or spacing: `adam`, `[2,7]`, `{size=5}`.
pub fn value_label(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(",");
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(value_label).collect())),
        Value::Object(table) => {
            format!(
                "{{{}}}",
                joined(table.iter().map(|(key, value)| format!("{key}={}", value_label(value))).collect())
            )
        }
        other => other.to_string(),
    }
}

impl Reference {
    /// Whether its figures are for these runs. It need not name every key that they vary.
    pub fn describes(&self, task: &str, model: &str, varied: &Map<String, Value>) -> bool {
        let same = |a: &Value, b: &Value| a == b || (a.is_number() && a.as_f64() == b.as_f64());
        let agrees = |(key, value)| varied.get::<String>(key).is_some_and(|theirs| same(value, theirs));
        self.task == task && self.model == model && self.varied.iter().all(agrees)
    }
}

impl Plan {
    pub fn run(&self, id: &str) -> Result<&Arc<Run>, Fault> {
        let advice = || crate::fault::suggest(id, self.runs.iter().map(|run| run.id.as_str()));
        let unknown = || Fault::new(format!("the scenario has no run `{id}`")).help(advice());
        self.runs.iter().find(|run| run.id == id).ok_or_else(unknown)
    }

    /// The scenario file, and the line from 1, where a model is defined.
    pub fn model_place(&self, model: &str) -> Option<(Source, usize)> {
        Section::Models.find(&self.scenario, model).ok()?.key.place()
    }

    /// One of a run's [`Method::doubts`], as a warning at its model's lines.
    pub fn doubt(&self, run: &Run, fault: Fault) -> Diagnostic {
        let model = self.scenario.deepest(&[Section::Models.key(), &run.model_name]);
        let task = self.scenario.deepest(&[Section::Tasks.key(), &run.task_name]);
        model.blame(fault).also(&task.key, "on this task").into_warning()
    }
}

impl RunName {
    /// Stores are filed under these names, so what is hashed here must never change.
    pub(super) fn new(task: blake3::Hash, draw: Draw, kind: &Kind, settings: &str) -> Self {
        let seed = draw.seed;
        let fold = draw.fold.unwrap_or(0);
        let Kind { name, version, .. } = kind;
        let mut hasher = blake3::Hasher::new();
        hasher.update(task.as_bytes()).update(format!("{seed} {fold} {name} {version} {settings}").as_bytes());
        Self(hasher.finalize().to_hex()[..32].to_owned())
    }
}

impl fmt::Display for RunName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
