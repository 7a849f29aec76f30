//! `translab run`.

use std::collections::HashSet;

use clap::Args;

use super::args::{ScenarioArgs, TrainingArgs, warn_of_damage};
use super::progress::Progress;
use super::{CliError, Done, output};
use crate::report::{Report, summary_tables};
use crate::runner::{self, Budget, Exit, Notice, Options, RunnerError, Shard};
use crate::scenario::Plan;
use crate::store::{Outcome, Role, Store, Watch};
use crate::text::printable;

/// Train a scenario without the screen, and print its summary
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab run tour
  translab run study.toml --only 'hotel/*' --set models.net.hidden=80
  translab run mla --detach")]
pub struct Run {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    training: TrainingArgs,
    /// Start a worker that outlives the terminal, and return
    #[arg(long)]
    detach: bool,
    /// Train only the I-th of N shares of the runs, counted from 1
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<Shard>,
    /// Be the worker that --detach or the lab starts
    #[arg(long, hide = true)]
    background: bool,
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    let shard = numbers.map(|(index, count)| Shard { index, count });
    shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("write I/N with I from 1 to N, as in 2/8")
}

impl Run {
    pub fn execute(self) -> Result<Done, CliError> {
        if self.background {
            // Out of the terminal's session, no hang-up or Ctrl-C there reaches this process.
            rustix::process::setsid().map_err(|errno| RunnerError::Start(errno.into()))?;
            let (plan, store) = self.scenario.load()?;
            runner::train(&plan, &store, &self.options(Role::Background), &mut |_| {})?;
            return Ok(Done::Well);
        }
        let (plan, store) = self.scenario.load()?;
        output::show(&plan.warnings);
        runner::request_training(&store, &runner::share(&plan, self.shard), self.training.fresh)?;
        self.warn_of_memory(&plan, &store)?;
        if self.detach { self.start_worker(&plan, &store) } else { self.train(&plan, store) }
    }

    /// The worker will say so too, but only once it has trained the others.
    fn warn_of_memory(&self, plan: &Plan, store: &Store) -> Result<(), CliError> {
        let budget = Budget::of_this_process();
        let mut told = HashSet::new();
        for run in runner::share(plan, self.shard) {
            if let Some(refusal) = budget.refusal(&run)
                && (self.training.fresh || !store.locate(&run)?.home.contents()?.has_result)
                && told.insert(run.group())
            {
                output::warn(format_args!("{refusal}, so it is not trained here"));
            }
        }
        Ok(())
    }

    fn options(&self, role: Role) -> Options {
        Options { jobs: self.training.jobs, shard: self.shard, role, handles_signals: true, stop: Default::default() }
    }

    fn start_worker(&self, plan: &Plan, store: &Store) -> Result<Done, CliError> {
        let name = printable(&self.scenario.scenario);
        output::print(match runner::detach(plan, store, self.training.jobs, self.shard)? {
            Some(worker) => format!(
                "Training in the background: {worker}.\nWatch with `translab {name}`, or `translab status {name}`.\n"
            ),
            None => format!("No new worker is needed. See `translab status {name}`.\n"),
        })?;
        Ok(Done::Well)
    }

    fn train(&self, plan: &Plan, store: Store) -> Result<Done, CliError> {
        let mut progress = Progress::new();
        let mut failed = HashSet::new();
        let mut hear = |notice: Notice<'_>| {
            if let Notice::Ended { run, outcome: Outcome { error: Some(_), .. } } = notice {
                failed.insert(run.name.clone());
            }
            progress.hear(notice);
        };
        let exit = runner::train(plan, &store, &self.options(Role::Foreground), &mut hear);
        drop(progress);
        let advice = if self.training.fresh {
            "The same command without --fresh goes on from here; a finished run keeps its result until it has a new model."
        } else {
            "The same command goes on from here."
        };
        match exit {
            Ok(Exit::Finished) | Err(RunnerError::TooLarge { .. }) => {}
            Err(error) => return Err(error.into()),
            Ok(Exit::Stopped) => output::say(format_args!("Stopped on request, and saved. {advice}")),
            Ok(Exit::Signalled(signal)) => {
                output::say(format_args!("Interrupted, and saved. {advice}"));
                return Ok(Done::Signalled(signal));
            }
        }
        let watch = Watch::of_plan(store, plan)?;
        warn_of_damage(plan, &watch);
        let mut done = Done::Well;
        for run in runner::share(plan, self.shard) {
            let state = watch.state(&run);
            if let Some(error) = state.outcome.as_ref().and_then(|outcome| outcome.error.as_ref()) {
                output::say(format_args!("error: {}: {}", run.id, printable(error)));
                done = Done::WithFinding;
            } else if failed.contains(&run.name) {
                done = Done::WithFinding;
            }
        }
        let tables = summary_tables(&Report::new(plan, &watch));
        let printed = output::print(tables.iter().map(output::table).collect::<Vec<_>>().join("\n"));
        // A closed pipe must not hide that a run ended in an error.
        exit?;
        if done == Done::Well {
            printed?;
        }
        Ok(done)
    }
}
