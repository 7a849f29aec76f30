//! Machines in forms for people to read, apart from any one way of drawing them.
//!
//! A [`sketch`] gathers the edges that do the same, and a [`layout`] places it on a plane.
//! [`rules`] say what a machine over letters changes, and where.

mod layout;
mod pieces;
mod rules;
mod sketch;
#[cfg(test)]
mod tests;

pub use layout::{Layout, LayoutError, MAX_STATES, Measures, Route};
pub use rules::Rules;
pub use sketch::{Arrow, Sketch, write_graphviz};
