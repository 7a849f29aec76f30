//! The table that a paper prints: one metric, with a row for each task and a column for each model.

use std::collections::BTreeSet;

use serde_json::json;

use super::sheet::{Field, Sheet};
use super::significance::{Comparison, no_verdict_notes};
use super::summary::gathered;
use super::table::{Emphasis, Entry, Notation};
use super::{Cell, Heading, Report, ReportError, Row, Table};
use crate::eval::{Measure, Metric};
use crate::fault::{Fault, suggest};
use crate::scenario::Run;
use crate::task::Datasets;

/// A metric's figures, by task and then by model.
struct Grid<'a> {
    models: Vec<String>,
    tasks: Vec<(String, Vec<Option<&'a Cell>>)>,
    metric: Metric,
}

impl Grid<'_> {
    fn means_of(&self, cells: &[Option<&Cell>]) -> Vec<Option<f64>> {
        cells.iter().map(|&cell| cell?.mean(self.metric)).collect()
    }

    /// Each model's mean over the tasks. One that lacks a task has none, since it could not be compared.
    fn means(&self) -> Vec<Option<f64>> {
        let mean = |model: usize| {
            let figures = self.tasks.iter().map(|(_, cells)| cells[model]?.mean(self.metric));
            Some(figures.sum::<Option<f64>>()? / self.tasks.len() as f64)
        };
        (0..self.models.len()).map(mean).collect()
    }
}

/// The places of the best of two or more figures.
fn best_of(figures: &[Option<f64>], metric: Metric) -> Vec<usize> {
    let sign = metric.better().sign();
    let best = figures.iter().flatten().map(|figure| sign * figure).reduce(f64::max);
    let has_rivals = figures.iter().flatten().count() > 1;
    (0..figures.len()).filter(|&place| has_rivals && figures[place].map(|figure| sign * figure) == best).collect()
}

impl Report<'_> {
    /// Once keys are chosen on dev, a model is one column whichever keys each task chose.
    fn column_of(&self, run: &Run) -> String {
        if self.is_chosen { run.model_name.clone() } else { run.model_label() }
    }

    fn grid(&self, metric: Metric) -> Result<Grid<'_>, Fault> {
        let mut known: BTreeSet<_> = self.cells.iter().flat_map(|cell| cell.metrics.keys().copied()).collect();
        // A metric that is not there yet may come with the runs that are left.
        let may_come = self.cells.iter().any(|cell| cell.done.is_empty() && cell.counts.unfinished() > 0);
        known.extend(Measure::ALL.map(|measure| measure.metric));
        if !known.contains(&metric) && !may_come {
            let help = suggest(metric.name(), known.into_iter().map(Metric::name));
            return Err(Fault::new(format!("no run has the metric `{metric}`")).help(help));
        }
        let models: Vec<_> = gathered(&self.cells, |run| self.column_of(run)).into_keys().collect();
        let mut tasks = Vec::new();
        for (task, cells) in gathered(&self.cells, Run::task_label) {
            let cell_of = |model: &String| cells.iter().copied().find(|cell| self.column_of(cell.first()) == *model);
            tasks.push((task, models.iter().map(cell_of).collect()));
        }
        Ok(Grid { models, tasks, metric })
    }

    /// For programs: the means alone.
    pub fn per_task(&self, metric: Metric) -> Result<Sheet<'_>, ReportError> {
        let grid = self.grid(metric)?;
        let mut fields = vec![Field::hidden("task")];
        fields
            .extend(grid.models.iter().map(|model| Field::hidden(if model == "task" { "model task" } else { model })));
        let mut rows = Vec::new();
        for (task, cells) in &grid.tasks {
            let means = grid.means_of(cells).into_iter().map(Into::into);
            rows.push(Ok([json!(task)].into_iter().chain(means).collect()));
        }
        rows.push(Ok([json!("mean")].into_iter().chain(grid.means().into_iter().map(Into::into)).collect()));
        Ok(self.sheet("tasks", fields, rows.into_iter()))
    }

    /// For people: with spreads, the best of each row, and those that fall short of it beyond chance.
    pub fn task_table(&self, metric: Metric) -> Result<Table, ReportError> {
        let grid = self.grid(metric)?;
        let decimals = if metric.is_share() { 1 } else { 2 };
        let datasets = Datasets::default();
        let mut table = Table::default();
        table.headings.push(Heading::label("task"));
        table.headings.extend(grid.models.iter().map(|model| Heading::figure(model, u8::MAX)));
        let mut against_best = Vec::new();
        for (task, cells) in &grid.tasks {
            let best = best_of(&grid.means_of(cells), metric);
            let spreads = cells.iter().map(|&cell| cell?.metrics.get(&metric));
            let mut row = marked_row(
                task,
                spreads.map(|it| it.map(|it| Entry::Mean { mean: it.mean, sd: it.sd, decimals })),
                &best,
            );
            if let (Some(measure), Some(best)) = (Measure::of_metric(metric), best.first()) {
                let (models, cells): (Vec<_>, Vec<_>) =
                    cells.iter().enumerate().filter_map(|(model, &cell)| Some((model, cell?))).unzip();
                for comparison in Comparison::all(&cells, |_| true, measure, self.watch.store(), &datasets)? {
                    let two = comparison.cells.map(|place| models[place]);
                    let Some(place) = two.iter().position(|model| model == best) else { continue };
                    if comparison.is_significant() == Some(true) {
                        row.emphasis.push((two[1 - place] + 1, Emphasis::Worse));
                    }
                    against_best.push(comparison);
                }
            }
            table.rows.push(row);
            table.rows.extend(asides(cells).filter(|_| Measure::of_metric(metric).is_some()));
        }
        let means = grid.means();
        let entries = means.iter().map(|mean| mean.map(|mean| Entry::Number(mean, Notation::Decimals(decimals))));
        table.rows.push(Row { is_total: true, ..marked_row("mean", entries, &best_of(&means, metric)) });

        let has_spread = self.cells.iter().any(|cell| cell.done.len() > 1);
        table.notes.push(format!("{metric}{}.", if has_spread { ": mean ± standard deviation over runs" } else { "" }));
        table.notes.extend(means.contains(&None).then(|| "A model that lacks a task has no mean.".to_owned()));
        table.notes.extend(no_verdict_notes(&against_best));
        table.notes.extend(self.overlap().into_iter().chain(self.notes()));
        Ok(table)
    }
}

/// The rows that go under a task's own if its models have seen test inputs, or if those repeat.
fn asides(cells: &[Option<&Cell>]) -> impl Iterator<Item = Row> {
    let metrics = [Metric::UnseenAccuracy, Metric::PairAccuracy].into_iter();
    metrics.filter(|&metric| cells.iter().flatten().any(|cell| cell.needs(metric))).map(|metric| {
        let spreads = cells.iter().map(|&cell| cell?.metrics.get(&metric));
        let entries = spreads.map(|it| it.map(|it| Entry::Mean { mean: it.mean, sd: it.sd, decimals: 1 }));
        Row { is_aside: true, ..marked_row(&format!("({})", metric.name().replace('_', " ")), entries, &[]) }
    })
}

fn marked_row(name: &str, figures: impl Iterator<Item = Option<Entry>>, best: &[usize]) -> Row {
    let entries = [Entry::Text(name.to_owned())].into_iter().chain(figures.map(Option::unwrap_or_default)).collect();
    let emphasis = best.iter().map(|model| (model + 1, Emphasis::Best)).collect();
    Row { entries, emphasis, ..Row::default() }
}
