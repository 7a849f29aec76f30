//! A trace as a table with a row for each step.

use ratatui::layout::Rect;

use super::inspection::TracedInput;
use crate::learn::Term;
use crate::learn::view::{Cell, TraceStep};
use crate::tui::cursor::Cursor;
use crate::tui::draw::alignment::Block;
use crate::tui::draw::{Canvas, Text, below, beyond, gauges, row};
use crate::tui::look::{Ink, Look};

const GAP: usize = 2;
/// What is under this is left out of a noisy string.
const FAINT: f32 = 0.005;

/// A cell in at most `width` cells, if that can be done by dropping its least telling parts.
fn cell_text(look: Look, cell: &Cell, width: usize, ink: Ink) -> Text {
    let level = |share: f32| Text::new(gauges::level(share), Ink::Accent).and(format!("{share:.2}"), Ink::Dim);
    match cell {
        Cell::Text(text) => Text::new(look.cut(text, width), ink),
        Cell::State(state) => Text::new(state.0.to_string(), ink),
        Cell::Level(share) => level(*share),
        Cell::Levels(levels) => {
            let mut text = Text::default();
            for (place, (name, share)) in levels.iter().enumerate() {
                let name = Text::new(if place == 0 { "" } else { "  " }, ink).and(name, ink).and(" ", ink);
                let entry = name.then(level(*share));
                if place > 0 && text.width(look) + entry.width(look) > width {
                    break;
                }
                text = text.then(entry);
            }
            text
        }
        Cell::Window { symbols, current } => {
            let around = |reach: usize| {
                let near = symbols.iter().enumerate().filter(|(place, _)| place.abs_diff(*current) <= reach);
                near.fold(Text::default(), |text, (place, symbol)| match place == *current {
                    true => text.and("[", Ink::Accent).and(symbol, Ink::Strong).and("] ", Ink::Accent),
                    false => text.and(symbol, Ink::Dim).and(" ", Ink::Dim),
                })
            };
            (1..symbols.len()).rev().map(around).find(|text| text.width(look) <= width).unwrap_or_else(|| around(0))
        }
    }
}

/// Narrows the widest columns until all fit.
fn widths(look: Look, columns: &[Term], steps: &[TraceStep], room: usize) -> Vec<usize> {
    let natural = |(place, title): (usize, &Term)| {
        let cells = steps.iter().filter_map(|step| step.cells.get(place));
        cells.map(|cell| cell_text(look, cell, room, Ink::Plain).width(look)).fold(title.0.len(), usize::max)
    };
    let mut widths: Vec<_> = columns.iter().enumerate().map(natural).collect();
    while widths.iter().map(|width| width + GAP).sum::<usize>() > room + GAP
        && let Some(widest) = widths.iter_mut().max().filter(|widest| **widest > 4)
    {
        *widest -= 1;
    }
    widths
}

/// The output so far, each symbol with its length where that is not whole.
fn noisy_string(steps: &[TraceStep], indent: usize) -> Text {
    let symbols = steps.iter().filter_map(|step| step.noisy.as_ref()).filter(|symbol| symbol.length >= FAINT);
    symbols.fold(Text::new(format!("{:indent$}", "noisy"), Ink::Dim), |text, symbol| {
        let length = if symbol.length > 1.0 - FAINT { " ".to_owned() } else { format!("({:.2}) ", symbol.length) };
        let ink = if symbol.length < 0.5 { Ink::Dim } else { Ink::Plain };
        text.and(&symbol.name, ink).and(length.replace("(0.", "(."), Ink::Dim)
    })
}

/// The first step that shows this text.
pub fn find(look: Look, traced: &TracedInput, sought: &str) -> Option<usize> {
    let has = |cell| cell_text(look, cell, usize::MAX, Ink::Plain).contains(sought);
    traced.trace.steps.iter().position(|step| step.cells.iter().any(has))
}

pub fn draw(canvas: &mut Canvas<'_>, area: Rect, traced: &TracedInput, cursor: &mut Cursor) {
    let look = canvas.look;
    let trace = &traced.trace;
    let width = usize::from(area.width).saturating_sub(1);
    let block = Block { reading: trace.steps.get(cursor.at).and_then(|step| step.position), ..traced.block.clone() };
    let mut head = block.lines(look, width, false);
    if head.len() > usize::from(area.height) / 3 {
        head = block.lines(look, width, true);
    }
    if area.height >= 9 && trace.steps.iter().any(|step| step.noisy.is_some()) {
        head.push(noisy_string(&trace.steps[..trace.steps.len().min(cursor.at + 1)], "source".len() + 3));
    }
    if area.height >= 14 {
        head.extend(trace.remarks.iter().flat_map(|remark| canvas.wrapped(remark, width as u16, Ink::Dim)));
        head.push(Text::default());
    }
    head.truncate(usize::from(area.height) / 2 + 1);
    canvas.lines(beyond(area, 1), &head);
    let table = below(area, head.len());
    if trace.steps.is_empty() {
        return canvas.placeholder(table, "This model has no steps to show for this input.");
    }
    let shown = cursor.window(trace.steps.len(), usize::from(table.height).saturating_sub(1));
    let widths = widths(look, &trace.columns, &trace.steps, width);
    let titles = trace.columns.iter().zip(&widths).map(|(title, &width)| look.fit(title.0, width) + &" ".repeat(GAP));
    canvas.write(table, &Text::new(format!(" {}", titles.collect::<String>().trim_end()), Ink::Dim));
    for (place, at) in shown.enumerate() {
        let step = &trace.steps[at];
        let line = row(table, place + 1);
        let ink = if step.marked { Ink::Bad } else { Ink::Plain };
        let sign = if at == cursor.at { ("▸", Ink::Accent) } else { (if step.marked { "!" } else { " " }, ink) };
        canvas.write(line, &Text::new(sign.0, sign.1));
        let mut rest = beyond(line, 1);
        for (cell, &width) in step.cells.iter().zip(&widths) {
            canvas.write(Rect { width: rest.width.min(width as u16), ..rest }, &cell_text(look, cell, width, ink));
            rest = beyond(rest, width + GAP);
        }
        if at == cursor.at {
            canvas.select(line);
        }
    }
}
