//! Mending a machine, and making it smaller, by letting the examples vote.
//!
//! The states that inputs visit most are kept. Where one of them lacks an edge, or has one that leads
//! to a state that goes or that is often wrong, each example that passes there votes for every kept
//! state, with an output, from which the rest of its answer would come out right.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::oracle::Example;
use crate::fst::{Edge, State, StateId, Transducer};
use crate::symbol::Symbol;

/// The most examples that vote on one edge or final output.
const VOTERS: usize = 24;

/// An example that reaches a state, with all that has been written on the way still right.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Voter {
    example: usize,
    read: usize,
    written: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Vote {
    old: Transducer,
    /// The old states that stay, in their new order.
    kept: Vec<StateId>,
    /// For each of them, by the next symbol or with `None` at the end.
    voters: Vec<BTreeMap<Option<Symbol>, Vec<Voter>>>,
    decided: Vec<State>,
}

impl Vote {
    /// On a machine without ε-edges, of which at most `states` states are kept.
    pub fn new(old: Transducer, states: usize, examples: &[Example]) -> Self {
        let mut visits = vec![0usize; old.states.len()];
        for example in examples {
            let mut state = StateId::START;
            for &read in &example.input {
                let Some(edge) = old.state(state).edge(read) else { break };
                state = edge.to;
                visits[state.index()] += 1;
            }
        }
        let mut kept: Vec<_> = old.state_ids().collect();
        kept[1..].sort_by_key(|state| Reverse(visits[state.index()]));
        kept.truncate(states);

        let mut places = vec![None; old.states.len()];
        kept.iter().enumerate().for_each(|(place, state)| places[state.index()] = Some(place));
        let mut voters = vec![BTreeMap::<_, Vec<_>>::new(); kept.len()];
        for (example, Example { input, answer }) in examples.iter().enumerate() {
            let Some(answer) = answer.as_ref().filter(|answer| answer.starts_with(&old.initial)) else { continue };
            let mut state = StateId::START;
            let mut written = old.initial.len();
            for read in 0..=input.len() {
                let next = input.get(read).copied();
                if let Some(place) = places[state.index()] {
                    let voters = voters[place].entry(next).or_default();
                    voters.extend((voters.len() < VOTERS).then_some(Voter { example, read, written }));
                }
                let edge = next.and_then(|symbol| old.state(state).edge(symbol));
                let Some(edge) = edge.filter(|edge| answer[written..].starts_with(&edge.write)) else { break };
                written += edge.write.len();
                state = edge.to;
            }
        }
        Self { old, kept, voters, decided: Vec::new() }
    }

    /// Decides on one state, and gives the new machine after the last.
    pub fn step(&mut self, examples: &[Example]) -> Option<Transducer> {
        let place = self.decided.len();
        let old = self.old.state(self.kept[place]);
        let mut edges: BTreeMap<_, _> =
            old.edges.iter().filter_map(|edge| Some((edge.read, self.carried(edge)?))).collect();
        let mut final_output = old.final_output.clone();
        for (&next, voters) in &self.voters[place] {
            let rests: Vec<Rest<'_>> = voters.iter().map(|voter| voter.rest(examples)).collect();
            match next {
                None => {
                    let standing = final_output.as_deref();
                    final_output = elect(rests.iter().map(|rest| rest.answer), standing).map(<[Symbol]>::to_vec);
                }
                Some(read) => {
                    let elected = self.elect_edge(read, edges.get(&read), &rests);
                    edges.extend(elected.map(|edge| (read, edge)));
                }
            }
        }
        self.decided.push(State { edges: edges.into_values().collect(), final_output, ..State::default() });
        (self.decided.len() == self.kept.len()).then(|| Transducer {
            alphabets: self.old.alphabets.clone(),
            initial: self.old.initial.clone(),
            states: std::mem::take(&mut self.decided),
        })
    }

    /// The edge in the new machine, if its state stays.
    fn carried(&self, edge: &Edge) -> Option<Edge> {
        let place = self.kept.iter().position(|&state| state == edge.to)?;
        Some(Edge { to: StateId::from_index(place), ..edge.clone() })
    }

    fn elect_edge(&self, read: Symbol, standing: Option<&Edge>, rests: &[Rest<'_>]) -> Option<Edge> {
        let standing = standing.map(|edge| (edge.to, &edge.write[..]));
        let is_for = |rest: &&Rest<'_>| standing.is_some_and(|(to, write)| self.write_before(to, rest) == Some(write));
        // Trying every state is the dear part, and an edge that most voters are for has little to fear from it.
        if rests.iter().filter(is_for).count() * 4 >= rests.len() * 3 {
            return None;
        }
        let mut votes = Vec::new();
        for to in (0..self.kept.len()).map(StateId::from_index) {
            votes.extend(rests.iter().filter_map(|rest| Some((to, self.write_before(to, rest)?))));
        }
        elect(votes, standing).map(|(to, write)| Edge { read, write: write.to_vec(), to })
    }

    /// What an edge into this new state must write for the rest to come out right, if anything will do.
    fn write_before<'a>(&self, to: StateId, rest: &Rest<'a>) -> Option<&'a [Symbol]> {
        let after = self.old.run(self.kept[to.index()], &rest.input[1..], Vec::new()).ok()?;
        rest.answer.strip_suffix(&after[..])
    }
}

/// The machine set out from the other state that most examples are for. A start that nothing leads back to is often a
/// copy of one, made for a slip on the shortest inputs.
pub fn restarted(machine: &Transducer, examples: &[Example]) -> Option<Transducer> {
    let vote = |(example, start): (&Example, StateId)| {
        let after = machine.run(start, &example.input, Vec::new()).ok()?;
        Some((start, example.answer.as_ref()?.strip_suffix(&after[..])?.to_vec()))
    };
    let ballots = examples.iter().take(VOTERS).flat_map(|it| machine.state_ids().skip(1).map(move |start| (it, start)));
    let votes: Vec<_> = ballots.filter_map(vote).collect();
    let (start, initial) = elect(&votes, None)?.clone();
    let mut states = machine.states.clone();
    states.swap(0, start.index());
    for Edge { to, .. } in states.iter_mut().flat_map(|state| &mut state.edges) {
        *to = if *to == start {
            StateId::START
        } else if *to == StateId::START {
            start
        } else {
            *to
        };
    }
    Some(Transducer { alphabets: machine.alphabets.clone(), initial, states })
}

/// What a voter has still to read and to write.
struct Rest<'a> {
    input: &'a [Symbol],
    answer: &'a [Symbol],
}

impl Voter {
    fn rest(self, examples: &[Example]) -> Rest<'_> {
        let Example { input, answer } = &examples[self.example];
        Rest { input: &input[self.read..], answer: &answer.as_deref().unwrap_or_default()[self.written..] }
    }
}

/// What has most votes. A tie goes to what stands, and then to the least.
fn elect<T: Copy + Ord>(votes: impl IntoIterator<Item = T>, standing: Option<T>) -> Option<T> {
    let mut counts = BTreeMap::from_iter(standing.map(|standing| (standing, 0)));
    for vote in votes {
        *counts.entry(vote).or_insert(0usize) += 1;
    }
    counts.into_iter().min_by_key(|&(vote, count)| (Reverse(count), Some(vote) != standing)).map(|(vote, _)| vote)
}
