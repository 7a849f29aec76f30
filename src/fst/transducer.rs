//! One type for subsequential transducers and extended Mealy machines.

use serde::{Deserialize, Serialize};

use crate::symbol::{Alphabet, Alphabets, Symbol};

/// A state's place in [`Transducer::states`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StateId(pub u32);

impl StateId {
    pub const START: Self = Self(0);

    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A deterministic transducer. It starts in state 0, which always exists, and has no ε-cycle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transducer {
    pub alphabets: Alphabets,
    /// Written before anything is read.
    pub initial: Vec<Symbol>,
    pub states: Vec<State>,
}

/// Has either an ε-edge alone, or reading edges and perhaps a final output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// What its author called it; a learned state has no name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Sorted by the symbol read, one for each at most.
    pub edges: Vec<Edge>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub empty_edge: Option<EmptyEdge>,
    /// Written if the input ends here. `None` rejects it, which is not the same as writing nothing.
    pub final_output: Option<Vec<Symbol>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub read: Symbol,
    pub write: Vec<Symbol>,
    pub to: StateId,
}

/// An edge that reads nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmptyEdge {
    pub write: Vec<Symbol>,
    pub to: StateId,
}

/// Why an input has no translation. A position counts the input's symbols from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rejection {
    UnknownSymbol {
        position: usize,
    },
    NoEdge {
        position: usize,
        state: StateId,
    },
    NotFinal {
        state: StateId,
    },
    /// The model is a list of translations, and this input is not among them.
    Unlisted,
    /// The machine rejects it, and its error model gives up on inputs that are longer than this.
    TooLongToCorrect {
        longest: usize,
    },
    TooLong {
        limit: usize,
    },
}

impl Rejection {
    /// `name` says what a state is called.
    pub fn explain(self, input: &[Symbol], alphabet: &Alphabet, name: impl Fn(StateId) -> String) -> String {
        let symbol = |position: usize| {
            let name = input.get(position).map(|&symbol| alphabet.shown(symbol)).unwrap_or_default();
            format!("`{name}` (symbol {})", position + 1)
        };
        match self {
            Self::UnknownSymbol { position } => format!("{} is not in the model's alphabet", symbol(position)),
            Self::NoEdge { position, state } => format!("state {} has no edge on {}", name(state), symbol(position)),
            Self::NotFinal { state } => format!("the input ends in state {}, which is not final", name(state)),
            Self::TooLongToCorrect { longest } => {
                format!("for a machine of this size, the error model gives up past its limit of {longest} symbols")
            }
            Self::TooLong { limit } => format!("it has {} symbols, and the model takes {limit}", input.len()),
            Self::Unlisted => "the file of predictions has no line for it".to_owned(),
        }
    }
}

impl State {
    pub fn edge(&self, read: Symbol) -> Option<&Edge> {
        self.edges.binary_search_by_key(&read, |edge| edge.read).ok().map(|place| &self.edges[place])
    }

    /// Edges of both kinds: what each reads, what it writes and where it leads.
    pub fn steps(&self) -> impl Iterator<Item = (Option<Symbol>, &[Symbol], StateId)> {
        let empty = self.empty_edge.iter().map(|edge| (None, &edge.write[..], edge.to));
        empty.chain(self.edges.iter().map(|edge| (Some(edge.read), &edge.write[..], edge.to)))
    }
}

impl Transducer {
    /// The machine that accepts every string of these symbols, and writes nothing.
    pub fn accepting_all(source: Alphabet) -> Self {
        let edge = |read| Edge { read: Symbol::from_index(read), write: Vec::new(), to: StateId::START };
        let state =
            State { edges: (0..source.len()).map(edge).collect(), final_output: Some(Vec::new()), ..State::default() };
        Self { alphabets: Alphabets { source, target: Alphabet::default() }, initial: Vec::new(), states: vec![state] }
    }

    pub fn rejecting_all(alphabets: Alphabets) -> Self {
        Self { alphabets, initial: Vec::new(), states: vec![State::default()] }
    }

    /// As it is written to a file, where a feature is a symbol in brackets.
    pub fn with_features_shown(mut self) -> Self {
        self.alphabets.source = self.alphabets.source.with_features_shown();
        self
    }

    pub fn state(&self, id: StateId) -> &State {
        &self.states[id.index()]
    }

    pub fn state_ids(&self) -> impl Iterator<Item = StateId> + use<> {
        (0..self.states.len()).map(StateId::from_index)
    }

    /// The state's own name, or else its number.
    pub fn state_name(&self, id: StateId) -> String {
        self.state(id).name.clone().unwrap_or_else(|| id.0.to_string())
    }

    /// As [`Self::state_name`], but where symbols are numbers a state without a name is a letter: A to Z, then AA.
    pub fn state_label(&self, id: StateId) -> String {
        let Alphabets { source, target } = &self.alphabets;
        let has_numbers = source.names().iter().chain(target.names()).any(|name| name.parse::<u32>().is_ok());
        if self.state(id).name.is_some() || !has_numbers {
            return self.state_name(id);
        }
        let mut letters = String::new();
        let mut rest = id.index() + 1;
        while rest > 0 {
            letters.insert(0, char::from(b'A' + ((rest - 1) % 26) as u8));
            rest = (rest - 1) / 26;
        }
        letters
    }

    pub fn edge_count(&self) -> usize {
        self.states.iter().map(|state| state.edges.len() + usize::from(state.empty_edge.is_some())).sum()
    }

    /// Follows ε-edges, writing as they do, until a reading state.
    pub fn settle(&self, mut state: StateId, output: &mut Vec<Symbol>) -> StateId {
        while let Some(edge) = &self.state(state).empty_edge {
            output.extend(&edge.write);
            state = edge.to;
        }
        state
    }

    pub fn translate(&self, input: &[Symbol]) -> Result<Vec<Symbol>, Rejection> {
        let mut output = Vec::with_capacity(self.initial.len() + 2 * input.len());
        output.extend(&self.initial);
        self.run(StateId::START, input, output)
    }

    /// Goes on from `state`, with `output` written so far, to the end of `input`.
    pub fn run(&self, state: StateId, input: &[Symbol], mut output: Vec<Symbol>) -> Result<Vec<Symbol>, Rejection> {
        let mut state = self.settle(state, &mut output);
        for (position, &symbol) in input.iter().enumerate() {
            let Some(edge) = self.state(state).edge(symbol) else {
                // An unknown symbol anywhere is the more useful thing to hear about.
                let unknown = input.iter().position(|symbol| symbol.index() >= self.alphabets.source.len());
                return Err(unknown
                    .map_or(Rejection::NoEdge { position, state }, |position| Rejection::UnknownSymbol { position }));
            };
            output.extend(&edge.write);
            state = self.settle(edge.to, &mut output);
        }
        output.extend(self.state(state).final_output.as_ref().ok_or(Rejection::NotFinal { state })?);
        Ok(output)
    }

    /// The same machine with its symbols numbered as in `alphabets`, which gain the ones they lack.
    pub fn over(mut self, mut alphabets: Alphabets) -> Self {
        let renumbering = |old: &Alphabet, new: &mut Alphabet| -> Vec<Symbol> {
            old.names().iter().map(|name| new.intern(name)).collect()
        };
        let source = renumbering(&self.alphabets.source, &mut alphabets.source);
        let target = renumbering(&self.alphabets.target, &mut alphabets.target);
        let renumber = |output: &mut Vec<Symbol>| output.iter_mut().for_each(|symbol| *symbol = target[symbol.index()]);
        renumber(&mut self.initial);
        for state in &mut self.states {
            for edge in &mut state.edges {
                edge.read = source[edge.read.index()];
                renumber(&mut edge.write);
            }
            state.edges.sort_unstable_by_key(|edge| edge.read);
            state.empty_edge.iter_mut().map(|edge| &mut edge.write).chain(&mut state.final_output).for_each(renumber);
        }
        Self { alphabets, ..self }
    }
}

/// The wildcards of foma and HFST, for any symbol that the machine does not name. On the output side, the first
/// is the symbol that was read.
pub const IDENTITY: &str = "@_IDENTITY_SYMBOL_@";
pub const UNKNOWN: &str = "@_UNKNOWN_SYMBOL_@";

impl Transducer {
    /// Like [`Self::translate`], but a foreign symbol takes a wildcard's edge. `alphabets` extends the
    /// machine's own, and gains the symbols that are copied.
    pub fn translate_any(&self, input: &[Symbol], alphabets: &mut Alphabets) -> Result<Vec<Symbol>, Rejection> {
        let own = &self.alphabets;
        let wildcards = [IDENTITY, UNKNOWN].map(|name| own.source.get(name));
        if wildcards == [None; 2] {
            return self.translate(input);
        }
        let identity = own.target.get(IDENTITY);
        let mut read = input.to_vec();
        let mut copied = Vec::new();
        let mut state = StateId::START;
        for symbol in &mut read {
            let here = self.state(self.settle(state, &mut Vec::new()));
            let name = alphabets.source.name(*symbol);
            if own.source.get(name).is_none() && own.target.get(name).is_none() {
                *symbol =
                    wildcards.into_iter().flatten().find(|&wildcard| here.edge(wildcard).is_some()).unwrap_or(*symbol);
            }
            let Some(edge) = here.edge(*symbol) else { break };
            for _ in edge.write.iter().filter(|&&written| Some(written) == identity) {
                copied.push(alphabets.target.intern(name));
            }
            state = edge.to;
        }
        let mut output = self.translate(&read)?;
        for (written, copy) in output.iter_mut().filter(|written| Some(**written) == identity).zip(copied) {
            *written = copy;
        }
        Ok(output)
    }
}
