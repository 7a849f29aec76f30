//! Published figures, to be set beside the measured ones.

use std::collections::BTreeMap;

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

/// One publication's figures for one system: a column in the table of tasks.
pub struct System {
    pub name: String,
    source: String,
    /// One for each row.
    pub figures: Vec<Option<f64>>,
    /// One figure stands in several rows, since its reference does not say which of the varied values it is for.
    is_repeated: bool,
}

impl System {
    /// Those that have this metric beside some cell of these rows.
    pub fn all<'a>(rows: &[impl AsRef<[&'a Cell]>], metric: Metric) -> Vec<Self> {
        let mut systems: Vec<Self> = Vec::new();
        for (row, cells) in rows.iter().enumerate() {
            for &cell in cells.as_ref() {
                for published in cell.published.iter().chain(&cell.other_systems) {
                    let Some(figure) = published.figure(metric) else { continue };
                    let (name, Reference { source, varied, .. }) = (published.system(), &published.reference);
                    // A second figure for the same place gets a column of its own.
                    let has_room = |it: &Self| {
                        it.name == name && it.source == *source && it.figures[row].is_none_or(|other| other == figure)
                    };
                    let place = systems.iter().position(has_room).unwrap_or_else(|| {
                        let figures = vec![None; rows.len()];
                        systems.push(Self { name, source: source.clone(), figures, is_repeated: false });
                        systems.len() - 1
                    });
                    systems[place].figures[row] = Some(figure);
                    systems[place].is_repeated |= cell.first().task_keys().any(|(key, _)| !varied.contains_key(key));
                }
            }
        }
        systems
    }

    /// Says that its column was not measured here, and where it is from.
    pub fn note(&self, title: &str) -> String {
        let whence = match self.source.trim_end_matches('.') {
            source if source.is_empty() || self.source == title => "published figures".to_owned(),
            source => format!("figures from {source}"),
        };
        let repeated =
            if self.is_repeated { ", which are not for any one value of the task's varied keys" } else { "" };
        format!("{title}: {whence}{repeated}.")
    }
}
