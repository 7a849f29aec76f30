//! Several answers for one input, and what any answer costs.
//!
//! An output scores as its best labelling does. That score is a weighted sum of log probabilities; their
//! mean, normalised over the outputs that a wide search finds, gives the cost −ln p(output | input).

use std::collections::HashSet;

use super::decode::{Decoder, Goal};
use super::trained::{JointModel, Reading};
use crate::learn::Answer;
use crate::symbol::{Alphabets, Pair, Symbol};

/// The search keeps at least this many labellings, and this many for each answer, since several write one output.
const WIDTH: usize = 48;
const WIDTH_FOR_EACH: usize = 4;
/// On a very long input it keeps fewer, so that they hold no more tokens than this.
const MAX_TOKENS: usize = 4_000_000;
/// Rare answers lie far behind the best.
const MARGIN: f32 = 30.0;

pub struct Ranker<'a> {
    model: &'a JointModel,
    usual: Decoder<'a>,
    wide: Decoder<'a>,
    width: usize,
    reading: Reading,
}

impl<'a> Ranker<'a> {
    pub fn new(model: &'a JointModel, answers: usize) -> Self {
        let keys = &model.stored.keys;
        let width = WIDTH.max(WIDTH_FOR_EACH * answers).max(keys.beam);
        let wide = Decoder::with_beam(model.scorers(), width, MARGIN.max(keys.margin));
        Self { model, usual: Decoder::new(model.scorers()), wide, width, reading: Reading::default() }
    }

    /// All that the search finds, best first. The first is the model's translation.
    pub fn answers(&mut self, input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Answer> {
        let mut answers = self.unnormalised(input, alphabets);
        let total = log_total(&answers);
        answers.iter_mut().for_each(|answer| answer.cost = (answer.cost + total).max(0.0));
        answers
    }

    pub fn cost(&mut self, pair: Pair<'_>, alphabets: &mut Alphabets) -> f32 {
        let mut answers = self.unnormalised(pair.source, alphabets);
        if let Some(answer) = answers.iter().find(|answer| answer.output == pair.target) {
            return (answer.cost + log_total(&answers)).max(0.0);
        }
        let goal = Goal { target: pair.target, copies: self.model.copies };
        let labellings = self.wide.ranked_towards(&self.reading.letters, Some(goal));
        let Some(best) = labellings.first() else { return f32::INFINITY };
        let output = self.model.write(&best.tokens, pair.source, &self.reading, alphabets);
        // The search does not check what an unknown letter writes.
        if output != pair.target {
            return f32::INFINITY;
        }
        let cost = self.mean_cost(best.score);
        answers.push(Answer { output, cost });
        (cost + log_total(&answers)).max(0.0)
    }

    fn unnormalised(&mut self, input: &[Symbol], alphabets: &mut Alphabets) -> Vec<Answer> {
        self.model.read(input, alphabets, &mut self.reading);
        self.wide.width = self.width.min(MAX_TOKENS / self.reading.letters.len()).max(1);
        let mut labellings = self.usual.ranked(&self.reading.letters);
        labellings.truncate(1);
        labellings.extend(self.wide.ranked(&self.reading.letters));
        // Now and then the wider search finds a better labelling. The translation stays first, and ties with it.
        labellings[0].score = labellings[0].score.max(labellings[1].score);
        let mut seen = HashSet::new();
        let mut answers = Vec::new();
        for labelling in labellings {
            let output = self.model.write(&labelling.tokens, input, &self.reading, alphabets);
            if seen.insert(output.clone()) {
                answers.push(Answer { output, cost: self.mean_cost(labelling.score) });
            }
        }
        answers
    }

    fn mean_cost(&self, score: f32) -> f32 {
        let networks = self.model.stored.networks.iter().flatten().count();
        -score / (self.model.stored.ngram_weight + networks as f32).max(f32::MIN_POSITIVE)
    }
}

/// ln Σ e^−cost.
fn log_total(answers: &[Answer]) -> f32 {
    let least = answers.iter().map(|answer| answer.cost).fold(f32::INFINITY, f32::min);
    libm::logf(answers.iter().map(|answer| libm::expf(least - answer.cost)).sum()) - least
}
