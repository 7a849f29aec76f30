//! Deterministic finite-state transducers: building, running, minimising and comparing them, and
//! the files that other tools keep them in.

mod equivalence;
pub mod formats;
mod keys;
mod minimise;
mod transducer;

pub use equivalence::{Difference, shortest_difference};
pub use keys::{Automaton, AutomatonKeys};
pub use transducer::{Edge, EmptyEdge, Rejection, State, StateId, Transducer};
