//! OSTIA (Oncina, García and Vidal, 1993) and its relatives: subsequential transducers learned by
//! merging the states of an onward prefix tree.
//!
//! [`prefix_tree`] builds the [`tree`], which [`fold`] merges states in. The [`frontier`] knows which
//! states are kept and which wait, and a [`search`] decides what becomes of the next one.

mod context;
mod error_model;
mod fold;
mod frontier;
mod learner;
mod model;
mod prefix_tree;
mod recipe;
mod search;
#[cfg(test)]
mod tests;
mod trace;
mod tree;

pub use recipe::Ostia;
