//! Named figures about a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type Metrics = BTreeMap<String, Metric>;

/// One figure about a run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Metric {
    Flag(bool),
    Count(u64),
    Real(f64),
}

/// Whether a metric that any kind may have is a percentage of some inputs or symbols.
pub fn is_share(name: &str) -> bool {
    name.ends_with("accuracy") || matches!(name, "rejected" | "fidelity")
}

impl Metric {
    /// As a summary averages it: true is 100 %.
    pub fn value(self) -> f64 {
        match self {
            Self::Flag(flag) => 100.0 * f64::from(u8::from(flag)),
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

impl From<usize> for Metric {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}
