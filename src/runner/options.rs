//! How a worker is to work, and on which share of a plan.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use indexmap::IndexMap;

use crate::cores;
use crate::scenario::{Plan, Run};
use crate::store::Role;

/// The most threads that a worker trains on.
pub const MAX_JOBS: usize = 1_024;

#[derive(Clone, Debug)]
pub struct Options {
    /// The threads to train on; by default, as many as the process has cores.
    pub jobs: Option<usize>,
    pub shard: Option<Shard>,
    pub role: Role,
    /// Whether to save and stop on SIGINT and SIGTERM, and to outlive a hang-up.
    pub handles_signals: bool,
    /// Once this is set, it saves and stops.
    pub stop: Arc<AtomicBool>,
}

impl Options {
    pub(super) fn jobs(&self) -> usize {
        self.jobs.unwrap_or_else(cores::allowed).clamp(1, MAX_JOBS)
    }
}

/// One of several equal shares of a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// Counted from 1.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// Shares are dealt like cards, so each gets cheap and dear runs.
    pub fn of<T>(self, runs: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        runs.into_iter().skip(self.index - 1).step_by(self.count)
    }
}

/// A plan's runs, with those that have one training together, and each result once.
pub fn by_training(plan: &Plan) -> Vec<Vec<Arc<Run>>> {
    let mut trainings: IndexMap<_, Vec<Arc<Run>>> = IndexMap::new();
    for run in &plan.runs {
        let namesakes = trainings.entry(&run.name).or_default();
        if namesakes.iter().all(|other| other.result_key != run.result_key) {
            namesakes.push(run.clone());
        }
    }
    trainings.into_values().collect()
}

/// The runs for one worker. Runs that have one training are never dealt apart.
pub fn share(plan: &Plan, shard: Option<Shard>) -> Vec<Arc<Run>> {
    shard.unwrap_or(Shard { index: 1, count: 1 }).of(by_training(plan)).flatten().collect()
}
