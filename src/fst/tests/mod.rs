//! The algorithms against brute force, on small untidy machines.

mod covering;
mod equivalence;
mod keys;
mod minimise;
mod random;

use std::path::Path;

use super::*;
use crate::fault::Fault;
use crate::input::Files;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};

pub fn automaton(keys: &str) -> Result<Automaton, Fault> {
    toml::from_str::<AutomatonKeys>(keys).unwrap().check(Path::new("."), &mut Files::default())
}

pub fn alphabet(names: &[&str]) -> Alphabet {
    names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>().into()
}

/// Mostly short, and mostly of one symbol, so that outputs often agree by being cut up differently.
fn some_output(random: &mut Random) -> Vec<Symbol> {
    (0..random.below(5).saturating_sub(2)).map(|_| Symbol(u32::from(random.below(5) == 0))).collect()
}

/// A machine over two symbols with ε-edges, missing edges, and states that are not final or of no use.
pub fn untidy(random: &mut Random) -> Transducer {
    let size = 1 + random.below(5);
    let state = |index: usize| {
        if index + 1 < size && random.below(5) == 0 {
            let to = StateId::from_index(index + 1 + random.below(size - index - 1));
            return State { empty_edge: Some(EmptyEdge { write: some_output(random), to }), ..State::default() };
        }
        let edge = |read| {
            let edge =
                Edge { read: Symbol(read), write: some_output(random), to: StateId::from_index(random.below(size)) };
            (random.below(6) > 0).then_some(edge)
        };
        let edges = (0..2).filter_map(edge).collect();
        State { edges, final_output: (random.below(3) > 0).then(|| some_output(random)), ..State::default() }
    };
    let states = (0..size).map(state).collect();
    let alphabets = Alphabets { source: alphabet(&["a", "b"]), target: alphabet(&["x", "y"]) };
    Transducer { alphabets, initial: some_output(random), states }
}

/// The same translation by twice the states, each holding back the last symbol written if it is the first of the
/// alphabet.
pub fn delayed(machine: &Transducer) -> Transducer {
    let hold = |held: bool, write: &[Symbol], to: StateId| {
        let mut write = [&[Symbol(0)][..usize::from(held)], write].concat();
        let holds = write.pop_if(|last| *last == Symbol(0)).is_some();
        (write, StateId(2 * to.0 + u32::from(holds)))
    };
    let twin = |state: &State, held: bool| State {
        name: None,
        edges: (state.edges.iter().map(|edge| (edge.read, hold(held, &edge.write, edge.to))))
            .map(|(read, (write, to))| Edge { read, write, to })
            .collect(),
        empty_edge: (state.empty_edge.as_ref().map(|edge| hold(held, &edge.write, edge.to)))
            .map(|(write, to)| EmptyEdge { write, to }),
        final_output: state.final_output.as_ref().map(|output| [&[Symbol(0)][..usize::from(held)], output].concat()),
    };
    let states = machine.states.iter().flat_map(|state| [twin(state, false), twin(state, true)]).collect();
    Transducer { states, ..machine.clone() }
}

/// Every string over two symbols up to a length, shortest first.
pub fn all_inputs(longest: usize) -> Vec<Vec<Symbol>> {
    let of_length =
        |length| (0..1u32 << length).map(move |bits| (0..length).map(|bit| Symbol(bits >> bit & 1)).collect());
    (0..=longest).flat_map(of_length).collect()
}

/// The translation of symbols with spaces between them.
pub fn say(machine: &Transducer, input: &str) -> Option<String> {
    let input: Option<Vec<_>> =
        input.split_whitespace().map(|word| machine.alphabets.source.get(&word.replace('␣', " "))).collect();
    Some(machine.alphabets.target.spell(&machine.translate(&input?).ok()?))
}

/// A row of states that reads `a` and writes `x` at each step, and accepts only at its end.
pub fn chain(length: usize) -> Transducer {
    let step = |to| Edge { read: Symbol(0), write: vec![Symbol(0)], to: StateId::from_index(to) };
    let mut states: Vec<_> = (1..=length).map(|to| State { edges: vec![step(to)], ..State::default() }).collect();
    states.push(State { final_output: Some(Vec::new()), ..State::default() });
    let alphabets = Alphabets { source: alphabet(&["a", "b"]), target: alphabet(&["x", "y"]) };
    Transducer { alphabets, initial: Vec::new(), states }
}
