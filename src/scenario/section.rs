//! The four tables of a scenario that define things by name.

use serde_json::Value;

use super::tree::Node;
use super::{Diagnostic, keys};
use crate::fault::{Fault, suggest};

/// A table of named definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Automata,
    Grammars,
    Tasks,
    Models,
}

impl Section {
    pub const ALL: [Self; 4] = [Self::Automata, Self::Grammars, Self::Tasks, Self::Models];

    pub fn key(self) -> &'static str {
        ["automata", "grammars", "tasks", "models"][self as usize]
    }

    pub fn noun(self) -> &'static str {
        ["automaton", "grammar", "task", "model"][self as usize]
    }

    /// The schema of one definition.
    pub fn schema(self) -> &'static Value {
        &keys::scenario_schema()["properties"][self.key()]["additionalProperties"]
    }

    pub fn definitions(self, scenario: &Node) -> impl Iterator<Item = (&str, &Node)> {
        scenario.get(self.key()).into_iter().flat_map(Node::entries)
    }

    pub fn find<'a>(self, scenario: &'a Node, name: &str) -> Result<&'a Node, Fault> {
        scenario.get(self.key()).and_then(|section| section.get(name)).ok_or_else(|| {
            let names: Vec<&str> = self.definitions(scenario).map(|(name, _)| name).collect();
            let help = match names.is_empty() {
                true => format!("define it under `[{}.{name}]`, or include a file that does", self.key()),
                false => suggest(name, names),
            };
            Fault::new(format!("there is no {} named `{name}`", self.noun())).help(help)
        })
    }

    /// The name and keys of the definition that a string in the scenario names.
    pub fn named<'a>(self, scenario: &'a Node, name: &'a Node) -> Result<(&'a str, &'a Node), Diagnostic> {
        let text = name.text().unwrap_or_default();
        Ok((text, self.find(scenario, text).map_err(|fault| name.blame(fault))?))
    }
}
