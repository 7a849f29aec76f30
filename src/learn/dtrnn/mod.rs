//! The dtrnn learner.
