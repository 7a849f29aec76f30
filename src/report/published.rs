//! Published figures, to be set beside the measured ones.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};

use super::Cell;
use crate::eval::Metric;
use crate::scenario::{Reference, labelled};

/// The figures of a reference.
#[derive(Clone, Debug)]
pub struct Published {
    /// As the scenario has it.
    pub reference: Reference,
    pub metrics: BTreeMap<Metric, f64>,
    /// How many runs they are of, and how many of those did not converge.
    pub runs: Option<f64>,
    pub failed: Option<f64>,
}

impl Published {
    pub(super) fn new(reference: &Reference) -> Self {
        let figures = &reference.metrics;
        Self {
            metrics: figures.iter().filter_map(|(name, &figure)| Some((name.parse().ok()?, figure))).collect(),
            runs: figures.get("runs").copied(),
            failed: figures.get("failed").copied(),
            reference: reference.clone(),
        }
    }

    /// As it was published, or else as it follows from its complement.
    pub fn figure(&self, metric: Metric) -> Option<f64> {
        // Rounded, so that 85.3 gives 14.7 and nothing after it.
        let from_complement = || Some(((100.0 - self.metrics.get(&metric.complement()?)?) * 1e9).round() / 1e9);
        self.metrics.get(&metric).copied().or_else(from_complement)
    }

    /// How many of its runs lack this flag of convergence.
    pub fn failed_count(&self, flag: Metric) -> Option<f64> {
        self.failed.or_else(|| Some((100.0 - self.metrics.get(&flag)?) * self.runs? / 100.0))
    }

    /// The same in percent.
    pub fn failed_share(&self, flag: Metric) -> Option<f64> {
        self.metrics.get(&flag).map(|share| 100.0 - share).or_else(|| Some(100.0 * self.failed? / self.runs?))
    }

    fn system(&self) -> String {
        let Reference { name, model, source, varied, .. } = &self.reference;
        let keys = varied.iter().filter(|(key, _)| key.starts_with("model."));
        match (name, model) {
            (Some(name), _) => labelled(name, keys),
            (None, Some(model)) => labelled(model, keys) + " (published)",
            (None, None) => labelled(source, keys),
        }
    }
}

/// One system's column in the table of tasks.
pub struct System {
    pub name: String,
    pub sources: IndexSet<String>,
    /// One for each row.
    pub figures: Vec<Option<f64>>,
}

impl System {
    /// Those that have this metric beside some cell of these rows.
    pub fn all<'a>(rows: &[impl AsRef<[&'a Cell]>], metric: Metric) -> Vec<Self> {
        // Two publications may give one system different figures. Then it has a column for each.
        let mut systems: IndexMap<String, Vec<Self>> = IndexMap::new();
        for (row, cells) in rows.iter().enumerate() {
            for published in cells.as_ref().iter().flat_map(|cell| cell.published.iter().chain(&cell.other_systems)) {
                let Some(figure) = published.figure(metric) else { continue };
                let (name, source) = (published.system(), &published.reference.source);
                let columns = systems.entry(name.clone()).or_default();
                let is_named = published.reference.name.is_some();
                let has_room = |column: &Self| {
                    column.figures[row].is_none_or(|other| other == figure)
                        && (is_named || column.sources.contains(source))
                };
                let place = columns.iter().position(has_room).unwrap_or_else(|| {
                    columns.push(Self { name, sources: IndexSet::new(), figures: vec![None; rows.len()] });
                    columns.len() - 1
                });
                columns[place].sources.insert(source.clone());
                columns[place].figures[row] = Some(figure);
            }
        }
        systems.into_values().flatten().collect()
    }

    /// Says that its column was not measured here, and where it is from.
    pub fn note(&self, title: &str) -> String {
        let sources = self.sources.iter().map(String::as_str).filter(|it| !it.is_empty() && *it != title);
        match Vec::from_iter(sources).join("; ").as_str() {
            "" => format!("{title}: published figures."),
            sources => format!("{title}: figures from {}.", sources.trim_end_matches('.')),
        }
    }
}
