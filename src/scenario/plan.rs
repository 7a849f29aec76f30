//! A checked scenario: the runs to train.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Diagnostic, Request, Source};
use crate::learn::{Kind, Method};
use crate::task::{Draw, Task};

#[derive(Debug)]
pub struct Plan {
    pub request: Request,
    pub title: Option<String>,
    /// In the scenario's order: by experiment, task, model, varied keys, fold and seed.
    pub runs: Vec<Arc<Run>>,
    pub references: Vec<Reference>,
    pub warnings: Vec<Diagnostic>,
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
    /// The varied keys as the id has them, such as `train.size=500`; empty if there is none.
    pub fn varied_label(&self) -> String {
        todo!()
    }

    /// The id less its fold and seed: the runs that share it are summarised together.
    pub fn group(&self) -> String {
        todo!()
    }
}

impl Plan {
    /// The scenario file, and the line from 1, where a model is defined.
    pub fn model_place(&self, _model: &str) -> Option<(Source, usize)> {
        todo!()
    }
}

impl fmt::Display for RunName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
