//! The probabilities and counts that other tools print in their labels, which must not be taken for symbols.

use std::sync::LazyLock;

use regex::Regex;

use super::graph::{Arrow, Node};
use crate::fault::Fault;
use crate::fst::draft::PlacedFault;
use crate::text::shortened;

/// As in `a:0.3`, `a (0.3)`, `a, p=0.3`, or on a line of its own.
static PROBABILITY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[:(\[|,;=]|\\[nlr]|\n)\s*(0?\.\d+|[01](\.0*)?|\d(\.\d+)?e-\d+|\d+(\.\d+)?\s?%)[)\]]?(\s|\\[nlr])*$")
        .expect("the pattern is valid")
});
/// As in `a #12`, `a [3:4]`, `a (12)`, or on a line of its own.
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\S\s+(#\s?\d+|\[\d+([:,]\s?\d+)*\]|\(\d+\))|(\\[nlr]|\n)\s*[#(\[]?\d+(:\d+)*[)\]]?)(\s|\\[nlr])*$")
        .expect("the pattern is valid")
});
/// Without a sign of its own, a fraction may be an output.
static FRACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[/\s](0?\.\d+|1\.0*)\s*$").expect("the pattern is valid"));

const SHOWN_CHARS: usize = 40;
const TO_KEEP: &str = "if they are part of the symbols, write one last character as an entity, such as `&#51;` for 3";

/// What all these labels of edges end in, if they cannot be read, and what to do.
fn refusal<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Option<(&'static str, &'static str)> {
    let all_match = |figure: &Regex| labels.clone().all(|label| figure.is_match(label));
    // `mode:0` and `mode:1` are no probabilities, unless there is a fraction among them.
    let is_fraction = |label| PROBABILITY.captures(label).is_some_and(|found| found[2].contains(['.', 'e', '%']));
    if all_match(&PROBABILITY) && labels.clone().any(is_fraction) {
        Some(("the machine is probabilistic: its edges have probabilities", "only deterministic machines are read"))
    } else {
        all_match(&COUNT).then_some(("the labels of the edges end in counts", "take the counts out"))
    }
}

/// Refuses a graph all of whose edges have a figure. Returns a warning if that may be an output too.
pub fn check_edges(arrows: &[&Arrow]) -> Result<Option<PlacedFault>, PlacedFault> {
    let arrows = arrows.iter().filter(|arrow| !arrow.look.label.trim().is_empty());
    let (Some(first), mut labels) = (arrows.clone().next(), arrows.map(|arrow| &*arrow.look.label)) else {
        return Ok(None);
    };
    let fault = |what: &str, help: &str| {
        let example = shortened(&first.look.label, SHOWN_CHARS);
        PlacedFault::at([first.line], Fault::new(format!("{what}, as in `{example}`")).help(help))
    };
    if let Some((what, help)) = refusal(labels.clone()) {
        return Err(fault(what, &format!("{help}; {TO_KEEP}")));
    }
    let help = "they are read as symbols; if they are probabilities, take them out";
    Ok(labels.all(|label| FRACTION.is_match(label)).then(|| fault("every edge ends in a number from 0 to 1", help)))
}

/// Respells one of the labels that are to be written, if their symbols would be refused as figures.
pub fn keep_as_symbols(labels: &mut [String]) {
    if refusal(labels.iter().map(String::as_str)).is_some()
        && let Some(label) = labels.first_mut()
        && let Some(last) = label.pop()
    {
        *label += &format!("&#{};", u32::from(last));
    }
}

/// Refuses states whose labels say more than an output, as FlexFringe's do.
pub fn check_outputs<'a>(mut states: impl Iterator<Item = &'a Node>) -> Result<(), PlacedFault> {
    static MORE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|\s)#\s?\d|\[\d+:\d+\]|\S\s*(\\[nlr]|\n)\s*\S").expect("the pattern is valid"));
    let Some(state) = states.find(|state| MORE.is_match(&state.look.label)) else { return Ok(()) };
    let example = shortened(&state.look.label, SHOWN_CHARS);
    let fault =
        Fault::new(format!("the labels of the states hold counts or notes, and not outputs, as in `{example}`"));
    Err(PlacedFault::at(
        [state.line],
        fault.help("label each state `name|output`, or draw the final ones as double circles"),
    ))
}
