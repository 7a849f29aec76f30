//! OSTIA-DR with n-gram models of the domain and the range: two states may merge only if the last
//! n − 1 symbols read, and the last n − 1 written, are the same on the way to both.

use std::collections::HashMap;

use crate::fst::StateId;
use crate::symbol::Symbol;

/// The last symbols read and written. Near the start there are fewer, which stands for the padding.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Context {
    read: Vec<Symbol>,
    written: Vec<Symbol>,
}

/// The kept states by context. Without n-gram models, all have the empty one.
pub struct Contexts {
    reads: usize,
    writes: usize,
    of_state: Vec<Context>,
    states: HashMap<Context, Vec<StateId>>,
}

impl Contexts {
    pub fn new(domain: Option<usize>, range: Option<usize>) -> Self {
        let history = |order: Option<usize>| order.map_or(0, |order| order.saturating_sub(1));
        Self { reads: history(domain), writes: history(range), of_state: Vec::new(), states: HashMap::new() }
    }

    pub fn initial(&self, output: &[Symbol]) -> Context {
        Context { read: Vec::new(), written: last(self.writes, &[], output) }
    }

    /// The context at the end of an edge from a kept state.
    pub fn after(&self, from: StateId, read: Symbol, write: &[Symbol]) -> Context {
        let before = &self.of_state[from.index()];
        Context { read: last(self.reads, &before.read, &[read]), written: last(self.writes, &before.written, write) }
    }

    /// Notes the context of the newest kept state.
    pub fn keep(&mut self, state: StateId, context: Context) {
        self.of_state.push(context.clone());
        self.states.entry(context).or_default().push(state);
    }

    /// Oldest first.
    pub fn states(&self, context: &Context) -> &[StateId] {
        self.states.get(context).map_or(&[], Vec::as_slice)
    }
}

/// The last `count` symbols of two strings put together.
fn last(count: usize, first: &[Symbol], second: &[Symbol]) -> Vec<Symbol> {
    first.iter().chain(second).skip((first.len() + second.len()).saturating_sub(count)).copied().collect()
}
