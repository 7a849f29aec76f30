//! Version 1 of the DTRNN.

use super::Revision;

pub const ONE_GRADIENT_TRAINER: Revision =
    Revision { kinds: &["dtrnn"], touches: |_| false, old_defaults: Vec::new, old_spelling: Some };
