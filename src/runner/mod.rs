//! Training a plan's runs at the same time, in this process or in one that outlives the terminal.

mod budget;
mod control;
mod evaluation;
mod job;
mod monitor;
mod options;
mod queue;
mod saving;
mod steering;
mod stopping;
#[cfg(test)]
mod tests;
mod training;
mod worker;

use std::io;
use std::sync::Arc;

pub use budget::Budget;
pub use control::{Restarts, arguments, ask_to_stop, detach, request_training, wait_for};
pub use options::{MAX_JOBS, Options, Shard, by_training, share};
pub use steering::{Elsewhere, Steering};
pub use training::{latest_model, searching};
pub use worker::train;

use crate::kernel::SimdError;
use crate::scenario::Run;
use crate::store::{Live, Outcome, StoreError};
use crate::text::counted;

/// What a worker tells whoever started it.
pub enum Notice<'a> {
    /// There is work to do.
    Begun {
        waiting: usize,
        /// False if the waiting runs are trained, and lack only their own search or their machine.
        trains: bool,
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

/// Why a worker could not work.
#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("cannot start a worker: {0}")]
    Start(#[from] io::Error),
    /// The other runs are finished.
    #[error("{} left waiting, for more memory or a smaller model or task: {first}", counted(*.count, "run"))]
    TooLarge { first: String, count: usize },
    /// What a background worker said as it gave up.
    #[error("{0}")]
    Worker(String),
}
