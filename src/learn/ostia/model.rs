//! A learned transducer.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use super::correction::{Corrector, MAX_LATTICE, Uncorrected};
use super::error_model::{ErrorModel, Prices};
use super::trace;
use super::tree::{NodeId, Tree};
use crate::codec::{self, DecodeError};
use crate::fst::{Edge, Rejection, State, Transducer};
use crate::learn::machine::check_learned;
use crate::learn::view::Trace;
use crate::learn::{Model, NoMachine, Note, Translation};
use crate::symbol::{Alphabets, Symbol};

#[derive(Serialize, Deserialize)]
pub struct Learned {
    pub machine: Transducer,
    error_model: Option<ErrorModel>,
}

impl Learned {
    /// The kept states and the edges between them. No later merge changes those, so a model taken
    /// during training is a part of the final one: it translates an input for good, or rejects it.
    pub fn new(alphabets: &Alphabets, tree: Option<&Tree>, prices: Option<Prices>) -> Self {
        let mut machine = Transducer { alphabets: alphabets.clone(), initial: Vec::new(), states: Vec::new() };
        let Some(tree) = tree else {
            machine.states.push(State::default());
            return Self { machine, error_model: None };
        };
        machine.initial = tree.text(tree[NodeId::ROOT].write).to_vec();
        // The pairs that end in a state are those that enter it less those that leave.
        let mut endings = vec![0; tree.kept().len()];
        endings[0] = i64::from(tree[NodeId::ROOT].count);
        let mut uses = Vec::new();
        let mut nodes = Vec::new();
        for (from, &state) in tree.kept().iter().enumerate() {
            tree.list_edges(state, &mut nodes);
            nodes.sort_unstable_by_key(|&node| tree[node].read);
            let mut edges = Vec::with_capacity(nodes.len());
            for node in nodes.iter().map(|&node| &tree[node]) {
                endings[from] -= i64::from(node.count);
                let Some(to) = node.kept else { continue };
                endings[to.index()] += i64::from(node.count);
                uses.push(node.count);
                edges.push(Edge { read: node.read, write: tree.text(node.write).to_vec(), to });
            }
            let final_output = tree[state].final_output.map(|output| tree.text(output).to_vec());
            machine.states.push(State { edges, final_output, ..State::default() });
        }
        let endings = endings.into_iter().map(|count| count as u32).collect();
        Self { machine, error_model: prices.map(|prices| ErrorModel::new(prices, uses, endings)) }
    }

    pub fn load(saved: &[u8]) -> Result<Self, DecodeError> {
        let learned: Self = codec::decode(saved)?;
        check_learned(&learned.machine)?;
        if learned.error_model.as_ref().is_some_and(|model| !model.fits(&learned.machine)) {
            return Err(DecodeError::invalid("the error model does not fit the transducer"));
        }
        Ok(learned)
    }

    pub fn corrector(&self) -> Option<Corrector<'_>> {
        self.error_model.as_ref().map(|model| Corrector::new(model.costs(&self.machine)))
    }
}

impl Model for Learned {
    fn alphabets(&self) -> &Alphabets {
        &self.machine.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _alphabets: &mut Alphabets) -> Vec<Translation> {
        let mut corrector = LazyCell::new(|| self.corrector());
        let translate = |input: &&[Symbol]| {
            let plain = self.machine.translate(input);
            if plain.is_ok() {
                return plain.into();
            }
            match corrector.as_mut().map(|corrector| corrector.correct(input)) {
                Some(Ok(path)) => match self.machine.translate(&path.input()) {
                    Ok(output) => Translation { output, note: Some(Note::Corrected { edits: path.edits() }) },
                    Err(_) => plain.into(),
                },
                Some(Err(Uncorrected::TooLong)) => {
                    let longest = (MAX_LATTICE / self.machine.states.len()).saturating_sub(1);
                    Err(Rejection::TooLongToCorrect { longest }).into()
                }
                Some(Err(Uncorrected::NothingAccepted)) | None => plain.into(),
            }
        };
        inputs.iter().map(translate).collect()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = self.machine.facts();
        facts.push(("error model", if self.error_model.is_some() { "yes" } else { "no" }.to_owned()));
        facts
    }

    fn is_machine(&self) -> bool {
        true
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        Ok(self.machine.clone())
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        Some(trace::trace(&self.machine, self.corrector(), input, target, alphabets))
    }
}
