//! The three shapes of file in a store: a JSON object, lines of JSON, and a sealed binary file.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::hold::Hold;
use super::{FORMAT, StoreError, lookup, process};
use crate::{codec, whole};

/// When a file's bytes must reach the disk. Killing the process loses nothing either way; only a
/// power cut tells the two apart, and waiting for the disk would outlast most short runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    Now,
    Later,
}

/// How a file is written.
pub struct Writing<'a> {
    pub flush: Flush,
    /// The file is replaced only if this still stands.
    pub hold: Option<&'a Hold>,
}

impl From<Flush> for Writing<'_> {
    fn from(flush: Flush) -> Self {
        Self { flush, hold: None }
    }
}

/// Writes a draft and renames it, so a reader sees the old file or the new, never a part. Each writer has its
/// own draft, since several may make the same derived file at once.
pub fn replace<'a>(path: &Path, parts: &[&[u8]], how: impl Into<Writing<'a>>) -> Result<(), StoreError> {
    let Writing { flush, hold } = how.into();
    let draft = path.with_added_extension(format!("{}.draft", process::unique_id()));
    let write = || {
        let mut file = File::create(&draft)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        if flush == Flush::Now { whole::sync(&file) } else { Ok(()) }
    };
    write()
        .map_err(StoreError::writing(path))
        .and_then(|()| hold.map_or(Ok(()), Hold::check))
        .and_then(|()| fs::rename(&draft, path).map_err(StoreError::writing(path)))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    value: &'a T,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

/// The field of a JSON file that holds the hash of the others. The oldest stores have none.
const CHECKSUM: &str = "checksum";

/// The hash of the fields without spacing, so that it holds however the file is indented.
fn checksum(fields: &Map<String, Value>) -> Result<String, serde_json::Error> {
    Ok(blake3::hash(&serde_json::to_vec(fields)?).to_string())
}

fn with_checksum(value: &impl Serialize) -> Result<Vec<u8>, serde_json::Error> {
    // By way of text, so that the hash is of the numbers as a reader will have them.
    let mut fields = serde_json::from_slice(&serde_json::to_vec(&Versioned { format: FORMAT, value })?)?;
    let hash = checksum(&fields)?;
    fields.insert(CHECKSUM.to_owned(), hash.into());
    serde_json::to_vec_pretty(&fields)
}

fn check_format(path: &Path, format: u32) -> Result<(), StoreError> {
    if format > FORMAT { Err(StoreError::Newer { path: path.to_owned(), format }) } else { Ok(()) }
}

pub fn write_json<'a>(path: &Path, value: &impl Serialize, how: impl Into<Writing<'a>>) -> Result<(), StoreError> {
    let text = with_checksum(value);
    replace(path, &[&text.map_err(|error| StoreError::writing(path)(error.into()))?, b"\n"], how)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    let Some(bytes) = lookup::read(path)? else { return Ok(None) };
    let damaged = |error| StoreError::damaged(path, error);
    check_format(path, serde_json::from_slice::<Version>(&bytes).map_err(damaged)?.format)?;
    let mut fields: Map<String, Value> = serde_json::from_slice(&bytes).map_err(damaged)?;
    if let Some(written) = fields.shift_remove(CHECKSUM)
        && written != checksum(&fields).map_err(damaged)?
    {
        return Err(StoreError::damaged(path, "its checksum does not match"));
    }
    serde_json::from_slice(&bytes).map_err(damaged)
}

pub fn push_line(lines: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(&mut *lines, value).expect("plain data always encodes into memory");
    lines.push(b'\n');
}

/// Follows a file of JSON lines as it grows.
#[derive(Clone, Debug, Default)]
pub struct Tail {
    /// Where the last whole line that was read starts, and that line.
    offset: u64,
    last: Vec<u8>,
}

/// The whole lines that a file has gained.
pub struct Gained<T> {
    /// The file was cut back, so these are all of its lines.
    pub from_start: bool,
    pub entries: Vec<T>,
    pub unreadable: usize,
}

impl Tail {
    pub fn read<T: DeserializeOwned>(&mut self, file: &mut File) -> io::Result<Gained<T>> {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(self.offset))?;
        file.read_to_end(&mut bytes)?;
        let Some(new) = bytes.strip_prefix(self.last.as_slice()) else {
            *self = Self::default();
            return Ok(Gained { from_start: true, ..self.read(file)? });
        };
        let mut gained = Gained { from_start: false, entries: Vec::new(), unreadable: 0 };
        for line in new.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            self.offset += self.last.len() as u64;
            line.clone_into(&mut self.last);
            match serde_json::from_slice(line) {
                Ok(entry) => gained.entries.push(entry),
                Err(_) => gained.unreadable += 1,
            }
        }
        Ok(gained)
    }
}

const MAGIC: &[u8; 8] = b"translab";

/// The start of a sealed file: `MAGIC`, a BLAKE3 hash of all that follows it, and the format.
const PREFACE: usize = MAGIC.len() + blake3::OUT_LEN + size_of::<u32>();

/// What goes before a body of raw bytes in a sealed file: the preface, and a MessagePack header.
pub fn seal(header: &impl Serialize, body: &[u8]) -> Vec<u8> {
    let format = FORMAT.to_le_bytes();
    let header = codec::encode(header);
    let hash = blake3::Hasher::new().update(&format).update(&header).update(body).finalize();
    [&MAGIC[..], hash.as_bytes(), &format, &header].concat()
}

pub fn write_sealed<'a>(
    path: &Path,
    header: &impl Serialize,
    body: &[u8],
    how: impl Into<Writing<'a>>,
) -> Result<(), StoreError> {
    replace(path, &[&seal(header, body), body], how)
}

pub fn read_sealed<T: DeserializeOwned>(path: &Path) -> Result<Option<(T, Vec<u8>)>, StoreError> {
    let Some(mut bytes) = lookup::read(path)? else { return Ok(None) };
    let sealed = bytes.strip_prefix(MAGIC).and_then(|rest| rest.split_first_chunk::<{ blake3::OUT_LEN }>());
    let intact = sealed.filter(|(hash, rest)| blake3::hash(rest) == **hash);
    let Some((format, rest)) = intact.and_then(|(_, rest)| rest.split_first_chunk()) else {
        return Err(StoreError::damaged(path, "its checksum does not match"));
    };
    check_format(path, u32::from_le_bytes(*format))?;
    let (header, body) = codec::decode_front(rest).map_err(|error| StoreError::damaged(path, error))?;
    bytes.drain(..bytes.len() - body.len());
    Ok(Some((header, bytes)))
}

pub fn is_sealed(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *MAGIC
}

/// A sealed file's header without reading its body, and so unchecked: good for display alone.
pub fn peek_sealed<T: DeserializeOwned>(path: &Path) -> Option<T> {
    const LONGEST_HEADER: u64 = 1 << 16;
    let mut start = Vec::new();
    lookup::open(path).ok()??.take(LONGEST_HEADER).read_to_end(&mut start).ok()?;
    codec::decode(start.get(PREFACE..)?).ok()
}
