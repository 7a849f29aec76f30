use serde_json::json;

use super::keys::Positions;
use super::*;
use crate::learn::contract;
use crate::nn::tests::check_network;

#[test]
fn it_keeps_the_contract() {
    let keys = json!({
        "embedding": 16, "hidden": 16, "heads": 2, "layers": 1, "epochs": 50, "batch": 8, "rate": 0.02, "dropout": 0,
    });
    contract::check("transformer", keys, &contract::relabelling());
}

#[test]
fn every_kind_of_position_has_its_gradient() {
    let vocabulary = Vocabulary { source_symbols: 2, target_symbols: 3, has_features: false };
    for positions in [Positions::Sinusoidal, Positions::Rotary, Positions::None] {
        let keys = Transformer { embedding: 8, hidden: 3, layers: 2, heads: 2, positions };
        check_network(|plan| keys.build(vocabulary, plan));
    }
}
