//! `translab submit`.

use std::path::PathBuf;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::runner;
use crate::slurm::{self, Jobs, Profile, Script};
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
    /// Train again, even the runs that are finished
    #[arg(long)]
    fresh: bool,
    /// Print the batch script, and submit nothing
    #[arg(long)]
    dry_run: bool,
}

impl Submit {
    pub fn execute(self) -> Result<Done, CliError> {
        let profile = self.asked.over(self.profile.as_deref())?;
        let (plan, watch) = self.scenario.watch()?;
        output::show(&plan.warnings);
        if !self.dry_run {
            watch.store().prepare()?;
        }
        let Some(script) = Script::new(&plan, &watch, &profile, slurm::max_array_tasks(), self.fresh)? else {
            output::say("Every run is finished, so there is nothing to submit.");
            return Ok(Done::Well);
        };
        if self.dry_run {
            output::print(&script)?;
            return Ok(Done::Well);
        }
        let jobs = Jobs::of(watch.store(), &plan.request.source);
        if let queued @ 1.. = jobs.count() {
            output::warn(format_args!(
                "Slurm still has {} of this scenario; no run is trained twice",
                counted(queued, "task")
            ));
        }
        runner::request_training(watch.store(), &plan.runs, self.fresh)?;
        let job = jobs.submit(&script.options, &script.to_string())?;
        let runs = if self.fresh { plan.runs.len() } else { watch.counts(&plan).unfinished() };
        let name = shell_word(&self.scenario.scenario);
        let logs = jobs.logs().display();
        let said = [
            format!("Submitted job {job}: {} in {}.", counted(runs, "run"), counted(script.tasks, "task")),
            format!("Watch with `translab {name}`, or `translab status {name}`. Logs go to {logs}."),
        ];
        output::print(said.map(|line| format!("{}\n", printable(&line))).concat())?;
        Ok(Done::Well)
    }
}
