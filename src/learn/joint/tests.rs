use serde_json::json;

use crate::learn::contract;

#[test]
fn keeps_the_contract() {
    contract::check("joint", json!({}), &contract::relabelling());
}
