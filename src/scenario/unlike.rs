//! Telling apart the runs that experiments' `set` makes unlike, though their ids differ only in seed or fold.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::change::Change;
use super::section::Section;
use super::tree::Node;

/// A task or a model as one experiment has it.
pub struct Version<'a> {
    /// What a report would call it.
    pub label: String,
    /// Equal for versions that give the same results.
    pub content: &'a str,
    pub keys: &'a Node,
    /// The experiment's.
    pub set: &'a [Change],
}

impl Version<'_> {
    fn value(&self, change: &Change) -> Value {
        let node = change.path[1..].iter().try_fold(self.keys, |node, step| node.get(step));
        node.map_or("default".into(), Node::json)
    }
}

/// For each version, its values of the set keys on which the versions with its label differ.
pub fn telling_keys(section: Section, versions: &[Version<'_>]) -> Vec<Map<String, Value>> {
    let mut namesakes: HashMap<&str, Vec<usize>> = HashMap::new();
    for (place, version) in versions.iter().enumerate() {
        namesakes.entry(&version.label).or_default().push(place);
    }
    let mut telling = vec![Map::new(); versions.len()];
    for places in namesakes.values() {
        // Versions that are alike, however they are written, all go by the first of them.
        let mut firsts = HashMap::new();
        for &place in places {
            firsts.entry(versions[place].content).or_insert(&versions[place]);
        }
        if firsts.len() == 1 {
            continue;
        }
        let changes = places.iter().flat_map(|&place| versions[place].set);
        for change in changes.filter(|change| change.section() == Some(section)) {
            let values: Vec<_> = places.iter().map(|&place| firsts[versions[place].content].value(change)).collect();
            if values.iter().any(|value| *value != values[0]) {
                for (&place, value) in places.iter().zip(values) {
                    telling[place].insert(change.key(), value);
                }
            }
        }
    }
    telling
}
