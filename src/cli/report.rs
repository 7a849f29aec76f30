//! `translab report`.

use clap::{Args, ValueEnum};

use super::args::ScenarioArgs;
use super::{CliError, Done, output};
use crate::eval::{Measure, Metric};
use crate::fault::Fault;
use crate::report::{self, Sheet, Table, summary_tables};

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
    /// Every two models on the same test pairs: is their difference more than chance?
    Comparison,
    /// Each task, with a column for each model and a last row of means
    Task,
    /// Each kind of mistake: what a model wrote in place of what
    Confusion,
    /// Each feature, such as a tag of an inflection, the worst first
    Feature,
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
        if self.metric.is_some() && !matches!(self.per, Some(Per::Task | Per::Comparison | Per::Feature)) {
            return Err(Fault::new("--metric goes with --per task, comparison or feature").into());
        }
        let metric = self.metric()?;
        let (plan, watch) = self.scenario.watch()?;
        let report = report::Report::new(&plan, &watch);
        let report = if self.best_on_dev { report.best_on_dev()? } else { report };
        let print = |write: fn(&Table) -> String| {
            let tables = match self.per {
                None => summary_tables(&report),
                Some(Per::Task) => vec![report.task_table(metric)?],
                Some(_) => vec![self.sheet(&report, metric)?.into_table()?],
            };
            Ok::<_, CliError>(output::print(tables.iter().map(write).collect::<Vec<_>>().join("\n"))?)
        };
        match (self.format, self.per) {
            (Format::Table, _) => print(output::table)?,
            (Format::Markdown, _) => print(Table::markdown)?,
            (Format::Latex, _) => print(Table::latex)?,
            (Format::Json, None | Some(Per::Run)) => output::print(format_args!("{:#}\n", report.json()))?,
            (Format::Json | Format::Csv, _) => {
                let sheet = self.sheet(&report, metric)?;
                sheet.warnings.iter().for_each(output::warn);
                match self.format {
                    Format::Json => sheet.write_json(output::stdout())?,
                    _ => sheet.write_csv(output::stdout(), output::data_filter())?,
                }
            }
        }
        Ok(Done::Well)
    }

    fn metric(&self) -> Result<Metric, Fault> {
        self.metric.as_deref().map_or(Ok(Metric::SentenceAccuracy), Metric::named)
    }

    fn sheet<'a>(&self, report: &'a report::Report<'_>, metric: Metric) -> Result<Sheet<'a>, CliError> {
        // Some rows need a metric that single inputs have a part in.
        let measure = Measure::of_metric(metric).ok_or_else(|| {
            let names = Measure::ALL.map(|measure| measure.metric.name()).join(", ");
            Fault::new(format!("these rows have no metric `{metric}`")).help(format!("choose from {names}"))
        });
        let is_for_people = !matches!(self.format, Format::Json | Format::Csv);
        Ok(match self.per {
            None => report.per_cell(),
            Some(Per::Run) => report.per_run(),
            Some(Per::Item) => report.per_item(),
            Some(Per::Length) => report.per_length(),
            Some(Per::Comparison) => report.per_comparison(measure?)?,
            Some(Per::Task) => report.per_task(metric)?,
            Some(Per::Confusion) => report.per_confusion(is_for_people.then_some(CONFUSIONS)),
            Some(Per::Feature) => report.per_feature(measure?)?,
        })
    }
}
