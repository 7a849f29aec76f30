//! What a trained joint learner does as a model: translating, and showing its work.

use serde_json::json;

use super::decode::Decoder;
use super::ranking::Ranker;
use super::trained::{JointModel, Reading, Stored};
use crate::codec;
use crate::fst::{Alignments, WeightedTransducer};
use crate::learn::view::Trace;
use crate::learn::{Answer, Model, Search, Translation};
use crate::nn::Export;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::text::thousands;

impl Model for JointModel {
    fn alphabets(&self) -> &Alphabets {
        &self.stored.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let mut decoder = Decoder::new(self.scorers());
        let mut reading = Reading::default();
        let translate = |input: &&[Symbol]| {
            self.read(input, alphabets, &mut reading);
            self.write(&decoder.best(&reading.letters), input, &reading, alphabets).into()
        };
        inputs.iter().map(translate).collect()
    }

    fn rank(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Answer>> {
        let mut answers = Ranker::new(self, count).answers(input, alphabets);
        answers.truncate(count);
        Some(answers)
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let mut ranker = Ranker::new(self, 1);
        let mut alphabets = alphabets.clone();
        Some(pairs.iter().map(|&pair| ranker.cost(pair, &mut alphabets)).collect())
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        let mut model = self.clone();
        let keys = &mut model.stored.keys;
        keys.beam = search.beam;
        keys.margin = search.margin.unwrap_or(keys.margin);
        if keys.is_in_range() { Some(Box::new(model)) } else { None }
    }

    fn weighted_transducer(&self) -> Option<WeightedTransducer> {
        Some(self.ngram_transducer())
    }

    fn alignments(&self) -> Option<Alignments> {
        Some(self.training_alignments())
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.stored)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Stored { keys, corpus, .. } = &self.stored;
        vec![
            ("tokens", thousands(corpus.tokens.len())),
            ("n-grams", format!("{} of up to {} tokens", thousands(self.ngram.len()), keys.order)),
            ("n-gram weight", format!("{:.2}", self.stored.ngram_weight)),
            ("hidden units", format!("{} in each direction", keys.hidden)),
            ("weights", thousands(self.weights())),
            ("unknown symbols", if self.copies { "copied" } else { "read as similar ones, or skipped" }.to_owned()),
        ]
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        Some(super::trace::trace(self, input, target, alphabets))
    }

    fn export(&self) -> Option<Export> {
        let Stored { keys, alphabets, corpus, networks, .. } = &self.stored;
        let mut export = Export::default();
        for (direction, network) in ["forward", "backward"].into_iter().zip(networks.as_ref()?) {
            let [inputs, outputs] = network.layers(keys.hidden);
            export.tensor(&format!("{direction}_input"), inputs);
            export.tensor(&format!("{direction}_output"), outputs);
        }
        let tokens: Vec<_> = corpus.tokens.iter().map(|token| (token.letter, &token.label)).collect();
        export.setting("letters", json!(self.letters.names()));
        export.setting("symbols", json!(alphabets.target));
        export.setting("tokens", json!(tokens));
        export.setting("window", json!(keys.window));
        export.setting("reach", keys.reach);
        export.setting("bigrams", keys.bigrams);
        export.setting("history", keys.history);
        Some(export)
    }
}
