//! A transducer as a list of its states and their edges.

use ratatui::layout::Rect;

use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;
use crate::tui::draw::{Canvas, Text, row};
use crate::tui::look::{Ink, Look};

fn state_lines(
    look: Look,
    machine: &Transducer,
    id: StateId,
    label: usize,
    width: usize,
    is_current: bool,
) -> Vec<Text> {
    let state = machine.state(id);
    let alphabets = &machine.alphabets;
    let written = |output: &[Symbol]| if output.is_empty() { "ε".to_owned() } else { alphabets.target.spell(output) };
    let end = |name: &str, output| Text::new(format!("{name}/"), Ink::Dim).and(written(output), Ink::Plain);
    let edges = state.steps().map(|(read, output, to)| {
        let read = read.map_or("ε".to_owned(), |read| alphabets.source.shown(read));
        let edge = Text::new(read, Ink::Strong).and("/", Ink::Dim).and(written(output), Ink::Plain);
        edge.and(" → ", Ink::Dim).and(machine.state_name(to), Ink::Accent)
    });
    let start = (id == StateId::START && !machine.initial.is_empty()).then(|| end("start", &machine.initial));
    let items = start.into_iter().chain(edges).chain(state.final_output.as_deref().map(|output| end("end", output)));

    let name = look.fit(&machine.state_name(id), label);
    let mut line = Text::new(if is_current { "▸" } else { " " }, Ink::Accent).and(name, Ink::Accent);
    let mut lines = Vec::new();
    let mut used = label + 1;
    for item in items {
        if used > label + 1 && used + 2 + item.width(look) > width {
            lines.push(std::mem::replace(&mut line, Text::new(" ".repeat(label + 1), Ink::Plain)));
            used = label + 1;
        }
        used += 2 + item.width(look);
        line = line.and("  ", Ink::Plain).then(item);
    }
    lines.push(line);
    lines
}

/// Draws from the state `first` on, and gives how many states were drawn whole.
pub fn draw(
    canvas: &mut Canvas<'_>,
    area: Rect,
    machine: &Transducer,
    first: usize,
    current: Option<StateId>,
) -> usize {
    let look = canvas.look;
    let height = usize::from(area.height);
    let ids = || (first..machine.states.len()).take(height).map(StateId::from_index);
    let label = ids().map(|id| look.width(&machine.state_name(id))).max().unwrap_or(0).min(16);
    let mut lines = Vec::new();
    let mut whole = 0;
    let mut lit = 0..0;
    for id in ids() {
        let start = lines.len();
        lines.extend(state_lines(look, machine, id, label, area.width.into(), Some(id) == current));
        if Some(id) == current {
            lit = start..lines.len().min(height);
        }
        if lines.len() > height {
            break;
        }
        whole += 1;
    }
    canvas.lines(area, &lines);
    lit.for_each(|place| canvas.select(row(area, place)));
    whole
}
