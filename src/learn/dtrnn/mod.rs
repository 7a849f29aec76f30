//! The asynchronous discrete-time recurrent net of Ñeco and Forcada (1997): a second-order net that
//! decides for itself, through AdvIn and OutLen, when to read and when to write.
//!
//! The [`keys`] and what the task [`demands`] fix the net's [`design`]. One of two trainers, [`alopex`]
//! or [`gradient`], fits it to the [`examples`]; the [`learner`] drives the trainer and then has the
//! machine [`extract`]ed. The arithmetic is in [`crate::kernel::dtrnn`].

mod alopex;
mod demands;
mod design;
mod examples;
mod extract;
mod gradient;
mod inspect;
mod keys;
mod learner;
mod model;
mod recipe;
#[cfg(test)]
mod tests;

pub use keys::Dtrnn;
