//! Equivalence: two transducers are *equivalent* if they accept the same inputs, and write the same for each.
//!
//! Both are made onward and run side by side, breadth first, to the first input on which they end differently. Two
//! rules keep the walk far smaller than the product of the machines, and neither loses a shortest difference:
//!
//! - States met with equal outputs are joined, as Hopcroft and Karp do. Whatever tells apart two states that are
//!   already joined tells apart two that were met no later.
//! - A pair met with one output ahead of the other is followed with two different delays at most. A continuation
//!   makes up for one delay only, so it shows a difference after one of those two.

use std::collections::HashMap;
use std::iter;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{State, StateId, Transducer};
use crate::symbol::Symbol;

/// An input on which two transducers differ, and what each writes; `None` is a rejection.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub input: Vec<String>,
    pub outputs: [Option<Vec<String>>; 2],
}

/// A shortest input on which they differ, matching symbols by name; `None` if they are equivalent.
pub fn shortest_difference(a: &Transducer, b: &Transducer) -> Option<Difference> {
    let a = a.onward();
    let b = b.onward().over(a.alphabets.clone());
    let input = Walk::new([&a, &b]).from([StateId::START; 2], [&a.initial, &b.initial])?;
    // `b` now has the symbols of both.
    let source = &b.alphabets.source;
    let target = &b.alphabets.target;
    Some(Difference {
        outputs: [&a, &b].map(|machine| machine.translate(&input).ok().map(|output| target.names_of(&output))),
        input: source.names_of(&input),
    })
}

/// A shortest input that two states of one onward machine translate differently.
pub(super) fn separating_input(onward: &Transducer, states: [StateId; 2]) -> Option<Vec<Symbol>> {
    Walk::new([onward; 2]).from(states, [&[]; 2])
}

/// Where both machines are after some input; `None` for one that has rejected it.
struct Visit {
    states: [Option<StateId>; 2],
    delay: Delay,
    /// The visit before, and the symbol read since.
    after: Option<(usize, Symbol)>,
}

/// What each machine has written and the other has not yet, as places in [`Walk::delayed`]. One is empty.
type Delay = [Range<usize>; 2];

struct Walk<'a> {
    machines: [&'a Transducer; 2],
    visits: Vec<Visit>,
    /// A union-find forest over rejection and the states of both machines.
    joined: Vec<usize>,
    delays_met: HashMap<[Option<StateId>; 2], Vec<Delay>>,
    delayed: Vec<Symbol>,
}

impl<'a> Walk<'a> {
    fn new(machines: [&'a Transducer; 2]) -> Self {
        let joined = (0..=machines[0].states.len() + machines[1].states.len()).collect();
        Self { machines, visits: Vec::new(), joined, delays_met: HashMap::new(), delayed: Vec::new() }
    }

    fn from(mut self, states: [StateId; 2], written: [&[Symbol]; 2]) -> Option<Vec<Symbol>> {
        self.arrive(states.map(Some), &Delay::default(), written, None);
        let mut next = 0;
        let mut symbols = Vec::new();
        while let Some(visit) = self.visits.get(next) {
            let delay = visit.delay.clone();
            let states = [0, 1].map(|side| visit.states[side].map(|state| self.machines[side].state(state)));
            if self.end_differently(states, &delay) {
                return Some(self.input_of(next));
            }
            symbols.clear();
            symbols.extend(states.iter().flatten().flat_map(|state| &state.edges).map(|edge| edge.read));
            symbols.sort();
            symbols.dedup();
            for &symbol in &symbols {
                let edges = states.map(|state| state?.edge(symbol));
                let written = edges.map(|edge| edge.map_or(&[][..], |edge| &edge.write));
                self.arrive(edges.map(|edge| Some(edge?.to)), &delay, written, Some((next, symbol)));
            }
            next += 1;
        }
        None
    }

    fn end_differently(&self, states: [Option<&State>; 2], delay: &Delay) -> bool {
        match states.map(|state| state?.final_output.as_ref()) {
            [Some(a), Some(b)] => !self.pending(&delay[0], a).eq(self.pending(&delay[1], b)),
            [a, b] => a != b,
        }
    }

    fn pending(&self, delayed: &Range<usize>, written: &'a [Symbol]) -> impl Iterator<Item = &Symbol> {
        self.delayed[delayed.clone()].iter().chain(written)
    }

    fn input_of(&self, visit: usize) -> Vec<Symbol> {
        let steps = iter::successors(self.visits[visit].after, |&(before, _)| self.visits[before].after);
        let mut input: Vec<Symbol> = steps.map(|(_, symbol)| symbol).collect();
        input.reverse();
        input
    }

    fn arrive(
        &mut self,
        states: [Option<StateId>; 2],
        before: &Delay,
        written: [&[Symbol]; 2],
        after: Option<(usize, Symbol)>,
    ) {
        let delay = if states.contains(&None) { None } else { self.delay_after(before, written) };
        match delay {
            Some(delay) => self.visit(Visit { states, delay, after }),
            // The outputs can no longer agree, so it is enough that either machine accepts.
            None => {
                for states in [[states[0], None], [None, states[1]]] {
                    self.visit(Visit { states, delay: Delay::default(), after });
                }
            }
        }
    }

    /// `None` if the two outputs have parted for good.
    fn delay_after(&mut self, before: &Delay, written: [&[Symbol]; 2]) -> Option<Delay> {
        let [a, b] = [0, 1].map(|side| self.delayed[before[side].clone()].iter().chain(written[side]));
        let common = a.zip(b).try_fold(0usize, |common, (a, b)| (a == b).then_some(common + 1))?;
        Some([0, 1].map(|side| {
            let mut kept = before[side].clone();
            let added = &written[side][common.saturating_sub(kept.len())..];
            kept.start += common.min(kept.len());
            if added.is_empty() {
                return kept;
            }
            // Growing in place, where it can, spares a long delay from being copied at every step.
            if kept.end != self.delayed.len() {
                self.delayed.extend_from_within(kept.clone());
            }
            self.delayed.extend(added);
            self.delayed.len() - kept.len() - added.len()..self.delayed.len()
        }))
    }

    fn visit(&mut self, visit: Visit) {
        let level = visit.delay.iter().all(Range::is_empty);
        if if level { self.join(visit.states) } else { self.note_delay(&visit) } {
            self.visits.push(visit);
        }
    }

    /// Whether they were apart until now.
    fn join(&mut self, states: [Option<StateId>; 2]) -> bool {
        let firsts = [1, 1 + self.machines[0].states.len()];
        let [a, b] = [0, 1].map(|side| {
            let mut node = states[side].map_or(0, |state| firsts[side] + state.index());
            while self.joined[node] != node {
                self.joined[node] = self.joined[self.joined[node]];
                node = self.joined[node];
            }
            node
        });
        self.joined[a.max(b)] = a.min(b);
        a != b
    }

    /// Whether this is one of the first two delays that its states are met with.
    fn note_delay(&mut self, visit: &Visit) -> bool {
        let spelled = |delay: &Delay| delay.clone().map(|places| &self.delayed[places]);
        let met = self.delays_met.entry(visit.states).or_default();
        let new =
            met.len() < 2 && met.iter().all(|delay| *delay != visit.delay && spelled(delay) != spelled(&visit.delay));
        if new {
            met.push(visit.delay.clone());
        }
        new
    }
}
