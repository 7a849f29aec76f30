//! `translab status`.

use std::io::Write;

use clap::Args;

use super::args::ScenarioArgs;
use super::progress::standing;
use super::{CliError, Done, output};
use crate::slurm::Jobs;
use crate::store;
use crate::text::{self, counted, printable};

const MAX_LISTED: usize = 40;

/// Say how far a scenario's runs are, and who is working on them
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab status mla")]
pub struct Status {
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Status {
    pub fn execute(self) -> Result<Done, CliError> {
        let (plan, watch) = self.scenario.watch()?;
        let mut out = output::stdout();
        let counts = watch.counts(&plan);
        writeln!(out, "{}: {counts}", printable(&plan.request.source.label()))?;

        let mut lines: Vec<_> = (plan.runs.iter())
            .filter_map(|run| {
                let state = watch.state(&run.name);
                let error = state.outcome.as_ref().and_then(|outcome| outcome.error.clone());
                let detail = error.or_else(|| state.live.as_ref().map(standing))?;
                let line = format!("  {:7}  {}: {}", state.status.name(), run.id, printable(&detail));
                Some((state.status != store::Status::Running, line))
            })
            .collect();
        lines.sort_by_key(|(is_idle, _)| *is_idle);
        lines.iter().take(MAX_LISTED).try_for_each(|(_, line)| writeln!(out, "{line}"))?;
        if lines.len() > MAX_LISTED {
            writeln!(out, "  and {} more; `translab report --per run` lists all", lines.len() - MAX_LISTED)?;
        }

        let workers: Vec<_> = watch.workers_of(&plan).map(|worker| &worker.info).collect();
        for info in &workers {
            let shard = info.shard.map(|(index, count)| format!(", shard {index}/{count}")).unwrap_or_default();
            let age = text::duration((store::now() - info.started).max(0.0));
            writeln!(out, "Worker: {info}, {}{shard}, for {age}", counted(info.jobs, "thread"))?;
        }
        let queued = Jobs::of(watch.store(), &plan.request.source).count();
        let waiting = queued.saturating_sub(workers.iter().filter(|info| info.slurm_job.is_some()).count());
        if waiting > 0 {
            writeln!(out, "Slurm: {} in the queue", counted(waiting, "task"))?;
        } else if workers.is_empty() {
            let advice = if counts.unfinished() > 0 { " `translab run`, or the lab, trains what is left." } else { "" };
            writeln!(out, "No worker is at it.{advice}")?;
        }
        out.flush()?;
        Ok(Done::Well)
    }
}
