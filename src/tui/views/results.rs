//! Results: means over seeds beside the published figures, and learning curves.

use std::collections::HashSet;
use std::sync::Arc;

use ratatui::layout::{Constraint, Rect};

use super::Page;
use super::help::Explanation;
use crate::eval::Metric;
use crate::learn::Term;
use crate::report::charts::{self, Sweep};
use crate::report::{Cell, Chart, Figure, Line, Report, Row, Table, summary_tables_beside};
use crate::scenario::Run;
use crate::text::printable;
use crate::tui::background::Later;
use crate::tui::cursor::{Cursor, Move};
use crate::tui::draw::{Canvas, Frame, Pointer, Text, below, columns, row, rows};
use crate::tui::keys::Action;
use crate::tui::look::Ink;
use crate::tui::panes::{PaneArea, Panes};
use crate::tui::run_list::RunList;
use crate::tui::study::Study;

/// From this width on, the charts stand beside the tables; and from that one, beside each other.
const WIDE: u16 = 170;
const TWO_CHARTS: u16 = 100;
const LEAST_CHART: u16 = 9;
/// A table gives up its standard deviations before any column that has this need, such as those of a paper.
const MAIN_COLUMNS: u8 = 6;
/// The least height of a chart that is there only because there is room.
const SPARE_CHART: u16 = 14;

#[derive(Clone, Copy, PartialEq)]
enum ResultsPane {
    Tables,
    /// Of the chosen metric, or of the one so many after it.
    Chart(usize),
    Lengths,
}

/// A line of the tables, with the cell that it is about.
struct TableLine {
    text: Text,
    cell: Option<usize>,
    /// The line that has its columns' headings.
    headings: usize,
}

#[derive(Default)]
pub struct Results {
    panes: Panes<ResultsPane>,
    /// Accuracy by length, for a task's label.
    lengths: Later<String, Result<Chart, String>>,
    /// The study's revision and the filter when the tables were made.
    made_for: Option<(u64, String)>,
    cells: Vec<Cell>,
    tables: Vec<Table>,
    /// The tables laid out, and for what width.
    entries: (Vec<TableLine>, usize),
    /// The width that they take with every column.
    full_width: usize,
    /// Among the entries; it rests only on those that have a cell.
    cursor: Cursor,
    /// The selected run's group, when it was last looked for.
    group: String,
    metric: usize,
    key: usize,
    /// Whether the horizontal and the vertical axis have the other scale than they start with.
    is_flipped: [bool; 2],
}

impl Results {
    /// The notes keep to the pane's width.
    fn lay_out(&mut self, canvas: &Canvas<'_>, pane: u16, width: usize) {
        let mut entries = Vec::new();
        for table in &self.tables {
            let table = if table.width(MAIN_COLUMNS) > width { &table.brief() } else { table };
            let headings = entries.len();
            let entry = |text, cell| TableLine { text, cell, headings };
            let mut notes = Vec::new();
            for line in table.lines(width, printable) {
                entries.push(match line {
                    Line::Note(note) => {
                        notes.push(note);
                        continue;
                    }
                    Line::Headings(text) => entry(Text::new(text, Ink::Dim), None),
                    Line::Section(text) => entry(Text::new(text, Ink::Accent), None),
                    Line::Row(place, text) if table.rows[place].is_aside => entry(Text::new(text, Ink::Warn), None),
                    Line::Row(place, text) => entry(Text::new(text, Ink::Plain), Some(table.rows[place].cell)),
                });
            }
            notes.extend(table.notes.iter().map(String::as_str));
            let notes = notes.into_iter().flat_map(|note| canvas.wrapped(note, pane.saturating_sub(1), Ink::Dim));
            entries.extend(notes.chain([Text::default()]).map(|text| entry(text, None)));
        }
        entries.pop();
        self.entries = (entries, width);
    }

    fn cell(&self) -> Option<&Cell> {
        let above = self.entries.0.iter().take(self.cursor.at + 1).rev().find_map(|entry| entry.cell);
        self.cells.get(above.unwrap_or(0))
    }

    /// Moves to a row that has a cell; past the last one it scrolls on through the notes.
    fn go(&mut self, step: Move) {
        let entries = &self.entries.0;
        self.cursor.go(step, entries.len());
        let is_row = |at: &usize| entries[*at].cell.is_some();
        let mut above = (0..entries.len().min(self.cursor.at + 1)).rev();
        let mut below = self.cursor.at..entries.len();
        let found = if step.is_back() { above.find(is_row) } else { None };
        self.cursor.at = found.or_else(|| below.find(is_row)).unwrap_or(self.cursor.at);
    }

    /// What a chart is of: a task's cells, a varied key and a metric.
    fn charted(&self, further: usize) -> Option<(Sweep<'_>, Option<&str>, Metric)> {
        let sweep = Sweep::new(&self.cells, &self.cell()?.first().task_name);
        // First come the charts that have the selected row on them.
        let mut keys: Vec<_> = sweep.keys().into_iter().map(Some).chain([None]).collect();
        keys.sort_by_key(|key| key.is_some_and(|key| self.cell().is_some_and(|cell| cell.first().key(key).is_none())));
        let metrics = sweep.metrics();
        let metric = *metrics.get((self.metric + further) % metrics.len().max(1))?;
        Some((sweep, keys[self.key % keys.len()], metric))
    }

    fn chart(&self, further: usize) -> Option<Chart> {
        let (sweep, key, metric) = self.charted(further)?;
        let mut chart = sweep.chart(key, metric);
        chart.x.is_log ^= self.is_flipped[0] && chart.x.ticks.iter().all(|tick| tick.0 > 0.0);
        chart.y.is_log ^= self.is_flipped[1];
        Some(chart)
    }

    fn draw_tables(&mut self, canvas: &mut Canvas<'_>, frame: Frame, run_list: &RunList) {
        let filter = if run_list.filter.is_empty() { String::new() } else { format!("/{}, ", run_list.filter) };
        let inner = canvas.open(frame, &(filter + "means over seeds"));
        // Scrolling sideways brings the columns that there was no room for.
        let room = usize::from(inner.width).saturating_sub(1);
        let width = if frame.has_focus && canvas.sideways > 0 { self.full_width.max(room) } else { room };
        if self.entries.0.is_empty() || self.entries.1 != width {
            self.lay_out(canvas, inner.width, width);
        }
        if frame.has_focus {
            canvas.overflow = self.full_width.saturating_sub(room);
        }
        let entries = &self.entries.0;
        if let Some(group) = run_list.selected().map(|run| run.group()).filter(|group| *group != self.group) {
            let cell = self.cells.iter().position(|cell| cell.first().group() == group);
            self.cursor.at = entries.iter().position(|entry| entry.cell.is_some() && entry.cell == cell).unwrap_or(0);
            self.group = group;
        }
        // The first row is kept for the headings of whatever is at the top.
        let body = below(inner, 1);
        self.cursor.at = self.cursor.at.saturating_sub(1);
        let shown = self.cursor.window(entries.len().saturating_sub(1), body.height.into());
        self.cursor.at += 1;
        let headings = entries.get(shown.start).map(|entry| entry.headings);
        for (place, at) in headings.into_iter().chain(shown.start + 1..shown.end + 1).enumerate() {
            let is_selected = at == self.cursor.at && entries[at].cell.is_some();
            canvas.item(row(inner, place), entries[at].text.clone(), is_selected);
        }
        let more = [(shown.end + 1 < entries.len(), "↓ more"), (self.full_width > width, "→ more columns")];
        let more: Vec<_> = more.into_iter().filter_map(|(is_true, words)| is_true.then_some(words)).collect();
        canvas.footnote(frame.area, Text::new(more.join("  "), Ink::Dim));
    }

    fn areas(&self, area: Rect) -> Vec<PaneArea<ResultsPane>> {
        let sections = |table: &Table| (0..table.rows.len()).filter(|&row| table.starts_section(row)).count();
        let lines = |table: &Table| table.rows.len() + sections(table) + table.notes.len() + 2;
        let height = (self.tables.iter().map(lines).sum::<usize>() + 2).min(area.height.into()) as u16;
        let halves = [Constraint::Fill(1); 2];
        let mut spare = None;
        let (tables, [chart, lengths]) = if area.width >= WIDE {
            let [left, right] = columns(area, [Constraint::Length(100), Constraint::Fill(1)]);
            let [tables, under] = rows(left, [Constraint::Length(height), Constraint::Fill(1)]);
            spare = (under.height >= SPARE_CHART).then_some((ResultsPane::Chart(1), "Chart", under));
            (if spare.is_some() { tables } else { left }, rows(right, halves))
        } else {
            let [tables, under] = rows(area, [Constraint::Length(height.min(area.height / 2)), Constraint::Fill(1)]);
            let charts = match (area.width >= TWO_CHARTS, under.height >= 2 * LEAST_CHART) {
                (true, _) => columns(under, halves),
                (_, true) => rows(under, halves),
                _ => [under; 2],
            };
            (tables, charts)
        };
        let mut areas = vec![(ResultsPane::Tables, "Results", tables), (ResultsPane::Chart(0), "Chart", chart)];
        areas.push((ResultsPane::Lengths, "By length", lengths));
        areas.extend(spare);
        areas
    }

    /// Takes the tables afresh, if a run has ended since. True if it did.
    /// The filter keeps or drops a row whole, so that it changes no figure.
    fn tabulate(&mut self, study: &Study, run_list: &RunList) -> bool {
        let now = Some((study.revision, run_list.filter.clone()));
        if std::mem::replace(&mut self.made_for, now) == self.made_for {
            return false;
        }
        let report = Report::new(&study.plan, &study.watch);
        self.tables = summary_tables_beside(&report, &study.earlier_cells);
        self.cells = report.cells;
        let listed: HashSet<_> = run_list.listed.iter().map(Arc::as_ptr).collect();
        let is_listed = |row: &Row| self.cells[row.cell].runs.iter().any(|run| listed.contains(&Arc::as_ptr(run)));
        self.tables.iter_mut().for_each(|table| table.rows.retain(is_listed));
        self.tables.retain(|table| !table.rows.is_empty());
        self.full_width = self.tables.iter().map(|table| table.width(0)).max().unwrap_or(0);
        if self.entries.0.get(self.cursor.at).is_some_and(|entry| entry.cell.is_some()) {
            self.group.clear();
        }
        self.entries.0.clear();
        true
    }
}

impl Page for Results {
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool {
        let has_news = self.tabulate(study, run_list);
        let Some(task) = self.cell().map(|cell| cell.first().task_label()) else { return has_news };
        let has_arrived = self.lengths.want(task.clone(), study.revision, |_| {
            let cells = self.cells.clone();
            let store = study.watch.store().clone();
            let datasets = study.datasets.clone();
            move || charts::by_length(&cells, &task, &store, &datasets).map_err(|error| error.to_string())
        });
        has_news || has_arrived
    }

    fn is_busy(&self) -> bool {
        self.lengths.is_busy()
    }

    fn act(&mut self, action: Action, _: &Study, run_list: &mut RunList) {
        match action {
            Action::Go(step) => {
                self.go(step);
                let runs = self.cell().map_or(&[][..], |cell| &cell.runs);
                run_list.hold();
                run_list.select(|run| runs.iter().any(|own| std::ptr::eq(&**own, run)));
                self.group = run_list.selected().map(|run| run.group()).unwrap_or_default();
            }
            Action::Metric(step) => {
                self.metric = step.around(self.metric, self.charted(0).map_or(1, |(sweep, ..)| sweep.metrics().len()));
            }
            Action::AxisX => self.key += 1,
            Action::LogX => self.is_flipped[0] ^= true,
            Action::LogY => self.is_flipped[1] ^= true,
            _ => self.panes.act(action),
        }
    }

    fn offers(&self, action: Action) -> bool {
        let Some(cell) = self.cell() else { return false };
        let sweep = || Sweep::new(&self.cells, &cell.first().task_name);
        match action {
            Action::Metric(_) => sweep().metrics().len() > 1,
            Action::AxisX => !sweep().keys().is_empty(),
            Action::LogY | Action::Save => !sweep().metrics().is_empty(),
            _ => self.panes.offers(action),
        }
    }

    fn explain(&self, _: Option<&Run>) -> Explanation {
        const MEAN: Term =
            Term("● ▲ ■", "A model's mean over its seeds. The line through it is one standard deviation.");
        let explanation = match self.panes.focus() {
            Some(ResultsPane::Chart(_)) => Explanation::new(
                "One metric for every model of the selected row's task. An axis of percentages spans at least 20 \
                points, so that a small difference looks small.",
                &[MEAN, Term("•", "One run, where there are several."), Term("×", "A published figure.")],
            ),
            Some(ResultsPane::Lengths) => Explanation::new(
                "How many test inputs of each length are right. A model that has learned the rule stays high past \
                the training lengths, and one that has not falls away.",
                &[MEAN, Term("·····", "The lengths that the models trained on.")],
            ),
            _ => Explanation::new(
                "Each row sums up the finished runs that differ only by their seed. All scores are on the test set.",
                &[
                    Term("n", "How many runs have finished."),
                    Term(Metric::SentenceAccuracy.title(), "The share of inputs whose whole output is right."),
                    Term(
                        Metric::WordAccuracy.title(),
                        "The share of symbols that are right, once output and target are aligned.",
                    ),
                    Term(
                        Metric::SymbolErrorRate.title(),
                        "Symbol error rate: the edits that the outputs need, for 100 symbols of target.",
                    ),
                    Term(
                        Metric::DevSentenceAccuracy.title(),
                        "As sentence %, on the dev inputs that are not test inputs.",
                    ),
                    Term(
                        Metric::Equivalent.title(),
                        "How many of the runs found a machine that is exactly the task's.",
                    ),
                    Term(Metric::Proved.title(), "How many nets are proved to equal their machine at every length."),
                    Term(Metric::Refuted.title(), "How many were found to differ from their machine on some input."),
                    Term("N", "The net's number of state units."),
                    Term("failed", "How many of the n runs did not converge."),
                    Term("tight, loose", "Loose is a right output. Tight also has every signal near 0 or 1."),
                    Term("published", "A figure from the source that is named under the table."),
                ],
            ),
        };
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, run_list: &mut RunList) {
        for (part, frame) in self.panes.arrange(area, self.areas(area)) {
            let chart = match part {
                ResultsPane::Tables => {
                    self.draw_tables(canvas, frame, run_list);
                    continue;
                }
                ResultsPane::Chart(further) => Ok(self.chart(further).unwrap_or_default()),
                ResultsPane::Lengths => self.lengths.last().cloned().unwrap_or(Err("Reading…".to_owned())),
            };
            let chart = chart.and_then(|chart| {
                if chart.is_empty() { Err("The chart fills in as this task's runs end.".to_owned()) } else { Ok(chart) }
            });
            let subject = chart.as_ref().map(|it| format!("{}: {} by {}", it.title, it.y.title, it.x.title));
            let inner = canvas.open(frame, &subject.unwrap_or_default());
            match chart {
                Ok(chart) => canvas.chart(frame.area, inner, &chart, &Pointer::None),
                Err(why) => canvas.placeholder(inner, &why),
            }
        }
    }

    fn figure(&mut self, _: &Study, _: &RunList) -> Option<Figure> {
        let further = match self.panes.focus().unwrap_or(ResultsPane::Tables) {
            ResultsPane::Lengths => return Figure::by_length(self.lengths.last()?.as_ref().ok()?),
            ResultsPane::Chart(further) => further,
            ResultsPane::Tables => 0,
        };
        let (sweep, key, metric) = self.charted(further)?;
        Figure::chart(&sweep.name(key, metric), &self.chart(further)?)
    }
}
