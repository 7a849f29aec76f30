//! One run's folder: anyone may read it, and whoever holds its [`Claim`] writes it.
//!
//! A finished run is trained again in a folder inside its own, and its files are replaced only when
//! the new ones are whole.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::file::{self, Flush};
use super::hold::{self, Hold, LOCK};
use super::{
    Checkpoint, Journal, Live, Log, LogPosition, Manifest, Outcome, Predictions, StoreError, StoredModel, lookup,
};
use crate::learn;
use crate::task::Tokens;

const MANIFEST: &str = "run.json";
const LOG: &str = "log.jsonl";
const CHECKPOINT: &str = "checkpoint.bin";
const MODEL: &str = "model.bin";
const PREDICTIONS: &str = "predictions.bin";
/// Written last: a run is finished when this is there.
const OUTCOME: &str = "result.json";
const REPLACEMENT: &str = "again";
/// A replacement that ended in an error, and so did not replace a good result.
const SETBACK: &str = "again-failed";

/// What one listing of a run's folder shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub has_result: bool,
    /// It is part way through being trained again.
    pub has_replacement: bool,
    pub has_setback: bool,
    /// A worker holds it, or died holding it.
    pub is_marked: bool,
}

#[derive(Clone, Debug)]
pub struct RunFolder {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct ModelHeader {
    kind: String,
    tokens: Tokens,
}

impl RunFolder {
    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.join(LOG)
    }

    pub fn contents(&self) -> Result<Contents, StoreError> {
        let names = lookup::list(&self.path)?;
        let has = |wanted| names.iter().any(|name| name == wanted);
        Ok(Contents {
            has_result: has(OUTCOME),
            has_replacement: has(REPLACEMENT),
            has_setback: has(SETBACK),
            is_marked: names.iter().any(|name| hold::is_mark(name)),
        })
    }

    fn inner(&self, name: &str) -> Self {
        Self::at(self.path.join(name))
    }

    /// Where training keeps its log and its checkpoint.
    pub fn workplace(&self) -> Result<Self, StoreError> {
        Ok(if self.contents()?.has_replacement { self.inner(REPLACEMENT) } else { self.clone() })
    }

    /// The error in which training it again ended.
    pub fn setback(&self) -> Result<Option<String>, StoreError> {
        Ok(self.inner(SETBACK).outcome()?.and_then(|outcome| outcome.error))
    }

    pub fn manifest(&self) -> Result<Option<Manifest>, StoreError> {
        file::read_json(&self.path.join(MANIFEST))
    }

    pub fn outcome(&self) -> Result<Option<Outcome>, StoreError> {
        match file::read_json(&self.path.join(OUTCOME))? {
            Some(Outcome { scoring: Some(_), checksum: None, .. }) => Err(self.damaged_outcome("it has no checksum")),
            outcome => Ok(outcome),
        }
    }

    pub fn damaged_outcome(&self, cause: impl ToString) -> StoreError {
        StoreError::damaged(&self.path.join(OUTCOME), cause)
    }

    fn log_bytes(&self) -> Result<Option<Vec<u8>>, StoreError> {
        lookup::read(&self.log_path())
    }

    /// Checks the log of a run that is done. Damage to it costs curves, and no result.
    pub fn check_log(&self, outcome: &Outcome) -> Result<(), StoreError> {
        let is_object = |line: &[u8]| line.ends_with(b"}\n") && serde_json::from_slice::<IgnoredAny>(line).is_ok();
        let Some(bytes) = self.log_bytes()? else { return Err(StoreError::damaged(&self.log_path(), "it is missing")) };
        if outcome.log.as_ref().is_some_and(|hash| *hash == blake3::hash(&bytes).to_string()) {
            return Ok(());
        }
        let cause = match bytes.split_inclusive(|&byte| byte == b'\n').position(|line| !is_object(line)) {
            Some(line) => format!("line {} cannot be read", line + 1),
            None if bytes.is_empty() => "it is empty".to_owned(),
            None if outcome.log.is_some() => "its checksum does not match".to_owned(),
            None => return Ok(()),
        };
        Err(StoreError::damaged(&self.log_path(), cause))
    }

    pub fn checkpoint(&self) -> Result<Option<(Checkpoint, Vec<u8>)>, StoreError> {
        file::read_sealed(&self.path.join(CHECKPOINT))
    }

    /// How far the run was when it was last saved.
    pub fn saved_progress(&self) -> Option<Live> {
        file::peek_sealed::<Checkpoint>(&self.path.join(CHECKPOINT)).map(|checkpoint| checkpoint.live)
    }

    /// For a saved state whose checksum holds but whose contents make no sense.
    pub fn damaged_checkpoint(&self, cause: impl ToString) -> StoreError {
        StoreError::damaged(&self.path.join(CHECKPOINT), cause)
    }

    pub fn model(&self) -> Result<Option<StoredModel>, StoreError> {
        let path = self.path.join(MODEL);
        let Some((ModelHeader { kind, tokens }, body)) = file::read_sealed(&path)? else { return Ok(None) };
        let unknown = || StoreError::damaged(&path, format!("this version knows no kind of model `{kind}`"));
        let model = (learn::kind(&kind).ok_or_else(unknown)?.load)(&body);
        Ok(Some(StoredModel { model: model.map_err(|error| StoreError::damaged(&path, error))?, tokens }))
    }

    /// Those of a run that is done.
    pub fn predictions(&self) -> Result<Predictions, StoreError> {
        let path = self.path.join(PREDICTIONS);
        let missing = || StoreError::damaged(&path, "it is missing; `translab run` trains its run again");
        Ok(file::read_sealed(&path)?.ok_or_else(missing)?.0)
    }

    /// The outcome, after reading the files that go with it and checking their seals.
    pub fn verified_outcome(&self) -> Result<Option<Outcome>, StoreError> {
        let outcome = self.outcome()?;
        if outcome.as_ref().is_some_and(|outcome| outcome.error.is_none()) {
            let missing = |name| StoreError::damaged(&self.path.join(name), "it is missing");
            self.manifest()?.ok_or_else(|| missing(MANIFEST))?;
            for name in [MODEL, PREDICTIONS] {
                file::read_sealed::<IgnoredAny>(&self.path.join(name))?.ok_or_else(|| missing(name))?;
            }
        }
        Ok(outcome)
    }

    /// `None` if another worker holds the run.
    pub fn claim(&self, journal: &Journal) -> Result<Option<Claim>, StoreError> {
        let Some(hold) = Hold::take(&self.path, journal)? else { return Ok(None) };
        let workplace = self.workplace()?;
        for name in lookup::list(&workplace.path)? {
            let path = workplace.path.join(&name);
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
        [CHECKPOINT, OUTCOME, MODEL, PREDICTIONS].iter().try_for_each(|name| lookup::remove(&self.path.join(name)))
    }

    fn remove_inner(&self, name: &str) -> Result<(), StoreError> {
        let path = self.path.join(name);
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
        self.workplace.path.join(name)
    }

    /// Has training begin anew. A result stays where it is.
    pub fn restart(&mut self) -> Result<(), StoreError> {
        let contents = self.home.contents()?;
        if contents.has_setback {
            self.home.remove_inner(SETBACK)?;
        }
        if contents.has_result && !contents.has_replacement {
            self.workplace = self.home.inner(REPLACEMENT);
            return fs::create_dir(&self.workplace.path).map_err(StoreError::writing(&self.workplace.path));
        }
        self.workplace.reset()
    }

    /// Removes the run's own files, and its folder unless someone has put others there.
    pub fn remove(self) -> Result<(), StoreError> {
        let Self { home, hold, .. } = self;
        home.reset()?;
        [REPLACEMENT, SETBACK].iter().try_for_each(|name| home.remove_inner(name))?;
        [MANIFEST, LOG].iter().try_for_each(|name| lookup::remove(&home.path.join(name)))?;
        // NFS keeps a removed file that is still open, so the lock is let go before its folder goes.
        lookup::remove(&home.path.join(LOCK))?;
        drop(hold);
        match lookup::if_present(&home.path, fs::remove_dir) {
            Err(error) if error.kind() == std::io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed.map(drop).map_err(StoreError::writing(&home.path)),
        }
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), StoreError> {
        file::write_json(&self.file(MANIFEST), manifest, Flush::Later)
    }

    /// Opens the log, cut back to a checkpoint's position or else emptied.
    pub fn log(&self, position: Option<LogPosition>) -> Result<Log, StoreError> {
        Log::open(self.file(LOG), position.unwrap_or_default())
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
        if workplace.path == home.path {
            return Ok(());
        }
        let is_good = |earlier: Option<Outcome>| earlier.is_some_and(|earlier| earlier.error.is_none());
        if outcome.error.is_some() && home.verified_outcome().is_ok_and(is_good) {
            return fs::rename(&workplace.path, home.path.join(SETBACK)).map_err(StoreError::writing(&home.path));
        }
        for name in [MANIFEST, LOG, MODEL, PREDICTIONS, OUTCOME] {
            let path = home.path.join(name);
            lookup::if_present(&self.file(name), |new| fs::rename(new, &path)).map_err(StoreError::writing(&path))?;
        }
        home.remove_inner(REPLACEMENT)
    }
}
