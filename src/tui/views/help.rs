//! The keys that work now.

use ratatui::layout::{Constraint, Rect};

use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text};
use crate::tui::keys::{self, Scope};
use crate::tui::look::Ink;

const WIDTH: u16 = 72;

pub fn lines(scopes: &[Scope]) -> Vec<Text> {
    let mut lines = Vec::new();
    for &scope in scopes {
        let title = match scope {
            Scope::In(view) => format!(" {view:?}"),
            scope => format!(" {scope:?}"),
        };
        let row =
            |key: &keys::Binding| Text::new(format!("   {:<9}", key.label), Ink::Accent).and(key.help, Ink::Plain);
        let rows: Vec<_> = keys::within(&[scope]).map(row).collect();
        lines.extend((!rows.is_empty()).then(|| Text::new(title, Ink::Strong)));
        lines.extend(rows);
    }
    lines
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, scopes: &[Scope], cursor: &mut Cursor) {
    let lines = lines(scopes);
    let pane = area.centered(Constraint::Max(WIDTH), Constraint::Max(lines.len() as u16 + 2));
    let inner = canvas.pane(pane, "Help", "", true);
    let shown = cursor.scrolled(lines.len(), inner.height.into());
    let more = if shown.len() < lines.len() { "↑ ↓ more; any other key closes" } else { "any key closes" };
    canvas.lines(inner, &lines[shown]);
    canvas.footnote(pane, Text::new(more, Ink::Dim));
}
