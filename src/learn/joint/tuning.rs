//! Tuning the n-gram's weight beside the networks'.
//!
//! On a lexicon the best weight is 2 or more. Where words move far, the n-gram is confidently wrong and
//! the best weight is small. So a few pairs are held out of most of training and translated, and the weight
//! is taken under which their targets are likeliest. Then they join the rest.
//!
//! This is a likelihood and not an accuracy: each pair asks for its own target, even where its source has others.

use foldhash::HashSet;

use super::corpus::Corpus;
use super::decode::{Decoder, Labelling, Scorers};
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::network::Network;
use super::ngram::{Ngram, NgramCounter};

/// The weight until one is chosen, and where there are too few pairs to choose it.
pub const DEFAULT_WEIGHT: f32 = 1.5;
/// With fewer held-out pairs than this, the choice would be noise.
const FEWEST_HELD_OUT: usize = 100;
/// More would hardly change it.
const MOST_HELD_OUT: usize = 1000;
/// The weights tried are the default one times the square root of 2 to these powers.
const POWERS: std::ops::RangeInclusive<i32> = -8..=3;
/// The standard deviation of the prior on that power.
const PRIOR_SPREAD: f64 = 2.0;
/// Scores are not log probabilities; each weight is tried with their mean scaled by each of these.
const INVERSE_TEMPERATURES: [f32; 6] = [0.35, 0.5, 0.7, 1.0, 1.4, 2.0];
/// Added to a target's probability, so that a few hopeless pairs do not decide.
const PROBABILITY_FLOOR: f32 = 0.02;
const LETTERS_PER_STEP: usize = 1000;

/// The starts of the labellings that are trained on at first, and of those that are held out.
pub fn hold_out(keys: &JointRecipe, corpus: &Corpus) -> (Vec<u32>, Vec<u32>) {
    let starts = corpus.starts();
    let count = ((starts.len() as f64 * keys.held_out) as usize).min(MOST_HELD_OUT);
    if keys.ngram_weight.is_some() || keys.epochs < 2 || count < FEWEST_HELD_OUT {
        return (starts, Vec::new());
    }
    let letters =
        |&start: &u32| Vec::from_iter(corpus.labelling(start as usize).iter().map(|&it| corpus.token(it).letter));
    // Evenly spaced, since a corpus is often sorted.
    let chosen = starts.iter().enumerate().filter(|(index, _)| index * count % starts.len() < count);
    let inputs: HashSet<_> = chosen.map(|(_, start)| letters(start)).collect();
    // An input goes with all its outputs, or it would not be new to the model.
    let (held_out, kept): (Vec<u32>, Vec<u32>) = starts.iter().partition(|start| inputs.contains(&letters(start)));
    if kept.is_empty() { (starts, Vec::new()) } else { (kept, held_out) }
}

/// How many epochs are over when the weight is chosen.
pub fn epoch(keys: &JointRecipe) -> usize {
    keys.epochs * 4 / 5
}

/// A labelling of a held-out source.
struct Scored {
    ngram: f32,
    networks: f32,
    writes_target: bool,
}

pub struct WeightTuner {
    counter: NgramCounter,
    /// Of the pairs that are not held out.
    ngram: Option<Ngram>,
    /// The starts of the held-out labellings that are still to be translated.
    waiting: Vec<u32>,
    /// For each translated source where the weight can matter, the labellings found.
    n_best_lists: Vec<Vec<Scored>>,
}

impl WeightTuner {
    pub fn new(keys: &JointRecipe, corpus: &Corpus) -> Self {
        let (kept, waiting) = hold_out(keys, corpus);
        Self { counter: NgramCounter::new(corpus, kept), ngram: None, waiting, n_best_lists: Vec::new() }
    }

    /// Works for a while, and returns the weight if it is chosen.
    pub fn step(&mut self, keys: &JointRecipe, corpus: &Corpus, inputs: &Inputs, nets: &[Network; 2]) -> Option<f32> {
        let Some(ngram) = &self.ngram else {
            self.ngram = self.counter.step(keys, corpus);
            return None;
        };
        if self.waiting.is_empty() {
            return Some(best_weight(&self.n_best_lists));
        }
        let scorers = Scorers { keys, corpus, ngram, ngram_weight: 1.0, networks: Some(nets), inputs };
        let mut decoder = Decoder::new(scorers);
        let label = |token: &u32| &corpus.token(*token).label;
        let mut work = 0;
        while work < LETTERS_PER_STEP
            && let Some(start) = self.waiting.pop()
        {
            let truth = corpus.labelling(start as usize);
            let letters: Vec<_> = truth.iter().map(|&token| corpus.token(token).letter).collect();
            let entry = |labelling: &Labelling| Scored {
                ngram: labelling.ngram,
                networks: labelling.score - labelling.ngram,
                writes_target: labelling.tokens.iter().flatten().flat_map(label).eq(truth.iter().flat_map(label)),
            };
            // A score is infinite if it takes a token that only held-out pairs have.
            let list: Vec<_> = decoder.ranked(&letters).iter().filter(|l| l.score.is_finite()).map(entry).collect();
            if list.iter().any(|entry| entry.writes_target) && !list.iter().all(|entry| entry.writes_target) {
                self.n_best_lists.push(list);
            }
            work += letters.len();
        }
        None
    }
}

fn best_weight(n_best_lists: &[Vec<Scored>]) -> f32 {
    let posterior = |power: i32| {
        let weight = DEFAULT_WEIGHT * libm::exp2f(power as f32 / 2.0);
        let fit = |inverse_temperature: f32| -> f64 {
            let chances = n_best_lists.iter().map(|list| chance_of_target(list, weight, inverse_temperature));
            chances.map(|chance| f64::from(libm::logf(chance + PROBABILITY_FLOOR))).sum()
        };
        let prior = -0.5 * f64::from(power * power) / (PRIOR_SPREAD * PRIOR_SPREAD);
        (INVERSE_TEMPERATURES.into_iter().map(fit).fold(f64::NEG_INFINITY, f64::max) + prior, weight)
    };
    POWERS.map(posterior).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(DEFAULT_WEIGHT, |(_, weight)| weight)
}

/// The share, in a softmax over a list's scores, of the labellings that write the target.
fn chance_of_target(list: &[Scored], weight: f32, inverse_temperature: f32) -> f32 {
    let score = |entry: &Scored| (weight * entry.ngram + entry.networks) * inverse_temperature / (weight + 2.0);
    let highest = list.iter().map(score).fold(f32::NEG_INFINITY, f32::max);
    let mut of_target = 0.0;
    let mut all = 0.0;
    for entry in list {
        let power = libm::expf(score(entry) - highest);
        of_target += if entry.writes_target { power } else { 0.0 };
        all += power;
    }
    of_target / all
}
