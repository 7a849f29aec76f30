//! Asking for training, and starting and stopping the processes that do it.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};

use super::{RunnerError, Shard};
use crate::scenario::{Plan, Request, Run, Source};
use crate::store::{Ask, Asked, ProcessState, Store, StoreError, Watch, Worker, WorkerInfo};

const POLL: Duration = Duration::from_millis(20);

/// This very program. Once `cargo install` has replaced its file, only the kernel still has it; and
/// the new one might give the runs other names.
fn this_program() -> io::Result<Command> {
    let path = std::env::current_exe()?;
    let mut command = Command::new(if path.exists() { path } else { "/proc/self/exe".into() });
    command.arg0(std::env::args_os().next().unwrap_or_default());
    Ok(command)
}

/// Starts a background worker, which leaves the terminal's session at once.
pub fn spawn(request: &Request, store: &Store, jobs: Option<usize>, shard: Option<Shard>) -> io::Result<Child> {
    let mut command = this_program()?;
    command.args(["run", "--background"]);
    command.args(jobs.map(|jobs| format!("--jobs={jobs}")));
    command.args(shard.map(|Shard { index, count }| format!("--shard={index}/{count}")));
    command.args(arguments(request, store)?);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()
}

/// The arguments that name this request and store to another translab process.
pub fn arguments(request: &Request, store: &Store) -> io::Result<Vec<OsString>> {
    let mut arguments = vec!["--store".into(), std::path::absolute(store.root())?.into()];
    arguments.extend(request.set.iter().map(|set| format!("--set={set}").into()));
    arguments.extend(request.only.iter().map(|only| format!("--only={only}").into()));
    arguments.push(match &request.source {
        Source::File(path) => std::path::absolute(path)?.into(),
        Source::BuiltIn(name) => name.into(),
    });
    Ok(arguments)
}

/// Why a worker exited with this status, in its own words if it left any.
pub fn complaint(child: &mut Child, status: ExitStatus) -> RunnerError {
    let mut said = Vec::new();
    if let Some(Err(error)) = child.stderr.take().map(|mut pipe| pipe.read_to_end(&mut said)) {
        return error.into();
    }
    RunnerError::Worker(match String::from_utf8_lossy(&said).trim().trim_start_matches("error: ") {
        "" => format!("the worker was killed ({status}); its runs go on from their checkpoints"),
        words => words.to_owned(),
    })
}

/// Starts a worker and waits until it is at work. `None` if it has already done all there was.
pub fn detach(
    plan: &Plan,
    store: &Store,
    jobs: Option<usize>,
    shard: Option<Shard>,
) -> Result<Option<WorkerInfo>, RunnerError> {
    let mut watch = Watch::new(store.clone())?;
    let mut child = spawn(&plan.request, store, jobs, shard)?;
    loop {
        std::thread::sleep(POLL);
        watch.poll()?;
        let is_child = |worker: &&Worker| worker.info.pid == child.id() && worker.info.local_pid().is_some();
        if let Some(worker) = watch.workers().find(is_child) {
            return Ok(Some(worker.info.clone()));
        }
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(None),
            Some(status) => return Err(complaint(&mut child, status)),
            None => {}
        }
    }
}

/// Asks workers to save and exit. One that is suspended on this machine could not, so it is
/// continued; those are given back.
pub fn ask_to_stop<'a>(store: &Store, workers: &'a [WorkerInfo]) -> Result<Vec<&'a WorkerInfo>, StoreError> {
    if !workers.is_empty() {
        store.ask(Ask::Stop, workers.iter().map(|worker| worker.id.as_str()))?;
    }
    let is_continued = |worker: &&WorkerInfo| {
        worker.process_state() == Some(ProcessState::Suspended)
            && worker.local_pid().is_some_and(|pid| kill_process(pid, Signal::CONT).is_ok())
    };
    Ok(workers.iter().filter(is_continued).collect())
}

/// Waits for workers to end. Gives those still alive when patience does.
pub fn wait_for(watch: &mut Watch, workers: &[WorkerInfo], patience: Duration) -> Result<Vec<WorkerInfo>, StoreError> {
    let start = Instant::now();
    loop {
        watch.poll()?;
        let alive: Vec<_> = watch.workers().map(|worker| &worker.info).filter(|info| workers.contains(info)).collect();
        if alive.is_empty() || start.elapsed() >= patience {
            return Ok(alive.into_iter().cloned().collect());
        }
        std::thread::sleep(POLL);
    }
}

/// Asking for runs by command lifts their pauses and, if `fresh`, has them trained again.
pub fn request_training(store: &Store, runs: &[Arc<Run>], fresh: bool) -> Result<(), StoreError> {
    let restarts = if fresh { Restarts::of(store, runs)? } else { Restarts::default() };
    restarts.ask_finished(store)?;
    restarts.confirm(store, runs)
}

/// The runs that `--fresh` asks to have trained again.
#[derive(Debug, Default)]
pub struct Restarts<'a> {
    finished: Vec<&'a Run>,
    unfinished: Vec<&'a Run>,
}

impl<'a> Restarts<'a> {
    /// A run that is already being trained again goes on with that.
    pub fn of(store: &Store, runs: &'a [Arc<Run>]) -> Result<Self, StoreError> {
        let started = store.started_runs()?;
        let requests = store.requests()?;
        let mut restarts = Self::default();
        for run in runs.iter().filter(|run| run.places.iter().any(|place| started.contains(&place.name))) {
            let standing = store.locate_among(run, &started)?;
            let contents = standing.home.contents()?;
            let is_being_replaced = if standing.is_superseded {
                !store.todays_location(run).home.workplace()?.contents()?.has_result
            } else {
                contents.has_replacement
            };
            if is_being_replaced || requests.has(Ask::Restart, &run.name.0) && standing.heeds_restart(run) {
                continue;
            }
            if contents.has_result { &mut restarts.finished } else { &mut restarts.unfinished }.push(&**run);
        }
        Ok(restarts)
    }

    /// Asks for the finished runs, which loses nothing. This must come before a worker starts, or it finds no work.
    pub fn ask_finished(&self, store: &Store) -> Result<Asked, StoreError> {
        store.ask_restart(&self.finished)
    }

    /// Lifts pauses, and asks for the unfinished runs. That gives up their checkpoints, so a worker must be sure to come.
    pub fn confirm(&self, store: &Store, runs: &[Arc<Run>]) -> Result<(), StoreError> {
        let requests = store.requests()?;
        for run in runs.iter().filter(|run| requests.has(Ask::Pause, &run.name.0)) {
            store.withdraw(Ask::Pause, &run.name.0)?;
        }
        store.ask_restart(&self.unfinished).map(drop)
    }
}
