//! Machines in forms for people to read, apart from any one way of drawing them.
//!
//! A [`sketch`] gathers the edges that do the same, and a [`layout`] places it on a plane. [`graphviz`]
//! leaves the placing to that program. [`rules`] say what a machine over letters changes, and where.

mod graphviz;
mod layout;
mod rules;
mod sketch;
#[cfg(test)]
mod tests;

pub use graphviz::write_graphviz;
pub use layout::{Layout, LayoutError, MAX_STATES, Measures, Route};
pub use rules::Rules;
pub use sketch::{Arrow, Sketch};
