//! Ruling out most red states without a fold, 64 at a time.
//!
//! On a lexicon tens of thousands of states become red, and trying each for every blue state would
//! take a quarter of an hour. But the first symbol that each branch writes already shows that most
//! merges fail, or cannot save more than the best so far. The sieve never changes a decision.

use std::collections::HashMap;

use super::tree::{Node, NodeId, Span, Tree};
use crate::symbol::Symbol;

/// A way out of a state: its edge on a symbol, or with `None` its final output.
#[derive(Clone, Copy)]
pub struct Branch {
    read: Option<Symbol>,
    write: Span,
    /// No push-back can change it: it is a final output, or leads to a red state.
    fixed: bool,
    edge: Option<NodeId>,
}

impl Branch {
    pub fn edge(tree: &Tree, edge: NodeId) -> Self {
        let Node { read, write, red, .. } = tree[edge];
        Self { read: Some(read), write, fixed: red.is_some(), edge: Some(edge) }
    }

    pub fn ending(tree: &Tree, state: NodeId) -> Option<Self> {
        tree[state].final_output.map(|write| Self { read: None, write, fixed: true, edge: None })
    }

    pub fn all(tree: &Tree, state: NodeId) -> Vec<Self> {
        let mut edges = Vec::new();
        tree.list_edges(state, &mut edges);
        edges.into_iter().map(|edge| Self::edge(tree, edge)).chain(Self::ending(tree, state)).collect()
    }

    fn opening(self, tree: &Tree) -> Option<Symbol> {
        tree.text(self.write).first().copied()
    }
}

/// A set of places, as the words of its bitmap that are not zero, in order.
#[derive(Default)]
struct Places(Vec<(usize, u64)>);

impl Places {
    fn insert(&mut self, place: usize) {
        let word = place / 64;
        let bit = 1 << (place % 64);
        match self.0.binary_search_by_key(&word, |entry| entry.0) {
            Ok(found) => self.0[found].1 |= bit,
            Err(gap) => self.0.insert(gap, (word, bit)),
        }
    }
}

/// The red states that have a branch on one symbol.
#[derive(Default)]
struct Column {
    all: Places,
    fixed: Places,
    /// Those whose branch writes nothing.
    silent: Places,
    /// By the first symbol written. A branch that push-back has since silenced stays here too.
    opening: HashMap<Symbol, Places>,
}

impl Column {
    /// Those whose output does not differ from this one's at the first symbol, nor run past an empty one.
    fn agreeing(&self, branch: Branch, opening: Option<Symbol>) -> impl Iterator<Item = &(usize, u64)> {
        let silent = (branch.read.is_some() || opening.is_none()).then_some(&self.silent);
        silent.into_iter().chain(opening.and_then(|symbol| self.opening.get(&symbol))).flat_map(|places| &places.0)
    }
}

/// An index of the branches of some red states, each known by its place in their list.
#[derive(Default)]
pub struct Sieve {
    columns: HashMap<Option<Symbol>, Column>,
}

impl Sieve {
    /// Takes note of a branch that is new or has changed.
    pub fn note(&mut self, tree: &Tree, place: usize, branch: Branch) {
        let column = self.columns.entry(branch.read).or_default();
        column.all.insert(place);
        if branch.fixed {
            column.fixed.insert(place);
        }
        match branch.opening(tree) {
            Some(symbol) => column.opening.entry(symbol).or_default().insert(place),
            None => column.silent.insert(place),
        }
    }

    /// Strikes off the states with a fixed branch that contradicts one of the blue state's.
    pub fn strike(&self, tree: &Tree, branches: &[Branch], list: &mut Shortlist) {
        let mut agreeing = vec![0; list.open.len()];
        for &branch in branches {
            let Some(column) = self.columns.get(&branch.read) else { continue };
            agreeing.fill(0);
            for &(word, bits) in column.agreeing(branch, branch.opening(tree)) {
                agreeing[word] |= bits;
            }
            for &(word, bits) in &column.fixed.0 {
                list.open[word] &= !bits | agreeing[word];
            }
            list.work += list.open.len() / 8;
        }
    }

    /// Bounds each state's score. A merge saves only symbols of the blue state's subtree, and none
    /// of a branch that the red state lacks, or begins with another symbol.
    pub fn bound(&self, tree: &Tree, branches: &[Branch], list: &mut Shortlist) {
        // Weighing more of the subtree than there are states to try would cost more than it can save.
        let mut allowance = list.open.len() * 64;
        list.highest = 0;
        for &branch in branches {
            let Some(column) = self.columns.get(&branch.read) else { continue };
            let weight = branch.edge.map_or(Some(branch.write.len), |edge| tree.weight(edge, &mut allowance));
            match (weight.unwrap_or(u32::MAX), branch.opening(tree)) {
                (0, _) => {}
                (weight, None) => list.raise(column.all.0.iter(), weight),
                (weight, opening) => list.raise(column.agreeing(branch, opening), weight),
            }
        }
        list.work += list.open.len() * 64 - allowance;
    }
}

/// The places of the red states that are still worth trying for one blue state.
#[derive(Default)]
pub struct Shortlist {
    open: Vec<u64>,
    /// The first word of `open` that may have a bit left.
    word: usize,
    /// The most that a merge can score, by place; without them, `highest` holds for all.
    bounds: Vec<u32>,
    highest: u32,
    /// What making the list took, in units like a fold's steps.
    pub work: usize,
}

impl Shortlist {
    pub fn all(states: usize) -> Self {
        let word = |word: usize| u64::MAX >> (64 * (word + 1)).saturating_sub(states);
        Self {
            open: (0..states.div_ceil(64)).map(word).collect(),
            word: 0,
            bounds: Vec::new(),
            highest: u32::MAX,
            work: 0,
        }
    }

    fn raise<'a>(&mut self, places: impl Iterator<Item = &'a (usize, u64)>, weight: u32) {
        self.bounds.resize(self.open.len() * 64, 0);
        for &(word, bits) in places {
            let mut bits = bits & self.open[word];
            while let Some(bit) = take_lowest(&mut bits) {
                let bound = &mut self.bounds[word * 64 + bit];
                *bound = bound.saturating_add(weight);
            }
        }
        self.highest = self.highest.saturating_add(weight);
        self.work += self.open.len();
    }

    /// The oldest state left whose merge may score `needed`. That must not fall from call to call.
    pub fn next(&mut self, needed: i64) -> Option<usize> {
        while i64::from(self.highest) >= needed {
            let bits = self.open.get_mut(self.word)?;
            while let Some(bit) = take_lowest(bits) {
                let place = self.word * 64 + bit;
                if self.bounds.get(place).is_none_or(|&bound| i64::from(bound) >= needed) {
                    return Some(place);
                }
            }
            self.word += 1;
        }
        None
    }
}

fn take_lowest(bits: &mut u64) -> Option<usize> {
    let lowest = (*bits != 0).then(|| bits.trailing_zeros() as usize)?;
    *bits &= *bits - 1;
    Some(lowest)
}
