//! Finding files on a shared file system, where "no such file" may be old news.
//!
//! NFS remembers a failed lookup for up to a minute, so a run that another machine has finished can
//! seem never to have started. Nothing here takes a first "no" for an answer.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::StoreError;

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}

/// Makes this machine forget what it remembers of a name.
pub fn refresh(path: &Path) {
    let Some(folder) = path.parent() else { return };
    // Opening the folder is what makes NFS ask its server.
    if folder.as_os_str().is_empty() || matches!(if_present(folder, File::open), Ok(Some(_))) {
        // FUSE asks when a name is about to be made. A link to a folder is always refused, so none
        // ever is. Without the dot, a symbolic link to the folder would itself be linked.
        let _refused = fs::hard_link(folder.join("."), path);
    }
}

/// `None` if there is no such file.
pub fn if_present<'a, T>(path: &'a Path, act: impl Fn(&'a Path) -> io::Result<T>) -> io::Result<Option<T>> {
    match act(path) {
        Err(error) if is_absence(&error) => refresh(path),
        result => return result.map(Some),
    }
    match act(path) {
        Err(error) if is_absence(&error) => Ok(None),
        result => result.map(Some),
    }
}

pub fn open(path: &Path) -> Result<Option<File>, StoreError> {
    if_present(path, File::open).map_err(StoreError::reading(path))
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    if_present(path, fs::read).map_err(StoreError::reading(path))
}

pub fn remove(path: &Path) -> Result<(), StoreError> {
    if_present(path, fs::remove_file).map(drop).map_err(StoreError::writing(path))
}

/// The names in a folder, sorted; none if there is no such folder.
pub fn list(folder: &Path) -> Result<Vec<String>, StoreError> {
    let names = |folder| -> io::Result<Vec<String>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    };
    let mut names = if_present(folder, names).map_err(StoreError::reading(folder))?.unwrap_or_default();
    names.sort_unstable();
    Ok(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn looking_again_makes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink(".", folder.path().join("link")).unwrap();
        for name in ["missing", "missing/too", "link/missing", "link/missing/too"] {
            assert!(read(&folder.path().join(name)).unwrap().is_none());
        }
        assert_eq!(list(folder.path()).unwrap(), ["link"]);
    }
}
