//! Reading a JSON Schema as schemars writes them.

use std::ops::Index;

use serde_json::Value;

use super::keys::scenario_schema;
use super::tree::Node;

/// The key whose value says which of several forms a table has.
pub const TAG: &str = "kind";

/// One of the alternatives that a schema allows.
#[derive(Clone, Copy)]
pub struct Form(pub &'static Value);

impl Form {
    /// Every alternative, references followed. TOML has no null, so that one is left out.
    pub fn all(schema: &'static Value) -> Vec<Self> {
        if let Some(pointer) = schema["$ref"].as_str() {
            return scenario_schema().pointer(pointer.trim_start_matches('#')).map(Self::all).unwrap_or_default();
        }
        // schemars uses `allOf` only to put a description beside one reference.
        match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
            Some(alternatives) => alternatives.iter().flat_map(Self::all).collect(),
            None if schema["type"] == "null" => Vec::new(),
            None => vec![Self(schema)],
        }
    }

    /// A keyword's one value, or its several.
    pub fn listed(self, keyword: &str) -> impl Iterator<Item = &'static Value> + use<> {
        let value = &self.0[keyword];
        value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter(|value| !value.is_null())
    }

    pub fn types(self) -> impl Iterator<Item = &'static str> {
        self.listed("type").filter_map(Value::as_str).filter(|&name| name != "null")
    }

    /// The only values that it takes; none if it takes any of its type.
    pub fn choices(self) -> impl Iterator<Item = &'static Value> {
        self.listed("enum").chain(self.listed("const"))
    }

    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        self.0["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str))
    }

    pub fn tag(self) -> Option<&'static str> {
        self.0["properties"][TAG]["const"].as_str()
    }

    /// Whether this form is for the table's kind of model, or for any.
    pub fn suits_kind_of(self, table: &Node) -> bool {
        self.tag().is_none_or(|tag| table.text_of(TAG) == Some(tag))
    }

    pub fn has_type_of(self, node: &Node) -> bool {
        let found = node.json_type();
        self["type"].is_null() || self.types().any(|name| name == found || (name, found) == ("number", "integer"))
    }

    /// Whether a value has its type and is among its choices, whatever is inside the value.
    pub fn admits(self, node: &Node) -> bool {
        self.has_type_of(node)
            && (self.choices().next().is_none() || self.choices().any(|choice| Some(choice) == node.scalar()))
    }
}

impl Index<&str> for Form {
    type Output = Value;

    fn index(&self, keyword: &str) -> &Value {
        &self.0[keyword]
    }
}
