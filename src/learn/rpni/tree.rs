//! The machine while it is being learned: red states, with what is left of the prefix tree hanging from them.

use std::cmp::Reverse;
use std::iter;

use crate::fst::{Edge, State, StateId, Transducer};
use crate::learn::Model;
use crate::learn::red_blue::{Proposal, RedBlueTree, StateCounts};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::Traces;

/// A state of the prefix tree, and the one edge that led to it there.
pub type NodeId = u32;

const ROOT: NodeId = 0;
/// The evidence that a nat of precedent is worth.
const PRECEDENT: f64 = 2.0;

#[derive(Clone, Copy)]
struct Node {
    read: Symbol,
    /// What the edge writes, in a trace.
    output: Option<Symbol>,
    /// The label of the strings that end in the state.
    label: Option<Symbol>,
    /// The red state that the edge leads to; until there is one, it leads to this node's own state.
    red: Option<StateId>,
    first_edge: Option<NodeId>,
    /// The next edge from the same state.
    sibling: Option<NodeId>,
    /// The training pairs that pass along the edge.
    count: u32,
    depth: u32,
}

impl Node {
    fn new(read: Symbol, output: Option<Symbol>, depth: u32) -> Self {
        Self { read, output, label: None, red: None, first_edge: None, sibling: None, count: 0, depth }
    }
}

#[derive(Clone, Copy)]
pub struct Blue {
    id: NodeId,
    /// The training pairs that pass through it.
    count: u32,
    /// In the prefix tree.
    depth: u32,
    /// The number of the red state that its edge leaves.
    parent: usize,
    read: Symbol,
}

pub struct Tree {
    alphabets: Alphabets,
    traces: Traces,
    /// How many blue states are compared by their evidence; with `None`, they go by level.
    compared: Option<usize>,
    /// For the decision that is being made.
    candidates: Vec<Blue>,
    nodes: Vec<Node>,
    /// The red states, oldest first.
    reds: Vec<NodeId>,
    states_left: usize,
    work: usize,
    /// How to take back the last fold.
    undo: Vec<(NodeId, Node)>,
    /// A state, and the first of a list of edges that are yet to be folded into it.
    pending: Vec<(NodeId, NodeId)>,
    /// Each edge that the last fold folded into another, after that other.
    met: Vec<[NodeId; 2]>,
}

impl Tree {
    /// The memory of a node, and of what a fold notes about it.
    pub const BYTES_PER_NODE: usize = size_of::<Node>() + size_of::<(NodeId, Node)>() + size_of::<[NodeId; 2]>();

    pub fn new(alphabets: Alphabets, traces: Traces, compared: Option<usize>) -> Self {
        let root = Node { red: Some(StateId::START), ..Node::new(Symbol(0), None, 0) };
        Self {
            alphabets,
            traces,
            compared,
            candidates: Vec::new(),
            nodes: vec![root],
            reds: vec![ROOT],
            states_left: 1,
            work: 0,
            undo: Vec::new(),
            pending: Vec::new(),
            met: Vec::new(),
        }
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    fn edges(&self, state: NodeId) -> impl Iterator<Item = NodeId> {
        iter::successors(self.node(state).first_edge, |&edge| self.node(edge).sibling)
    }

    fn edge(&self, state: NodeId, read: Symbol) -> Option<NodeId> {
        self.edges(state).find(|&edge| self.node(edge).read == read)
    }

    /// Before any merge.
    pub fn add(&mut self, pair: Pair<'_>) {
        let mut state = ROOT;
        for (place, &read) in pair.source.iter().enumerate() {
            state = self.edge(state, read).unwrap_or_else(|| {
                let output = (self.traces == Traces::Mealy).then(|| pair.target[place]);
                let new = self.nodes.len() as NodeId;
                let sibling = self.nodes[state as usize].first_edge.replace(new);
                self.nodes.push(Node { sibling, ..Node::new(read, output, place as u32 + 1) });
                new
            });
            self.nodes[state as usize].count += 1;
        }
        if self.traces == Traces::Labelled {
            self.nodes[state as usize].label = Some(pair.target[0]);
        }
        self.states_left = self.nodes.len();
        self.work += 1 + pair.source.len();
    }

    fn blue_states(&self) -> impl Iterator<Item = Blue> {
        self.reds.iter().enumerate().flat_map(move |(parent, &red)| {
            let blues = self.edges(red).filter(|&edge| self.node(edge).red.is_none());
            blues.map(move |id| {
                let Node { read, count, depth, .. } = *self.node(id);
                Blue { id, count, depth, parent, read }
            })
        })
    }

    /// For each red state, how much the edges that are settled suggest it as the end of a blue state's
    /// edge. In a protocol, the same input with the same output mostly leads to the same state, or
    /// mostly stays where it is.
    fn precedents(&self, blue: Blue) -> Vec<f64> {
        let Node { read, output, .. } = *self.node(blue.id);
        let mut weights = vec![1.0 / self.reds.len() as f64; self.reds.len()];
        for (from, &red) in self.reds.iter().enumerate() {
            for edge in self.edges(red).map(|edge| self.node(edge)) {
                let Some(to) = edge.red.map(StateId::index) else { continue };
                weights[if to == from { blue.parent } else { to }] += match edge.output == output {
                    true if edge.read == read => 1.0,
                    true => 0.1,
                    false => 0.01,
                };
            }
        }
        weights
    }

    /// The red states that accept a blue one, with their scores: the best first, and the oldest on a tie.
    fn scored_merges(&mut self, blue: Blue) -> Vec<(StateId, f64)> {
        let reds = (0..self.reds.len()).map(StateId::from_index);
        let mut merges: Vec<_> = reds.filter_map(|red| Some((red, self.evidence(blue.id, red)? as f64))).collect();
        if merges.len() > 1 && self.traces == Traces::Mealy {
            let precedents = self.precedents(blue);
            for (red, score) in &mut merges {
                *score += PRECEDENT * libm::log(precedents[red.index()]);
            }
        }
        merges.sort_by(|a, b| b.1.total_cmp(&a.1));
        merges
    }

    /// The evidence for a merge, or `None` if it fails. The tree is left as it was.
    fn evidence(&mut self, blue: NodeId, red: StateId) -> Option<usize> {
        let evidence = self.fold(blue, red);
        while let Some((id, node)) = self.undo.pop() {
            self.nodes[id as usize] = node;
        }
        evidence
    }

    fn fold(&mut self, blue: NodeId, red: StateId) -> Option<usize> {
        self.undo.clear();
        self.pending.clear();
        self.met.clear();
        self.edit(blue).red = Some(red);
        let mut evidence = self.fold_state(self.reds[red.index()], blue)?;
        while let Some((state, edge)) = self.pending.pop() {
            self.work += 1;
            let Node { read, output, sibling, .. } = *self.node(edge);
            self.pending.extend(sibling.map(|sibling| (state, sibling)));
            let Some(own) = self.edge(state, read) else {
                let sibling = self.edit(state).first_edge.replace(edge);
                self.edit(edge).sibling = sibling;
                continue;
            };
            if self.node(own).output != output {
                return None;
            }
            self.met.push([own, edge]);
            let next = self.node(own).red.map_or(own, |red| self.reds[red.index()]);
            evidence += usize::from(output.is_some()) + self.fold_state(next, edge)?;
        }
        Some(evidence)
    }

    /// Gives the evidence of their labels, and leaves the edges of `folded` pending.
    fn fold_state(&mut self, state: NodeId, folded: NodeId) -> Option<usize> {
        let Node { label, first_edge, .. } = *self.node(folded);
        self.pending.extend(first_edge.map(|edge| (state, edge)));
        match (self.node(state).label, label) {
            (Some(own), Some(label)) => (own == label).then_some(1),
            (None, Some(_)) => {
                self.edit(state).label = label;
                Some(0)
            }
            (_, None) => Some(0),
        }
    }

    fn edit(&mut self, id: NodeId) -> &mut Node {
        self.undo.push((id, *self.node(id)));
        &mut self.nodes[id as usize]
    }
}

impl RedBlueTree for Tree {
    type Id = NodeId;
    type Candidate = Blue;

    fn candidate(&mut self, rank: usize) -> Option<Blue> {
        if rank == 0 {
            let mut blues: Vec<Blue> = self.blue_states().collect();
            self.work += blues.len();
            let key = |blue: &Blue| (self.compared.map(|_| Reverse(blue.count)), blue.depth, blue.parent, blue.read);
            let wanted = self.compared.unwrap_or(1);
            if blues.len() > wanted {
                blues.select_nth_unstable_by_key(wanted - 1, key);
                blues.truncate(wanted);
            }
            blues.sort_unstable_by_key(key);
            self.candidates = blues;
        }
        self.candidates.get(rank).copied()
    }

    fn propose(&mut self, &mut blue: &mut Blue, _to_beat: f64, _limit: usize) -> Option<Proposal<NodeId>> {
        if self.compared.is_none() {
            let mut reds = (0..self.reds.len()).map(StateId::from_index);
            return Some(Proposal::certain(blue.id, reds.find(|&red| self.evidence(blue.id, red).is_some())));
        }
        let merges = self.scored_merges(blue);
        let Some(&(red, score)) = merges.first() else { return Some(Proposal::certain(blue.id, None)) };
        let merit = match self.traces {
            Traces::Labelled => score,
            // Every edge of a trace is evidence, so a large subtree has much of it for any state that
            // accepts it. What tells is the lead over the next best.
            Traces::Mealy => merges.get(1).map_or(f64::INFINITY, |(_, next)| score - next),
        };
        Some(Proposal { blue: blue.id, red: Some(red), merit })
    }

    fn is_blue(&self, state: NodeId) -> bool {
        self.blue_states().any(|blue| blue.id == state)
    }

    fn promote(&mut self, blue: NodeId) {
        self.nodes[blue as usize].red = Some(StateId::from_index(self.reds.len()));
        self.reds.push(blue);
    }

    fn merge(&mut self, blue: NodeId, red: StateId) -> Option<()> {
        self.fold(blue, red)?;
        for &[own, edge] in &self.met {
            self.nodes[own as usize].count += self.nodes[edge as usize].count;
        }
        self.states_left -= 1 + self.met.len();
        Some(())
    }

    fn work(&self) -> usize {
        self.work
    }

    fn counts(&self) -> StateCounts {
        StateCounts { in_prefix_tree: self.nodes.len(), left: self.states_left, red: self.reds.len() }
    }

    /// A label is a final output.
    fn model(&self) -> Box<dyn Model> {
        let mut states = Vec::with_capacity(self.reds.len());
        for &red in &self.reds {
            let settled =
                |node: &Node| Some(Edge { read: node.read, write: Vec::from_iter(node.output), to: node.red? });
            let mut edges: Vec<_> = self.edges(red).filter_map(|edge| settled(self.node(edge))).collect();
            edges.sort_unstable_by_key(|edge| edge.read);
            let final_output = match self.traces {
                Traces::Mealy => Some(Vec::new()),
                Traces::Labelled => self.node(red).label.map(|label| vec![label]),
            };
            states.push(State { edges, final_output, ..State::default() });
        }
        Box::new(Transducer { alphabets: self.alphabets.clone(), initial: Vec::new(), states })
    }
}
