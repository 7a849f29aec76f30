//! The keys that a variant can change, shown while one is typed.

use ratatui::layout::{Margin, Rect};
use serde_json::Value;

use crate::scenario::{Run, value_label};
use crate::tui::draw::{Canvas, Text, below, flow};
use crate::tui::look::Ink;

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

/// The run's settings and its task's, as they would be typed.
pub fn keys_of(run: &Run) -> Vec<(String, String)> {
    [flattened("", &run.recipe.settings().into()), flattened("task", &run.task.record()["keys"])].concat()
}

/// At the foot of `area`, those of the keys that hold what has been typed.
pub fn draw(canvas: &mut Canvas<'_>, area: Rect, run: &Run, keys: &[(String, String)], typed: &str) {
    let look = canvas.look;
    let sought = typed.split('=').next().unwrap_or_default().trim().trim_start_matches("model.");
    let entry = |(key, value): &(String, String)| {
        Text::new(key, Ink::Plain).and(format!("={}", look.cut(value, MAX_VALUE)), Ink::Dim)
    };
    let entries = keys.iter().filter(|(key, _)| key.contains(sought)).map(entry);
    let mut lines = flow(look, entries, "  ", usize::from(area.width).saturating_sub(4));
    let others = "Keys that have no value yet work too, as do seeds, automaton.… and grammar.…";
    lines.push(Text::new(others, Ink::Dim));
    let pane = below(area, usize::from(area.height).saturating_sub(lines.len() + 2));
    let inner = canvas.pane(pane, "Keys", &run.id, true);
    canvas.lines(inner.inner(Margin::new(1, 0)), &lines);
}
