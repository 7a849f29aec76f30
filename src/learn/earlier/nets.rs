//! The earlier versions of the SRN and of the nets on the tape.

use serde_json::{Value, json};

use super::{Revision, SAME_DEFAULTS};
use crate::learn::Keys;

/// Takes out a key that an earlier version lacked, and says whether the model does without it.
fn was_off(settings: &mut Keys, key: &str, off: impl Into<Value>) -> bool {
    settings.shift_remove(key).is_none_or(|value| value.is_null() || value == off.into())
}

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
        let is_as_before = was_off(&mut settings, "affixes", false) && was_off(&mut settings, "hallucinate", 0);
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
        true => vec![("readout", Value::Null)],
        false => vec![("readout", Value::Null), ("nets", json!(3)), ("embedding", json!(48)), ("rate", json!(0.02))],
    },
    old_spelling: |mut settings| was_off(&mut settings, "readout", false).then_some(settings),
};
