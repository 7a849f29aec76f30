//! Everything that a store holds, whichever scenario it came from.

mod users;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::earlier::OLD_LOCK;
use super::run::{CHECKPOINT, MODEL, PREDICTIONS};
use super::{Ask, Manifest, RunFolder, Store, StoreError, file, hold, lookup};
use crate::scenario::RunName;
use crate::task::CACHE_EXTENSION;

/// One run's folder.
#[derive(Debug)]
pub struct Holding {
    pub name: RunName,
    pub manifest: Option<Manifest>,
    pub is_finished: bool,
    /// That of its trained model.
    pub fingerprint: Option<String>,
    pub bytes: u64,
    /// What is wrong with its files.
    pub damage: Option<StoreError>,
}

fn bytes_under(path: &Path) -> Result<u64, StoreError> {
    match lookup::if_present(path, Path::symlink_metadata).map_err(StoreError::reading(path))? {
        Some(data) if data.is_dir() => lookup::list(path)?.iter().map(|name| bytes_under(&path.join(name))).sum(),
        data => Ok(data.map_or(0, |data| data.len())),
    }
}

/// Other programs name their runs by hashes too, so a folder is ours only if translab has left its mark there.
fn has_our_files(folder: &RunFolder) -> Result<bool, StoreError> {
    let is_sealed = [MODEL, PREDICTIONS, CHECKPOINT].iter().any(|name| file::is_sealed(&folder.path().join(name)));
    Ok(is_sealed || folder.contents()?.is_marked || folder.path().join(OLD_LOCK).is_file())
}

impl Store {
    /// The names in `runs/` that could be a run's. One listing is far cheaper than a lookup for each.
    pub fn started_runs(&self) -> Result<HashSet<RunName>, StoreError> {
        let is_hash = |name: &String| name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        Ok(lookup::list(&self.runs())?.into_iter().filter(is_hash).map(RunName).collect())
    }

    /// Reads and checks every run.
    pub fn inventory(&self) -> Result<Vec<Holding>, StoreError> {
        let mut holdings = Vec::new();
        for name in self.started_runs()? {
            let folder = self.run(&name);
            let (manifest, unreadable) = match folder.manifest() {
                Ok(manifest) => (manifest, None),
                Err(error) => (None, Some(error)),
            };
            if manifest.is_none() && !has_our_files(&folder)? {
                continue;
            }
            let checked = folder.workplace().and_then(|it| it.checkpoint()).and_then(|_| folder.verified_outcome());
            let is_finished = matches!(checked, Ok(Some(_)));
            let checked = checked.and_then(|outcome| match outcome {
                Some(outcome) if outcome.is_good() => folder.check_log(&outcome),
                _ => Ok(()),
            });
            let damage = checked.err().or(unreadable);
            let fingerprint = folder.outcome().ok().flatten().and_then(|outcome| outcome.fingerprint);
            let bytes = bytes_under(folder.path())?;
            holdings.push(Holding { manifest, is_finished, fingerprint, bytes, damage, name });
        }
        holdings.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(holdings)
    }

    fn caches(&self) -> Result<Vec<PathBuf>, StoreError> {
        let folder = self.cache_folder();
        let paths = lookup::list(&folder)?.into_iter().map(|name| folder.join(name));
        Ok(paths.filter(|path| path.extension().is_some_and(|it| it == CACHE_EXTENSION)).collect())
    }

    /// The size of the frames that it keeps of recordings.
    pub fn cache_bytes(&self) -> Result<u64, StoreError> {
        self.caches()?.iter().map(|path| bytes_under(path)).sum()
    }

    pub fn clear_cache(&self) -> Result<(), StoreError> {
        self.caches()?.iter().try_for_each(|path| std::fs::remove_file(path).map_err(StoreError::writing(path)))
    }

    /// Removes a run, unless a worker holds it. It takes no claim, since that needs room on the disk. A worker that
    /// comes for the run at this very moment finds it unfinished or damaged, and trains it again.
    pub fn remove(&self, name: &RunName) -> Result<bool, StoreError> {
        let folder = self.run(name);
        if !hold::is_free(folder.path(), self, None)? {
            return Ok(false);
        }
        folder.remove()?;
        [Ask::Pause, Ask::Restart, Ask::Next].into_iter().try_for_each(|ask| self.withdraw(ask, &name.0))?;
        Ok(true)
    }
}
