//! Asking for a run to be trained again.
//!
//! A request names today's folder, which several runs may share. An earlier version may have trained those apart, so
//! whoever asks also marks the earlier folders of the runs that it means. The others stand as they were.

use std::fs::File;
use std::io::ErrorKind;
use std::path::PathBuf;

use super::{Ask, Location, Store, StoreError, lookup};
use crate::scenario::{Run, RunName};

/// The files that asking has made, each with the name of the run that it is for.
#[derive(Debug, Default)]
pub struct Asked(Vec<(RunName, PathBuf)>);

impl Asked {
    fn create(&mut self, run: &Run, path: PathBuf) -> Result<(), StoreError> {
        match File::create_new(&path) {
            Ok(_) => self.0.push((run.name.clone(), path)),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(StoreError::writing(&path)(error)),
        }
        Ok(())
    }

    /// Takes it back, but for what others had asked before, and for the runs that a worker has already taken up.
    pub fn withdraw(self, store: &Store) -> Result<(), StoreError> {
        let requests = store.requests()?;
        let mut unmet = self.0.iter().rev().filter(|(name, _)| requests.has(Ask::Restart, &name.0));
        unmet.try_for_each(|(_, path)| lookup::remove(path))
    }
}

impl Location {
    /// Whether a request under today's name is meant for the run that stands here.
    pub fn heeds_restart(&self, run: &Run) -> bool {
        self.place.name == run.name || self.is_superseded
    }
}

impl Store {
    /// Has today's learner train these runs from their start. Each keeps its result until there is a new model.
    pub fn ask_restart(&self, runs: &[&Run]) -> Result<Asked, StoreError> {
        let mut asked = Asked::default();
        if !runs.is_empty() {
            self.prepare()?;
        }
        // A worker may act on a request at once, so the marks come first.
        runs.iter().try_for_each(|run| self.mark_earlier(run, &mut asked))?;
        runs.iter().try_for_each(|run| asked.create(run, self.request_path(Ask::Restart, &run.name.0)))?;
        Ok(asked)
    }

    /// Whether a request to train this run again stands at this very moment.
    pub fn is_restarted(&self, run: &Run) -> Result<bool, StoreError> {
        Ok(self.is_asked(Ask::Restart, &run.name.0)? && self.locate(run)?.heeds_restart(run))
    }

    /// Says that the run's earlier results are to give way to today's.
    pub fn supersede(&self, run: &Run) -> Result<(), StoreError> {
        self.mark_earlier(run, &mut Asked::default())
    }

    fn mark_earlier(&self, run: &Run, asked: &mut Asked) -> Result<(), StoreError> {
        self.earlier_folders(run)?
            .iter()
            .try_for_each(|name| asked.create(run, self.run(name).successor_mark(&run.name)))
    }
}
