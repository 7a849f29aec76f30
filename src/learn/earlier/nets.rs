//! Version 1 of the SRN and of the nets on the tape.

use super::Revision;

pub const SRN_ON_SHARED_PARTS: Revision =
    Revision { kinds: &["srn"], touches: |_| false, old_defaults: Vec::new, old_spelling: Some };

pub const DEV_INPUTS_COUNT_ONCE: Revision = Revision {
    kinds: &["seq2seq", "transformer", "editor", "stack", "raam"],
    touches: |_| false,
    old_defaults: Vec::new,
    old_spelling: Some,
};
