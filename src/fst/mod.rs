//! Deterministic finite-state transducers: building, running, minimising and comparing them, and
//! the files that other tools keep them in.

mod arrivals;
mod automaton;
mod covering;
mod draft;
mod equivalence;
pub mod formats;
mod keys;
mod limits;
mod minimise;
mod onward;
mod partition;
mod random;
#[cfg(test)]
mod tests;
mod transducer;
mod trim;
mod weighted;
mod wildcard;

pub use automaton::Automaton;
pub use equivalence::{Difference, shortest_difference};
pub use keys::AutomatonKeys;
pub use random::RandomMachine;
pub use transducer::{Edge, EmptyEdge, Rejection, State, StateId, Transducer};
pub use weighted::{Alignments, Link, WeightedArc, WeightedTransducer};
