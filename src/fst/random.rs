//! Random machines that are exactly as large as they are said to be.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Edge, EmptyEdge, State, StateId, Transducer, limits};
use crate::fault::Fault;
use crate::random::Random;
use crate::symbol::{Alphabet, Alphabets, Symbol};

/// Part of every run's name: raise it when a seed comes to mean another machine.
const VERSION: u32 = 1;

/// In an extended Mealy machine, one state in this many has an ε-edge.
const EMPTY_STATE_ODDS: usize = 4;

/// A random machine that accepts every input. Every state can be reached, and no two that read translate alike.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RandomMachine {
    /// How many states it has.
    #[schemars(range(min = 1, max = 2_000_000))]
    pub states: usize,
    /// How many symbols it reads. They are named 0, 1, 2 and so on.
    #[schemars(range(min = 1, max = 100_000))]
    pub inputs: usize,
    /// How many symbols it writes. They are named 0, 1, 2 and so on.
    #[schemars(range(min = 1, max = 100_000))]
    pub outputs: usize,
    /// The fewest symbols that an edge writes.
    #[schemars(range(max = 1_000))]
    pub min_write: usize,
    /// The most symbols that an edge writes.
    #[schemars(range(max = 1_000))]
    pub max_write: usize,
    /// The most symbols that a state writes when the input ends there.
    #[schemars(range(max = 1_000))]
    pub max_final: usize,
    /// Makes it an extended Mealy machine: a quarter of the states write a symbol without reading one.
    pub extended: bool,
    /// Fixes the machine. Without it, each seed of a run has another.
    pub seed: Option<u64>,
}

impl Default for RandomMachine {
    fn default() -> Self {
        Self { states: 4, inputs: 2, outputs: 2, min_write: 0, max_write: 1, max_final: 0, extended: false, seed: None }
    }
}

impl RandomMachine {
    pub(super) fn check(&self) -> Result<(), Fault> {
        let Self { states, inputs, outputs, min_write, max_write, max_final, .. } = *self;
        let sizes = [("states", states), ("inputs", inputs), ("outputs", outputs)];
        if let Some((key, _)) = sizes.into_iter().find(|(_, size)| *size == 0) {
            return Err(Fault::new(format!("`{key}` must be at least 1")).under(key));
        }
        let edges = states.saturating_mul(inputs);
        let written = edges.saturating_mul(max_write).saturating_add(states.saturating_mul(max_final));
        limits::STATES.check(states).and(limits::EDGES.check(edges)).map_err(|fault| fault.under("states"))?;
        limits::EDGES.check(outputs).map_err(|fault| fault.under("outputs"))?;
        limits::WRITTEN.check(written)?;
        if min_write > max_write {
            let fault = Fault::new(format!("`min_write` is more than `max_write`, which is {max_write}"));
            return Err(fault.help("lower the one or raise the other").under("min_write"));
        }
        if self.extended && (min_write, max_write) != (0, 1) {
            let fault = Fault::new("an edge of an extended Mealy machine writes one symbol or none");
            return Err(fault.help("leave out `min_write` and `max_write`, or `extended`").under("extended"));
        }
        if states > 1 && max_final == 0 && min_write == max_write && (outputs == 1 || max_write == 0) {
            let fault = Fault::new("every edge would write the same, so no two states could differ");
            return Err(fault.help("raise `outputs` or `max_write`"));
        }
        Ok(())
    }

    /// All that decides which machine a seed gives. A later key belongs here only when it is not at its default.
    pub(super) fn identity(&self) -> String {
        let Self { states, inputs, outputs, min_write, max_write, max_final, extended, seed } = self;
        let seed = seed.map(|seed| seed.to_string()).unwrap_or_default();
        format!("random {VERSION} {states} {inputs} {outputs} {min_write} {max_write} {max_final} {extended} {seed}")
    }

    /// The machine for `seed`. The sizes must be ones that [`super::Automaton::random`] accepts.
    pub fn draw(&self, seed: u64) -> Transducer {
        let mut random = Random::new(seed, "machine");
        // However large the machine, few draws are needed: two states are alike about once in `states`² pairs.
        loop {
            let machine = self.candidate(&mut random);
            let reading = machine.states.iter().filter(|state| state.empty_edge.is_none()).count();
            if machine.minimised().states.len() == reading {
                return machine;
            }
        }
    }

    fn candidate(&self, random: &mut Random) -> Transducer {
        let states = self.targets(random).into_iter().map(|targets| self.state(targets, random)).collect();
        let numbered = |size: usize| Alphabet::from((0..size).map(|number| number.to_string()).collect::<Vec<_>>());
        let alphabets = Alphabets { source: numbered(self.inputs), target: numbered(self.outputs) };
        Transducer { alphabets, initial: Vec::new(), states }
    }

    /// Where the edges lead. Large machines drawn freely are never connected, so each state is first hung on a
    /// loose edge of the states before it; the edges still loose then lead anywhere.
    fn targets(&self, random: &mut Random) -> Vec<Targets> {
        let mut loose = Vec::new();
        let mut loose_empty = Vec::new();
        let mut states = Vec::<Targets>::new();
        let mut reading = Vec::new();
        for index in 0..self.states {
            let reads = !self.extended || loose.is_empty() || random.below(EMPTY_STATE_ODDS) > 0;
            if index > 0 {
                // An ε-edge leads only to a state that reads.
                let choice = random.below(loose.len() + if reads { loose_empty.len() } else { 0 });
                let (from, edge): (usize, usize) = match choice.checked_sub(loose.len()) {
                    None => loose.swap_remove(choice),
                    Some(choice) => (loose_empty.swap_remove(choice), 0),
                };
                states[from].to[edge] = StateId::from_index(index);
            }
            if reads {
                loose.extend((0..self.inputs).map(|edge| (index, edge)));
                reading.push(StateId::from_index(index));
            } else {
                loose_empty.push(index);
            }
            states.push(Targets { reads, to: vec![StateId::START; if reads { self.inputs } else { 1 }] });
        }
        for (from, edge) in loose {
            states[from].to[edge] = StateId::from_index(random.below(self.states));
        }
        for from in loose_empty {
            states[from].to[0] = reading[random.below(reading.len())];
        }
        states
    }

    fn state(&self, Targets { reads, to }: Targets, random: &mut Random) -> State {
        if !reads {
            let edge = EmptyEdge { write: self.output(1, 1, random), to: to[0] };
            return State { empty_edge: Some(edge), ..State::default() };
        }
        let edge = |(read, to)| Edge { read: Symbol::from_index(read), write: self.edge_output(random), to };
        let edges = to.into_iter().enumerate().map(edge).collect();
        State { edges, final_output: Some(self.output(0, self.max_final, random)), ..State::default() }
    }

    fn edge_output(&self, random: &mut Random) -> Vec<Symbol> {
        if !self.extended {
            return self.output(self.min_write, self.max_write, random);
        }
        // Writing nothing is as likely as any one symbol.
        random.below(self.outputs + 1).checked_sub(1).map(Symbol::from_index).into_iter().collect()
    }

    fn output(&self, fewest: usize, most: usize, random: &mut Random) -> Vec<Symbol> {
        let length = fewest + random.below(most - fewest + 1);
        (0..length).map(|_| Symbol::from_index(random.below(self.outputs))).collect()
    }
}

/// Where a state's edges lead: one for each symbol, or its ε-edge.
struct Targets {
    reads: bool,
    to: Vec<StateId>,
}
