//! A model's word categories, a line for each class.

use ratatui::layout::Rect;

use crate::learn::view::Category;
use crate::text::counted;
use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text};
use crate::tui::look::Ink;

/// More than fit on any line.
const SHOWN_ENTRIES: usize = 40;

/// Its most used entries come first.
fn line(category: &Category) -> Text {
    let mut entries: Vec<_> = category.entries.iter().collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.uses));
    let mut line = Text::new(format!(" {}", category.name), Ink::Accent).and(format!(" ({})", entries.len()), Ink::Dim);
    for entry in entries.into_iter().take(SHOWN_ENTRIES) {
        line = line.and(format!("  {}", entry.source), Ink::Strong).and("/", Ink::Dim).and(&entry.target, Ink::Plain);
    }
    line
}

pub fn draw(canvas: &mut Canvas<'_>, pane: Rect, categories: &[Category], first: &mut Cursor, has_focus: bool) {
    let entries: usize = categories.iter().map(|category| category.entries.len()).sum();
    let inner = canvas.pane(
        pane,
        "Categories",
        &format!("{}, with {}", categories.len(), counted(entries, "phrase")),
        has_focus,
    );
    first.at = first.at.min(categories.len().saturating_sub(1));
    first.set_page(inner.height.into());
    let lines: Vec<_> = categories[first.at..].iter().take(inner.height.into()).map(line).collect();
    canvas.lines(inner, &lines);
    canvas.footnote(pane, Text::new("export --format categories lists all", Ink::Dim));
}
