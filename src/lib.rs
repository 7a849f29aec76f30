//! A lab for learning string-to-string translators from examples.
//!
//! translab is first of all a program; see its README. As a library it can load a [`Scenario`], train
//! it, read its results, and translate with a [`Translator`]:
//!
//! ```no_run
#![doc = include_str!("../examples/train_and_translate.rs")]
//! ```

mod api;
mod cli;
mod codec;
mod container;
mod cores;
mod eval;
mod extract;
mod fault;
mod fst;
#[cfg(test)]
mod fuzz;
mod input;
mod kernel;
mod learn;
mod locale;
mod memory;
mod nn;
mod owned;
mod program;
#[cfg(feature = "python")]
mod python;
mod random;
mod readable;
mod recording;
mod report;
mod runner;
mod scenario;
mod slurm;
#[cfg(test)]
#[path = "../tests/support/sounds.rs"]
mod sounds;
mod store;
mod symbol;
mod task;
mod text;
mod translator;
mod tui;
mod whole;

pub use api::{Error, Reply, Rows, Scenario, Translator, load};
pub use cli::main;
