//! Weighted transducers and alignments. They are only handed to other tools, never run here.

use crate::symbol::{Alphabet, Alphabets, Symbol};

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

/// As Phonetisaurus writes its corpus: a pair on each line, as in `t}t a}æ x}k|s e}_`.
pub fn write_alignments(alignments: &Alignments) -> String {
    let Alignments { alphabets, links, pairs } = alignments;
    let side = |alphabet: &Alphabet, symbols: &[Symbol]| match symbols {
        [] => NOTHING.to_owned(),
        _ => symbols.iter().map(|&symbol| alphabet.shown(symbol)).collect::<Vec<_>>().join("|"),
    };
    let spell = |link: &Link| {
        let is_idle = link.read.is_none() && link.write.is_empty();
        (!is_idle)
            .then(|| [side(&alphabets.source, link.read.as_slice()), side(&alphabets.target, &link.write)].join("}"))
    };
    let spelled: Vec<Option<String>> = links.iter().map(spell).collect();
    let line = |pair: &Vec<u32>| {
        pair.iter().filter_map(|&link| spelled[link as usize].as_deref()).collect::<Vec<_>>().join(" ") + "\n"
    };
    pairs.iter().map(line).collect()
}

/// A symbol that the form cannot tell from its own marks, if there is one.
pub fn reserved_in_alignments(alignments: &Alignments) -> Option<&str> {
    let mut names = alignments.alphabets.source.names().iter().chain(alignments.alphabets.target.names());
    names.find(|name| *name == NOTHING || name.contains(['}', '|'])).map(String::as_str)
}
