//! Clustering the entries that have the same neighbours.
//!
//! An entry has four neighbours at each use: left and right, in the source and in the target. A
//! cluster of n uses scores, for each of the four, the log of its counts' Dirichlet-multinomial
//! likelihood, Σ [lnΓ(count + p) − lnΓ(p)] − lnΓ(n + 1), where p is a neighbour's share over all
//! entries. The two clusters that gain most are merged, for as long as any gain.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use foldhash::HashMap;
use libm::lgamma;
use serde::{Deserialize, Serialize};

use super::links::Lexicon;
use crate::learn::categories::rewriting::SLICE;
use crate::symbol::{Pairs, Symbol};

const SIDES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Neighbour {
    Boundary,
    Word(Symbol),
    Cluster(usize),
}

#[derive(Serialize, Deserialize)]
struct Cluster {
    entries: Vec<usize>,
    words: BTreeSet<Symbol>,
    uses: f64,
    /// By the neighbour's number, which tells its side too.
    neighbours: BTreeMap<usize, f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Clustering {
    /// Each neighbour's share of all uses.
    shares: Vec<f64>,
    /// A merge empties two places and adds one.
    clusters: Vec<Option<Cluster>>,
    /// How many clusters have been compared with all before them.
    compared: usize,
    /// Positive gains, whose bits are in the order of their values, with the two clusters.
    merges: BinaryHeap<(u64, Reverse<[usize; 2]>)>,
}

impl Clustering {
    /// A neighbour that is a use of an entry in one of the `earlier` clusters counts as that cluster.
    pub fn new(lexicon: &Lexicon, pairs: &Pairs, earlier: &[Vec<usize>]) -> Self {
        let strings = [pairs.sources(), pairs.targets()];
        let mut texts = strings.map(|side| side.symbols().iter().copied().map(Neighbour::Word).collect::<Vec<_>>());
        for (number, cluster) in earlier.iter().enumerate() {
            for link in cluster.iter().flat_map(|&entry| &lexicon.uses[entry]) {
                texts[0][strings[0].span(link.pair)][link.source] = Neighbour::Cluster(number);
                texts[1][strings[1].span(link.pair)][link.target.clone()].fill(Neighbour::Cluster(number));
            }
        }

        let all_uses = lexicon.uses.iter().map(Vec::len).sum::<usize>() as f64;
        let mut numbers = HashMap::default();
        let mut shares = Vec::new();
        let mut clusters = Vec::new();
        for (entry, uses) in lexicon.uses.iter().enumerate() {
            let mut neighbours = BTreeMap::new();
            for link in uses {
                let source = &texts[0][strings[0].span(link.pair)];
                let target = &texts[1][strings[1].span(link.pair)];
                let around: [_; SIDES] = [
                    source[..link.source].last(),
                    source.get(link.source + 1),
                    target[..link.target.start].last(),
                    target.get(link.target.end),
                ];
                for (side, neighbour) in around.into_iter().enumerate() {
                    let neighbour = neighbour.copied().unwrap_or(Neighbour::Boundary);
                    let number = *numbers.entry((side, neighbour)).or_insert(shares.len());
                    shares.resize(numbers.len(), 0.0);
                    shares[number] += 1.0 / all_uses;
                    *neighbours.entry(number).or_default() += 1.0;
                }
            }
            let words = lexicon.entries[entry].source.iter().copied().collect();
            clusters.push(Some(Cluster { entries: vec![entry], words, uses: uses.len() as f64, neighbours }));
        }
        Self { shares, clusters, compared: 0, merges: BinaryHeap::new() }
    }

    /// Does a slice of the work. At the end it gives the clusters of several entries, all in the lexicon's order.
    pub fn step(&mut self) -> Option<Vec<Vec<usize>>> {
        let mut work = 0;
        while work < SLICE {
            if self.compared < self.clusters.len() {
                work += self.compare(self.compared);
                self.compared += 1;
            } else if let Some((_, Reverse(both))) = self.merges.pop() {
                self.merge(both);
                work += 1;
            } else {
                let entries = self.clusters.iter().flatten().map(|cluster| cluster.entries.clone());
                let mut found: Vec<_> = entries.filter(|entries| entries.len() > 1).collect();
                found.sort();
                return Some(found);
            }
        }
        None
    }

    /// Notes what the cluster would gain with each earlier one, and gives the work that took.
    fn compare(&mut self, new: usize) -> usize {
        let Some(cluster) = &self.clusters[new] else { return 0 };
        let mut work = 0;
        for (old, other) in self.clusters[..new].iter().enumerate() {
            // A class translates each of its phrases in one way.
            let Some(other) = other.as_ref().filter(|other| other.words.is_disjoint(&cluster.words)) else { continue };
            let gain = self.gain(cluster, other);
            if gain > 0.0 {
                self.merges.push((gain.to_bits(), Reverse([old, new])));
            }
            work += cluster.neighbours.len().min(other.neighbours.len());
        }
        work
    }

    /// Only the neighbours that both have change the sum.
    fn gain(&self, a: &Cluster, b: &Cluster) -> f64 {
        let [fewer, more] = if a.neighbours.len() < b.neighbours.len() { [a, b] } else { [b, a] };
        let joining = |x: f64, y: f64, p: f64| lgamma(x + y + p) + lgamma(p) - lgamma(x + p) - lgamma(y + p);
        let mut gain = -(SIDES as f64) * joining(a.uses, b.uses, 1.0);
        for (neighbour, &count) in &fewer.neighbours {
            if let Some(&other) = more.neighbours.get(neighbour) {
                gain += joining(count, other, self.shares[*neighbour]);
            }
        }
        gain
    }

    fn merge(&mut self, both: [usize; 2]) {
        if both.iter().any(|&place| self.clusters[place].is_none()) {
            return;
        }
        let parts = both.into_iter().filter_map(|place| self.clusters[place].take());
        let merged = parts.reduce(|mut merged, part| {
            merged.entries.extend(part.entries);
            merged.entries.sort_unstable();
            merged.words.extend(part.words);
            merged.uses += part.uses;
            for (neighbour, count) in part.neighbours {
                *merged.neighbours.entry(neighbour).or_default() += count;
            }
            merged
        });
        self.clusters.push(merged);
    }
}
