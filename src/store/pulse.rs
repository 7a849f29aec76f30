//! Telling whether a worker lives, from any machine.
//!
//! A worker holds an `fcntl` lock on a file of its own, which NFS, GPFS and Lustre show to every node.
//! Some mounts keep all locks to one node, and NFSv3 keeps those of a dead node for ever, so the worker
//! also touches that file every few seconds. The file stays empty: on SMB nobody else could read it.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, fcntl_getlk};

use super::{ProcessState, StoreError, WorkerInfo, lookup, process};

const BEAT_EVERY: Duration = Duration::from_secs(2);
/// A worker whose lock cannot be seen is dead after this much silence.
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// A lock that can be seen earns more patience, for a stalled server or a clock that is off.
const LONGEST_LOCKED_SILENCE: Duration = Duration::from_secs(600);
/// Set aside at the start, since a full disk would leave no room to say that it is full.
const ROOM_FOR_LAST_WORDS: usize = 1_024;

/// The files of one worker.
#[derive(Clone, Debug)]
pub struct WorkerFiles {
    pub journal: PathBuf,
    pub live: PathBuf,
    pub lock: PathBuf,
    /// Why it failed.
    pub last_words: PathBuf,
}

impl WorkerFiles {
    pub fn of(folder: &Path, id: &str) -> Self {
        let named = |extension| folder.join(format!("{id}.{extension}"));
        Self { journal: named("jsonl"), live: named("live.json"), lock: named("lock"), last_words: named("error") }
    }

    /// How long ago the worker last wrote. Each file is opened, which is when NFS looks for changes.
    pub fn silence(&self) -> Result<Duration, StoreError> {
        let mut silence = Duration::MAX;
        for path in [&self.lock, &self.live, &self.journal] {
            if let Some(file) = lookup::open(path)? {
                let written = file.metadata().and_then(|data| data.modified()).map_err(StoreError::reading(path))?;
                silence = silence.min(written.elapsed().unwrap_or(Duration::ZERO));
            }
        }
        Ok(silence)
    }

    pub fn last_words(&self) -> Result<Option<String>, StoreError> {
        let bytes = lookup::read(&self.last_words)?.unwrap_or_default();
        Ok(Some(String::from_utf8_lossy(&bytes).trim().to_owned()).filter(|words| !words.is_empty()))
    }

    /// A file system that cannot test a lock shows none.
    fn is_locked(&self) -> Result<bool, StoreError> {
        let is_locked = |file: File| matches!(fcntl_getlk(&file, &FlockType::ReadLock.into()), Ok(Some(_)));
        Ok(lookup::open(&self.lock)?.is_some_and(is_locked))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pulse {
    Alive,
    /// Or so long silent that it is taken for dead. If it was only suspended, it finds its holds gone.
    Dead,
}

impl Pulse {
    pub fn of(files: &WorkerFiles, info: &WorkerInfo) -> Result<Self, StoreError> {
        // A process must not open its own lock file: closing it again would drop the lock.
        if process::is_own(&info.id) {
            return Ok(Self::Alive);
        }
        let lives = if files.is_locked()? {
            // The process is asked for last, since that costs most.
            files.silence()? <= LONGEST_LOCKED_SILENCE
                || info.process_state().is_some_and(|state| state != ProcessState::Gone)
        } else {
            info.process_state() != Some(ProcessState::Gone) && files.silence()? <= LONGEST_SILENCE
        };
        Ok(if lives { Self::Alive } else { Self::Dead })
    }
}

/// A worker's own end: the lock, and a thread that beats however busy the rest of it is.
#[derive(Debug)]
pub struct Heart {
    _lock: Arc<File>,
    last_words: File,
    _beats_until_dropped: Sender<()>,
}

impl Heart {
    pub fn start(WorkerFiles { lock: path, last_words: room, .. }: &WorkerFiles) -> Result<Self, StoreError> {
        let lock = File::create(path).map_err(StoreError::writing(path))?;
        fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive)
            .map_err(|errno| StoreError::Lock { path: path.to_owned(), source: errno.into() })?;
        let mut last_words = File::create(room).map_err(StoreError::writing(room))?;
        last_words.write_all(&[b' '; ROOM_FOR_LAST_WORDS]).map_err(StoreError::writing(room))?;
        let lock = Arc::new(lock);
        let touched = lock.clone();
        let (sender, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            while dropped.recv_timeout(BEAT_EVERY) == Err(RecvTimeoutError::Timeout) {
                // The next beat may get through, and the worker's own writes report a store in trouble.
                let _missed = touched.set_modified(SystemTime::now());
            }
        });
        Ok(Self { _lock: lock, last_words, _beats_until_dropped: sender })
    }

    pub fn leave_last_words(&self, words: &str) -> std::io::Result<()> {
        self.last_words.write_all_at(&words.as_bytes()[..words.len().min(ROOM_FOR_LAST_WORDS)], 0)
    }
}
