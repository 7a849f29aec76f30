//! `translab report`.

use clap::{Args, ValueEnum};

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::report::{self, summary_tables};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Table,
    Json,
}

/// Print a scenario's results; train nothing
#[derive(Args, Debug)]
#[command(after_help = "Example:\n  translab report tour")]
pub struct Report {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

impl Report {
    pub fn execute(self) -> Result<Done, CliError> {
        let (plan, watch) = self.scenario.watch()?;
        let report = report::Report::new(&plan, &watch);
        output::print(match self.format {
            Format::Table => {
                summary_tables(&report).iter().map(|table| table.text(output::width())).collect::<Vec<_>>().join("\n")
            }
            Format::Json => format!("{:#}\n", report.json()),
        })?;
        Ok(Done::Well)
    }
}
