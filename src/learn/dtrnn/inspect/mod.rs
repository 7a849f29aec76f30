//! The views of a net at work.

mod state_space;
mod trace;

pub use state_space::state_space;
pub use trace::trace;
