//! `translab check`.

use std::collections::HashSet;
use std::io::Write;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::scenario::{Diagnostic, Plan};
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
        let (descriptions, doubts) = examine(&plan)?;
        let mut out = output::stdout();
        writeln!(out, "Runs")?;
        for run in &plan.runs {
            match watch.state(&run.name).status {
                Status::Waiting => writeln!(out, "  {}", run.id)?,
                status => writeln!(out, "  {} ({})", run.id, status.name())?,
            }
        }
        descriptions.iter().try_for_each(|description| write!(out, "\n{}", output::readable(description)))?;
        writeln!(out)?;
        out.flush()?;

        let warnings = [plan.warnings.as_slice(), &doubts].concat();
        output::show(&warnings);
        let verdict = if warnings.is_empty() { "no mistakes".to_owned() } else { counted(warnings.len(), "warning") };
        writeln!(out, "{}: {verdict}. {}.", printable(&plan.request.source.label()), watch.counts(&plan))?;
        out.flush()?;
        Ok(Done::Well)
    }
}

/// Draws each task's pairs for its first run, describes them, and asks each model for its doubts.
fn examine(plan: &Plan) -> Result<(Vec<String>, Vec<Diagnostic>), CliError> {
    let datasets = Datasets::default();
    let mut described = HashSet::new();
    let mut asked = HashSet::new();
    let mut descriptions = Vec::new();
    let mut doubts = Vec::new();
    for run in plan.runs.iter().filter(|run| asked.insert(run.group())) {
        let data = datasets.get(&run.task, run.draw)?;
        if described.insert((&run.task_name, run.task.digest())) {
            let body: String = data.describe().to_string().lines().map(|line| format!("  {line}\n")).collect();
            descriptions.push(format!("Task {}, seed {}\n{body}", run.task_label(), run.draw.seed));
        }
        for doubt in run.method.doubts(&data.training).into_iter().map(|fault| plan.doubt(run, fault)) {
            if !doubts.contains(&doubt) {
                doubts.push(doubt);
            }
        }
    }
    Ok((descriptions, doubts))
}
