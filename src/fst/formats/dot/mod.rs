//! Graphviz's DOT, as AALpy and LearnLib use it for Mealy, Moore and subsequential machines and for acceptors.

mod graph;
mod label;
mod read;
mod token;
mod write;

pub use read::read;
pub use write::write_dot;
