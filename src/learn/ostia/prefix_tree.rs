//! Building the onward prefix tree, a slice at a time.
//!
//! It is built from the top, depth first: the pairs that pass through a state are sorted by their
//! next symbol, and each group's edge writes all that the group's outputs still have in common. So
//! the tree is onward from the start, and a subtree lies together in memory.
//!
//! That lets an edge write a whole word as soon as only one word is left. To prefer copies, after
//! Gildea and Jurafsky (1996), each pair is first aligned, and no symbol is written before the input
//! symbol that it is aligned with has been read.

use std::ops::Range;
use std::sync::Arc;

use super::tree::{Node, NodeId, Span, Tree};
use crate::eval::Namesakes;
use crate::symbol::Symbol;
use crate::task::TrainingSet;

/// What is left of a training pair, as places in the training sources and targets.
struct Rest {
    /// The rank of the symbol last read; `None` at the end of the input.
    rank: Option<u32>,
    source: Range<u32>,
    target: Range<u32>,
    /// The place in the targets up to which it may be written by now.
    due: u32,
}

/// One input has two outputs.
struct Conflict;

pub struct TreeBuilder {
    tree: Tree,
    /// Each input symbol's place in the order of symbols.
    ranks: Vec<u32>,
    rests: Vec<Rest>,
    /// For each place in the sources, how far the target is due once that symbol is read; `None` if all of it always is.
    dues: Option<Vec<u32>>,
    /// The states whose edges are yet to be made, each with its part of `rests`.
    open: Vec<(NodeId, Range<usize>)>,
}

impl TreeBuilder {
    pub fn new(data: Arc<TrainingSet>, ranks: Vec<u32>, prefers_copies: bool) -> Self {
        let dues = prefers_copies.then(|| aligned_dues(&data));
        Self::of_pairs(0..data.pairs.len(), data, ranks, dues)
    }

    fn of_pairs(
        pairs: impl IntoIterator<Item = usize>,
        data: Arc<TrainingSet>,
        ranks: Vec<u32>,
        dues: Option<Vec<u32>>,
    ) -> Self {
        let narrow = |span: Range<usize>| span.start as u32..span.end as u32;
        let sources = data.pairs.sources();
        let targets = data.pairs.targets();
        let rest = |pair| {
            let target = narrow(targets.span(pair));
            let due = if dues.is_some() { target.start } else { target.end };
            Rest { rank: None, source: narrow(sources.span(pair)), target, due }
        };
        let mut rests: Vec<Rest> = pairs.into_iter().map(rest).collect();
        let root = Node::new(Symbol(0), take_common_prefix(&mut rests, targets.symbols()), rests.len() as u32, 0);
        Self { tree: Tree::new(data, root), ranks, open: vec![(NodeId::ROOT, 0..rests.len())], rests, dues }
    }

    /// Moves about `work` pairs on by one symbol. True once the tree is whole.
    pub fn advance(&mut self, work: usize) -> bool {
        let data = self.tree.data.clone();
        let mut done = 0;
        while done < work
            && let Some((state, part)) = self.open.pop()
        {
            done += part.len();
            if self.branch(state, part, &data).is_err() {
                // Looking for conflicts takes longer than building the tree, so it waits for proof of one.
                *self =
                    Self::of_pairs(data.functional(), data.clone(), std::mem::take(&mut self.ranks), self.dues.take());
                break;
            }
        }
        self.open.is_empty()
    }

    /// The share of the pairs that have been followed to their end.
    pub fn fraction(&self) -> f32 {
        self.open.last().map_or(1.0, |(_, part)| part.start as f32 / self.rests.len() as f32)
    }

    pub fn finish(self) -> Tree {
        self.tree
    }

    /// Makes a state's final output and edges. States of one depth are numbered in the order of their inputs.
    fn branch(&mut self, state: NodeId, part: Range<usize>, data: &TrainingSet) -> Result<(), Conflict> {
        let sources = data.pairs.sources().symbols();
        let targets = data.pairs.targets().symbols();
        let mut start = part.start;
        let rests = &mut self.rests[part];
        for rest in rests.iter_mut() {
            let place = rest.source.next().map(|place| place as usize);
            rest.rank = place.map(|place| self.ranks[sources[place].index()]);
            rest.due = self.dues.as_ref().zip(place).map_or(rest.target.end, |(dues, place)| dues[place]);
        }
        rests.sort_unstable_by_key(|rest| rest.rank);

        let first_child = self.open.len();
        let depth = self.tree[state].depth + 1;
        for group in rests.chunk_by_mut(|a, b| a.rank == b.rank) {
            let write = take_common_prefix(group, targets);
            if group[0].rank.is_some() {
                let read = sources[group[0].source.start as usize - 1];
                let child = self.tree.grow(state, Node::new(read, write, group.len() as u32, depth));
                self.open.push((child, start..start + group.len()));
            } else if group.iter().all(|rest| rest.target.is_empty()) {
                self.tree[state].final_output = Some(write);
            } else {
                return Err(Conflict);
            }
            start += group.len();
        }
        self.open[first_child..].reverse();
        Ok(())
    }
}

fn aligned_dues(data: &TrainingSet) -> Vec<u32> {
    let namesakes = Namesakes::new(&data.alphabets);
    let mut dues = Vec::with_capacity(data.pairs.sources().symbols().len());
    for (number, pair) in data.pairs.iter().enumerate() {
        let start = data.pairs.targets().span(number).start;
        dues.extend(namesakes.piece_ends(pair.source, pair.target).into_iter().map(|end| (start + end) as u32));
    }
    dues
}

/// Takes from the front of every target what all of them have due there. Going a symbol at a time
/// keeps the work linear, however much a few of them share.
fn take_common_prefix(rests: &mut [Rest], targets: &[Symbol]) -> Span {
    let Some((first, others)) = rests.split_first() else { return Span::default() };
    let symbol =
        |rest: &Rest, place: usize| (rest.target.start..rest.due).nth(place).map(|place| targets[place as usize]);
    let shared = |&place: &usize| others.iter().all(|other| symbol(other, place) == symbol(first, place));
    let prefix = Span {
        start: first.target.start,
        len: (0..(first.target.start..first.due).len()).take_while(shared).count() as u32,
    };
    for rest in rests {
        rest.target.start += prefix.len;
    }
    prefix
}
