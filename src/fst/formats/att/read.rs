//! From AT&T text to a machine, with chains of ε-arcs folded back into the outputs that they spell.

use super::label::{self, UNKNOWN};
use super::rows::{self, Row, Rows};
use crate::fault::Fault;
use crate::fst::draft::{Draft, DraftEdge, Flaw};
use crate::fst::formats::dialect::{Dialect, Parsed, Zero};
use crate::fst::{StateId, Transducer, limits};
use crate::symbol::Symbol;
use crate::text::printable;

pub fn read(text: &str, dialect: Dialect) -> Result<Parsed, Flaw> {
    let parsed = rows::parse(text)?;
    let rows = &parsed.rows;
    let mut read = match dialect.zero {
        Some(zero) => build(rows, zero)?.into(),
        None => guess_zero(&parsed)?,
    };
    read.doubts.extend(unreached_zero(rows, &read.machine));
    if let Some(row) = rows.iter().find(|row| row.arc.is_some()).filter(|_| parsed.weights_in_doubt) {
        let doubt = Fault::new("the fourth field of each arc is a number, so this is read as a weighted acceptor")
            .help("if those numbers are the outputs of a transducer, add a weight after each");
        read.doubts.push(Flaw::at([row.line], doubt));
    }
    if let Some(row) = rows.iter().find(|row| row.arc.as_ref().is_some_and(|arc| arc.labels[1] == UNKNOWN)) {
        let doubt = Fault::new(format!("this arc may write any symbol, and is read as writing `{UNKNOWN}`"));
        read.doubts.push(Flaw::at([row.line], doubt.help("give it one output")));
    }
    Ok(read)
}

/// Rows that OpenFst is known to have written.
pub fn read_openfst(rows: &[Row]) -> Result<Transducer, Flaw> {
    build(rows, if first_zero_among_numbers(rows).is_some() { Zero::Epsilon } else { Zero::Digit })
}

/// Without a symbol table OpenFst prints numbers, and 0 for ε. A machine over the digits looks just the same.
/// It may give itself away by not being deterministic when read like that; otherwise there are only hints.
fn guess_zero(Rows { rows, like_foma, .. }: &Rows) -> Result<Parsed, Flaw> {
    let Some(first) = first_zero_among_numbers(rows) else { return build(rows, Zero::Digit).map(Parsed::from) };
    let digits = build(rows, Zero::Digit)?;
    let Ok(numbered) = build(rows, Zero::Epsilon) else { return Ok(digits.into()) };
    let labels = rows.iter().filter_map(|row| Some(row.arc.as_ref()?.labels));
    let past_nine = labels.clone().flatten().any(|label| label.len() > 1);
    let spells_final_output = numbered
        .states
        .iter()
        .any(|state| !state.edges.is_empty() && state.final_output.as_ref().is_some_and(|output| !output.is_empty()));
    let (machine, taken, help) = if *like_foma && !past_nine && !spells_final_output {
        (digits, "the digit", "if it is OpenFst's ε, write `<eps>` for it, or say `zero = \"epsilon\"` in the scenario")
    } else {
        (
            numbered,
            "ε",
            "if it is the digit, say `zero = \"digit\"` in the scenario; with a symbol table, `fstprint` leaves no doubt",
        )
    };
    let doubt = Fault::new(format!("the label 0 could be ε or a digit, and is read as {taken}")).help(help);
    Ok(Parsed { machine, doubts: vec![Flaw::at([first.line], doubt)] })
}

/// The first arc with the label 0, if all labels are numbers.
fn first_zero_among_numbers<'a>(rows: &'a [Row<'a>]) -> Option<&'a Row<'a>> {
    let labels = |row: &Row<'a>| row.arc.as_ref().map(|arc| arc.labels).into_iter().flatten();
    let numbered = rows.iter().flat_map(labels).all(|label| label.parse::<u64>().is_ok());
    rows.iter().find(|row| numbered && labels(row).any(|label| label == "0"))
}

/// OpenFst starts in the state of the first line, and PyFoma in state 0 wherever that stands.
fn unreached_zero(rows: &[Row], machine: &Transducer) -> Option<Flaw> {
    let start = rows.first()?.state;
    let zero = rows.iter().find(|row| row.state == 0 && row.arc.is_some()).filter(|_| start != 0)?;
    let is_reached = |state: u64| machine.states.iter().any(|it| it.name == Some(state.to_string()));
    // A state inside a chain of ε-arcs is folded away.
    let is_entered = rows.iter().any(|row| row.arc.as_ref().is_some_and(|arc| arc.to == 0))
        && zero.arc.as_ref().is_some_and(|arc| label::is_epsilon(arc.labels[0]));
    if is_reached(0) || is_entered {
        return None;
    }
    let doubt = Fault::new(format!(
        "the machine starts in the first line's state, {start}, from which state 0 cannot be reached"
    ));
    Some(Flaw::at([zero.line], doubt.help("if it starts in state 0, as in foma and PyFoma, move this line to the top")))
}

fn build(rows: &[Row], zero: Zero) -> Result<Transducer, Flaw> {
    let is_epsilon = |label: &str| label::is_epsilon(label) || zero == Zero::Epsilon && label == "0";
    if rows.is_empty() {
        return Err(Fault::new("the file holds no machine").help("an arc is a line `FROM TO INPUT OUTPUT`").into());
    }
    let mut draft = Draft::default();
    for row in rows {
        let from = draft.state(&row.state.to_string());
        let Some(arc) = &row.arc else {
            draft.final_outputs[from.index()] = row.possible.then(Vec::new);
            continue;
        };
        if let Some(flag) = arc.labels.into_iter().find(|label| label::is_flag(label)) {
            let fault = Fault::new(format!("state `{}` has the flag diacritic `{}`", row.state, printable(flag)));
            return Err(Flaw::at([row.line], fault.help("remove the flags first, with foma's `eliminate flags`")));
        }
        if row.possible {
            let [input, output] = arc.labels.map(|label| (!is_epsilon(label)).then(|| label::decode(label)));
            let read = input.map(|name| draft.alphabets.source.intern(&name));
            let write = draft.output(output);
            let to = draft.state(&arc.to.to_string());
            draft.add_edge(DraftEdge { from, read, write, to, place: row.line })?;
        }
    }
    fold_final_outputs(&mut draft)?;
    // The first line's state is the start.
    Ok(draft.finish(StateId::START)?.folded())
}

/// An ε-edge beside reading edges is no choice if all it leads to is the end: it spells the state's final output.
fn fold_final_outputs(draft: &mut Draft) -> Result<(), Fault> {
    draft.sort_edges();
    let mut leaving: Vec<&[DraftEdge]> = vec![&[]; draft.final_outputs.len()];
    for edges in draft.edges.chunk_by(|a, b| a.from == b.from) {
        leaving[edges[0].from.index()] = edges;
    }
    let mut folded = vec![false; leaving.len()];
    let mut walked = 0;
    for edges in &leaving {
        let [edge @ DraftEdge { read: None, .. }, DraftEdge { read: Some(_), .. }, ..] = edges else { continue };
        // Where this fails the machine is not deterministic, which the draft will say.
        let Some(chain) = chain_to_end(edge, &leaving, &draft.final_outputs) else { break };
        walked += chain.len();
        limits::WRITTEN.check(walked)?;
        let output: Vec<Symbol> = chain.iter().flat_map(|edge| &edge.write).copied().collect();
        folded[edge.from.index()] = *draft.final_outputs[edge.from.index()].get_or_insert(output.clone()) == output;
    }
    draft.edges.retain(|edge| edge.read.is_some() || !folded[edge.from.index()]);
    Ok(())
}

/// The ε-edges from `first` to a final state that has no edges, if there is no choice on the way.
fn chain_to_end<'a>(
    first: &'a DraftEdge,
    leaving: &[&'a [DraftEdge]],
    final_outputs: &[Option<Vec<Symbol>>],
) -> Option<Vec<&'a DraftEdge>> {
    let mut chain = vec![first];
    let mut state = first.to.index();
    loop {
        match (leaving[state], &final_outputs[state]) {
            ([], Some(_)) => return Some(chain),
            ([edge @ DraftEdge { read: None, .. }], None) if chain.len() < leaving.len() => {
                chain.push(edge);
                state = edge.to.index();
            }
            _ => return None,
        }
    }
}
