//! What is kept about a run. A later release may add fields with `#[serde(default)]`, and no more.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{LogPosition, Scoring, Snapshot};
use crate::eval::{Basis, Metrics, Set};
use crate::learn::{Keys, Note, Progress, Translation};
use crate::scenario::{Request, Run};
use crate::symbol::{Alphabet, Symbol};
use crate::task::Dataset;

/// All that is needed to repeat a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// Its id when it was first trained; a scenario may since have renamed it.
    pub id: String,
    pub scenario: String,
    /// What `--set` changed about that scenario.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set: Vec<String>,
    /// The version of translab.
    pub version: String,
    pub kind: String,
    pub learner_version: u32,
    pub settings: Value,
    /// The task's keys, with the hashes of its files.
    pub task: Value,
    pub seed: u64,
    pub fold: Option<usize>,
}

impl Manifest {
    pub fn new(run: &Run, request: &Request, learner_version: u32, settings: Keys) -> Self {
        Self {
            id: run.id.clone(),
            scenario: request.source.label(),
            set: request.set.clone(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            kind: run.kind.name.to_owned(),
            learner_version,
            settings: settings.into(),
            task: run.task.record(),
            seed: run.draw.seed,
            fold: run.draw.fold,
        }
    }
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Why it ended in an error, if it did; it then has no metrics, and a model only if training had ended.
    pub error: Option<String>,
    pub metrics: Metrics,
    #[serde(default)]
    pub basis: Arc<Basis>,
    pub fingerprint: Option<String>,
    pub simd: String,
    pub progress: Progress,
    pub ended: f64,
    /// `None` from a release that counted each pair and not each input, or after an error.
    #[serde(default)]
    pub scoring: Option<Scoring>,
    /// The BLAKE3 hash of the run's log.
    #[serde(default)]
    pub log: Option<String>,
    /// The checksum of the file that this was read from, if it had one. Writing makes a new one.
    #[serde(default, skip_serializing)]
    pub checksum: Option<String>,
}

impl Outcome {
    pub fn is_good(&self) -> bool {
        self.error.is_none()
    }
}

/// How far an unfinished run is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub progress: Progress,
    pub cpu_seconds: f64,
    /// The share of the final test that is done, once training is over.
    pub tested: Option<f32>,
    /// Steps a second, by the clock on the wall.
    pub rate: Option<f64>,
    /// At the present pace; a run that can converge may end sooner.
    pub seconds_left: Option<f64>,
    pub snapshot: Option<Snapshot>,
}

/// The header of a checkpoint. Its body is the learner's saved state or, once `live.tested` is set,
/// the trained model followed by the state of its test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub live: Live,
    pub log: LogPosition,
    /// The length of the learner or model at the start of the body.
    pub split: usize,
}

impl Checkpoint {
    /// The learner or model in a body, and what follows it.
    pub fn parts<'a>(&self, body: &'a [u8]) -> (&'a [u8], &'a [u8]) {
        body.split_at(self.split.min(body.len()))
    }
}

/// A model's translations of its test, dev and training pairs, numbered on in that order; a run without
/// a [`Scoring`] has the test pairs alone. Only those that differ from their targets or carry a note
/// are kept, since the pairs can be drawn again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Predictions {
    /// The dataset's target alphabet, extended by any symbols that the model made up.
    pub alphabet: Alphabet,
    outputs: Vec<(u32, Vec<Symbol>)>,
    notes: Vec<(u32, Note)>,
    /// As in the [`Dataset`] that was translated.
    #[serde(default)]
    avoids_training: bool,
    /// False if they are from before all kinds read stand-ins for unknown letters.
    #[serde(default)]
    pub reads_stand_ins: bool,
}

impl Predictions {
    pub fn of(data: &Dataset) -> Self {
        Self { avoids_training: data.avoids_training, reads_stand_ins: true, ..Self::default() }
    }

    /// False if they are of the test pairs that translab 0.1.0 drew in place of these.
    pub fn are_of(&self, data: &Dataset) -> bool {
        self.avoids_training == data.avoids_training
    }

    /// The number of a set's first pair.
    pub fn offset(data: &Dataset, set: Set) -> usize {
        Set::ALL[..set as usize].iter().map(|earlier| earlier.of(data).len()).sum()
    }

    /// Sets the translation of the pair that has this place and this target.
    pub fn set(&mut self, item: usize, target: &[Symbol], Translation { output, note }: Translation) {
        fn put<T>(entries: &mut Vec<(u32, T)>, item: u32, value: Option<T>) {
            let places = entries.partition_point(|it| it.0 < item)..entries.partition_point(|it| it.0 <= item);
            entries.splice(places, value.map(|value| (item, value)));
        }
        put(&mut self.notes, item as u32, note);
        put(&mut self.outputs, item as u32, (output != target).then_some(output));
    }

    /// The translation of the pair that has this place and this target.
    pub fn get(&self, item: usize, target: &[Symbol]) -> Translation {
        fn find<T>(entries: &[(u32, T)], item: usize) -> Option<&T> {
            entries.binary_search_by_key(&item, |entry| entry.0 as usize).ok().map(|place| &entries[place].1)
        }
        let output = find(&self.outputs, item).map_or(target, Vec::as_slice).to_vec();
        Translation { output, note: find(&self.notes, item).copied() }
    }
}
