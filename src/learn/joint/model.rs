//! The joint model as a [`Model`]: its translations, and its exports.

use serde_json::json;

use super::corpus::Token;
use super::decode::Decoder;
use super::trained::{JointModel, Ranker, Reading, StoredModel};
use crate::codec;
use crate::fst::{Alignments, Link, WeightedArc, WeightedTransducer};
use crate::learn::view::Trace;
use crate::learn::{Model, Search, Translation};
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
            if let Some(why) = self.rejection(input, &reading, alphabets) {
                return Err(why).into();
            }
            match self.stored.repeats.outputs(&reading.letters) {
                [commonest, ..] => commonest.output.clone().into(),
                [] => self.write(&decoder.best(&reading.letters), input, &reading, alphabets).into(),
            }
        };
        inputs.iter().map(translate).collect()
    }

    fn rivals(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        if count == 0 {
            return Some(Vec::new());
        }
        let found = Ranker::new(self, count).found(input, alphabets);
        Some(found.into_iter().take(count.saturating_add(1)).map(|answer| answer.output).collect())
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let mut ranker = Ranker::new(self, 1);
        let mut alphabets = alphabets.clone();
        let inputs = pairs.chunk_by(|a, b| a.source == b.source);
        Some(inputs.flat_map(|pairs| ranker.costs(pairs, &mut alphabets)).collect())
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
        let corpus = &self.stored.corpus;
        let pairs = corpus.starts().into_iter().map(|start| corpus.labelling(start as usize).to_vec()).collect();
        Some(Alignments { alphabets: self.letters_and_symbols(), links: self.links(), pairs })
    }

    /// It may copy the symbol, or read it as several of its own letters: a base and an accent, or the parts of a Hangul syllable.
    fn has_own_reading(&self, name: &str) -> bool {
        self.copies || self.letters.names().resembling(name).len() > 1
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.stored)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let StoredModel { keys, corpus, .. } = &self.stored;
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
        let StoredModel { keys, alphabets, corpus, networks, .. } = &self.stored;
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

impl JointModel {
    /// The n-gram, with a state for each history and an arc for each token counted after it. Backing off is
    /// an ε-arc, as is usual, so a path may also back off where it need not.
    ///
    /// Each counted pair has a path of its own, which weighs its count where the whole n-gram weighs 1.
    fn ngram_transducer(&self) -> WeightedTransducer {
        let ngram = &self.ngram;
        let mut numbers = vec![0; ngram.len() + 2];
        let mut end = 0;
        for history in ngram.histories() {
            numbers[history as usize] = end;
            end += 1;
        }
        let repeats = &self.stored.repeats;
        let log_total = libm::log(1.0 + repeats.pairs().map(|(_, count)| f64::from(count)).sum::<f64>()) as f32;
        let mut unused = end;
        end += repeats.pairs().map(|(pair, _)| pair.source.len() as u32 - 1).sum::<u32>();
        let mut links = self.links();
        let mut arcs = Vec::new();
        for (pair, count) in repeats.pairs() {
            let mut from = 0;
            for &letter in &pair.source[..pair.source.len() - 1] {
                arcs.push(WeightedArc { from, to: unused, link: Some(links.len() as u32), cost: 0.0 });
                links.push(Link { read: Some(letter), write: Vec::new() });
                from = unused;
                unused += 1;
            }
            let cost = log_total - libm::logf(count as f32);
            arcs.push(WeightedArc { from, to: end, link: Some(links.len() as u32), cost });
            links.push(Link { read: None, write: pair.target.to_vec() });
        }
        for history in ngram.histories() {
            let from = numbers[history as usize];
            for (token, log_probability, next) in ngram.continuations(history) {
                let closes = token >= self.stored.corpus.first_closing();
                let (to, log_share) = if closes { (end, -log_total) } else { (numbers[next as usize], 0.0) };
                arcs.push(WeightedArc { from, to, link: Some(token), cost: -(log_probability + log_share) });
            }
            if let Some((log_backoff, shorter)) = ngram.backoff(history) {
                arcs.push(WeightedArc { from, to: numbers[shorter as usize], link: None, cost: -log_backoff });
            }
        }
        arcs.sort_by_key(|arc| arc.from);
        WeightedTransducer { alphabets: self.letters_and_symbols(), links, arcs, end }
    }

    fn letters_and_symbols(&self) -> Alphabets {
        Alphabets { source: self.letters.names().with_features_shown(), target: self.stored.alphabets.target.clone() }
    }

    /// One for each token. The end mark reads nothing.
    fn links(&self) -> Vec<Link> {
        let link = |token: &Token| Link {
            read: Some(token.letter).filter(|&it| it != self.letters.end()),
            write: token.label.clone(),
        };
        self.stored.corpus.tokens.iter().map(link).collect()
    }
}
