use serde_json::json;

use super::*;
use crate::learn::contract;
use crate::nn::tests::check_network;

#[test]
fn it_keeps_the_contract() {
    let pairs: Vec<_> = ["a", "b", "a b", "b a", "a a", "b b", "a b b", "b a a", "a a b", "b b a"]
        .map(|string| (string.to_owned(), string.chars().rev().collect()))
        .into();
    let data = crate::task::TrainingSet::from_words(&pairs).into();
    contract::check("stack", json!({ "hidden": 16, "epochs": 200, "rate": 0.03 }), &data);
}

#[test]
fn it_has_its_gradient() {
    let vocabulary = Vocabulary { source_symbols: 2, target_symbols: 3, has_features: false };
    for (embedding, layers) in [(3, 2), (18, 1)] {
        check_network(|plan| Stack { hidden: 5, embedding, layers }.build(vocabulary, plan));
    }
}
