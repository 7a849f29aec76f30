//! The figures about a run: what each is called, what it counts, and which way is better.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::fault::{Fault, suggest};

pub type Metrics = BTreeMap<Metric, MetricValue>;

/// Something that is measured of a run. Stores and reports spell it in snake case, so a variant is never renamed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    // Of any model's translations.
    SentenceAccuracy,
    SentenceErrorRate,
    WordAccuracy,
    SymbolErrorRate,
    EditDistance,
    Rejected,
    PairAccuracy,
    UnseenAccuracy,
    Overlap,
    TrainAccuracy,
    DevSentenceAccuracy,
    DevSymbolErrorRate,
    // Of the machine that a model is, or that is extracted from it.
    Equivalent,
    ExtractedStates,
    ExtractedAccuracy,
    Fidelity,
    // Whether a net is that machine, at every length.
    Proved,
    Refuted,
    // Of training.
    CpuSeconds,
    Converged,
    Epochs,
    BestEpoch,
    Steps,
    WorkingSet,
    NgramWeight,
    // The DTRNN's own two criteria.
    Tight,
    Loose,
    // Of the model's size.
    Weights,
    Units,
    States,
    Edges,
    Tokens,
    Ngrams,
    Categories,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// A percentage of some inputs or symbols, so at most 100.
    Share,
    /// Errors for each hundred symbols, which can pass 100.
    PerHundred,
    /// Yes or no. Its mean is the percentage of runs with yes.
    Flag,
    Seconds,
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    Higher,
    Lower,
}

impl Better {
    /// The factor that makes a figure a merit, of which more is better.
    pub fn sign(self) -> f64 {
        if self == Self::Higher { 1.0 } else { -1.0 }
    }
}

impl Metric {
    /// Its column heading, its unit, and which way is better.
    const fn describe(self) -> (&'static str, Unit, Better) {
        use Better::{Higher, Lower};
        use Unit::{Flag, Number, PerHundred, Seconds, Share};
        match self {
            Self::SentenceAccuracy => ("sentence %", Share, Higher),
            Self::SentenceErrorRate => ("wrong %", Share, Lower),
            Self::WordAccuracy => ("word %", Share, Higher),
            Self::SymbolErrorRate => ("SER %", PerHundred, Lower),
            Self::EditDistance => ("edits", Number, Lower),
            Self::Rejected => ("rejected %", Share, Lower),
            Self::UnseenAccuracy => ("unseen %", Share, Higher),
            Self::Overlap => ("seen %", Share, Lower),
            Self::PairAccuracy => ("pair %", Share, Higher),
            Self::TrainAccuracy => ("train %", Share, Higher),
            Self::DevSentenceAccuracy => ("dev %", Share, Higher),
            Self::DevSymbolErrorRate => ("dev SER %", PerHundred, Lower),
            Self::Equivalent => ("equiv.", Flag, Higher),
            Self::ExtractedStates => ("states", Number, Lower),
            Self::ExtractedAccuracy => ("machine %", Share, Higher),
            Self::Fidelity => ("fidelity %", Share, Higher),
            Self::Proved => ("proved", Flag, Higher),
            Self::Refuted => ("refuted", Flag, Lower),
            Self::CpuSeconds => ("CPU", Seconds, Lower),
            Self::Converged => ("converged", Flag, Higher),
            Self::Epochs => ("epochs", Number, Lower),
            Self::BestEpoch => ("best epoch", Number, Lower),
            Self::Steps => ("steps", Number, Lower),
            Self::WorkingSet => ("working set", Number, Lower),
            Self::NgramWeight => ("n-gram weight", Number, Lower),
            Self::Tight => ("tight %", Share, Higher),
            Self::Loose => ("loose %", Share, Higher),
            Self::Weights => ("weights", Number, Lower),
            Self::Units => ("units", Number, Lower),
            Self::States => ("states", Number, Lower),
            Self::Edges => ("edges", Number, Lower),
            Self::Tokens => ("tokens", Number, Lower),
            Self::Ngrams => ("n-grams", Number, Lower),
            Self::Categories => ("categories", Number, Lower),
        }
    }

    /// As a user has written it.
    pub fn named(name: &str) -> Result<Self, Fault> {
        name.parse().map_err(|_| {
            let known = Self::VARIANTS.iter().map(|metric| metric.name());
            Fault::new(format!("there is no metric `{name}`")).help(suggest(name, known))
        })
    }

    /// As JSON, CSV and `--metric` spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub const fn title(self) -> &'static str {
        self.describe().0
    }

    /// In words and with its unit, for an axis: "sentence accuracy (%)".
    pub fn caption(self) -> String {
        let words = match self {
            Self::Converged => "runs converged".to_owned(),
            Self::Equivalent => "equivalent machines".to_owned(),
            Self::Proved => "nets proved to be their machines".to_owned(),
            Self::Refuted => "nets found to leave their machines".to_owned(),
            Self::CpuSeconds => "training time".to_owned(),
            _ => self.name().replace('_', " "),
        };
        match self.unit() {
            Unit::Share | Unit::PerHundred | Unit::Flag => words + " (%)",
            Unit::Seconds => words + " (CPU seconds)",
            Unit::Number => words,
        }
    }

    pub const fn unit(self) -> Unit {
        self.describe().1
    }

    pub const fn better(self) -> Better {
        self.describe().2
    }

    /// The metric that is 100 less this one, if there is one.
    pub const fn complement(self) -> Option<Self> {
        match self {
            Self::SentenceAccuracy => Some(Self::SentenceErrorRate),
            Self::SentenceErrorRate => Some(Self::SentenceAccuracy),
            _ => None,
        }
    }

    /// Whether its mean over runs lies between 0 and 100.
    pub const fn is_share(self) -> bool {
        matches!(self.unit(), Unit::Share | Unit::Flag)
    }
}

/// By name, which is the order of their fields in JSON and CSV.
impl Ord for Metric {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl PartialOrd for Metric {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum MetricValue {
    Flag(bool),
    Count(u64),
    Real(f64),
}

impl MetricValue {
    /// As a summary averages it: true is 100 %.
    pub fn number(self) -> f64 {
        match self {
            Self::Flag(flag) => 100.0 * f64::from(u8::from(flag)),
            Self::Count(count) => count as f64,
            Self::Real(real) => real,
        }
    }
}

impl From<usize> for MetricValue {
    fn from(count: usize) -> Self {
        Self::Count(count as u64)
    }
}
