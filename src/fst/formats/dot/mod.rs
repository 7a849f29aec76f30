//! Graphviz's DOT, as AALpy, LearnLib and OpenFst use it for Mealy, Moore and subsequential machines and for acceptors.

mod figures;
mod graph;
mod label;
mod read;

pub use read::read;

use self::graph::is_keyword;
use self::label::{EPSILON, NOT_FINAL};
use super::dialect::state_names;
use crate::fst::{State, Transducer};
use crate::symbol::{Alphabet, Symbol};

/// The machine as a DOT graph, a statement to a line: a Mealy machine as AALpy writes one, any other as LearnLib does.
pub fn write_dot(machine: &Transducer) -> String {
    let ids = state_names(machine, is_plain_id);
    // Only the first slash of a label parts it.
    let inputs = labels(&machine.alphabets.source, &['/']);
    let outputs = labels(&machine.alphabets.target, &[]);
    let mealy = machine.initial.is_empty() && machine.states.iter().all(is_mealy);
    let slash = if mealy { "/" } else { " / " };
    // A graph that marks no state as final would be read as accepting in all.
    let accepts_nothing = machine.states.iter().all(|state| state.final_output.is_none());

    let mut text = "digraph machine {\n  rankdir=LR;\n".to_owned();
    for (id, state) in ids.iter().zip(&machine.states) {
        let name = label::encode(state.name.as_ref().unwrap_or(id), &['/', '|']);
        let (shape, label) = match &state.final_output {
            Some(_) if mealy => ("circle", name),
            Some(output) => ("doublecircle", format!("{name} / {}", spelled(&outputs, output))),
            None if accepts_nothing => ("circle", format!("{name} / {NOT_FINAL}")),
            None => ("circle", name),
        };
        text += &format!("  {id} [shape=\"{shape}\" label=\"{label}\"];\n");
    }
    let (mut ends, mut labels) = (Vec::new(), Vec::new());
    for (from, state) in ids.iter().zip(&machine.states) {
        for (read, write, to) in state.steps() {
            ends.push((from, &ids[to.index()]));
            let write = spelled(&outputs, write);
            let write = if label::holds_another_edge(&write, slash) { write.replace('/', "&#47;") } else { write };
            labels.push(spelled(&inputs, read.as_slice()) + slash + &write);
        }
    }
    figures::keep_as_symbols(&mut labels);
    text.extend(ends.iter().zip(labels).map(|((from, to), label)| format!("  {from} -> {to} [label=\"{label}\"];\n")));
    let initial = match &machine.initial[..] {
        [] => String::new(),
        initial => format!("{EPSILON} / {}", spelled(&outputs, initial)),
    };
    text + &format!("  __start0 [shape=\"none\" label=\"\"];\n  __start0 -> {} [label=\"{initial}\"];\n}}\n", ids[0])
}

fn is_mealy(state: &State) -> bool {
    state.final_output == Some(Vec::new()) && state.edges.iter().all(|edge| edge.write.len() == 1)
}

/// AALpy reads no quoted ids.
fn is_plain_id(name: &str) -> bool {
    let is_number = name.parse::<u64>().is_ok();
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_keyword(name);
    (is_number || is_word) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn labels(alphabet: &Alphabet, splitting: &[char]) -> Vec<String> {
    alphabet.names().iter().map(|name| label::encode(name, splitting)).collect()
}

fn spelled(labels: &[String], string: &[Symbol]) -> String {
    let words: Vec<&str> = string.iter().map(|symbol| labels[symbol.index()].as_str()).collect();
    if words.is_empty() { EPSILON.to_owned() } else { words.join(" ") }
}
