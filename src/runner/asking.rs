//! What a command asks of the store before its runs are trained.

use std::sync::Arc;

use crate::scenario::Run;
use crate::store::{Ask, Store, StoreError};

/// Asking for runs by command lifts their pauses and, if `fresh`, has them trained again.
pub fn request_training(store: &Store, runs: &[Arc<Run>], fresh: bool) -> Result<(), StoreError> {
    let restarts = if fresh { Restarts::of(store, runs)? } else { Restarts::default() };
    restarts.ask_finished(store)?;
    restarts.confirm(store, runs)
}

/// The runs of which `--fresh` has something to ask.
#[derive(Debug, Default)]
pub struct Restarts<'a> {
    finished: Vec<&'a str>,
    unfinished: Vec<&'a str>,
}

impl<'a> Restarts<'a> {
    /// A run that is already being trained again goes on with that.
    pub fn of(store: &Store, runs: &'a [Arc<Run>]) -> Result<Self, StoreError> {
        let started = store.started_runs()?;
        let requests = store.requests()?;
        let mut restarts = Self::default();
        for run in runs.iter().filter(|run| started.contains(&run.name)) {
            let name = run.name.0.as_str();
            let contents = store.run(&run.name).contents()?;
            if contents.has_replacement || requests.has(Ask::Restart, name) {
                continue;
            }
            if contents.has_result { &mut restarts.finished } else { &mut restarts.unfinished }.push(name);
        }
        Ok(restarts)
    }

    /// The part that loses nothing, and that must come before a worker starts, or it would find no work.
    pub fn ask_finished(&self, store: &Store) -> Result<(), StoreError> {
        if self.finished.is_empty() { Ok(()) } else { store.ask(Ask::Restart, self.finished.iter().copied()) }
    }

    /// Takes that back, since no worker will come.
    pub fn withdraw(&self, store: &Store) -> Result<(), StoreError> {
        self.finished.iter().try_for_each(|name| store.withdraw(Ask::Restart, name))
    }

    /// The rest, once a worker is sure to come: it lifts pauses, and gives up checkpoints.
    pub fn confirm(&self, store: &Store, runs: &[Arc<Run>]) -> Result<(), StoreError> {
        let requests = store.requests()?;
        for run in runs.iter().filter(|run| requests.has(Ask::Pause, &run.name.0)) {
            store.withdraw(Ask::Pause, &run.name.0)?;
        }
        if self.unfinished.is_empty() { Ok(()) } else { store.ask(Ask::Restart, self.unfinished.iter().copied()) }
    }
}
