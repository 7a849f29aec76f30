//! Each part against a slow and plain statement of what it computes, and the whole on small languages.

mod answers;
mod learning;
mod network;
mod references;

use std::sync::Arc;

use serde_json::Value;

use super::keys::JointRecipe;
use super::learner::JointLearner;
use super::trained::JointModel;
use crate::learn::{Learner, Model, Step};
use crate::random::Random;
use crate::task::TrainingSet;

type Examples = Vec<(String, String)>;

fn learner(keys: Value, pairs: &[(String, String)]) -> JointLearner {
    let keys: JointRecipe = serde_json::from_value(keys).unwrap();
    JointLearner::new(keys, Arc::new(TrainingSet::from_words(pairs)), 1)
}

fn train(keys: Value, pairs: &[(String, String)]) -> JointModel {
    let mut learner = learner(keys, pairs);
    while learner.step(&mut Vec::new()).unwrap() == Step::More {}
    learner.joint_model()
}

fn translate(model: &dyn Model, source: &str) -> String {
    let mut alphabets = model.alphabets().clone();
    let input = alphabets.source.intern_words(source);
    let output = model.translate(&[&input], &mut alphabets).remove(0).output;
    alphabets.target.spell(&output)
}

fn spaced(word: &str) -> String {
    word.chars().map(String::from).collect::<Vec<_>>().join(" ")
}

/// Random words of 2 to 7 of these letters, as a rule turns them into pairs.
fn examples(count: usize, letters: &str, rule: impl Fn(&str) -> (String, String)) -> Examples {
    let mut random = Random::new(count as u64, letters);
    let letters = letters.chars().collect::<Vec<_>>();
    let mut example = || {
        let word: String = (0..2 + random.below(6)).map(|_| letters[random.below(letters.len())]).collect();
        let (source, target) = rule(&word);
        (spaced(&source), spaced(&target))
    };
    (0..count).map(|_| example()).collect()
}

/// A spelling with a digraph, a letter of two sounds, a soft `c` and a silent final `e`.
fn lexicon(count: usize) -> Examples {
    examples(count, "acehstx", |word| {
        let sounds = word.replace("sh", "ʃ").replace("ce", "se").replace('c', "k").replace('x', "ks");
        (word.to_owned(), sounds.strip_suffix('e').unwrap_or(&sounds).to_uppercase())
    })
}
