//! Training a plan's runs at the same time, in this process or in one that outlives the terminal.

mod exam;
mod latest;
mod monitor;
mod queue;
mod queued;
mod steering;
mod training;
mod worker;

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

pub use latest::latest_model;
pub use steering::{Steering, arguments, detach, stop};
pub use worker::train;

use crate::kernel::SimdError;
use crate::scenario::{Plan, Run};
use crate::store::{Ask, Live, Outcome, Role, Store, StoreError};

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
}

impl Options {
    fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.unwrap_or_else(cores).clamp(1, MAX_JOBS)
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

/// The runs to train, each name once.
pub fn share(plan: &Plan, shard: Option<Shard>) -> Vec<Arc<Run>> {
    let mut seen = std::collections::HashSet::new();
    let distinct = plan.runs.iter().filter(|run| seen.insert(&run.name));
    shard.unwrap_or(Shard { index: 1, count: 1 }).of(distinct).cloned().collect()
}

/// Asking for runs by command lifts their pauses and, if `fresh`, has them trained again.
pub fn request_training(store: &Store, runs: &[Arc<Run>], fresh: bool) -> Result<(), StoreError> {
    let requests = store.requests()?;
    let names = runs.iter().map(|run| run.name.0.as_str());
    names
        .clone()
        .filter(|name| requests.has(Ask::Pause, name))
        .try_for_each(|name| store.withdraw(Ask::Pause, name))?;
    if fresh { store.ask(Ask::Restart, names) } else { Ok(()) }
}

/// What a worker tells whoever started it.
pub enum Notice<'a> {
    /// There is work to do.
    Begun {
        waiting: usize,
        finished: usize,
        jobs: usize,
    },
    /// A few times a second: the runs in hand, and how many of its others another worker holds.
    Progress {
        active: &'a [(Arc<Run>, Live)],
        elsewhere: usize,
    },
    Ended {
        run: &'a Run,
        outcome: &'a Outcome,
    },
    /// A run's file was damaged, so the run starts again.
    Damaged {
        run: &'a Run,
        error: &'a StoreError,
    },
}

/// Why a worker returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Nothing is left but paused runs.
    Finished,
    Stopped,
    Signalled(i32),
}

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("cannot start a worker: {0}")]
    Start(#[from] io::Error),
    /// What a background worker said as it gave up.
    #[error("{0}")]
    Worker(String),
}

/// The CPU time that this thread has used, in seconds.
fn thread_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
