//! The srn learner's loops.
