//! What a trace holds beside its table, as pictures: attention, a pointer and a stack. And categories.

use ratatui::layout::Rect;

use super::inspection::TracedInput;
use crate::learn::view::{Category, TraceStep};
use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text, below, flow, row};
use crate::tui::look::{Ink, Look};

/// Each with the least share of attention that it stands for.
const SHADES: [(f32, char); 4] = [(0.75, '█'), (0.5, '▓'), (0.25, '▒'), (0.08, '░')];
const MAX_LABEL: usize = 12;
const MAX_COLUMN: usize = 11;
/// A stack's cell counts as filled from this level on, and as surely filled from that.
const FILLED: [f32; 2] = [0.3, 0.8];

/// Attention that is all or nothing is a pointer.
pub fn is_pointer(steps: &[TraceStep]) -> bool {
    steps.iter().flat_map(|step| &step.attention).all(|&weight| weight == 0.0 || weight == 1.0)
}

/// The places to show out of `count`, with `current` among them.
pub fn around(current: usize, count: usize, room: usize) -> std::ops::Range<usize> {
    let first = current.saturating_sub(room / 2).min(count.saturating_sub(room));
    first..count.min(first + room)
}

/// A symbol's start, in `width` cells, with a space after it where there are several.
fn heading(look: Look, name: &str, width: usize, ink: Ink) -> Text {
    let room = width.saturating_sub(1).max(1);
    let name = look.text(mark(name));
    let ends = name.char_indices().map(|(end, _)| end).chain([name.len()]);
    let start = &name[..ends.take_while(|&end| look.width(&name[..end]) <= room).last().unwrap_or(0)];
    Text::new(start, ink).and(" ".repeat(width.saturating_sub(look.width(start))), Ink::Plain)
}

fn written(step: &TraceStep) -> &str {
    step.written.as_deref().unwrap_or_default()
}

fn sources(traced: &TracedInput) -> Vec<&str> {
    traced.block.source.split(' ').filter(|name| !name.is_empty()).chain(["$"]).collect()
}

fn widest<'a>(look: Look, names: impl IntoIterator<Item = &'a str>) -> usize {
    names.into_iter().map(|name| look.width(name)).max().unwrap_or(0)
}

/// The size that shows the grid whole, at three letters of each word.
pub fn attention_extent(look: Look, traced: &TracedInput) -> [u16; 2] {
    let sources = sources(traced);
    let steps = &traced.trace.steps;
    let column = widest(look, sources.iter().copied()).clamp(1, 3) + 1;
    let width = widest(look, steps.iter().map(written)).min(MAX_LABEL) + 4 + column * sources.len();
    [width, steps.len() + 1].map(|cells| cells.min(1_000) as u16)
}

/// A row for each step, and a column for each place of the source.
pub fn draw_attention(canvas: &mut Canvas<'_>, area: Rect, traced: &TracedInput, current: usize) {
    let look = canvas.look;
    let steps = &traced.trace.steps;
    let sources = sources(traced);
    let label = widest(look, steps.iter().map(written)).min(MAX_LABEL);
    let room = usize::from(area.width).saturating_sub(label + 2);
    let natural = widest(look, sources.iter().copied()).clamp(1, MAX_COLUMN - 1) + 1;
    let width = (room / sources.len()).clamp(1, natural);
    let weights = steps.get(current).map_or(&[][..], |step| &step.attention);
    let peak = (0..weights.len()).max_by(|&a, &b| weights[a].total_cmp(&weights[b]));
    let places = around(peak.unwrap_or(0), sources.len(), room / width);

    let mut head = Text::new(" ".repeat(label + 2), Ink::Plain);
    for place in places.clone() {
        head = head.then(heading(look, sources[place], width, if Some(place) == peak { Ink::Lit } else { Ink::Dim }));
    }
    canvas.write(area, &head);
    let grid = below(area, 1);
    for (line, at) in around(current, steps.len(), grid.height.into()).enumerate() {
        let ink = if steps[at].marked { Ink::Bad } else { Ink::Plain };
        let mut text = Text::new(look.fit(written(&steps[at]), label), ink).and(" ", ink);
        for place in places.clone() {
            let weight = steps[at].attention.get(place).copied().unwrap_or(0.0);
            match SHADES.iter().find(|(least, _)| weight >= *least) {
                Some((_, shade)) => {
                    text.push(shade.to_string().repeat(width), if at == current { Ink::Warn } else { Ink::Accent })
                }
                None => text.push(look.fit("·", width), Ink::Frame),
            }
        }
        canvas.item(row(grid, line), text, at == current);
    }
}

fn filled(step: &TraceStep) -> &[(String, f32)] {
    &step.stack[..step.stack.iter().take_while(|(_, level)| *level >= FILLED[0]).count()]
}

fn stack_column(look: Look, steps: &[TraceStep]) -> usize {
    widest(look, steps.iter().flat_map(filled).map(|(name, _)| mark(name))).clamp(1, 3) + 1
}

/// The end of a string has a name in a table, and one cell in a picture.
fn mark(name: &str) -> &str {
    if name == "<end>" { "$" } else { name }
}

pub fn stack_extent(look: Look, traced: &TracedInput) -> [u16; 2] {
    let steps = &traced.trace.steps;
    let depth = steps.iter().map(|step| filled(step).len()).max().unwrap_or(0);
    [8 + stack_column(look, steps) * steps.len(), depth + 3].map(|cells| cells.min(1_000) as u16)
}

/// The stack after each step, side by side, over what the step reads and writes.
pub fn draw_stack(canvas: &mut Canvas<'_>, area: Rect, traced: &TracedInput, current: usize) {
    const LABEL: usize = " writes ".len();
    let look = canvas.look;
    let steps = &traced.trace.steps;
    let sources = sources(traced);
    let width = stack_column(look, steps);
    let shown = around(current, steps.len(), usize::from(area.width).saturating_sub(LABEL) / width);
    let height = usize::from(area.height).saturating_sub(3);
    // A deep stack loses its bottom, so that the top stays in view.
    let floor = steps.get(current).map_or(0, |step| filled(step).len().saturating_sub(height));
    let line = |label: String, cell: &dyn Fn(usize) -> (String, Ink)| {
        let mut text = Text::new(look.fit(&label, LABEL), Ink::Dim);
        for at in shown.clone() {
            let (name, ink) = cell(at);
            let ink = if at == current && !name.is_empty() { Ink::Lit } else { ink };
            text = text.then(heading(look, &name, width, ink));
        }
        text
    };
    let mut lines = Vec::new();
    for depth in (floor..floor + height).rev() {
        lines.push(line(format!("{:>6}", depth + 1), &|at| {
            let cells = filled(&steps[at]);
            let cell = cells.len().checked_sub(depth + 1).map(|place| &cells[place]);
            let ink = if cell.is_some_and(|(_, level)| *level >= FILLED[1]) { Ink::Accent } else { Ink::Dim };
            (cell.map(|(name, _)| name.clone()).unwrap_or_default(), ink)
        }));
    }
    lines.push(Text::new(" ".repeat(LABEL) + &"─".repeat(shown.len() * width), Ink::Frame));
    let read = |at: usize| steps[at].position.and_then(|place| sources.get(place)).copied().unwrap_or_default();
    lines.push(line(" reads".to_owned(), &|at| (read(at).to_owned(), Ink::Plain)));
    let ink = |at: usize| if steps[at].marked { Ink::Bad } else { Ink::Plain };
    lines.push(line(" writes".to_owned(), &|at| (written(&steps[at]).to_owned(), ink(at))));
    canvas.lines(area, &lines);
}

/// Each class with its commonest entries. Those that hold the symbol being read are lit.
pub fn draw_categories(
    canvas: &mut Canvas<'_>,
    area: Rect,
    categories: &[Category],
    read: Option<&str>,
    first: &mut Cursor,
) {
    let look = canvas.look;
    let label = widest(look, categories.iter().map(|category| category.name.as_str())).min(MAX_LABEL);
    let most = (usize::from(area.height) / categories.len().max(1)).max(1);
    let mut lines = Vec::new();
    for category in &categories[first.scrolled(categories.len(), area.height.into())] {
        let is_read = |source: &str| source.split(' ').any(|word| Some(word) == read);
        let mut entries: Vec<_> = category.entries.iter().collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.uses));
        let entries = entries.into_iter().take(200).map(|entry| {
            let ink = if is_read(&entry.source) { Ink::Lit } else { Ink::Plain };
            Text::new(&entry.source, ink).and("/", Ink::Dim).and(&entry.target, Ink::Plain)
        });
        let flowed = flow(look, entries, "  ", usize::from(area.width).saturating_sub(label + 5));
        let is_cut = flowed.len() > most;
        for (place, line) in flowed.into_iter().take(most).enumerate() {
            let name = look.fit(if place == 0 { &category.name } else { "" }, label);
            let more = if is_cut && place + 1 == most { " …" } else { "" };
            lines.push(Text::new(format!(" {name}  "), Ink::Accent).then(line).and(more, Ink::Dim));
        }
    }
    canvas.lines(area, &lines);
}
