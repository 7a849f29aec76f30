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
    /// Any other option for sbatch, as in --sbatch=--qos=long; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    #[serde(default)]
    pub sbatch: Vec<String>,
}

impl Profile {
    /// Fills in what is not given from a file, or else from the user's own `slurm.toml`.
    pub fn over(self, file: Option<&Path>) -> Result<Self, Fault> {
        let kept: Self = settings(file, "slurm.toml")?;
        Ok(Self {
            partition: self.partition.or(kept.partition),
            account: self.account.or(kept.account),
            time: self.time.or(kept.time),
            cores: self.cores.or(kept.cores),
            memory: self.memory.or(kept.memory),
            array: self.array.or(kept.array),
            sbatch: [kept.sbatch, self.sbatch].concat(),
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
