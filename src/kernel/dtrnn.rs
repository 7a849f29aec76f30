//! The dtrnn learner's loops.
