//! A lab for learning string-to-string translators from examples.
#![allow(dead_code, unused_imports)]

mod codec;
mod eval;
mod fault;
mod fst;
mod input;
mod kernel;
mod learn;
mod random;
mod scenario;
mod symbol;
mod task;
mod text;
