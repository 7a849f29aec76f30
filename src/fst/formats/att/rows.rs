//! The lines of AT&T text, split into their fields.

use crate::fault::Fault;
use crate::fst::draft::Flaw;
use crate::fst::limits;
use crate::text::printable;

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
pub struct Rows<'a> {
    pub rows: Vec<Row<'a>>,
    /// Whether every arc has a fourth field that was taken for a weight, and could be an output.
    pub weights_in_doubt: bool,
    /// Whether foma or HFST could have written it: they use tabs, and foma puts the final states last.
    pub like_foma: bool,
}

pub fn parse(text: &str) -> Result<Rows<'_>, Flaw> {
    let lines = (1..).zip(text.lines()).filter(|(_, text)| text.trim_start().starts_with(|first| first != '#'));
    let keeps_empty = has_empty_labels(lines.clone().map(|(_, text)| text));
    let split = lines.clone().map(|(line, text)| (line, fields(text, keeps_empty)));
    let acceptor = is_acceptor(split.clone().map(|(_, fields)| fields));
    let mut rows = Vec::new();
    for (line, fields) in split.clone() {
        rows.push(row(line, &fields, acceptor).map_err(|fault| Flaw::at([line], fault))?);
        limits::EDGES.check(rows.len().saturating_sub(limits::STATES.most))?;
    }
    let tabbed = lines.clone().all(|(_, text)| !text.trim().contains(' '));
    let finals_last = rows.is_sorted_by_key(|row| row.arc.is_none());
    let unweighted = split.clone().all(|(_, fields)| matches!(fields.len(), 1 | 4));
    let like_hfst =
        lines.clone().all(|(_, text)| text.trim_end().rsplit_once('.').is_some_and(|(_, it)| it.len() == 6));
    Ok(Rows {
        rows,
        weights_in_doubt: acceptor && split.clone().all(|(_, fields)| fields.len() != 3),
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
