//! OSTIA (Oncina, García and Vidal, 1993) and its relatives: subsequential transducers learned by
//! merging the states of an onward prefix tree.
//!
//! [`prefix_tree`] builds the [`tree`], which [`fold`] merges states in. The [`frontier`] knows which
//! states are kept and which wait, and a [`search`] decides what becomes of the next one, among the
//! states that its [`context`] and the [`sieve`] allow. The learned [`model`] may have an
//! [`error_model`], under which [`correction`] mends the inputs that it rejects.

mod context;
mod correction;
mod error_model;
mod fold;
mod frontier;
mod keys;
mod learner;
mod model;
mod prefix_tree;
mod recipe;
mod search;
mod sieve;
#[cfg(test)]
mod tests;
mod trace;
mod tree;

pub use recipe::KIND;
pub use recipe::data_driven_ostia;
