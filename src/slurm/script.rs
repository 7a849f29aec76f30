//! The batch script.

use std::ffi::OsStr;
use std::fmt;

use super::{Jobs, Resources};
use crate::fault::Fault;
use crate::runner::{self, Shard};
use crate::scenario::Plan;
use crate::store::Watch;
use crate::text::{printable, shell_word};

pub struct Script {
    pub options: Vec<String>,
    commands: String,
    /// The shards that have work left.
    pub tasks: usize,
}

/// Refuses text that is not UTF-8 or has control characters, which sbatch or a person could misread.
fn plain(text: impl AsRef<OsStr>) -> Result<String, Fault> {
    let text = text.as_ref();
    text.to_str().filter(|text| printable(text) == *text).map(str::to_owned).ok_or_else(|| {
        Fault::new(format!("{text:?} cannot go in a batch script")).help("use text without control characters")
    })
}

/// The pattern for each task's log. Slurm expands `%` in the folder too, and nothing at all in a
/// path with a backslash, so there the tasks share one log.
fn logs_in(folder: &str) -> String {
    if folder.contains('\\') {
        format!("{}/all.log", folder.replace('\\', r"\\"))
    } else {
        format!("{}/%A_%a.log", folder.replace('%', "%%"))
    }
}

/// Rising numbers as Slurm takes them: `0-3,7`.
fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}

impl Script {
    /// `None` if no run is left, unless all are to be trained `afresh`. `limit` is the most tasks in an array.
    pub fn new(
        plan: &Plan,
        watch: &Watch,
        resources: &Resources,
        limit: usize,
        afresh: bool,
    ) -> Result<Option<Self>, Fault> {
        let runs = runner::by_training(plan);
        let count = resources.tasks.min(limit).min(runs.len()).max(1);
        let has_work = |index: &usize| {
            let mut own = Shard { index: index + 1, count }.of(&runs).flatten();
            own.any(|run| afresh || watch.state(run).has_work_left())
        };
        let indices: Vec<_> = (0..count).filter(has_work).collect();
        if indices.is_empty() {
            return Ok(None);
        }
        let jobs = Jobs::of(watch.store(), &plan.request.source);
        let mut options =
            vec![format!("--job-name={}", jobs.name()), format!("--output={}", logs_in(&plain(jobs.logs())?))];
        let throttle = resources.throttle.map(|most| format!("%{most}")).unwrap_or_default();
        options.extend((limit > 0).then(|| format!("--array={}{throttle}", ranges(&indices))));
        // Where the cluster requeues a pre-empted task, it goes on from its checkpoints.
        options.extend(["--open-mode=append", "--requeue", "--ntasks=1"].map(String::from));
        options.extend(resources.options.words().map(plain).collect::<Result<Vec<_>, _>>()?);

        let lost = |error| Fault::new(format!("cannot tell where this program or folder is: {error}"));
        let word = |text: &OsStr| plain(text).map(|text| shell_word(&text).into_owned());
        let folder = word(std::env::current_dir().map_err(lost)?.as_os_str())?;
        let program = word(std::env::current_exe().map_err(lost)?.as_os_str())?;
        let arguments = runner::arguments(&plan.request, watch.store()).map_err(lost)?;
        let arguments = arguments.iter().map(|it| word(it)).collect::<Result<Vec<_>, _>>()?.join(" ");
        let threads = resources.threads.map_or(r#""${SLURM_CPUS_ON_NODE:-1}""#.to_owned(), |count| count.to_string());
        // A job that is no array may have inherited an index.
        let index = if limit > 0 { "$((${SLURM_ARRAY_TASK_ID:-0} + 1))" } else { "1" };
        let commands = format!(
            "# Slurm does not make the folder of --output. `translab submit` does, but not in a dry run.\n\
             cd {folder} || exit 2\n\
             # With exec, the SIGTERM at the time limit reaches the worker, which saves.\n\
             exec {program} run --jobs {threads} --shard \"{index}/{count}\" \\\n  {arguments}\n"
        );
        Ok(Some(Self { options, commands, tasks: indices.len() }))
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "#!/bin/sh")?;
        for option in &self.options {
            // These lines are read by sbatch, which knows quotes and backslashes but expands nothing.
            match option.split_once('=').filter(|(_, value)| value.contains([' ', '"', '\'', '\\', '#'])) {
                Some((name, value)) => {
                    writeln!(f, "#SBATCH {name}=\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))?
                }
                None => writeln!(f, "#SBATCH {option}")?,
            }
        }
        write!(f, "\n{}", self.commands)
    }
}
