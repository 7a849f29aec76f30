//! The workers of a store, as their journals show them.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader};
use std::time::Duration;

use super::entry::Published;
use super::file::{self, Tail};
use super::pulse::{Pulse, WorkerFiles};
use super::{Ask, Ending, Entry, Live, ProcessState, Store, StoreError, WorkerInfo, lookup};
use crate::scenario::RunName;

/// How long a dead worker's journal is kept, for viewers to read to its end.
const KEEP: Duration = Duration::from_secs(600);
/// One that died badly is kept longer, unless its scenario is started again, for `status` to say why. So is
/// one that may only be suspended.
const KEEP_FAILED: Duration = Duration::from_secs(7 * 24 * 3_600);

#[derive(Debug)]
pub struct Worker {
    pub info: WorkerInfo,
    pub wants: HashSet<RunName>,
    pub holds: HashSet<RunName>,
    pub live: BTreeMap<RunName, Live>,
    /// `None` while it lives.
    pub ending: Option<Ending>,
    files: WorkerFiles,
    tail: Tail,
}

/// What reading on in a journal has shown.
#[derive(Default)]
pub struct Changes {
    /// The runs whose state may have changed.
    pub runs: Vec<RunName>,
    pub has_new_wants: bool,
}

impl Worker {
    /// Reads who it is, and no more. `None` for a file that is gone, or is no journal.
    pub(super) fn open(store: &Store, id: &str) -> Result<Option<Self>, StoreError> {
        let files = WorkerFiles::of(&store.workers(), id);
        let Some(journal) = lookup::open(&files.journal)? else { return Ok(None) };
        let mut first = Vec::new();
        BufReader::new(journal).read_until(b'\n', &mut first).map_err(StoreError::reading(&files.journal))?;
        let Ok(Entry::Worker(info)) = serde_json::from_slice(&first) else { return Ok(None) };
        let (wants, holds, live, tail) = Default::default();
        Ok(Some(Self { info, wants, holds, live, ending: None, files, tail }))
    }

    pub(super) fn pulse(&self) -> Result<Pulse, StoreError> {
        Pulse::of(&self.files, &self.info)
    }

    /// How long ago it last wrote to the store. Not to be asked by the worker's own process.
    pub fn silence(&self) -> Result<Duration, StoreError> {
        self.files.silence()
    }

    pub(super) fn update(&mut self, changes: &mut Changes) -> Result<(), StoreError> {
        // Taken before the reading, so that a dead worker's last entries are not missed.
        let is_dead = self.pulse()? == Pulse::Dead;
        if is_dead {
            lookup::refresh(&self.files.journal);
        }
        for entry in self.new_entries()? {
            match entry {
                Entry::Worker(_) => {}
                Entry::Wants(names) => {
                    self.wants = names.into_iter().collect();
                    changes.has_new_wants = true;
                }
                Entry::Claimed(name) => {
                    self.holds.insert(name);
                }
                Entry::Released(name) => {
                    self.holds.remove(&name);
                    changes.runs.push(name);
                }
                Entry::Ended(ending) => self.ending = Some(ending),
            }
        }
        if is_dead && self.ending.is_none() {
            self.ending = Some(self.files.last_words()?.map_or(Ending::Killed, Ending::Failed));
        }
        changes.runs.extend(self.holds.iter().cloned());
        if self.ending.is_some() {
            (self.wants, self.holds, self.live) = Default::default();
            changes.has_new_wants = true;
        } else if let Ok(Some(Published { runs })) = file::read_json(&self.files.live) {
            // It is rewritten five times a second, so after a bad read the last figures can stand.
            self.live = runs;
        }
        Ok(())
    }

    fn new_entries(&mut self) -> Result<Vec<Entry>, StoreError> {
        let path = &self.files.journal;
        let Some(mut journal) = lookup::open(path)? else { return Ok(Vec::new()) };
        Ok(self.tail.read(&mut journal).map_err(StoreError::reading(path))?.entries)
    }
}

impl Store {
    /// The ids of the workers that have a journal, sorted.
    pub(super) fn worker_ids(&self) -> Result<Vec<String>, StoreError> {
        let names = lookup::list(&self.workers())?;
        Ok(names.iter().filter_map(|name| name.strip_suffix(".jsonl")).map(str::to_owned).collect())
    }

    /// Removes the files of workers that are long dead, as a worker for `scenario` starts.
    pub(super) fn forget_dead_workers(&self, scenario: &str) -> Result<(), StoreError> {
        for id in self.worker_ids()? {
            let Some(worker) = Worker::open(self, &id)? else { continue };
            if worker.pulse()? != Pulse::Dead {
                continue;
            }
            let explains_a_death = worker.info.scenario != scenario && worker.files.lock.exists();
            let may_wake = worker.info.process_state() != Some(ProcessState::Gone) && worker.files.lock.exists();
            if worker.silence()? > if explains_a_death || may_wake { KEEP_FAILED } else { KEEP } {
                self.withdraw(Ask::Stop, &id)?;
                self.withdraw(Ask::Replan, &id)?;
                let WorkerFiles { journal, live, lock, last_words } = &worker.files;
                [live, last_words, lock, journal].into_iter().try_for_each(|path| lookup::remove(path))?;
            }
        }
        Ok(())
    }
}
