//! OSTIA as it is usually written down: recursive, with a copy of the machine for every trial.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use crate::fst::{Edge, State, StateId, Transducer};
use crate::symbol::Symbol;
use crate::task::TrainingSet;

type Word = Vec<Symbol>;

#[derive(Clone, Default)]
struct Node {
    /// What each edge writes, where it leads, and how many pairs pass along it.
    edges: BTreeMap<Symbol, (Word, usize, usize)>,
    last: Option<Word>,
}

#[derive(Clone)]
struct Machine {
    nodes: Vec<Rc<Node>>,
    kept: Vec<usize>,
}

fn common(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

impl Machine {
    /// The onward prefix tree, and its initial output.
    fn new(data: &TrainingSet) -> (Self, Word) {
        let prefixes = data.pairs.sources().iter().flat_map(|input| (0..=input.len()).map(|n| (n, &input[..n])));
        let prefixes: Vec<_> = prefixes.collect::<BTreeSet<_>>().into_iter().map(|(_, prefix)| prefix).collect();
        let number = |prefix: &[Symbol]| prefixes.iter().position(|&other| other == prefix).unwrap();
        let mut nodes = vec![Node::default(); prefixes.len()];
        let mut written = Vec::<&[Symbol]>::new();
        for (id, prefix) in prefixes.iter().enumerate() {
            let through: Vec<_> = data.pairs.iter().filter(|pair| pair.source.starts_with(prefix)).collect();
            let shared = through.iter().map(|pair| common(pair.target, through[0].target)).min().unwrap();
            written.push(&through[0].target[..shared]);
            nodes[id].last =
                through.iter().find(|pair| pair.source == *prefix).map(|pair| pair.target[shared..].into());
            if let Some((&read, before)) = prefix.split_last() {
                let parent = number(before);
                nodes[parent].edges.insert(read, (written[id][written[parent].len()..].into(), id, through.len()));
            }
        }
        (Self { nodes: nodes.into_iter().map(Rc::new).collect(), kept: vec![0] }, written[0].into())
    }

    fn node(&mut self, id: usize) -> &mut Node {
        Rc::make_mut(&mut self.nodes[id])
    }

    fn size(&self) -> i64 {
        let outputs = self.nodes.iter().flat_map(|node| node.edges.values().map(|edge| &edge.0).chain(&node.last));
        outputs.map(|output| output.len() as i64).sum()
    }

    fn push_back(&mut self, id: usize, rest: &[Symbol]) -> Option<()> {
        if !rest.is_empty() && self.kept.contains(&id) {
            return None;
        }
        let node = self.node(id);
        for output in node.edges.values_mut().map(|edge| &mut edge.0).chain(&mut node.last) {
            *output = [rest, output].concat();
        }
        Some(())
    }

    fn fold(&mut self, r: usize, s: usize) -> Option<()> {
        let Node { edges, last } = std::mem::take(self.node(s));
        if last.is_some_and(|last| *self.node(r).last.get_or_insert(last.clone()) != last) {
            return None;
        }
        for (read, (write, to, count)) in edges {
            let Some((own_write, own_to, own_count)) = self.nodes[r].edges.get(&read).cloned() else {
                self.node(r).edges.insert(read, (write, to, count));
                continue;
            };
            let shared = common(&own_write, &write);
            self.node(r).edges.insert(read, (write[..shared].into(), own_to, own_count + count));
            self.push_back(own_to, &own_write[shared..])?;
            self.push_back(to, &write[shared..])?;
            self.fold(own_to, to)?;
        }
        Some(())
    }

    fn merged(&self, (parent, read): (usize, Symbol), kept: usize) -> Option<Self> {
        let mut copy = self.clone();
        let waiting = std::mem::replace(&mut copy.node(parent).edges.get_mut(&read)?.1, kept);
        copy.fold(kept, waiting).map(|()| copy)
    }

    /// The edges into waiting states, in order.
    fn waiting(&self, by_count: bool) -> Vec<(usize, Symbol)> {
        let mut edges = BTreeMap::new();
        for &from in &self.kept {
            for (&read, (_, to, count)) in self.nodes[from].edges.iter().filter(|edge| !self.kept.contains(&edge.1.1)) {
                edges.insert((Reverse(by_count.then_some(count)), to), (from, read));
            }
        }
        edges.into_values().collect()
    }

    fn state(&self, id: usize) -> State {
        let number = |to| StateId::from_index(self.kept.iter().position(|&kept| kept == to).unwrap());
        let edges =
            self.nodes[id].edges.iter().map(|(&read, edge)| Edge { read, write: edge.0.clone(), to: number(edge.1) });
        State { edges: edges.collect(), final_output: self.nodes[id].last.clone(), ..State::default() }
    }
}

pub fn ostia(keys: &Value, data: &TrainingSet) -> Transducer {
    let number = |key: &str, default| keys[key].as_i64().unwrap_or(default);
    let scored = keys["order"] != "level";
    let candidates = if keys["order"] == "data-driven" { number("candidates", 4) as usize } else { 1 };
    let context = |[read, written]: &[Word; 2]| {
        let last = |word: &Word, key| word.iter().rev().take(number(key, 1) as usize - 1).copied().collect::<Word>();
        (last(read, "domain"), last(written, "range"))
    };
    let (mut machine, initial) = Machine::new(data);
    // All that is read and written on the way to each kept state.
    let mut ways = BTreeMap::from([(0, [Vec::new(), initial.clone()])]);
    'deciding: loop {
        let mut best: Option<(i64, Machine)> = None;
        let size = machine.size();
        for (parent, read) in machine.waiting(scored).into_iter().take(candidates) {
            let (write, waiting, _) = machine.nodes[parent].edges[&read].clone();
            let way = [[&ways[&parent][0][..], &[read]].concat(), [&ways[&parent][1][..], &write].concat()];
            let allowed = machine.kept.iter().filter(|kept| context(&ways[kept]) == context(&way));
            let merges = allowed.filter_map(|&kept| machine.merged((parent, read), kept));
            let mut merges = merges.map(|merged| (size - merged.size(), merged));
            let own = match scored {
                true => merges.filter(|merge| merge.0 >= number("min_score", 0)).min_by_key(|merge| -merge.0),
                false => merges.next(),
            };
            if own.is_none() {
                machine.kept.push(waiting);
                ways.insert(waiting, way);
                continue 'deciding;
            }
            best = best.into_iter().chain(own).min_by_key(|merge| -merge.0);
        }
        let Some((_, merged)) = best else { break };
        machine = merged;
    }
    let states = machine.kept.iter().map(|&id| machine.state(id)).collect();
    Transducer { alphabets: data.alphabets.clone(), initial, states }
}
