//! A learned transducer, which may correct the inputs that it rejects.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use super::error_model::{Corrector, ErrorModel, MAX_LATTICE, Move, Prices, Uncorrected};
use super::tree::{NodeId, Tree};
use crate::codec::{self, DecodeError};
use crate::fst::{Edge, Rejection, State, Transducer};
use crate::learn::machine::{Walk, check_learned};
use crate::learn::view::Trace;
use crate::learn::{Model, NoMachine, Note, Translation};
use crate::symbol::{Alphabets, Symbol};
use crate::text::counted;

#[derive(Serialize, Deserialize)]
pub struct OstiaModel {
    pub machine: Transducer,
    error_model: Option<ErrorModel>,
}

impl OstiaModel {
    /// The red states and the edges between them. No later merge changes those, so a model taken
    /// during training is a part of the final one: it translates an input for good, or rejects it.
    pub fn new(tree: &Tree, prices: Option<Prices>) -> Self {
        let initial = tree.text(tree[NodeId::ROOT].write).to_vec();
        let mut machine = Transducer { alphabets: tree.data.alphabets.clone(), initial, states: Vec::new() };
        // The pairs that end in a state are those that enter it less those that leave.
        let mut endings = vec![0; tree.reds().len()];
        endings[0] = i64::from(tree[NodeId::ROOT].count);
        let mut uses = Vec::new();
        let mut nodes = Vec::new();
        for (from, &state) in tree.reds().iter().enumerate() {
            tree.list_edges(state, &mut nodes);
            nodes.sort_unstable_by_key(|&node| tree[node].read);
            let mut edges = Vec::with_capacity(nodes.len());
            for node in nodes.iter().map(|&node| &tree[node]) {
                endings[from] -= i64::from(node.count);
                let Some(to) = node.red else { continue };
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

impl Model for OstiaModel {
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

    /// An error model translates what the machine rejects.
    fn is_machine(&self) -> bool {
        self.error_model.is_none() || self.machine.accepts_all()
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        Ok(self.machine.clone())
    }

    /// The path through the machine, with the corrections that the error model makes.
    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let mut moves: Vec<Move> = input.iter().copied().map(Move::Read).collect();
        let mut remarks = Vec::new();
        if let Err(rejection) = self.machine.translate(input) {
            remarks.push(Note::Rejected(rejection).explain_in(&self.machine, input, &alphabets.source));
            match self.corrector().map(|mut corrector| corrector.correct(input)) {
                Some(Ok(path)) => {
                    let corrected = alphabets.source.spell(&path.input());
                    let edits = counted(path.edits(), "correction");
                    remarks.push(format!("read as `{corrected}`: {edits}, {:.1} nats in all", path.nats));
                    moves = path.moves;
                }
                Some(Err(why)) => remarks.push(why.to_string()),
                None => {}
            }
        }
        let source = &alphabets.source;
        let mut walk = Walk::start(&self.machine, target, alphabets);
        let mut unread = input.iter().copied().enumerate();
        for step in moves {
            let taken = if matches!(step, Move::Insert(_)) { None } else { unread.next() };
            let note = match step {
                Move::Read(_) => None,
                Move::Substitute(symbol) => Some(format!("read as {}", source.shown(symbol))),
                Move::Insert(symbol) => Some(format!("inserted {}", source.shown(symbol))),
                Move::Skip => Some("skipped".to_owned()),
            };
            walk.step(taken, step.symbol(), note);
        }
        Some(walk.end(remarks))
    }
}
