//! Submitting, counting and cancelling a scenario's jobs, and watching the queue without waiting for it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::command::{SlurmError, call, command, command_on};
use crate::runner::Elsewhere;
use crate::scenario::Source;
use crate::store::Store;

/// The states that a task never leaves. One that is COMPLETING may be on its way back to the queue.
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];
/// How long cancelled tasks may go on being listed as waiting or running.
const CANCELLING: Duration = Duration::from_secs(5);

/// The jobs of one scenario in one store. Slurm knows them by their name.
#[derive(Clone, Debug)]
pub struct Jobs {
    name: String,
    logs: PathBuf,
}

/// A task of an array that waits or runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Task {
    /// As in "81_2".
    pub id: String,
    state: String,
}

#[derive(Debug)]
pub struct Submitted {
    pub id: String,
    /// Where the job went to another cluster than the default one.
    pub cluster: Option<String>,
    /// What `sbatch` had to say besides.
    pub remarks: String,
}

/// Reads `squeue --format="%i %T"`, which also names each cluster on a line of its own.
fn unended(listing: &str) -> impl Iterator<Item = Task> {
    listing.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        let id = words.next().filter(|&id| id != "CLUSTER:")?.to_owned();
        let state = words.next().unwrap_or_default().to_owned();
        (!ENDED.contains(&state.as_str())).then_some(Task { id, state })
    })
}

impl Jobs {
    pub fn of(store: &Store, source: &Source) -> Self {
        let root = store.real_root();
        let digest = blake3::hash(format!("{}\n{}", root.display(), store.identity(source)).as_bytes());
        let name = format!("translab-{}", &digest.to_hex()[..8]);
        Self { name, logs: root.join("slurm") }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn logs(&self) -> &Path {
        &self.logs
    }

    /// Whether anything was ever submitted from this store. If not, Slurm is never called.
    pub fn may_exist(&self) -> bool {
        self.logs.is_dir()
    }

    /// The file that names, one on each line, the other clusters that these jobs were sent to.
    fn clusters_file(&self) -> PathBuf {
        self.logs.join(format!("{}.clusters", self.name))
    }

    fn unrecorded(&self, cause: io::Error) -> SlurmError {
        SlurmError::Records { path: self.logs.display().to_string(), cause: cause.to_string() }
    }

    /// `None` is the default cluster.
    fn clusters(&self) -> Result<BTreeSet<Option<String>>, SlurmError> {
        let named = match fs::read_to_string(self.clusters_file()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| self.unrecorded(error))?,
        };
        Ok(named.lines().map(|name| Some(name.to_owned())).chain([None]).collect())
    }

    /// `squeue` or `scancel`, for these jobs on one cluster.
    fn addressed(&self, program: &str, cluster: Option<&str>) -> Command {
        let mut command = command_on(program, cluster);
        command.arg(format!("--user={}", rustix::process::getuid().as_raw())).args(["--name", &self.name]);
        command
    }

    fn tasks_on(&self, cluster: Option<&str>) -> Result<Vec<Task>, SlurmError> {
        let mut squeue = self.addressed("squeue", cluster);
        squeue.args(["--noheader", "--array", "--all", "--states=all", "--format=%i %T"]);
        Ok(unended(&call(&mut squeue, "")?.out).collect())
    }

    /// The tasks that wait or run.
    pub fn tasks(&self) -> Result<BTreeSet<Task>, SlurmError> {
        let mut tasks = BTreeSet::new();
        if self.may_exist() {
            for cluster in self.clusters()? {
                tasks.extend(self.tasks_on(cluster.as_deref())?);
            }
        }
        Ok(tasks)
    }

    /// Slurm ends a running task with SIGTERM, on which a worker saves.
    pub fn cancel(&self) -> Result<(), SlurmError> {
        for cluster in self.clusters()? {
            let cluster = cluster.as_deref();
            let said = call(&mut self.addressed("scancel", cluster), "")?.err;
            // `scancel` can complain and still exit with 0, so only the queue tells what it has done.
            let start = Instant::now();
            while let Some(task) = self.tasks_on(cluster)?.into_iter().find(|task| task.state != "COMPLETING") {
                if start.elapsed() > CANCELLING {
                    let cause = format!("task {} is still in the queue. {said}", task.id);
                    return Err(SlurmError::failed("scancel", cause.trim_end()));
                }
                std::thread::sleep(CANCELLING / 10);
            }
        }
        Ok(())
    }

    pub fn submit(&self, options: &[String], script: &str) -> Result<Submitted, SlurmError> {
        fs::create_dir_all(&self.logs).map_err(|error| self.unrecorded(error))?;
        let mut sbatch = command("sbatch");
        // The script's options are given again as arguments, since SBATCH_* variables would win over its lines.
        sbatch.env_remove("SBATCH_ARRAY_INX").arg("--parsable").args(options);
        let printed = call(&mut sbatch, script)?;
        let last = printed.out.lines().last().unwrap_or_default();
        let (id, cluster) = last.split_once(';').map_or((last, None), |(id, cluster)| (id, Some(cluster.to_owned())));
        if id.parse::<u64>().is_err() {
            let cause = format!("it named no job. {} {}", printed.out, printed.err);
            return Err(SlurmError::failed("sbatch", cause.trim_end()));
        }
        Ok(Submitted { id: id.to_owned(), cluster, remarks: printed.err })
    }

    /// Keeps a job's cluster, without which it could not be found again.
    pub fn remember(&self, job: &Submitted) -> Result<(), SlurmError> {
        let Some(cluster) = &job.cluster else { return Ok(()) };
        let file = File::options().append(true).create(true).open(self.clusters_file());
        file.and_then(|mut file| writeln!(file, "{cluster}")).map_err(|error| self.unrecorded(error))
    }
}

const ASK_EVERY: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub struct Queued {
    known: Elsewhere,
    answered: Option<Instant>,
    asking: Option<JoinHandle<Result<usize, SlurmError>>>,
    is_failing: bool,
}

impl Queued {
    /// A failure is reported once. Until Slurm answers again, its tasks count as still queued.
    pub fn update(&mut self, jobs: Jobs) -> Result<Elsewhere, SlurmError> {
        if !jobs.may_exist() {
            *self = Self::default();
            return Ok(Elsewhere::Nothing);
        }
        if let Some(asking) = self.asking.take_if(|asking| asking.is_finished()) {
            self.answered = Some(Instant::now());
            self.take(asking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?;
        }
        if self.asking.is_none() && self.answered.is_none_or(|when| when.elapsed() > ASK_EVERY) {
            self.asking = Some(std::thread::spawn(move || Ok(jobs.tasks()?.len())));
        }
        Ok(self.known)
    }

    fn take(&mut self, answer: Result<usize, SlurmError>) -> Result<(), SlurmError> {
        let was_failing = std::mem::take(&mut self.is_failing);
        match answer {
            // A machine without Slurm is no login node, so it may train.
            Ok(0) | Err(SlurmError::Absent(_)) => self.known = Elsewhere::Nothing,
            Ok(_) => self.known = Elsewhere::Queued,
            Err(error) => {
                self.is_failing = true;
                if self.known == Elsewhere::Nothing {
                    self.known = Elsewhere::Unknown;
                }
                return if was_failing { Ok(()) } else { Err(error) };
            }
        }
        Ok(())
    }

    /// Cancels the tasks that there are, or may be.
    pub fn cancel(&mut self, jobs: &Jobs) -> Result<(), SlurmError> {
        if self.is_any() || self.is_failing {
            jobs.cancel()?;
            *self = Self { known: Elsewhere::Nothing, answered: Some(Instant::now()), ..Self::default() };
        }
        Ok(())
    }

    pub fn is_any(&self) -> bool {
        self.known == Elsewhere::Queued
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_listings() {
        crate::fuzz::fuzz(&["CLUSTER: a\n7_1 RUNNING\n7_[2-9] PENDING\n".into()], "COMPLETED CLUSTER:", |bytes| {
            let tasks: Vec<Task> = unended(&String::from_utf8_lossy(bytes)).collect();
            assert!(!tasks.iter().any(|task| task.id.is_empty() || task.id.contains(char::is_whitespace)));
            !tasks.is_empty()
        });
    }
}
