//! Which states are kept and which wait, and the two things that can become of a waiting one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::context::Contexts;
use super::fold::{Change, Fold};
use super::keys::{Merging, Ostia};
use super::sieve::Branch;
use super::tree::{NodeId, Tree};
use crate::fst::StateId;

/// The work of a decision apart from its folds, in a fold's steps.
const DECIDING: usize = 30;

/// A waiting state, and the kept state that it merges into; with none, it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision(pub NodeId, pub Option<StateId>);

/// A waiting state's place in the queue: by its edge's count where that matters, then by number.
type Rank = (Reverse<u32>, u32, NodeId);

/// The waiting states in order, each with the kept state that its edge leaves.
pub struct Queue {
    by_count: bool,
    parents: BTreeMap<Rank, StateId>,
    /// The training pairs that pass through a waiting state.
    pairs: usize,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn get(&self, place: usize) -> Option<(StateId, NodeId)> {
        self.parents.iter().nth(place).map(|(rank, &parent)| (parent, rank.2))
    }

    fn rank(&self, tree: &Tree, node: NodeId) -> Rank {
        (Reverse(if self.by_count { tree[node].count } else { 0 }), tree[node].depth, node)
    }

    fn insert(&mut self, tree: &Tree, parent: StateId, node: NodeId) {
        self.parents.insert(self.rank(tree, node), parent);
        self.pairs += tree[node].count as usize;
    }

    /// Gives the state's parent, if it was waiting.
    fn remove(&mut self, tree: &Tree, node: NodeId) -> Option<StateId> {
        let parent = self.parents.remove(&self.rank(tree, node))?;
        self.pairs -= tree[node].count as usize;
        Some(parent)
    }
}

pub struct Frontier {
    pub tree: Tree,
    pub fold: Fold,
    pub contexts: Contexts,
    pub waiting: Queue,
    /// The states, kept or not, that have not been merged away.
    pub states_left: usize,
}

impl Frontier {
    /// Keeps the root of a prefix tree.
    pub fn new(tree: Tree, recipe: &Ostia) -> Self {
        let contexts = Contexts::new(recipe.domain, recipe.range);
        let waiting = Queue { by_count: recipe.merging != Merging::Level, parents: BTreeMap::new(), pairs: 0 };
        let mut frontier = Self { states_left: tree.len(), tree, fold: Fold::default(), contexts, waiting };
        frontier.keep(None, NodeId::ROOT);
        frontier
    }

    /// The share of the training pairs that the kept states translate without the rest of the tree.
    pub fn settled(&self) -> f32 {
        1.0 - self.waiting.pairs as f32 / self.tree[NodeId::ROOT].count as f32
    }

    /// `None` if it cannot be done, as when it comes from the checkpoint of other pairs.
    pub fn apply(&mut self, Decision(node, kept): Decision) -> Option<()> {
        if !self.tree.holds(node) || kept.is_some_and(|kept| kept.index() >= self.tree.kept().len()) {
            return None;
        }
        let parent = self.waiting.remove(&self.tree, node)?;
        match kept {
            Some(kept) => self.merge(node, kept)?,
            None => self.keep(Some(parent), node),
        }
        self.contexts.note(&self.tree, parent, Branch::edge(&self.tree, node));
        self.fold.work += DECIDING;
        Some(())
    }

    fn keep(&mut self, parent: Option<StateId>, node: NodeId) {
        let context = self.contexts.after(&self.tree, parent, node);
        let state = self.tree.keep(node);
        self.contexts.keep(&self.tree, state, context);
        let mut edges = Vec::new();
        self.tree.list_edges(node, &mut edges);
        for edge in edges {
            self.waiting.insert(&self.tree, state, edge);
        }
    }

    fn merge(&mut self, node: NodeId, kept: StateId) -> Option<()> {
        let Self { tree, fold, contexts, waiting, states_left } = self;
        *states_left -= 1;
        for &change in fold.merge(tree, node, kept)? {
            match change {
                Change::Met { from, own, edge } => {
                    let parent = from.filter(|_| tree[own].kept.is_none()).and_then(|_| waiting.remove(tree, own));
                    tree[own].count += tree[edge].count;
                    *states_left -= 1;
                    if let Some(parent) = parent {
                        waiting.insert(tree, parent, own);
                        contexts.note(tree, parent, Branch::edge(tree, own));
                    }
                }
                Change::Moved { from, edge } => {
                    waiting.insert(tree, from, edge);
                    contexts.note(tree, from, Branch::edge(tree, edge));
                }
                Change::Ended(state) => contexts.note(tree, state, Branch::ending(tree, tree.kept()[state.index()])?),
            }
        }
        Some(())
    }
}
