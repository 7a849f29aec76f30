//! The joint learner.
