//! The table that a paper prints: one metric, with a row for each task and a column for each model.

use std::collections::BTreeSet;

use serde_json::json;

use super::sheet::{Field, Sheet};
use super::significance::{Comparison, no_verdict_notes};
use super::summary::gathered;
use super::table::Emphasis;
use super::{Cell, Heading, Report, ReportError, Row, Spread, Table};
use crate::eval::Measure;
use crate::fault::{Fault, suggest};
use crate::scenario::Run;
use crate::task::Datasets;
use crate::text::rounded;

/// A metric's figures, by task and then by model.
struct Grid<'a> {
    models: Vec<String>,
    tasks: Vec<(String, Vec<Option<&'a Cell>>)>,
    metric: &'a str,
}

impl Grid<'_> {
    fn spreads(&self, cells: &[Option<&Cell>]) -> Vec<Option<Spread>> {
        cells.iter().map(|&cell| cell?.metrics.get(self.metric).copied()).collect()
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

/// The places of the best of two or more figures; `sense` is 1 if that is the highest.
fn best_of(figures: &[Option<f64>], sense: f64) -> Vec<usize> {
    let best = figures.iter().flatten().map(|figure| sense * figure).reduce(f64::max);
    let has_rivals = figures.iter().flatten().count() > 1;
    (0..figures.len()).filter(|&place| has_rivals && figures[place].map(|figure| sense * figure) == best).collect()
}

impl Report<'_> {
    /// Once keys are chosen on dev, a model is one column whichever keys each task chose.
    fn column_of(&self, run: &Run) -> String {
        if self.is_chosen { run.model_name.clone() } else { run.model_label() }
    }

    fn grid<'a>(&'a self, metric: &'a str) -> Result<Grid<'a>, Fault> {
        let mut known: BTreeSet<&str> =
            self.cells.iter().flat_map(|cell| cell.metrics.keys()).map(String::as_str).collect();
        // A metric that is not there yet may come with the runs that are left.
        let may_come = self.cells.iter().any(|cell| cell.done.is_empty() && cell.counts.unfinished() > 0);
        known.extend(Measure::ALL.map(|measure| measure.metric.name()));
        if !known.contains(metric) && !may_come {
            return Err(Fault::new(format!("no run has the metric `{metric}`")).help(suggest(metric, known)));
        }
        let models: Vec<_> = gathered(&self.cells, |run| self.column_of(run)).into_iter().map(|(it, _)| it).collect();
        let mut tasks = Vec::new();
        for (task, cells) in gathered(&self.cells, Run::task_label) {
            let cell_of = |model: &String| cells.iter().copied().find(|cell| self.column_of(cell.first()) == *model);
            tasks.push((task, models.iter().map(cell_of).collect()));
        }
        Ok(Grid { models, tasks, metric })
    }

    /// For programs: the means alone.
    pub fn per_task(&self, metric: &str) -> Result<Sheet<'_>, ReportError> {
        let grid = self.grid(metric)?;
        let mut fields = vec![Field::hidden("task")];
        fields
            .extend(grid.models.iter().map(|model| Field::hidden(if model == "task" { "model task" } else { model })));
        let mut rows = Vec::new();
        for (task, cells) in &grid.tasks {
            let means = grid.spreads(cells).into_iter().map(|spread| json!(spread.map(|it| it.mean)));
            rows.push(Ok([json!(task)].into_iter().chain(means).collect()));
        }
        rows.push(Ok([json!("mean")].into_iter().chain(grid.means().into_iter().map(Into::into)).collect()));
        Ok(self.sheet("tasks", fields, rows.into_iter()))
    }

    /// For people: with spreads, the best of each row, and those that fall short of it beyond chance.
    pub fn task_table(&self, metric: &str) -> Result<Table, ReportError> {
        let grid = self.grid(metric)?;
        let is_share = self.cells.iter().any(|cell| cell.shares.contains(metric));
        // Whatever is not a share of successes is a cost: errors, seconds, states.
        let sense = if is_share && metric != "rejected" { 1.0 } else { -1.0 };
        let decimals = if is_share { 1 } else { 2 };
        let datasets = Datasets::default();
        let mut table = Table::default();
        table.headings.push(Heading::label("task"));
        table.headings.extend(grid.models.iter().map(|model| Heading::figure(model, u8::MAX)));
        let mut against_best = Vec::new();
        for (task, cells) in &grid.tasks {
            let spreads = grid.spreads(cells);
            let best = best_of(&spreads.iter().map(|spread| spread.map(|it| it.mean)).collect::<Vec<_>>(), sense);
            let mut row =
                marked_row(task, spreads.iter().map(|spread| spread.map(|it| (it.mean, it.sd))), &best, decimals);
            if let (Some(measure), Some(best)) = (Measure::named(metric), best.first()) {
                let (models, cells): (Vec<_>, Vec<_>) =
                    cells.iter().enumerate().filter_map(|(model, &cell)| Some((model, cell?))).unzip();
                for comparison in Comparison::all(&cells, measure, self.watch.store(), &datasets)? {
                    let two = comparison.cells.map(|place| models[place]);
                    let Some(place) = two.iter().position(|model| model == best) else { continue };
                    if comparison.is_significant() == Some(true) {
                        row.emphasis.push((two[1 - place] + 1, Emphasis::Worse));
                    }
                    against_best.push(comparison);
                }
            }
            table.rows.push(row);
        }
        let means = grid.means();
        let row =
            marked_row("mean", means.iter().map(|mean| mean.map(|it| (it, None))), &best_of(&means, sense), decimals);
        table.rows.push(Row { is_total: true, ..row });

        let has_spread = self.cells.iter().any(|cell| cell.done.len() > 1);
        table.notes.push(format!("{metric}{}.", if has_spread { ": mean ± standard deviation over runs" } else { "" }));
        table.notes.extend(means.contains(&None).then(|| "A model that lacks a task has no mean.".to_owned()));
        table.notes.extend(no_verdict_notes(&against_best));
        table.notes.extend(self.notes());
        Ok(table)
    }
}

/// Each figure is a mean, and perhaps its standard deviation.
fn marked_row(
    name: &str,
    figures: impl Iterator<Item = Option<(f64, Option<f64>)>>,
    best: &[usize],
    decimals: usize,
) -> Row {
    let text = |(mean, sd): (f64, Option<f64>)| {
        rounded(mean, decimals) + &sd.map(|sd| format!(" ± {sd:.decimals$}")).unwrap_or_default()
    };
    let texts = [name.to_owned()].into_iter().chain(figures.map(|figure| figure.map(text).unwrap_or_default()));
    let emphasis = best.iter().map(|model| (model + 1, Emphasis::Best)).collect();
    Row { texts: texts.collect(), emphasis, ..Row::default() }
}
