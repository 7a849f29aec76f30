//! The floor that every learner should beat: the output is the input.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dynamics, Event, Labels, LearnError, Learner, Model, Progress, Recipe, Sample, Step, Translation};
use crate::codec::{self, DecodeError};
use crate::eval::Metrics;
use crate::fault::Fault;
use crate::symbol::{Alphabets, Pair, Symbol};
use crate::task::{TaskSize, TrainingSet};

/// Writes each letter of the input as the target symbol of the same name. It has no keys.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CopyRecipe {}

impl Recipe for CopyRecipe {
    type Keys = Self;
    const KIND: &str = "copy";
    const VERSION: u32 = 1;
    const LABELS: Labels = Labels {
        about: "This baseline learns nothing: its output is its input.",
        terms: &[],
        dynamics: Dynamics::None,
        right: "train",
        step: "pass",
        size: "pairs",
        cost: "share wrong",
        bulk: None,
        columns: &[],
        convergence: None,
    };

    fn resolve(keys: Self) -> Result<Self, Fault> {
        Ok(keys)
    }

    fn uses_seed(&self) -> bool {
        false
    }

    fn effort(&self, _size: &TaskSize) -> f64 {
        0.0
    }

    fn start(&self, data: Arc<TrainingSet>, _seed: u64) -> Result<Box<dyn Learner>, LearnError> {
        Ok(Box::new(CopyLearner { data, finished: false }))
    }

    fn resume(&self, data: Arc<TrainingSet>, _seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError> {
        Ok(Box::new(CopyLearner { data, finished: codec::decode(saved)? }))
    }

    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError> {
        Ok(Box::new(codec::decode::<CopyModel>(saved)?))
    }
}

/// There is nothing to learn: its one step counts the pairs that copying gets right.
struct CopyLearner {
    data: Arc<TrainingSet>,
    finished: bool,
}

impl Learner for CopyLearner {
    fn step(&mut self, events: &mut Vec<Event>) -> Result<Step, LearnError> {
        let TrainingSet { alphabets, pairs, .. } = &*self.data;
        let namesakes: Vec<_> = alphabets.source.names().iter().map(|name| alphabets.target.get(name)).collect();
        let is_copy = |pair: &Pair<'_>| {
            let (_, letters) = alphabets.source.split_features(pair.source);
            letters.iter().map(|symbol| namesakes[symbol.index()]).eq(pair.target.iter().copied().map(Some))
        };
        let right = pairs.iter().filter(is_copy).count() as f32 / pairs.len() as f32;
        let size = pairs.len() as u64;
        events.push(Event::Sample(Sample { step: 1.0, cost: 1.0 - right, size, right: Some(right), grew: false }));
        self.finished = true;
        Ok(Step::Finished)
    }

    fn progress(&self) -> Progress {
        let fraction = f32::from(self.finished);
        Progress { fraction, step: fraction.into(), detail: "copies".to_owned() }
    }

    fn model(&self) -> Box<dyn Model> {
        Box::new(CopyModel { alphabets: self.data.alphabets.clone() })
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(&self.finished)
    }

    fn metrics(&self) -> Metrics {
        Metrics::new()
    }
}

#[derive(Serialize, Deserialize)]
struct CopyModel {
    alphabets: Alphabets,
}

impl Model for CopyModel {
    fn alphabets(&self) -> &Alphabets {
        &self.alphabets
    }

    fn translate(&self, inputs: &[&[Symbol]], alphabets: &mut Alphabets) -> Vec<Translation> {
        let Alphabets { source, target } = alphabets;
        let mut copy = |input: &[Symbol]| {
            let (_, letters) = source.split_features(input);
            letters.iter().map(|&letter| target.intern(source.name(letter))).collect()
        };
        inputs.iter().map(|input| Translation { output: copy(input), note: None }).collect()
    }

    fn save(&self) -> Vec<u8> {
        codec::encode(self)
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        vec![("writes", "its input, unchanged".to_owned())]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::learn::contract;

    #[test]
    fn keeps_the_contract() {
        let pairs = ["a", "b a", "c b a", "b b"].map(|string| (string, string));
        contract::check("copy", json!({}), &Arc::new(TrainingSet::from_words(&pairs)));
    }

    #[test]
    fn copies_by_name_even_letters_that_no_target_had_but_no_feature() {
        let data = Arc::new(TrainingSet::from_words(&[("b c", "a b")]));
        let model = contract::train("copy", json!({}), &data, 1).model();
        let mut alphabets = data.alphabets.clone();
        let mut input = vec![alphabets.source.intern_feature("b")];
        input.extend(alphabets.source.intern_words("c new b"));
        let output = model.translate(&[&input], &mut alphabets).remove(0).output;
        assert_eq!(alphabets.target.spell(&output), "c new b");
    }
}
