//! The earlier versions of the SRN and of the nets on the tape.

use super::Revision;

/// Version 1 shuffled each epoch's pairs in another way. Its `patience` and `prune` also counted every dev pair.
pub const SRN_ON_SHARED_PARTS: Revision =
    Revision { kinds: &["srn"], touches: |_| true, old_defaults: Vec::new, old_spelling: Some };

/// Version 1's early stopping counted the errors of every dev pair, even where several have the same input.
pub const DEV_INPUTS_COUNT_ONCE: Revision = Revision {
    kinds: &["seq2seq", "transformer", "editor", "stack", "raam"],
    touches: |run| run.settings.contains_key("patience"),
    old_defaults: Vec::new,
    old_spelling: Some,
};

/// Before it, a net had no fitted calibration, and training broke off as soon as its `patience` ran out. Without
/// `patience`, the weights are the same.
pub const CALIBRATED_COSTS: Revision = Revision {
    kinds: &["seq2seq", "transformer", "editor", "stack", "raam"],
    touches: |_| true,
    old_defaults: Vec::new,
    old_spelling: Some,
};

/// Before it, training broke off as soon as `patience` ran out, and the earlier weights won a tie.
pub const SRN_FINISHES_ITS_SCHEDULE: Revision = Revision {
    kinds: &["srn"],
    touches: |run| run.settings.contains_key("patience"),
    old_defaults: Vec::new,
    old_spelling: Some,
};
