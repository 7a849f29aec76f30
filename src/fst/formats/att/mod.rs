//! AT&T text, as OpenFst, foma and HFST use it: a line for each arc and for each final state.
//!
//! An arc writes one symbol at most, and a final state none. Longer outputs, the initial output and final outputs are
//! chains of ε-arcs.

mod label;
mod read;

pub use label::{REMOVE_FLAGS, is_flag};
pub use read::{Arc, Row, read, read_openfst};

use self::label::EPSILON;
use super::dialect::Dialect;
use crate::fst::{Transducer, WeightedTransducer};
use crate::symbol::{Alphabet, Alphabets, Symbol};

/// The machine as AT&T text, with its symbols by name and 0 as its start.
pub fn write_att(machine: &Transducer) -> String {
    let text = Writer::text(machine, machine.initial.len());
    // An arc that spells out ε shows a reader that 0 and 0.5 are symbols, where nothing else would.
    let misread = !text.contains(EPSILON) && read(&text, Dialect::default()).is_ok_and(|it| !it.warnings.is_empty());
    if misread { Writer::text(machine, 1) } else { text }
}

/// The same with tropical weights: an arc's cost stands on the first of its chain.
pub fn write_wfst(machine: &WeightedTransducer) -> String {
    let inputs = labels(&machine.alphabets.source);
    let mut writer =
        Writer { text: String::new(), outputs: labels(&machine.alphabets.target), unused: machine.end as usize + 1 };
    for arc in &machine.arcs {
        let link = arc.link.map(|link| &machine.links[link as usize]);
        let input = link.and_then(|link| link.read).map_or(EPSILON, |read| &inputs[read.index()]);
        let write = link.map_or(&[][..], |link| &link.write);
        writer.weighted_chain(arc.from as usize, input, write, arc.to as usize, Some(arc.cost));
    }
    writer.text + &format!("{}\n", machine.end)
}

fn labels(alphabet: &Alphabet) -> Vec<String> {
    alphabet.names().iter().map(|name| label::encode(name)).collect()
}

/// One table for both sides of the text of a machine over these alphabets.
pub fn write_symbols(alphabets: &Alphabets) -> String {
    let mut table = Alphabet::from(vec![EPSILON.to_owned()]);
    for name in alphabets.source.names().iter().chain(alphabets.target.names()) {
        table.intern(&label::encode(name));
    }
    table.names().iter().enumerate().map(|(number, label)| format!("{label}\t{number}\n")).collect()
}

struct Writer {
    text: String,
    outputs: Vec<String>,
    /// The next number for a state inside a chain.
    unused: usize,
}

impl Writer {
    /// The states before `start` are those of the initial output's chain.
    fn text(machine: &Transducer, start: usize) -> String {
        let inputs = labels(&machine.alphabets.source);
        let mut writer = Self { text: String::new(), outputs: labels(&machine.alphabets.target), unused: 1 };
        if start > 0 {
            writer.chain(0, EPSILON, &machine.initial, start);
        }
        writer.unused = start + machine.states.len();
        for (from, state) in (start..).zip(&machine.states) {
            for (read, write, to) in state.steps() {
                writer.chain(from, read.map_or(EPSILON, |read| &inputs[read.index()]), write, start + to.index());
            }
            match state.final_output.as_deref() {
                Some([]) => writer.text += &format!("{from}\n"),
                Some(output) => {
                    let end = writer.new_state();
                    writer.chain(from, EPSILON, output, end);
                    writer.text += &format!("{end}\n");
                }
                // The first line names the start, even if there is nothing to say of it.
                None if writer.text.is_empty() => writer.text += &format!("{from}\tInfinity\n"),
                None => {}
            }
        }
        writer.text
    }

    fn new_state(&mut self) -> usize {
        self.unused += 1;
        self.unused - 1
    }

    fn chain(&mut self, from: usize, input: &str, write: &[Symbol], to: usize) {
        self.weighted_chain(from, input, write, to, None);
    }

    fn weighted_chain(&mut self, mut from: usize, mut input: &str, write: &[Symbol], to: usize, mut cost: Option<f32>) {
        for place in 0..write.len().max(1) {
            let next = if place + 1 < write.len() { self.new_state() } else { to };
            let output = write.get(place).map_or(EPSILON, |symbol| &self.outputs[symbol.index()]);
            let weight = cost.take().filter(|&cost| cost > 0.0).map(|cost| format!("\t{cost}")).unwrap_or_default();
            self.text += &format!("{from}\t{next}\t{input}\t{output}{weight}\n");
            from = next;
            input = EPSILON;
        }
    }
}
