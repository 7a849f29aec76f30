//! Which part of a target belongs to which symbol of its source, where the two are spelled much alike.

use super::align::{Edit, align};
use crate::symbol::{Alphabets, Symbol};

/// The target symbol of the same name as each source symbol.
pub struct Namesakes(Vec<Option<Symbol>>);

impl Namesakes {
    pub fn new(alphabets: &Alphabets) -> Self {
        Self(alphabets.source.names().iter().map(|name| alphabets.target.get(name)).collect())
    }

    pub fn of(&self, read: Symbol) -> Option<Symbol> {
        self.0.get(read.index()).copied().flatten()
    }

    /// For each source symbol, where its piece of the target ends, in the alignment with fewest edits.
    /// What is inserted belongs to the symbol before it, or to the first.
    pub fn piece_ends(&self, source: &[Symbol], target: &[Symbol]) -> Vec<usize> {
        let copy: Vec<Symbol> = source.iter().map(|&read| self.of(read).unwrap_or(Symbol(u32::MAX))).collect();
        let mut ends = Vec::with_capacity(source.len());
        let mut written = 0;
        for edit in align(&copy, target) {
            written += usize::from(!matches!(edit, Edit::Deleted(_)));
            if !matches!(edit, Edit::Inserted(_)) {
                ends.push(written);
            } else if let Some(end) = ends.last_mut() {
                *end = written;
            }
        }
        ends
    }
}
