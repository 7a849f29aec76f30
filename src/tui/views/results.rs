//! Results: means over seeds beside the published figures, and learning curves.

use ratatui::layout::{Constraint, Layout, Rect};

use super::Page;
use crate::report::charts::Sweep;
use crate::report::{Cell, Chart, Figure, Line, Report, Table, summary_tables_beside};
use crate::tui::cursor::{Cursor, Move};
use crate::tui::draw::{Canvas, Text, below, row};
use crate::tui::keys::Action;
use crate::tui::look::Ink;
use crate::tui::panes::Panes;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

/// From this width on, the chart stands beside the tables.
const WIDE: u16 = 180;

/// A line of the tables, with the cell that it is about.
struct Entry {
    text: Text,
    cell: Option<usize>,
    /// The line that has its columns' headings.
    headings: usize,
}

#[derive(Default)]
pub struct Results {
    panes: Panes,
    revision: Option<u64>,
    cells: Vec<Cell>,
    tables: Vec<Table>,
    /// The tables laid out, and for what width.
    entries: (Vec<Entry>, u16),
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
    fn lay_out(&mut self, canvas: &Canvas<'_>, width: u16) {
        let mut entries = Vec::new();
        for table in &self.tables {
            let headings = entries.len();
            let entry = |text, cell| Entry { text, cell, headings };
            entries.extend(table.lines(usize::from(width).saturating_sub(1)).into_iter().map(|line| match line {
                Line::Headings(text) => entry(Text::new(text, Ink::Dim), None),
                Line::Section(text) => entry(Text::new(text, Ink::Accent), None),
                Line::Row(place, text) if table.rows[place].is_aside => entry(Text::new(text, Ink::Warn), None),
                Line::Row(place, text) => entry(Text::new(text, Ink::Plain), Some(table.rows[place].cell)),
            }));
            let notes = table.notes.iter().flat_map(|note| canvas.wrapped(note, width.saturating_sub(1), Ink::Dim));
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
        let found = if step == Move::Up { above.find(is_row) } else { None };
        self.cursor.at = found.or_else(|| below.find(is_row)).unwrap_or(self.cursor.at);
    }

    /// With the name of its metric.
    fn chart(&self) -> Option<(&'static str, Chart)> {
        let sweep = Sweep::new(&self.cells, &self.cell()?.first().task_name);
        let keys = sweep.keys();
        let metrics = sweep.metrics();
        let metric = *metrics.get(self.metric % metrics.len().max(1))?;
        let mut chart = sweep.chart(keys.get(self.key % (keys.len() + 1)).copied(), metric);
        chart.x.is_log ^= self.is_flipped[0] && chart.x.ticks.iter().all(|tick| tick.0 > 0.0);
        chart.y.is_log ^= self.is_flipped[1];
        Some((metric.0, chart))
    }

    fn draw_tables(&mut self, canvas: &mut Canvas<'_>, pane: Rect, roster: &Roster) {
        let inner = canvas.pane(pane, "Results", "mean ± standard deviation over seeds", self.panes.focus == 0);
        if self.entries.0.is_empty() || self.entries.1 != inner.width {
            self.lay_out(canvas, inner.width);
        }
        let entries = &self.entries.0;
        if let Some(group) = roster.selected().map(|run| run.group()).filter(|group| *group != self.group) {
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
        if shown.end + 1 < entries.len() {
            canvas.footnote(pane, Text::new("↓ more", Ink::Dim));
        }
    }
}

impl Page for Results {
    fn refresh(&mut self, study: &Study, _: &Roster) -> bool {
        if self.revision.replace(study.revision) == Some(study.revision) {
            return false;
        }
        let report = Report::new(&study.plan, &study.watch);
        self.tables = summary_tables_beside(&report, &study.earlier_cells);
        self.cells = report.cells;
        if self.entries.0.get(self.cursor.at).is_some_and(|entry| entry.cell.is_some()) {
            self.group.clear();
        }
        self.entries.0.clear();
        true
    }

    fn act(&mut self, action: Action, _: &Study, roster: &mut Roster) {
        match action {
            Action::Go(step) => {
                self.go(step);
                let runs = self.cell().map_or(&[][..], |cell| &cell.runs);
                roster.hold();
                roster.select(|run| runs.iter().any(|own| std::ptr::eq(&**own, run)));
                self.group = roster.selected().map(|run| run.group()).unwrap_or_default();
            }
            Action::Metric => self.metric += 1,
            Action::AxisX => self.key += 1,
            Action::LogX => self.is_flipped[0] ^= true,
            Action::LogY => self.is_flipped[1] ^= true,
            _ => self.panes.act(action),
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, roster: &mut Roster) {
        let rows: usize = self.tables.iter().map(|table| 2 * table.rows.len() + 2 * table.notes.len() + 2).sum();
        let height = rows.saturating_add(2).min(usize::from(area.height) * 11 / 20) as u16;
        let parts: [Rect; 2] = match area.width {
            WIDE.. => Layout::horizontal([Constraint::Length(112), Constraint::Fill(1)]).areas(area),
            _ => Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area),
        };
        for (place, pane) in self.panes.arrange(area, &parts) {
            if place == 0 {
                self.draw_tables(canvas, pane, roster);
                continue;
            }
            let chart = self.chart().map(|(_, chart)| chart).filter(|chart| !chart.is_empty());
            let subject = chart.as_ref().map(|it| format!("{}: {} by {}", it.title, it.y.title, it.x.title));
            let inner = canvas.pane(pane, "Curve", &subject.unwrap_or_default(), self.panes.focus == 1);
            match chart {
                Some(chart) => canvas.chart(pane, inner, &chart, None),
                None => canvas.placeholder(inner, "The chart fills in as this task's runs end."),
            }
        }
    }

    fn figure(&self, _: &Study, _: &Roster) -> Option<Figure> {
        let (metric, chart) = self.chart()?;
        Figure::chart(&format!("{}-{metric}", chart.title), &chart)
    }
}
