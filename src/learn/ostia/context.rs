//! The red states that a blue one may merge into.
//!
//! OSTIA-DR has n-gram models of the domain and the range: two states may merge only if the last
//! n − 1 symbols read, and the last n − 1 written, are the same on the way to both. Without such
//! models, every state has the empty context.

use std::collections::HashMap;
use std::sync::Arc;

use super::sieve::{Branch, Shortlist, Sieve};
use super::tree::{NodeId, Tree};
use crate::fst::StateId;
use crate::symbol::Symbol;

/// Trying fewer states than this is quicker than sifting them.
const WORTH_SIFTING: usize = 24;

/// The last symbols read and written. Near the start there are fewer, which stands for the padding.
#[derive(PartialEq, Eq, Hash)]
pub struct Context {
    read: Vec<Symbol>,
    written: Vec<Symbol>,
}

/// The red states of one context.
pub struct Class {
    context: Arc<Context>,
    /// Oldest first.
    pub states: Vec<StateId>,
    sieve: Option<Box<Sieve>>,
}

impl Class {
    /// With `scored`, the list also bounds each merge's score.
    pub fn shortlist(&self, tree: &Tree, blue: NodeId, scored: bool) -> Shortlist {
        let mut list = Shortlist::all(self.states.len());
        if let Some(sieve) = &self.sieve {
            let branches = Branch::all(tree, blue);
            sieve.strike(tree, &branches, &mut list);
            if scored {
                sieve.bound(tree, &branches, &mut list);
            }
        }
        list
    }

    fn push(&mut self, tree: &Tree, state: StateId) {
        self.states.push(state);
        if self.states.len() >= WORTH_SIFTING {
            let first_new = if self.sieve.is_some() { self.states.len() - 1 } else { 0 };
            let sieve = self.sieve.get_or_insert_default();
            for (place, state) in self.states.iter().enumerate().skip(first_new) {
                for branch in Branch::all(tree, tree.reds()[state.index()]) {
                    sieve.note(tree, place, branch);
                }
            }
        }
    }
}

pub struct Contexts {
    /// How many symbols read, and how many written, a context holds.
    reads: usize,
    writes: usize,
    classes: Vec<Class>,
    numbers: HashMap<Arc<Context>, usize>,
    /// By red state.
    members: Vec<Member>,
}

/// A red state's class, and its place there.
#[derive(Clone, Copy)]
struct Member {
    class: usize,
    place: usize,
}

impl Contexts {
    pub fn new(domain: Option<usize>, range: Option<usize>) -> Self {
        let [reads, writes] = [domain, range].map(|order| order.map_or(0, |order| order.saturating_sub(1)));
        Self { reads, writes, classes: Vec::new(), numbers: HashMap::new(), members: Vec::new() }
    }

    /// The context at the end of an edge from a red state, or with `None` of the edge into the root.
    /// It is worked out when it is needed, since push-back changes what the edge writes.
    pub fn after(&self, tree: &Tree, from: Option<StateId>, edge: NodeId) -> Context {
        let write = tree.text(tree[edge].write);
        let Some(from) = from else { return Context { read: Vec::new(), written: last(self.writes, &[], write) } };
        let before = &self.classes[self.members[from.index()].class].context;
        Context {
            read: last(self.reads, &before.read, &[tree[edge].read]),
            written: last(self.writes, &before.written, write),
        }
    }

    /// The number of the context's class, if a red state has that context.
    pub fn find(&self, context: &Context) -> Option<usize> {
        self.numbers.get(context).copied()
    }

    pub fn class(&self, number: usize) -> &Class {
        &self.classes[number]
    }

    /// Adds the newest red state.
    pub fn add(&mut self, tree: &Tree, state: StateId, context: Context) {
        let number = *self.numbers.entry(Arc::new(context)).or_insert_with_key(|context| {
            self.classes.push(Class { context: context.clone(), states: Vec::new(), sieve: None });
            self.classes.len() - 1
        });
        self.members.push(Member { class: number, place: self.classes[number].states.len() });
        self.classes[number].push(tree, state);
    }

    /// Takes note of a red state's branch that is new or has changed.
    pub fn note(&mut self, tree: &Tree, state: StateId, branch: Branch) {
        let Member { class, place } = self.members[state.index()];
        if let Some(sieve) = &mut self.classes[class].sieve {
            sieve.note(tree, place, branch);
        }
    }
}

/// The last `count` symbols of two strings put together.
fn last(count: usize, first: &[Symbol], second: &[Symbol]) -> Vec<Symbol> {
    first.iter().chain(second).skip((first.len() + second.len()).saturating_sub(count)).copied().collect()
}
