//! `translab stop`.

use std::time::Duration;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::runner;
use crate::slurm::Jobs;
use crate::store::{Watch, Worker};
use crate::text::counted;

/// NFS may take a minute to show a request to another machine.
const PATIENCE: Duration = Duration::from_secs(75);

/// Save a scenario's runs and stop its workers; with --only, those that want one of these runs
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab stop mla")]
pub struct Stop {
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Stop {
    pub fn execute(self) -> Result<Done, CliError> {
        let request = self.scenario.request()?;
        let mut watch = Watch::new(self.scenario.selection.setting.store(&request.source)?)?;
        let identity = watch.store().identity(&request.source);
        // Without --only the scenario is not even read, so a mistake in it cannot keep a worker going.
        let chosen = (!request.only.is_empty()).then(|| request.load(&mut Files::default())).transpose()?;
        let is_meant = |worker: &&Worker| match &chosen {
            Some(plan) => plan.runs.iter().any(|run| worker.wants.contains(&run.name)),
            None => worker.info.scenario == identity,
        };
        let workers: Vec<_> = watch.workers().filter(is_meant).map(|worker| worker.info.clone()).collect();
        let jobs = Jobs::of(watch.store(), &request.source);
        let queued = if chosen.is_none() { jobs.count() } else { 0 };
        if queued > 0 {
            jobs.cancel()?;
            output::print(format_args!("Cancelled {} on Slurm.\n", counted(queued, "task")))?;
        }
        if workers.is_empty() {
            output::print(if queued == 0 { "No worker is at it.\n" } else { "" })?;
            return Ok(Done::Well);
        }
        if let Some(deaf) = runner::stop(&mut watch, &workers, PATIENCE)?.first() {
            let help = "the request stands; if the process is suspended, continue it or kill it";
            return Err(Fault::new(format!("the worker {deaf} has not stopped")).help(help).into());
        }
        output::print(format_args!("Stopped {}. Every run is saved.\n", counted(workers.len(), "worker")))?;
        Ok(Done::Well)
    }
}
