//! An automaton as a scenario writes it.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Transducer;
use crate::fault::Fault;
use crate::input::Files;

/// A deterministic transducer: written out, read from a file, or random.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AutomatonKeys {}

/// A checked automaton. A random one without a seed of its own is another machine for each seed.
#[derive(Debug)]
pub struct Automaton {}

impl AutomatonKeys {
    /// Paths are relative to `folder`.
    pub fn check(&self, _folder: &Path, _files: &mut Files) -> Result<Automaton, Fault> {
        todo!()
    }
}

impl Automaton {
    pub fn depends_on_seed(&self) -> bool {
        todo!()
    }

    /// A hash of what it is, whatever file or name it has.
    pub fn digest(&self) -> blake3::Hash {
        todo!()
    }

    pub fn machine(&self, _seed: u64) -> std::sync::Arc<Transducer> {
        todo!()
    }
}
