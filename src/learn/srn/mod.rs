//! The srn learner.
