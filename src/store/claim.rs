//! Writing a run's folder.
//!
//! A finished run is trained again in a folder inside its own, and its files are replaced only when
//! the new ones are whole.

use std::fs;
use std::path::PathBuf;

use super::derived::is_derived;
use super::earlier::OLD_LOCK;
use super::file::{self, Flush, Writing};
use super::hold::Hold;
use super::model_file::ModelHeader;
use super::run::{CHECKPOINT, LOG, MANIFEST, MODEL, OUTCOME, PREDICTIONS, REPLACEMENT, SEARCH, SETBACK};
use super::{Checkpoint, Journal, Log, LogPosition, Manifest, Outcome, Predictions, RunFolder, StoreError, lookup};
use crate::eval::Seen;
use crate::learn::Search;
use crate::scenario::Run;

impl RunFolder {
    /// `None` if another worker holds the run.
    pub fn claim(&self, journal: &Journal) -> Result<Option<Claim>, StoreError> {
        let Some(hold) = Hold::take(self.path(), journal)? else { return Ok(None) };
        let workplace = self.workplace()?;
        workplace.take_up()?;
        Ok(Some(Claim { home: self.clone(), workplace, is_inside: false, hold }))
    }

    /// Clears up after the folder's last holder, which may have been killed, or been on another machine.
    fn take_up(&self) -> Result<(), StoreError> {
        for name in lookup::list(self.path())? {
            let path = self.path().join(&name);
            if name.ends_with(".draft") {
                lookup::remove(&path)?;
            } else if [CHECKPOINT, LOG].contains(&name.as_str()) {
                lookup::refresh(&path);
            }
        }
        Ok(())
    }

    /// Removes the run's own files, and its folder unless someone has put others there.
    pub(super) fn remove(&self) -> Result<(), StoreError> {
        self.take_up()?;
        self.reset()?;
        [REPLACEMENT, SETBACK].iter().try_for_each(|name| self.remove_inner(name))?;
        self.successors()?.iter().try_for_each(|name| lookup::remove(&self.successor_mark(name)))?;
        [LOG, MANIFEST, OLD_LOCK].iter().try_for_each(|name| lookup::remove(&self.path().join(name)))?;
        match lookup::if_present(self.path(), fs::remove_dir) {
            Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed.map(drop).map_err(StoreError::writing(self.path())),
        }
    }

    /// Forgets all training. Killed half way, the run is still either whole or unfinished.
    fn reset(&self) -> Result<(), StoreError> {
        self.remove_derived(false)?;
        [CHECKPOINT, OUTCOME, MODEL, PREDICTIONS].iter().try_for_each(|name| lookup::remove(&self.path().join(name)))
    }

    /// Removes what was made from the folder's model. If the model stays the same, so do sound results of other searches.
    fn remove_derived(&self, is_same_model: bool) -> Result<(), StoreError> {
        for name in lookup::list(self.path())? {
            let inner = self.inner(&name);
            let is_sound = |outcome: Outcome| outcome.is_good() && inner.check_log(&outcome).is_ok();
            if name.starts_with(SEARCH) {
                if is_same_model && inner.verified_outcome().is_ok_and(|outcome| outcome.is_some_and(is_sound)) {
                    inner.remove_derived(true)?;
                } else {
                    self.remove_inner(&name)?;
                }
            } else if is_derived(&name) {
                lookup::remove(&self.path().join(name))?;
            }
        }
        Ok(())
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
    /// `home`, or the folder in which its replacement is trained.
    workplace: RunFolder,
    is_inside: bool,
    hold: Hold,
}

impl Claim {
    /// Where this training is kept.
    pub fn folder(&self) -> &RunFolder {
        &self.workplace
    }

    /// Moves on to the folder for another search, inside that of the trained model.
    pub fn enter(&mut self, search: Search) -> Result<(), StoreError> {
        if !self.is_inside {
            let inner = self.home.for_search(search);
            fs::create_dir_all(inner.path()).map_err(StoreError::writing(inner.path()))?;
            inner.take_up()?;
            (self.home, self.workplace, self.is_inside) = (inner.clone(), inner, true);
        }
        Ok(())
    }

    pub fn is_inside(&self) -> bool {
        self.is_inside
    }

    /// Fails with [`StoreError::TakenOver`] if the claim is lost.
    pub fn check(&self) -> Result<(), StoreError> {
        self.hold.check()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.workplace.path().join(name)
    }

    fn writing(&self, flush: Flush) -> Writing<'_> {
        Writing { flush, hold: Some(&self.hold) }
    }

    /// Starts training again from the beginning. A result stays until the new one is whole.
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

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), StoreError> {
        file::write_json(&self.file(MANIFEST), manifest, self.writing(Flush::Later))
    }

    /// Opens the log, cut back to a checkpoint's position or else emptied.
    pub fn log(&self, position: Option<LogPosition>) -> Result<Log, StoreError> {
        let earlier = if position.is_some() { self.workplace.log_bytes()? } else { None };
        Log::open(
            self.file(LOG),
            &earlier.unwrap_or_default(),
            position.unwrap_or_default(),
            self.writing(Flush::Later),
        )
    }

    /// Opens a copy of another folder's log, at its end. If that log is missing, so are the curves.
    pub fn log_copied_from(&self, other: &RunFolder) -> Result<Log, StoreError> {
        let bytes = other.log_bytes()?.unwrap_or_default();
        Log::open(self.file(LOG), &bytes, LogPosition::after(bytes.len() as u64), self.writing(Flush::Later))
    }

    pub fn write_checkpoint(&self, checkpoint: &Checkpoint, body: &[u8]) -> Result<(), StoreError> {
        file::write_sealed(&self.file(CHECKPOINT), checkpoint, body, self.writing(Flush::Now))
    }

    /// Waits for the disk only if the run has a checkpoint. A shorter run is cheap to repeat.
    fn flush(&self) -> Writing<'_> {
        self.writing(if self.file(CHECKPOINT).exists() { Flush::Now } else { Flush::Later })
    }

    pub fn write_model(&self, run: &Run, seen: Seen, saved: &[u8]) -> Result<(), StoreError> {
        let (kind, tokens) = (run.kind.name.to_owned(), run.task.tokens().clone());
        let header = ModelHeader { kind, tokens, seen: Some(seen), task_keys: None };
        file::write_sealed(&self.file(MODEL), &header, saved, self.flush())
    }

    pub fn write_predictions(&self, predictions: &Predictions) -> Result<(), StoreError> {
        file::write_sealed(&self.file(PREDICTIONS), predictions, &[], self.flush())
    }

    pub fn finish(&mut self, outcome: &Outcome) -> Result<(), StoreError> {
        let log = self.workplace.log_bytes()?.map(|bytes| blake3::hash(&bytes).to_string());
        file::write_json(&self.file(OUTCOME), &Outcome { log, ..outcome.clone() }, self.flush())?;
        self.check()?;
        self.settle(outcome)
    }

    /// Tidies up once the outcome is written, and moves a replacement into place. It can be repeated after a kill.
    pub fn settle(&mut self, outcome: &Outcome) -> Result<(), StoreError> {
        lookup::remove(&self.file(CHECKPOINT))?;
        if self.workplace == self.home {
            return Ok(());
        }
        let workplace = std::mem::replace(&mut self.workplace, self.home.clone());
        let home = &self.home;
        if !outcome.is_good() && home.verified_outcome().is_ok_and(|earlier| earlier.is_some_and(|it| it.is_good())) {
            return fs::rename(workplace.path(), home.path().join(SETBACK)).map_err(StoreError::writing(home.path()));
        }
        home.remove_derived(
            home.outcome().is_ok_and(|old| old.is_some_and(|old| old.fingerprint == outcome.fingerprint)),
        )?;
        for name in [MANIFEST, LOG, MODEL, PREDICTIONS, OUTCOME] {
            let (new, path) = (workplace.path().join(name), home.path().join(name));
            lookup::if_present(&new, |new| fs::rename(new, &path)).map_err(StoreError::writing(&path))?;
        }
        home.remove_inner(REPLACEMENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::Event;
    use crate::store::hold::is_mark;

    #[test]
    fn a_worker_that_wakes_after_a_takeover_changes_no_file() {
        let root = tempfile::tempdir().unwrap();
        let [(_, sleeper), (_, successor)] = [(); 2].map(|()| Journal::for_tests(root.path()));
        let run = RunFolder::at(root.path().join("run"));
        let mut lost = run.claim(&sleeper).unwrap().unwrap();
        let mut lost_log = lost.log(None).unwrap();
        lost_log.begin(1, Vec::new());
        let checkpoint = Checkpoint { live: Default::default(), log: lost_log.flush().unwrap(), split: 0 };

        let names = || lookup::list(run.path()).unwrap().into_iter();
        names().filter(|name| is_mark(name)).for_each(|mark| fs::remove_file(run.path().join(mark)).unwrap());
        let claim = run.claim(&successor).unwrap().unwrap();
        claim.log(Some(checkpoint.log)).unwrap();
        claim.write_checkpoint(&checkpoint, b"new").unwrap();
        let files = || names().map(|name| (fs::read(run.path().join(&name)).unwrap(), name)).collect::<Vec<_>>();
        let before = files();

        // It may have been suspended just after it checked its claim.
        lost_log.event(Event::Milestone("late".to_owned()), 0.0);
        lost_log.flush().unwrap();
        let writes =
            [lost.log(None).map(drop), lost.write_checkpoint(&checkpoint, b"old"), lost.finish(&Outcome::default())];
        assert!(writes.iter().all(|write| matches!(write, Err(StoreError::TakenOver { .. }))), "{writes:?}");
        assert_eq!(files(), before);
    }
}
