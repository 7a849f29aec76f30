//! The asynchronous discrete-time recurrent net of Ñeco and Forcada (1997): a second-order net that
//! decides for itself, through AdvIn and OutLen, when to read and when to write.
//!
//! With state x and σ the logistic function, a cycle that reads input k is
//!
//! ```text
//! (x′, y, AdvIn, OutLen) = σ(x · W[k])
//! ```
//!
//! The next cycle reads the next symbol if AdvIn ≥ ½, and ε otherwise. If OutLen ≥ ½, the cycle writes
//! the symbol whose y is largest. `plain` says all this for one string; [`fused`] does it for sixteen.
//!
//! The [`keys`] and what the task [`demands`] fix the [`network`]'s [`design`]. A [`prior`] may set
//! some of its weights. A trainer, [`alopex`], [`gradient`] or [`lexicon`], fits it to the [`examples`];
//! the [`learner`] drives the trainer and then has the machine [`extract`]ed.

mod alopex;
mod demands;
mod design;
mod examples;
mod extract;
mod fused;
mod gradient;
mod inspect;
mod keys;
mod launch;
mod learner;
mod lexicon;
mod model;
mod network;
#[cfg(test)]
mod plain;
mod prior;
mod recipe;
mod settings;
#[cfg(test)]
mod tests;
mod trained;

pub use recipe::KIND;
