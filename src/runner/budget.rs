//! Which runs fit in a worker's memory, alone and together.

use std::collections::HashSet;

use crate::memory::{self, Limit};
use crate::scenario::Run;
use crate::text::bytes;

/// Runs' needs are estimates, so together they are given only this share of what there is.
const SHARE: f64 = 0.8;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    limit: Option<Limit>,
    together: u64,
}

/// Runs that meet the same pairs share them.
fn need<'a>(runs: impl IntoIterator<Item = &'a Run>) -> u64 {
    let mut datasets = HashSet::new();
    let mut total = 0u64;
    for run in runs {
        total = total.saturating_add(run.recipe.memory(&run.task.size()));
        if datasets.insert((run.task.digest(), run.draw)) {
            total = total.saturating_add(run.task.memory());
        }
    }
    total
}

impl Budget {
    pub fn of_this_process() -> Self {
        let limit =
            memory::tightest().map(|limit| Limit { bytes: limit.bytes.saturating_sub(memory::held()), ..limit });
        let room = limit.map(|limit| limit.bytes).into_iter().chain(memory::available()).min();
        Self { limit, together: room.map_or(u64::MAX, |room| (room as f64 * SHARE) as u64) }
    }

    /// Why a run cannot be trained here even alone.
    pub fn refusal(&self, run: &Run) -> Option<String> {
        let need = need([run]);
        let limit = self.limit.filter(|limit| need > limit.bytes)?;
        Some(format!(
            "{} needs about {} of memory, {} of it for its pairs, and {} leaves {}",
            run.id,
            bytes(need),
            bytes(run.task.memory()),
            limit.setter,
            bytes(limit.bytes)
        ))
    }

    /// Whether a run may join those in hand. Alone, any may that is not refused.
    pub(super) fn admits<'a>(&self, run: &'a Run, in_hand: impl ExactSizeIterator<Item = &'a Run>) -> bool {
        in_hand.len() == 0 || need(in_hand.chain([run])) <= self.together
    }
}
