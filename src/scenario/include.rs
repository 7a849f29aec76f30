//! `include`: the definitions of other scenarios, merged into this one.

use std::collections::HashMap;

use super::document::Document;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostics, Source, built_in, diagnostic, keys, schema};
use crate::input::Files;

/// How deep files may include one another.
pub const MAX_INCLUDE_DEPTH: usize = 32;

/// Adds to a scenario the definitions of all that it includes.
pub fn merge(scenario: &mut Node, files: &mut Files) -> Result<(), Diagnostics> {
    let open = scenario.origin.document.source.iter().map(identity).collect();
    Includes { files, open, merged: HashMap::new() }.merge(scenario)
}

struct Includes<'a> {
    files: &'a mut Files,
    /// The chain of scenarios that are being read.
    open: Vec<Source>,
    /// Each file is read once, however many include it.
    merged: HashMap<Source, Result<Node, Diagnostics>>,
}

impl Includes<'_> {
    fn merge(&mut self, scenario: &mut Node) -> Result<(), Diagnostics> {
        // What has the wrong type is passed over here, and left for the schema to report.
        let names = scenario.items_of("include").iter().filter_map(|item| Some((item.text()?, item)));
        let included = diagnostic::all(names.map(|(name, item)| self.read(name, item)))?;
        for section in Section::ALL {
            let layers: Vec<&Node> = included.iter().chain([&*scenario]).filter_map(|s| s.get(section.key())).collect();
            let Some(mut merged) = layers.last().map(|&last| last.clone()) else { continue };
            let definitions = layers.into_iter().flat_map(Node::entries);
            let definitions = definitions.map(|(name, keys)| (name.to_owned(), keys.clone())).collect();
            if let Some(table) = merged.table_mut() {
                *table = definitions;
            }
            scenario.table_mut().map(|table| table.insert(section.key().to_owned(), merged));
        }
        Ok(())
    }

    fn read(&mut self, name: &str, item: &Node) -> Result<Node, Diagnostics> {
        let source = self.find(name, item)?;
        let identity = identity(&source);
        if let Some(first) = self.open.iter().position(|open| *open == identity) {
            let cycle: Vec<String> = self.open[first..].iter().chain([&identity]).map(Source::label).collect();
            let error = item.error(format!("the includes go round in a circle: {}", cycle.join(" -> ")));
            return Err(error.help("move what they share into a file that includes neither").into());
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            let error = item.error(format!("includes are nested past the limit of {MAX_INCLUDE_DEPTH} deep"));
            return Err(error.help("list the files side by side in one `include`").into());
        }
        if let Some(merged) = self.merged.get(&identity) {
            return merged.clone();
        }
        self.open.push(identity.clone());
        let merged = self.read_afresh(&source, item);
        self.open.pop();
        self.merged.insert(identity, merged.clone());
        merged
    }

    fn find(&mut self, name: &str, item: &Node) -> Result<Source, Diagnostics> {
        // A built-in scenario means the same in every folder.
        if matches!(item.origin.document.source, Some(Source::BuiltIn(_))) && built_in::scenario(name).is_some() {
            return Ok(Source::BuiltIn(name.to_owned()));
        }
        let found = Source::find_in(item.folder(), name);
        if found.is_err() {
            self.files.watch(&item.folder().join(name));
        }
        Ok(found.map_err(|fault| item.blame(fault))?)
    }

    fn read_afresh(&mut self, source: &Source, item: &Node) -> Result<Node, Diagnostics> {
        let mut scenario = Node::parse(&Document::read(source, self.files).map_err(|fault| item.blame(fault))?)?;
        schema::check(&scenario, keys::scenario_schema())?;
        self.merge(&mut scenario)?;
        Ok(scenario)
    }
}

/// The same for every spelling of one file's path.
fn identity(source: &Source) -> Source {
    match source {
        Source::File(path) => Source::File(path.canonicalize().unwrap_or_else(|_| path.clone())),
        Source::BuiltIn(_) => source.clone(),
    }
}
