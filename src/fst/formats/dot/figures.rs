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
    Regex::new(
        r"(\S\s+(#\s?\d+|\[\d+([:,]\s?\d+)*\]|\(\d+\))|[^/\s]\s*(\\[nlr]|\n)\s*[#(\[]?\d+(:\d+)*[)\]]?)(\s|\\[nlr])*$",
    )
    .expect("the pattern is valid")
});
/// Without a sign of its own, a fraction may be an output.
static FRACTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[/\s](0?\.\d+|1\.0*)\s*$").expect("the pattern is valid"));

const SHOWN_CHARS: usize = 40;
const TO_KEEP: &str = "if they are part of the symbols, write each last character as an entity, such as `&#51;` for 3";

fn has_fraction(label: &str) -> bool {
    PROBABILITY.captures(label).is_some_and(|found| found[2].contains(['.', 'e', '%']))
}

/// What these labels of edges end in, if they cannot be read, and what to do.
fn refusal(labels: &[&str]) -> Option<(&'static str, &'static str)> {
    // A probability of 1 may be left out. `mode:0` and `mode:1` are none, unless there is a fraction among them.
    let weighted = labels.iter().filter(|label| PROBABILITY.is_match(label)).count();
    let are_certain = labels.iter().all(|label| label.ends_with(":1"));
    if 2 * weighted > labels.len() && (are_certain || labels.iter().any(|label| has_fraction(label))) {
        Some(("the machine is probabilistic: its edges have probabilities", "only deterministic machines are read"))
    } else {
        let are_counted = labels.iter().all(|label| COUNT.is_match(label));
        are_counted.then_some(("the labels of the edges end in counts", "take the counts out"))
    }
}

/// Refuses a graph whose edges have figures. Returns a warning if those may be symbols too.
pub fn check_edges(arrows: &[&Arrow]) -> Result<Option<PlacedFault>, PlacedFault> {
    let arrows = Vec::from_iter(arrows.iter().filter(|arrow| !arrow.look.label.trim().is_empty()));
    let labels = Vec::from_iter(arrows.iter().map(|arrow| &*arrow.look.label));
    let with_fraction = arrows.iter().find(|arrow| has_fraction(&arrow.look.label));
    let Some(example) = with_fraction.or(arrows.first()) else { return Ok(None) };
    let fault = |what: &str, help: &str| {
        let label = shortened(&example.look.label, SHOWN_CHARS);
        PlacedFault::at([example.line], Fault::new(format!("{what}, as in `{label}`")).help(help))
    };
    if let Some((what, help)) = refusal(&labels) {
        return Err(fault(what, &format!("{help}; {TO_KEEP}")));
    }
    let is_doubtful = with_fraction.is_some() || labels.iter().all(|label| FRACTION.is_match(label));
    let help = "they are read as symbols; if they are probabilities, take them out";
    Ok(is_doubtful.then(|| fault("edges end in numbers from 0 to 1", help)))
}

/// Respells the labels that are to be written, if their symbols would be refused as figures.
pub fn keep_as_symbols(labels: &mut [String]) {
    if refusal(&Vec::from_iter(labels.iter().map(String::as_str))).is_none() {
        return;
    }
    for label in labels.iter_mut().filter(|label| PROBABILITY.is_match(label) || COUNT.is_match(label)) {
        let last = label.pop().map_or(0, u32::from);
        *label += &format!("&#{last};");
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
