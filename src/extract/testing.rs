//! Putting the exact learner's machines to the test, until one passes for as long as the budget lasts.
//!
//! Inputs like the task's seldom reach a rare state, so most tests are drawn *by state*, as in the Wp-method: the way to
//! a state drawn at random, any of its edges, a random walk from there, and a suffix that tells states apart.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::exact::{ExactLearner, Guess, Wanted};
use super::oracle::{Oracle, SYMBOLS_PER_QUERY, common_length};
use crate::eval::Seen;
use crate::fst::{Edge, StateId, Transducer};
use crate::random::Random;
use crate::symbol::{Strings, Symbol};

/// The mean lengths of a test's walk, which are equally likely.
const MEAN_WALKS: [usize; 3] = [2, 8, 24];
/// One walk in so many takes each symbol equally often, and the others are steered.
const UNSTEERED_ONE_IN: usize = 4;
/// The steps over which a machine's traffic is counted.
const TRAFFIC_STEPS: usize = 16;
/// The symbols by which a question to a Mealy machine is made longer than it must be.
const TAIL: usize = 16;
/// The most tests that are sent at once.
const MAX_BATCH: usize = 4_096;
/// So many draws in a row without a new input mean that there is none left.
const MAX_REPEATS: usize = 1_000;

/// How a step ended.
#[derive(PartialEq)]
pub enum Turn {
    More,
    /// A machine is about to be tested.
    Proposed,
    /// The budget is spent, and the machine gives every answer.
    Passed,
    OutOfQueries,
    TooLarge,
}

#[derive(Serialize, Deserialize)]
pub struct Testing {
    learner: ExactLearner,
    /// Whether the learner has relied on [`Oracle::seems_mealy`].
    assumes_mealy: bool,
    random: Random,
    /// The last that the learner gave, and whether it is still being tested.
    pub machine: Transducer,
    pub stands: bool,
    /// What had been spent when it was proposed.
    pub found_after: usize,
    /// The answered inputs that are likeliest to refute a machine: typical ones, the learner's own, and failed tests.
    suspects: Vec<Vec<Symbol>>,
    /// Inputs that take the place of half the tests, and how many of them have had their turn.
    given: Vec<Vec<Symbol>>,
    given_taken: usize,
    /// The tests that are on their way.
    sent: Vec<Vec<Symbol>>,
}

impl Testing {
    /// `typical` inputs must have been put to the oracle.
    pub fn new(oracle: &Oracle, typical: Vec<Vec<Symbol>>, seed: u64) -> Self {
        Self {
            learner: ExactLearner::new(),
            assumes_mealy: true,
            random: Random::new(seed, "tests by state"),
            machine: Transducer::rejecting_all(oracle.alphabets.clone()),
            stands: false,
            found_after: 0,
            suspects: typical,
            given: Vec::new(),
            given_taken: 0,
            sent: Vec::new(),
        }
    }

    /// Has every one of these inputs be a test, as far as the budget goes, even if it is spared.
    pub fn give(&mut self, inputs: &Strings) {
        self.given.extend(IndexSet::<_>::from_iter(inputs.iter()).into_iter().map(Vec::from));
        self.random.shuffle(&mut self.given);
    }

    /// How many of those have not been asked.
    pub fn given_left(&self, oracle: &Oracle) -> usize {
        self.given.iter().filter(|input| !oracle.has_asked(input)).count()
    }

    pub fn states(&self) -> usize {
        self.learner.live_states()
    }

    /// Every question must have been answered. No test by state is one of the `spared` inputs.
    pub fn step(&mut self, oracle: &mut Oracle, max_states: usize, spared: &Seen) -> Turn {
        if self.assumes_mealy && !oracle.seems_mealy {
            // Some answers that it took as given may be wrong. Those that were asked for are kept.
            (self.learner, self.assumes_mealy, self.stands) = (ExactLearner::new(), false, false);
            self.suspects.append(&mut self.sent);
        }
        if self.stands { self.test(oracle, spared) } else { self.learn(oracle, max_states) }
    }

    fn learn(&mut self, oracle: &mut Oracle, max_states: usize) -> Turn {
        match self.learner.step(oracle, max_states) {
            Err(Wanted(inputs)) => {
                let inputs = if oracle.seems_mealy { self.lengthened(inputs, oracle) } else { inputs };
                if !oracle.ask(inputs.clone()) {
                    return Turn::OutOfQueries;
                }
                self.suspects.extend(inputs);
            }
            Ok(Guess::Unfinished) => {}
            Ok(Guess::TooLarge) => return Turn::TooLarge,
            Ok(Guess::Machine(machine)) => {
                (self.machine, self.stands, self.found_after) = (*machine, true, oracle.spent);
                // The search goes on from where it last stopped, since the suspects before that have just passed.
                let Some(wrong) = self.suspects.iter().position(|it| !oracle.agrees(&self.machine, it)) else {
                    return Turn::Proposed;
                };
                self.suspects.rotate_left(wrong);
                self.refute(self.suspects[0].clone(), oracle);
            }
        }
        Turn::More
    }

    /// A Mealy machine's answer holds those to all its prefixes. So no prefix of another question need be asked, and
    /// each question can go on at random, to be a test as well.
    fn lengthened(&mut self, mut inputs: Vec<Vec<Symbol>>, oracle: &Oracle) -> Vec<Vec<Symbol>> {
        inputs.sort_unstable_by(|a, b| b.cmp(a));
        inputs.dedup_by(|shorter, longer| longer.starts_with(shorter));
        let walker = Walker::new(&self.machine, oracle);
        for input in &mut inputs {
            let at_no_cost = SYMBOLS_PER_QUERY - 1 - input.len() % SYMBOLS_PER_QUERY;
            walker.go_on(input, TAIL.min(at_no_cost), &mut self.random);
        }
        inputs
    }

    fn test(&mut self, oracle: &mut Oracle, spared: &Seen) -> Turn {
        let mut failed = std::mem::take(&mut self.sent);
        failed.retain(|input| !oracle.agrees(&self.machine, input));
        if let Some(shortest) = failed.iter().min_by_key(|input| input.len()).cloned() {
            self.suspects.extend(failed);
            self.refute(shortest, oracle);
            return Turn::More;
        }
        // Batches double as tests pass, so that few are wasted on a wrong machine, and a program is seldom started.
        let count = (oracle.spent - self.found_after + 1).min(MAX_BATCH);
        // Every test by state takes an edge, and the learner does not ask a Mealy machine for the empty input.
        let mut tests = Vec::from_iter((!oracle.has_asked(&[])).then(Vec::new));
        let given = self.given.iter().skip(self.given_taken).take(count / 2);
        self.given_taken += given.len();
        tests.extend(given.cloned());
        tests.extend(self.by_state(count - tests.len(), oracle, spared));
        self.sent = oracle.ask_some(tests);
        if !self.sent.is_empty() {
            return Turn::More;
        }
        oracle.shortest_against(&self.machine, |_| true).map_or(Turn::Passed, |input| {
            self.refute(input, oracle);
            Turn::More
        })
    }

    fn refute(&mut self, mut input: Vec<Symbol>, oracle: &mut Oracle) {
        if let Some((ours, theirs)) = self.machine.translate(&input).ok().zip(oracle.answer(&input))
            && oracle.seems_mealy
        {
            input.truncate(common_length(&ours, theirs) + 1);
            // If what followed was the cause, it is no Mealy machine, and another ending is likely to show that.
            let other = self.lengthened(vec![input.clone()], oracle);
            self.suspects.extend(oracle.ask_some(other));
        }
        self.learner.refute(self.machine.clone(), input);
        self.stands = false;
    }

    /// Up to `count` tests of the last machine that have not been asked, and are not `spared`.
    pub fn by_state(&mut self, count: usize, oracle: &Oracle, spared: &Seen) -> Vec<Vec<Symbol>> {
        let is_free = spared.lacks(&oracle.alphabets.source);
        let walker = Walker::new(&self.machine, oracle);
        let mut tests = IndexSet::new();
        let mut repeats = 0;
        while tests.len() < count && repeats < MAX_REPEATS {
            let random = &mut self.random;
            let mut input = self.learner.access(self.learner.any_state(random)).to_vec();
            // Steered walks shun the edges into a sink, and a state that looks like one may be behind any of them.
            input.extend((walker.symbols > 0).then(|| Symbol::from_index(random.below(walker.symbols))));
            let mean = MEAN_WALKS[random.below(MEAN_WALKS.len())];
            let length = (0..).take_while(|_| random.below(mean + 1) > 0).count();
            let reached = walker.go_on(&mut input, length, random);
            let state = reached.filter(|_| random.below(2) == 0).unwrap_or_else(|| self.learner.any_state(random));
            let suffixes = self.learner.suffixes(state);
            input.extend(suffixes.get(random.below(suffixes.len())).copied().unwrap_or_default());
            let is_new = is_free(&input) && !oracle.has_asked(&input) && tests.insert(input);
            repeats = if is_new { 0 } else { repeats + 1 };
        }
        tests.into_iter().collect()
    }
}

/// Random walks through a machine. Plain ones soon fall into a sink or go back to the start, so most are *steered*: an
/// edge is taken the more often, the less traffic its state has. They then stay among the rare states, where others hide.
struct Walker<'a> {
    machine: &'a Transducer,
    symbols: usize,
    /// For each state, the visits that it gets from plain walks, of which one sets out from each state.
    traffic: Vec<f64>,
}

impl<'a> Walker<'a> {
    fn new(machine: &'a Transducer, oracle: &Oracle) -> Self {
        let symbols = oracle.alphabets.source.len();
        let mut walks = vec![1.0; machine.states.len()];
        let mut traffic = walks.clone();
        for _ in 0..TRAFFIC_STEPS {
            let before = std::mem::replace(&mut walks, vec![0.0; traffic.len()]);
            for (state, here) in machine.states.iter().zip(before) {
                state.edges.iter().for_each(|edge| walks[edge.to.index()] += here / symbols as f64);
            }
            traffic.iter_mut().zip(&walks).for_each(|(visits, here)| *visits += here);
        }
        Self { machine, symbols, traffic }
    }

    /// Adds so many symbols to the input, and gives the state that it then leads to.
    fn go_on(&self, input: &mut Vec<Symbol>, length: usize, random: &mut Random) -> Option<StateId> {
        let next = |state: Option<StateId>, read: &Symbol| Some(self.machine.state(state?).edge(*read)?.to);
        let mut state = input.iter().fold(Some(StateId::START), next);
        let is_steered = random.below(UNSTEERED_ONE_IN) > 0;
        for _ in (0..length).filter(|_| self.symbols > 0) {
            let steered = state.filter(|_| is_steered).and_then(|state| self.steer(state, random));
            let read = steered.unwrap_or_else(|| Symbol::from_index(random.below(self.symbols)));
            input.push(read);
            state = next(state, &read);
        }
        state
    }

    fn steer(&self, state: StateId, random: &mut Random) -> Option<Symbol> {
        let edges = &self.machine.state(state).edges;
        let weight = |edge: &Edge| 1.0 / self.traffic[edge.to.index()];
        let mut left = random.fine_unit() * edges.iter().map(weight).sum::<f64>();
        let chosen = edges.iter().find(|edge| {
            left -= weight(edge);
            left <= 0.0
        });
        chosen.map(|edge| edge.read)
    }
}
