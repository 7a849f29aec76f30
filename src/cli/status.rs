//! `translab status`.

use std::io::Write;

use clap::Args;

use super::args::ScenarioArgs;
use super::progress::standing;
use super::{CliError, Done, output};
use crate::scenario::Plan;
use crate::slurm::{Jobs, SlurmError};
use crate::store::{self, Ending, ProcessState, Watch, Worker};
use crate::text::{self, counted, printable};

const MAX_LISTED: usize = 40;
/// In seconds; a worker writes several times in each.
const WORRYING_SILENCE: f64 = 10.0;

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
                let state = watch.state(run);
                let error = state.outcome.as_ref().and_then(|outcome| outcome.error.clone());
                let detail = error.or_else(|| state.live.as_ref().map(standing))?;
                let line = format!("  {:7}  {}: {}", state.status.name(), run.id, printable(&detail));
                Some((state.status != store::Status::Running, line))
            })
            .collect();
        lines.sort_by_key(|(is_idle, _)| *is_idle);
        lines.iter().take(MAX_LISTED).try_for_each(|(_, line)| writeln!(out, "{}", output::readable(line)))?;
        if lines.len() > MAX_LISTED {
            writeln!(out, "  and {} more; `translab report --per run` lists all", lines.len() - MAX_LISTED)?;
        }

        let due = plan.runs.iter().map(|run| watch.state(run)).filter(|it| it.is_due_again && it.outcome.is_some());
        if let due @ 1.. = due.count() {
            writeln!(out, "To be trained again, with the earlier result until then: {}", counted(due, "run"))?;
        }

        if let earlier @ 1.. = plan.runs.iter().filter_map(|run| watch.state(run).earlier_version(run)).count() {
            writeln!(
                out,
                "From an earlier version of their learner, until `run --fresh`: {}",
                counted(earlier, "run")
            )?;
        }

        let workers: Vec<_> = watch.workers_of(&plan).collect();
        for worker in &workers {
            writeln!(out, "Worker: {}", describe(worker)?)?;
        }
        let has_work_left = watch.work_left(&plan) > 0;
        if has_work_left {
            deaths(&plan, &watch)?.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        }
        out.flush()?;

        let mut tasks = match Jobs::of(watch.store(), &plan.request.source).tasks() {
            Err(SlurmError::Absent(_)) => {
                writeln!(out, "Slurm is not on this machine, so its queue is not shown.")?;
                Default::default()
            }
            tasks => tasks?,
        };
        tasks.retain(|task| !workers.iter().any(|worker| worker.info.slurm_job.as_ref() == Some(&task.id)));
        if !tasks.is_empty() {
            writeln!(out, "Slurm: {} in the queue", counted(tasks.len(), "task"))?;
        } else if workers.is_empty() {
            let advice = if has_work_left { " `translab run`, or the lab, trains what is left." } else { "" };
            writeln!(out, "No worker is at it.{advice}")?;
        }
        out.flush()?;
        Ok(Done::Well)
    }
}

fn describe(worker: &Worker) -> Result<String, CliError> {
    let info = &worker.info;
    let shard = info.shard.map(|(index, count)| format!(", shard {index}/{count}")).unwrap_or_default();
    let age = text::duration((store::now() - info.started).max(0.0));
    let silence = worker.silence()?.as_secs_f64();
    let trouble = match info.process_state() {
        Some(ProcessState::Suspended) => "; it is suspended".to_owned(),
        _ if silence > WORRYING_SILENCE => format!("; silent for {}, so it may be suspended", text::duration(silence)),
        _ => String::new(),
    };
    Ok(format!("{info}, {}{shard}, for {age}{trouble}", counted(info.jobs, "thread")))
}

/// Why the scenario's workers died, but for those whose work a later one has taken up.
fn deaths(plan: &Plan, watch: &Watch) -> Result<Vec<String>, CliError> {
    let identity = watch.store().identity(&plan.request.source);
    let workers: Vec<_> = watch.all_workers().filter(|worker| worker.info.scenario == identity).collect();
    let mut lines = Vec::new();
    for worker in &workers {
        let what = match &worker.ending {
            Some(Ending::Failed(reason)) => format!("failed: {}", printable(reason)),
            Some(Ending::Killed) => "was killed: by SIGKILL, for lack of memory, or with its machine".to_owned(),
            _ => continue,
        };
        let silence = worker.silence()?.as_secs_f64();
        let is_successor = |other: &&Worker| {
            let shards = other.info.shard.zip(worker.info.shard);
            let has_another_share = shards.is_some_and(|(theirs, its)| theirs.1 == its.1 && theirs.0 != its.0);
            !has_another_share && other.info.id > worker.info.id && other.info.started > store::now() - silence - 1.0
        };
        if !workers.iter().any(is_successor) {
            lines.push(format!("{} ago, the worker {} {what}", text::duration(silence), worker.info));
        }
    }
    Ok(lines)
}
