//! A scenario as it is asked for, and its keys put together from its file, its includes and `--set`.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::change::Change;
use super::definitions::Definitions;
use super::document::Document;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Source, diagnostic, experiment, keys, pattern, schema, source};
use crate::input::Files;
use crate::task::Task;

/// A scenario, and what the command line changes about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub source: Source,
    /// Each as `KEY=VALUE`.
    pub set: Vec<String>,
    /// Globs on run ids; with none, every run.
    pub only: Vec<String>,
}

impl Request {
    /// One task as it is defined, after `--set`, whether or not an experiment uses it.
    pub fn task(&self, name: &str, files: &mut Files) -> Result<Arc<Task>, Diagnostics> {
        let (scenario, _) = self.assemble(Document::read(&self.source, files)?, files)?;
        let task = Section::Tasks.find(&scenario, name).map_err(Diagnostic::from)?;
        Definitions::new(&scenario, files)?.task(task)
    }

    /// The scenario with its includes and `--set` merged in and its patterns expanded, having passed the schema.
    pub(super) fn assemble(
        &self,
        document: Arc<Document>,
        files: &mut Files,
    ) -> Result<(Node, Vec<Change>), Diagnostics> {
        let changes = diagnostic::all(self.set.iter().map(|argument| Change::parse(argument, &document.folder)))?;
        let mut scenario = Node::parse(&document)?;
        // `include` decides what there is for the other keys to change.
        let (early, mut late): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.path[0] == "include");
        early.iter().try_for_each(|change| change.apply(&mut scenario))?;
        merge(&mut scenario, files)?;
        experiment::supply_default(&mut scenario);
        // The changes decide which files a pattern finds, and some are to the tasks that it then makes. So from the
        // first of those on, all are made once more, in their order.
        let mut again = Vec::new();
        diagnostic::all(late.iter_mut().map(|change| {
            *change = change.clone().aimed_at(Section::Models.definitions(&scenario));
            let is_early = change.is_of_missing_task(&scenario);
            again.extend((is_early || !again.is_empty()).then(|| change.clone()));
            if is_early { Ok(()) } else { change.apply(&mut scenario) }
        }))?;
        schema::check(&scenario, keys::scenario_schema())?;
        pattern::expand(&mut scenario, files)?;
        if !again.is_empty() {
            diagnostic::all(again.iter().map(|change| change.apply(&mut scenario)))?;
            schema::check(&scenario, keys::scenario_schema())?;
        }
        Ok((scenario, late))
    }
}

/// A scenario's title, read without checking the rest; `None` if the file is no scenario.
/// A scenario without a title has an empty one.
pub fn title(source: &Source) -> Option<String> {
    let keys = Node::parse(&Document::read(source, &mut Files::default()).ok()?).ok()?;
    let mut telling = [Section::Tasks.key(), Section::Models.key(), "experiments", "include"].into_iter();
    telling.any(|key| keys.get(key).is_some()).then(|| keys.text_of("title").unwrap_or_default().to_owned())
}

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
        if matches!(item.origin.document.source, Some(Source::BuiltIn(_))) && source::scenario(name).is_some() {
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
