//! A worker's journal: who it is, which runs it wants, and which it holds. It is locked for as long
//! as the worker lives. Journals only tell a viewer where to look; the truth is in the runs' folders.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::file::{self, Flush, Tail};
use super::process::{host, unique_id};
use super::{Ask, FORMAT, Live, Store, StoreError, now};
use crate::scenario::{Request, RunName};

/// How long a dead worker's journal is kept for viewers to read to its end.
const KEEP: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerInfo {
    pub format: u32,
    /// Sorts by the time the worker started.
    pub id: String,
    pub host: String,
    pub pid: u32,
    pub started: f64,
    pub jobs: usize,
    pub role: Role,
    /// As [`Store::identity`] gives it.
    pub scenario: String,
    pub set: Vec<String>,
    pub only: Vec<String>,
    /// Its share, counted from 1, and the number of shares.
    pub shard: Option<(usize, usize)>,
    pub slurm_job: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// `translab run`, which keeps to the plan it started with.
    Foreground,
    /// Started by the lab or by `--detach`; an open lab has it follow edits.
    Background,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Worker(WorkerInfo),
    /// Every run of its plan, replacing any earlier list.
    Wants(Vec<RunName>),
    Claimed(RunName),
    Released(RunName),
    Ended(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// Nothing was left to train but paused runs.
    Finished,
    /// By a request or a signal.
    Stopped,
    Failed(String),
    /// It left no last word.
    Killed,
}

#[derive(Default, Serialize, Deserialize)]
struct Published {
    runs: BTreeMap<RunName, Live>,
}

impl WorkerInfo {
    /// This process.
    pub fn new(store: &Store, request: &Request, role: Role, jobs: usize, shard: Option<(usize, usize)>) -> Self {
        let variable = |name| std::env::var(name).ok();
        let array_task = variable("SLURM_ARRAY_JOB_ID").zip(variable("SLURM_ARRAY_TASK_ID"));
        Self {
            format: FORMAT,
            id: unique_id(),
            host: host(),
            pid: std::process::id(),
            started: now(),
            jobs,
            role,
            scenario: store.identity(&request.source),
            set: request.set.clone(),
            only: request.only.clone(),
            shard,
            slurm_job: array_task.map(|(job, task)| format!("{job}_{task}")).or_else(|| variable("SLURM_JOB_ID")),
        }
    }

    /// Whether it is the background worker of exactly this request.
    pub fn follows(&self, identity: &str, request: &Request) -> bool {
        (self.role, self.shard) == (Role::Background, None)
            && (self.scenario.as_str(), &self.set, &self.only) == (identity, &request.set, &request.only)
    }
}

/// "pid 4711 on node3", or "Slurm job 81_2 on node3".
impl std::fmt::Display for WorkerInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let who = self.slurm_job.as_ref().map_or(format!("pid {}", self.pid), |job| format!("Slurm job {job}"));
        f.write_str(&crate::text::printable(&format!("{who} on {}", self.host)))
    }
}

fn live_path(journal: &Path) -> PathBuf {
    journal.with_extension("live.json")
}

/// The writing end.
#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: File,
}

impl Journal {
    pub fn create(store: &Store, info: &WorkerInfo, wants: Vec<RunName>) -> Result<Self, StoreError> {
        store.prepare()?;
        store.forget_dead_workers();
        // It takes its name only once it is locked, lest a viewer take the worker for dead.
        let path = store.workers().join(format!("{}.jsonl", info.id));
        let draft = path.with_extension("draft");
        let file = File::create(&draft).map_err(StoreError::writing(&draft))?;
        file.lock().map_err(|source| StoreError::Lock { path: draft.clone(), source })?;
        let mut journal = Self { path, file };
        let begun =
            [Entry::Worker(info.clone()), Entry::Wants(wants)].iter().try_for_each(|entry| journal.write(entry));
        begun
            .and_then(|()| fs::rename(&draft, &journal.path).map_err(StoreError::writing(&journal.path)))
            .inspect_err(|_| drop(fs::remove_file(&draft)))?;
        Ok(journal)
    }

    pub fn write(&mut self, entry: &Entry) -> Result<(), StoreError> {
        let mut line = Vec::new();
        file::push_line(&mut line, entry);
        self.file.write_all(&line).map_err(StoreError::writing(&self.path))
    }

    /// Shows viewers how far the runs in hand are.
    pub fn publish(&self, runs: BTreeMap<RunName, Live>) -> Result<(), StoreError> {
        file::write_json(&live_path(&self.path), &Published { runs }, Flush::Later)
    }

    pub fn end(mut self, ending: Ending) -> Result<(), StoreError> {
        file::remove(&live_path(&self.path))?;
        self.write(&Entry::Ended(ending))
    }
}

/// A worker, as its journal shows it.
#[derive(Debug)]
pub struct Worker {
    pub info: WorkerInfo,
    pub wants: HashSet<RunName>,
    pub holds: HashSet<RunName>,
    pub live: BTreeMap<RunName, Live>,
    /// `None` while it lives.
    pub ending: Option<Ending>,
    path: PathBuf,
    tail: Tail,
}

fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

impl Worker {
    /// `None` for a file that is no journal.
    pub(super) fn open(path: PathBuf) -> Option<Self> {
        let first = std::io::BufRead::lines(std::io::BufReader::new(File::open(&path).ok()?)).next()?.ok()?;
        let Entry::Worker(info) = serde_json::from_str(&first).ok()? else { return None };
        let (wants, holds, live, tail) = Default::default();
        Some(Self { info, wants, holds, live, ending: None, path, tail })
    }

    /// Reads on, and gives the runs whose state may have changed.
    pub(super) fn update(&mut self) -> Vec<RunName> {
        // Opened anew each time, which is when NFS looks for changes. The lock is tried before the
        // reading, so that a dead worker's last words are not missed.
        let mut file = File::open(&self.path).ok();
        let is_alive = file.as_ref().is_some_and(is_locked);
        let gained = file.as_mut().and_then(|file| self.tail.read(file).ok());
        let mut touched = Vec::new();
        for entry in gained.into_iter().flat_map(|gained| gained.entries) {
            match entry {
                Entry::Worker(_) => {}
                Entry::Wants(names) => self.wants = names.into_iter().collect(),
                Entry::Claimed(name) => {
                    self.holds.insert(name.clone());
                    touched.push(name);
                }
                Entry::Released(name) => {
                    self.holds.remove(&name);
                    touched.push(name);
                }
                Entry::Ended(ending) => self.ending = Some(ending),
            }
        }
        if !is_alive {
            self.ending.get_or_insert(Ending::Killed);
        }
        if self.ending.is_some() {
            touched.extend(self.holds.drain());
            (self.wants, self.live) = Default::default();
        } else if let Ok(Some(Published { runs })) = file::read_json(&live_path(&self.path)) {
            self.live = runs;
        }
        touched
    }
}

impl Store {
    pub(super) fn journals(&self) -> Result<Vec<PathBuf>, StoreError> {
        let names = file::list(&self.workers())?.into_iter().filter(|name| name.ends_with(".jsonl"));
        Ok(names.map(|name| self.workers().join(name)).collect())
    }

    /// Tidies up; what cannot be removed does no harm.
    fn forget_dead_workers(&self) {
        for path in self.journals().unwrap_or_default() {
            let is_old = |file: &File| {
                file.metadata()
                    .and_then(|data| data.modified())
                    .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEEP))
            };
            if File::open(&path).is_ok_and(|file| is_old(&file) && !is_locked(&file)) {
                let id = path.file_stem().unwrap_or_default().to_string_lossy();
                let _ = (self.withdraw(Ask::Stop, &id), self.withdraw(Ask::Replan, &id));
                let _ = (fs::remove_file(live_path(&path)), fs::remove_file(&path));
            }
        }
    }
}
