//! Growing a machine a state at a time, from the model's answers to chosen inputs.
//!
//! A state is an input prefix, and is known by what the model goes on to write after each of some
//! suffixes. An edge leads to the state that its own prefix most resembles. The edge that fits worst,
//! weighed by its traffic, becomes the next state. This is Angluin's table with majorities in place
//! of equality, so a few wrong answers change nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::oracle::{Example, Oracle};
use crate::eval::Seen;
use crate::fst::{Edge, State, StateId, Transducer};
use crate::random::Random;
use crate::symbol::Symbol;

/// Every state is tried with every symbol, which a larger alphabet makes too dear.
const MAX_SYMBOLS: usize = 64;
/// A suffix ends at each symbol with a chance of one in so many.
const MEAN_SUFFIX: usize = 5;
/// Suffixes up to this length are tried even where they make an input longer than any in training.
const ALWAYS_TRIED: usize = 3;

#[derive(Serialize, Deserialize)]
pub struct Suffixes {
    /// Shortest first, with repeats: each has one vote.
    strings: Vec<Vec<Symbol>>,
    longest_input: usize,
    /// A net's answer to the empty input means nothing unless it was trained on that.
    has_empty_input: bool,
}

impl Suffixes {
    pub fn draw(inputs: &[Vec<Symbol>], symbols: usize, random: &mut Random) -> Self {
        let count = (1_024 / symbols.max(1)).clamp(48, 256);
        let mut strings = Vec::new();
        for input in inputs.iter().cycle().take(count) {
            let length = (0..input.len()).take_while(|_| random.below(MEAN_SUFFIX) > 0).count();
            strings.push(input[input.len() - length..].to_vec());
        }
        strings.sort_by_key(Vec::len);
        let longest_input = inputs.iter().map(Vec::len).max().unwrap_or(0);
        Self { strings, longest_input, has_empty_input: inputs.iter().any(Vec::is_empty) }
    }

    /// Nets go wrong past the lengths that they were trained on, so a long prefix gets fewer.
    fn after(&self, prefix: &[Symbol]) -> impl Iterator<Item = Vec<Symbol>> {
        let room = self.longest_input.saturating_sub(prefix.len()).max(ALWAYS_TRIED);
        self.strings.iter().take_while(move |suffix| suffix.len() <= room).map(move |suffix| [prefix, suffix].concat())
    }
}

/// What the model goes on to write after each suffix, unless that input is kept fresh or has no vote.
type Row = Vec<Option<Rest>>;
/// `None` where the model rejects, or has written something else.
type Rest = Option<Vec<Symbol>>;

#[derive(Serialize, Deserialize)]
struct Known {
    prefix: Vec<Symbol>,
    /// What has been written on the way here.
    written: Vec<Symbol>,
    row: Row,
}

#[derive(Serialize, Deserialize)]
struct Guess {
    from: StateId,
    row: Row,
    edge: Edge,
    /// The share of the row that the edge explains.
    agreement: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Probing {
    /// The share of a state's answers that may be outvoted on what it has already written.
    dissent: f64,
    states: Vec<Known>,
    guesses: Vec<Guess>,
    /// The prefix of the next state, and what is written before its last symbol.
    next: (Vec<Symbol>, Vec<Symbol>),
}

impl Probing {
    pub fn new(dissent: f64) -> Self {
        Self { dissent, states: Vec::new(), guesses: Vec::new(), next: Default::default() }
    }

    pub fn states(&self) -> usize {
        self.states.len()
    }

    /// Asks what [`Self::grow`] must know; false if the budget does not allow that.
    pub fn ask(&self, suffixes: &Suffixes, oracle: &mut Oracle, fresh: &Seen) -> bool {
        let symbols = oracle.alphabets.source.len();
        if symbols > MAX_SYMBOLS {
            return false;
        }
        let prefix = &self.next.0;
        let mut questions: Vec<_> = suffixes.after(prefix).collect();
        for read in (0..symbols).map(Symbol::from_index) {
            questions.extend(suffixes.after(&[&prefix[..], &[read]].concat()));
        }
        let is_free = fresh.lacks(&oracle.alphabets.source);
        questions.retain(|input| is_free(input));
        questions.push(prefix.clone());
        oracle.ask(questions)
    }

    /// Adds the next state, and gives the machine so far.
    pub fn grow(&mut self, suffixes: &Suffixes, oracle: &Oracle) -> Transducer {
        let row = |prefix: &[Symbol], written: &[Symbol]| -> Row {
            let rest = |input: &[Symbol]| Some(oracle.answer(input)?.strip_prefix(written)?.to_vec());
            let has_vote =
                |input: &[Symbol]| oracle.has_asked(input) && (suffixes.has_empty_input || !input.is_empty());
            suffixes.after(prefix).map(|input| has_vote(&input).then(|| rest(&input))).collect()
        };
        let (prefix, mut written) = std::mem::take(&mut self.next);
        written.extend(common_opening(&row(&prefix, &written), self.dissent));
        let new = StateId::from_index(self.states.len());
        let first_new = self.guesses.len();
        for read in (0..oracle.alphabets.source.len()).map(Symbol::from_index) {
            let row = row(&[&prefix[..], &[read]].concat(), &written);
            if row.iter().flatten().any(Option::is_some) {
                let edge = Edge { read, write: Vec::new(), to: new };
                self.guesses.push(Guess { from: new, row, edge, agreement: 0.0 });
            }
        }
        self.states.push(Known { row: row(&prefix, &written), prefix, written });

        for (place, guess) in self.guesses.iter_mut().enumerate() {
            let untried = if place < first_new { new.index() } else { 0 };
            for (to, state) in self.states.iter().enumerate().skip(untried) {
                guess.try_state(StateId::from_index(to), &state.row);
            }
        }

        let ending = |state: &Known| Some(oracle.answer(&state.prefix)?.strip_prefix(&state.written[..])?.to_vec());
        let mut states: Vec<_> =
            self.states.iter().map(|state| State { final_output: ending(state), ..State::default() }).collect();
        for guess in &self.guesses {
            states[guess.from.index()].edges.push(guess.edge.clone());
        }
        Transducer { alphabets: oracle.alphabets.clone(), initial: self.states[0].written.clone(), states }
    }

    /// Chooses the next state, given the last machine; false if every edge fits.
    pub fn choose_next(&mut self, machine: &Transducer, examples: &[Example]) -> bool {
        let symbols = machine.alphabets.source.len();
        let mut traffic = vec![0u32; machine.states.len() * symbols];
        for example in examples {
            let mut state = StateId::START;
            for &read in &example.input {
                let Some(edge) = machine.state(state).edge(read) else { break };
                traffic[state.index() * symbols + read.index()] += 1;
                state = edge.to;
            }
        }
        let prefix = |guess: &Guess| [&self.states[guess.from.index()].prefix[..], &[guess.edge.read]].concat();
        let misfit = |guess: &Guess| {
            (1.0 - guess.agreement) * f64::from(traffic[guess.from.index() * symbols + guess.edge.read.index()])
        };
        let is_open = |guess: &&Guess| {
            let prefix = prefix(guess);
            misfit(guess) > 0.0 && self.states.iter().all(|state| state.prefix != prefix)
        };
        let worst = self.guesses.iter().filter(is_open).min_by(|a, b| misfit(b).total_cmp(&misfit(a)));
        let Some(worst) = worst else { return false };
        self.next = (prefix(worst), self.states[worst.from.index()].written.clone());
        true
    }
}

impl Guess {
    /// Leads the edge to this state if, with the output that most suffixes ask for, it fits better there.
    fn try_state(&mut self, to: StateId, row: &Row) {
        let mut votes: BTreeMap<&[Symbol], usize> = BTreeMap::new();
        let mut both_reject = 0;
        let mut voters = 0;
        for answers in self.row.iter().zip(row).filter_map(|(ours, theirs)| ours.as_ref().zip(theirs.as_ref())) {
            voters += 1;
            match answers {
                (Some(whole), Some(rest)) => {
                    if let Some(write) = whole.strip_suffix(&rest[..]) {
                        *votes.entry(write).or_default() += 1;
                    }
                }
                (None, None) => both_reject += 1,
                _ => {}
            }
        }
        let Some((write, count)) = votes.into_iter().min_by_key(|&(_, count)| Reverse(count)) else { return };
        let agreement = (count + both_reject) as f64 / f64::from(voters);
        if agreement > self.agreement {
            self.edge = Edge { read: self.edge.read, write: write.to_vec(), to };
            self.agreement = agreement;
        }
    }
}

/// The longest string that the answers begin with, if at each symbol a share `dissent` may differ.
fn common_opening(row: &Row, dissent: f64) -> Vec<Symbol> {
    let mut opening = Vec::new();
    loop {
        let mut votes: BTreeMap<Option<Symbol>, usize> = BTreeMap::new();
        for rest in row.iter().flatten().flatten().filter_map(|answer| answer.strip_prefix(&opening[..])) {
            *votes.entry(rest.first().copied()).or_default() += 1;
        }
        let needed = (1.0 - dissent) * votes.values().sum::<usize>() as f64;
        match votes.into_iter().find(|&(_, count)| count as f64 >= needed) {
            Some((Some(symbol), _)) => opening.push(symbol),
            _ => return opening,
        }
    }
}
