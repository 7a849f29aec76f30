//! One run's folder: anyone may read it, and whoever holds its [`Claim`] writes it.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::file::{self, Flush};
use super::{Checkpoint, Live, Log, LogPosition, Manifest, Outcome, Predictions, StoreError, StoredModel};
use crate::learn;
use crate::task::Tokens;

const LOCK: &str = "lock";
const MANIFEST: &str = "run.json";
const LOG: &str = "log.jsonl";
const CHECKPOINT: &str = "checkpoint.bin";
const MODEL: &str = "model.bin";
const PREDICTIONS: &str = "predictions.bin";
/// Written last: a run is finished when this is there.
const OUTCOME: &str = "result.json";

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
        file::if_present(fs::read(self.log_path())).map_err(StoreError::reading(&self.log_path()))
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

    /// `None` if another process holds the run.
    pub fn claim(&self) -> Result<Option<Claim>, StoreError> {
        let path = self.path.join(LOCK);
        fs::create_dir_all(&self.path).map_err(StoreError::writing(&self.path))?;
        let lock = File::options().append(true).create(true).open(&path).map_err(StoreError::writing(&path))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(source)) => return Err(StoreError::Lock { path, source }),
        }
        // The last holder may have removed the folder between our opening the lock and getting it.
        let is_in_place = lock.metadata().ok().zip(path.metadata().ok()).is_some_and(|(a, b)| a.ino() == b.ino());
        Ok(is_in_place.then(|| Claim { folder: self.clone(), _lock: lock }))
    }
}

/// The right to write a run's folder. It dies with the process that holds it.
#[derive(Debug)]
pub struct Claim {
    folder: RunFolder,
    _lock: File,
}

impl Claim {
    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path.join(name)
    }

    /// Forgets all training. Killed half way, the run is still either whole or unfinished.
    pub fn reset(&self) -> Result<(), StoreError> {
        [CHECKPOINT, OUTCOME, MODEL, PREDICTIONS].iter().try_for_each(|name| file::remove(&self.file(name)))
    }

    pub fn remove(self) -> Result<(), StoreError> {
        self.reset()?;
        // NFS keeps a removed file that is still open, so the lock is let go before its folder goes.
        [MANIFEST, LOG, LOCK].iter().try_for_each(|name| file::remove(&self.file(name)))?;
        let path = self.folder.path.clone();
        drop(self);
        file::if_present(fs::remove_dir_all(&path)).map(drop).map_err(StoreError::writing(&path))
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<(), StoreError> {
        file::write_json(&self.file(MANIFEST), manifest, Flush::Later)
    }

    /// Opens the log, cut back to a checkpoint's position or else emptied.
    pub fn log(&self, position: Option<LogPosition>) -> Result<Log, StoreError> {
        Log::open(self.file(LOG), position.unwrap_or_default())
    }

    pub fn write_checkpoint(&self, checkpoint: &Checkpoint, body: &[u8]) -> Result<(), StoreError> {
        file::write_sealed(&self.file(CHECKPOINT), checkpoint, body, Flush::Now)
    }

    /// A run that lasted long enough to have a checkpoint is worth waiting for the disk.
    fn flush(&self) -> Flush {
        if self.file(CHECKPOINT).exists() { Flush::Now } else { Flush::Later }
    }

    pub fn write_model(&self, kind: &str, tokens: &Tokens, saved: &[u8]) -> Result<(), StoreError> {
        let header = ModelHeader { kind: kind.to_owned(), tokens: tokens.clone() };
        file::write_sealed(&self.file(MODEL), &header, saved, self.flush())
    }

    pub fn write_predictions(&self, predictions: &Predictions) -> Result<(), StoreError> {
        file::write_sealed(&self.file(PREDICTIONS), predictions, &[], self.flush())
    }

    pub fn finish(&self, outcome: &Outcome) -> Result<(), StoreError> {
        let log = self.folder.log_bytes()?.map(|bytes| blake3::hash(&bytes).to_string());
        file::write_json(&self.file(OUTCOME), &Outcome { log, ..outcome.clone() }, self.flush())?;
        file::remove(&self.file(CHECKPOINT))
    }
}
