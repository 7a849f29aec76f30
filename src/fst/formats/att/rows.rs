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

pub fn parse(text: &str) -> Result<Vec<Row<'_>>, Flaw> {
    let lines = (1..).zip(text.lines()).map(|(line, text)| (line, fields(text)));
    let lines = lines.filter(|(_, fields)| fields.first().is_some_and(|first| !first.starts_with('#')));
    let acceptor = is_acceptor(lines.clone().map(|(_, fields)| fields));
    let mut rows = Vec::new();
    for (line, fields) in lines {
        rows.push(row(line, &fields, acceptor).map_err(|fault| Flaw::at([line], fault))?);
        limits::EDGES.check(rows.len().saturating_sub(limits::STATES.most))?;
    }
    Ok(rows)
}

/// OpenFst parts fields by tabs or spaces; foma by tabs alone, so that a space can be a symbol.
fn fields(line: &str) -> Vec<&str> {
    let mut tabbed: Vec<&str> = line.split('\t').filter(|field| !field.is_empty()).take(7).collect();
    if let [from, to, _, _, ..] = tabbed[..]
        && [from, to].iter().all(|state| state.parse::<u64>().is_ok())
    {
        for field in &mut tabbed {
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
    for fields in lines {
        match fields[..] {
            [_] | [_, _] => {}
            [_, _, _] => three_fields = true,
            [_, _, _, fourth] if fourth.parse::<i64>().is_ok() => whole = true,
            [_, _, _, fourth] if fourth.parse::<f64>().is_ok() => fractional = true,
            _ => return false,
        }
    }
    three_fields && (fractional || !whole)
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
