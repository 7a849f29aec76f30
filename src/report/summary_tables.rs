//! The summary as people read it: a few columns chosen by what the learners report.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::published::Published;
use super::summary::varied_keys;
use super::table::{Entry, Notation, SPREAD_NOTE};
use super::{Cell, Heading, Report, Row, Spread, Table};
use crate::eval::Metric;
use crate::learn::Convergence;
use crate::scenario::{Reference, short_key, value_label};

/// One figure about a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Column {
    /// The runs that are done, and out of how many if that is not all.
    Runs,
    /// The runs in which this flag of convergence is false.
    Failed(Metric),
    /// The same in percent, for a table with a published share that cannot be made a count.
    FailedShare(Metric),
    /// The net's units: as pruning has left them, or else as this key has them.
    N(&'static str),
    Mean(Metric),
    MeanInThousands(Metric),
    /// The sentence accuracy, beside that of the model's extracted machine.
    ModelAccuracy,
    /// The 95 % interval of the sentence accuracy.
    Interval,
    /// The runs in which this flag is set, out of those that have it.
    Count(Metric),
    Size,
    Seconds,
}

/// Each column comes with its [need](Heading::need). These are never left out for lack of room.
const SENTENCES: (Column, u8) = (Column::Mean(Metric::SentenceAccuracy), u8::MAX);
const UNSEEN: (Column, u8) = (Column::Mean(Metric::UnseenAccuracy), u8::MAX);
const PAIRS: (Column, u8) = (Column::Mean(Metric::PairAccuracy), u8::MAX);

/// For any learner.
const ACCURACY: [(Column, u8); 11] = [
    (Column::Runs, 8),
    (Column::Mean(Metric::DevSentenceAccuracy), 5),
    SENTENCES,
    (Column::Interval, 5),
    UNSEEN,
    PAIRS,
    (Column::Mean(Metric::WordAccuracy), 7),
    (Column::Mean(Metric::SymbolErrorRate), 0),
    (Column::Count(Metric::Equivalent), 5),
    (Column::Size, 3),
    (Column::Seconds, 4),
];

/// For runs with `extract = true`: the model beside the machine extracted from it.
const EXTRACTION: [(Column, u8); 8] = [
    (Column::Runs, 4),
    (Column::ModelAccuracy, 9),
    UNSEEN,
    PAIRS,
    (Column::Mean(Metric::ExtractedAccuracy), 9),
    (Column::Mean(Metric::Fidelity), 8),
    (Column::Mean(Metric::ExtractedStates), 7),
    (Column::Count(Metric::Equivalent), 5),
];

/// For a learner that converges or fails. A run that fails may still be mostly right, so these show the
/// accuracy unless another table does.
fn convergence_columns(
    convergence: &Convergence,
    cells: &[(usize, &Cell)],
    has_accuracy_table: bool,
) -> Vec<(Column, u8)> {
    let Convergence { flag, units_key, .. } = *convergence;
    let mut published = cells.iter().flat_map(|(_, cell)| &cell.published);
    let lacks_count = published.any(|it| it.failed_share(flag).is_some() && it.failed_count(flag).is_none());
    let failed = if lacks_count { Column::FailedShare(flag) } else { Column::Failed(flag) };
    let mut columns = vec![(Column::N(units_key), 8), (Column::Runs, 8), (failed, 9)];
    for own in convergence.columns {
        columns.push((
            if own.in_thousands { Column::MeanInThousands(own.metric) } else { Column::Mean(own.metric) },
            own.need,
        ));
    }
    columns.extend([SENTENCES, UNSEEN, PAIRS].into_iter().filter(|_| !has_accuracy_table));
    columns.extend(
        [(Metric::Equivalent, 3), (Metric::Proved, 5), (Metric::Refuted, 4)]
            .map(|(it, need)| (Column::Count(it), need)),
    );
    columns.push((Column::Seconds, 2));
    columns
}

/// How many of a flag's runs have it set.
fn set_in(flag: &Spread) -> usize {
    (flag.mean / 100.0 * flag.n as f64).round() as usize
}

impl Column {
    fn title(self) -> String {
        let title = match self {
            Self::Runs => "n",
            Self::Failed(_) => "failed",
            Self::FailedShare(_) => "failed %",
            Self::N(_) => "N",
            Self::Mean(metric) | Self::Count(metric) => metric.title(),
            Self::MeanInThousands(metric) => return format!("k {}", metric.title()),
            Self::ModelAccuracy => "model %",
            Self::Interval => "95 % interval",
            Self::Size => "size",
            Self::Seconds => Metric::CpuSeconds.title(),
        };
        title.to_owned()
    }

    fn note(self) -> Option<&'static str> {
        match self {
            Self::Interval => {
                Some("The interval covers the luck of which inputs are tested, and of the seeds if n > 1.")
            }
            Self::Mean(Metric::UnseenAccuracy) => {
                Some("unseen % is sentence % on the test inputs not seen in training.")
            }
            Self::Mean(Metric::PairAccuracy) => {
                Some("Test inputs repeat: sentence % counts each once, and pair % counts every pair.")
            }
            Self::Count(Metric::Proved) => Some("A net is proved if it equals its own machine at every length."),
            Self::Count(Metric::Refuted) => Some("It is refuted if an input was found on which the two differ."),
            _ => None,
        }
    }

    fn measured(self, cell: &Cell) -> Option<Entry> {
        let spread = |metric| cell.metrics.get(&metric);
        let count = |runs: usize| Entry::Number(runs as f64, Notation::Exact);
        let mean = |metric, unit: f64| {
            spread(metric).map(|it| Entry::Mean { mean: it.mean / unit, sd: it.sd.map(|sd| sd / unit), decimals: 1 })
        };
        let number = |metric, notation| cell.mean(metric).map(|mean| Entry::Number(mean, notation));
        match self {
            Self::Runs if cell.done.len() == cell.counts.total() => Some(count(cell.done.len())),
            Self::Runs => Some(Entry::OutOf { part: cell.done.len(), whole: cell.counts.total() }),
            Self::Failed(flag) => spread(flag).map(|flag| count(flag.n - set_in(flag))),
            Self::FailedShare(flag) => cell.mean(flag).map(|share| Entry::Number(100.0 - share, Notation::Decimals(1))),
            Self::N(key) => match spread(Metric::Units) {
                Some(units) if units.min < units.max => Some(Entry::Text(format!("{}–{}", units.min, units.max))),
                Some(units) => Some(Entry::Number(units.min, Notation::Exact)),
                None => {
                    let values: IndexSet<_> =
                        cell.runs.iter().filter_map(|run| run.settings().get(key).map(value_label)).collect();
                    Some(Entry::Text(Vec::from_iter(values).join(" or ")))
                }
            },
            Self::Mean(Metric::UnseenAccuracy) if !cell.done.is_empty() => {
                mean(Metric::UnseenAccuracy, 1.0).or(Some(Entry::Text("none".to_owned())))
            }
            Self::Mean(metric) => mean(metric, 1.0),
            Self::MeanInThousands(metric) => mean(metric, 1e3),
            Self::ModelAccuracy => mean(Metric::SentenceAccuracy, 1.0),
            Self::Interval => spread(Metric::SentenceAccuracy)?.interval95.map(Entry::Interval),
            Self::Count(flag) => spread(flag).map(|flag| Entry::OutOf { part: set_in(flag), whole: flag.n }),
            Self::Size => cell.first().labels().bulk.and_then(|size| number(size, Notation::Size(size))),
            Self::Seconds => number(Metric::CpuSeconds, Notation::Duration),
        }
    }

    fn published(self, cell: &Cell, published: &Published) -> Option<Entry> {
        let figure = |metric| published.figure(metric);
        let plain = |figure| Entry::Number(figure, Notation::Published);
        let number = |metric, notation| figure(metric).map(|figure| Entry::Number(figure, notation));
        match self {
            Self::Runs => published.runs.map(plain),
            Self::Failed(flag) => published.failed_count(flag).map(plain),
            // A count of failures that says not of how many runs can only be shown as what it is.
            Self::FailedShare(flag) => published
                .failed_share(flag)
                .map(plain)
                .or(published.failed.map(|count| Entry::Text(format!("{count} runs")))),
            Self::N(_) => figure(Metric::Units).map(plain),
            Self::Mean(metric) => figure(metric).map(plain),
            Self::MeanInThousands(metric) => figure(metric).map(|figure| plain(figure / 1e3)),
            Self::ModelAccuracy => figure(Metric::SentenceAccuracy).map(plain),
            Self::Interval => None,
            Self::Count(flag) => number(flag, Notation::PublishedShare),
            Self::Size => cell.first().labels().bulk.and_then(|size| number(size, Notation::Size(size))),
            Self::Seconds => number(Metric::CpuSeconds, Notation::Duration),
        }
    }
}

/// One table of accuracies, unless every learner may fail to converge, and one for each kind that may.
pub fn summary_tables(report: &Report<'_>) -> Vec<Table> {
    summary_tables_beside(report, &HashMap::new())
}

/// With the cells from before an edit, by their groups, under those that replaced them on the same test pairs.
pub fn summary_tables_beside(report: &Report<'_>, earlier: &HashMap<String, Cell>) -> Vec<Table> {
    let all: Vec<_> = report.cells.iter().enumerate().collect();
    let convergence_of = |cell: &Cell| cell.first().labels().convergence;
    let has_accuracy_table = report.cells.iter().any(|cell| convergence_of(cell).is_none());
    let mut tables = Vec::from_iter(has_accuracy_table.then(|| table(&all, &ACCURACY, earlier)));
    let mut tabled = Vec::new();
    for convergence in report.cells.iter().filter_map(convergence_of) {
        if tabled.contains(&convergence) {
            continue;
        }
        tabled.push(convergence);
        let cells: Vec<_> = all.iter().copied().filter(|(_, cell)| convergence_of(cell) == Some(convergence)).collect();
        let mut table = table(&cells, &convergence_columns(convergence, &cells, has_accuracy_table), earlier);
        table.notes.insert(0, convergence.note.to_owned());
        tables.push(table);
    }
    let extracting: Vec<_> = all.iter().copied().filter(|(_, cell)| cell.first().extracts).collect();
    if !extracting.is_empty() {
        let mut table = table(&extracting, &EXTRACTION, earlier);
        table.notes.insert(
            0,
            "Extracted machines. Fidelity is agreement with the model on test inputs not asked for.".to_owned(),
        );
        tables.push(table);
    }
    if let Some((last, others)) = tables.split_last_mut() {
        // Any one table may be copied into a paper.
        let overlap = report.overlap();
        others
            .iter_mut()
            .for_each(|table| table.notes.extend(overlap.iter().cloned().chain(report.earlier_versions())));
        last.notes.extend(overlap);
        let has_spread = report.cells.iter().flat_map(|cell| cell.metrics.values()).any(|spread| spread.n > 1);
        last.notes.extend(has_spread.then(|| SPREAD_NOTE.to_owned()));
        if report.cells.iter().any(|cell| cell.done.len() > 1 && cell.first().task.held_out_ratio() > 0.0) {
            last.notes.push(
                "Runs that split one corpus share pairs: intervals have Nadeau and Bengio's correction.".to_owned(),
            );
        }
        last.notes.extend(report.notes());
    }
    tables
}

fn table(cells: &[(usize, &Cell)], columns: &[(Column, u8)], earlier: &HashMap<String, Cell>) -> Table {
    let keys = varied_keys(cells.iter().map(|(_, cell)| *cell));
    let has_figure = |column: Column, cell: &Cell| {
        column.measured(cell).is_some()
            || cell.published.iter().chain(&cell.other_systems).any(|it| column.published(cell, it).is_some())
    };
    let is_needed = |column: Column| match column {
        Column::Mean(metric) => cells.iter().any(|(_, cell)| cell.needs(metric)),
        _ => true,
    };
    let columns: Vec<_> = columns
        .iter()
        .filter(|(column, _)| is_needed(*column))
        .filter(|(column, need)| *need > 5 || cells.iter().any(|(_, cell)| has_figure(*column, cell)))
        .collect();

    let mut table = Table { is_sectioned: true, ..Table::default() };
    table.headings.extend(["task", "model"].map(Heading::label));
    table.headings.extend(keys.iter().map(|key| Heading::figure(short_key(key), u8::MAX)));
    table.headings.extend(
        columns.iter().map(|(column, need)| Heading { note: column.note(), ..Heading::figure(column.title(), *need) }),
    );
    let mut sources = IndexSet::new();
    // Another system's figures are shown once, under the last of the rows that they can be set beside.
    let last_rows: HashMap<_, _> = cells.iter().map(|(place, cell)| (cell.first().task_label(), *place)).collect();
    for &(place, cell) in cells {
        let run = cell.first();
        let mut add_row = |name: String, is_aside: bool, figure: &dyn Fn(Column) -> Option<Entry>| {
            let key = |&key: &&str| run.key(key).filter(|_| !is_aside).map(|value| Entry::Text(value_label(value)));
            let rest = keys.iter().map(key).chain(columns.iter().map(|(column, _)| figure(*column)));
            let mut entries = vec![Entry::Text(run.task_name.clone()), Entry::Text(name)];
            entries.extend(rest.map(Option::unwrap_or_default));
            table.rows.push(Row { entries, cell: place, title: cell.title.clone(), is_aside, ..Row::default() });
        };
        add_row(run.model_name.clone(), false, &|column| column.measured(cell));
        if let Some(before) = earlier.get(&run.group()).filter(|before| cell.has_test_of(before)) {
            add_row("before edit".to_owned(), true, &|column| column.measured(before));
        }
        let other_systems = cell.other_systems.iter().filter(|_| last_rows[&run.task_label()] == place);
        for published in cell.published.iter().chain(other_systems) {
            let Reference { source, name, model, .. } = &published.reference;
            let unnamed = if model.is_some() { "published" } else { "other system" };
            let mut name = name.as_deref().unwrap_or(unnamed).to_owned();
            if !source.is_empty() {
                name += &format!(" [{}]", sources.insert_full(source).0 + 1);
            }
            add_row(name, true, &|column| column.published(cell, published));
        }
    }
    table.notes.extend(sources.iter().zip(1..).map(|(source, number)| format!("[{number}] {source}")));
    table
}
