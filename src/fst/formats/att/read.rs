//! From AT&T text to a machine, with chains of ε-arcs folded back into the outputs that they spell.

use super::label;
use crate::fault::Fault;
use crate::fst::draft::{Draft, DraftEdge, PlacedFault};
use crate::fst::formats::dialect::{Dialect, Parsed, Zero};
use crate::fst::transducer::UNKNOWN;
use crate::fst::{StateId, Transducer, limits};
use crate::symbol::Symbol;
use crate::text::printable;

pub fn read(text: &str, dialect: Dialect) -> Result<Parsed, PlacedFault> {
    let parsed = parse_rows(text)?;
    let rows = &parsed.rows;
    let mut read = match dialect.zero {
        Some(zero) => build(rows, zero)?.into(),
        None => guess_zero(&parsed)?,
    };
    read.warnings.extend(unreached_zero(rows, &read.machine));
    if let Some(row) = rows.iter().find(|row| row.arc.is_some()).filter(|_| parsed.may_be_weights) {
        let warning = Fault::new("the fourth field of each arc is a number, so this is read as a weighted acceptor")
            .help("if those numbers are the outputs of a transducer, add a weight after each");
        read.warnings.push(PlacedFault::at([row.line], warning));
    }
    if let Some(row) = rows.iter().find(|row| row.arc.as_ref().is_some_and(|arc| arc.labels[1] == UNKNOWN)) {
        let warning = Fault::new(format!("this arc may write any symbol, and is read as writing `{UNKNOWN}`"));
        read.warnings.push(PlacedFault::at([row.line], warning.help("give it one output")));
    }
    Ok(read)
}

/// Rows that OpenFst is known to have written.
pub fn read_openfst(rows: &[Row]) -> Result<Transducer, PlacedFault> {
    build(rows, if first_zero_among_numbers(rows).is_some() { Zero::Epsilon } else { Zero::Digit })
}

/// Without a symbol table OpenFst prints numbers, and 0 for ε. A machine over the digits looks just the same.
/// It may give itself away by not being deterministic when read like that; otherwise there are only hints.
fn guess_zero(Rows { rows, like_foma, .. }: &Rows) -> Result<Parsed, PlacedFault> {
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
    let warning = Fault::new(format!("the label 0 could be ε or a digit, and is read as {taken}")).help(help);
    Ok(Parsed { machine, warnings: vec![PlacedFault::at([first.line], warning)] })
}

/// The first arc with the label 0, if all labels are numbers.
fn first_zero_among_numbers<'a>(rows: &'a [Row<'a>]) -> Option<&'a Row<'a>> {
    let labels = |row: &Row<'a>| row.arc.as_ref().map(|arc| arc.labels).into_iter().flatten();
    let numbered = rows.iter().flat_map(labels).all(|label| label.parse::<u64>().is_ok());
    rows.iter().find(|row| numbered && labels(row).any(|label| label == "0"))
}

/// OpenFst starts in the state of the first line, and PyFoma in state 0 wherever that stands.
fn unreached_zero(rows: &[Row], machine: &Transducer) -> Option<PlacedFault> {
    let start = rows.first()?.state;
    let zero = rows.iter().find(|row| row.state == 0 && row.arc.is_some()).filter(|_| start != 0)?;
    let is_reached = |state: u64| machine.states.iter().any(|it| it.name == Some(state.to_string()));
    // A state inside a chain of ε-arcs is folded away.
    let is_entered = rows.iter().any(|row| row.arc.as_ref().is_some_and(|arc| arc.to == 0))
        && zero.arc.as_ref().is_some_and(|arc| label::is_epsilon(arc.labels[0]));
    if is_reached(0) || is_entered {
        return None;
    }
    let warning = Fault::new(format!(
        "the machine starts in the first line's state, {start}, from which state 0 cannot be reached"
    ));
    Some(PlacedFault::at(
        [zero.line],
        warning.help("if it starts in state 0, as in foma and PyFoma, move this line to the top"),
    ))
}

fn build(rows: &[Row], zero: Zero) -> Result<Transducer, PlacedFault> {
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
            return Err(PlacedFault::at([row.line], fault.help(label::REMOVE_FLAGS)));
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

const LAYOUT: &str = "an arc is `FROM TO INPUT OUTPUT` and a final state is `STATE`; a weight may follow either";

/// An arc or a final state.
pub struct Row<'a> {
    pub line: usize,
    pub state: u64,
    pub arc: Option<Arc<'a>>,
    /// With an infinite weight, the arc is not there and the state is not final.
    pub possible: bool,
}

pub struct Arc<'a> {
    pub to: u64,
    /// Input and output.
    pub labels: [&'a str; 2],
}

/// The lines that are not blank or comments.
struct Rows<'a> {
    rows: Vec<Row<'a>>,
    /// Whether every arc has a fourth field that was taken for a weight, and could be an output.
    may_be_weights: bool,
    /// Whether foma or HFST could have written it: they use tabs, and foma puts the final states last.
    like_foma: bool,
}

fn parse_rows(text: &str) -> Result<Rows<'_>, PlacedFault> {
    let lines = (1..).zip(text.lines()).filter(|(_, text)| text.trim_start().starts_with(|first| first != '#'));
    let keeps_empty = has_empty_labels(lines.clone().map(|(_, text)| text));
    let split = lines.clone().map(|(line, text)| (line, fields(text, keeps_empty)));
    let acceptor = is_acceptor(split.clone().map(|(_, fields)| fields));
    let mut rows = Vec::new();
    for (line, fields) in split.clone() {
        rows.push(row(line, &fields, acceptor).map_err(|fault| PlacedFault::at([line], fault))?);
        limits::EDGES.check(rows.len().saturating_sub(limits::STATES.most))?;
    }
    let tabbed = lines.clone().all(|(_, text)| !text.trim().contains(' '));
    let finals_last = rows.is_sorted_by_key(|row| row.arc.is_none());
    let unweighted = split.clone().all(|(_, fields)| matches!(fields.len(), 1 | 4));
    let like_hfst =
        lines.clone().all(|(_, text)| text.trim_end().rsplit_once('.').is_some_and(|(_, it)| it.len() == 6));
    Ok(Rows {
        rows,
        may_be_weights: acceptor && split.clone().all(|(_, fields)| fields.len() != 3),
        like_foma: tabbed && (finals_last && unweighted || like_hfst),
    })
}

/// PyFoma leaves the field of an ε empty. Other tools and people may use spare tabs as padding, but then
/// some line does not have its labels in the third and the fourth place, or the final states are padded too.
fn has_empty_labels<'a>(lines: impl Iterator<Item = &'a str>) -> bool {
    let mut bare_final = false;
    let mut two_labels = false;
    for line in lines {
        match line.split('\t').take(6).collect::<Vec<_>>()[..] {
            [_] | [_, _] => bare_final = true,
            [_, _, _, output] => two_labels |= !output.trim().is_empty() && !is_fraction(output),
            [_, _, _, _, weight] if weight.trim().parse::<f64>().is_ok() => two_labels = true,
            _ => return false,
        }
    }
    bare_final && two_labels
}

fn is_fraction(field: &str) -> bool {
    field.parse::<f64>().is_ok() && field.parse::<i64>().is_err() && field.contains(|c: char| c.is_ascii_digit())
}

/// OpenFst parts fields by tabs or spaces; foma by tabs alone, so that a space can be a symbol.
fn fields(line: &str, keeps_empty: bool) -> Vec<&str> {
    let mut tabbed: Vec<&str> = line.split('\t').filter(|field| keeps_empty || !field.is_empty()).take(7).collect();
    if let [from, to, _, _, ..] = tabbed[..]
        && [from, to].iter().all(|state| state.parse::<u64>().is_ok())
    {
        for field in tabbed.iter_mut().filter(|field| !field.is_empty()) {
            *field = Some(field.trim_matches(' ')).filter(|trimmed| !trimmed.is_empty()).unwrap_or(" ");
        }
        while tabbed.len() > 4 && tabbed.pop_if(|field| *field == " ").is_some() {}
        return tabbed;
    }
    line.split([' ', '\t']).filter(|field| !field.is_empty()).take(7).collect()
}

/// An acceptor's arcs have one label, so a fourth field is a weight. Whole numbers there are more likely the outputs
/// of a transducer that has lost a field elsewhere.
fn is_acceptor<'a>(lines: impl Iterator<Item = Vec<&'a str>>) -> bool {
    let mut three_fields = false;
    let mut whole = false;
    let mut fractional = false;
    let mut infinite = false;
    for fields in lines {
        match fields[..] {
            [_] | [_, _] => {}
            [_, _, _] => three_fields = true,
            [_, _, _, fourth] if fourth.parse::<i64>().is_ok() => whole = true,
            [_, _, _, fourth] if is_fraction(fourth) => fractional = true,
            [_, _, _, fourth] if fourth.parse::<f64>().is_ok() => infinite = true,
            _ => return false,
        }
    }
    fractional || three_fields && (infinite || !whole)
}

fn row<'a>(line: usize, fields: &[&'a str], acceptor: bool) -> Result<Row<'a>, Fault> {
    let (state, arc, weight) = match *fields {
        ["--"] => return Err(Fault::new("the file holds more than one machine").help("put each in a file of its own")),
        [state] => (state, None, None),
        [state, weight] => (state, None, Some(weight)),
        [from, to, label, ref weight @ ..] if acceptor => (from, Some((to, [label; 2])), weight.first().copied()),
        [from, to, input, output] => (from, Some((to, [input, output])), None),
        [from, to, input, output, weight] => (from, Some((to, [input, output])), Some(weight)),
        [_, _, _] => return Err(Fault::new("this arc has one label, and others have two").help(LAYOUT)),
        _ => return Err(Fault::new("this line has more than five fields").help(LAYOUT)),
    };
    let state = number(state, "a state's number")?;
    let arc = arc.map(|(to, labels)| number(to, "a state's number").map(|to| Arc { to, labels })).transpose()?;
    let weight: Option<f64> = weight.map(|weight| number(weight, "a weight")).transpose()?;
    Ok(Row { line, state, arc, possible: weight != Some(f64::INFINITY) })
}

fn number<T: std::str::FromStr>(field: &str, role: &str) -> Result<T, Fault> {
    field.parse().map_err(|_| Fault::new(format!("`{}` is not {role}", printable(field))).help(LAYOUT))
}
