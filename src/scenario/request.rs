//! A scenario as it is asked for, and its keys put together from its files and `--set`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::change::Change;
use super::definitions::Definitions;
use super::document::Document;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Source, diagnostic, experiment, include, keys, schema};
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

    /// The scenario with its includes and `--set` merged in, having passed the schema.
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
        include::merge(&mut scenario, files)?;
        experiment::supply_default(&mut scenario);
        diagnostic::all(late.iter_mut().map(|change| {
            *change = change.clone().aimed_at(Section::Models.definitions(&scenario));
            change.apply(&mut scenario)
        }))?;
        schema::check(&scenario, keys::scenario_schema())?;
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
