//! The smallest transducer for a translation.

use super::Transducer;

impl Transducer {
    /// The equivalent machine with the fewest states: no ε-edges, onward, numbered breadth first.
    pub fn minimised(&self) -> Self {
        todo!()
    }
}
