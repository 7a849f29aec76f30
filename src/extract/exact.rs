//! Learning a subsequential transducer exactly, from the translations of whole inputs.
//!
//! Two prefixes lead to one state just if every suffix *changes* their translations alike. The change from one string
//! to another is what is left of both when their common start is cut off, so it does not depend on how early a machine
//! writes. States are told apart by a tree of such suffixes, as Kearns and Vazirani do for acceptors. A counterexample
//! gives one more suffix, found by bisection as Rivest and Schapire do.
//!
//! Whatever needs an answer that is not yet known changes nothing and gives [`Wanted`], so it can simply be called
//! again. That lets questions go out in batches, and the learner be saved between any two.

use serde::{Deserialize, Serialize};

use super::oracle::{Oracle, common_length};
use crate::fst::{Edge, State, StateId, Transducer};
use crate::random::Random;
use crate::symbol::Symbol;

/// The inputs whose answers are needed to go on.
pub struct Wanted(pub Vec<Vec<Symbol>>);

/// What a suffix does after a prefix.
#[derive(PartialEq, Serialize, Deserialize)]
enum Outcome {
    Rejected,
    /// With no anchor yet to measure a change from.
    Accepted,
    /// From the translation with the anchor to that with the suffix.
    Change(Vec<Symbol>, Vec<Symbol>),
}

/// A node of the discrimination tree.
#[derive(Serialize, Deserialize)]
struct Node {
    parent: Option<usize>,
    /// The first suffix above it that was accepted. A state without one is *dead*: it may accept nothing.
    anchor: Option<Vec<Symbol>>,
    kind: Kind,
}

#[derive(Serialize, Deserialize)]
enum Kind {
    State(usize),
    Fork(Fork),
}

#[derive(Default, Serialize, Deserialize)]
struct Fork {
    suffix: Vec<Symbol>,
    children: Vec<(Outcome, usize)>,
}

#[derive(Serialize, Deserialize)]
struct Known {
    /// An input that leads to it.
    access: Vec<Symbol>,
    leaf: usize,
    /// For each symbol, the node that its edge has been sifted down to. A dead state has none.
    edges: Vec<usize>,
}

/// What the learner has come to.
pub enum Guess {
    /// Its states are numbered as the learner's, and some may be dead.
    Machine(Box<Transducer>),
    /// There is more to do first.
    Unfinished,
    /// The subject needs more states than are allowed, or is no machine at all.
    TooLarge,
}

#[derive(Serialize, Deserialize)]
pub struct ExactLearner {
    nodes: Vec<Node>,
    states: Vec<Known>,
    /// An input that the last machine gets wrong, and that machine.
    counterexample: Option<(Vec<Symbol>, Transducer)>,
}

const ROOT: usize = 0;

impl ExactLearner {
    pub fn new() -> Self {
        let kind = Kind::Fork(Fork::default());
        Self { nodes: vec![Node { parent: None, anchor: None, kind }], states: Vec::new(), counterexample: None }
    }

    pub fn live_states(&self) -> usize {
        self.states.iter().filter(|state| self.nodes[state.leaf].anchor.is_some()).count()
    }

    pub fn any_state(&self, random: &mut Random) -> StateId {
        StateId::from_index(random.below(self.states.len()))
    }

    /// Empty for a state that it does not have yet, as are its suffixes.
    pub fn access(&self, state: StateId) -> &[Symbol] {
        self.states.get(state.index()).map_or(&[], |known| &known.access)
    }

    /// The suffixes that tell a state from all others.
    pub fn suffixes(&self, state: StateId) -> Vec<&[Symbol]> {
        let above = |node: &usize| self.nodes[*node].parent;
        let forks = std::iter::successors(self.states.get(state.index()).and_then(|known| above(&known.leaf)), above);
        forks.filter_map(|node| self.fork(node)).map(|fork| &fork.suffix[..]).collect()
    }

    /// Takes an input on which the machine that it last gave differs from the subject.
    pub fn refute(&mut self, machine: Transducer, counterexample: Vec<Symbol>) {
        self.counterexample = Some((counterexample, machine));
    }

    pub fn step(&mut self, oracle: &Oracle, max_states: usize) -> Result<Guess, Wanted> {
        if self.states.is_empty() {
            self.add_state(Vec::new(), ROOT, self.outcome(oracle, &[], ROOT)?, oracle);
        }
        if let Some((input, machine)) = &self.counterexample {
            let (state, suffix) = self.blame(oracle, machine, input)?;
            self.split(oracle, state, suffix)?;
            self.counterexample = None;
        }
        let sifted = self.sift_edges(oracle, max_states);
        if self.live_states() > max_states {
            return Ok(Guess::TooLarge);
        }
        sifted?;
        match self.build(oracle)? {
            Ok(machine) => Ok(Guess::Machine(machine.into())),
            Err(witness) => {
                let Some((state, suffix)) = self.blame_edge(oracle, &witness)? else { return Ok(Guess::TooLarge) };
                self.split(oracle, state, suffix).map(|()| Guess::Unfinished)
            }
        }
    }

    fn fork(&self, node: usize) -> Option<&Fork> {
        if let Kind::Fork(fork) = &self.nodes[node].kind { Some(fork) } else { None }
    }

    fn anchor(&self, state: usize) -> Option<&[Symbol]> {
        self.nodes[self.states[state].leaf].anchor.as_deref()
    }

    /// Where an edge leads, once it has been sifted down to a leaf.
    fn target(&self, state: usize, read: Symbol) -> Option<usize> {
        let node = *self.states[state].edges.get(read.index())?;
        if let Kind::State(target) = self.nodes[node].kind { Some(target) } else { None }
    }

    /// What a fork's suffix does after a prefix.
    fn outcome(&self, oracle: &Oracle, prefix: &[Symbol], fork: usize) -> Result<Outcome, Wanted> {
        let suffix = self.fork(fork).map_or(&[][..], |fork| &fork.suffix);
        outcome(oracle, prefix, suffix, self.nodes[fork].anchor.as_deref())
    }

    fn add_state(&mut self, access: Vec<Symbol>, fork: usize, outcome: Outcome, oracle: &Oracle) {
        self.states.push(Known { access, leaf: ROOT, edges: Vec::new() });
        self.hang(self.states.len() - 1, fork, outcome, oracle);
    }

    /// Gives a state a new leaf under a fork.
    fn hang(&mut self, state: usize, fork: usize, outcome: Outcome, oracle: &Oracle) {
        let leaf = self.nodes.len();
        let Node { anchor, kind: Kind::Fork(Fork { suffix, children }), .. } = &mut self.nodes[fork] else { return };
        let anchor = if outcome == Outcome::Accepted { Some(suffix.clone()) } else { anchor.clone() };
        children.push((outcome, leaf));
        self.states[state].leaf = leaf;
        if anchor.is_some() {
            self.states[state].edges.resize(oracle.alphabets.source.len(), ROOT);
        }
        self.nodes.push(Node { parent: Some(fork), anchor, kind: Kind::State(state) });
    }

    /// Makes a state's leaf a fork, so that the edges into it must be sifted further.
    fn split(&mut self, oracle: &Oracle, state: usize, suffix: Vec<Symbol>) -> Result<(), Wanted> {
        let outcome = outcome(oracle, &self.states[state].access, &suffix, self.anchor(state))?;
        let fork = self.states[state].leaf;
        self.nodes[fork].kind = Kind::Fork(Fork { suffix, children: Vec::new() });
        self.hang(state, fork, outcome, oracle);
        Ok(())
    }

    /// Takes every edge down the tree as far as the answers allow. An outcome that is new is a new state.
    fn sift_edges(&mut self, oracle: &Oracle, max_states: usize) -> Result<(), Wanted> {
        let mut wanted = Vec::new();
        let mut state = 0;
        while state < self.states.len() && self.live_states() <= max_states {
            for read in 0..self.states[state].edges.len() {
                wanted.extend(self.sift(oracle, state, read).err().into_iter().flat_map(|wanted| wanted.0));
            }
            state += 1;
        }
        if wanted.is_empty() { Ok(()) } else { Err(Wanted(wanted)) }
    }

    fn sift(&mut self, oracle: &Oracle, state: usize, read: usize) -> Result<(), Wanted> {
        while let node = self.states[state].edges[read]
            && let Some(Fork { children, .. }) = self.fork(node)
        {
            let prefix = [&self.states[state].access[..], &[Symbol::from_index(read)]].concat();
            let outcome = self.outcome(oracle, &prefix, node)?;
            let child = children.iter().find(|(known, _)| *known == outcome).map(|&(_, child)| child);
            self.states[state].edges[read] = child.unwrap_or(self.nodes.len());
            if child.is_none() {
                self.add_state(prefix, node, outcome, oracle);
            }
        }
        Ok(())
    }

    /// Works out what the edges write. If nothing will do, it gives an input along which some edge leads wrongly.
    fn build(&self, oracle: &Oracle) -> Result<Result<Transducer, Vec<Symbol>>, Wanted> {
        let mut wanted = Vec::new();
        let mut answer = |parts: &[&[Symbol]]| {
            let input = parts.concat();
            oracle.implied(&input).unwrap_or_else(|| {
                wanted.push(input);
                None
            })
        };
        let mut outputs = Vec::new();
        let mut links = Vec::new();
        for (from, Known { access, edges, .. }) in self.states.iter().enumerate() {
            let anchor = self.anchor(from);
            let anchored = anchor.and_then(|anchor| answer(&[access, anchor])).unwrap_or_default();
            let ending = anchor.and_then(|_| answer(&[access]));
            let written = ending.map_or(anchored.len(), |ending| common_length(anchored, ending));
            outputs.push(Outputs { anchored, ending, written, witness: anchor.unwrap_or_default().to_vec() });
            for read in (0..edges.len()).map(Symbol::from_index) {
                let Some((to, anchor)) = self.target(from, read).and_then(|to| Some((to, self.anchor(to)?))) else {
                    continue;
                };
                links.push(Link {
                    from,
                    read,
                    to,
                    anchor,
                    anchored: answer(&[access, &[read], anchor]).unwrap_or_default(),
                });
            }
        }
        if !wanted.is_empty() {
            return Err(Wanted(wanted));
        }
        if let Err(link) = hold_back(&mut outputs, &links) {
            return Ok(Err([&self.states[link.from].access[..], &[link.read], &outputs[link.to].witness].concat()));
        }
        let ending = |it: &Outputs<'_>| it.ending.map(|ending| ending[it.written..].to_vec());
        let mut states: Vec<_> =
            outputs.iter().map(|it| State { final_output: ending(it), ..State::default() }).collect();
        for link in &links {
            let write =
                link.anchored[outputs[link.from].written..link.anchored.len() - outputs[link.to].held().len()].to_vec();
            states[link.from].edges.push(Edge { read: link.read, write, to: StateId::from_index(link.to) });
        }
        let initial = outputs[0].anchored[..outputs[0].written].to_vec();
        Ok(Ok(Transducer { alphabets: oracle.alphabets.clone(), initial, states }))
    }

    /// The states that an input passes through, up to the first dead one.
    fn path(&self, input: &[Symbol]) -> Vec<usize> {
        let mut path = vec![0];
        for &read in input {
            let Some(next) = self.target(path[path.len() - 1], read) else { break };
            path.push(next);
        }
        path
    }

    /// A state that stands for two, and a suffix that tells them apart. The counterexample's first symbols are replaced
    /// by the access of the state that they lead to. With none replaced the machine is wrong, and with all it is right.
    fn blame(&self, oracle: &Oracle, machine: &Transducer, input: &[Symbol]) -> Result<(usize, Vec<Symbol>), Wanted> {
        let path = self.path(input);
        let is_right = |replaced: usize| {
            let input = [&self.states[path[replaced]].access, &input[replaced..]].concat();
            Ok(machine.translate(&input).ok().as_deref() == answer(oracle, &input)?)
        };
        let (mut wrong, mut right) = (0, path.len() - 1);
        // If even that is wrong, the path ends in a dead state, which accepts the rest after all.
        if is_right(right)? {
            while right - wrong > 1 {
                let middle = (wrong + right) / 2;
                *(if is_right(middle)? { &mut right } else { &mut wrong }) = middle;
            }
        }
        Ok((path[right], input[right..].to_vec()))
    }

    /// The same for an input that [`Self::build`] gave: the last edge whose prefix is not like its state's access.
    fn blame_edge(&self, oracle: &Oracle, input: &[Symbol]) -> Result<Option<(usize, Vec<Symbol>)>, Wanted> {
        for (place, &[from, to]) in self.path(input).array_windows().enumerate().rev() {
            let (prefix, suffix) = ([&self.states[from].access[..], &[input[place]]].concat(), &input[place + 1..]);
            let after = |prefix: &[Symbol]| outcome(oracle, prefix, suffix, self.anchor(to));
            if after(&prefix)? != after(&self.states[to].access)? {
                return Ok(Some((to, suffix.to_vec())));
            }
        }
        Ok(None)
    }
}

fn answer<'a>(oracle: &'a Oracle, input: &[Symbol]) -> Result<Option<&'a [Symbol]>, Wanted> {
    oracle.implied(input).ok_or_else(|| Wanted(vec![input.to_vec()]))
}

fn outcome(
    oracle: &Oracle,
    prefix: &[Symbol],
    suffix: &[Symbol],
    anchor: Option<&[Symbol]>,
) -> Result<Outcome, Wanted> {
    // A Mealy machine accepts everything, and the question that comes next will have this one as its start.
    if oracle.seems_mealy && anchor.is_none() {
        return Ok(Outcome::Accepted);
    }
    let Some(after) = answer(oracle, &[prefix, suffix].concat())? else { return Ok(Outcome::Rejected) };
    let Some(anchor) = anchor else { return Ok(Outcome::Accepted) };
    let before = answer(oracle, &[prefix, anchor].concat())?.unwrap_or_default();
    let common = common_length(before, after);
    Ok(Outcome::Change(before[common..].to_vec(), after[common..].to_vec()))
}

/// What is known of the translations that go through a state by its access.
struct Outputs<'a> {
    /// The one that goes on with the state's anchor.
    anchored: &'a [Symbol],
    /// The one that ends there.
    ending: Option<&'a [Symbol]>,
    /// How much of `anchored` they all begin with, and so is written on the way to the state.
    written: usize,
    /// A suffix that shows that it can be no more.
    witness: Vec<Symbol>,
}

impl Outputs<'_> {
    /// What is written from the state on, for its anchor.
    fn held(&self) -> &[Symbol] {
        &self.anchored[self.written..]
    }
}

/// An edge between live states.
struct Link<'a> {
    from: usize,
    read: Symbol,
    to: usize,
    /// That of the state that it leads to, and the translation that goes along the edge and on with it.
    anchor: &'a [Symbol],
    anchored: &'a [Symbol],
}

/// Has each state write less on the way to it, until all its edges can go on from there. The error is an edge whose
/// translation does not end as those of its state do.
fn hold_back<'a>(outputs: &mut [Outputs<'_>], links: &'a [Link<'a>]) -> Result<(), &'a Link<'a>> {
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for link in links {
            let sure = link.anchored.strip_suffix(outputs[link.to].held()).ok_or(link)?;
            let from = &outputs[link.from];
            let shared = common_length(from.anchored, sure);
            if shared < from.written {
                let by_anchor = common_length(from.anchored, link.anchored) == shared;
                let witness =
                    [&[link.read][..], if by_anchor { link.anchor } else { &outputs[link.to].witness }].concat();
                outputs[link.from] = Outputs { written: shared, witness, ..*from };
                is_settled = false;
            }
        }
    }
    Ok(())
}
