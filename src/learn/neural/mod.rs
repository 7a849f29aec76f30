//! What the networks have in common as kinds of model. It is no kind itself.
//!
//! A net on the tape is an [`Architecture`]: its own keys, and the network that they build.
//! [`kind`] makes a whole kind of that, with training, search, a trace and an export.

mod architecture;
#[cfg(test)]
mod benchmark;
mod footprint;
mod learner;
mod model;
mod pruning;
mod recipe;
#[cfg(test)]
mod tests;
mod tokenizer;
mod trace;

pub use architecture::{Architecture, MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS, even_hidden, within_memory, within_weights};
pub use learner::{NetLearner, idle_patience};
pub use pruning::{Cut, Prunable, Pruner};
pub use recipe::{kind, schema_with_defaults};
pub use tokenizer::{Plain, Tokenizer, UNKNOWN, Vocabulary};
pub use trace::Decoding;
