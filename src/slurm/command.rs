//! Calling Slurm's commands.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::process::Command;
use std::time::{Duration, Instant};

/// Longer than Slurm itself goes on trying to reach its controller.
const PATIENCE: Duration = Duration::from_secs(90);

/// What people set for their own use of these commands would hide jobs, or have `scancel` ask questions.
const FILTERS: [&str; 2] = ["SQUEUE_", "SCANCEL_"];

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
        if FILTERS.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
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
        if may_be_killed && start.elapsed() > PATIENCE {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(format!("it gave no answer in {} seconds", PATIENCE.as_secs())));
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
