//! What the networks have in common as kinds of model. It is no kind itself.
//!
//! A net on the tape is an [`Architecture`]: its own keys, and the network that they build.
//! [`kind`] makes a whole kind of that, with training, search, a trace and an export.

mod architecture;
#[cfg(test)]
mod benchmark;
mod calibrating;
mod footprint;
mod learner;
mod model;
mod pruning;
mod recipe;
#[cfg(test)]
mod tests;
mod tokenizer;
mod trace;

pub use architecture::{
    Architecture, Inventor, MAX_BEAM, MAX_LAYERS, MAX_UNITS, MAX_WEIGHTS, even_hidden, within_length, within_memory,
    within_weights,
};
pub use calibrating::{Fit, calibrate, items_to_fit};
pub use footprint::halved_keys;
pub use learner::{NetLearner, idle_patience};
pub use model::{beam_for_rivals, export, facts};
pub use pruning::{Cut, Prunable, Pruner};
pub use recipe::{kind, labels, schema_with_defaults};
pub use tokenizer::{Plain, Tokenizer, UNKNOWN, Vocabulary, check_input};
pub use trace::Decoding;
