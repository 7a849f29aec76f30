//! Reading the user's files, and remembering which were read so that edits can be noticed.

use std::any::Any;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use encoding_rs::{DecoderResult, Encoding};
use flate2::bufread::GzDecoder;
use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::{container, text};

/// The largest file that is read.
pub const MAX_FILE_BYTES: u64 = 1_000_000_000;
const GZIP_START: &[u8] = &[0x1f, 0x8b];

/// Every file read for one scenario, each read once.
#[derive(Debug, Default)]
pub struct Files {
    read: BTreeMap<PathBuf, Arc<File>>,
    stamps: Stamps,
    derived: HashMap<blake3::Hash, Arc<dyn Any + Send + Sync>>,
    /// A folder in which what is slow to work out may be kept for later commands.
    pub cache: Option<PathBuf>,
}

/// A file's bytes at the moment it was read, unpacked if they were gzip.
#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub digest: blake3::Hash,
}

/// How some files looked, missing ones included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stamps {
    few: BTreeMap<PathBuf, Option<Stamp>>,
    /// Those to look at next come first.
    many: VecDeque<(PathBuf, Option<Stamp>)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// Editors save by renaming, which may change nothing else.
    inode: u64,
    bytes: u64,
    /// Seconds and nanoseconds.
    modified: [i64; 2],
    changed: [i64; 2],
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        let modified = [file.mtime(), file.mtime_nsec()];
        Some(Self { inode: file.ino(), bytes: file.len(), modified, changed: [file.ctime(), file.ctime_nsec()] })
    }

    /// Whether the file system's clock has ticked since the last change, so that the next will give another stamp.
    pub fn is_settled(&self) -> bool {
        let [seconds, nanoseconds] = self.changed;
        let tick = if nanoseconds == 0 { Duration::from_secs(2) } else { Duration::from_millis(20) };
        let changed = Duration::new(seconds.max(0) as u64, nanoseconds as u32);
        UNIX_EPOCH.elapsed().is_ok_and(|now| now.saturating_sub(changed) > tick)
    }
}

impl Stamps {
    /// The files that are no longer as they were. Of those that are watched as many, each call looks at the next few.
    pub fn changed(&mut self) -> impl Iterator<Item = &Path> {
        const AT_ONCE: usize = 100;
        let count = self.many.len().min(AT_ONCE);
        self.many.rotate_left(count);
        let turn = self.many.iter().rev().take(count).map(|(path, then)| (path, then));
        self.few.iter().chain(turn).filter(|(path, then)| Stamp::of(path) != **then).map(|(path, _)| path.as_path())
    }
}

impl Files {
    pub fn read(&mut self, path: &Path) -> Result<Arc<File>, Fault> {
        if let Some(file) = self.read.get(path) {
            return Ok(file.clone());
        }
        self.watch(path);
        let file = Arc::new(File::read(path)?);
        self.read.insert(path.to_owned(), file.clone());
        Ok(file)
    }

    /// Notices from now on if the file changes or appears, without reading it.
    pub fn watch(&mut self, path: &Path) {
        self.stamps.few.entry(path.to_owned()).or_insert_with(|| Stamp::of(path));
    }

    /// As [`Self::watch`], for files that may be too many to look at all at once.
    pub fn watch_many(&mut self, stamps: Vec<(PathBuf, Option<Stamp>)>) {
        self.stamps.many.extend(stamps);
    }

    /// What `make` gave the first time it was asked for under this key, so that a plan which builds one
    /// task many times parses its files once.
    pub fn derive<T: Any + Send + Sync>(
        &mut self,
        key: blake3::Hash,
        make: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<Arc<T>, Fault> {
        if let Some(known) = self.derived.get(&key).and_then(|known| known.clone().downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make(self)?);
        self.derived.insert(key, made.clone());
        Ok(made)
    }

    pub fn stamps(&self) -> &Stamps {
        &self.stamps
    }
}

/// The settings in `file`, or else in the user's own file of that `name`, or else the defaults.
pub fn settings<T: serde::de::DeserializeOwned + Default>(file: Option<&Path>, name: &str) -> Result<T, Fault> {
    let named = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = named.or_else(|| Some(std::env::home_dir()?.join(".config")));
    let own = folder.map(|folder| folder.join("translab").join(name)).filter(|path| path.exists());
    let Some(path) = file.or(own.as_deref()) else { return Ok(T::default()) };
    let text = File::read(path)?.text(encoding_rs::UTF_8)?;
    toml::from_str(&text).map_err(|error| {
        let line = text::line_at(&text, error.span().map_or(0, |span| span.start));
        Fault::new(error.message()).at_line(path, line, text.lines().nth(line - 1).unwrap_or_default())
    })
}

fn unreadable(path: &Path, error: io::Error) -> Fault {
    let name = path.display();
    match error.kind() {
        io::ErrorKind::NotFound => Fault::new(format!("the file `{name}` does not exist"))
            .help("check its spelling; a path in a scenario is relative to the file that names it"),
        _ => Fault::new(format!("cannot read `{name}`: {error}")),
    }
}

/// An ordinary file, with its size in bytes.
pub fn open(path: &Path) -> Result<(std::fs::File, u64), Fault> {
    let unreadable = |error| unreadable(path, error);
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(Fault::new(format!("`{}` is not an ordinary file", path.display()))
            .help("name a file, not a folder, pipe or device"));
    }
    Ok((std::fs::File::open(path).map_err(unreadable)?, metadata.len()))
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let name = path.display();
        let unreadable = |error| unreadable(path, error);
        let (mut file, size) = open(path)?;
        if size > MAX_FILE_BYTES {
            let [size, limit] = [size, MAX_FILE_BYTES].map(text::bytes);
            return Err(Fault::new(format!("`{name}` holds {size}, past the limit of {limit} for a file")));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.read_to_end(&mut bytes).map_err(unreadable)?;
        let digest = blake3::hash(&bytes);
        if bytes.starts_with(GZIP_START) {
            bytes = unpack(&bytes).map_err(unreadable)?;
            if bytes.len() as u64 > MAX_FILE_BYTES {
                let limit = text::bytes(MAX_FILE_BYTES);
                return Err(Fault::new(format!("`{name}` unpacks to more than the limit of {limit} for a file")));
            }
        }
        Ok(Self { path: path.to_owned(), digest, bytes })
    }

    /// The text, in `encoding` unless a byte-order mark says otherwise, with every line end as `\n`.
    pub fn text(&self, encoding: &'static Encoding) -> Result<String, Fault> {
        Ok(self.decode(encoding, "save it as UTF-8")?.0)
    }

    /// The same, and the first line that had a carriage return inside it. `advice` is for another encoding.
    pub fn decode(&self, encoding: &'static Encoding, advice: &str) -> Result<(String, Option<usize>), Fault> {
        container::refuse_binary(&self.path, &self.bytes)?;
        let mut decoder = encoding.new_decoder();
        let room = decoder.max_utf8_buffer_length_without_replacement(self.bytes.len());
        let mut text = String::with_capacity(room.unwrap_or_default());
        let (result, _) = decoder.decode_to_string_without_replacement(&self.bytes, &mut text, true);
        let stray_return = end_lines(&mut text);
        if result == DecoderResult::InputEmpty {
            return Ok((text, stray_return));
        }
        let line = text.split('\n').count();
        let start = text.rsplit('\n').next().unwrap_or_default();
        Err(Fault::new(format!("`{}` is not {} at line {line}", self.path.display(), decoder.encoding().name()))
            .at_line(&self.path, line, &format!("{start}\u{fffd}"))
            .help(advice))
    }
}

/// Up to a byte past the limit. As for `zcat`, zeros may follow the last member: tapes and some servers pad with them.
fn unpack(mut packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while packed.iter().any(|&byte| byte != 0) && bytes.len() as u64 <= MAX_FILE_BYTES {
        GzDecoder::new(&mut packed).take(MAX_FILE_BYTES + 1 - bytes.len() as u64).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Lone carriage returns end lines only if they end most. Otherwise they have strayed into the lines, and become spaces;
/// it then returns the first line that one would have split.
fn end_lines(text: &mut String) -> Option<usize> {
    if !text.contains('\r') {
        return None;
    }
    *text = text.replace("\r\n", "\n");
    // `paste` leaves the line end of each file before a tab.
    let lone = text.matches('\r').count() - text.matches("\r\t").count();
    if lone >= text.matches('\n').count() {
        *text = text.replace('\r', "\n");
        return None;
    }
    let line = text.lines().position(|line| line.split('\t').any(|field| field.trim().contains('\r')));
    *text = text.replace('\r', " ");
    line.map(|line| line + 1)
}
