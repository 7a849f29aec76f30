//! Deterministic finite-state transducers: building, running, minimising and comparing them, and
//! the files that other tools keep them in.

mod automaton;
mod covering;
mod draft;
mod equivalence;
pub mod formats;
mod limits;
mod minimise;
mod onward;
mod random;
#[cfg(test)]
mod tests;
mod transducer;
mod trim;
mod weighted;

pub use automaton::{Automaton, AutomatonKeys};
pub use equivalence::{Difference, shortest_difference};
pub use random::RandomMachine;
pub use transducer::{Edge, EmptyEdge, Rejection, State, StateId, Transducer};
pub use weighted::{Alignments, Link, WeightedArc, WeightedTransducer};
