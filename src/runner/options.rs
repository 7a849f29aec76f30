//! How a worker is to work.

use std::num::NonZeroUsize;

use super::Shard;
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
}

impl Options {
    pub(super) fn jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.unwrap_or_else(cores).clamp(1, MAX_JOBS)
    }
}
