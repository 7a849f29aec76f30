//! Weighted transducers and alignments. They are only handed to other tools, never run here.

use crate::symbol::{Alphabets, Symbol};

/// A source symbol, or none, with the target symbols that it writes.
pub struct Link {
    pub read: Option<Symbol>,
    pub write: Vec<Symbol>,
}

/// Not deterministic: an input's translation is what its cheapest path writes. It starts in state 0.
pub struct WeightedTransducer {
    pub alphabets: Alphabets,
    pub links: Vec<Link>,
    /// In the order of the states that they leave.
    pub arcs: Vec<WeightedArc>,
    /// The one final state, which is the last.
    pub end: u32,
}

pub struct WeightedArc {
    pub from: u32,
    pub to: u32,
    /// Its place among the links; `None` if it neither reads nor writes.
    pub link: Option<u32>,
    pub cost: f32,
}

/// Pairs cut into links.
pub struct Alignments {
    pub alphabets: Alphabets,
    pub links: Vec<Link>,
    /// For each pair, the places of its links.
    pub pairs: Vec<Vec<u32>>,
}

const NOTHING: &str = "_";

/// As Phonetisaurus writes its corpus: a pair on each line, as in `t}t a}æ x}k|s e}_`. Its decoder takes no link that
/// reads nothing. So what such a link writes joins the link before it, or else the first, and a pair that reads nothing
/// at all has no line.
pub fn write_alignments(alignments: &Alignments) -> String {
    let Alignments { alphabets, links, pairs } = alignments;
    let mut text = String::new();
    for pair in pairs {
        let mut reads = Vec::new();
        let mut writes = vec![Vec::new()];
        for Link { read, write } in pair.iter().map(|&link| &links[link as usize]) {
            reads.extend(*read);
            writes.resize(reads.len().max(1), Vec::new());
            writes[reads.len().saturating_sub(1)].extend(write.iter().map(|&symbol| alphabets.target.shown(symbol)));
        }
        for (place, (&read, write)) in reads.iter().zip(writes).enumerate() {
            let write = if write.is_empty() { NOTHING.to_owned() } else { write.join("|") };
            text += &[&alphabets.source.shown(read), "}", &write].concat();
            text.push(if place + 1 == reads.len() { '\n' } else { ' ' });
        }
    }
    text
}

/// A symbol that the form cannot tell from its own marks, if there is one.
pub fn reserved_in_alignments(alignments: &Alignments) -> Option<&str> {
    let mut names = alignments.alphabets.source.names().iter().chain(alignments.alphabets.target.names());
    names.find(|name| *name == NOTHING || name.contains(['}', '|'])).map(String::as_str)
}
