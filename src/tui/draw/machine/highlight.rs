//! Where the cursor of a trace is in a machine, which every form of it highlights.

use crate::fst::{StateId, Transducer};
use crate::readable::Arrow;
use crate::symbol::Symbol;

pub struct Highlight {
    pub state: StateId,
    /// The edges by which the step came there. The one into the start comes from nowhere.
    pub edges: Vec<(Option<StateId>, StateId)>,
    /// The symbol that it read, in the machine's own alphabet.
    pub read: Option<Symbol>,
}

impl Highlight {
    /// After the machine has read these symbols; `None` if it cannot.
    pub fn after(machine: &Transducer, symbols: &[String]) -> Option<Self> {
        let mut light = Self { state: StateId::START, edges: vec![(None, StateId::START)], read: None };
        light.settle(machine);
        for name in symbols {
            let read = machine.alphabets.source.get(name)?;
            let to = machine.state(light.state).edge(read)?.to;
            light = Self { state: to, edges: vec![(Some(light.state), to)], read: Some(read) };
            light.settle(machine);
        }
        Some(light)
    }

    fn settle(&mut self, machine: &Transducer) {
        while let Some(edge) = &machine.state(self.state).empty_edge {
            self.edges.push((Some(self.state), edge.to));
            self.state = edge.to;
        }
    }

    pub(super) fn is_on(&self, from: Option<StateId>, to: StateId) -> bool {
        self.edges.contains(&(from, to))
    }

    /// Whether the step took one of the edges that this line of the arrow stands for.
    pub(super) fn is_on_line(&self, arrow: &Arrow, line: usize) -> bool {
        let is_other = |read| arrow.lines.len() > 1 && !arrow.reads[line].contains(&read);
        self.is_on(Some(arrow.from), arrow.to) && !self.read.is_some_and(is_other)
    }
}
