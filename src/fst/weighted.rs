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
