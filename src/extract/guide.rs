//! The inputs that are worth trying, as a machine that accepts them, and ways of drawing them.

use std::collections::BTreeMap;

use crate::fst::{Edge, State, StateId, Transducer};
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Strings, Symbol};

/// A walk that has not reached a final state so many symbols after it could have ended is given up.
const MAX_DETOUR: usize = 100;
/// The most symbols that come before a loop or after it, and that are in it.
const AROUND_LOOP: usize = 3;
const MAX_LOOP: usize = 5;
const ARBITRARY_INPUTS: usize = 5_000;

pub struct Guide {
    /// Minimal, so that every state is on the way to a final one.
    pub machine: Transducer,
    /// For each state but the start, the last step of a shortest way there.
    entries: Vec<(StateId, Symbol)>,
}

/// An input in the making, and the state that it leads to.
struct Walk<'a> {
    machine: &'a Transducer,
    input: Vec<Symbol>,
    state: StateId,
}

impl Guide {
    pub fn new(machine: &Transducer) -> Self {
        let machine = machine.minimised();
        // States are numbered breadth first, so the first edge into each is met in their order.
        let mut entries = Vec::new();
        for from in machine.state_ids() {
            for edge in &machine.state(from).edges {
                entries.extend((edge.to.index() == entries.len() + 1).then_some((from, edge.read)));
            }
        }
        Self { machine, entries }
    }

    fn walk_to(&self, state: StateId) -> Walk<'_> {
        let entry = |state: StateId| Some(self.entries[state.index().checked_sub(1)?]);
        let mut input: Vec<_> = std::iter::successors(entry(state), |&(from, _)| entry(from)).map(|it| it.1).collect();
        input.reverse();
        Walk { machine: &self.machine, input, state }
    }

    /// Few random inputs reach a rare state, so half of the walks set out from a state that is drawn at random.
    fn set_out(&self, random: &mut Random) -> Walk<'_> {
        let is_by_state = random.below(2) == 0;
        self.walk_to(StateId::from_index(if is_by_state { random.below(self.machine.states.len()) } else { 0 }))
    }

    /// An accepted input of this length, or as soon after as it can end.
    pub fn random(&self, length: usize, random: &mut Random) -> Option<Vec<Symbol>> {
        self.set_out(random).end(length, random)
    }

    fn arbitrary_inputs(&self) -> Strings {
        let mut random = Random::new(0, "extraction: arbitrary inputs");
        let mut inputs = Strings::default();
        for length in (1..=10).cycle().take(ARBITRARY_INPUTS) {
            if let Some(input) = self.random(length, &mut random) {
                inputs.push(input);
            }
        }
        inputs
    }

    /// An accepted input that goes round one short loop until it has about this length. A net that drifts a little at
    /// each turn fails on such an input, which random ones almost never are.
    pub fn pumped(&self, length: usize, random: &mut Random) -> Option<Vec<Symbol>> {
        let mut walk = self.set_out(random);
        walk.wander(random.below(AROUND_LOOP + 1), random);
        let start = walk.input.len();
        walk.wander(1 + random.below(MAX_LOOP), random);
        let turn = walk.input[start..].to_vec();
        for &read in turn.iter().cycle() {
            if walk.input.len() >= length || !walk.read(read) {
                break;
            }
        }
        let length = walk.input.len() + random.below(AROUND_LOOP + 1);
        walk.end(length, random)
    }
}

impl Walk<'_> {
    /// False if there is no such edge.
    fn read(&mut self, symbol: Symbol) -> bool {
        let Some(edge) = self.machine.state(self.state).edge(symbol) else { return false };
        self.input.push(symbol);
        self.state = edge.to;
        true
    }

    fn wander(&mut self, steps: usize, random: &mut Random) {
        for _ in 0..steps {
            let edges = &self.machine.state(self.state).edges;
            let Some(edge) = edges.get(random.below(edges.len())) else { break };
            self.read(edge.read);
        }
    }

    fn end(mut self, length: usize, random: &mut Random) -> Option<Vec<Symbol>> {
        self.wander(length.saturating_sub(self.input.len()), random);
        for _ in 0..MAX_DETOUR {
            if self.machine.state(self.state).final_output.is_some() {
                return Some(self.input);
            }
            self.wander(1, random);
        }
        None
    }
}

/// Stands in for training sources where there are none: random strings that `machine` accepts, mostly of 1 to 10 symbols.
pub fn arbitrary_inputs(machine: &Transducer) -> Strings {
    Guide::new(machine).arbitrary_inputs()
}

/// The same, and one input through each edge, or through an even spread of many. Random inputs are short, and would
/// miss a change that takes many letters to reach.
pub fn inputs_for_rules(machine: &Transducer) -> Strings {
    let guide = Guide::new(machine);
    let mut inputs = guide.arbitrary_inputs();
    let mut random = Random::new(0, "extraction: inputs by edge");
    let edges_of = |from| guide.machine.state(from).edges.iter().map(move |edge| (from, edge.read));
    let edges = Vec::from_iter(guide.machine.state_ids().flat_map(edges_of));
    for &(from, read) in edges.iter().step_by(edges.len().div_ceil(ARBITRARY_INPUTS).max(1)) {
        let mut walk = guide.walk_to(from);
        walk.read(read);
        walk.end(0, &mut random).into_iter().for_each(|input| inputs.push(input));
    }
    inputs
}

/// Accepts what models with these source alphabets can be given: the features of a `known` input, or any one feature
/// if no input is known, followed by one or more letters. Features are named as they are shown.
pub fn inputs_with_features(sources: &[&Alphabet], known: &[(&Strings, &Alphabet)]) -> Transducer {
    let mut alphabet = Alphabet::default();
    let mut bundles: Vec<Vec<Symbol>> = Vec::new();
    for &(inputs, source) in known {
        let features = inputs.iter().map(|input| source.split_features(input).0);
        bundles.extend(features.map(|bundle| bundle.iter().map(|&feature| alphabet.adopt(feature, source)).collect()));
    }
    let all = Alphabet::from(Vec::from_iter(sources.iter().flat_map(|source| source.names()).cloned()));
    let (features, letters): (Vec<_>, Vec<_>) =
        (0..all.len()).map(Symbol::from_index).partition(|&it| all.is_feature(it));
    for feature in features {
        let feature = alphabet.adopt(feature, &all);
        bundles.extend(known.is_empty().then(|| vec![feature]));
    }
    // A machine file has a feature as a symbol in brackets, which must not be taken for a letter.
    let shown = alphabet.with_features_shown();
    for letter in letters.into_iter().filter(|&letter| shown.get(all.name(letter)).is_none()) {
        alphabet.adopt(letter, &all);
    }
    bundles_then_letters(&bundles, &alphabet)
}

/// The same for one model, in its own numbers for the symbols; `None` if it has no features, and so can be given anything.
pub fn possible_inputs(source: &Alphabet, typical: Option<&Strings>) -> Option<Transducer> {
    let known = typical.map(|inputs| (inputs, source));
    let shown = || Alphabets { source: source.with_features_shown(), ..Alphabets::default() };
    source.has_features().then(|| inputs_with_features(&[source], known.as_slice()).over(shown()))
}

fn bundles_then_letters(bundles: &[Vec<Symbol>], alphabet: &Alphabet) -> Transducer {
    const IN_LETTERS: usize = 1;
    let symbols = (0..alphabet.len()).map(Symbol::from_index);
    let to_letters: BTreeMap<_, _> =
        symbols.filter(|&it| !alphabet.is_feature(it)).map(|it| (it, IN_LETTERS)).collect();
    // The other states are a tree of the features that occur together.
    let mut edges = vec![BTreeMap::new(), to_letters.clone()];
    let mut has_letters = vec![false; 2];
    for bundle in bundles {
        let mut state = 0;
        for &feature in bundle {
            let new = edges.len();
            state = *edges[state].entry(feature).or_insert(new);
            edges.resize_with(edges.len().max(state + 1), BTreeMap::new);
        }
        has_letters.resize(edges.len(), false);
        if !std::mem::replace(&mut has_letters[state], true) {
            edges[state].extend(&to_letters);
        }
    }
    let state = |(place, edges): (usize, BTreeMap<Symbol, usize>)| State {
        edges: edges
            .into_iter()
            .map(|(read, to)| Edge { read, write: Vec::new(), to: StateId::from_index(to) })
            .collect(),
        final_output: (place == IN_LETTERS).then(Vec::new),
        ..State::default()
    };
    let alphabets = Alphabets { source: alphabet.with_features_shown(), ..Alphabets::default() };
    Transducer { alphabets, initial: Vec::new(), states: edges.into_iter().enumerate().map(state).collect() }
}

/// Accepts those inputs of `any` that have at least so many symbols.
pub fn long_enough(any: &Transducer, length: usize) -> Transducer {
    let symbols = (0..any.alphabets.source.len()).map(Symbol::from_index);
    let state = |counted: usize| {
        let to = StateId::from_index(length.min(counted + 1));
        let edges = symbols.clone().map(|read| Edge { read, write: Vec::new(), to }).collect();
        State { edges, final_output: (counted == length).then(Vec::new), ..State::default() }
    };
    any.restricted_to(&Transducer { states: (0..=length).map(state).collect(), ..any.clone() })
}

/// Accepts every string of the symbols of `any`, and keeps the machine's states apart, so that a guide can go to each.
pub fn completed(machine: &Transducer, any: &Transducer) -> Transducer {
    let mut machine =
        machine.minimised().over(Alphabets { source: any.alphabets.source.clone(), ..Alphabets::default() });
    let sink = StateId::from_index(machine.states.len());
    machine.states.push(State::default());
    let mark = machine.alphabets.target.intern("rejected");
    let symbols = machine.alphabets.source.len();
    for state in &mut machine.states {
        let edge = |read| state.edge(read).cloned().unwrap_or(Edge { read, write: vec![mark], to: sink });
        state.edges = (0..symbols).map(Symbol::from_index).map(edge).collect();
        state.final_output.get_or_insert(vec![mark]);
    }
    machine
}
