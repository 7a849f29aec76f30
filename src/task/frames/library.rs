//! The recordings that one table names, with a cache on disk so that each is read once.
//!
//! Every command loads the scenario, and a run's name depends on all its recordings. The cache has each file's hash
//! and frames beside its stamp, so a file that has not changed is not opened. It holds nothing that cannot be made
//! again: one that cannot be read or written only costs time.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::input::{Files, Stamp};
use crate::recording::{Frames, Recording, Signal};
use crate::task::limits::{MAX_FRAME_VALUES, at_most};
use crate::{codec, whole};

/// A part of each cache's name. Raise the number whenever a file would give other frames, or [`Entry`] changes.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " 1");
pub const CACHE_EXTENSION: &str = "frames";

pub struct Library {
    /// What the paths are relative to.
    folder: PathBuf,
    cache: Option<PathBuf>,
    /// By the path as it is written.
    known: BTreeMap<String, (Stamp, Arc<Frames>)>,
    has_news: bool,
    /// The table's recordings so far, and how each file looked.
    pub named: HashMap<String, Recording>,
    stamps: Vec<(PathBuf, Option<Stamp>)>,
    /// That of the task's first recording.
    signal: Option<Signal>,
    values: usize,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    path: &'a str,
    stamp: Stamp,
    digest: [u8; blake3::OUT_LEN],
    signal: Signal,
    /// Little-endian.
    #[serde(borrow, with = "serde_bytes")]
    values: std::borrow::Cow<'a, [u8]>,
}

impl Library {
    /// `signal` is that of the task's other tables, if any has been read.
    pub fn open(table: &Path, signal: Option<Signal>, files: &Files) -> Self {
        let folder = table.parent().unwrap_or(table);
        let real = table.canonicalize().unwrap_or_else(|_| table.to_owned());
        let name = blake3::Hasher::new().update(VERSION.as_bytes()).update(real.as_os_str().as_bytes()).finalize();
        let cache = files.cache.as_ref().map(|cache| cache.join(format!("{}.{CACHE_EXTENSION}", &name.to_hex()[..20])));
        let known = cache.as_deref().and_then(load).unwrap_or_default();
        let (named, stamps) = Default::default();
        Self { folder: folder.to_owned(), cache, known, has_news: false, named, stamps, signal, values: 0 }
    }

    pub fn get(&mut self, written: &str) -> Result<Recording, Fault> {
        if let Some(recording) = self.named.get(written) {
            return Ok(recording.clone());
        }
        if written.is_empty() {
            return Err(Fault::new("this row names no recording"));
        }
        let path = self.folder.join(written);
        let stamp = Stamp::of(&path);
        self.stamps.push((path.clone(), stamp.clone()));
        let advise = |fault: Fault| match written {
            _ if stamp.is_some() => fault,
            _ if written.contains('\\') => fault.help("write `/` between the folders of a path, not `\\`"),
            _ if !written.contains(['.', '/']) => fault.help("if this row names the columns, say `header = true`"),
            _ => fault.help("check its spelling; the path of a recording is relative to the file that names it"),
        };
        let frames = match self.known.get(written).filter(|(then, _)| Some(then) == stamp.as_ref()) {
            Some((_, frames)) => frames.clone(),
            None => {
                let settled = stamp.clone().filter(Stamp::is_settled);
                let frames = Arc::new(super::read(&path).map_err(advise)?);
                self.has_news |= settled.is_some();
                self.known.extend(settled.map(|stamp| (written.to_owned(), (stamp, frames.clone()))));
                frames
            }
        };
        let signal = *self.signal.get_or_insert(frames.signal);
        super::expect_signal(written, &frames, signal, "the task's first recording holds")?;
        self.values += frames.values.len();
        at_most(self.values, MAX_FRAME_VALUES, "values in the frames of one table")?;
        let recording = Recording { path: written.into(), frames };
        self.named.insert(written.to_owned(), recording.clone());
        Ok(recording)
    }

    /// Keeps what was read, even if the table has a mistake further on, and has the files watched.
    pub fn close(mut self, files: &mut Files) {
        files.watch_many(self.stamps);
        let Some(cache) = self.cache.filter(|_| self.has_news) else { return };
        self.known.retain(|written, (then, _)| {
            self.named.contains_key(written) || Stamp::of(&self.folder.join(written)).as_ref() == Some(then)
        });
        let _ = save(&cache, &self.known);
    }
}

/// The entries, and then their checksum.
fn save(cache: &Path, known: &BTreeMap<String, (Stamp, Arc<Frames>)>) -> std::io::Result<()> {
    let mut bytes = Vec::new();
    for (path, (stamp, frames)) in known {
        let values = frames.values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let (digest, signal) = (frames.digest.into(), frames.signal);
        bytes.extend(codec::encode(&Entry { path, stamp: stamp.clone(), digest, signal, values }));
    }
    bytes.extend(blake3::hash(&bytes).as_bytes());
    cache.parent().map(std::fs::create_dir_all).transpose()?;
    whole::write(cache, bytes)
}

fn load(cache: &Path) -> Option<BTreeMap<String, (Stamp, Arc<Frames>)>> {
    let bytes = std::fs::read(cache).ok()?;
    let (mut rest, _) = bytes.split_last_chunk().filter(|(entries, sum)| blake3::hash(entries) == **sum)?;
    let entries = std::iter::from_fn(|| {
        let entry;
        (entry, rest) = codec::decode_front(rest).ok()?;
        Some(entry)
    });
    let known = entries.map(|Entry { path, stamp, digest, signal, values }| {
        let values = values.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        (path.to_owned(), (stamp, Arc::new(Frames { digest: digest.into(), signal, values })))
    });
    Some(known.collect())
}
