//! What a scenario's automaton stands for: one machine, or one for each seed.

use std::sync::{Arc, OnceLock};

use super::{RandomMachine, Transducer};
use crate::codec;
use crate::fault::Fault;

/// A checked automaton. A random one without a seed of its own is another machine for each seed.
#[derive(Debug)]
pub struct Automaton {
    source: Source,
    doubts: Vec<Fault>,
}

#[derive(Debug)]
enum Source {
    Given(Arc<Transducer>),
    /// With a seed of its own, the machine is kept once it has been asked for.
    Random(RandomMachine, OnceLock<Arc<Transducer>>),
}

impl From<Transducer> for Automaton {
    fn from(machine: Transducer) -> Self {
        Self { source: Source::Given(Arc::new(machine)), doubts: Vec::new() }
    }
}

impl Automaton {
    pub fn random(keys: RandomMachine) -> Result<Self, Fault> {
        keys.check()?;
        Ok(Self { source: Source::Random(keys, OnceLock::new()), doubts: Vec::new() })
    }

    pub(super) fn with_doubts(self, doubts: Vec<Fault>) -> Self {
        Self { doubts, ..self }
    }

    /// Where its file could have been read another way.
    pub fn doubts(&self) -> &[Fault] {
        &self.doubts
    }

    pub fn depends_on_seed(&self) -> bool {
        matches!(&self.source, Source::Random(keys, _) if keys.seed.is_none())
    }

    /// A hash of what it is, whatever file or name it has, and whatever its states are called.
    pub fn digest(&self) -> blake3::Hash {
        let machine = match &self.source {
            Source::Random(keys, _) => return blake3::hash(keys.identity().as_bytes()),
            Source::Given(machine) => machine,
        };
        // Tuples, so that no name of a field is part of a run's name.
        let mut hasher = blake3::Hasher::new();
        hasher.update(&codec::encode(&(&machine.alphabets.source, &machine.alphabets.target, &machine.initial)));
        for state in &machine.states {
            hasher.update(&codec::encode(&(state.steps().collect::<Vec<_>>(), &state.final_output)));
        }
        hasher.finalize()
    }

    pub fn machine(&self, seed: u64) -> Arc<Transducer> {
        match &self.source {
            Source::Given(machine) => machine.clone(),
            Source::Random(keys, kept) => match keys.seed {
                Some(own) => kept.get_or_init(|| Arc::new(keys.draw(own))).clone(),
                None => Arc::new(keys.draw(seed)),
            },
        }
    }
}
