//! Which files outside the store translab may replace: those that it wrote for the same purpose, and that nobody has
//! changed since.
//!
//! Such a file has a *stamp*, which is a hash of its purpose and its text. Any other file is left as it is, and the
//! write fails with [`ErrorKind::AlreadyExists`].

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::whole;

/// No figure or symbol table is larger, so a larger file is not even read.
const MAX_BYTES: u64 = 200_000_000;

fn stamp(purpose: &str, text: &str) -> String {
    let hash = blake3::Hasher::new().update(purpose.as_bytes()).update(&[0]).update(text.as_bytes()).finalize();
    format!("<!-- translab {} -->\n", &hash.to_hex()[..32])
}

/// An SVG document with its stamp as a last line.
pub fn stamped_svg(svg: &str, purpose: &str) -> String {
    svg.to_owned() + &stamp(purpose, svg)
}

pub fn write_svg(path: &Path, svg: &str, purpose: &str) -> io::Result<()> {
    replace(path, &stamped_svg(svg, purpose), |old| {
        let is_stamped = old.rfind("<!--").is_some_and(|end| old[end..] == stamp(purpose, &old[..end]));
        is_stamped || old == svg
    })
}

/// For a format that has no room for a stamp, which is therefore kept beside it, in `.NAME.translab`.
/// A pipe or a terminal is simply written to.
pub fn write_plain(path: &Path, text: &str, purpose: &str) -> io::Result<()> {
    if let Some(mut stream) = stream(path)? {
        return stream.write_all(text.as_bytes());
    }
    let stamped = |old: &str| fs::read_to_string(stamp_path(path)?).map(|found| found == stamp(purpose, old));
    replace(path, text, |old| old == text || stamped(old).unwrap_or(false))?;
    let is_stamp = |old: &str| old.starts_with("<!-- translab ");
    // The file itself is written. Without a stamp it is only safer from the next write.
    let _unstamped = replace(&stamp_path(path)?, &stamp(purpose, text), is_stamp);
    Ok(())
}

fn stamp_path(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    let mut name = OsString::from(".");
    name.extend([path.file_name().unwrap_or_default(), ".translab".as_ref()]);
    Ok(path.with_file_name(name))
}

/// What the path leads to, if that is a pipe, a terminal, or this process's own output. The shell may have sent the
/// output to a file, and replacing that would lose all that is printed.
fn stream(path: &Path) -> io::Result<Option<File>> {
    let Ok(found) = path.metadata() else { return Ok(None) };
    for output in [io::stdout().as_fd(), io::stderr().as_fd()] {
        let output = File::from(output.try_clone_to_owned()?);
        if output.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (found.dev(), found.ino())) {
            return Ok(Some(output));
        }
    }
    let is_stream = found.file_type().is_fifo() || found.file_type().is_char_device();
    is_stream.then(|| File::options().write(true).open(path)).transpose()
}

/// An empty file, as `mktemp` leaves, has nothing to lose. A symbolic link is judged by its target.
fn replace(path: &Path, text: &str, is_ours: impl Fn(&str) -> bool) -> io::Result<()> {
    let may_replace = |found: Metadata| {
        let is_readable = found.is_file() && found.len() <= MAX_BYTES;
        is_readable && fs::read_to_string(path).is_ok_and(|old| old.is_empty() || is_ours(&old))
    };
    match path.metadata().map(may_replace) {
        Ok(true) => whole::write(path, text),
        Ok(false) => Err(ErrorKind::AlreadyExists.into()),
        Err(error) if error.kind() == ErrorKind::NotFound => whole::create(path, text),
        Err(error) => Err(error),
    }
}
