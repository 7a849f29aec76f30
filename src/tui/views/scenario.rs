//! Scenario: the file, its mistakes at their lines, and what the last save changed.

use ratatui::layout::{Constraint, Layout, Rect};

use super::Page;
use super::help::Explanation;
use crate::eval::{Edit, align};
use crate::learn::Term;
use crate::scenario::{Diagnostic, Run};
use crate::symbol::Alphabet;
use crate::text::counted;
use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text};
use crate::tui::keys::Action;
use crate::tui::look::Ink;
use crate::tui::run_list::RunList;
use crate::tui::study::Study;

/// Rows kept above the line that the view opens at.
const CONTEXT: usize = 3;

/// A line of the file, or one that the last save removed.
struct Row {
    number: Option<usize>,
    is_new: bool,
    text: String,
}

#[derive(Default)]
pub struct ScenarioText {
    rows: Vec<Row>,
    readings: Option<u64>,
    cursor: Cursor,
    /// Only the lines that hold it are shown.
    sought: String,
}

fn rows(before: &str, now: &str) -> Vec<Row> {
    let mut lines = Alphabet::default();
    let [before, now] = [before, now].map(|text| text.lines().map(|line| lines.intern(line)).collect::<Vec<_>>());
    let mut rows = Vec::new();
    let mut number = 0;
    for edit in align(&before, &now) {
        let (removed, kept) = match edit {
            Edit::Correct(line) | Edit::Inserted(line) => (None, Some(line)),
            Edit::Substituted { target, output } => (Some(target), Some(output)),
            Edit::Deleted(line) => (Some(line), None),
        };
        let text = |line| lines.name(line).replace('\t', "    ");
        rows.extend(removed.map(|line| Row { number: None, is_new: false, text: text(line) }));
        number += usize::from(kept.is_some());
        let is_new = !matches!(edit, Edit::Correct(_));
        rows.extend(kept.map(|line| Row { number: Some(number), is_new, text: text(line) }));
    }
    rows
}

fn line_of(study: &Study, diagnostic: &Diagnostic) -> Option<usize> {
    diagnostic.place.as_ref().filter(|(source, _)| *source == study.plan.request.source).map(|place| place.1)
}

fn remarks(study: &Study) -> &[Diagnostic] {
    if study.mistakes.is_empty() { &study.warnings } else { &study.mistakes }
}

fn ink(diagnostic: &Diagnostic) -> Ink {
    if diagnostic.is_error { Ink::Bad } else { Ink::Warn }
}

impl Row {
    fn shown(&self, digits: usize, remark: Option<&Diagnostic>) -> Text {
        let (sign, ink) = match (self.number, self.text.trim_start().chars().next()) {
            _ if remark.is_some() => ('✗', remark.map_or(Ink::Bad, ink)),
            (None, _) => ('-', Ink::Warn),
            _ if self.is_new => ('+', Ink::Good),
            (_, Some('#')) => (' ', Ink::Dim),
            _ => (' ', if self.text.starts_with('[') { Ink::Accent } else { Ink::Plain }),
        };
        let number = self.number.map(|number| number.to_string()).unwrap_or_default();
        Text::new(format!("{number:>digits$} "), Ink::Frame).and(format!("{sign} {}", self.text), ink)
    }
}

impl Page for ScenarioText {
    fn refresh(&mut self, study: &Study, _: &RunList) -> bool {
        if self.readings.replace(study.readings) == Some(study.readings) {
            return false;
        }
        self.rows = rows(study.earlier_text.as_ref().unwrap_or(&study.text), &study.text);
        let is_telling = |row: &Row| match study.mistakes.iter().find_map(|mistake| line_of(study, mistake)) {
            Some(line) => row.number == Some(line),
            None => row.is_new || row.number.is_none(),
        };
        self.cursor.at = self.rows.iter().position(is_telling).map_or(self.cursor.at, |at| at.saturating_sub(CONTEXT));
        true
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut RunList) {
        if let Action::Go(step) = action {
            self.cursor.go(step, self.rows.len());
        }
    }

    fn offers(&self, _: Action) -> bool {
        false
    }

    fn sought(&mut self) -> Option<&mut String> {
        self.cursor.at = 0;
        Some(&mut self.sought)
    }

    fn explain(&self, _: Option<&Run>) -> Explanation {
        let about = "The scenario is the file that says what to train. Save it in any editor, and the lab trains the \
            runs that have changed. Undoing an edit brings the old results back.";
        let terms = [
            Term("[tasks]", "Where pairs come from: an automaton, a grammar, a function or files."),
            Term("[models]", "Learners, each with its kind and settings."),
            Term("[[experiments]]", "Which models meet which tasks, with how many seeds."),
            Term("+ -", "Lines that the last save added, and removed."),
            Term("✗", "A line with a mistake or a warning, which is spelled out below."),
        ];
        Explanation::new(about, &terms).titled("Scenario")
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, _: &mut RunList) {
        let remarks = remarks(study);
        let mut said = Vec::new();
        for remark in remarks {
            for (place, line) in remark.render(false).lines().enumerate() {
                said.extend(canvas.wrapped(
                    line,
                    area.width.saturating_sub(2),
                    if place == 0 { ink(remark) } else { Ink::Plain },
                ));
            }
        }
        let height = if said.is_empty() { 0 } else { (said.len() + 2).min(usize::from(area.height) * 3 / 5) as u16 };
        let [file, lower] = Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(area);
        let inner = match study.mistakes.len() {
            0 => canvas.pane(lower, "Warnings", "", false),
            count => canvas.pane(lower, &counted(count, "mistake"), "the last good plan goes on; e edits", false),
        };
        canvas.lines(inner, &said);

        let inner = canvas.pane(file, "Scenario", &study.plan.request.source.label(), true);
        let digits = self.rows.len().to_string().len() + 1;
        let line = |row: &Row| {
            row.shown(
                digits,
                remarks.iter().find(|remark| row.number.is_some() && line_of(study, remark) == row.number),
            )
        };
        let sought = self.sought.to_lowercase();
        let rows: Vec<_> = self.rows.iter().filter(|row| row.text.to_lowercase().contains(&sought)).collect();
        let shown = &rows[self.cursor.scrolled(rows.len(), inner.height.into())];
        canvas.lines(inner, &shown.iter().copied().map(line).collect::<Vec<_>>());
        let filter = (!sought.is_empty()).then(|| format!("/{}: {}", self.sought, counted(rows.len(), "line")));
        canvas.footnote(file, Text::new(filter.or(study.last_save.clone()).unwrap_or_default(), Ink::Dim));
    }
}
