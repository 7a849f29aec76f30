//! Which runs are listed, in what order, and which is selected.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cursor::{Cursor, Move};
use super::study::Study;
use crate::scenario::Run;
use crate::store::Status;

/// A plan with more runs than this starts with the active ones first.
const FEW: usize = 12;
/// How long a finished run stays selected before the selection follows training to another.
const LINGER: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Written,
    Active,
    Best,
}

pub struct Roster {
    pub listed: Vec<Arc<Run>>,
    pub cursor: Cursor,
    pub filter: String,
    pub order: Order,
    /// When the selected run was last seen training; `None` once the user has chosen a run.
    following: Option<Instant>,
    revision: u64,
}

pub fn accuracy(study: &Study, run: &Run) -> Option<f64> {
    Some(study.watch.tested(run)?.metrics.get("sentence_accuracy")?.value())
}

impl Roster {
    pub fn new(study: &Study) -> Self {
        let order = if study.plan.runs.len() > FEW { Order::Active } else { Order::Written };
        let (listed, cursor, filter) = Default::default();
        let mut roster = Self { listed, cursor, filter, order, following: Some(Instant::now()), revision: 0 };
        roster.list(study);
        roster
    }

    pub fn selected(&self) -> Option<&Arc<Run>> {
        self.listed.get(self.cursor.at)
    }

    pub fn go(&mut self, step: Move) {
        self.hold();
        self.cursor.go(step, self.listed.len());
    }

    /// Keeps the selection where it is from now on.
    pub fn hold(&mut self) {
        self.following = None;
    }

    pub fn select(&mut self, is_it: impl Fn(&Run) -> bool) {
        self.cursor.at = self.listed.iter().position(|run| is_it(run)).unwrap_or(self.cursor.at);
    }

    pub fn reorder(&mut self, study: &Study) {
        self.order = match self.order {
            Order::Written => Order::Active,
            Order::Active => Order::Best,
            Order::Best => Order::Written,
        };
        self.list(study);
    }

    /// Lists the runs afresh, and keeps the selected one selected.
    pub fn list(&mut self, study: &Study) {
        let selected = self.selected().cloned();
        let filter = self.filter.to_lowercase();
        let passes = |run: &&Arc<Run>| {
            let is_had = |word: &str| {
                word == study.state(run).status.name() || word == run.kind.name || run.id.to_lowercase().contains(word)
            };
            filter.split_whitespace().all(is_had)
        };
        self.listed = study.plan.runs.iter().filter(passes).cloned().collect();
        let rank = |run: &Run| match (self.order, study.state(run).status) {
            (Order::Written, _) | (Order::Active, Status::Running) => 0,
            (Order::Active, Status::Error) => 1,
            (Order::Active, Status::Paused) => 2,
            (Order::Active, Status::Done) => 3,
            (Order::Active, Status::Waiting) => 4,
            (Order::Best, _) => accuracy(study, run).map_or(1, |share| (share * -1e6) as i64),
        };
        self.listed.sort_by_cached_key(|run| rank(run));
        self.cursor.at = self.cursor.at.min(self.listed.len().saturating_sub(1));
        self.select(|run| selected.as_ref().is_some_and(|selected| selected.id == run.id));
        self.revision = study.revision;
    }

    /// True if the selection has moved.
    pub fn refresh(&mut self, study: &Study) -> bool {
        if self.revision != study.revision {
            self.list(study);
        }
        let (Some(since), Some(run), before) = (self.following, self.selected(), self.cursor.at) else { return false };
        let status = study.state(run).status;
        if status == Status::Running {
            self.following = Some(Instant::now());
        } else if study.counts.of(Status::Running) > 0 && (status == Status::Waiting || since.elapsed() > LINGER) {
            self.select(|run| study.state(run).status == Status::Running);
        }
        self.cursor.at != before
    }
}
