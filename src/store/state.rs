//! How a run stands, and how many runs stand so.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{Live, Location, Outcome};
use crate::scenario::Run;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Not started, or stopped part way.
    #[default]
    Waiting,
    Running,
    Paused,
    Done,
    Error,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Done => "done",
            Self::Error => "error",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Error)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunState {
    pub status: Status,
    /// Where it stands, once it has begun.
    pub location: Option<Location>,
    /// Present exactly when the run is finished.
    pub outcome: Option<Arc<Outcome>>,
    /// It is unfinished, but only its own search or its extraction is left.
    pub is_trained: bool,
    /// For an unfinished run that has started.
    pub live: Option<Live>,
    /// It is asked to go before the others.
    pub is_next: bool,
    /// Why its result cannot be read, naming the file. Such a run waits to be trained again.
    pub damage: Option<String>,
    /// It is to be trained again. It shows its earlier result whenever no worker is training it.
    pub is_due_again: bool,
    /// Why training it again failed. It has kept its earlier result.
    pub setback: Option<String>,
}

impl RunState {
    /// The version of the learner that trained the run, or is to.
    pub fn version(&self, run: &Run) -> u32 {
        self.location.as_ref().map_or(run.version(), |location| location.place.version)
    }

    /// That version, if it is not today's.
    pub fn earlier_version(&self, run: &Run) -> Option<u32> {
        Some(self.version(run)).filter(|&version| version < run.version())
    }

    pub fn has_work_left(&self) -> bool {
        self.is_due_again || !self.status.is_finished()
    }
}

/// How many runs have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([usize; 5]);

impl Counts {
    pub fn of(self, status: Status) -> usize {
        self.0[status as usize]
    }

    pub fn total(self) -> usize {
        self.0.iter().sum()
    }

    pub fn unfinished(self) -> usize {
        self.total() - self.of(Status::Done) - self.of(Status::Error)
    }
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Self::default();
        statuses.into_iter().for_each(|status| counts.0[status as usize] += 1);
        counts
    }
}

/// "9 runs: 4 running, 3 done, 2 waiting".
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = [Status::Running, Status::Done, Status::Error, Status::Paused, Status::Waiting];
        let parts = order.into_iter().filter(|&status| self.of(status) > 0).map(|status| match status {
            Status::Error => text::counted(self.of(status), "error"),
            _ => format!("{} {}", text::thousands(self.of(status)), status.name()),
        });
        write!(f, "{}: {}", text::counted(self.total(), "run"), parts.collect::<Vec<_>>().join(", "))
    }
}
