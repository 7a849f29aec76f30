//! A plan's runs, gathered over their seeds and folds.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Spread;
use super::published::Published;
use crate::eval::{Basis, Metric, Sampling, TestId};
use crate::scenario::{Plan, Run};
use crate::store::{Counts, Status, Watch};
use crate::text::{counted, first_few, rounded};

/// A plan, as its store stands.
pub struct Report<'a> {
    pub plan: &'a Plan,
    pub watch: &'a Watch,
    /// By task, then model, then varied keys, each in the scenario's order.
    pub cells: Vec<Cell>,
    /// The runs of those cells, in the plan's order.
    pub runs: Vec<Arc<Run>>,
    /// Whether they are what [`Self::best_on_dev`] kept.
    pub is_chosen: bool,
}

/// The runs that differ only by seed or fold, and by the keys that were chosen on dev for each.
#[derive(Clone, Debug)]
pub struct Cell {
    /// Never empty.
    pub runs: Vec<Arc<Run>>,
    heading: Arc<Run>,
    /// What their experiment is called.
    pub title: Option<String>,
    /// Those of them that are done.
    pub done: Vec<Arc<Run>>,
    /// What the figures of each of those rest on.
    pub bases: Vec<Arc<Basis>>,
    pub counts: Counts,
    /// For each version of the learner, how many of the runs that are done it trained.
    pub versions: BTreeMap<u32, usize>,
    /// Over the runs that are done; for the columns of a [`Convergence`](crate::learn::Convergence), over
    /// those that converged.
    pub metrics: BTreeMap<Metric, Spread>,
    /// The figures that each of those spreads is of.
    pub values: BTreeMap<Metric, Vec<f64>>,
    /// The published figures of its model.
    pub published: Vec<Published>,
    /// Those of systems that the scenario does not run, on the same pairs.
    pub other_systems: Vec<Published>,
}

/// Cells gathered by a label of their runs, in the order in which the labels first appear.
pub fn gathered(cells: &[Cell], label: impl Fn(&Run) -> String) -> IndexMap<String, Vec<&Cell>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for cell in cells {
        groups.entry(label(cell.first())).or_default().push(cell);
    }
    groups
}

/// The varied keys of some cells, and the set keys that tell them apart, in the order they first appear.
pub fn varied_keys<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Vec<&'a str> {
    let keys = cells.into_iter().flat_map(|cell| cell.first().keys()).map(|(key, _)| key.as_str());
    keys.collect::<IndexSet<_>>().into_iter().collect()
}

impl<'a> Report<'a> {
    pub fn new(plan: &'a Plan, watch: &'a Watch) -> Self {
        let (mut tasks, mut models, mut groups) = (IndexSet::new(), IndexSet::new(), IndexSet::new());
        let mut sorted: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for run in &plan.runs {
            let (task, _) = tasks.insert_full(&run.task_name);
            let (model, _) = models.insert_full(&run.model_name);
            let (group, _) = groups.insert_full(run.group());
            sorted.entry((task, model, group)).or_default().push(run.clone());
        }
        let cells = sorted.into_values().map(|runs| Cell::new(runs, plan, watch)).collect();
        Self { plan, watch, cells, runs: plan.runs.clone(), is_chosen: false }
    }

    /// Says so if the figures leave runs out, or are from an earlier version of a learner.
    pub fn caveat(&self) -> Option<String> {
        let counts = self.watch.counts(self.plan);
        let left_out = if counts.unfinished() > 0 { "Unfinished" } else { "Runs that ended in an error are left out" };
        let mut sentences = Vec::new();
        sentences.extend((counts.of(Status::Done) < counts.total()).then(|| format!("{left_out}. {counts}.")));
        for run in &self.runs {
            if let Some(scored) = self.watch.scored(run).filter(|scored| scored.metrics.is_empty()) {
                sentences.extend(scored.trouble.as_ref().map(|trouble| format!("{}: {trouble}.", run.id)));
            }
        }
        sentences.extend(self.earlier_versions());
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    /// Names the rows that are from an earlier version of a learner, or that mix versions.
    pub(super) fn earlier_versions(&self) -> Option<String> {
        let mut outdated: BTreeMap<u32, Vec<String>> = BTreeMap::new();
        let mut sentences = Vec::new();
        for cell in &self.cells {
            let group = cell.first().group();
            match Vec::from_iter(&cell.versions)[..] {
                [] => {}
                [(&version, _)] if version == cell.first().version() => {}
                [(&version, _)] => outdated.entry(version).or_default().push(group),
                ref mixed => {
                    let parts =
                        mixed.iter().map(|&(version, &runs)| format!("{} of version {version}", counted(runs, "run")));
                    sentences
                        .push(format!("{group} mixes versions of its learner: {}.", Vec::from_iter(parts).join(", ")));
                }
            }
        }
        for (version, groups) in outdated {
            let groups = groups.join(", ");
            sentences.push(format!("Trained by the earlier version {version} of the learner: {groups}."));
        }
        (!sentences.is_empty()).then(|| format!("{} `run --fresh` trains them with today's.", sentences.join(" ")))
    }

    /// Says how many of each task's test inputs its models have seen, if any.
    pub(super) fn overlap(&self) -> Option<String> {
        let mut tasks: IndexMap<String, Vec<_>> = IndexMap::new();
        for (task, cells) in gathered(&self.cells, |run| run.task_name.clone()) {
            let cells: Vec<_> = cells.into_iter().filter(|cell| !cell.done.is_empty()).collect();
            if !cells.iter().any(|cell| cell.needs(Metric::Overlap)) {
                continue;
            }
            let shares: Option<Vec<f64>> = cells.iter().map(|cell| cell.mean(Metric::Overlap)).collect();
            let ends =
                shares.and_then(|shares| Spread::of(&shares)).map(|it| [it.min, it.max].map(|end| rounded(end, 1)));
            let share = match ends {
                Some([least, most]) if least == most => format!("{most} %"),
                Some([least, most]) => format!("{least} to {most} %"),
                None => "an unknown share".to_owned(),
            };
            tasks.entry(share).or_default().push(task);
        }
        let parts: Vec<_> = tasks.iter().map(|(share, tasks)| format!("{share} in {}", tasks.join(", "))).collect();
        (!parts.is_empty()).then(|| format!("Overlap: test inputs seen in training are {}.", parts.join("; ")))
    }

    /// The overlap, and then the figures that a table has no place for: those on unseen inputs, and of repeated pairs.
    pub(super) fn missing_figures(&self) -> Vec<String> {
        let list = |metric: Metric, lead: &str| {
            let cells = self.cells.iter().filter(|cell| cell.needs(metric));
            let figure = |cell: &Cell| Some(format!("{} for {}", rounded(cell.mean(metric)?, 1), cell.first().group()));
            let figures: Vec<_> = cells.filter_map(figure).collect();
            (!figures.is_empty()).then(|| format!("{lead} {}.", figures.join(", ")))
        };
        let unseen = list(Metric::UnseenAccuracy, "On the unseen inputs, sentence accuracy is");
        let of_pairs = list(Metric::PairAccuracy, "Test inputs repeat. With every pair counted, pair accuracy is");
        [self.overlap(), unseen, of_pairs].into_iter().flatten().collect()
    }

    /// What a reader of any table must know: how it was scored and chosen, and what it lacks.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for run in self.cells.iter().map(Cell::first) {
            let Some(pattern) = run.task.ignored() else { continue };
            let note = format!("Scores on {} ignore {pattern} in the symbols.", run.task_name);
            if run.key("task.ignore").is_none() && !notes.contains(&note) {
                notes.push(note);
            }
        }
        let untested = self.cells.iter().map(Cell::first).filter(|run| !run.task.has_test());
        let untested: IndexSet<_> = untested.map(Run::task_label).collect();
        if !untested.is_empty() {
            notes.push(format!("With `test = false` there are no test figures: {}.", first_few(untested.into_iter())));
        }
        if self.is_chosen {
            let is_anew = self.cells.iter().any(|cell| cell.runs.len() > 1 && cell.first().task.splits_anew());
            let how = if is_anew { ", chosen anew for each split of a corpus" } else { "" };
            notes.push(format!("Each model has the varied keys that did best on dev{how}."));
        }
        notes.extend(self.caveat());
        notes
    }
}

fn test_sets(bases: &[Arc<Basis>]) -> BTreeSet<TestId> {
    bases.iter().map(|basis| basis.test).collect()
}

impl Cell {
    pub(super) fn new(runs: Vec<Arc<Run>>, plan: &Plan, watch: &Watch) -> Self {
        let first = Run::heading(&runs);
        let labels = first.labels();
        let mut done = Vec::new();
        let mut bases = Vec::new();
        let mut versions = BTreeMap::new();
        let mut values: BTreeMap<Metric, Vec<f64>> = BTreeMap::new();
        for run in &runs {
            let Some(scored) = watch.scored(run).filter(|scored| !scored.metrics.is_empty()) else { continue };
            done.push(run.clone());
            bases.push(scored.basis.clone());
            *versions.entry(watch.state(run).version(run)).or_default() += 1;
            let has_failed = labels.has_failed(&scored.metrics);
            for (&metric, value) in &scored.metrics {
                if !has_failed || labels.column_if_converged(metric).is_none() {
                    values.entry(metric).or_default().push(value.number());
                }
            }
        }
        let mut metrics = BTreeMap::new();
        let overlap = first.task.held_out_ratio();
        let sets = test_sets(&bases).len().min(first.task.disjoint_test_sets());
        for (&metric, values) in &values {
            let Some(mut spread) = Spread::overlapping(values, overlap) else { continue };
            if let Some(sampling) = Sampling::mean(bases.iter().filter_map(|basis| basis.sampling(metric))) {
                spread = spread.on_test_sets(sampling, sets.min(values.len()), overlap);
            }
            let least = if spread.min < 0.0 { f64::MIN } else { 0.0 };
            metrics.insert(metric, spread.within(least, if metric.is_share() { 100.0 } else { f64::MAX }));
        }
        let references =
            plan.references.iter().filter(|it| it.describes(&first.task_name, &first.model_name, &first.varied));
        let references = references.filter(|_| first.task.has_test());
        let (published, other_systems) = references.map(Published::new).partition(|it| it.reference.model.is_some());
        Self {
            counts: runs.iter().map(|run| watch.state(run).status).collect(),
            published,
            other_systems,
            title: plan.experiment_title(&first).map(str::to_owned),
            metrics,
            values,
            versions,
            done,
            bases,
            heading: first,
            runs,
        }
    }

    /// It has the cell's task, model, kind and varied keys.
    pub fn first(&self) -> &Run {
        &self.heading
    }

    pub fn test_sets(&self) -> BTreeSet<TestId> {
        test_sets(&self.bases)
    }

    /// Whether the figures of an earlier cell are of the very test pairs that this one's are, or will be.
    pub fn has_test_of(&self, earlier: &Self) -> bool {
        let [ours, theirs] =
            [&self.runs, &earlier.done].map(|runs| runs.iter().map(|run| run.pairs_key()).collect::<HashSet<_>>());
        ours == theirs || self.test_sets() == earlier.test_sets()
    }

    /// False for a figure that here can only repeat the sentence accuracy.
    pub fn needs(&self, metric: Metric) -> bool {
        match metric {
            Metric::UnseenAccuracy | Metric::Overlap => self.bases.iter().any(|basis| basis.has_overlap()),
            Metric::PairAccuracy => self.bases.iter().any(|basis| basis.has_repeats()),
            _ => true,
        }
    }

    pub fn mean(&self, metric: Metric) -> Option<f64> {
        self.metrics.get(&metric).map(|spread| spread.mean)
    }
}
