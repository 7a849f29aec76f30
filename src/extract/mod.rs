//! Finding a transducer that translates as a model or a program does, by asking it; and comparing two translators.
//!
//! An [`extraction`] has the [`oracle`] put its questions. It first runs the [`exact`] learner, whose machines are
//! put through [`testing`]. If that finds no small machine, the [`approximation`] takes over, on [`inputs`] like those
//! that the model was trained on. There, machines are proposed by [`probing`] and by [`merging`], are mended and made
//! smaller by [`voting`], and the [`front`] keeps the most faithful of each size.
//!
//! A [`comparison`] proves two translators equal, or has the [`search`] try the inputs of a [`guide`] for a difference. Either way,
//! what is known is told as [`evidence`]. Nothing here sees a task's own answers, or reads a clock.

mod approximation;
mod comparison;
mod evidence;
mod exact;
mod extraction;
mod front;
mod guide;
mod inputs;
mod merging;
mod oracle;
mod probing;
mod search;
mod testing;
#[cfg(test)]
mod tests;
mod voting;

pub use comparison::{compare, verify};
pub use evidence::{Evidence, Fidelity, ProofAttempt, Reach};
pub use extraction::{Ending, Extracted, Extraction, Limits, Onlooker, Sources, extract};
pub use guide::{arbitrary_inputs, inputs_for_rules, inputs_with_features};
pub use oracle::Subject;
pub use search::Scope;
