//! From the TOML as typed to a checked plan of runs, with each mistake shown at its place.

mod diagnostic;
mod plan;

use std::path::PathBuf;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use plan::{Plan, Reference, Run, RunName};
use serde::{Deserialize, Serialize};

use crate::input::Files;

/// Where a scenario's text is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    File(PathBuf),
    BuiltIn(String),
}

/// A scenario, and what the command line changes about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub source: Source,
    /// Each as `KEY=VALUE`.
    pub set: Vec<String>,
    /// Globs on run ids; with none, every run.
    pub only: Vec<String>,
}

/// A scenario that is part of the program.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

pub static BUILT_IN: &[BuiltIn] = &[];

impl Source {
    /// A path if there is such a file, or else the name of a built-in scenario.
    pub fn find(_name: &str) -> Result<Self, Diagnostics> {
        todo!()
    }

    /// The file's name, or the built-in scenario's.
    pub fn label(&self) -> String {
        todo!()
    }

    /// The scenario's title, read without checking the rest; `None` if the file is no scenario.
    pub fn title(&self) -> Option<String> {
        todo!()
    }
}

impl Request {
    /// Reads the scenario and its data. `files` remembers what was read, even if that fails.
    pub fn load(&self, _files: &mut Files) -> Result<Plan, Diagnostics> {
        todo!()
    }
}
