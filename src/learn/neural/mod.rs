//! What the networks have in common as kinds of model. It is no kind itself.
//!
//! A net on the tape is an [`Architecture`]: its own keys, and the network that they build.
//! [`Neural`] makes a whole kind of that, with training, search, a trace and an export.

mod architecture;
#[cfg(test)]
mod benchmark;
mod keys;
mod learner;
mod limits;
mod model;
mod pruning;
mod recipe;
mod spelling;
#[cfg(test)]
mod tests;
mod trace;

pub use architecture::{Architecture, MAX_LAYERS, MAX_UNITS};
pub use keys::Training;
pub use learner::{NetLearner, idle_patience};
pub use limits::{MAX_WEIGHTS, within_memory, within_weights};
pub use pruning::{Cut, Prunable, Pruner};
pub use recipe::kind;
pub use spelling::{Plain, Spelling, UNKNOWN, Vocabulary};
pub use trace::Workings;
