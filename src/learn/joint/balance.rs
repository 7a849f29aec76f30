//! Choosing how much the n-gram counts beside the networks.
//!
//! On a lexicon it deserves twice their say or more. Where words move far, it is confidently wrong
//! and deserves little. So a few pairs are held out of most of training, translated, and the weight
//! is taken under which their targets are likeliest. Then they join the rest.

use super::corpus::Corpus;
use super::decode::Decoder;
use super::inputs::Inputs;
use super::keys::JointRecipe;
use super::network::Network;
use super::ngram::{Builder, Ngram};
use super::scorers::{Labelling, Scorers};

/// The weight until one is chosen, and where there are too few pairs to choose it.
pub const USUAL_WEIGHT: f32 = 1.5;
/// With fewer held-out pairs than this, the choice would be noise.
const FEWEST_HELD_OUT: usize = 100;
/// More would hardly change it.
const MOST_HELD_OUT: usize = 1000;
/// The weights tried are the usual one times the square root of 2 to these powers.
const POWERS: std::ops::RangeInclusive<i32> = -8..=3;
/// The standard deviation of the prior on that power.
const PRIOR_SPREAD: f64 = 2.0;
/// Scores are not log probabilities; each weight is tried with their mean scaled by each of these.
const SHARPNESSES: [f32; 6] = [0.35, 0.5, 0.7, 1.0, 1.4, 2.0];
/// Added to a target's probability, so that a few hopeless pairs do not decide.
const FORGIVENESS: f32 = 0.02;
const LETTERS_PER_STEP: usize = 1000;

/// The starts of the labellings that are trained on at first, and of those that are held out.
pub fn hold_out(keys: &JointRecipe, corpus: &Corpus) -> (Vec<u32>, Vec<u32>) {
    let starts = corpus.starts();
    let count = ((starts.len() as f64 * keys.held_out) as usize).min(MOST_HELD_OUT);
    if keys.ngram_weight.is_some() || keys.epochs < 2 || count < FEWEST_HELD_OUT {
        return (starts, Vec::new());
    }
    // Evenly spaced, since a corpus is often sorted.
    let mut kept = Vec::new();
    let mut held_out = Vec::new();
    for (index, &start) in starts.iter().enumerate() {
        if index * count % starts.len() < count { &mut held_out } else { &mut kept }.push(start);
    }
    (kept, held_out)
}

/// How many epochs are over when the weight is chosen.
pub fn epoch(keys: &JointRecipe) -> usize {
    keys.epochs * 4 / 5
}

/// A labelling of a held-out source.
struct Rival {
    ngram: f32,
    networks: f32,
    is_right: bool,
}

pub struct Balancer {
    builder: Builder,
    /// Of the pairs that are not held out.
    ngram: Option<Ngram>,
    /// The starts of the held-out labellings that are still to be translated.
    waiting: Vec<u32>,
    /// For each translated source where the weight can matter, the labellings found.
    contests: Vec<Vec<Rival>>,
}

impl Balancer {
    pub fn new(keys: &JointRecipe, corpus: &Corpus) -> Self {
        let (kept, waiting) = hold_out(keys, corpus);
        Self { builder: Builder::new(corpus, kept), ngram: None, waiting, contests: Vec::new() }
    }

    /// Works for a while, and returns the weight if it is chosen.
    pub fn step(&mut self, keys: &JointRecipe, corpus: &Corpus, inputs: &Inputs, nets: &[Network; 2]) -> Option<f32> {
        let Some(ngram) = &self.ngram else {
            self.ngram = self.builder.step(keys, corpus);
            return None;
        };
        if self.waiting.is_empty() {
            return Some(best_weight(&self.contests));
        }
        let mut decoder =
            Decoder::new(Scorers { keys, corpus, ngram, ngram_weight: 1.0, networks: Some(nets), inputs });
        let label = |token: &u32| &corpus.token(*token).label;
        let mut work = 0;
        while work < LETTERS_PER_STEP
            && let Some(start) = self.waiting.pop()
        {
            let truth = corpus.labelling(start as usize);
            let letters: Vec<_> = truth.iter().map(|&token| corpus.token(token).letter).collect();
            let rival = |labelling: &Labelling| Rival {
                ngram: labelling.ngram,
                networks: labelling.score - labelling.ngram,
                is_right: labelling.tokens.iter().flatten().flat_map(label).eq(truth.iter().flat_map(label)),
            };
            // A score is infinite if it takes a token that only held-out pairs have.
            let rivals: Vec<_> = decoder.ranked(&letters).iter().filter(|l| l.score.is_finite()).map(rival).collect();
            if rivals.iter().any(|rival| rival.is_right) && !rivals.iter().all(|rival| rival.is_right) {
                self.contests.push(rivals);
            }
            work += letters.len();
        }
        None
    }
}

fn best_weight(contests: &[Vec<Rival>]) -> f32 {
    let judge = |power: i32| {
        let weight = USUAL_WEIGHT * libm::exp2f(power as f32 / 2.0);
        let fit = |sharpness: f32| -> f64 {
            let chances = contests.iter().map(|rivals| chance_of_right(rivals, weight, sharpness));
            chances.map(|chance| f64::from(libm::logf(chance + FORGIVENESS))).sum()
        };
        let prior = -0.5 * f64::from(power * power) / (PRIOR_SPREAD * PRIOR_SPREAD);
        (SHARPNESSES.into_iter().map(fit).fold(f64::NEG_INFINITY, f64::max) + prior, weight)
    };
    POWERS.map(judge).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(USUAL_WEIGHT, |(_, weight)| weight)
}

/// The share of the right labellings in a softmax over the rivals' scores.
fn chance_of_right(rivals: &[Rival], weight: f32, sharpness: f32) -> f32 {
    let score = |rival: &Rival| (weight * rival.ngram + rival.networks) * sharpness / (weight + 2.0);
    let highest = rivals.iter().map(score).fold(f32::NEG_INFINITY, f32::max);
    let mut right = 0.0;
    let mut all = 0.0;
    for rival in rivals {
        let power = libm::expf(score(rival) - highest);
        right += if rival.is_right { power } else { 0.0 };
        all += power;
    }
    right / all
}
