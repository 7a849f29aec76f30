//! Writing users' files whole or not at all, so that a full disk leaves no stub and harms no earlier file.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::io::Errno;
use tempfile::NamedTempFile;

/// Whether an error says only that the file system has no such operation.
fn is_unsupported(error: &io::Error) -> bool {
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::INVAL];
    Errno::from_io_error(error).is_some_and(|errno| refusals.contains(&errno))
}

/// Waits until a file is on the disk, as far as its file system can tell. On macOS `sync_all` asks for `F_FULLFSYNC`,
/// which SMB lacks, though it has `fsync`.
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
        .or_else(|error| if is_unsupported(&error) { Ok(rustix::fs::fsync(file)?) } else { Err(error) })
        .or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // These errors would name the draft, which means nothing to the user.
    let unnamed = |error: io::Error| io::Error::from(error.kind());
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder).map_err(unnamed)?;
    draft.as_file().write_all(bytes)?;
    sync(draft.as_file())?;
    Ok(draft)
}

/// Fails with [`ErrorKind::AlreadyExists`] if there is such a file.
pub fn create(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    match draft(path, contents.as_ref())?.persist_noclobber(path) {
        Ok(_) => Ok(()),
        // SMB may have neither an exclusive rename nor links, so there the name is taken first.
        Err(refused) if is_unsupported(&refused.error) => {
            File::create_new(path)?;
            refused
                .file
                .persist(path)
                .map(drop)
                .map_err(|failed| failed.error)
                .inspect_err(|_| drop(fs::remove_file(path)))
        }
        Err(refused) => Err(refused.error),
    }
}

/// An existing file keeps its permissions, and a symbolic link its target.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let old = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return create(path, contents),
        old => old?,
    };
    if !old.is_file() {
        // Such as /dev/stdout.
        return fs::write(path, contents);
    }
    if old.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let path = path.canonicalize()?;
    let draft = draft(&path, contents.as_ref())?;
    draft.as_file().set_permissions(old.permissions())?;
    draft.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_cannot_be_synced_is_no_error_but_a_full_disk_is() {
        let (_reader, writer) = io::pipe().unwrap();
        let pipe = File::from(std::os::fd::OwnedFd::from(writer));
        assert!(pipe.sync_all().is_err() && sync(&pipe).is_ok());
        let errors = [Errno::NOTSUP, Errno::NOSPC, Errno::IO];
        assert_eq!(errors.map(|errno| is_unsupported(&errno.into())), [true, false, false]);
    }
}
