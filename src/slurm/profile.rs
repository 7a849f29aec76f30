//! What to ask of the cluster.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use serde::Deserialize;

use crate::fault::Fault;
use crate::input::settings;

/// What is not given is left to the cluster's own defaults.
#[derive(Args, Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    /// The partition to run in
    #[arg(long, value_name = "NAME")]
    pub partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    pub account: Option<String>,
    /// The time limit of each task, as Slurm writes it: 30, 2:00:00, 1-12
    #[arg(long)]
    pub time: Option<String>,
    /// The cores of each task [default: 1]
    #[arg(long, value_name = "N", visible_alias = "jobs", short_alias = 'j')]
    pub cores: Option<NonZeroUsize>,
    /// The memory of each task, as Slurm writes it: 500M, 4G
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<String>,
    /// The most tasks to share the runs among [default: 16]
    #[arg(long, value_name = "N")]
    pub array: Option<NonZeroUsize>,
    /// The most tasks that may run at once [default: as many as the cluster likes]
    #[arg(long, value_name = "N")]
    pub throttle: Option<NonZeroUsize>,
    /// Any other option for sbatch, as in --sbatch=--qos=long; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    #[serde(default)]
    pub sbatch: Vec<String>,
}

/// The options of sbatch that would undo what translab relies on: long name, letter, and why.
const REFUSED: [(&str, Option<char>, &str); 9] = [
    ("job-name", Some('J'), "translab finds its jobs by their name; label them with --sbatch=--comment=TEXT"),
    (
        "array",
        Some('a'),
        "each task has its share of the runs; give their number with --array N, and how many may run at once with --throttle N",
    ),
    ("wrap", None, "it would replace the batch script"),
    ("quiet", Some('Q'), "sbatch would not name the job"),
    ("test-only", None, NO_JOB),
    ("help", Some('h'), NO_JOB),
    ("usage", Some('u'), NO_JOB),
    ("version", Some('V'), NO_JOB),
    ("", None, "sbatch would take it for the batch script; write each option as --name=value"),
];
const NO_JOB: &str = "no job would be submitted; to see the script, use --dry-run";
/// sbatch's letters that take no value, and so may have others behind them, as in `-HJname`.
const SWITCHES: &str = "HOQVWhsuv";

/// Reads the options as sbatch does, which takes any beginning of a long name for the whole.
fn check(options: &[String]) -> Result<(), Fault> {
    let mut may_be_value = false;
    for option in options {
        let refusal = if let Some(long) = option.strip_prefix("--").filter(|long| !long.is_empty()) {
            let name = long.split(['=', ' ']).next().unwrap_or(long);
            REFUSED.iter().find(|(refused, ..)| refused.starts_with(name))
        } else if let Some(letters) = option.strip_prefix('-').filter(|letters| !["", "-"].contains(letters)) {
            let switches = letters.chars().take_while(|&letter| SWITCHES.contains(letter)).count();
            let is_given = |letter| letters.chars().take(switches + 1).any(|given| given == letter);
            REFUSED.iter().find(|(_, letter, _)| letter.is_some_and(is_given))
        } else {
            REFUSED.last().filter(|_| !may_be_value || option == "--")
        };
        if let Some((.., why)) = refusal {
            return Err(Fault::new(format!("`{option}` cannot be passed on to sbatch")).help(why));
        }
        may_be_value = option.starts_with('-') && !option.contains('=');
    }
    Ok(())
}

impl Profile {
    /// Fills in what is not given from a file, or else from the user's own `slurm.toml`.
    pub fn over(self, file: Option<&Path>) -> Result<Self, Fault> {
        let kept: Self = settings(file, "slurm.toml")?;
        let sbatch = [kept.sbatch, self.sbatch].concat();
        check(&sbatch)?;
        Ok(Self {
            partition: self.partition.or(kept.partition),
            account: self.account.or(kept.account),
            time: self.time.or(kept.time),
            cores: self.cores.or(kept.cores),
            memory: self.memory.or(kept.memory),
            array: self.array.or(kept.array),
            throttle: self.throttle.or(kept.throttle),
            sbatch,
        })
    }

    pub fn tasks(&self) -> usize {
        self.array.map_or(16, NonZeroUsize::get)
    }

    pub fn threads(&self) -> usize {
        self.cores.map_or(1, NonZeroUsize::get)
    }

    pub(super) fn options(&self) -> impl Iterator<Item = String> {
        let named =
            [("partition", &self.partition), ("account", &self.account), ("time", &self.time), ("mem", &self.memory)];
        let named = named.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        named.chain([format!("--cpus-per-task={}", self.threads())]).chain(self.sbatch.iter().cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_that_would_lose_the_job_are_refused_however_they_are_spelled() {
        let is_taken = |words: &str| check(&words.split(' ').map(str::to_owned).collect::<Vec<_>>()).is_ok();
        for words in
            ["--job-name=x", "--job=x", "-Jx", "-HJ x", "--arr=1-9%2", "-a1", "--test-only", "-Q", "job.sh", "--"]
        {
            assert!(!is_taken(words), "{words}");
        }
        for words in ["--qos=long", "--qos long", "--account=a", "-Aa", "-pJ", "--hold", "-H", "--wait", "--time=5"] {
            assert!(is_taken(words), "{words}");
        }
    }
}
