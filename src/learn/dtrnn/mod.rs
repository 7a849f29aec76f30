//! The asynchronous discrete-time recurrent net of Ñeco and Forcada (1997): a second-order net that
//! decides for itself when to read and when to write.
//!
//! **Start with [`plain`]**, which is the whole net for one string. [`fused`] computes the same for sixteen.
//!
//! The [`keys`] and the task fix the net's [`shape`], and the [`setup`] gives it starting weights, some of them
//! from a [`prior`]. The [`learner`] has a trainer, [`alopex`] or [`gradient`], fit it to the examples, and
//! then has its machine [`extract`]ed. A [`proof`] may show that the net is that machine, at every length.

mod alopex;
mod extract;
mod fused;
mod gradient;
mod keys;
mod learner;
mod model;
mod network;
mod plain;
mod prior;
mod proof;
mod recipe;
mod setup;
mod shape;
#[cfg(test)]
mod tests;
mod trace;

pub use recipe::KIND;
// For reading the checkpoints of earlier versions.
pub(super) use gradient::{Attempt, GradientState};
pub(super) use network::{Net, Parameters};
