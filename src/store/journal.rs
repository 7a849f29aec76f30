//! A worker's journal: who it is, which runs it wants, and which it holds. Journals only tell a viewer
//! where to look; the truth is in the runs' folders.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;

use super::entry::Published;
use super::file::{self, Flush};
use super::pulse::{Heart, WorkerFiles};
use super::{Ending, Entry, Live, Store, StoreError, WorkerInfo, lookup};
use crate::scenario::RunName;

/// The writing end.
#[derive(Debug)]
pub struct Journal {
    store: Store,
    id: String,
    files: WorkerFiles,
    file: File,
    /// A write failed, and may have left half a line.
    is_torn: bool,
    heart: Heart,
}

impl Journal {
    pub fn create(store: &Store, info: &WorkerInfo, wants: Vec<RunName>) -> Result<Self, StoreError> {
        store.prepare()?;
        // Only tidying: a colleague's files, which may not be ours to remove, do no harm.
        let _untidy = store.forget_dead_workers(&info.scenario);
        let files = WorkerFiles::of(&store.workers(), &info.id);
        // The journal gets its name only once the worker holds its lock. Before that, a viewer would take it for dead.
        let draft = files.journal.with_extension("draft");
        let begin = || {
            let heart = Heart::start(&files)?;
            let file = File::create(&draft).map_err(StoreError::writing(&draft))?;
            let mut journal =
                Self { store: store.clone(), id: info.id.clone(), files: files.clone(), file, is_torn: false, heart };
            journal.write(&Entry::Worker(info.clone()))?;
            journal.write(&Entry::Wants(wants))?;
            journal.share()?;
            fs::rename(&draft, &files.journal).map_err(StoreError::writing(&files.journal))?;
            Ok(journal)
        };
        begin().inspect_err(|_| drop([&draft, &files.lock, &files.last_words].map(fs::remove_file)))
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    pub fn write(&mut self, entry: &Entry) -> Result<(), StoreError> {
        let mut line = if self.is_torn { vec![b'\n'] } else { Vec::new() };
        file::push_line(&mut line, entry);
        let written = self.file.write_all(&line);
        self.is_torn = written.is_err();
        written.map_err(StoreError::writing(&self.files.journal))
    }

    /// NFS sends what was written when a handle is closed; otherwise it may wait for half a minute.
    fn share(&self) -> Result<(), StoreError> {
        self.file.try_clone().map(drop).map_err(StoreError::writing(&self.files.journal))
    }

    /// Shows viewers how far the runs in hand are.
    pub fn publish(&self, runs: BTreeMap<RunName, Live>) -> Result<(), StoreError> {
        self.share()?;
        file::write_json(&self.files.live, &Published { runs }, Flush::Later)?;
        // Without its journal, others would take every run from this worker as soon as it held one.
        let path = &self.files.journal;
        lookup::open(path)?.map(drop).ok_or_else(|| StoreError::Forgotten { path: path.clone() })
    }

    /// A worker that failed leaves its lock file behind, and the reason.
    pub fn end(mut self, ending: Ending) -> Result<(), StoreError> {
        let written = self.write(&Entry::Ended(ending.clone())).and_then(|()| self.share());
        match ending {
            Ending::Failed(reason) => {
                self.heart.leave_last_words(&reason).map_err(StoreError::writing(&self.files.last_words))?;
            }
            _ => [&self.files.last_words, &self.files.lock].into_iter().try_for_each(|path| lookup::remove(path))?,
        }
        written.and(lookup::remove(&self.files.live))
    }
}

#[cfg(test)]
impl Journal {
    /// A worker of a store in this folder.
    pub fn for_tests(folder: &std::path::Path) -> (Store, Self) {
        let store = Store::open(folder).unwrap();
        let info = WorkerInfo::new("tests".to_owned(), super::Role::Foreground, 1);
        let journal = Self::create(&store, &info, Vec::new()).unwrap();
        (store, journal)
    }
}
