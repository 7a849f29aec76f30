use serde_json::json;

use super::*;
use crate::learn::contract;
use crate::nn::Cell;
use crate::nn::tests::check_network;

#[test]
fn it_keeps_the_contract() {
    let keys = json!({ "hidden": 16, "embedding": 4, "epochs": 30, "batch": 8, "rate": 0.03, "dropout": 0.02 });
    contract::check("seq2seq", keys, &contract::relabelling());
}

#[test]
fn every_variant_has_its_gradient() {
    let vocabulary = Vocabulary { source_symbols: 2, target_symbols: 3, has_features: false };
    for (cell, attention, layers) in [(Cell::Lstm, true, 1), (Cell::Gru, false, 2), (Cell::Elman, true, 2)] {
        check_network(|plan| Seq2Seq { cell, attention, hidden: 6, embedding: 3, layers }.build(vocabulary, plan));
    }
}
