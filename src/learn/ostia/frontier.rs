//! OSTIA's part of the red-blue loop: the blue states in order, and the search for each one's best merge.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::context::Contexts;
use super::error_model::Prices;
use super::fold::{Change, Fold};
use super::model::OstiaModel;
use super::sieve::{Branch, Shortlist};
use super::tree::{NodeId, Tree};
use crate::fst::StateId;
use crate::learn::Model;
use crate::learn::red_blue::{Proposal, RedBlueTree, StateCounts};

/// The work of a decision apart from its folds, in a fold's steps.
const DECIDING: usize = 30;

/// How merges are chosen.
#[derive(Clone, Copy)]
pub struct Strategy {
    /// How many blue states are compared.
    pub candidates: usize,
    /// With `None`, merges are not scored, and the blue states go by level alone.
    pub min_score: Option<i64>,
}

/// A blue state's place in the queue: by its edge's count where that matters, then by number.
type Rank = (Reverse<u32>, u32, NodeId);

/// The blue states in order, each with the red state that its edge leaves.
struct Queue {
    by_count: bool,
    parents: BTreeMap<Rank, StateId>,
    /// The training pairs that pass through a blue state.
    pairs: usize,
}

impl Queue {
    fn rank(&self, tree: &Tree, node: NodeId) -> Rank {
        (Reverse(if self.by_count { tree[node].count } else { 0 }), tree[node].depth, node)
    }

    fn insert(&mut self, tree: &Tree, parent: StateId, node: NodeId) {
        self.parents.insert(self.rank(tree, node), parent);
        self.pairs += tree[node].count as usize;
    }

    /// Gives the state's parent, if it was blue.
    fn remove(&mut self, tree: &Tree, node: NodeId) -> Option<StateId> {
        let parent = self.parents.remove(&self.rank(tree, node))?;
        self.pairs -= tree[node].count as usize;
        Some(parent)
    }
}

/// A blue state that is being tried with the red states of its class.
pub struct Candidate {
    blue: NodeId,
    /// `None` if no red state has its context.
    class: Option<usize>,
    untried: Shortlist,
    /// The best merge so far, with its score. The oldest red state wins a tie.
    best: Option<(StateId, i64)>,
}

pub struct Frontier {
    tree: Tree,
    fold: Fold,
    contexts: Contexts,
    queue: Queue,
    states_left: usize,
    strategy: Strategy,
    /// For the model's corrections.
    prices: Option<Prices>,
}

impl Frontier {
    /// Makes the root of a prefix tree red.
    pub fn new(tree: Tree, contexts: Contexts, strategy: Strategy, prices: Option<Prices>) -> Self {
        let queue = Queue { by_count: strategy.min_score.is_some(), parents: BTreeMap::new(), pairs: 0 };
        let mut frontier =
            Self { states_left: tree.len(), tree, fold: Fold::default(), contexts, queue, strategy, prices };
        frontier.promote(NodeId::ROOT);
        frontier
    }
}

impl RedBlueTree for Frontier {
    type Id = NodeId;
    type Candidate = Candidate;

    fn candidate(&mut self, rank: usize) -> Option<Candidate> {
        let Self { tree, fold, contexts, queue, strategy, .. } = self;
        let (&(_, _, blue), &parent) = queue.parents.iter().take(strategy.candidates).nth(rank)?;
        let class = contexts.find(&contexts.after(tree, Some(parent), blue));
        let shortlist = |class| contexts.class(class).shortlist(tree, blue, strategy.min_score.is_some());
        let untried = class.map(shortlist).unwrap_or_default();
        fold.work += untried.work;
        Some(Candidate { blue, class, untried, best: None })
    }

    fn propose(&mut self, candidate: &mut Candidate, to_beat: f64, limit: usize) -> Option<Proposal<NodeId>> {
        let Self { tree, fold, contexts, strategy, .. } = self;
        let &mut Candidate { blue, class, ref mut untried, ref mut best } = candidate;
        let promotion = Proposal::certain(blue, None);
        let Some(class) = class.map(|class| contexts.class(class)) else { return Some(promotion) };
        while fold.work < limit {
            // Once a state is known to have a merge, only one that beats every other is of interest.
            let needed = match *best {
                Some((_, score)) => score.max(to_beat as i64) + 1,
                None => strategy.min_score.unwrap_or(i64::MIN),
            };
            let Some(red) = untried.next(needed).map(|place| class.states[place]) else {
                return Some(best.map_or(promotion, |(red, score)| Proposal {
                    blue,
                    red: Some(red),
                    merit: score as f64,
                }));
            };
            let Some(score) = fold.score(tree, blue, red).filter(|&score| score >= needed) else { continue };
            if strategy.min_score.is_none() {
                return Some(Proposal::certain(blue, Some(red)));
            }
            *best = Some((red, score));
        }
        None
    }

    fn is_blue(&self, node: NodeId) -> bool {
        self.tree.holds(node) && self.queue.parents.contains_key(&self.queue.rank(&self.tree, node))
    }

    fn promote(&mut self, node: NodeId) {
        let Self { tree, fold, contexts, queue, .. } = self;
        // Only the root has no parent.
        let parent = queue.remove(tree, node);
        let context = contexts.after(tree, parent, node);
        let state = tree.promote(node);
        contexts.add(tree, state, context);
        let mut edges = Vec::new();
        tree.list_edges(node, &mut edges);
        for edge in edges {
            queue.insert(tree, state, edge);
        }
        if let Some(parent) = parent {
            contexts.note(tree, parent, Branch::edge(tree, node));
        }
        fold.work += DECIDING;
    }

    fn merge(&mut self, blue: NodeId, red: StateId) -> Option<()> {
        let Self { tree, fold, contexts, queue, states_left, .. } = self;
        let parent = queue.remove(tree, blue)?;
        *states_left -= 1;
        for &change in fold.merge(tree, blue, red)? {
            match change {
                Change::Met { from, own, edge } => {
                    let parent = from.filter(|_| tree[own].red.is_none()).and_then(|_| queue.remove(tree, own));
                    tree[own].count += tree[edge].count;
                    *states_left -= 1;
                    if let Some(parent) = parent {
                        queue.insert(tree, parent, own);
                        contexts.note(tree, parent, Branch::edge(tree, own));
                    }
                }
                Change::Moved { from, edge } => {
                    queue.insert(tree, from, edge);
                    contexts.note(tree, from, Branch::edge(tree, edge));
                }
                Change::Ended(state) => contexts.note(tree, state, Branch::ending(tree, tree.reds()[state.index()])?),
            }
        }
        contexts.note(tree, parent, Branch::edge(tree, blue));
        fold.work += DECIDING;
        Some(())
    }

    fn work(&self) -> usize {
        self.fold.work
    }

    fn counts(&self) -> StateCounts {
        StateCounts { in_prefix_tree: self.tree.len(), left: self.states_left, red: self.tree.reds().len() }
    }

    fn settled(&self) -> Option<f32> {
        Some(1.0 - self.queue.pairs as f32 / self.tree[NodeId::ROOT].count as f32)
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(OstiaModel::new(&self.tree, self.prices))
    }
}
