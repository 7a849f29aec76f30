//! What a net's outputs cost, and the fitting of the [`Calibration`] that makes those costs probabilities.

use std::sync::Arc;

use super::{BATCH_TOKENS, NetModel};
use crate::cores;
use crate::eval::Judge;
use crate::kernel::softmax::log_total;
use crate::learn::as_read;
use crate::learn::model::cost_of_any;
use crate::learn::neural::architecture::{Architecture, MAX_LENGTH};
use crate::learn::neural::calibrating::{Fit, calibrate, items_to_fit};
use crate::learn::neural::tokenizer::Tokenizer;
use crate::nn::calibration::{Calibration, Choice, expected_right, log_probability};
use crate::nn::network::teacher_forced;
use crate::nn::{Example, Layout, Pool, Tape, Token};
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::TrainingSet;

/// The beam of the search for other ways to write an output.
const WAYS: usize = 8;
/// What suits a net that gets all its training inputs right. It was chosen on the dev files of lexicons of 800 words.
const SHARPNESS_BY_HEART: f32 = 0.5;

impl<A: Architecture> NetModel<A> {
    /// The cost of each of these outputs of one input. It sums over the ways to write that output: the one that
    /// training would teach, and those that a search finds.
    pub(super) fn costs_of(&self, input: &[Symbol], outputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<f32> {
        if self.rejection(input, alphabets).is_some() {
            return vec![f32::INFINITY; outputs.len()];
        }
        let tokenizer = &self.design.tokenizer;
        let source = tokenizer.source(input, alphabets);
        let mut found = if A::Tokenizer::HAS_SEVERAL_WAYS { self.likeliest(&source, WAYS) } else { Vec::new() };
        found.retain(|way| way.is_complete());
        let spelled: Vec<_> = found.iter().map(|way| tokenizer.output(&way.tokens, input, alphabets)).collect();
        let mut owners = Vec::new();
        let mut examples = Vec::new();
        for (owner, &target) in outputs.iter().enumerate().filter(|(_, output)| output.len() <= MAX_LENGTH) {
            let spelling = found.iter().zip(&spelled).filter(|(_, output)| *output == target);
            let mut ways: Vec<_> = spelling.map(|(way, _)| way.tokens.clone()).collect();
            let taught = tokenizer.target(Pair { source: input, target }, alphabets).filter(|way| !ways.contains(way));
            ways.extend(taught);
            owners.extend(ways.iter().map(|_| owner));
            examples.extend(ways.into_iter().map(|target| Example { source: source.clone(), target }));
        }
        let mut costs = vec![Vec::new(); outputs.len()];
        for (owner, choices) in owners.into_iter().zip(self.choices(&examples)) {
            costs[owner].push(-log_probability(&choices, self.design.calibration().sharpness) as f32);
        }
        costs.iter().map(|ways| cost_of_any(ways)).collect()
    }

    /// The choices that write each example's target.
    fn choices(&self, examples: &[Example]) -> Vec<Vec<Choice>> {
        let longest = examples.iter().map(|example| example.source.len().max(example.target.len())).max();
        let batches = examples.chunks((BATCH_TOKENS / longest.unwrap_or(1)).max(1)).collect();
        let of_batch = |pool: &mut Pool, batch: &[Example]| {
            let mut all = Vec::with_capacity(batch.len());
            let mut tape = Tape::new(&self.weights, pool, None);
            let scores = teacher_forced(&*self.network, &mut tape, batch);
            let scores = &tape[scores];
            let layout = Layout::new(batch.iter().map(|example| example.target.len()));
            for (sequence, Example { source, target }) in batch.iter().enumerate() {
                let choice = |(step, &token): (usize, &Token)| {
                    let row = layout.row(sequence, step);
                    let mut allowed = scores.values(row).to_vec();
                    self.design.tokenizer.forbid(source, &target[..step], &mut allowed);
                    self.design.calibration().choice(&allowed, log_total(scores.row(row), allowed.len()), token)
                };
                all.push(target.iter().enumerate().map(choice).collect());
            }
            all
        };
        cores::map_with(&mut Vec::new(), batches, of_batch).into_iter().flatten().collect()
    }

    /// Fits the sharpness to the dev pairs, and to the training pairs as far as they can tell.
    pub(super) fn calibrate(&mut self, smoothing: f32, data: &Arc<TrainingSet>) {
        let by_heart = Calibration { smoothing, sharpness: SHARPNESS_BY_HEART };
        Arc::make_mut(&mut self.design).calibration = Some(by_heart);
        let calibration = calibrate(by_heart, data, |judge| self.fit(judge, data.dev_alphabets()));
        Arc::make_mut(&mut self.design).calibration = Some(calibration);
    }

    /// `None` if the net translates none of the judge's inputs.
    fn fit(&self, judge: &Judge, mut alphabets: Alphabets) -> Option<Fit> {
        let pairs = judge.pairs();
        let tokenizer = &self.design.tokenizer;
        let mut examples = Vec::new();
        let mut right = 0;
        for items in items_to_fit(judge) {
            let items = items.into_iter();
            let read =
                Vec::from_iter(items.clone().map(|item| as_read(self, pairs.get(item).source, &alphabets.source)));
            let inputs = Vec::from_iter(read.iter().map(|input| &**input));
            let mut cut_off = 0;
            // The kind's own beam, since a run's `beam` must train nothing.
            for ((item, input), best) in items.zip(&inputs).zip(self.best(&inputs, A::BEAM, &alphabets)) {
                let Ok(best) = best else { continue };
                if !best.is_complete() {
                    cut_off += 1;
                    continue;
                }
                let output = tokenizer.output(&best.tokens, input, &mut alphabets);
                right += usize::from(judge.verdict(item, Some(&output), &alphabets.target).right);
                examples.push(Example { source: tokenizer.source(input, &alphabets), target: best.tokens });
            }
            // Outputs that do not end are slow, and tell nothing.
            if 2 * cut_off > inputs.len() {
                break;
            }
        }
        let inputs = Some(examples.len()).filter(|&inputs| inputs > 0)?;
        let accuracy = right as f64 / inputs as f64;
        let outputs = self.choices(&examples);
        let expected = |sharpness| expected_right(&outputs, sharpness);
        Some(Fit {
            calibration: self.design.calibration().fitted(expected, accuracy * inputs as f64),
            inputs,
            accuracy,
        })
    }
}
