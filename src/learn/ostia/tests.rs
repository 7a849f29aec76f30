use serde_json::json;

use crate::learn::contract;

#[test]
fn every_order_keeps_the_contract() {
    for order in ["level", "frequency", "data-driven"] {
        contract::check("ostia", json!({ "order": order }), &contract::relabelling());
        let keys = json!({ "order": order, "domain": 3, "range": 2, "error_model": true });
        contract::check("ostia", keys, &contract::relabelling());
    }
}
