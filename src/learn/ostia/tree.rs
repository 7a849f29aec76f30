//! The transducer while it is being learned: red states, with what is left of the prefix tree
//! hanging from them.

use std::iter;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::fst::StateId;
use crate::symbol::Symbol;
use crate::task::TrainingSet;

/// A state of the prefix tree, and the one edge that led to it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NodeId(NonZeroU32);

impl NodeId {
    pub const ROOT: Self = Self(NonZeroU32::MIN);

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// An output, as a stretch of the training targets. What the edges above it write, back to the
/// nearest red state, lies just before it, so that pushing symbols back copies nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// With `pushed` more symbols in front.
    pub fn after(self, pushed: u32) -> Self {
        Self { start: self.start - pushed, len: self.len + pushed }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub read: Symbol,
    pub write: Span,
    /// The training pairs that pass along the edge.
    pub count: u32,
    /// The red state that the edge leads to; until there is one, it leads to this node's own state.
    pub red: Option<StateId>,
    /// The edges of one state form a digital search tree on the bits of their symbols. It finds an
    /// edge in logarithmic time in any alphabet, and takes in a new one by changing a single link.
    pub siblings: [Option<NodeId>; 2],
    /// The top of the search tree of the state's own edges.
    pub edges: Option<NodeId>,
    pub final_output: Option<Span>,
    /// The length of the input that led to the state in the prefix tree.
    pub depth: u32,
}

impl Node {
    pub fn new(read: Symbol, write: Span, count: u32, depth: u32) -> Self {
        Self { read, write, count, red: None, siblings: [None; 2], edges: None, final_output: None, depth }
    }
}

/// The link at which a state would hold an edge that it lacks.
#[derive(Clone, Copy)]
pub struct Vacancy {
    pub holder: NodeId,
    sibling: Option<usize>,
}

pub struct Tree {
    pub data: Arc<TrainingSet>,
    /// The edge into the root writes the initial output.
    nodes: Vec<Node>,
    /// The red states, oldest first.
    reds: Vec<NodeId>,
}

impl Tree {
    pub fn new(data: Arc<TrainingSet>, root: Node) -> Self {
        let mut nodes = Vec::with_capacity(data.pairs.sources().symbols().len() + 1);
        nodes.push(root);
        Self { data, nodes, reds: Vec::new() }
    }

    /// The states of the prefix tree, those since merged away included.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn holds(&self, node: NodeId) -> bool {
        node.index() < self.nodes.len()
    }

    pub fn reds(&self) -> &[NodeId] {
        &self.reds
    }

    pub fn promote(&mut self, node: NodeId) -> StateId {
        let state = StateId::from_index(self.reds.len());
        self.reds.push(node);
        self[node].red = Some(state);
        state
    }

    pub fn text(&self, span: Span) -> &[Symbol] {
        &self.data.pairs.targets().symbols()[span.start as usize..][..span.len as usize]
    }

    /// The length of the longest common prefix.
    pub fn common(&self, a: Span, b: Span) -> u32 {
        iter::zip(self.text(a), self.text(b)).take_while(|(a, b)| a == b).count() as u32
    }

    /// Gives a state an edge, on a symbol that it has none for, to a new state.
    pub fn grow(&mut self, state: NodeId, node: Node) -> NodeId {
        let id = NodeId(NonZeroU32::MIN.saturating_add(self.nodes.len() as u32));
        self.nodes.push(node);
        if let Err(vacancy) = self.edge(state, node.read) {
            self.fill(vacancy, id);
        }
        id
    }

    pub fn edge(&self, state: NodeId, read: Symbol) -> Result<NodeId, Vacancy> {
        let mut edge = self[state].edges.ok_or(Vacancy { holder: state, sibling: None })?;
        let mut bits = read.index();
        while self[edge].read != read {
            edge = self[edge].siblings[bits & 1].ok_or(Vacancy { holder: edge, sibling: Some(bits & 1) })?;
            bits >>= 1;
        }
        Ok(edge)
    }

    pub fn fill(&mut self, vacancy: Vacancy, edge: NodeId) {
        let holder = &mut self[vacancy.holder];
        match vacancy.sibling {
            Some(side) => holder.siblings[side] = Some(edge),
            None => holder.edges = Some(edge),
        }
    }

    /// The output symbols on an edge and in the subtree below it, or `None` if that has more states
    /// than are left of the allowance.
    pub fn weight(&self, edge: NodeId, allowance: &mut usize) -> Option<u32> {
        let own = |node: &Node| node.write.len + node.final_output.map_or(0, |output| output.len);
        let mut weight = own(&self[edge]);
        let mut unseen = Vec::from_iter(self[edge].edges);
        while let Some(node) = unseen.pop().map(|edge| &self[edge]) {
            *allowance = allowance.checked_sub(1)?;
            weight += own(node);
            unseen.extend(node.siblings.into_iter().chain([node.edges]).flatten());
        }
        Some(weight)
    }

    /// Replaces the contents of `edges` by a state's edges, in no particular order.
    pub fn list_edges(&self, state: NodeId, edges: &mut Vec<NodeId>) {
        edges.clear();
        edges.extend(self[state].edges);
        let mut next = 0;
        while let Some(&edge) = edges.get(next) {
            edges.extend(self[edge].siblings.into_iter().flatten());
            next += 1;
        }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.index()]
    }
}
