//! The earlier versions of the SRN and of the nets on the tape.

use serde_json::{Value, json};

use super::{Revision, SAME_DEFAULTS};

/// Version 1 shuffled each epoch's pairs in another way. Its `patience` and `prune` also counted every dev pair.
pub const SRN_ON_SHARED_PARTS: Revision =
    Revision { kinds: &["srn"], touches: |_| true, old_defaults: SAME_DEFAULTS, old_spelling: Some };

/// Version 1's early stopping counted the errors of every dev pair, even where several have the same input.
pub const DEV_INPUTS_COUNT_ONCE: Revision = Revision {
    kinds: &["seq2seq", "transformer", "editor", "stack", "raam"],
    touches: |run| run.settings.contains_key("patience"),
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// Before it, a net had no fitted calibration, and training broke off as soon as its `patience` ran out. Without
/// `patience`, the weights are the same.
pub const CALIBRATED_COSTS: Revision = Revision {
    kinds: &["seq2seq", "transformer", "editor", "stack", "raam"],
    touches: |_| true,
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// Before it, training broke off as soon as `patience` ran out, and the earlier weights won a tie.
pub const SRN_FINISHES_ITS_SCHEDULE: Revision = Revision {
    kinds: &["srn"],
    touches: |run| run.settings.contains_key("patience"),
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// Before it, the `editor` had the same defaults on every task, and made up no pairs.
pub const EDITOR_SUITS_INFLECTION: Revision = Revision {
    kinds: &["editor"],
    touches: |run| run.settings.contains_key("affixes") || run.settings.contains_key("hallucinate"),
    old_defaults: |_| {
        vec![("affixes", Value::Null), ("hallucinate", Value::Null), ("dropout", json!(0.1)), ("hidden", json!(128))]
    },
    old_spelling: |mut settings| {
        let mut is_off = |key, off: Value| settings.shift_remove(key).is_none_or(|it| it.is_null() || it == off);
        let is_as_before = is_off("affixes", false.into()) && is_off("hallucinate", 0.into());
        is_as_before.then_some(settings)
    },
};

/// Before it, a batch was never dealt into parts. One of under 32 pairs still is not.
pub const BATCHES_IN_PARTS: Revision = Revision {
    kinds: &["seq2seq", "transformer", "stack", "raam", "factored-dtrnn", "ctc"],
    touches: |run| run.settings.get("batch").and_then(Value::as_u64) >= Some(32),
    old_defaults: SAME_DEFAULTS,
    old_spelling: Some,
};

/// [`BATCHES_IN_PARTS`] for the `editor`, which also had on every task the nets that it now has on inflection.
pub const EDITOR_WITH_READOUT: Revision = Revision {
    kinds: &["editor"],
    touches: |_| true,
    old_defaults: |run| match run.has_task_defaults {
        true => Vec::new(),
        false => vec![("nets", json!(3)), ("embedding", json!(48)), ("readout", json!(false)), ("rate", json!(0.02))],
    },
    old_spelling: |mut settings| (settings.shift_remove("readout")? == false).then_some(settings),
};
