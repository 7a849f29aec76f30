//! The inputs that an automaton accepts: counted, listed, and drawn at random.

use foldhash::HashSet;

use super::corpus::Corpus;
use super::limits::{MAX_COUNTING_WORK, at_most};
use crate::fault::Fault;
use crate::fst::{StateId, Transducer};
use crate::random::Random;
use crate::symbol::Symbol;

/// Counts stop here: far more than can be drawn, and small enough to add up without overflow.
const PLENTY: usize = 1 << 40;

pub struct Language<'a> {
    machine: &'a Transducer,
    start: usize,
    /// Each state's reading edges, to where the ε-edges after them lead.
    edges: Vec<Vec<(Symbol, usize)>>,
    /// For each length and state, how many inputs of that length are accepted from there.
    accepted: Vec<Vec<usize>>,
}

impl<'a> Language<'a> {
    pub fn new(machine: &'a Transducer, longest: usize) -> Result<Self, Fault> {
        let work = (machine.states.len() + machine.edge_count()).saturating_mul(longest);
        at_most(work, MAX_COUNTING_WORK, "for an automaton's states and edges times its longest input")
            .map_err(|fault| fault.help("ask for shorter `lengths`"))?;
        let settled = |state| machine.settle(state, &mut Vec::new()).index();
        let states = machine.states.iter();
        let edges: Vec<Vec<_>> = states
            .clone()
            .map(|state| state.edges.iter().map(|edge| (edge.read, settled(edge.to))).collect())
            .collect();
        let mut accepted: Vec<Vec<_>> = vec![states.map(|state| usize::from(state.final_output.is_some())).collect()];
        for shorter in 0..longest {
            let through = |edges: &Vec<(Symbol, usize)>| edges.iter().map(|&(_, to)| accepted[shorter][to]).sum();
            let row = edges.iter().map(|edges| PLENTY.min(through(edges))).collect();
            accepted.push(row);
        }
        Ok(Self { machine, start: settled(StateId::START), edges, accepted })
    }

    fn of_length(&self, length: usize) -> usize {
        self.accepted[length][self.start]
    }

    /// How many inputs have these lengths; exact below 2⁴⁰.
    pub fn count(&self, [shortest, longest]: [usize; 2]) -> usize {
        (shortest..=longest).map(|length| self.of_length(length)).sum()
    }

    /// How many symbols those inputs have together.
    pub fn symbols(&self, [shortest, longest]: [usize; 2]) -> usize {
        (shortest..=longest).map(|length| length * self.of_length(length)).fold(0, usize::saturating_add)
    }

    /// Every input of these lengths, shortest first.
    pub fn every(&self, [shortest, longest]: [usize; 2]) -> Result<Corpus, Fault> {
        let ranks = (shortest..=longest).flat_map(|length| (0..self.of_length(length)).map(move |rank| (length, rank)));
        translations(self.machine, ranks.map(|(length, rank)| self.ranked(length, rank)))
    }

    /// The edge that the input of this rank takes, and its rank among those that take it.
    fn step(&self, state: usize, left: usize, mut rank: usize) -> (Symbol, usize, usize) {
        for &(symbol, to) in &self.edges[state] {
            match rank.checked_sub(self.accepted[left][to]) {
                Some(rest) => rank = rest,
                None => return (symbol, to, rank),
            }
        }
        unreachable!("a rank is below the number of inputs accepted from its state")
    }

    fn ranked(&self, length: usize, rank: usize) -> Vec<Symbol> {
        let mut input = Vec::with_capacity(length);
        self.finish(&mut input, self.start, length, rank);
        input
    }

    fn finish(&self, input: &mut Vec<Symbol>, mut state: usize, length: usize, mut rank: usize) {
        for left in (0..length).rev() {
            let symbol;
            (symbol, state, rank) = self.step(state, left, rank);
            input.push(symbol);
        }
    }

    /// Any of the inputs of this length. Where they are too many to rank, it goes edge by edge.
    fn any(&self, mut length: usize, random: &mut Random) -> Vec<Symbol> {
        let mut input = Vec::with_capacity(length);
        let mut state = self.start;
        while self.accepted[length][state] == PLENTY {
            length -= 1;
            let total = self.edges[state].iter().map(|&(_, to)| self.accepted[length][to]).sum();
            let symbol;
            (symbol, state, _) = self.step(state, length, random.below(total));
            input.push(symbol);
        }
        self.finish(&mut input, state, length, random.below(self.accepted[length][state]));
        input
    }
}

/// Draws inputs that it has not drawn before: first a length, then one of its inputs.
pub struct Sampler<'a> {
    language: &'a Language<'a>,
    random: Random,
    seen: HashSet<Vec<Symbol>>,
    /// How many inputs of each length are still to be had.
    left: Vec<usize>,
}

impl<'a> Sampler<'a> {
    pub fn new(language: &'a Language<'a>, seed: u64) -> Self {
        let left = (0..language.accepted.len()).map(|length| language.of_length(length)).collect();
        Self { language, random: Random::new(seed, "task: inputs"), seen: HashSet::default(), left }
    }

    /// No input of these lengths will be drawn.
    pub fn avoid_lengths(&mut self, [shortest, longest]: [usize; 2]) {
        self.left[shortest..=longest].fill(0);
    }

    /// None of these pairs' inputs will be drawn. They may have an alphabet of their own.
    pub fn avoid(&mut self, corpus: &Corpus) {
        let machine = self.language.machine;
        for input in corpus.pairs.sources().iter() {
            if let Some(input) = machine.alphabets.source.respell(input, &corpus.alphabets.source)
                && let Some(left) = self.left.get_mut(input.len())
                && machine.translate(&input).is_ok()
                && self.seen.insert(input)
            {
                *left -= 1;
            }
        }
    }

    /// Fewer than `size` only if these lengths have no more.
    pub fn draw(&mut self, size: usize, [shortest, longest]: [usize; 2]) -> Result<Corpus, Fault> {
        let mut lengths: Vec<usize> = (shortest..=longest).filter(|&length| self.left[length] > 0).collect();
        let machine = self.language.machine;
        self.seen.reserve(size);
        translations(machine, std::iter::from_fn(|| self.next(&mut lengths)).take(size))
    }

    fn next(&mut self, lengths: &mut Vec<usize>) -> Option<Vec<Symbol>> {
        let place = self.random.below(lengths.len());
        let length = *lengths.get(place)?;
        self.left[length] -= 1;
        if self.left[length] == 0 {
            lengths.remove(place);
        }
        loop {
            let input = self.language.any(length, &mut self.random);
            if self.seen.insert(input.clone()) {
                return Some(input);
            }
        }
    }
}

pub fn covering(machine: &Transducer) -> Result<Corpus, Fault> {
    translations(machine, machine.covering_inputs().map_err(|fault| fault.under("covering"))?)
}

/// The accepted ones of these inputs, with their outputs.
fn translations<I: AsRef<[Symbol]>>(
    machine: &Transducer,
    inputs: impl IntoIterator<Item = I>,
) -> Result<Corpus, Fault> {
    let mut corpus = Corpus::over(machine.alphabets.clone());
    for input in inputs {
        if let Ok(output) = machine.translate(input.as_ref()) {
            corpus.push(input.as_ref(), &output)?;
        }
    }
    Ok(corpus)
}
