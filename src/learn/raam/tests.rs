use serde_json::json;

use super::*;
use crate::learn::contract;
use crate::nn::tests::check_network;

#[test]
fn it_keeps_the_contract() {
    contract::check("raam", json!({ "hidden": 16, "epochs": 100, "rate": 0.02 }), &contract::relabelling());
}

#[test]
fn both_memories_have_their_gradients_in_both_orders() {
    let vocabulary = Vocabulary { source_symbols: 2, target_symbols: 3, has_features: false };
    for (dual, order) in [(false, 1), (false, 2), (true, 1), (true, 2)] {
        let keys = Raam { dual, order: Some(order), hidden: Some(5), agreement: Some(0.7) };
        check_network(|plan| keys.build(vocabulary, plan));
    }
}
