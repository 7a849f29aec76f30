//! Alignments as Phonetisaurus writes its corpus: a pair on each line, as in `t}t a}æ x}k|s e}_`.

use crate::fst::{Alignments, Link};
use crate::symbol::{Alphabet, Symbol};

const NOTHING: &str = "_";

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
