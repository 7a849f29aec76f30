//! Merging a blue state into a red one. Most merges fail, so a fold changes the tree in place,
//! writes down how to undo that, and leaves whatever only a lasting merge needs for later.

use super::tree::{Node, NodeId, Span, Tree};
use crate::fst::StateId;

/// An edge of the blue state's subtree that is yet to be folded into a state.
struct Pending {
    state: Target,
    edge: NodeId,
    /// The symbols pushed back in front of its output. They are written there only if the edge moves.
    pushed: u32,
}

/// A state that is being folded into.
#[derive(Clone, Copy)]
struct Target {
    node: NodeId,
    red: Option<StateId>,
}

/// What a fold did that the [`Frontier`](super::frontier::Frontier) must follow up if it lasts.
#[derive(Clone, Copy)]
pub enum Change {
    /// `edge` was folded into `own`, which leaves the red state `from` or a state that is not red.
    Met { from: Option<StateId>, own: NodeId, edge: NodeId },
    /// A red state gained an edge.
    Moved { from: StateId, edge: NodeId },
    /// A red state became final.
    Ended(StateId),
}

/// The working memory of folds.
#[derive(Default)]
pub struct Fold {
    /// The steps that all folds so far have taken, and the like work of choosing them.
    pub work: usize,
    score: i64,
    pending: Vec<Pending>,
    undo: Vec<(NodeId, Node)>,
    changes: Vec<Change>,
    edges: Vec<NodeId>,
}

impl Fold {
    /// How many output symbols the merge would save, or `None` if it fails. The tree is left as it was.
    pub fn score(&mut self, tree: &mut Tree, blue: NodeId, red: StateId) -> Option<i64> {
        let merged = self.merge(tree, blue, red).is_some();
        while let Some((id, node)) = self.undo.pop() {
            tree[id] = node;
        }
        merged.then_some(self.score)
    }

    /// Merges for good, but for the edges' counts. If that fails, the tree is of no more use.
    pub fn merge(&mut self, tree: &mut Tree, blue: NodeId, red: StateId) -> Option<&[Change]> {
        self.score = 0;
        self.pending.clear();
        self.undo.clear();
        self.changes.clear();
        self.edit(tree, blue).red = Some(red);
        self.fold_state(tree, Target { node: tree.reds()[red.index()], red: Some(red) }, blue, 0)?;
        while let Some(pending) = self.pending.pop() {
            self.fold_edge(tree, pending)?;
        }
        Some(&self.changes)
    }

    fn fold_state(&mut self, tree: &mut Tree, state: Target, folded: NodeId, pushed: u32) -> Option<()> {
        self.work += 1;
        if let Some(output) = tree[folded].final_output {
            match tree[state.node].final_output {
                Some(own) if tree.text(own) != tree.text(output.after(pushed)) => return None,
                Some(_) => self.score += i64::from(output.len),
                None => {
                    self.edit(tree, state.node).final_output = Some(output.after(pushed));
                    self.score -= i64::from(pushed);
                    self.changes.extend(state.red.map(Change::Ended));
                }
            }
        }
        self.pending.extend(tree[folded].edges.map(|edge| Pending { state, edge, pushed }));
        Some(())
    }

    fn fold_edge(&mut self, tree: &mut Tree, Pending { state, edge, pushed }: Pending) -> Option<()> {
        let Node { read, write, siblings, .. } = tree[edge];
        // The siblings go under what this edge adds, so that its subtree is folded to the end first.
        for edge in siblings.into_iter().flatten() {
            self.pending.push(Pending { state, edge, pushed });
        }
        match tree.edge(state.node, read) {
            Ok(own) => {
                self.changes.push(Change::Met { from: state.red, own, edge });
                self.score += i64::from(write.len);
                self.meet(tree, own, edge, write.after(pushed))
            }
            Err(vacancy) => {
                self.changes.extend(state.red.map(|from| Change::Moved { from, edge }));
                self.score -= i64::from(pushed);
                let moved = self.edit(tree, edge);
                moved.write = write.after(pushed);
                moved.siblings = [None; 2];
                self.edit(tree, vacancy.holder);
                tree.fill(vacancy, edge);
                Some(())
            }
        }
    }

    /// Leaves on `own` what it and `edge` both write, and pushes the remainders back on both sides.
    fn meet(&mut self, tree: &mut Tree, own: NodeId, edge: NodeId, write: Span) -> Option<()> {
        let Node { write: own_write, red, .. } = tree[own];
        let common = tree.common(own_write, write);
        if common < own_write.len {
            if red.is_some() {
                return None;
            }
            self.push_back(tree, own, own_write.len - common);
        }
        let node = red.map_or(own, |red| tree.reds()[red.index()]);
        self.fold_state(tree, Target { node, red }, edge, write.len - common)
    }

    /// Moves the last symbols that an edge writes to the front of all that its state writes.
    fn push_back(&mut self, tree: &mut Tree, id: NodeId, pushed: u32) {
        tree.list_edges(id, &mut self.edges);
        let node = self.edit(tree, id);
        node.write.len -= pushed;
        node.final_output = node.final_output.map(|output| output.after(pushed));
        let copies = self.edges.len() + usize::from(node.final_output.is_some());
        for &edge in &self.edges {
            self.undo.push((edge, tree[edge]));
            tree[edge].write = tree[edge].write.after(pushed);
        }
        self.score -= i64::from(pushed) * (copies as i64 - 1);
        self.work += copies;
    }

    fn edit<'t>(&mut self, tree: &'t mut Tree, id: NodeId) -> &'t mut Node {
        self.undo.push((id, tree[id]));
        &mut tree[id]
    }
}
