//! What the pane in focus means, the keys that work now, and the keys that a variant can change.

use ratatui::layout::{Constraint, Margin, Rect};
use serde_json::Value;

use crate::learn::Term;
use crate::scenario::{Plan, Run, value_label, variable_keys};
use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text, below, flow};
use crate::tui::keys::{Binding, Scope};
use crate::tui::look::{Ink, Look};

const WIDTH: u16 = 80;
/// From this width on, the keys stand beside the terms.
const WIDE: u16 = 2 * WIDTH;

/// What a pane shows, for someone who has read neither the papers nor the manual.
#[derive(Default)]
pub struct Explanation {
    pub title: &'static str,
    paragraphs: Vec<&'static str>,
    terms: Vec<Term>,
}

impl Explanation {
    pub fn new(about: &'static str, terms: &[Term]) -> Self {
        Self::default().and(about, terms)
    }

    pub fn and(mut self, about: &'static str, terms: &[Term]) -> Self {
        self.paragraphs.extend((!about.is_empty()).then_some(about));
        self.terms.extend(terms);
        self
    }

    pub fn then(mut self, more: Self) -> Self {
        self.paragraphs.extend(more.paragraphs);
        self.and("", &more.terms)
    }

    pub fn titled(self, title: &'static str) -> Self {
        Self { title, ..self }
    }

    fn lines(&self, look: Look, width: usize) -> Vec<Text> {
        let mut lines = Vec::new();
        for paragraph in &self.paragraphs {
            lines.extend(look.wrap(paragraph, width).into_iter().map(|line| Text::new(line, Ink::Plain)));
            lines.push(Text::default());
        }
        lines.extend(glossary(look, &self.terms, width, Ink::Strong));
        lines
    }
}

fn glossary(look: Look, terms: &[Term], width: usize, ink: Ink) -> Vec<Text> {
    let indent = terms.iter().map(|term| look.width(term.0) + 2).max().unwrap_or(0);
    let mut lines = Vec::new();
    for Term(name, meaning) in terms {
        for (place, line) in look.wrap(meaning, width.saturating_sub(indent)).into_iter().enumerate() {
            lines.push(Text::new(look.fit(if place == 0 { name } else { "" }, indent), ink).and(line, Ink::Plain));
        }
    }
    lines
}

fn key_lines(look: Look, keys: &[&Binding], width: usize) -> Vec<Text> {
    let mut lines = Vec::new();
    for keys in keys.chunk_by(|a, b| a.scope == b.scope) {
        let title = match keys[0].scope {
            Scope::Replay => "Keys of the replay",
            Scope::Chart => "Keys of the chart",
            Scope::In(_) => "Keys here",
            Scope::Everywhere => "Keys in every view",
        };
        lines.extend((!lines.is_empty()).then(Text::default));
        lines.push(Text::new(title, Ink::Dim));
        let terms: Vec<_> = keys.iter().map(|key| Term(key.label, key.help)).collect();
        lines.extend(glossary(look, &terms, width, Ink::Accent));
    }
    lines
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, explanation: &Explanation, keys: &[&Binding], cursor: &mut Cursor) {
    let look = canvas.look;
    let width = WIDTH.min(area.width);
    let room = usize::from(width).saturating_sub(4);
    let mut columns = vec![explanation.lines(look, room), key_lines(look, keys, room)];
    if area.width < WIDE {
        columns = vec![columns.join(&Text::default())];
    }
    let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
    let pane = area.centered(Constraint::Max(width * columns.len() as u16), Constraint::Max(rows as u16 + 2));
    let inner = canvas.pane(pane, "Help", explanation.title, true).inner(Margin::new(1, 0));
    let shown = cursor.scrolled(rows, inner.height.into());
    for (place, lines) in columns.iter().enumerate() {
        let column = Rect { x: inner.x + place as u16 * width, ..inner }.intersection(inner);
        canvas.lines(column, lines.iter().skip(shown.start));
    }
    let more = if shown.len() < rows { "↑ ↓ more, and the keys; any other key closes" } else { "any key closes" };
    canvas.footnote(pane, Text::new(more, Ink::Dim));
}

/// Longer values, such as a task's written pairs, are cut.
const MAX_VALUE: usize = 24;

/// Each value under its dotted key.
pub fn flattened(prefix: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(table) => {
            let dot = if prefix.is_empty() { "" } else { "." };
            table.iter().flat_map(|(key, value)| flattened(&format!("{prefix}{dot}{key}"), value)).collect()
        }
        _ => vec![(prefix.to_owned(), value_label(value))],
    }
}

/// The run's settings and its task's, as they would be typed, and then the keys that have no value yet.
pub fn variant_keys(plan: &Plan, run: &Run) -> Vec<(String, String)> {
    let mut keys = [flattened("", &run.settings().into()), flattened("task", &run.task.record()["keys"])].concat();
    for other in variable_keys(plan, run) {
        if !keys.iter().any(|(key, _)| key.trim_start_matches("task.").split('.').next() == Some(other)) {
            keys.push((other.to_owned(), String::new()));
        }
    }
    keys
}

/// At the foot of `area`, those of the keys that hold the word being typed.
pub fn draw_variant_keys(canvas: &mut Canvas<'_>, area: Rect, run: &Run, keys: &[(String, String)], word: &str) {
    let look = canvas.look;
    let sought = word.split('=').next().unwrap_or_default().trim_start_matches("model.");
    let entry = |(key, value): &(String, String)| {
        let ink = if value.is_empty() { Ink::Dim } else { Ink::Plain };
        Text::new(key, ink).and(format!("={}", look.cut(value, MAX_VALUE)), Ink::Dim)
    };
    let entries = keys.iter().filter(|(key, _)| key.contains(sought)).map(entry);
    let mut lines = flow(look, entries, "  ", usize::from(area.width).saturating_sub(4));
    let others = "tab completes a key, ↑ recalls a line. Also automaton.… and grammar.…";
    lines.push(Text::new(others, Ink::Dim));
    let pane = below(area, usize::from(area.height).saturating_sub(lines.len() + 2));
    let inner = canvas.pane(pane, "Keys", &run.group(), true);
    canvas.lines(inner.inner(Margin::new(1, 0)), &lines);
}
