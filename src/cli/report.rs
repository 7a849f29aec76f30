//! `translab report`.

use clap::{Args, ValueEnum};

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::report::{self, Per, Table, summary_tables};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Markdown,
    Latex,
}

/// How many of a model's mistakes a table for people shows.
const CONFUSIONS: usize = 15;

/// Print a scenario's results; train nothing
#[derive(Args, Debug)]
#[command(after_help = "Examples:
  translab report tour
  translab report study.toml --format latex > table.tex
  translab report study.toml --per item --format csv > translations.csv
  translab report study.toml --per comparison
  translab report study.toml --per task --best-on-dev --metric symbol_error_rate")]
pub struct Report {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// In place of the summary, a row for each of these
    #[arg(long, value_enum, value_name = "WHAT")]
    per: Option<Per>,
    /// The metric of --per task, comparison or feature [default: sentence_accuracy]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Of each task and model, keep only the varied model keys that did best on the dev pairs
    #[arg(long)]
    best_on_dev: bool,
}

impl Report {
    pub fn execute(self) -> Result<Done, CliError> {
        let metric = Per::metric(self.per, self.metric.as_deref())?;
        let (plan, watch) = self.scenario.watch()?;
        let report = report::Report::new(&plan, &watch);
        let report = if self.best_on_dev { report.best_on_dev()? } else { report };
        let print = |write: fn(&Table) -> String| {
            let tables = match self.per {
                None => summary_tables(&report),
                Some(Per::Task) => vec![report.task_table(metric)?],
                Some(Per::Confusion) => vec![report.per_confusion(Some(CONFUSIONS)).into_table()?],
                Some(_) => vec![report.rows(self.per, metric)?.into_table()?],
            };
            Ok::<_, CliError>(output::print(tables.iter().map(write).collect::<Vec<_>>().join("\n"))?)
        };
        match (self.format, self.per) {
            (Format::Table, _) => print(output::table)?,
            (Format::Markdown, _) => print(Table::markdown)?,
            (Format::Latex, _) => print(Table::latex)?,
            (Format::Json, None | Some(Per::Run)) => output::print(format_args!("{:#}\n", report.json()))?,
            (Format::Json | Format::Csv, _) => {
                let sheet = report.rows(self.per, metric)?;
                sheet.warnings.iter().for_each(output::warn);
                match self.format {
                    Format::Json => sheet.write_json(output::stdout())?,
                    _ => sheet.write_csv(output::stdout(), output::data_filter())?,
                }
            }
        }
        Ok(Done::Well)
    }
}
