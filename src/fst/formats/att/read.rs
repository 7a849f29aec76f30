//! From AT&T text to a machine, with chains of ε-arcs folded back into the outputs that they spell.

use super::label;
use super::rows::{self, Row};
use crate::fault::Fault;
use crate::fst::draft::{Draft, DraftEdge, Flaw};
use crate::fst::{StateId, Transducer, limits};
use crate::symbol::Symbol;
use crate::text::printable;

pub fn read(text: &str) -> Result<Transducer, Flaw> {
    let rows = rows::parse(text)?;
    numbered(&rows).map_or_else(|| build(&rows, label::is_epsilon), Ok)
}

/// Without a symbol table OpenFst prints numbers, and 0 for ε. A machine over the digits looks just the same, and
/// gives itself away by not being deterministic when read like that.
pub fn numbered(rows: &[Row]) -> Option<Transducer> {
    let mut labels = rows.iter().filter_map(|row| row.arc.as_ref()).flat_map(|arc| arc.labels);
    if !labels.clone().any(|label| label == "0") || labels.any(|label| label.parse::<u64>().is_err()) {
        return None;
    }
    build(rows, |label| label == "0").ok()
}

fn build(rows: &[Row], is_epsilon: fn(&str) -> bool) -> Result<Transducer, Flaw> {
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
