//! A lab for learning string-to-string translators from examples.
#![allow(dead_code, unused_imports)]

mod cli;
mod codec;
mod eval;
mod fault;
mod fst;
mod input;
mod kernel;
mod learn;
mod random;
mod report;
mod runner;
mod scenario;
mod store;
mod symbol;
mod task;
mod text;
mod translator;
mod tui;

pub use cli::main;
