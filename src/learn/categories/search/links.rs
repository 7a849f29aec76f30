//! Which word is translated by which phrase: expectation-maximisation of t(word | word) in both
//! directions, with a prior that favours the diagonal.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::learn::categories::classes::Entry;
use crate::learn::categories::rewriting::SLICE;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

const ROUNDS: usize = 5;
/// The prior probability that a word translates no word.
const UNALIGNED: f64 = 0.1;
/// The rest of the prior falls as exp(−TENSION × the distance between relative positions).
const TENSION: f64 = 2.0;
/// Aligning takes the product of a pair's lengths, so longer pairs are left out of the search.
const MAX_LENGTH: usize = 200;
/// Clustering takes the square of this, so only the entries that are most used are kept.
const MAX_ENTRIES: usize = 2_000;
/// The least share of its source word's occurrences that an entry must have.
const MIN_SHARE: f64 = 0.1;

/// A source word of one pair, and the stretch of the target that translates it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Link {
    pub pair: usize,
    pub source: usize,
    pub target: Range<usize>,
}

/// The entries worth clustering, most used first and all of class 0, each with its uses.
#[derive(Serialize, Deserialize)]
pub struct Lexicon {
    pub entries: Vec<Entry>,
    pub uses: Vec<Vec<Link>>,
}

/// t(word | origin) for one direction, and the expected counts for the next round.
#[derive(Serialize, Deserialize)]
struct TranslationTable {
    estimates: HashMap<(Option<Symbol>, Symbol), Estimate>,
    /// By the origin, with no word first.
    totals: Vec<f64>,
}

/// A checkpoint may hold millions, each with the names of its fields.
#[derive(Serialize, Deserialize)]
struct Estimate {
    #[serde(rename = "p")]
    probability: f64,
    #[serde(rename = "n")]
    count: f64,
}

/// The likeliest origin of a word, if that is a word, with its posterior probability.
type Choice = Option<(usize, f64)>;

impl TranslationTable {
    fn new(origins: usize) -> Self {
        Self { estimates: HashMap::default(), totals: vec![0.0; origins + 1] }
    }

    /// The expectation step for one pair.
    fn align(&mut self, origins: &[Symbol], words: &[Symbol]) -> Vec<Choice> {
        let relative = |place: usize, length: usize| (place as f64 + 0.5) / length as f64;
        let candidates = || [None].into_iter().chain(origins.iter().copied().map(Some));
        let mut choices = Vec::with_capacity(words.len());
        let mut weights = Vec::new();
        for (place, &word) in words.iter().enumerate() {
            let distance = |origin: usize| (relative(origin, origins.len()) - relative(place, words.len())).abs();
            weights.clear();
            weights.extend((0..origins.len()).map(|origin| libm::exp(-TENSION * distance(origin))));
            let scale = (1.0 - UNALIGNED) / weights.iter().sum::<f64>();
            weights.iter_mut().for_each(|weight| *weight *= scale);
            weights.insert(0, UNALIGNED);
            for (weight, origin) in weights.iter_mut().zip(candidates()) {
                *weight *= self.estimates.get(&(origin, word)).map_or(1.0, |estimate| estimate.probability);
            }
            let total: f64 = weights.iter().sum();
            for (weight, origin) in weights.iter().zip(candidates()) {
                self.estimates.entry((origin, word)).or_insert(Estimate { probability: 1.0, count: 0.0 }).count +=
                    weight / total;
                self.totals[slot(origin)] += weight / total;
            }
            let best = (1..weights.len()).fold(0, |best, next| if weights[next] > weights[best] { next } else { best });
            choices.push(best.checked_sub(1).map(|origin| (origin, weights[best] / total)));
        }
        choices
    }

    fn maximise(&mut self) {
        for (&(origin, _), estimate) in &mut self.estimates {
            *estimate = Estimate { probability: estimate.count / self.totals[slot(origin)], count: 0.0 };
        }
        self.totals.fill(0.0);
    }
}

fn slot(origin: Option<Symbol>) -> usize {
    origin.map_or(0, |word| word.index() + 1)
}

#[derive(Serialize, Deserialize)]
pub struct WordAligner {
    forward: TranslationTable,
    backward: TranslationTable,
    round: usize,
    next: usize,
    links: BTreeMap<(Symbol, Vec<Symbol>), Vec<Link>>,
}

impl WordAligner {
    pub fn new(alphabets: &Alphabets) -> Self {
        let forward = TranslationTable::new(alphabets.source.len());
        let backward = TranslationTable::new(alphabets.target.len());
        Self { forward, backward, round: 0, next: 0, links: BTreeMap::new() }
    }

    /// Does a slice of the work, and gives the lexicon once all is done.
    pub fn step(&mut self, data: &TrainingSet) -> Option<Lexicon> {
        let mut work = 0;
        while work < SLICE && self.next < data.pairs.len() {
            let pair = data.pairs.get(self.next);
            if pair.source.len().max(pair.target.len()) <= MAX_LENGTH {
                let of_targets = self.forward.align(pair.source, pair.target);
                let of_sources = self.backward.align(pair.target, pair.source);
                if self.round == ROUNDS {
                    self.link(pair, &of_sources, &of_targets);
                }
                work += pair.source.len() * pair.target.len();
            }
            work += 1;
            self.next += 1;
        }
        if self.next < data.pairs.len() {
            return None;
        }
        if self.round == ROUNDS {
            return Some(self.lexicon(data));
        }
        self.forward.maximise();
        self.backward.maximise();
        self.round += 1;
        self.next = 0;
        None
    }

    /// Links two words that choose each other, and with them the neighbours of the target word that
    /// are sure of the same source word.
    fn link(&mut self, pair: Pair<'_>, of_sources: &[Choice], of_targets: &[Choice]) {
        for (source, choice) in of_sources.iter().enumerate() {
            let chooses = |place: usize, least: f64| of_targets[place].is_some_and(|it| it.0 == source && it.1 > least);
            let Some((centre, _)) = choice.filter(|&(centre, _)| chooses(centre, 0.0)) else { continue };
            let before = (0..centre).rev().take_while(|&place| chooses(place, 0.5)).count();
            let after = (centre + 1..pair.target.len()).take_while(|&place| chooses(place, 0.5)).count();
            let target = centre - before..centre + 1 + after;
            let phrases = (pair.source[source], pair.target[target.clone()].to_vec());
            self.links.entry(phrases).or_default().push(Link { pair: self.next, source, target });
        }
    }

    fn lexicon(&mut self, data: &TrainingSet) -> Lexicon {
        let Alphabets { source, target } = &data.alphabets;
        let mut occurrences = vec![0usize; source.len()];
        data.pairs.sources().symbols().iter().for_each(|word| occurrences[word.index()] += 1);
        let mut kept = Vec::new();
        for ((word, phrase), uses) in std::mem::take(&mut self.links) {
            let is_copy = source.shown(word) == target.spell(&phrase);
            let is_usual = uses.len() as f64 >= MIN_SHARE * occurrences[word.index()] as f64;
            if (uses.len() > 1 || is_copy) && is_usual && !source.is_feature(word) {
                kept.push((Entry { class: Symbol(0), source: vec![word], target: phrase }, uses));
            }
        }
        kept.sort_by_key(|(_, uses)| Reverse(uses.len()));
        let (entries, uses) = kept.into_iter().take(MAX_ENTRIES).unzip();
        Lexicon { entries, uses }
    }
}
