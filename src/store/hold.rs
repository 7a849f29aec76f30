//! One worker at a run at a time, even where locks do not reach other machines.
//!
//! A worker puts a mark with its id in the run's folder, and then lists the folder. If another living
//! worker's mark is there, it takes its own away again. Of two that come together at least one sees
//! the other. No two marks have one name, so removing a dead worker's can never remove a new one.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{Journal, StoreError, lookup};

/// Held with `flock` too, which is all that a worker of translab 0.1.0 heeds.
pub const LOCK: &str = "lock";
const MARK: &str = "held-by.";

pub fn is_mark(name: &str) -> bool {
    name.starts_with(MARK)
}

#[derive(Debug)]
pub struct Hold {
    mark: PathBuf,
    _lock: File,
}

impl Hold {
    /// `None` if another worker holds the folder.
    pub fn take(folder: &Path, journal: &Journal) -> Result<Option<Self>, StoreError> {
        let Some(lock) = lock(folder)? else { return Ok(None) };
        let hold = Self { mark: folder.join(format!("{MARK}{}", journal.id())), _lock: lock };
        File::create(&hold.mark).map_err(StoreError::writing(&hold.mark))?;
        let names = lookup::list(folder)?;
        for other in names.iter().filter_map(|name| name.strip_prefix(MARK)).filter(|&id| id != journal.id()) {
            if journal.peer_lives(other)? {
                return Ok(None);
            }
            lookup::remove(&folder.join(format!("{MARK}{other}")))?;
        }
        Ok(Some(hold))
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

fn lock(folder: &Path) -> Result<Option<File>, StoreError> {
    match fs::create_dir(folder) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(StoreError::writing(folder)(error)),
        _ => {}
    }
    let path = folder.join(LOCK);
    let opened = lookup::if_present(&path, |path| File::options().append(true).create(true).open(path));
    let Some(lock) = opened.map_err(StoreError::writing(&path))? else { return Ok(None) };
    match lock.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(source)) => return Err(StoreError::Lock { path, source }),
    }
    // The last holder may have removed the folder between our opening the lock and getting it.
    let is_in_place = lock.metadata().ok().zip(path.metadata().ok()).is_some_and(|(a, b)| a.ino() == b.ino());
    Ok(is_in_place.then_some(lock))
}
