//! A file with the keys of one automaton at its top level.

use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::dialect::{is_unprintable, state_names};
use crate::fault::Fault;
use crate::fst::draft::PlacedFault;
use crate::fst::{AutomatonKeys, StateId, Transducer};
use crate::symbol::{Alphabet, Symbol};
use crate::text::{line_at, printable};

pub fn read(text: &str) -> Result<Transducer, PlacedFault> {
    let keys: AutomatonKeys = toml::from_str(text).map_err(|error| {
        let fault = Fault::new(printable(error.message()))
            .help("a machine file holds the keys of one automaton, such as `start` and `edges`, at its top level");
        PlacedFault::at(Vec::from_iter(error.span().map(|span| line_at(text, span.start))), fault)
    })?;
    let at_key = |fault: Fault| PlacedFault::at(Vec::from_iter(line_of(text, &fault.key)), fault);
    let automaton = keys.check_without_file().map_err(at_key)?;
    if automaton.depends_on_seed() {
        let fault = Fault::new("a machine file holds one machine, and this is another for each seed");
        return Err(at_key(fault.help("add `seed = 1` to `random`").under("random")));
    }
    let machine = automaton.machine(0);
    drop(automaton);
    Ok(Arc::unwrap_or_clone(machine))
}

fn line_of(text: &str, key: &[String]) -> Option<usize> {
    let table = DeTable::parse(text).ok()?;
    let (first, rest) = key.split_first()?;
    let mut value = table.get_ref().get(first.as_str())?;
    for step in rest {
        let inner = match value.get_ref() {
            DeValue::Array(items) => items.get(step.parse::<usize>().ok()?),
            other => other.get(step.as_str()),
        };
        value = inner.unwrap_or(value);
    }
    Some(line_at(text, value.span().start))
}

/// The machine as the keys of an automaton.
pub fn write_toml(machine: &Transducer) -> String {
    let names: Vec<String> = state_names(machine, |_| true).iter().map(|name| quoted(name)).collect();
    let source = &machine.alphabets.source;
    let target = &machine.alphabets.target;
    let mut text = format!("start = {}\n", names[0]);
    if !machine.initial.is_empty() {
        text += &format!("initial = {}\n", symbols(target, &machine.initial));
    }
    text += "edges = [\n";
    let states = known_states(machine);
    for &from in &states {
        for (read, write, to) in machine.state(from).steps() {
            let from = &names[from.index()];
            let to = &names[to.index()];
            let read = symbols(source, read.as_slice());
            let write = symbols(target, write);
            text += &format!("  {{ from = {from}, read = {read}, write = {write}, to = {to} }},\n");
        }
    }
    text += "]\n";
    let mut reading = machine.states.iter().filter(|state| state.empty_edge.is_none());
    if reading.any(|state| state.final_output != Some(Vec::new())) {
        text += "\n[finals]\n";
        for state in states {
            if let Some(output) = &machine.state(state).final_output {
                text += &format!("{} = {}\n", names[state.index()], symbols(target, output));
            }
        }
    }
    text
}

/// The keys know a state only by its edges, unless it is the start and there are none at all.
fn known_states(machine: &Transducer) -> Vec<StateId> {
    let mut on_edge = vec![false; machine.states.len()];
    for from in machine.state_ids() {
        for (_, _, to) in machine.state(from).steps() {
            on_edge[from.index()] = true;
            on_edge[to.index()] = true;
        }
    }
    if on_edge[0] { machine.state_ids().filter(|state| on_edge[state.index()]).collect() } else { vec![StateId::START] }
}

fn symbols(alphabet: &Alphabet, string: &[Symbol]) -> String {
    let names: Vec<&str> = string.iter().map(|&symbol| alphabet.name(symbol)).collect();
    if names.iter().any(|name| name.contains(char::is_whitespace)) {
        format!("[{}]", names.into_iter().map(quoted).collect::<Vec<_>>().join(", "))
    } else {
        quoted(&names.join(" "))
    }
}

/// Unlike `toml`'s own quoting, this stays on one line and is safe to print.
fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if is_unprintable(c) => format!("\\u{:04X}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}
