//! The ostia learner.
