//! `translab check`.

use std::collections::HashSet;
use std::io::Write;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::scenario::Plan;
use crate::store::Status;
use crate::task::Datasets;
use crate::text::{counted, printable};

/// Read a scenario and its data, list its runs and describe its tasks; train nothing
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab check study.toml")]
pub struct Check {
    #[command(flatten)]
    scenario: ScenarioArgs,
}

impl Check {
    pub fn execute(self) -> Result<Done, CliError> {
        let (plan, watch) = self.scenario.watch()?;
        let datasets = Datasets::default();
        let descriptions = describe_tasks(&plan, &datasets)?;
        let of_data = plan.data_warnings(&datasets);
        let mut out = output::stdout();
        writeln!(out, "Runs")?;
        for run in &plan.runs {
            let state = watch.state(run);
            match (state.status, state.earlier_version(run)) {
                (status, Some(version)) => {
                    writeln!(out, "  {} ({}, learner version {version})", run.id, status.name())?
                }
                (Status::Waiting, None) => writeln!(out, "  {}", run.id)?,
                (status, None) => writeln!(out, "  {} ({})", run.id, status.name())?,
            }
        }
        descriptions.iter().try_for_each(|description| write!(out, "\n{}", output::readable(description)))?;
        writeln!(out)?;
        out.flush()?;

        let warnings = [plan.warnings.as_slice(), &of_data].concat();
        output::show(&warnings);
        let verdict = if warnings.is_empty() { "no mistakes".to_owned() } else { counted(warnings.len(), "warning") };
        writeln!(out, "{}: {verdict}. {}.", printable(&plan.request.source.label()), watch.counts(&plan))?;
        out.flush()?;
        Ok(Done::Well)
    }
}

/// Each task's pairs, as they are for its first run.
fn describe_tasks(plan: &Plan, datasets: &Datasets) -> Result<Vec<String>, CliError> {
    let mut described = HashSet::new();
    let mut descriptions = Vec::new();
    for run in plan.runs.iter().filter(|run| described.insert((&run.task_name, run.task.digest()))) {
        let data = plan.checked_pairs(run, datasets)?;
        let body: String = data.describe().to_string().lines().map(|line| format!("  {line}\n")).collect();
        descriptions.push(format!("Task {}, seed {}\n{body}", run.task_label(), run.draw.seed));
    }
    Ok(descriptions)
}
