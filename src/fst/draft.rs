//! A machine as somebody wrote it down, and the checks that make it a [`Transducer`].

use super::{Edge, EmptyEdge, State, StateId, Transducer, limits};
use crate::fault::Fault;
use crate::symbol::{Alphabet, Alphabets, Symbol};
use crate::text::printable;

/// States and edges in any order, not yet known to be deterministic.
#[derive(Default)]
pub struct Draft {
    pub alphabets: Alphabets,
    pub initial: Vec<Symbol>,
    pub edges: Vec<DraftEdge>,
    /// One for each state.
    pub final_outputs: Vec<Option<Vec<Symbol>>>,
    names: Alphabet,
    written: usize,
}

pub struct DraftEdge {
    pub from: StateId,
    pub read: Option<Symbol>,
    pub write: Vec<Symbol>,
    pub to: StateId,
    /// Where it was written: a line of a file, or an index in a list.
    pub place: usize,
}

/// A fault, with the places of the edges or lines to blame, the worst last.
pub struct PlacedFault {
    pub fault: Box<Fault>,
    pub places: Vec<usize>,
}

impl From<Fault> for PlacedFault {
    fn from(fault: Fault) -> Self {
        Self::at([], fault)
    }
}

impl PlacedFault {
    pub fn at(places: impl Into<Vec<usize>>, fault: Fault) -> Self {
        Self { fault: Box::new(fault), places: places.into() }
    }
}

impl Draft {
    /// The state of this name, which is new if there was none.
    pub fn state(&mut self, name: &str) -> StateId {
        let state = StateId(self.names.intern(name).0);
        self.final_outputs.resize(self.names.len(), None);
        state
    }

    pub fn find_state(&self, name: &str) -> Option<StateId> {
        self.names.get(name).map(|symbol| StateId(symbol.0))
    }

    pub fn state_names(&self) -> &[String] {
        self.names.names()
    }

    pub fn output<S: AsRef<str>>(&mut self, names: impl IntoIterator<Item = S>) -> Vec<Symbol> {
        names.into_iter().map(|name| self.alphabets.target.intern(name.as_ref())).collect()
    }

    pub fn add_edge(&mut self, edge: DraftEdge) -> Result<(), PlacedFault> {
        limits::STATES.check(self.names.len())?;
        limits::EDGES.check(self.edges.len() + 1)?;
        self.written += edge.write.len();
        limits::WRITTEN.check(self.written)?;
        self.edges.push(edge);
        Ok(())
    }

    /// Lets the input end, with nothing more written, in every state that has no ε-edge.
    pub fn make_reading_states_final(&mut self) {
        self.final_outputs.fill(Some(Vec::new()));
        for edge in self.edges.iter().filter(|edge| edge.read.is_none()) {
            self.final_outputs[edge.from.index()] = None;
        }
    }

    /// Sorts the edges by state and symbol, and keeps one of those that are written twice.
    pub fn sort_edges(&mut self) {
        self.edges.sort_by_key(|edge| (edge.from, edge.read));
        self.edges.dedup_by(|a, b| (a.from, a.read, &a.write, a.to) == (b.from, b.read, &b.write, b.to));
    }

    /// The machine, with its alphabets in the order of their names, so that the order in which edges were written
    /// makes no difference to the pairs drawn from it.
    pub fn finish(mut self, start: StateId) -> Result<Transducer, PlacedFault> {
        limits::STATES.check(self.names.len())?;
        self.sort_edges();
        self.check_determinism()?;
        self.check_empty_chains()?;
        let moved = |state: StateId| match state {
            _ if state == start => StateId::START,
            _ => StateId(state.0 + u32::from(state < start)),
        };
        let named = self.names.names().iter().zip(self.final_outputs);
        let mut states: Vec<State> = named
            .map(|(name, final_output)| State { name: Some(name.clone()), final_output, ..State::default() })
            .collect();
        for DraftEdge { from, read, write, to, .. } in self.edges {
            let state = &mut states[from.index()];
            let to = moved(to);
            match read {
                Some(read) => state.edges.push(Edge { read, write, to }),
                None => state.empty_edge = Some(EmptyEdge { write, to }),
            }
        }
        states[..=start.index()].rotate_right(1);
        let sorted = Alphabets { source: sorted(&self.alphabets.source), target: sorted(&self.alphabets.target) };
        Ok(Transducer { alphabets: self.alphabets, initial: self.initial, states }.over(sorted))
    }

    fn shown(&self, state: StateId) -> String {
        printable(&self.state_names()[state.index()]).into_owned()
    }

    fn check_determinism(&self) -> Result<(), PlacedFault> {
        const ALONE: &str = "a state with an ε-edge has no other edge and is not final; move the ε-edge to a new state";
        let refuse = |state, places: &[usize], has: &str, help: &str| {
            let message = format!("the machine is not deterministic: state `{}` has {has}", self.shown(state));
            Err(PlacedFault::at(places, Fault::new(message).help(help)))
        };
        for [a, b] in self.edges.array_windows().filter(|[a, b]| a.from == b.from) {
            let places = [a.place.min(b.place), a.place.max(b.place)];
            match (a.read, b.read) {
                (None, None) => return refuse(a.from, &places, "two ε-edges", "keep one of them"),
                (None, Some(_)) => return refuse(a.from, &places, "both an ε-edge and an edge that reads", ALONE),
                (Some(first), Some(second)) if first == second => {
                    let has = format!("two edges that read `{}`", printable(self.alphabets.source.name(first)));
                    return refuse(a.from, &places, &has, "keep one of them");
                }
                _ => {}
            }
        }
        let leaves_final = |edge: &&DraftEdge| edge.read.is_none() && self.final_outputs[edge.from.index()].is_some();
        match self.edges.iter().find(leaves_final) {
            Some(edge) => refuse(edge.from, &[edge.place], "an ε-edge, and is final too", ALONE),
            None => Ok(()),
        }
    }

    /// Refuses ε-cycles, and chains of ε-edges that would cost too much to fold.
    fn check_empty_chains(&self) -> Result<(), PlacedFault> {
        let mut empty_edges = vec![None; self.names.len()];
        for edge in self.edges.iter().filter(|edge| edge.read.is_none()) {
            empty_edges[edge.from.index()] = Some(edge);
        }
        // What lies between each state and the next reading state; `None` while the walk has not got there.
        let mut chain_size = vec![Some(0); self.names.len()];
        for mut state in 0..empty_edges.len() {
            let mut walked = Vec::new();
            while let Some(edge) = empty_edges[state].take() {
                chain_size[state] = None;
                walked.push(edge);
                state = edge.to.index();
            }
            for edge in walked.into_iter().rev() {
                let Some(rest) = chain_size[edge.to.index()] else {
                    let message = format!("the machine has an ε-cycle through state `{}`", self.shown(edge.to));
                    let help = "it would go round for ever; let one edge of the cycle read a symbol";
                    return Err(PlacedFault::at([edge.place], Fault::new(message).help(help)));
                };
                chain_size[edge.from.index()] = Some(rest + edge.write.len().max(1));
            }
        }
        let reading = self.edges.iter().filter(|edge| edge.read.is_some());
        let written = reading.map(|edge| edge.write.len() + chain_size[edge.to.index()].unwrap_or_default());
        Ok(limits::WRITTEN.check(written.sum())?)
    }
}

fn sorted(alphabet: &Alphabet) -> Alphabet {
    let mut names = alphabet.names().to_vec();
    names.sort();
    names.into()
}
