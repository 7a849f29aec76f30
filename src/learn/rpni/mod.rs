//! RPNI (Oncina and García, 1992) and its evidence-driven form, EDSM (Lang, Pearlmutter and Price,
//! 1998): Mealy machines from traces, and acceptors from labelled strings.
//!
//! The pairs make a prefix [`tree`] with an output on each edge, or a label on the states where strings
//! end. Its root is *red*, and the other children of red states are *blue*. The [`learner`] takes one
//! blue state after another, in some [`order`], and merges it into a red one or makes it red. A merge fails if two
//! outputs or labels that meet differ, and each two that agree are *evidence* for it. Unlike OSTIA,
//! it never moves an output, so it knows more from the same traces.

mod keys;
mod learner;
mod order;
mod recipe;
#[cfg(test)]
mod tests;
mod tree;

pub use recipe::KIND;
