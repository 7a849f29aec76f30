//! One worker at a run at a time, even where locks do not reach other machines.
//!
//! A worker puts a mark with its id in the run's folder, and then lists the folder. If another living
//! worker's mark is there, it takes its own away again. Of two that come together at least one sees
//! the other. No two marks have one name, so removing a dead worker's can never remove a new one.
//!
//! A worker that was taken for dead may wake at any instruction. So it writes a draft, checks its mark, and only then
//! renames the draft, while its successor removes first the mark and then all drafts. A late write thus always fails.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::pulse::Pulse;
use super::{Journal, Store, StoreError, Worker, lookup};

const MARK: &str = "held-by.";

pub fn is_mark(name: &str) -> bool {
    name.starts_with(MARK)
}

/// Whether no living worker but `own` has a mark in the folder. The marks of dead ones are removed.
pub fn is_free(folder: &Path, store: &Store, own: Option<&str>) -> Result<bool, StoreError> {
    for other in lookup::list(folder)?.iter().filter_map(|name| name.strip_prefix(MARK)).filter(|&id| Some(id) != own) {
        if let Some(worker) = Worker::open(store, other)?
            && worker.pulse()? != Pulse::Dead
        {
            return Ok(false);
        }
        lookup::remove(&folder.join(format!("{MARK}{other}")))?;
    }
    Ok(true)
}

#[derive(Debug)]
pub struct Hold {
    mark: PathBuf,
}

impl Hold {
    /// `None` if another worker holds the folder.
    pub fn take(folder: &Path, journal: &Journal) -> Result<Option<Self>, StoreError> {
        match fs::create_dir(folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(StoreError::writing(folder)(error)),
            _ => {}
        }
        let mark = folder.join(format!("{MARK}{}", journal.id()));
        let hold = match lookup::if_present(&mark, File::create_new) {
            Ok(Some(_)) => Self { mark },
            // The last holder has removed the folder just now.
            Ok(None) => return Ok(None),
            // Two runs may have one earlier name, so this very worker may hold the folder already.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            Err(error) => return Err(StoreError::writing(&mark)(error)),
        };
        Ok(is_free(folder, journal.store(), Some(journal.id()))?.then_some(hold))
    }

    /// A worker that was suspended for long may have been taken for dead meanwhile.
    pub fn check(&self) -> Result<(), StoreError> {
        lookup::open(&self.mark)?.map(drop).ok_or_else(|| StoreError::TakenOver { path: self.mark.clone() })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // A mark that stays means nothing once its worker has ended.
        let _left = fs::remove_file(&self.mark);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_held_once_even_within_one_worker() {
        let root = tempfile::tempdir().unwrap();
        let [(_, ours), (_, theirs)] = [(); 2].map(|()| Journal::for_tests(root.path()));
        let take = |journal| Hold::take(&root.path().join("run"), journal).unwrap();
        let hold = take(&ours).unwrap();
        assert!(take(&ours).is_none() && take(&theirs).is_none() && hold.check().is_ok());
        drop(hold);
        assert!(take(&theirs).is_some());
    }
}
