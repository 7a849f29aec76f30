//! Finding a small transducer that translates as a model does, by asking the model.
//!
//! The [`search`] draws [`inputs`] like those that the model was trained on, and has the [`oracle`]
//! answer them. Machines are proposed by [`probing`] the model and by [`merging`] states over its
//! answers, and are mended and made smaller by [`voting`]. The [`front`] keeps the most faithful
//! machine of each size. Nothing here sees a task's own answers, or reads a clock.

mod evidence;
mod front;
mod inputs;
mod merging;
mod oracle;
mod probing;
mod search;
#[cfg(test)]
mod tests;
mod voting;

pub use evidence::Fidelity;
pub use evidence::{Evidence, Reach, compare};
pub use inputs::arbitrary_inputs;
pub use search::{Extracted, Extraction, Limits, Onlooker, extract};
