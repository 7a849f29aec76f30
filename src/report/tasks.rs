//! The table that a paper prints: one metric, with a row for each task and a column for each model or published system.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use serde_json::json;

use super::published::System;
use super::sheet::{Field, Sheet};
use super::significance::{AcrossTasks, Comparison, FEWEST_TASKS, LEVEL, by_test_set, no_verdict_notes};
use super::statistics::holm;
use super::summary::gathered;
use super::table::{Emphasis, Entry, Notation};
use super::{Cell, Heading, Report, ReportError, Row, Table};
use crate::eval::{Measure, Metric};
use crate::fault::{Fault, suggest};
use crate::scenario::Run;
use crate::task::Datasets;

/// A metric's figures, by task and then by column. The models' columns come first, and then the published systems'.
struct Grid<'a> {
    metric: Metric,
    /// No two are alike.
    titles: Vec<String>,
    /// Each with a cell for each model.
    tasks: Vec<(String, Vec<Option<&'a Cell>>)>,
    systems: Vec<System>,
}

impl Grid<'_> {
    fn models(&self) -> usize {
        self.titles.len() - self.systems.len()
    }

    fn figures(&self, row: usize) -> Vec<Option<f64>> {
        let measured = self.tasks[row].1.iter().map(|&cell| cell?.mean(self.metric));
        measured.chain(self.systems.iter().map(|system| system.figures[row])).collect()
    }

    /// Each column's mean over the tasks. One that lacks a task has none, since it could not be compared.
    fn means(&self) -> Vec<Option<f64>> {
        let rows = Vec::from_iter((0..self.tasks.len()).map(|row| self.figures(row)));
        let mean = |column: usize| Some(rows.iter().map(|row| row[column]).sum::<Option<f64>>()? / rows.len() as f64);
        (0..self.titles.len()).map(mean).collect()
    }

    /// The model that the others are tested against. A published figure has no verdicts on single inputs to test.
    fn best_model(&self, figures: &[Option<f64>]) -> Option<usize> {
        best_of(&figures[..self.models()], self.metric).first().copied()
    }

    /// Every two models of a row, each comparison with the columns of the two.
    fn comparisons(
        &self,
        row: usize,
        report: &Report<'_>,
        datasets: &Datasets,
    ) -> Result<Vec<Comparison>, ReportError> {
        let Some(measure) = Measure::of_metric(self.metric) else { return Ok(Vec::new()) };
        let (columns, cells): (Vec<_>, Vec<_>) =
            self.tasks[row].1.iter().enumerate().filter_map(|(column, &cell)| Some((column, cell?))).unzip();
        let all = Comparison::all(&cells, |_| true, measure, report.watch.store(), datasets)?;
        Ok(all.into_iter().map(|it| Comparison { cells: it.cells.map(|place| columns[place]), ..it }).collect())
    }

    /// For each row, a number that it shares with the rows that have its test pairs or its task. Those are no
    /// independent evidence.
    fn families(&self, cells: &[Cell]) -> Vec<usize> {
        let mut families = Vec::from_iter(0..self.tasks.len());
        let rows: HashMap<_, _> = self.tasks.iter().enumerate().map(|(row, (task, _))| (task.clone(), row)).collect();
        for related in by_test_set(cells).into_iter().chain(gathered(cells, |run| run.task_name.clone()).into_values())
        {
            let joined =
                Vec::from_iter(related.iter().filter_map(|it| Some(families[*rows.get(&it.first().task_label())?])));
            families.iter_mut().filter(|family| joined.contains(family)).for_each(|family| *family = joined[0]);
        }
        families
    }

    /// The p of each other model's mean against the best model's, with Holm's correction. `by_row` has each row's
    /// comparisons. Empty if the tasks are too few.
    fn test_means(&self, best: usize, families: &[usize], by_row: &[Vec<Comparison>]) -> Vec<(usize, f64)> {
        let distinct: IndexSet<_> = families.iter().collect();
        let against = |rival: usize| {
            let mut across = AcrossTasks { differences: vec![0.0; distinct.len()], wins: [0; 2] };
            for (row, comparisons) in by_row.iter().enumerate() {
                let figures = self.figures(row);
                let difference = self.metric.better().sign() * (figures[best]? - figures[rival]?);
                across.differences[distinct.get_index_of(&families[row])?] += difference;
                let comparison = comparisons.iter().find(|it| it.cells == [best.min(rival), best.max(rival)])?;
                across.wins[0] += comparison.wins[usize::from(rival < best)];
                across.wins[1] += comparison.wins[usize::from(best < rival)];
            }
            Some((rival, across.p()?))
        };
        let (rivals, p): (Vec<_>, Vec<_>) = (0..self.models()).filter(|&it| it != best).filter_map(against).unzip();
        rivals.into_iter().zip(holm(&p)).collect()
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
        known.extend(Measure::choices().map(|measure| measure.metric));
        if !known.contains(&metric) && !may_come {
            let help = suggest(metric.name(), known.into_iter().map(Metric::name));
            return Err(Fault::new(format!("no run has the metric `{metric}`")).help(help));
        }
        let models: Vec<_> = gathered(&self.cells, |run| self.column_of(run)).into_keys().collect();
        let mut rows = gathered(&self.cells, Run::task_label);
        // A task without test pairs must not cost the others their mean.
        let counts =
            |cells: &Vec<&Cell>| cells.iter().any(|it| it.first().task.has_test() || it.mean(metric).is_some());
        if rows.values().any(counts) {
            rows.retain(|_, cells| counts(cells));
        }
        let systems = System::all(&Vec::from_iter(rows.values()), metric);
        let mut titles = IndexSet::from(["task".to_owned()]);
        for name in models.iter().chain(systems.iter().map(|system| &system.name)) {
            let name = if name == "task" { "model task" } else { name };
            let numbered = (2..).map(|number| format!("{name} ({number})"));
            let title = [name.to_owned()].into_iter().chain(numbered).find(|title| !titles.contains(title));
            titles.extend(title);
        }
        let mut tasks = Vec::new();
        for (task, cells) in rows {
            let cell_of = |model: &String| cells.iter().copied().find(|cell| self.column_of(cell.first()) == *model);
            tasks.push((task, models.iter().map(cell_of).collect()));
        }
        Ok(Grid { metric, titles: titles.into_iter().skip(1).collect(), tasks, systems })
    }

    /// For programs: the means alone.
    pub fn per_task(&self, metric: Metric) -> Result<Sheet<'_>, ReportError> {
        let grid = self.grid(metric)?;
        let fields = [Field::hidden("task")].into_iter().chain(grid.titles.iter().map(Field::hidden)).collect();
        let tasks = grid.tasks.iter().enumerate().map(|(row, (task, _))| (task.as_str(), grid.figures(row)));
        let row = |(name, figures): (&str, Vec<_>)| {
            Ok([json!(name)].into_iter().chain(figures.into_iter().map(Into::into)).collect())
        };
        let rows = Vec::from_iter(tasks.chain([("mean", grid.means())]).map(row));
        Ok(self.sheet("tasks", fields, rows.into_iter()))
    }

    /// For people: with spreads, the best of each row, and those that fall short of it beyond chance.
    pub fn task_table(&self, metric: Metric) -> Result<Table, ReportError> {
        let grid = self.grid(metric)?;
        let decimals = if metric.is_share() { 1 } else { 2 };
        let is_tested = Measure::of_metric(metric).is_some();
        let datasets = Datasets::default();
        let by_row = (0..grid.tasks.len()).map(|row| grid.comparisons(row, self, &datasets));
        let by_row = by_row.collect::<Result<Vec<_>, _>>()?;

        let mut table = Table::default();
        table.headings.push(Heading::label("task"));
        table.headings.extend(grid.titles.iter().map(|title| Heading::figure(title, u8::MAX)));
        let mut against_best = Vec::new();
        for (place, ((task, cells), comparisons)) in grid.tasks.iter().zip(&by_row).enumerate() {
            let figures = grid.figures(place);
            let spreads = cells.iter().map(|&cell| cell?.metrics.get(&metric));
            let measured = spreads.map(|it| it.map(|it| Entry::Mean { mean: it.mean, sd: it.sd, decimals }));
            let published = figures[cells.len()..].iter().map(|it| it.map(|it| published_entry(it, decimals)));
            let mut row = marked_row(task, measured.chain(published), &best_of(&figures, metric));
            let best = grid.best_model(&figures);
            for comparison in comparisons {
                let Some(side) = comparison.cells.iter().position(|&column| Some(column) == best) else { continue };
                if comparison.is_significant() == Some(true) {
                    row.emphasis.push((comparison.cells[1 - side] + 1, Emphasis::Worse));
                }
                against_best.push(comparison);
            }
            table.rows.push(row);
            table.rows.extend(asides(cells, grid.systems.len()).filter(|_| is_tested));
        }

        let means = grid.means();
        let entries = means.iter().map(|mean| mean.map(|mean| Entry::Number(mean, Notation::Decimals(decimals))));
        let mut total = Row { is_total: true, ..marked_row("mean", entries, &best_of(&means, metric)) };
        let best = grid.best_model(&means).filter(|_| is_tested && grid.tasks.len() > 1);
        let of_means = best.map(|best| (best, grid.test_means(best, &grid.families(&self.cells), &by_row)));
        let worse = of_means.iter().flat_map(|(_, rivals)| rivals).filter(|(_, p)| *p < LEVEL);
        total.emphasis.extend(worse.map(|(column, _)| (column + 1, Emphasis::Worse)));
        table.rows.push(total);

        let has_spread = self.cells.iter().any(|cell| cell.done.len() > 1);
        table.notes.push(format!("{metric}{}.", if has_spread { ": mean ± standard deviation over runs" } else { "" }));
        table.notes.extend(grid.systems.iter().zip(&grid.titles[grid.models()..]).map(|(it, title)| it.note(title)));
        if is_tested && grid.models() > 1 && !grid.systems.is_empty() {
            table.notes.push("Published figures are not tested, so each test is against the best model.".to_owned());
        }
        table.notes.extend(no_verdict_notes(against_best));
        table.notes.extend(of_means.map(|(best, rivals)| note_on_means(&grid.titles, best, &rivals)));
        table.notes.extend(means.contains(&None).then(|| "A column that lacks a figure has no mean.".to_owned()));
        table.notes.extend(self.overlap().into_iter().chain(self.notes()));
        Ok(table)
    }
}

/// With as many decimals as the measured figures, or with more if its source gave more.
fn published_entry(figure: f64, decimals: usize) -> Entry {
    let is_longer = Notation::Published.write(figure).len() > Notation::Decimals(decimals).write(figure).len();
    Entry::Number(figure, if is_longer { Notation::Published } else { Notation::Decimals(decimals) })
}

fn note_on_means(titles: &[String], best: usize, rivals: &[(usize, f64)]) -> String {
    if rivals.is_empty() {
        return format!("The means are not tested, since that takes {FEWEST_TASKS} tasks with different test pairs.");
    }
    let each = rivals.iter().map(|&(rival, p)| format!("{} for {}", Notation::Probability.write(p), titles[rival]));
    format!(
        "The means are tested over the tasks, which needs no more seeds. Against {}, p is {}.",
        titles[best],
        Vec::from_iter(each).join(", ")
    )
}

/// The rows that go under a task's own if its models have seen test inputs, or if those repeat.
fn asides(cells: &[Option<&Cell>], systems: usize) -> impl Iterator<Item = Row> {
    let metrics = [Metric::UnseenAccuracy, Metric::PairAccuracy].into_iter();
    metrics.filter(|&metric| cells.iter().flatten().any(|cell| cell.needs(metric))).map(move |metric| {
        let spreads = cells.iter().map(|&cell| cell?.metrics.get(&metric));
        let entries = spreads.map(|it| it.map(|it| Entry::Mean { mean: it.mean, sd: it.sd, decimals: 1 }));
        let entries = entries.chain(vec![None; systems]);
        Row { is_aside: true, ..marked_row(&format!("({})", metric.name().replace('_', " ")), entries, &[]) }
    })
}

fn marked_row(name: &str, figures: impl Iterator<Item = Option<Entry>>, best: &[usize]) -> Row {
    let entries = [Entry::Text(name.to_owned())].into_iter().chain(figures.map(Option::unwrap_or_default)).collect();
    let emphasis = best.iter().map(|model| (model + 1, Emphasis::Best)).collect();
    Row { entries, emphasis, ..Row::default() }
}
