//! Making a machine *onward*: every symbol is written as soon as it is certain. So the translations from any state
//! have no first symbol in common.
//!
//! A state's *prefix* is what all of its translations begin with. Spelled out, the prefixes of a long chain of states
//! would take quadratic room, so each is kept as a length: that much of one translation, the state's *witness*.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::iter;

use super::trim::IncomingEdges;
use super::{StateId, Transducer};
use crate::symbol::Symbol;

impl Transducer {
    /// The trimmed machine, with each state's prefix moved onto the edges that lead to it.
    pub(super) fn onward(&self) -> Self {
        let mut machine = self.trimmed();
        let witnesses = Witnesses::of(&machine);
        let lengths = prefix_lengths(&machine, &witnesses);
        let push_forward = |write: &mut Vec<Symbol>, written: usize, to: StateId| {
            let from_write = written.min(write.len());
            write.drain(..from_write);
            let from_prefix = written - from_write;
            if from_prefix < lengths[to.index()] {
                write.extend(witnesses.spell(to).take(lengths[to.index()]).skip(from_prefix));
            }
        };
        push_forward(&mut machine.initial, 0, StateId::START);
        for (state, &written) in machine.states.iter_mut().zip(&lengths) {
            for edge in &mut state.edges {
                push_forward(&mut edge.write, written, edge.to);
            }
            if let Some(output) = &mut state.final_output {
                output.drain(..written);
            }
        }
        machine
    }
}

/// A prefix ends where a way on from its state leaves the witness, or where the prefix of the next state ends:
/// a shortest-path problem.
fn prefix_lengths(machine: &Transducer, witnesses: &Witnesses) -> Vec<usize> {
    let own_limit = |id: StateId| {
        let state = machine.state(id);
        let witness = witnesses.of_state[id.index()];
        let edges = state.edges.iter().map(|edge| (&edge.write, witnesses.of_state[edge.to.index()]));
        let ways = state.final_output.iter().map(|output| (output, EMPTY)).chain(edges);
        ways.map(|(write, rest)| witnesses.shared(witness, write, rest)).min().unwrap_or(0)
    };
    let mut lengths: Vec<usize> = machine.state_ids().map(own_limit).collect();
    if lengths.iter().all(|&length| length == 0) {
        return lengths;
    }
    let incoming = IncomingEdges::of(machine);
    let mut queue: BinaryHeap<_> = lengths.iter().copied().zip(machine.state_ids()).map(Reverse).collect();
    while let Some(Reverse((length, state))) = queue.pop() {
        if length > lengths[state.index()] {
            continue;
        }
        for edge in incoming.at(state) {
            let through = edge.write.len() + length;
            if through < lengths[edge.from.index()] {
                lengths[edge.from.index()] = through;
                queue.push(Reverse((through, edge.from)));
            }
        }
    }
    lengths
}

/// Each state's translation of a shortest input, as linked lists in which equal strings are one list.
struct Witnesses {
    links: Vec<Link>,
    of_state: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Link {
    first: Symbol,
    rest: usize,
    length: usize,
}

/// The list of no symbols.
const EMPTY: usize = 0;

impl Witnesses {
    fn of(machine: &Transducer) -> Self {
        let mut links = vec![Link { first: Symbol(0), rest: EMPTY, length: 0 }];
        let mut known = HashMap::new();
        let mut of_state = vec![EMPTY; machine.states.len()];
        for (state, step) in machine.ways_out() {
            let (write, rest) = match step {
                Some(step) => (step.write, of_state[step.to.index()]),
                None => (machine.state(state).final_output.as_deref().unwrap_or_default(), EMPTY),
            };
            of_state[state.index()] = write.iter().rfold(rest, |rest, &first| {
                *known.entry((first, rest)).or_insert_with(|| {
                    links.push(Link { first, rest, length: links[rest].length + 1 });
                    links.len() - 1
                })
            });
        }
        Self { links, of_state }
    }

    fn spell(&self, state: StateId) -> impl Iterator<Item = Symbol> {
        let lists = iter::successors(Some(self.of_state[state.index()]), |&list| Some(self.links[list].rest));
        lists.take_while(|&list| list != EMPTY).map(|list| self.links[list].first)
    }

    /// How many symbols the list `witness` has in common with `write` followed by the list `rest`.
    fn shared(&self, mut witness: usize, write: &[Symbol], mut rest: usize) -> usize {
        let begins = |list: usize, symbol: Symbol| list != EMPTY && self.links[list].first == symbol;
        for (shared, &symbol) in write.iter().enumerate() {
            if !begins(witness, symbol) {
                return shared;
            }
            witness = self.links[witness].rest;
        }
        let mut shared = write.len();
        while witness != rest && rest != EMPTY && begins(witness, self.links[rest].first) {
            witness = self.links[witness].rest;
            rest = self.links[rest].rest;
            shared += 1;
        }
        shared + if witness == rest { self.links[rest].length } else { 0 }
    }
}
