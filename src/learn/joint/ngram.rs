//! An interpolated Kneser-Ney n-gram over tokens, as a trie with suffix links.
//!
//! The trie is grown breadth first by sorting places in the text, so that a node's children lie
//! together in order, and one search at each order finds all of a letter's candidates.

use std::collections::VecDeque;
use std::ops::Range;

use super::corpus::Corpus;
use super::keys::JointRecipe;

/// Places sorted, or nodes smoothed, in one step.
const WORK_PER_STEP: usize = 50_000;

/// A history: the node of its longest suffix that occurs in the text.
pub type NgramState = u32;
/// The empty history.
pub const ROOT: NgramState = 0;
/// The history of a start mark alone.
pub const START: NgramState = 1;

#[derive(Clone, Copy, Default)]
struct Node {
    /// The last token of its n-gram.
    token: u32,
    /// Where its children start. They end where the next node's start.
    children: u32,
    /// The node of its n-gram without the oldest token.
    link: NgramState,
    /// Of its token after its parent.
    log_probability: f32,
    /// The logarithm of the share that it leaves to its link.
    log_backoff: f32,
}

#[derive(Default)]
pub struct Ngram {
    nodes: Vec<Node>,
}

impl Ngram {
    pub fn new(keys: &JointRecipe, corpus: &Corpus) -> Self {
        let mut counter = NgramCounter::new(corpus, corpus.starts());
        loop {
            if let Some(ngram) = counter.step(keys, corpus) {
                return ngram;
            }
        }
    }

    /// How many distinct n-grams it holds, of all orders.
    pub fn len(&self) -> usize {
        self.nodes.len().saturating_sub(2)
    }

    fn children(&self, node: usize) -> Range<usize> {
        let end = self.nodes.get(node + 1).map_or(self.nodes.len(), |next| next.children as usize);
        self.nodes[node].children as usize..end
    }

    /// The histories that some token follows, the start first.
    pub fn histories(&self) -> impl Iterator<Item = NgramState> {
        let all = [START, ROOT].into_iter().chain(2..).take(self.nodes.len());
        all.filter(|&state| !self.children(state as usize).is_empty())
    }

    /// The tokens counted after a history, each with its log probability and the history that it leads to.
    pub fn continuations(&self, state: NgramState) -> impl Iterator<Item = (u32, f32, NgramState)> {
        self.children(state as usize).map(|child| {
            let Node { token, log_probability, .. } = self.nodes[child];
            (token, log_probability, self.continued(child as NgramState))
        })
    }

    /// The log of the share that a history leaves to a shorter one, and that one.
    pub fn backoff(&self, state: NgramState) -> Option<(f32, NgramState)> {
        let Node { log_backoff, link, .. } = self.nodes[state as usize];
        (state != ROOT).then(|| (log_backoff, self.continued(link)))
    }

    /// The longest suffix of a history that some token follows.
    fn continued(&self, mut state: NgramState) -> NgramState {
        while state != ROOT && self.children(state as usize).is_empty() {
            state = self.nodes[state as usize].link;
        }
        state
    }

    /// Sets, for each candidate, its log probability after a history and the state it leads to.
    /// One that was never counted gets minus infinity.
    pub fn predict(&self, mut state: NgramState, candidates: Range<usize>, to: &mut Vec<(f32, NgramState)>) {
        to.clear();
        to.resize(candidates.len(), (f32::NEG_INFINITY, ROOT));
        let mut missing = candidates.len();
        let mut log_backoff = 0.0;
        loop {
            let mut children = self.children(state as usize);
            children.start += self.nodes[children.clone()].partition_point(|n| (n.token as usize) < candidates.start);
            for (child, node) in (children.start as NgramState..).zip(&self.nodes[children]) {
                let Some(found) = to.get_mut(node.token as usize - candidates.start) else { break };
                if found.1 == ROOT {
                    *found = (log_backoff + node.log_probability, child);
                    missing -= 1;
                }
            }
            if missing == 0 || state == ROOT {
                return;
            }
            log_backoff += self.nodes[state as usize].log_backoff;
            state = self.nodes[state as usize].link;
        }
    }
}

/// The occurrences of a node whose children have not been made yet.
struct Pending {
    /// How many of the counter's places are its own.
    places: u32,
    order: u8,
    /// Its n-gram begins with the start mark.
    opens: bool,
}

pub struct NgramCounter {
    ngram: Ngram,
    /// The Kneser-Ney count of each node.
    counts: Vec<u32>,
    /// The last nodes, in order.
    pending: VecDeque<Pending>,
    /// For each pending node in turn, the places in the text that follow its occurrences.
    places: VecDeque<u32>,
    /// How many nodes' children have their probabilities.
    smoothed: usize,
}

impl NgramCounter {
    /// Begins to count the labellings that start at these places.
    pub fn new(corpus: &Corpus, starts: Vec<u32>) -> Self {
        let places_of = |&start: &u32| start..start + corpus.labelling(start as usize).len() as u32;
        let mut places: VecDeque<u32> = starts.iter().flat_map(places_of).collect();
        let root = Pending { places: places.len() as u32, order: 0, opens: false };
        let start = Pending { places: starts.len() as u32, order: 1, opens: true };
        places.extend(starts);
        let ngram = Ngram { nodes: vec![Node::default(); 2] };
        Self { ngram, counts: vec![0; 2], pending: [root, start].into(), places, smoothed: 0 }
    }

    /// Works for a while, and returns the n-gram if it is complete.
    pub fn step(&mut self, keys: &JointRecipe, corpus: &Corpus) -> Option<Ngram> {
        let mut work = 0;
        let mut sorted = Vec::new();
        while work < WORK_PER_STEP {
            let node = self.ngram.nodes.len() - self.pending.len();
            if let Some(pending) = self.pending.pop_front() {
                work += 1 + pending.places as usize;
                sorted.clear();
                let places = self.places.drain(..pending.places as usize);
                sorted.extend(places.map(|place| (corpus.text[place as usize], place)));
                sorted.sort_unstable_by_key(|&(token, _)| token);
                self.branch(node, &pending, &sorted, keys.order, corpus.first_closing());
            } else if self.smoothed < self.ngram.nodes.len() {
                work += 1 + self.smooth(self.smoothed, keys.discounts, corpus.tokens.len());
                self.smoothed += 1;
            } else {
                return Some(std::mem::take(&mut self.ngram));
            }
        }
        None
    }

    /// Gives a node a child for each token that follows it.
    fn branch(&mut self, node: usize, parent: &Pending, sorted: &[(u32, u32)], max_order: usize, first_closing: u32) {
        self.ngram.nodes[node].children = self.ngram.nodes.len() as u32;
        let order = parent.order + 1;
        let opens = parent.opens;
        let is_longest = usize::from(order) >= max_order;
        // A child's link is among the children of its parent's link, in the same order.
        let mut links = if node == ROOT as usize { 0..0 } else { self.ngram.children(self.link(node)) };
        for occurrences in sorted.chunk_by(|a, b| a.0 == b.0).filter(|_| usize::from(order) <= max_order) {
            let token = occurrences[0].0;
            links.start += self.ngram.nodes[links.clone()].partition_point(|link| link.token < token);
            // An n-gram that can be extended to the left counts the ways in which it is.
            self.counts[links.start] += 1;
            self.counts.push(if is_longest || opens { occurrences.len() as u32 } else { 0 });
            self.ngram.nodes.push(Node { token, link: links.start as NgramState, ..Node::default() });
            let going_on = if is_longest || token >= first_closing { &[] } else { occurrences };
            self.places.extend(going_on.iter().map(|&(_, place)| place + 1));
            self.pending.push_back(Pending { places: going_on.len() as u32, order, opens });
        }
    }

    fn link(&self, node: usize) -> usize {
        self.ngram.nodes[node].link as usize
    }

    /// Works out a node's backoff and its children's probabilities, and returns how many they are.
    fn smooth(&mut self, node: usize, discounts: [f32; 3], tokens: usize) -> usize {
        let children = self.ngram.children(node);
        if children.is_empty() {
            return 0;
        }
        let discount = |count: u32| f64::from(discounts[count.clamp(1, 3) as usize - 1]);
        let counts = &self.counts[children.clone()];
        let total: f64 = counts.iter().copied().map(f64::from).sum();
        let left: f64 = counts.iter().copied().map(discount).sum();
        self.ngram.nodes[node].log_backoff = libm::logf((left / total) as f32);
        for (child, &count) in children.clone().zip(counts) {
            let shorter = match node as NgramState {
                ROOT => 1.0 / tokens as f64,
                _ => libm::expf(self.ngram.nodes[self.link(child)].log_probability).into(),
            };
            let probability = (f64::from(count) - discount(count) + left * shorter) / total;
            self.ngram.nodes[child].log_probability = libm::logf(probability as f32);
        }
        children.len()
    }
}
