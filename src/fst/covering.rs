//! A characteristic sample: inputs whose translations leave OSTIA no machine to find but this one.
//!
//! Each is an input of the *kernel*, which takes every edge by a shortest way, followed by one of a set of *endings*
//! that tell the states apart and show which edge writes what.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::equivalence::separating_input;
use super::{StateId, Transducer, limits};
use crate::fault::Fault;
use crate::symbol::Symbol;

impl Transducer {
    /// Accepted inputs, shortest first, that cover every edge and tell all states apart. Pairs cannot show what a
    /// machine rejects, so only one that accepts every input is sure to be identified from them.
    pub fn covering_inputs(&self) -> Result<Vec<Vec<Symbol>>, Fault> {
        let machine = self.minimised();
        let sample = Sample::of(&machine);
        let sample =
            sample.map_err(|fault| fault.help("draw a sample instead: { size = 10000, lengths = [1, 20] }"))?;
        let mut inputs: Vec<Vec<Symbol>> = sample.inputs().collect();
        inputs.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        inputs.dedup();
        Ok(inputs)
    }
}

struct Sample<'a> {
    machine: &'a Transducer,
    /// Each input with the state that it leads to.
    kernel: Vec<(Vec<Symbol>, StateId)>,
    kernel_symbols: usize,
    /// With every prefix of each.
    endings: BTreeSet<Vec<Symbol>>,
    ending_symbols: usize,
}

impl<'a> Sample<'a> {
    fn of(machine: &'a Transducer) -> Result<Self, Fault> {
        let kernel = vec![(Vec::new(), StateId::START)];
        let mut sample = Self { machine, kernel, kernel_symbols: 0, endings: [Vec::new()].into(), ending_symbols: 0 };
        sample.take_every_edge()?;
        sample.tell_states_apart()?;
        for state in machine.state_ids() {
            sample.show_onward(state)?;
        }
        Ok(sample)
    }

    fn inputs(&self) -> impl Iterator<Item = Vec<Symbol>> {
        self.kernel.iter().flat_map(move |(start, state)| {
            let accepted = self.endings.iter().filter(move |ending| self.output(*state, ending).is_some());
            accepted.map(move |ending| [&start[..], ending].concat())
        })
    }

    fn output(&self, state: StateId, ending: &[Symbol]) -> Option<Vec<Symbol>> {
        self.machine.run(state, ending, Vec::new()).ok()
    }

    fn check_size(&self) -> Result<(), Fault> {
        limits::COVERING_INPUTS.check(self.kernel.len() * self.endings.len())?;
        limits::COVERING_SYMBOLS
            .check(self.kernel_symbols * self.endings.len() + self.ending_symbols * self.kernel.len())
    }

    fn take_every_edge(&mut self) -> Result<(), Fault> {
        // States are numbered breadth first, so the first input to reach each is found in their order.
        let mut shortest = vec![0];
        for state in self.machine.state_ids() {
            for edge in &self.machine.state(state).edges {
                if edge.to.index() == shortest.len() {
                    shortest.push(self.kernel.len());
                }
                let input = [&self.kernel[shortest[state.index()]].0[..], &[edge.read]].concat();
                self.kernel_symbols += input.len();
                self.kernel.push((input, edge.to));
                self.check_size()?;
            }
        }
        Ok(())
    }

    fn add_ending(&mut self, ending: &[Symbol]) -> Result<(), Fault> {
        for length in 1..=ending.len() {
            if self.endings.insert(ending[..length].to_vec()) {
                self.ending_symbols += length;
                self.check_size()?;
            }
        }
        Ok(())
    }

    fn tell_states_apart(&mut self) -> Result<(), Fault> {
        let mut alike: Vec<Vec<StateId>> = vec![self.machine.state_ids().collect()];
        while let Some(&[a, b, ..]) = alike.first().map(Vec::as_slice) {
            let ending = separating_input(self.machine, [a, b]).expect("the states of a minimal machine all differ");
            self.add_ending(&ending)?;
            alike = alike.iter().flat_map(|states| self.still_alike(states, &ending)).collect();
        }
        Ok(())
    }

    /// The groups of two or more states that translate `ending` alike.
    fn still_alike(&self, states: &[StateId], ending: &[Symbol]) -> Vec<Vec<StateId>> {
        let mut outputs: Vec<_> = states.iter().map(|&state| (self.output(state, ending), state)).collect();
        outputs.sort_unstable();
        let groups = outputs.chunk_by(|a, b| a.0 == b.0).filter(|group| group.len() > 1);
        groups.map(|group| group.iter().map(|&(_, state)| state).collect()).collect()
    }

    /// Sees to it that the state's translations in the sample share no first symbol, which would be taken to belong to
    /// the edge into it.
    fn show_onward(&mut self, state: StateId) -> Result<(), Fault> {
        loop {
            let outputs = self.endings.iter().filter_map(|ending| self.output(state, ending));
            let mut firsts = outputs.map(|output| output.first().copied());
            let shared = match firsts.next() {
                None => None,
                Some(Some(first)) if firsts.all(|other| other == Some(first)) => Some(first),
                Some(_) => return Ok(()),
            };
            drop(firsts);
            let Some(ending) = self.ending_that_avoids(state, shared) else { return Ok(()) };
            self.add_ending(&ending)?;
        }
    }

    /// A shortest input accepted from `state` whose translation does not begin with `avoided`.
    fn ending_that_avoids(&self, state: StateId, avoided: Option<Symbol>) -> Option<Vec<Symbol>> {
        // `avoided` is carried along until something else has been written.
        let after = |avoided: Option<Symbol>, write: &[Symbol]| match write.first() {
            None => Some(avoided),
            Some(&first) => (Some(first) != avoided).then_some(None),
        };
        let mut queue = VecDeque::from([(state, avoided, Vec::new())]);
        let mut seen = HashSet::from([(state, avoided)]);
        while let Some((state, avoided, input)) = queue.pop_front() {
            let state = self.machine.state(state);
            if state.final_output.as_ref().is_some_and(|output| after(avoided, output).is_some()) {
                return Some(input);
            }
            for edge in &state.edges {
                if let Some(avoided) = after(avoided, &edge.write).filter(|&avoided| seen.insert((edge.to, avoided))) {
                    queue.push_back((edge.to, avoided, [&input[..], &[edge.read]].concat()));
                }
            }
        }
        None
    }
}
