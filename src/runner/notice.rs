//! What a worker tells whoever started it.

use std::sync::Arc;

use crate::scenario::Run;
use crate::store::{Live, Outcome, StoreError};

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
