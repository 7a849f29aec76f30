//! `translab stop`.

use std::time::Duration;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::fault::Fault;
use crate::input::Files;
use crate::runner;
use crate::slurm::{Jobs, SlurmError};
use crate::store::{Ending, Watch, Worker, WorkerInfo};
use crate::text::counted;

/// NFS may take a minute to show a request to another machine.
const PATIENCE: Duration = Duration::from_secs(75);
/// After this long, the wait is explained.
const MOMENT: Duration = Duration::from_secs(2);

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
        let chosen =
            (!request.only.is_empty()).then(|| request.load(&mut Files::default(), watch.store())).transpose()?;
        let is_meant = |worker: &&Worker| match &chosen {
            Some(plan) => plan.runs.iter().any(|run| worker.wants.contains(&run.name)),
            None => worker.info.scenario == identity,
        };
        let workers: Vec<_> = watch.workers().filter(is_meant).map(|worker| worker.info.clone()).collect();
        for worker in runner::ask_to_stop(watch.store(), &workers)? {
            output::say(format_args!("The worker {worker} was suspended, and is continued so that it can save."));
        }
        // Trouble with Slurm must not keep the workers from being stopped, so it is told last.
        let cancelled = if chosen.is_none() { cancel(&Jobs::of(watch.store(), &request.source)) } else { Ok(0) };
        if let Ok(tasks @ 1..) = cancelled {
            output::print(format_args!("Cancelled {} on Slurm.\n", counted(tasks, "task")))?;
        }
        if !workers.is_empty() {
            see_out(&mut watch, &workers)?;
        }
        if cancelled? == 0 && workers.is_empty() {
            output::print("No worker is at it.\n")?;
        }
        Ok(Done::Well)
    }
}

/// Gives how many tasks there were.
fn cancel(jobs: &Jobs) -> Result<usize, SlurmError> {
    match jobs.tasks().map(|tasks| tasks.len()) {
        Err(SlurmError::Absent(_)) => {
            output::warn("Slurm is not on this machine, so any tasks that wait in its queue stay there");
            Ok(0)
        }
        Ok(tasks @ 1..) => jobs.cancel().map(|()| tasks),
        tasks => tasks,
    }
}

fn see_out(watch: &mut Watch, workers: &[WorkerInfo]) -> Result<(), CliError> {
    for slow in runner::wait_for(watch, workers, MOMENT)? {
        let most = PATIENCE.as_secs();
        output::say(format_args!("Waiting up to {most}s for the worker {slow}, which is saving or suspended."));
    }
    if let Some(deaf) = runner::wait_for(watch, workers, PATIENCE)?.first() {
        let help = "the request stands; if the process is suspended, continue it or kill it";
        return Err(Fault::new(format!("the worker {deaf} has not stopped")).help(help).into());
    }
    let mut saved = " Every run is saved.";
    for worker in watch.all_workers().filter(|worker| workers.contains(&worker.info)) {
        let reason = match &worker.ending {
            Some(Ending::Failed(reason)) => reason,
            Some(Ending::Killed) => "it was killed, or has fallen silent",
            _ => continue,
        };
        output::warn(format_args!("the runs of {} go on from their last checkpoints: {reason}", worker.info));
        saved = "";
    }
    Ok(output::print(format_args!("Stopped {}.{saved}\n", counted(workers.len(), "worker")))?)
}
