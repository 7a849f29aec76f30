//! Calling Slurm's commands, and asking how large an array the cluster allows.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

/// Longer than Slurm itself goes on trying to reach its controller.
const TIMEOUT: Duration = Duration::from_secs(90);

/// Environment variables that begin so are removed. The first two could hide jobs or make `scancel` ask questions.
/// The others describe the job that translab is called in, and a new job would inherit those that Slurm does not set
/// for it.
const UNWANTED: [&str; 5] = ["SQUEUE_", "SCANCEL_", "SLURM_MEM_PER_", "SLURM_CPUS_", "SLURM_ARRAY_"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum SlurmError {
    #[error(
        "Slurm's `{0}` is not here; run this on the cluster's login node, or with another scheduler use \
         `translab run --shard I/N`"
    )]
    Absent(String),
    #[error("`{program}` failed: {cause}")]
    Failed { program: String, cause: String },
    #[error("cannot keep the list of jobs in `{path}`: {cause}")]
    Records { path: String, cause: String },
}

impl SlurmError {
    pub(super) fn failed(program: &str, cause: impl ToString) -> Self {
        Self::Failed { program: program.to_owned(), cause: cause.to_string() }
    }
}

/// What a command that succeeded has printed.
pub struct Printed {
    pub out: String,
    pub err: String,
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if UNWANTED.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command
}

/// A command for one cluster. `None` is the one that this machine belongs to.
pub fn command_on(program: &str, cluster: Option<&str>) -> Command {
    let mut command = command(program);
    command.env_remove("SLURM_CLUSTERS").args(cluster.map(|name| format!("--clusters={name}")));
    command
}

pub fn call(command: &mut Command, input: &str) -> Result<Printed, SlurmError> {
    let program = command.get_program().to_string_lossy().into_owned();
    // Files in place of pipes, which would have to be fed and drained during the wait.
    let [stdin, stdout, stderr] = streams(input).map_err(|error| SlurmError::failed(&program, error))?;
    match run(command, stdin, stdout, stderr) {
        Ok(printed) => Ok(printed),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(SlurmError::Absent(program)),
        Err(error) => Err(SlurmError::failed(&program, error)),
    }
}

fn streams(input: &str) -> io::Result<[File; 3]> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    Ok([stdin, tempfile::tempfile()?, tempfile::tempfile()?])
}

fn run(command: &mut Command, stdin: File, stdout: File, stderr: File) -> io::Result<Printed> {
    let mut child = command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
    // `sbatch` may be waiting for room in the queue, and killing it would leave the job's fate unknown.
    let may_be_killed = command.get_program() != "sbatch";
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if may_be_killed && start.elapsed() > TIMEOUT {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(format!("it gave no answer in {} seconds", TIMEOUT.as_secs())));
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    let printed = Printed { out: text(stdout)?, err: text(stderr)? };
    match printed.err.as_str() {
        _ if status.success() => Ok(printed),
        "" => Err(io::Error::other(status.to_string())),
        said => Err(io::Error::other(said.replace('\n', "; "))),
    }
}

fn text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// Slurm's own default, for when the cluster cannot be asked.
pub const USUAL_MAX_ARRAY_SIZE: usize = 1_001;

/// The most tasks that an array may have on each of these comma-separated clusters; 0 if one allows no arrays.
pub fn max_array_tasks(clusters: Option<&str>) -> Result<usize, SlurmError> {
    let on = |cluster| Ok(array_limit(&call(command_on("scontrol", cluster).args(["show", "config"]), "")?.out));
    let Some(clusters) = clusters else { return on(None) };
    // Unlike `sbatch`, `scontrol` takes only one.
    clusters.split(',').try_fold(usize::MAX, |lowest, cluster| Ok(lowest.min(on(Some(cluster))?)))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_configurations() {
        let seed = "MaxArraySize = 4001\nSchedulerParameters = bf_continue,max_array_tasks=300\n";
        crate::fuzz::fuzz(&[seed.into()], "= , İ", |bytes| array_limit(&String::from_utf8_lossy(bytes)) == 300);
    }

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
