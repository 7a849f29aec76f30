//! What can go wrong with a store.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::FORMAT;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot read `{}`: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write `{}`: {source}{}", path.display(), advice(source))]
    Write { path: PathBuf, source: io::Error },
    #[error("cannot lock `{}`: {source}; the store needs a file system with locks, so name one with --store", path.display())]
    Lock { path: PathBuf, source: io::Error },
    #[error("`{}` is gone, so another worker has taken the run over", path.display())]
    TakenOver { path: PathBuf },
    #[error("`{}` is gone, so other workers take this one for dead; start it again", path.display())]
    Forgotten { path: PathBuf },
    #[error("`{}` is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("`{}` is damaged: {cause}; it holds only the store's version, so delete it and it is written anew", path.display())]
    Unmarked { path: PathBuf, cause: String },
    #[error(
        "`{}` has format {format}, from a newer translab; this one reads up to format {FORMAT}, and has left it \
         untouched. Upgrade translab, or name another store with --store",
        path.display()
    )]
    Newer { path: PathBuf, format: u32 },
}

fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "; what was saved is unharmed, so make room and start again"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "; the store is read-only, so make it writable or name another with --store"
        }
        _ => "",
    }
}

impl StoreError {
    pub fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    pub fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }

    pub fn damaged(path: &Path, cause: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }
}
