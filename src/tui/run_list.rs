//! Which runs are listed, in what order, which is selected, and whether it is being replayed.

use crate::eval::Metric;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cursor::{Cursor, Move};
use super::logs::{Histories, Replay};
use super::study::Study;
use crate::scenario::Run;
use crate::store::Status;

/// A plan with more runs than this starts with the active ones first.
const FEW: usize = 12;
/// How long a finished run stays selected before the selection follows training to another.
const LINGER: Duration = Duration::from_secs(3);
/// The same for a run with a note, which takes time to read.
const READING: Duration = Duration::from_secs(8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Written,
    Active,
    Best,
}

pub struct RunList {
    pub listed: Vec<Arc<Run>>,
    pub cursor: Cursor,
    pub filter: String,
    pub order: Order,
    pub replay: Option<Replay>,
    /// When the selected run was last seen training; `None` once the user has chosen a run.
    following: Option<Instant>,
    /// Whether it has seen any training. A story that has begun goes on to its end.
    has_begun: bool,
    revision: u64,
}

pub fn accuracy(study: &Study, run: &Run) -> Option<f64> {
    Some(study.watch.tested(run)?.metrics.get(&Metric::SentenceAccuracy)?.number())
}

/// As a column shows it; `None` unless the run has seen some of its test inputs.
pub fn unseen_accuracy(study: &Study, run: &Run) -> Option<String> {
    let scored = study.watch.tested(run).filter(|scored| scored.basis.has_overlap())?;
    let share = scored.metrics.get(&Metric::UnseenAccuracy);
    Some(share.map_or("none".to_owned(), |share| format!("{} %", crate::text::rounded(share.number(), 1))))
}

impl RunList {
    pub fn new(study: &Study) -> Self {
        // Notes tell a story, in the order in which they were written.
        let order = if study.plan.runs.len() > FEW && study.notes.is_empty() { Order::Active } else { Order::Written };
        let (listed, cursor, filter) = Default::default();
        let mut run_list = Self {
            listed,
            cursor,
            filter,
            order,
            replay: None,
            following: Some(Instant::now()),
            has_begun: false,
            revision: 0,
        };
        run_list.list(study);
        run_list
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

    pub fn toggle_replay(&mut self, study: &Study) {
        self.hold();
        let Some(run) = self.selected().filter(|_| self.replay.is_none()) else { return self.replay = None };
        let mut histories = Histories::default();
        histories.load(study, std::slice::from_ref(run));
        self.replay = Some(Replay::new(run.result_key.clone(), histories.of(run).clone()));
    }

    /// True if the selection or the replay has moved.
    pub fn refresh(&mut self, study: &Study) -> bool {
        if self.revision != study.revision {
            self.list(study);
        }
        let before = self.cursor.at;
        self.follow(study);
        let selected = self.listed.get(self.cursor.at);
        self.replay.take_if(|replay| selected.is_none_or(|run| run.result_key != replay.run));
        self.replay.as_mut().is_some_and(Replay::advance) || self.cursor.at != before
    }

    /// Once training has begun, leaves a run that has ended for the next note, or else for a run that is training.
    fn follow(&mut self, study: &Study) {
        self.has_begun |= study.counts.of(Status::Running) > 0;
        let (Some(since), Some(run)) = (self.following, self.selected()) else { return };
        let status = study.state(run).status;
        let note = study.plan.note(run);
        let has_lingered = match note {
            Some(_) => status.is_finished() && since.elapsed() > READING,
            None => status == Status::Waiting || since.elapsed() > LINGER,
        };
        if status == Status::Running {
            self.following = Some(Instant::now());
        } else if has_lingered && self.has_begun {
            let has_other_note = |run: &Arc<Run>| study.plan.note(run).is_some_and(|other| Some(other) != note);
            match self.listed[self.cursor.at..].iter().position(has_other_note) {
                Some(further) => self.cursor.at += further,
                None => self.select(|run| study.state(run).status == Status::Running),
            }
            self.following = Some(Instant::now());
        }
    }
}
