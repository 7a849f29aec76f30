//! The logs of the runs that are on screen.

use std::collections::HashMap;
use std::sync::Arc;

use super::study::Study;
use crate::scenario::{Run, RunName};
use crate::store::{History, Point, Snapshot, StoreError};

/// Past this many, the logs that are not on screen are dropped.
const KEPT: usize = 96;

/// A log up to some moment.
#[derive(Clone, Copy)]
pub struct Log<'a> {
    pub points: &'a [Point],
    pub snapshots: &'a [Snapshot],
}

impl<'a> From<&'a History> for Log<'a> {
    fn from(history: &'a History) -> Self {
        Self { points: &history.points, snapshots: &history.snapshots }
    }
}

#[derive(Default)]
pub struct Histories {
    /// Each with the run's version when it was read.
    read: HashMap<RunName, (History, Option<u64>)>,
    /// What is wrong with some of them.
    damage: HashMap<RunName, String>,
    none: History,
}

impl Histories {
    /// Catches up with these runs' logs.
    pub fn load(&mut self, study: &Study, runs: &[Arc<Run>]) {
        if self.read.len() > KEPT {
            self.read.retain(|name, _| runs.iter().any(|run| run.name == *name));
        }
        for run in runs {
            let (history, seen) = self.read.entry(run.name.clone()).or_default();
            let version = Some(study.version(std::slice::from_ref(run)));
            let state = study.state(run);
            if state.outcome.is_none() && state.live.is_none() {
                *history = History::default();
            } else if *seen != version || !state.status.is_finished() {
                let folder = study.watch.store().run(&run.name);
                let done = state.outcome.as_ref().filter(|outcome| outcome.error.is_none());
                let folder = if state.outcome.is_some() { Ok(folder) } else { folder.workplace() };
                let updated = folder.and_then(|folder| history.update(&folder).map(|_| folder));
                match updated.and_then(|folder| done.map_or(Ok(()), |outcome| folder.check_log(outcome))) {
                    Ok(()) => self.damage.remove(&run.name),
                    // A pane has no room for the whole path.
                    Err(StoreError::Damaged { cause, .. }) => {
                        self.damage.insert(run.name.clone(), format!("Its log.jsonl is damaged: {cause}."))
                    }
                    Err(damage) => self.damage.insert(run.name.clone(), damage.to_string()),
                };
            }
            *seen = version;
        }
    }

    pub fn damage(&self, run: &Run) -> Option<&str> {
        self.damage.get(&run.name).map(String::as_str)
    }

    pub fn of(&self, run: &Run) -> &History {
        self.read.get(&run.name).map_or(&self.none, |(history, _)| history)
    }
}
