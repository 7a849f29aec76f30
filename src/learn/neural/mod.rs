//! What the networks have in common as kinds of model. It is no kind itself.

mod learner;
mod limits;

pub use learner::{NetLearner, idle_patience};
pub use limits::{MAX_WEIGHTS, within_memory, within_weights};
