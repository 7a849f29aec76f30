//! From the TOML as typed to a checked plan of runs, with each mistake shown at its place.
//!
//! Every file and `--set` argument is parsed into a [`tree`] that remembers where each key was
//! written. [`request`] and [`change`] merge those trees, and [`schema`] checks the result against
//! the types that own the keys. [`definitions`] turns it into tasks and recipes, and [`experiment`]
//! and [`planner`] combine these into runs.

mod addition;
mod advice;
mod attachment;
mod change;
mod definitions;
mod diagnostic;
mod document;
mod experiment;
mod form;
mod keys;
mod naming;
mod only;
mod pairs_file;
pub mod pattern;
mod plan;
mod planner;
mod reference;
mod request;
mod schema;
mod section;
mod source;
pub mod template;
#[cfg(test)]
mod tests;
mod tree;
mod unlike;
mod variant;
mod wish;

pub use attachment::{Named, Shelf, TrainedPrior};
pub use diagnostic::{Diagnostic, Diagnostics};
pub use keys::json_schema;
pub use naming::{Place, ResultKey, RunName};
pub use pairs_file::PairsFile;
pub use plan::{Plan, Run, draw_label, labelled, short_key, value_label};
pub use reference::Reference;
pub use request::{Request, title};
pub use source::{BUILT_IN, MAX_SCENARIO_BYTES, Source};
pub use variant::Variant;
pub use wish::variable_keys;
