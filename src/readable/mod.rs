//! Machines in forms for people to read, apart from any one way of drawing them.
//!
//! A [`sketch`] gathers the edges that do the same, and a [`layout`] places it on a plane.
//! [`rules`] say what a machine over letters changes, by its outputs' [`pieces`], and in what [`context`].

mod context;
mod layout;
mod pieces;
mod rules;
mod sketch;
#[cfg(test)]
mod tests;

pub use layout::{Layout, LayoutError, MAX_STATES, Measures, Route};
pub use rules::{Grounds, Rules};
pub use sketch::{Arrow, Sketch, write_graphviz};
