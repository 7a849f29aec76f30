//! A transducer as a model.

use super::labels::Term;
use super::model::{Model, NoMachine, Note, Translation};
use super::trace::{Row, Unwritten};
use super::view::{Cell, Trace};
use crate::codec::{self, DecodeError};
use crate::fst::{State, StateId, Transducer};
use crate::symbol::{Alphabets, Symbol};
use crate::text::thousands;

const READ: Term = Term("read", "The next symbol of the source.");
const WRITE: Term =
    Term("write", "What the edge for it writes. A machine may wait, and then write several symbols at once.");
const STATE: Term = Term("state", "Where that edge leads.");
const NOTE: Term = Term("note", "What went wrong, or how the input was corrected.");

impl Model for Transducer {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], _alphabets: &mut Alphabets) -> Vec<Translation> {
        inputs.iter().map(|input| Transducer::translate(self, input).into()).collect()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let finals = self.states.iter().filter(|state| state.final_output.is_some()).count();
        vec![
            ("states", thousands(self.states.len())),
            ("edges", thousands(self.edge_count())),
            ("final states", thousands(finals)),
        ]
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        Ok(self.clone())
    }

    fn is_machine(&self) -> bool {
        true
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        let mut walk = Walk::start(self, target, alphabets);
        for (position, &symbol) in input.iter().enumerate() {
            walk.step(Some((position, symbol)), Some(symbol), None);
        }
        let rejection = Transducer::translate(self, input).err();
        Some(
            walk.end(Vec::from_iter(
                rejection.map(|why| Note::Rejected(why).explain_in(self, input, &alphabets.source)),
            )),
        )
    }
}

/// The model of a learner that has learned nothing yet.
pub fn rejecting_all(alphabets: &Alphabets) -> Box<dyn Model> {
    Box::new(Transducer::rejecting_all(alphabets.clone()))
}

/// Refuses a stored machine that no learner could have made.
pub fn check_learned(machine: &Transducer) -> Result<(), DecodeError> {
    let count = machine.states.len();
    let closed = |state: &State| state.empty_edge.is_none() && state.edges.iter().all(|edge| edge.to.index() < count);
    if count == 0 || !machine.states.iter().all(closed) {
        return Err(DecodeError::invalid("the transducer's parts do not fit together"));
    }
    Ok(())
}

/// One input's path through a machine, as a table. The rows that are marked are those with a note:
/// the step that rejects, and the first that writes something other than the target.
pub struct Walk<'a> {
    machine: &'a Transducer,
    alphabets: &'a Alphabets,
    state: StateId,
    is_stuck: bool,
    unwritten: Unwritten<'a>,
    rows: Vec<Row>,
}

impl<'a> Walk<'a> {
    pub fn start(machine: &'a Transducer, target: Option<&'a [Symbol]>, alphabets: &'a Alphabets) -> Self {
        let mut walk = Self {
            machine,
            alphabets,
            state: StateId::START,
            is_stuck: false,
            unwritten: Unwritten(target),
            rows: Vec::new(),
        };
        let written = walk.enter(StateId::START, &machine.initial);
        walk.row("(start)".to_owned(), None, &written, None);
        walk
    }

    /// Takes a symbol from its place in the input, and follows the edge on a symbol. A correction
    /// does only one of the two, or does them with different symbols.
    pub fn step(&mut self, taken: Option<(usize, Symbol)>, followed: Option<Symbol>, note: Option<String>) {
        if self.is_stuck {
            return;
        }
        let position = taken.map(|(position, _)| position);
        let read = taken.map(|(_, symbol)| self.alphabets.source.shown(symbol)).unwrap_or_default();
        match followed.map(|symbol| self.machine.state(self.state).edge(symbol)) {
            None => self.row(read, position, &[], note),
            Some(None) => {
                self.row(read, position, &[], Some("no edge".to_owned()));
                self.is_stuck = true;
            }
            Some(Some(edge)) => {
                let written = self.enter(edge.to, &edge.write);
                self.row(read, position, &written, note);
            }
        }
    }

    pub fn end(mut self, remarks: Vec<String>) -> Trace {
        if !self.is_stuck {
            let output = self.machine.state(self.state).final_output.as_deref();
            let mut after = self.unwritten;
            let note = match output {
                None => Some("not final"),
                Some(output) => (!after.leaves(output) && after.remains()).then_some("ends too soon"),
            };
            self.row("(end)".to_owned(), None, output.unwrap_or_default(), note.map(str::to_owned));
        }
        Trace::new(self.rows, remarks)
    }

    /// Gives `write` with what the ε-edges from the state add to it.
    fn enter(&mut self, state: StateId, write: &[Symbol]) -> Vec<Symbol> {
        let mut written = write.to_vec();
        self.state = self.machine.settle(state, &mut written);
        written
    }

    fn row(&mut self, read: String, position: Option<usize>, write: &[Symbol], note: Option<String>) {
        let leaves = self.unwritten.leaves(write);
        let note = note.or_else(|| leaves.then(|| "leaves the target".to_owned()));
        let mut row = Row::default();
        row.step.position = position;
        row.step.state = Some(self.state);
        row.step.marked = note.is_some();
        row.text(READ, read);
        row.text(WRITE, self.alphabets.target.spell(write));
        row.cell(STATE, Cell::State(self.state));
        row.text(NOTE, note.unwrap_or_default());
        self.rows.push(row);
    }
}
