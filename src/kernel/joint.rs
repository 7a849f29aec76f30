//! The joint learner's loops.
