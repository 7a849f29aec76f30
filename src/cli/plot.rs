//! `translab plot`.

use std::path::PathBuf;

use clap::Args;

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::eval::Metric;
use crate::fault::Fault;
use crate::report::Report;
use crate::text::{counted, printable};

/// Write a scenario's figures as SVG, and list them; train nothing
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab plot tour --out figures
  translab plot asynchronous --only 'T3/alopex/7' --out figures")]
pub struct Plot {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The folder to write them in
    #[arg(long, value_name = "DIR", default_value = "figures")]
    out: PathBuf,
    /// Chart this metric too; may be repeated
    #[arg(long, value_name = "NAME")]
    metric: Vec<String>,
}

impl Plot {
    pub fn execute(self) -> Result<Done, CliError> {
        let metrics = self.metric.iter().map(|name| Metric::named(name)).collect::<Result<Vec<_>, _>>()?;
        let (plan, watch) = self.scenario.watch()?;
        let report = Report::new(&plan, &watch);
        let figures = report.write_figures(&self.out, &metrics)?;
        if figures.is_empty() {
            let help = "train it first, with `translab run` or in the lab";
            return Err(Fault::new("the scenario has no results to draw yet").help(help).into());
        }
        report.caveat().into_iter().for_each(output::warn);
        for metric in metrics.iter().filter(|metric| report.cells.iter().all(|cell| cell.mean(**metric).is_none())) {
            output::warn(format_args!("no run has `{metric}`, so there is no chart of it"));
        }
        let spared: Vec<_> =
            figures.iter().filter_map(|figure| Some((figure.spared.as_ref()?, &figure.path))).collect();
        if let Some((usual, path)) = spared.first() {
            let message = format!(
                "wrote {} under another name, such as `{}`: `{}` is not as this same command left it",
                counted(spared.len(), "figure"),
                path.display(),
                usual.display()
            );
            let help = "to get the usual names, remove the files that have them, or name another folder with --out";
            output::warn_of(&[Fault::new(message).help(help)]);
        }
        let lines = figures.iter().map(|figure| format!("{}\n", printable(&figure.path.to_string_lossy())));
        output::print(lines.collect::<String>())?;
        Ok(Done::Well)
    }
}
