//! What a model reads in place of a letter that training never had: the same in another case, or else its base letter.
//!
//! Every model that leaves its learner or its file is wrapped by [`with_stand_ins`], so a kind need know of this only
//! where it judges itself on the dev set.

use std::borrow::Cow;
use std::sync::Arc;

use super::view::{Category, StateSpace, Trace};
use super::{Facts, Model, NoMachine, Provable, Search, Translation};
use crate::eval::Metric;
use crate::fst::{Alignments, Transducer, WeightedTransducer};
use crate::nn::Export;
use crate::symbol::{Alphabet, Alphabets, Pair, Symbol};
use crate::task::{Dataset, TrainingSet};

/// What each letter that a model cannot read adds to the cost of an answer. The model is as sure of such a word as of
/// any other, and is nearly always wrong. This puts the word behind those that it can read.
const UNREAD_COST: f32 = 10.0;

pub fn with_stand_ins(model: Box<dyn Model>) -> Box<dyn Model> {
    Box::new(WithStandIns(model))
}

/// An input over `source` as the model reads it. Each symbol keeps its place, so traces and rejections still point
/// at the input as it was given.
pub fn as_read<'a>(model: &dyn Model, input: &'a [Symbol], source: &Alphabet) -> Cow<'a, [Symbol]> {
    model.alphabets().source.with_stand_ins(input, source, |name| model.has_own_reading(name))
}

struct WithStandIns(Box<dyn Model>);

impl WithStandIns {
    /// How many of a source's letters the model does not know, has no way with, and has not copied into the target.
    fn unread(
        &self,
        Pair { source: input, target: output }: Pair<'_>,
        Alphabets { source, target }: &Alphabets,
    ) -> usize {
        let is_unknown = |letter: &&Symbol| letter.index() >= self.alphabets().source.len();
        let is_copied = |name| target.get(name).is_some_and(|namesake| output.contains(&namesake));
        let letters = source.recording(input).map_or(source.split_features(input).1, |_| &[]);
        let names = letters.iter().filter(is_unknown).map(|&letter| source.name(letter));
        names.filter(|name| !self.has_own_reading(name) && !is_copied(name)).count()
    }

    fn read_all<'a>(&self, inputs: impl Iterator<Item = &'a [Symbol]>, source: &Alphabet) -> Vec<Cow<'a, [Symbol]>> {
        inputs.map(|input| as_read(self, input, source)).collect()
    }
}

fn with_sources<'a>(pairs: &[Pair<'a>], sources: &'a [Cow<'_, [Symbol]>]) -> Vec<Pair<'a>> {
    pairs.iter().zip(sources).map(|(&pair, source)| Pair { source, ..pair }).collect()
}

#[deny(clippy::missing_trait_methods)]
impl Model for WithStandIns {
    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let read = self.read_all(inputs.iter().copied(), &alphabets.source);
        self.0.translate(&Vec::from_iter(read.iter().map(|input| &**input)), alphabets)
    }

    fn rivals(&self, input: &[Symbol], count: usize, alphabets: &mut Alphabets) -> Option<Vec<Vec<Symbol>>> {
        self.0.rivals(&as_read(self, input, &alphabets.source), count, alphabets)
    }

    fn costs(&self, pairs: &[Pair<'_>], alphabets: &Alphabets) -> Option<Vec<f32>> {
        let read = self.read_all(pairs.iter().map(|pair| pair.source), &alphabets.source);
        let pairs = with_sources(pairs, &read);
        let costs = self.0.costs(&pairs, alphabets)?.into_iter().zip(pairs);
        Some(costs.map(|(cost, pair)| cost + UNREAD_COST * self.unread(pair, alphabets) as f32).collect())
    }

    fn examine(&self, pairs: &[Pair<'_>], alphabets: &mut Alphabets) -> (Vec<Translation>, Vec<(Metric, usize)>) {
        let read = self.read_all(pairs.iter().map(|pair| pair.source), &alphabets.source);
        self.0.examine(&with_sources(pairs, &read), alphabets)
    }

    fn trace(&self, input: &[Symbol], target: Option<&[Symbol]>, alphabets: &Alphabets) -> Option<Trace> {
        self.0.trace(&as_read(self, input, &alphabets.source), target, alphabets)
    }

    fn with_search(&self, search: Search) -> Option<Box<dyn Model>> {
        self.0.with_search(search).map(with_stand_ins)
    }

    fn calibrated(&self, smoothing: f32, data: &Arc<TrainingSet>) -> Option<Box<dyn Model>> {
        self.0.calibrated(smoothing, data).map(with_stand_ins)
    }

    // The rest are the model's own.

    fn alphabets(&self) -> &Alphabets {
        self.0.alphabets()
    }

    fn has_own_reading(&self, name: &str) -> bool {
        self.0.has_own_reading(name)
    }

    fn covers(&self, input: &[Symbol], alphabets: &Alphabets) -> bool {
        self.0.covers(input, alphabets)
    }

    fn save(&self) -> Vec<u8> {
        self.0.save()
    }

    fn facts(&self) -> Facts {
        self.0.facts()
    }

    fn machine(&self) -> Result<Transducer, NoMachine> {
        self.0.machine()
    }

    fn weighted_transducer(&self) -> Option<WeightedTransducer> {
        self.0.weighted_transducer()
    }

    fn alignments(&self) -> Option<Alignments> {
        self.0.alignments()
    }

    fn is_machine(&self) -> bool {
        self.0.is_machine()
    }

    fn provable(&self) -> Option<&dyn Provable> {
        self.0.provable()
    }

    fn categories(&self) -> Option<(Vec<Category>, &dyn Model)> {
        self.0.categories()
    }

    fn state_space(&self, data: &Dataset, longer: bool) -> Option<StateSpace> {
        self.0.state_space(data, longer)
    }

    fn export(&self) -> Option<Export> {
        self.0.export()
    }
}
