//! `translab report`.

use clap::{Args, ValueEnum};

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::report::{self, Table, summary_tables};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Markdown,
    Latex,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Per {
    /// Each run
    Run,
    /// Each test pair of each run
    Item,
    /// Each length of input, for each task and model
    Length,
    /// Every two models of a task: is their difference more than chance?
    Comparison,
}

/// Print a scenario's results; train nothing
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab report tour
  translab report study.toml --format latex > table.tex
  translab report study.toml --per item --format csv > translations.csv
  translab report study.toml --per comparison")]
pub struct Report {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// In place of the summary, a row for each of these
    #[arg(long, value_enum, value_name = "WHAT")]
    per: Option<Per>,
}

impl Report {
    pub fn execute(self) -> Result<Done, CliError> {
        let (plan, watch) = self.scenario.watch()?;
        let report = report::Report::new(&plan, &watch);
        let sheet = || match self.per {
            None => report.per_cell(),
            Some(Per::Run) => report.per_run(),
            Some(Per::Item) => report.per_item(),
            Some(Per::Length) => report.per_length(),
            Some(Per::Comparison) => report.per_comparison(),
        };
        let print = |write: fn(&Table) -> String| {
            let tables = if self.per.is_none() { summary_tables(&report) } else { vec![sheet().into_table()?] };
            Ok::<_, CliError>(output::print(tables.iter().map(write).collect::<Vec<_>>().join("\n"))?)
        };
        match (self.format, self.per) {
            (Format::Table, _) => print(output::table)?,
            (Format::Markdown, _) => print(Table::markdown)?,
            (Format::Latex, _) => print(Table::latex)?,
            (Format::Json, None | Some(Per::Run)) => output::print(format_args!("{:#}\n", report.json()))?,
            (Format::Json | Format::Csv, _) => {
                // Rows have no place for a note.
                report.caveat().into_iter().for_each(output::warn);
                match self.format {
                    Format::Json => sheet().write_json(output::stdout())?,
                    _ => sheet().write_csv(output::stdout(), output::data_filter())?,
                }
            }
        }
        Ok(Done::Well)
    }
}
