//! Submitting, counting and cancelling a scenario's jobs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::fault::Fault;
use crate::scenario::Source;
use crate::store::Store;

/// Slurm's own default, for a dry run away from the cluster.
const USUAL_MAX_ARRAY_SIZE: usize = 1_001;

/// The jobs of one scenario in one store. Slurm knows them by their name.
#[derive(Clone, Debug)]
pub struct Jobs {
    name: String,
    logs: PathBuf,
}

/// What one of Slurm's commands prints.
fn call(command: &mut Command, input: &str) -> Result<String, Fault> {
    let name = command.get_program().to_string_lossy().into_owned();
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let ended = started.and_then(|mut child| {
        // If it does not read its input, what it says about that is the better message.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
        child.wait_with_output()
    });
    match ended {
        Ok(output) if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => Err(Fault::new(format!("`{name}` failed: {}", String::from_utf8_lossy(&output.stderr).trim()))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(Fault::new(format!("Slurm's `{name}` is not here"))
                .help("run this on the cluster's login node; with another scheduler, use `translab run --shard I/N`"))
        }
        Err(error) => Err(Fault::new(format!("cannot run `{name}`: {error}"))),
    }
}

/// The most tasks that an array may have; 0 if the cluster allows no arrays.
pub fn max_array_tasks() -> usize {
    call(Command::new("scontrol").args(["show", "config"]), "").map_or(USUAL_MAX_ARRAY_SIZE, |it| array_limit(&it))
}

/// Indices must be under `MaxArraySize`, and `max_array_tasks` may cap their number further.
fn array_limit(config: &str) -> usize {
    let config = config.to_lowercase();
    let value = |key: &str| {
        let after = config.split_once(key)?.1.trim_start_matches([' ', '=']);
        after.split(|c: char| !c.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    value("maxarraysize").unwrap_or(USUAL_MAX_ARRAY_SIZE).min(value("max_array_tasks").unwrap_or(usize::MAX))
}

impl Jobs {
    pub fn of(store: &Store, source: &Source) -> Self {
        let root = store.root().canonicalize().or_else(|_| std::path::absolute(store.root())).unwrap_or_default();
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

    /// How many array tasks wait or run. None do, as far as a machine without Slurm can tell.
    pub fn count(&self) -> usize {
        let mut squeue = Command::new("squeue");
        squeue.args(["--me", "--noheader", "--array", "--all", "--format=%i", "--name", &self.name]);
        squeue.arg("--states=PENDING,CONFIGURING,RUNNING,SUSPENDED,REQUEUED");
        if self.may_exist() { call(&mut squeue, "").map_or(0, |listed| listed.lines().count()) } else { 0 }
    }

    /// Slurm ends a running task with SIGTERM, on which a worker saves.
    pub fn cancel(&self) -> Result<(), Fault> {
        let user = format!("--user={}", rustix::process::getuid().as_raw());
        call(Command::new("scancel").args([&user, "--name", &self.name]), "").map(drop)
    }

    /// Gives the job's id.
    pub fn submit(&self, options: &[String], script: &str) -> Result<String, Fault> {
        std::fs::create_dir_all(&self.logs)
            .map_err(|error| Fault::new(format!("cannot make `{}`: {error}", self.logs.display())))?;
        // Given again as arguments, since SBATCH_* variables would win over the script's own lines.
        let said = call(Command::new("sbatch").arg("--parsable").args(options), script)?;
        Ok(said.trim().lines().last().and_then(|line| line.split(';').next()).unwrap_or_default().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_limits_holds() {
        assert_eq!(array_limit("MaxArraySize            = 4\nMaxJobCount = 10000\n"), 4);
        assert_eq!(
            array_limit("MaxArraySize = 4001\nSchedulerParameters = bf_continue,max_array_tasks=300,x=1\n"),
            300
        );
        assert_eq!(array_limit("MaxArraySize = 0\n"), 0);
    }
}
