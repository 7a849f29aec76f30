//! The earlier versions of the SRN and of the nets on the tape.

use serde_json::json;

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

/// Before it, the `editor` had the same defaults on every task, and made up no pairs.
pub const EDITOR_SUITS_INFLECTION: Revision = Revision {
    kinds: &["editor"],
    touches: |run| run.settings.contains_key("affixes") || run.settings.contains_key("hallucinate"),
    old_defaults: || {
        vec![("affixes", json!(false)), ("hallucinate", json!(0)), ("dropout", json!(0.1)), ("hidden", json!(128))]
    },
    old_spelling: |mut settings| {
        let is_as_before = settings.shift_remove("affixes")? == false && settings.shift_remove("hallucinate")? == 0;
        is_as_before.then_some(settings)
    },
};
