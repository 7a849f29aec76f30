//! Which runs fit in a worker's memory, alone and together.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use crate::memory::{self, Limit};
use crate::scenario::{Run, RunName};
use crate::symbol::Pairs;
use crate::task::Datasets;
use crate::text::{bytes, counted};

/// Runs' needs are estimates, so together they are given only this share of what there is.
const SHARE: f64 = 0.8;

#[derive(Debug)]
pub struct Budget {
    limit: Option<Limit>,
    together: u64,
    /// By the task's digest. This and the next are kept, because a worker asks at every turn.
    longest: RefCell<HashMap<blake3::Hash, [usize; 2]>>,
    /// What a run's model needs, by its name and its beam.
    of_models: RefCell<HashMap<(RunName, Option<usize>), u64>>,
}

/// What a run's evaluation keeps: its translations, and an index of the inputs.
fn of_evaluation(run: &Run) -> u64 {
    const BYTES_PER_PAIR: u64 = 64;
    run.task.memory() + BYTES_PER_PAIR * run.task.size().pairs as u64
}

fn key(run: &Run) -> (RunName, Option<usize>) {
    (run.name.clone(), run.search.map(|search| search.beam))
}

fn estimate(run: &Run, longest: [usize; 2]) -> u64 {
    let size = run.task.size();
    run.recipe.memory(&size).saturating_add(run.recipe.working_memory(&size, longest, run.search))
}

impl Budget {
    pub fn of_this_process() -> Self {
        let limit =
            memory::tightest().map(|limit| Limit { bytes: limit.bytes.saturating_sub(memory::held()), ..limit });
        let room = limit.map(|limit| limit.bytes).into_iter().chain(memory::available()).min();
        let together = room.map_or(u64::MAX, |room| (room as f64 * SHARE) as u64);
        Self { limit, together, longest: RefCell::default(), of_models: RefCell::default() }
    }

    fn of_model(&self, run: &Run) -> u64 {
        let longest = || *self.longest.borrow_mut().entry(run.task.digest()).or_insert_with(|| run.task.longest());
        *self.of_models.borrow_mut().entry(key(run)).or_insert_with(|| estimate(run, longest()))
    }

    /// Estimates again from the run's own pairs, since a file's longest may be left out by `size` or held out. Gives
    /// the length of the longest, or `None` if they cannot be drawn.
    fn refine(&self, run: &Run) -> Option<usize> {
        let data = Datasets::default().get(&run.task, run.draw).ok()?;
        let of = |pairs: &Pairs| data.alphabets.source.longest(pairs.sources()).max(pairs.targets().longest());
        let trained = of(&data.training.pairs);
        let any = trained.max(of(&data.training.dev)).max(of(&data.test));
        self.of_models.borrow_mut().insert(key(run), estimate(run, [trained, any]));
        Some(any)
    }

    /// Runs that meet the same pairs share them.
    fn need<'a>(&self, runs: impl IntoIterator<Item = &'a Run>) -> u64 {
        let mut datasets = HashSet::new();
        let mut total = 0u64;
        for run in runs {
            total = total.saturating_add(self.of_model(run)).saturating_add(of_evaluation(run));
            if datasets.insert((run.task.digest(), run.draw)) {
                total = total.saturating_add(run.task.memory());
            }
        }
        total
    }

    /// Why a run cannot be trained here even alone.
    pub fn refusal(&self, run: &Run) -> Option<String> {
        let limit = self.limit.filter(|limit| self.need([run]) > limit.bytes)?;
        let of_pairs = run.task.memory() + of_evaluation(run);
        let longest = if of_pairs < limit.bytes { self.refine(run) } else { None };
        let need = Some(self.need([run])).filter(|&need| need > limit.bytes)?;
        let unit = if run.task.tokens().has_frames() { "frame" } else { "symbol" };
        Some(format!(
            "{} needs about {} of memory, {} of it for its pairs{}, and {} leaves {}",
            run.id,
            bytes(need),
            bytes(of_pairs),
            longest.map_or(String::new(), |longest| format!(" of up to {}", counted(longest, unit))),
            limit.setter,
            bytes(limit.bytes)
        ))
    }

    /// How many of these idle threads there is room for beside the runs in hand. Each run keeps working space for each
    /// helper, which is no more than a second copy of its model and pairs.
    pub(super) fn helpers<'a>(&self, idle: usize, in_hand: impl Iterator<Item = &'a Run> + Clone) -> usize {
        if idle == 0 {
            return 0;
        }
        let each = in_hand
            .clone()
            .map(|run| self.of_model(run).saturating_add(run.task.memory()))
            .fold(0, u64::saturating_add);
        (self.together.saturating_sub(self.need(in_hand)) / each.max(1)).min(idle as u64) as usize
    }

    /// Whether a run may join those in hand. Alone, any may that is not refused.
    pub(super) fn admits<'a>(&self, run: &'a Run, in_hand: impl ExactSizeIterator<Item = &'a Run>) -> bool {
        in_hand.len() == 0 || self.need(in_hand.chain([run])) <= self.together
    }
}
