//! Reading one run's folder. Only a worker that holds its [`Claim`](super::Claim) trains there.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::{Checkpoint, Live, Manifest, Outcome, Predictions, StoreError, StoredModel, file, hold, lookup};
use crate::learn::Search;
use crate::scenario::RunName;

pub(super) const MANIFEST: &str = "run.json";
pub(super) const LOG: &str = "log.jsonl";
pub(super) const CHECKPOINT: &str = "checkpoint.bin";
pub(super) const MODEL: &str = "model.bin";
pub(super) const PREDICTIONS: &str = "predictions.bin";
/// Written last: a run is finished when this is there.
pub(super) const OUTCOME: &str = "result.json";
/// Begins the name of a folder with the same model under another search.
pub(super) const SEARCH: &str = "beam-";
/// The folder in which a finished run is trained again.
pub(super) const REPLACEMENT: &str = "again";
/// A replacement that ended in an error, and so did not replace a good result.
pub(super) const SETBACK: &str = "again-failed";

/// Begins the name of an empty file in the folder of an earlier version, once `--fresh` has asked for today's. The rest
/// names today's folder, since runs that an earlier version trained as one may now be apart.
const SUPERSEDED: &str = "superseded-by.";

/// What one listing of a run's folder shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub has_result: bool,
    pub has_checkpoint: bool,
    /// It is part way through being trained again.
    pub has_replacement: bool,
    pub has_setback: bool,
    /// A worker holds it, or died holding it.
    pub is_marked: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunFolder {
    path: PathBuf,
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

    pub fn exists(&self) -> Result<bool, StoreError> {
        Ok(lookup::open(&self.path)?.is_some())
    }

    pub fn contents(&self) -> Result<Contents, StoreError> {
        let names = lookup::list(&self.path)?;
        let has = |wanted| names.iter().any(|name| name == wanted);
        Ok(Contents {
            has_result: has(OUTCOME),
            has_checkpoint: has(CHECKPOINT),
            has_replacement: has(REPLACEMENT),
            has_setback: has(SETBACK),
            is_marked: names.iter().any(|name| hold::is_mark(name)),
        })
    }

    pub(super) fn successor_mark(&self, successor: &RunName) -> PathBuf {
        self.path.join(format!("{SUPERSEDED}{successor}"))
    }

    /// The folders that have been asked to take its place.
    pub(super) fn successors(&self) -> Result<Vec<RunName>, StoreError> {
        let names = lookup::list(&self.path)?;
        Ok(names.iter().filter_map(|name| Some(RunName(name.strip_prefix(SUPERSEDED)?.to_owned()))).collect())
    }

    pub(super) fn inner(&self, name: &str) -> Self {
        Self::at(self.path.join(name))
    }

    pub(super) fn for_search(&self, Search { beam, margin }: Search) -> Self {
        self.inner(&format!("{SEARCH}{beam}{}", margin.map(|margin| format!("-margin-{margin}")).unwrap_or_default()))
    }

    /// Where training keeps its log and its checkpoint.
    pub fn workplace(&self) -> Result<Self, StoreError> {
        Ok(if self.contents()?.has_replacement { self.inner(REPLACEMENT) } else { self.clone() })
    }

    /// Why training it again failed, if it did.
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

    pub(super) fn log_bytes(&self) -> Result<Option<Vec<u8>>, StoreError> {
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
        StoredModel::read(&self.path.join(MODEL))
    }

    /// That of a run that is done.
    pub fn trained_model(&self) -> Result<StoredModel, StoreError> {
        self.model()?.ok_or_else(|| self.missing(MODEL))
    }

    fn missing(&self, name: &str) -> StoreError {
        StoreError::damaged(&self.path.join(name), "it is missing; `translab run` trains its run again")
    }

    /// Those of a run that is done.
    pub fn predictions(&self) -> Result<Predictions, StoreError> {
        Ok(file::read_sealed(&self.path.join(PREDICTIONS))?.ok_or_else(|| self.missing(PREDICTIONS))?.0)
    }

    /// The outcome, after reading the files that go with it and checking their seals.
    pub fn verified_outcome(&self) -> Result<Option<Outcome>, StoreError> {
        let outcome = self.outcome()?;
        if outcome.as_ref().is_some_and(Outcome::is_good) {
            let missing = |name| StoreError::damaged(&self.path.join(name), "it is missing");
            self.manifest()?.ok_or_else(|| missing(MANIFEST))?;
            for name in [MODEL, PREDICTIONS] {
                file::read_sealed::<IgnoredAny>(&self.path.join(name))?.ok_or_else(|| missing(name))?;
            }
        }
        Ok(outcome)
    }
}
