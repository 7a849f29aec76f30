//! A machine as text: a table of states by inputs or, where that is too wide, each state's arrows.

use std::ops::Range;

use super::highlight::Highlight;
use crate::fst::{StateId, Transducer};
use crate::readable::{Arrow, Sketch};
use crate::symbol::Symbol;
use crate::tui::draw::{Text, flow};
use crate::tui::look::{Ink, Look};

const GAP: usize = 2;
/// The columns are as wide as so many states need, so that they stay put as the table scrolls.
const MEASURED_STATES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Read(Symbol),
    Empty,
    End,
}

pub struct TransitionTable<'a> {
    machine: &'a Transducer,
    sketch: &'a Sketch,
    look: Look,
    width: usize,
    names: usize,
    /// With their widths; `None` if they do not fit.
    columns: Option<Vec<(Column, usize)>>,
}

impl<'a> TransitionTable<'a> {
    pub fn new(look: Look, machine: &'a Transducer, sketch: &'a Sketch, width: usize) -> Self {
        let measured = || machine.state_ids().take(MEASURED_STATES).chain(machine.state_ids().last());
        let names = measured().map(|id| look.width(&machine.state_label(id))).max().unwrap_or(0).min(16);
        let mut table = Self { machine, sketch, look, width, names, columns: None };
        let symbols = (0..machine.alphabets.source.len()).map(|symbol| Column::Read(Symbol::from_index(symbol)));
        let empty = machine.states.iter().any(|state| state.empty_edge.is_some()).then_some(Column::Empty);
        let mut columns = Vec::new();
        let mut used = 1 + names;
        for column in symbols.chain(empty).chain([Column::End]) {
            let cells = measured().map(|id| table.cell(id, column).0).chain([table.heading(column)]);
            let cells = cells.map(|text| look.width(&text)).max().unwrap_or(0);
            used += GAP + cells;
            if used > width {
                return table;
            }
            columns.push((column, cells));
        }
        table.columns = Some(columns);
        table
    }

    fn heading(&self, column: Column) -> String {
        match column {
            Column::Read(symbol) => format!("on {}", self.machine.alphabets.source.shown(symbol)),
            Column::Empty => "on ε".to_owned(),
            Column::End => "end".to_owned(),
        }
    }

    /// With the state that it leads to.
    fn cell(&self, id: StateId, column: Column) -> (String, Option<StateId>) {
        let state = self.machine.state(id);
        let entry = match column {
            Column::Read(symbol) => state.edge(symbol).map(|edge| (&edge.write, Some(edge.to))),
            Column::Empty => state.empty_edge.as_ref().map(|edge| (&edge.write, Some(edge.to))),
            Column::End => state.final_output.as_ref().map(|output| (output, None)),
        };
        let Some((write, to)) = entry else { return (String::new(), None) };
        let write = if write.is_empty() { "ε".to_owned() } else { self.machine.alphabets.target.spell(write) };
        (write + &to.map(|to| format!(" → {}", self.machine.state_label(to))).unwrap_or_default(), to)
    }

    /// What stands above the states.
    pub fn head(&self) -> Vec<Text> {
        let initial = self.sketch.initial.iter().map(|initial| format!(" start/{initial}"));
        let titles = self.columns.iter().map(|columns| {
            let titles = columns.iter().map(|&(column, width)| self.look.fit(&self.heading(column), width + GAP));
            " ".repeat(1 + self.names + GAP) + titles.collect::<String>().trim_end()
        });
        initial.chain(titles).map(|line| Text::new(line, Ink::Dim)).collect()
    }

    pub fn lines(&self, id: StateId, light: Option<&Highlight>) -> Vec<Text> {
        let is_current = light.is_some_and(|light| light.state == id);
        let name = self.look.fit(&self.machine.state_label(id), self.names);
        let start = Text::new(if is_current { "▸" } else { " " }, Ink::Warn)
            .and(name, if is_current { Ink::Lit } else { Ink::Accent });
        let Some(columns) = &self.columns else { return self.arrows(id, light, start) };
        let mut line = start;
        for &(column, width) in columns {
            let (text, to) = self.cell(id, column);
            let is_taken = |(light, to): (&Highlight, _)| {
                light.is_on(Some(id), to) && (column == Column::Empty || light.read.map(Column::Read) == Some(column))
            };
            line.push(" ".repeat(GAP), Ink::Plain);
            line.push(
                self.look.fit(&text, width),
                if light.zip(to).is_some_and(is_taken) { Ink::Lit } else { Ink::Plain },
            );
        }
        vec![line]
    }

    /// What the lines of these states need of the legend. A table with columns names no sets.
    pub fn legend(&self, states: Range<usize>) -> Vec<&'a str> {
        self.sketch.legend_of(self.leaving(states).iter().filter(|_| self.columns.is_none()))
    }

    fn leaving(&self, states: Range<usize>) -> &'a [Arrow] {
        let first_of = |state| self.sketch.arrows.partition_point(|arrow| arrow.from.index() < state);
        &self.sketch.arrows[first_of(states.start)..first_of(states.end)]
    }

    fn arrows(&self, id: StateId, light: Option<&Highlight>, start: Text) -> Vec<Text> {
        let mut entries = Vec::new();
        for arrow in self.leaving(id.index()..id.index() + 1) {
            for (place, line) in arrow.lines.iter().enumerate() {
                let ink = if light.is_some_and(|light| light.is_on_line(arrow, place)) { Ink::Lit } else { Ink::Plain };
                let to = self.machine.state_label(arrow.to);
                entries.push(Text::new(line, ink).and(" → ", Ink::Dim).and(to, Ink::Accent));
            }
        }
        let (end, _) = self.cell(id, Column::End);
        entries.extend((!end.is_empty()).then(|| Text::new("end/", Ink::Dim).and(end, Ink::Plain)));
        let mut lines = flow(self.look, entries, "   ", self.width.saturating_sub(1 + self.names + GAP));
        lines.resize(lines.len().max(1), Text::default());
        let starts = std::iter::once(start).chain(std::iter::repeat(Text::new(" ".repeat(1 + self.names), Ink::Plain)));
        starts.zip(lines).map(|(start, line)| start.and(" ".repeat(GAP), Ink::Plain).then(line)).collect()
    }
}
