//! What a worker says of itself in its journal.

use std::collections::BTreeMap;

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::process::{ProcessState, host, now, pid_space, unique_id};
use super::{FORMAT, Live};
use crate::scenario::{Request, RunName};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerInfo {
    pub format: u32,
    /// Sorts by the time the worker started.
    pub id: String,
    pub host: String,
    pub pid: u32,
    /// Tells apart machines and containers that have one host name.
    #[serde(default)]
    pub pid_space: Option<String>,
    pub started: f64,
    pub jobs: usize,
    pub role: Role,
    /// As [`Store::identity`](super::Store::identity) gives it.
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
pub struct Published {
    pub runs: BTreeMap<RunName, Live>,
}

impl WorkerInfo {
    /// This process, asked for nothing in particular.
    pub fn new(scenario: String, role: Role, jobs: usize) -> Self {
        let variable = |name| std::env::var(name).ok();
        let array_task = variable("SLURM_ARRAY_JOB_ID").zip(variable("SLURM_ARRAY_TASK_ID"));
        Self {
            format: FORMAT,
            id: unique_id(),
            host: host(),
            pid: std::process::id(),
            pid_space: pid_space(),
            started: now(),
            jobs,
            role,
            scenario,
            set: Vec::new(),
            only: Vec::new(),
            shard: None,
            slurm_job: array_task.map(|(job, task)| format!("{job}_{task}")).or_else(|| variable("SLURM_JOB_ID")),
        }
    }

    /// Its process, if that is on this machine.
    pub fn local_pid(&self) -> Option<Pid> {
        let is_here = self.host == host() && (self.pid_space.is_none() || self.pid_space == pid_space());
        i32::try_from(self.pid).ok().and_then(Pid::from_raw).filter(|_| is_here)
    }

    /// `None` on another machine.
    pub fn process_state(&self) -> Option<ProcessState> {
        self.local_pid().map(ProcessState::of)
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
