//! Graphviz's DOT, as AALpy, LearnLib and OpenFst use it for Mealy, Moore and subsequential machines and for acceptors.

mod fstdraw;
mod graph;
mod label;
mod look;
mod read;
mod token;
mod write;

pub use read::read;
pub use write::write_dot;
