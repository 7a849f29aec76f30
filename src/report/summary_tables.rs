//! The summary as people read it: a few columns chosen by what the learners report.

use std::collections::HashMap;

use super::table::Heading;
use super::{Cell, Report, Row, Spread, Table};
use crate::eval::Metric;
use crate::learn::{self, Convergence};
use crate::scenario::{Reference, short_key, value_label};
use crate::text::{self, rounded};

/// One figure about a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Column {
    /// The runs that are done, and out of how many if that is not all.
    Runs,
    /// Those whose flag of convergence, which is named here, is false.
    Failed(Metric),
    Mean(learn::Column),
    /// The 95 % interval of the sentence accuracy.
    Interval,
    /// The runs whose machine is equivalent to the task's.
    Equivalent,
    Size,
    Seconds,
}

const fn percentage(metric: Metric, title: &'static str, need: u8) -> (Column, u8) {
    (Column::Mean(learn::Column { metric, title, unit: 1.0, need }), need)
}

/// For any learner. Each column has its need: where room is short, the lowest goes first.
const ACCURACY: [(Column, u8); 9] = [
    (Column::Runs, 8),
    percentage(Metric::DevSentenceAccuracy, "dev %", 5),
    percentage(Metric::SentenceAccuracy, "sentence %", 9),
    (Column::Interval, 1),
    percentage(Metric::WordAccuracy, "word %", 7),
    percentage(Metric::SymbolErrorRate, "SER %", 0),
    (Column::Equivalent, 5),
    (Column::Size, 3),
    (Column::Seconds, 4),
];

/// For runs with `extract = true`: the model beside the machine extracted from it.
const EXTRACTION: [(Column, u8); 6] = [
    (Column::Runs, 4),
    percentage(Metric::SentenceAccuracy, "model %", 9),
    percentage(Metric::ExtractedAccuracy, "machine %", 9),
    percentage(Metric::Fidelity, "fidelity %", 8),
    percentage(Metric::ExtractedStates, "states", 7),
    (Column::Equivalent, 5),
];

/// For a learner that converges or fails.
fn convergence_columns(convergence: &Convergence) -> Vec<(Column, u8)> {
    let mut columns = vec![(Column::Runs, 8), (Column::Failed(convergence.flag), 9)];
    columns.extend(convergence.columns.iter().map(|&own| (Column::Mean(own), own.need)));
    columns.extend([(Column::Equivalent, 3), (Column::Seconds, 2)]);
    columns
}

/// How many of a flag's runs have it set.
fn set_in(flag: &Spread) -> usize {
    (flag.mean / 100.0 * flag.n as f64).round() as usize
}

fn bulk(amount: f64, plural: &str) -> String {
    format!("{} {}", text::compact(amount), if amount.round() == 1.0 { plural.trim_end_matches('s') } else { plural })
}

impl Column {
    fn title(self) -> &'static str {
        match self {
            Self::Runs => "n",
            Self::Failed(_) => "failed",
            Self::Mean(column) => column.title,
            Self::Interval => "95 % interval",
            Self::Equivalent => "equiv.",
            Self::Size => "size",
            Self::Seconds => "CPU",
        }
    }

    fn measured(self, cell: &Cell) -> Option<String> {
        let metric = |name: &str| cell.metrics.get(name);
        Some(match self {
            Self::Runs => match (cell.done.len(), cell.counts.total()) {
                (done, total) if done == total => done.to_string(),
                (done, total) => format!("{done}/{total}"),
            },
            Self::Failed(flag) => metric(flag.name()).map(|flag| flag.n - set_in(flag))?.to_string(),
            Self::Mean(learn::Column { metric: name, unit, .. }) => {
                let Spread { mean, sd, .. } = metric(name.name())?;
                let sd = sd.map(|sd| format!(" ± {:.1}", sd / unit));
                rounded(mean / unit, 1) + &sd.unwrap_or_default()
            }
            Self::Interval => metric("sentence_accuracy")?.ci95?.map(|end| rounded(end, 1)).join("–"),
            Self::Equivalent => metric("equivalent").map(|flag| format!("{}/{}", set_in(flag), flag.n))?,
            Self::Size => {
                let unit = cell.first().labels().bulk?.name();
                bulk(metric(unit)?.mean, unit)
            }
            Self::Seconds => text::duration(metric("cpu_seconds")?.mean),
        })
    }

    /// With the digits that its source gave.
    fn published(self, cell: &Cell, reference: &Reference) -> Option<String> {
        let metric = |name: &str| reference.metrics.get(name).copied();
        let plain = |value: f64| ((value * 1e6).round() / 1e6).to_string();
        match self {
            Self::Runs => metric("runs").map(plain),
            Self::Failed(flag) => metric("failed").map(plain).or_else(|| {
                let share = 100.0 - metric(flag.name())?;
                Some(metric("runs").map_or(format!("{} %", plain(share)), |runs| plain(share * runs / 100.0)))
            }),
            Self::Mean(learn::Column { metric: name, unit, .. }) => {
                metric(name.name()).map(|value| plain(value / unit))
            }
            Self::Interval => None,
            Self::Equivalent => metric("equivalent").map(|share| format!("{} %", plain(share))),
            Self::Size => {
                let unit = cell.first().labels().bulk?.name();
                Some(bulk(metric(unit)?, unit))
            }
            Self::Seconds => metric("cpu_seconds").map(text::duration),
        }
    }
}

/// One table of accuracies, unless every learner may fail to converge, and one for each kind that may.
pub fn summary_tables(report: &Report<'_>) -> Vec<Table> {
    summary_tables_beside(report, &HashMap::new())
}

/// With the cells from before an edit, by their groups, under those that replaced them.
pub fn summary_tables_beside(report: &Report<'_>, earlier: &HashMap<String, Cell>) -> Vec<Table> {
    let all: Vec<_> = report.cells.iter().enumerate().collect();
    let convergence_of = |cell: &Cell| cell.first().labels().convergence;
    let mut tables = Vec::new();
    if report.cells.iter().any(|cell| convergence_of(cell).is_none()) {
        tables.push(table(&all, &ACCURACY, earlier));
    }
    let mut tabled = Vec::new();
    for convergence in report.cells.iter().filter_map(convergence_of) {
        if tabled.contains(&convergence) {
            continue;
        }
        tabled.push(convergence);
        let cells: Vec<_> = all.iter().copied().filter(|(_, cell)| convergence_of(cell) == Some(convergence)).collect();
        let mut table = table(&cells, &convergence_columns(convergence), earlier);
        table.notes.insert(0, convergence.note.to_owned());
        tables.push(table);
    }
    let extracting: Vec<_> = all.iter().copied().filter(|(_, cell)| cell.first().extracts).collect();
    if !extracting.is_empty() {
        let mut table = table(&extracting, &EXTRACTION, earlier);
        table
            .notes
            .insert(0, "Extracted machines. Fidelity is agreement with the model on the test inputs.".to_owned());
        tables.push(table);
    }
    if let Some(last) = tables.last_mut() {
        let has_spread = report.cells.iter().flat_map(|cell| cell.metrics.values()).any(|spread| spread.n > 1);
        last.notes.extend(has_spread.then(|| "Mean ± standard deviation over n runs.".to_owned()));
        if report.cells.iter().any(|cell| cell.done.len() > 1 && cell.first().task.overlap() > 0.0) {
            last.notes
                .push("Runs that split one corpus overlap: intervals have Nadeau and Bengio's correction.".to_owned());
        }
        last.notes.extend(report.notes());
    }
    tables
}

/// The varied keys of some cells, and the set keys that tell them apart, in the order they first appear.
pub fn varied_keys<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<&'a str> {
    let mut keys = Vec::new();
    for (key, _) in cells.into_iter().flat_map(|cell| cell.first().keys()) {
        if !keys.contains(&key.as_str()) {
            keys.push(key.as_str());
        }
    }
    keys
}

fn table(cells: &[(usize, &Cell)], columns: &[(Column, u8)], earlier: &HashMap<String, Cell>) -> Table {
    let keys = varied_keys(cells.iter().map(|(_, cell)| *cell));
    let has_figure = |column: Column, cell: &Cell| {
        column.measured(cell).is_some() || cell.references.iter().any(|it| column.published(cell, it).is_some())
    };
    let columns: Vec<_> = columns
        .iter()
        .filter(|(column, need)| *need > 5 || cells.iter().any(|(_, cell)| has_figure(*column, cell)))
        .collect();

    let mut table = Table { is_sectioned: true, ..Table::default() };
    table.headings.extend(["task", "model"].map(Heading::label));
    table.headings.extend(keys.iter().map(|key| Heading::figure(short_key(key), u8::MAX)));
    table.headings.extend(columns.iter().map(|(column, need)| Heading::figure(column.title(), *need)));
    let mut sources: Vec<&str> = Vec::new();
    for &(place, cell) in cells {
        let run = cell.first();
        let mut texts = vec![run.task_name.clone(), run.model_name.clone()];
        texts.extend(keys.iter().map(|&key| run.key(key).map(value_label).unwrap_or_default()));
        texts.extend(columns.iter().map(|(column, _)| column.measured(cell).unwrap_or_default()));
        table.rows.push(Row { texts, cell: place, ..Row::default() });
        let mut set_beside = |name: String, figure: &dyn Fn(Column) -> Option<String>| {
            let mut texts = vec![run.task_name.clone(), name];
            texts.extend(keys.iter().map(|_| String::new()));
            texts.extend(columns.iter().map(|(column, _)| figure(*column).unwrap_or_default()));
            table.rows.push(Row { texts, cell: place, is_aside: true, ..Row::default() });
        };
        if let Some(before) = earlier.get(&run.group()) {
            set_beside("before edit".to_owned(), &|column| column.measured(before));
        }
        for reference in &cell.references {
            if !sources.contains(&reference.source.as_str()) {
                sources.push(&reference.source);
            }
            let number = sources.iter().take_while(|source| **source != reference.source).count() + 1;
            set_beside(format!("published [{number}]"), &|column| column.published(cell, reference));
        }
    }
    table.notes.extend(sources.iter().zip(1..).map(|(source, number)| format!("[{number}] {source}")));
    table
}
