//! What a run's test figures rest on: which pairs, and how many.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Metric;
use super::seen::hasher;
use crate::task::{Dataset, Task};

/// Equal for runs that are scored on the same test pairs, in any order and in any task, and in the same way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId(pub u64);

impl TestId {
    pub fn of(task: &Task, data: &Dataset) -> Self {
        let [of_source, of_target] = [&data.alphabets.source, &data.alphabets.target].map(hasher);
        let pairs = data.test.iter().zip(data.undamaged_test().iter());
        let mut hashes: Vec<_> = pairs
            .map(|(pair, undamaged)| [of_source(pair.source), of_source(undamaged.source), of_target(pair.target)])
            .collect();
        hashes.sort_unstable();
        let mut bytes: Vec<u8> = hashes.into_iter().flatten().flat_map(u64::to_le_bytes).collect();
        bytes.extend(task.ignored().map_or("", |pattern| pattern.as_str()).bytes());
        Self(crate::random::short_hash(&bytes))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    pub test: TestId,
    pub pairs: u64,
    /// How many independent pairs those are worth.
    pub effective_pairs: f64,
    /// The distinct inputs of those pairs, and how many of them the model has not seen.
    pub inputs: u64,
    pub unseen: u64,
    /// Of the figures that are no share of inputs or pairs.
    pub standard_errors: BTreeMap<Metric, f64>,
}

/// How far a figure depends on which inputs happen to be in the test set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampling {
    /// It is a share of so many cases.
    Cases(f64),
    StandardError(f64),
}

impl Sampling {
    /// That of a typical one of some runs, for one figure.
    pub fn mean(runs: impl Iterator<Item = Self>) -> Option<Self> {
        let runs: Vec<_> = runs.filter(|&run| run != Self::Cases(0.0)).collect();
        let total: f64 = runs.iter().map(|&(Self::Cases(size) | Self::StandardError(size))| size).sum();
        let mean = total / runs.len() as f64;
        runs.first().map(|first| if let Self::Cases(_) = first { Self::Cases(mean) } else { Self::StandardError(mean) })
    }
}

impl Basis {
    pub fn has_repeats(&self) -> bool {
        self.pairs > self.inputs
    }

    /// Whether the model has seen some test inputs, or may have.
    pub fn has_overlap(&self) -> bool {
        self.unseen < self.inputs
    }

    /// `None` for a figure that is not measured on the test set.
    pub fn sampling(&self, metric: Metric) -> Option<Sampling> {
        use Metric::{ExtractedAccuracy, Fidelity, Loose, PairAccuracy, Rejected, SentenceAccuracy, Tight};
        let cases = match metric {
            SentenceAccuracy | Rejected | ExtractedAccuracy | Fidelity | Tight | Loose => self.inputs,
            Metric::SentenceErrorRate => self.inputs,
            PairAccuracy => return Some(Sampling::Cases(self.effective_pairs)),
            Metric::UnseenAccuracy => self.unseen,
            _ => return self.standard_errors.get(&metric).copied().map(Sampling::StandardError),
        };
        Some(Sampling::Cases(cases as f64))
    }
}
