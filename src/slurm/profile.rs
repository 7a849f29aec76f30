//! What to ask of the cluster.

use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use serde::Deserialize;

use super::options::{CLUSTERS, CORES, CORES_PER_GPU, SbatchOptions};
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

/// What the flags and the profile's file come to.
#[derive(Debug)]
pub struct Resources {
    pub(super) options: SbatchOptions,
    /// The most tasks.
    pub(super) tasks: usize,
    pub(super) throttle: Option<NonZeroUsize>,
    /// `None` if no number of cores is asked for. Options such as `--exclusive` may then give a task several.
    pub(super) threads: Option<NonZeroUsize>,
}

impl Profile {
    /// Fills in what is not given from a file, or else from the user's own `slurm.toml`. Within each of the two,
    /// an option in `sbatch` wins over a key that sets the same thing.
    pub fn over(self, file: Option<&Path>) -> Result<Resources, Fault> {
        let kept: Self = settings(file, "slurm.toml")?;
        let tasks = self.array.or(kept.array).map_or(16, NonZeroUsize::get);
        let throttle = self.throttle.or(kept.throttle);
        let mut options = SbatchOptions::default();
        for Self { partition, account, time, cores, memory, sbatch, .. } in [kept, self] {
            let cores = cores.map(|cores| cores.to_string());
            let keys =
                [("partition", partition), ("account", account), ("time", time), ("mem", memory), (CORES, cores)];
            for (name, value) in keys {
                value.into_iter().for_each(|value| options.set(name, value));
            }
            options.read(&sbatch)?;
        }
        let count = |cores: &str| cores.parse().map_err(|_| Fault::new(format!("`{cores}` is no number of cores")));
        let threads = options.get(CORES).map(count).transpose()?;
        if threads.is_none() && options.get(CORES_PER_GPU).is_none() {
            options.set(CORES, "1".to_owned());
        }
        Ok(Resources { options, tasks, throttle, threads })
    }
}

impl Resources {
    /// The clusters among which sbatch will choose, if they are named.
    pub fn clusters(&self) -> Option<String> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let given = self.options.get(CLUSTERS).map(str::to_owned);
        given.or_else(|| variable("SBATCH_CLUSTERS")).or_else(|| variable("SLURM_CLUSTERS"))
    }
}
