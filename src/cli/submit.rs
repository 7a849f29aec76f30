//! `translab submit`.

use std::path::PathBuf;

use clap::Args;

use super::args::{FRESH_HELP, ScenarioArgs};
use super::{CliError, Done, output};
use crate::runner::Restarts;
use crate::slurm::{self, Jobs, Profile, Resources, Script, SlurmError};
use crate::text::{counted, printable, shell_word};

/// Train a scenario on Slurm, as a job array whose workers share the store
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab submit mla --partition short --time 30 --cores 4 --array 20
  translab submit mla --profile cluster.toml --dry-run")]
pub struct Submit {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    asked: Profile,
    /// A file that gives any of the above [default: ~/.config/translab/slurm.toml]
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    #[arg(long, help = FRESH_HELP)]
    fresh: bool,
    /// Print the batch script, and submit nothing
    #[arg(long)]
    dry_run: bool,
}

/// A limit that is too high does no harm beyond a refusal by sbatch.
fn array_limit(resources: &Resources) -> usize {
    slurm::max_array_tasks(resources.clusters().as_deref()).unwrap_or_else(|error| {
        if !matches!(error, SlurmError::Absent(_)) {
            output::warn(format_args!("taking the usual limit on arrays, since {error}"));
        }
        slurm::USUAL_MAX_ARRAY_SIZE
    })
}

impl Submit {
    pub fn execute(self) -> Result<Done, CliError> {
        let resources = self.asked.over(self.profile.as_deref())?;
        let (plan, watch) = self.scenario.watch()?;
        output::show(&plan.warnings);
        if !self.dry_run {
            watch.store().prepare()?;
        }
        let Some(script) = Script::new(&plan, &watch, &resources, array_limit(&resources), self.fresh)? else {
            output::say("Every run is finished, so there is nothing to submit.");
            return Ok(Done::Well);
        };
        if self.dry_run {
            output::print(&script)?;
            return Ok(Done::Well);
        }
        let jobs = Jobs::of(watch.store(), &plan.request.source);
        match jobs.tasks().map(|tasks| tasks.len()) {
            Ok(0) | Err(SlurmError::Absent(_)) => {}
            Ok(queued) => output::warn(format_args!(
                "Slurm still has {} of this scenario; no run is trained twice",
                counted(queued, "task")
            )),
            Err(error) => output::warn(format_args!("Slurm may still have tasks of this scenario: {error}")),
        }
        let store = watch.store();
        let restarts = if self.fresh { Restarts::of(store, &plan.runs)? } else { Restarts::default() };
        let asked = restarts.ask_finished(store)?;
        let job = match jobs.submit(&script.options, &script.to_string()) {
            Ok(job) => job,
            Err(error) => {
                asked.withdraw(store)?;
                return Err(error.into());
            }
        };
        job.remarks.lines().for_each(|line| output::say(printable(line)));
        let cluster = job.cluster.as_ref().map(|name| format!(" on cluster {name}")).unwrap_or_default();
        let runs = if self.fresh { plan.runs.len() } else { watch.work_left(&plan) };
        let name = shell_word(&self.scenario.scenario);
        let logs = jobs.logs().display();
        let said = [
            format!(
                "Submitted job {}{cluster}: {} in {}.",
                job.id,
                counted(runs, "run"),
                counted(script.tasks, "task")
            ),
            format!("Watch with `translab {name}`, or `translab status {name}`. Logs go to {logs}."),
        ];
        let printed = output::print(said.map(|line| format!("{}\n", printable(&line))).concat());
        jobs.remember(&job)?;
        restarts.confirm(store, &plan.runs)?;
        printed?;
        Ok(Done::Well)
    }
}
