use serde_json::json;

use crate::learn::contract;

#[test]
fn adam_keeps_the_contract() {
    let keys = json!({ "hidden": 5, "window": [1, 1], "epochs": 12, "rate": 0.1 });
    contract::check("srn", keys, &contract::relabelling());
}

#[test]
fn online_keeps_the_contract_with_and_without_momentum() {
    for momentum in [0.0, 0.5] {
        let keys = json!({ "trainer": "online", "hidden": 5, "window": [1, 1], "epochs": 12, "momentum": momentum });
        contract::check("srn", keys, &contract::relabelling());
    }
}
