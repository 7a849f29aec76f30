//! Writing users' files whole or not at all, so that a full disk leaves no stub and harms no earlier file.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

fn draft(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    // These errors would name the draft, which means nothing to the user.
    let unnamed = |error: io::Error| io::Error::from(error.kind());
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder).map_err(unnamed)?;
    draft.as_file().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Fails with [`ErrorKind::AlreadyExists`] if there is such a file.
pub fn create(path: &Path, text: &str) -> io::Result<()> {
    draft(path, text.as_bytes())?.persist_noclobber(path)?;
    Ok(())
}

/// An existing file keeps its permissions, and a symbolic link its target.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let old = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return create(path, text),
        old => old?,
    };
    if !old.is_file() {
        // Such as /dev/stdout.
        return fs::write(path, text);
    }
    if old.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let path = path.canonicalize()?;
    let draft = draft(&path, text.as_bytes())?;
    draft.as_file().set_permissions(old.permissions())?;
    draft.persist(path)?;
    Ok(())
}
