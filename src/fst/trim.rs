//! Trimming: a machine is *trim* if each of its states lies on the path of some accepted input. A search backwards
//! from the final states finds the others, and a search forwards drops them and folds the ε-edges away.

use indexmap::IndexSet;

use super::{Edge, State, StateId, Transducer};
use crate::symbol::Symbol;

impl Transducer {
    /// The same translation without ε-edges or useless states. A machine that accepts nothing keeps its start, bare.
    pub(super) fn trimmed(&self) -> Self {
        self.folded_within(&self.useful())
    }

    /// The states from which no input is accepted.
    pub fn dead_states(&self) -> Vec<StateId> {
        let useful = self.useful();
        self.state_ids().filter(|state| !useful[state.index()]).collect()
    }

    /// Whether every state is final and reads every symbol. A trim machine accepts all inputs just if that is so.
    pub fn accepts_all(&self) -> bool {
        let is_full = |state: &State| state.final_output.is_some() && state.edges.len() == self.alphabets.source.len();
        self.states.iter().all(is_full)
    }

    /// The same translation of the inputs that `domain` accepts, and of no others. Symbols are matched by name.
    pub fn restricted_to(&self, domain: &Self) -> Self {
        let machine = self.folded();
        let domain = domain.folded().over(machine.alphabets.clone());
        let mut pairs = IndexSet::from([[StateId::START; 2]]);
        let mut states = Vec::new();
        while let Some(&[own, other]) = pairs.get_index(states.len()) {
            let (own, other) = (machine.state(own), domain.state(other));
            let shared = |edge: &Edge| {
                let (to, _) = pairs.insert_full([edge.to, other.edge(edge.read)?.to]);
                Some(Edge { to: StateId::from_index(to), ..edge.clone() })
            };
            let edges = own.edges.iter().filter_map(shared).collect();
            let final_output = other.final_output.as_ref().and(own.final_output.clone());
            states.push(State { edges, final_output, ..State::default() });
        }
        Self { states, ..machine }.trimmed()
    }

    fn useful(&self) -> Vec<bool> {
        let mut useful = vec![false; self.states.len()];
        for (state, _) in self.ways_out() {
            useful[state.index()] = true;
        }
        useful
    }

    /// The same translation without ε-edges or states that cannot be reached, numbered breadth first.
    pub(super) fn folded(&self) -> Self {
        self.folded_within(&vec![true; self.states.len()])
    }

    fn folded_within(&self, useful: &[bool]) -> Self {
        let mut initial = self.initial.clone();
        let start = self.settle(StateId::START, &mut initial);
        if !useful[start.index()] {
            initial.clear();
        }
        let mut numbers = vec![None; self.states.len()];
        numbers[start.index()] = Some(StateId::START);
        let mut queue = vec![start];
        let mut states = Vec::new();
        while let Some(state) = queue.get(states.len()).map(|&state| self.state(state)) {
            let folded = |edge: &Edge| {
                let mut write = edge.write.clone();
                let to = self.settle(edge.to, &mut write);
                let to = *numbers[to.index()].get_or_insert_with(|| {
                    queue.push(to);
                    StateId::from_index(queue.len() - 1)
                });
                Edge { read: edge.read, write, to }
            };
            let edges = state.edges.iter().filter(|edge| useful[edge.to.index()]).map(folded).collect();
            states.push(State {
                name: state.name.clone(),
                edges,
                empty_edge: None,
                final_output: state.final_output.clone(),
            });
        }
        Self { alphabets: self.alphabets.clone(), initial, states }
    }

    /// The states from which a final one can be reached, nearest first, each with the first step of a shortest way
    /// there; a final state needs none.
    pub(super) fn ways_out(&self) -> Vec<(StateId, Option<IncomingEdge<'_>>)> {
        let incoming = IncomingEdges::of(self);
        let mut found: Vec<bool> = self.states.iter().map(|state| state.final_output.is_some()).collect();
        let mut ways: Vec<_> =
            self.state_ids().filter(|state| found[state.index()]).map(|state| (state, None)).collect();
        let mut done = 0;
        while let Some(&(state, _)) = ways.get(done) {
            for &edge in incoming.at(state) {
                if !std::mem::replace(&mut found[edge.from.index()], true) {
                    ways.push((edge.from, Some(edge)));
                }
            }
            done += 1;
        }
        ways
    }
}

/// An edge of either kind, with the state it leaves.
#[derive(Clone, Copy)]
pub struct IncomingEdge<'a> {
    pub from: StateId,
    pub read: Option<Symbol>,
    pub write: &'a [Symbol],
    pub to: StateId,
}

pub struct IncomingEdges<'a>(Vec<Vec<IncomingEdge<'a>>>);

impl<'a> IncomingEdges<'a> {
    pub fn of(machine: &'a Transducer) -> Self {
        let mut incoming = vec![Vec::new(); machine.states.len()];
        for from in machine.state_ids() {
            for (read, write, to) in machine.state(from).steps() {
                incoming[to.index()].push(IncomingEdge { from, read, write, to });
            }
        }
        Self(incoming)
    }

    pub fn at(&self, state: StateId) -> &[IncomingEdge<'a>] {
        &self.0[state.index()]
    }
}
