//! A plan's runs, gathered over their seeds and folds.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Spread;
use crate::scenario::{Plan, Reference, Run};
use crate::store::{Counts, Status, Watch};

/// A plan, as its store stands.
pub struct Report<'a> {
    pub plan: &'a Plan,
    pub watch: &'a Watch,
    /// By task, then model, then varied keys, each in the scenario's order.
    pub cells: Vec<Cell>,
}

/// The runs that differ only by seed or fold.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Never empty.
    pub runs: Vec<Arc<Run>>,
    pub counts: Counts,
    /// Over the runs that are done; for the columns of a [`Convergence`](crate::learn::Convergence), over those that converged.
    pub metrics: BTreeMap<String, Spread>,
    pub references: Vec<Reference>,
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, watch: &'a Watch) -> Self {
        fn rank<K: std::hash::Hash + Eq>(ranks: &mut HashMap<K, usize>, key: K) -> usize {
            let next = ranks.len();
            *ranks.entry(key).or_insert(next)
        }
        let (mut tasks, mut models, mut groups) = Default::default();
        let mut sorted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for run in &plan.runs {
            let task = rank(&mut tasks, &run.task_name);
            let model = rank(&mut models, &run.model_name);
            sorted.entry((task, model, rank(&mut groups, run.group()))).or_default().push(run.clone());
        }
        Self { plan, watch, cells: sorted.into_values().map(|runs| Cell::new(runs, plan, watch)).collect() }
    }

    /// Says so if the figures leave runs out.
    pub fn caveat(&self) -> Option<String> {
        let counts = self.watch.counts(self.plan);
        let left_out = if counts.unfinished() > 0 { "Unfinished" } else { "Runs that ended in an error are left out" };
        (counts.of(Status::Done) < counts.total()).then(|| format!("{left_out}. {counts}."))
    }
}

impl Cell {
    fn new(runs: Vec<Arc<Run>>, plan: &Plan, watch: &Watch) -> Self {
        let mut values: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
        let first = &runs[0];
        let states = runs.iter().map(|run| watch.state(&run.name));
        let scores: Vec<_> = runs.iter().filter_map(|run| watch.scored(run)).collect();
        for scored in &scores {
            let has_failed = first.kind.labels.has_failed(&scored.metrics);
            for (name, metric) in &scored.metrics {
                if !(has_failed && first.kind.labels.needs_convergence(name)) {
                    values.entry(name).or_default().push(metric.value());
                }
            }
        }
        let is_ours = |reference: &&Reference| reference.describes(&first.task_name, &first.model_name, &first.varied);
        Self {
            counts: states.map(|state| state.status).collect(),
            metrics: values.into_iter().filter_map(|(name, all)| Some((name.to_owned(), Spread::of(&all)?))).collect(),
            references: plan.references.iter().filter(is_ours).cloned().collect(),
            runs,
        }
    }

    /// It has the cell's task, model, kind and varied keys.
    pub fn first(&self) -> &Run {
        &self.runs[0]
    }
}
