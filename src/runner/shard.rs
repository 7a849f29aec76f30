//! Dealing a plan's runs among workers.

use std::sync::Arc;

use crate::scenario::{Plan, Run};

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

/// The runs to train, each name once.
pub fn share(plan: &Plan, shard: Option<Shard>) -> Vec<Arc<Run>> {
    let mut seen = std::collections::HashSet::new();
    let distinct = plan.runs.iter().filter(|run| seen.insert(&run.name));
    shard.unwrap_or(Shard { index: 1, count: 1 }).of(distinct).cloned().collect()
}
