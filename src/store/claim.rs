//! Writing a run's folder.
//!
//! A finished run is trained again in a folder inside its own, and its files are replaced only when
//! the new ones are whole.

use std::fs;
use std::path::PathBuf;

use super::file::{self, Flush};
use super::hold::{Hold, LOCK};
use super::run::{CHECKPOINT, LOG, MANIFEST, MODEL, ModelHeader, OUTCOME, PREDICTIONS, REPLACEMENT, SETBACK};
use super::{Checkpoint, Journal, Log, LogPosition, Manifest, Outcome, Predictions, RunFolder, StoreError, lookup};
use crate::task::Tokens;

impl RunFolder {
    /// `None` if another worker holds the run.
    pub fn claim(&self, journal: &Journal) -> Result<Option<Claim>, StoreError> {
        let Some(hold) = Hold::take(self.path(), journal)? else { return Ok(None) };
        let workplace = self.workplace()?;
        for name in lookup::list(workplace.path())? {
            let path = workplace.path().join(&name);
            if name.ends_with(".draft") {
                lookup::remove(&path)?;
            } else if [CHECKPOINT, LOG].contains(&name.as_str()) {
                // Their last holder may have been on another machine.
                lookup::refresh(&path);
            }
        }
        Ok(Some(Claim { home: self.clone(), workplace, hold }))
    }

    /// Forgets all training. Killed half way, the run is still either whole or unfinished.
    fn reset(&self) -> Result<(), StoreError> {
        [CHECKPOINT, OUTCOME, MODEL, PREDICTIONS].iter().try_for_each(|name| lookup::remove(&self.path().join(name)))
    }

    fn remove_inner(&self, name: &str) -> Result<(), StoreError> {
        let path = self.path().join(name);
        lookup::if_present(&path, fs::remove_dir_all).map(drop).map_err(StoreError::writing(&path))
    }
}

/// The right to write a run's folder. It dies with the process that holds it.
#[derive(Debug)]
pub struct Claim {
    home: RunFolder,
    workplace: RunFolder,
    hold: Hold,
}

impl Claim {
    /// Where this training is kept.
    pub fn folder(&self) -> &RunFolder {
        &self.workplace
    }

    /// Fails with [`StoreError::TakenOver`] if the claim is lost.
    pub fn check(&self) -> Result<(), StoreError> {
        self.hold.check()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.workplace.path().join(name)
    }

    /// Has training begin anew. A result stays where it is.
    pub fn restart(&mut self) -> Result<(), StoreError> {
        let contents = self.home.contents()?;
        if contents.has_setback {
            self.home.remove_inner(SETBACK)?;
        }
        if contents.has_result && !contents.has_replacement {
            self.workplace = self.home.inner(REPLACEMENT);
            return fs::create_dir(self.workplace.path()).map_err(StoreError::writing(self.workplace.path()));
        }
        self.workplace.reset()
    }

    /// Removes the run's own files, and its folder unless someone has put others there.
    pub fn remove(self) -> Result<(), StoreError> {
        let Self { home, hold, .. } = self;
        home.reset()?;
        [REPLACEMENT, SETBACK].iter().try_for_each(|name| home.remove_inner(name))?;
        [MANIFEST, LOG].iter().try_for_each(|name| lookup::remove(&home.path().join(name)))?;
        // NFS keeps a removed file that is still open, so the lock is let go before its folder goes.
        lookup::remove(&home.path().join(LOCK))?;
        drop(hold);
        match lookup::if_present(home.path(), fs::remove_dir) {
            Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed.map(drop).map_err(StoreError::writing(home.path())),
        }
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), StoreError> {
        file::write_json(&self.file(MANIFEST), manifest, Flush::Later)
    }

    /// Opens the log, cut back to a checkpoint's position or else emptied.
    pub fn log(&self, position: Option<LogPosition>) -> Result<Log, StoreError> {
        Log::open(self.file(LOG), position.unwrap_or_default())
    }

    /// Opens a copy of another run's log, at its end.
    pub fn log_copied_from(&self, other: &RunFolder) -> Result<Log, StoreError> {
        let bytes = fs::copy(other.log_path(), self.file(LOG)).map_err(StoreError::writing(&self.file(LOG)))?;
        self.log(Some(LogPosition::after(bytes)))
    }

    pub fn write_checkpoint(&self, checkpoint: &Checkpoint, body: &[u8]) -> Result<(), StoreError> {
        self.check()?;
        file::write_sealed(&self.file(CHECKPOINT), checkpoint, body, Flush::Now)
    }

    /// A run that lasted long enough to have a checkpoint is worth waiting for the disk.
    fn flush(&self) -> Flush {
        if self.file(CHECKPOINT).exists() { Flush::Now } else { Flush::Later }
    }

    pub fn write_model(&self, kind: &str, tokens: &Tokens, saved: &[u8]) -> Result<(), StoreError> {
        self.check()?;
        let header = ModelHeader { kind: kind.to_owned(), tokens: tokens.clone() };
        file::write_sealed(&self.file(MODEL), &header, saved, self.flush())
    }

    pub fn write_predictions(&self, predictions: &Predictions) -> Result<(), StoreError> {
        self.check()?;
        file::write_sealed(&self.file(PREDICTIONS), predictions, &[], self.flush())
    }

    pub fn finish(&self, outcome: &Outcome) -> Result<(), StoreError> {
        self.check()?;
        let log = self.workplace.log_bytes()?.map(|bytes| blake3::hash(&bytes).to_string());
        file::write_json(&self.file(OUTCOME), &Outcome { log, ..outcome.clone() }, self.flush())?;
        self.settle(outcome)
    }

    /// What is left to do once the outcome is written. After a kill half way, it can be done again.
    pub fn settle(&self, outcome: &Outcome) -> Result<(), StoreError> {
        lookup::remove(&self.file(CHECKPOINT))?;
        let Self { home, workplace, .. } = self;
        if workplace.path() == home.path() {
            return Ok(());
        }
        let is_good = |earlier: Option<Outcome>| earlier.is_some_and(|earlier| earlier.error.is_none());
        if outcome.error.is_some() && home.verified_outcome().is_ok_and(is_good) {
            return fs::rename(workplace.path(), home.path().join(SETBACK)).map_err(StoreError::writing(home.path()));
        }
        for name in [MANIFEST, LOG, MODEL, PREDICTIONS, OUTCOME] {
            let path = home.path().join(name);
            lookup::if_present(&self.file(name), |new| fs::rename(new, &path)).map_err(StoreError::writing(&path))?;
        }
        home.remove_inner(REPLACEMENT)
    }
}
