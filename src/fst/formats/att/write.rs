//! From a machine to AT&T text and its symbol table.

use super::label::{self, EPSILON};
use super::{read, rows};
use crate::fst::Transducer;
use crate::symbol::{Alphabet, Symbol};

/// The machine as AT&T text, with its symbols by name and 0 as its start.
pub fn write_att(machine: &Transducer) -> String {
    let text = Writer::text(machine, machine.initial.len());
    // An arc that spells out ε shows a reader that 0 is a symbol, where nothing else would.
    let misread = !text.contains(EPSILON) && rows::parse(&text).is_ok_and(|rows| read::numbered(&rows).is_some());
    if misread { Writer::text(machine, 1) } else { text }
}

/// One table for both sides of [`write_att`]'s text.
pub fn write_symbols(machine: &Transducer) -> String {
    let mut table = Alphabet::from(vec![EPSILON.to_owned()]);
    for name in machine.alphabets.source.names().iter().chain(machine.alphabets.target.names()) {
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
        let labels = |alphabet: &Alphabet| alphabet.names().iter().map(|name| label::encode(name)).collect::<Vec<_>>();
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

    fn chain(&mut self, mut from: usize, mut input: &str, write: &[Symbol], to: usize) {
        for place in 0..write.len().max(1) {
            let next = if place + 1 < write.len() { self.new_state() } else { to };
            let output = write.get(place).map_or(EPSILON, |symbol| &self.outputs[symbol.index()]);
            self.text += &format!("{from}\t{next}\t{input}\t{output}\n");
            from = next;
            input = EPSILON;
        }
    }
}
