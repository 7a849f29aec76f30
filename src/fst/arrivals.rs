//! A machine's edges, looked up by the state they lead to.

use super::{StateId, Transducer};
use crate::symbol::Symbol;

/// An edge of either kind, with the state it leaves.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub from: StateId,
    pub read: Option<Symbol>,
    pub write: &'a [Symbol],
    pub to: StateId,
}

pub struct Arrivals<'a>(Vec<Vec<Arrival<'a>>>);

impl<'a> Arrivals<'a> {
    pub fn of(machine: &'a Transducer) -> Self {
        let mut arrivals = vec![Vec::new(); machine.states.len()];
        for from in machine.state_ids() {
            for (read, write, to) in machine.state(from).steps() {
                arrivals[to.index()].push(Arrival { from, read, write, to });
            }
        }
        Self(arrivals)
    }

    pub fn at(&self, state: StateId) -> &[Arrival<'a>] {
        &self.0[state.index()]
    }
}
