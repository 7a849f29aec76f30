//! Alignment: expectation-maximisation over the lattices of the distinct pairs, and then each pair's
//! heaviest labelling. Every round narrows the corridors, so only the first few cost much.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::corpus::{Corpus, Letters};
use super::keys::JointRecipe;
use super::lattice::{self, Bounds, Lattice};
use super::repeats::Repeats;
use super::weights::{Handover, LabelWeights, SymbolWeights};
use crate::fault::Fault;
use crate::symbol::Pairs;
use crate::task::TrainingSet;
use crate::text::thousands;

/// How many symbols are read in one step.
const SYMBOLS_PER_STEP: usize = 100_000;

/// One copy of each training pair, with its source read as letters. Once all are read, an input has only its
/// commonest outputs: a slip in a frequent word would otherwise teach as much as the word itself.
#[derive(Default)]
pub struct DistinctPairs {
    /// How many of the given pairs have been read.
    read: usize,
    pub pairs: Pairs,
    /// How often each was given.
    counts: Vec<u32>,
    /// The first pair with each hash: its place among the given ones, and here.
    first: HashMap<u64, (usize, usize)>,
    /// Empty until all are read.
    pub repeats: Arc<Repeats>,
}

impl DistinctPairs {
    /// How many letters the distinct pairs hold, end marks included.
    pub fn letters(&self) -> usize {
        self.pairs.sources().symbols().len()
    }

    /// Reads some more pairs, and says whether that was all.
    pub fn step(&mut self, data: &TrainingSet, letters: &Letters) -> bool {
        let given = &data.pairs;
        let mut work = 0;
        while self.read < given.len() && work < SYMBOLS_PER_STEP {
            let pair = given.get(self.read);
            let hash = FixedState::default().hash_one(pair);
            let (first, distinct) = *self.first.entry(hash).or_insert((self.read, self.pairs.len()));
            if first == self.read || given.get(first) != pair {
                let order = Letters::order(pair.source, &data.alphabets.source);
                let source = order.filter_map(|place| letters.of(pair.source[place])).flatten().copied();
                self.pairs.push(source.chain([letters.end()]), pair.target.iter().copied());
                self.counts.push(1);
            } else {
                self.counts[distinct] += 1;
            }
            self.read += 1;
            work += 1 + pair.source.len() + pair.target.len();
        }
        if self.read == given.len() && self.pairs.len() < given.len() {
            self.keep_commonest();
        }
        self.read == given.len()
    }

    pub fn drop_pairs(&mut self) {
        *self = Self { repeats: self.repeats.clone(), ..Self::default() };
    }

    fn keep_commonest(&mut self) {
        self.repeats = Arc::new(Repeats::new(&self.pairs, &self.counts));
        for (pair, count) in std::mem::take(&mut self.pairs).iter().zip(std::mem::take(&mut self.counts)) {
            if self.repeats.outputs(pair.source).first().is_none_or(|commonest| commonest.count == count) {
                self.pairs.push(pair.source.iter().copied(), pair.target.iter().copied());
            }
        }
    }
}

const ARCS_PER_STEP: usize = 200_000;
/// The most tokens that alignment may consider.
const MAX_TOKENS: usize = 30_000_000;

#[derive(Serialize, Deserialize)]
pub struct Aligner {
    /// Counted from 0. The one after the last round of estimation chooses the labellings.
    round: usize,
    /// The next pair in this round.
    pair: usize,
    /// The corridors of the pairs met so far, end to end.
    corridors: Vec<Bounds>,
    symbols: SymbolWeights,
    labels: LabelWeights,
    /// The chosen tokens, end to end, as `labels` numbers them.
    chosen: Vec<u32>,
    /// The logarithm of the weight of this round's pairs so far.
    log_weight: f64,
}

pub enum Aligned {
    Partly,
    /// A round has ended, with this cost for each letter.
    Round(f32),
    Wholly(Corpus),
}

impl Aligner {
    pub fn new(keys: &JointRecipe, letters: &Letters, symbols: usize) -> Self {
        let symbols = SymbolWeights::new(keys, letters, symbols);
        let labels = LabelWeights::new(letters);
        Self { round: 0, pair: 0, corridors: Vec::new(), symbols, labels, chosen: Vec::new(), log_weight: 0.0 }
    }

    /// How many passes over the pairs alignment takes.
    pub fn passes(keys: &JointRecipe) -> usize {
        keys.symbol_rounds + keys.label_rounds + 1
    }

    pub fn passes_done(&self, pairs: &Pairs) -> f64 {
        self.round as f64 + self.pair as f64 / pairs.len() as f64
    }

    /// Completes a stored aligner, and says whether it belongs to these pairs.
    pub fn restore(&mut self, keys: &JointRecipe, letters: &Letters, symbols: usize, pairs: &Pairs) -> bool {
        if self.pair >= pairs.len() || self.round >= Self::passes(keys) {
            return false;
        }
        let sources = pairs.sources();
        let read = pairs.sources().span(self.pair).start;
        let is_corridor = |pair: usize| {
            let bounds = &self.corridors[sources.span(pair)];
            let length = pairs.get(pair).target.len() as u32;
            bounds.is_sorted_by(|a, b| a.0 <= a.1 && a.0 <= b.0 && a.1 <= b.1)
                && bounds.last() == Some(&Bounds(length, length))
        };
        self.labels.restore(letters)
            && self.symbols.has_shape_of(&SymbolWeights::new(keys, letters, symbols))
            && self.corridors.len() == if self.round == 0 { read } else { sources.symbols().len() }
            && (0..if self.round == 0 { self.pair } else { pairs.len() }).all(is_corridor)
            && self.chosen.iter().all(|&token| (token as usize) < self.labels.len())
    }

    pub fn step(&mut self, keys: &JointRecipe, pairs: &Pairs) -> Result<Aligned, Fault> {
        let mut lattice = Lattice::default();
        let mut arcs = 0;
        while self.pair < pairs.len() && arcs < ARCS_PER_STEP {
            arcs += self.visit(keys, pairs, &mut lattice);
            self.pair += 1;
        }
        if self.labels.len() > MAX_TOKENS {
            let message = format!("alignment has met more than its limit of {} labels", thousands(MAX_TOKENS));
            return Err(Fault::new(message).help("raise `symbol_rounds`, or lower `band` or `max_label`"));
        }
        if self.pair < pairs.len() {
            return Ok(Aligned::Partly);
        }
        if self.round + 1 == Self::passes(keys) {
            return Ok(Aligned::Wholly(Corpus::new(&self.chosen, self.labels.len(), |token| self.labels.spell(token))));
        }
        if self.round < keys.symbol_rounds {
            self.symbols.reestimate(keys);
        } else {
            self.labels.reestimate(keys);
        }
        self.round += 1;
        self.pair = 0;
        Ok(Aligned::Round((-std::mem::take(&mut self.log_weight) / self.corridors.len() as f64) as f32))
    }

    /// Does this round's work on the next pair, and returns how many arcs that took.
    fn visit(&mut self, keys: &JointRecipe, pairs: &Pairs, lattice: &mut Lattice) -> usize {
        let pair = pairs.get(self.pair);
        let longest = lattice::longest_label(pair, keys.max_label);
        if self.round == 0 {
            self.corridors.extend(lattice::diagonal(pair, longest, keys.band));
        }
        let corridor = &mut self.corridors[pairs.sources().span(self.pair)];
        let arcs = match self.round.checked_sub(keys.symbol_rounds) {
            None => lattice.lay_out(pair, corridor, longest, &mut &self.symbols),
            Some(0) => lattice.lay_out(pair, corridor, longest, &mut Handover(&self.symbols, &mut self.labels)),
            Some(_) => lattice.lay_out(pair, corridor, longest, &mut self.labels),
        };
        if self.round + 1 == Self::passes(keys) {
            self.chosen.extend(lattice.heaviest());
            return arcs;
        }
        if self.round < keys.symbol_rounds {
            self.log_weight += lattice.expect(&mut self.symbols.length_counts);
            lattice.links(|from, to, chance| self.symbols.count_link(pair.source[from], pair.target[to], chance));
        } else {
            self.log_weight += lattice.expect(&mut self.labels.counts);
        }
        // The first round's weights are a guess, and no ground for ruling anything out.
        if self.round > 0 {
            lattice.narrow(corridor);
        }
        arcs
    }
}
