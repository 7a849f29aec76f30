//! The JSON and the hashes that name a task.

use serde::Serialize;
use serde_json::Value;

/// A value as JSON, without the fields that are not set.
pub fn json(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).expect("keys are plain data, read from UTF-8");
    prune(&mut value);
    value
}

/// A hash that neither the order of fields changes, nor a new one that is not set.
pub fn digest(value: &impl Serialize) -> blake3::Hash {
    let mut value = json(value);
    value.sort_all_objects();
    blake3::hash(value.to_string().as_bytes())
}
