//! From the TOML as typed to a checked plan of runs, with each mistake shown at its place.
//!
//! Every file and `--set` argument is parsed into a [`tree`] that remembers where each key was
//! written. [`include`] and [`change`] merge those trees, and [`schema`] checks the result against
//! the types that own the keys. [`definitions`] turns it into tasks and methods, and [`experiment`]
//! and [`planner`] combine these into runs.

mod advice;
mod attachment;
mod built_in;
mod change;
mod definitions;
mod diagnostic;
mod experiment;
mod form;
mod include;
mod keys;
mod only;
mod plan;
mod planner;
mod schema;
mod source;
pub mod template;
#[cfg(test)]
mod tests;
mod tree;
mod variant;

use std::sync::Arc;

pub use built_in::BUILT_IN;
pub use diagnostic::{Diagnostic, Diagnostics};
pub use keys::json_schema;
pub use plan::{Plan, Reference, Run, RunName, value_label};
use serde::{Deserialize, Serialize};
pub use source::Source;
pub use variant::add_variant;

use self::change::Change;
use self::definitions::{Definitions, Section};
use self::tree::{Document, Node};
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
    /// Reads the scenario and its data. `files` remembers what was read, even if that fails.
    pub fn load(&self, files: &mut Files) -> Result<Plan, Diagnostics> {
        let (scenario, changes) = self.assemble(self.source.read(files)?, files)?;
        planner::plan(self, scenario, &changes, files)
    }

    /// One task as it is defined, after `--set`, whether or not an experiment uses it.
    pub fn task(&self, name: &str, files: &mut Files) -> Result<Arc<Task>, Diagnostics> {
        let (scenario, _) = self.assemble(self.source.read(files)?, files)?;
        let task = Section::Tasks.find(&scenario, name).map_err(Diagnostic::from)?;
        Definitions::new(&scenario, files)?.task(task)
    }

    /// The scenario with its includes and `--set` merged in, having passed the schema.
    fn assemble(&self, document: Arc<Document>, files: &mut Files) -> Result<(Node, Vec<Change>), Diagnostics> {
        let changes = diagnostic::all(self.set.iter().map(|argument| Change::parse(argument, &document.folder)))?;
        let mut scenario = Node::parse(&document)?;
        // `include` decides what there is for the other keys to change.
        let (early, late): (Vec<_>, Vec<_>) = changes.into_iter().partition(|change| change.path[0] == "include");
        early.iter().try_for_each(|change| change.apply(&mut scenario))?;
        include::merge(&mut scenario, files)?;
        experiment::supply_default(&mut scenario);
        diagnostic::all(late.iter().map(|change| change.apply(&mut scenario)))?;
        schema::check(&scenario, keys::scenario_schema())?;
        Ok((scenario, late))
    }
}
