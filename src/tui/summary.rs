//! The results of some runs, summed up for one row.

use std::sync::Arc;

use super::study::Study;
use crate::eval::Metric;
use crate::report::Spread;
use crate::scenario::Run;
use crate::store::{Counts, RunState, Scored};
use crate::text::rounded;

/// Its means are over the runs that are done, as a report's are.
pub struct Summary {
    pub counts: Counts,
    /// How many are done without having converged.
    pub at_limit: usize,
    /// Sentence accuracy.
    pub right: Option<Spread>,
    /// As a column shows it; `None` unless a run has seen some of its test inputs.
    pub unseen: Option<String>,
    pub cpu_seconds: Option<f64>,
    /// The accuracy before the last edit, if that was on the same test pairs.
    pub earlier: Option<f64>,
    /// The oldest version of the learner that trained any, if that is not today's.
    pub version: Option<u32>,
}

fn scores<'a>(study: &Study, runs: impl IntoIterator<Item = &'a Arc<Run>>) -> Vec<Arc<Scored>> {
    runs.into_iter().filter_map(|run| study.watch.tested(run)).collect()
}

fn spread(scores: &[Arc<Scored>], metric: Metric) -> Option<Spread> {
    // A map of metrics is ordered by name, so it is quicker to walk than to search.
    let value = |scored: &Arc<Scored>| Some(scored.metrics.iter().find(|it| *it.0 == metric)?.1.number());
    Spread::of(&Vec::from_iter(scores.iter().filter_map(value)))
}

pub fn accuracy(study: &Study, runs: &[Arc<Run>]) -> Option<Spread> {
    spread(&scores(study, runs), Metric::SentenceAccuracy)
}

/// Runs of different tasks are known to have the same test pairs only once both are scored.
fn have_one_test(study: &Study, [a, b]: [&Run; 2]) -> bool {
    let test = |run| study.watch.tested(run).map(|scored| scored.basis.test);
    a.pairs_key() == b.pairs_key() || test(a) == test(b)
}

impl Summary {
    pub fn of(study: &Study, runs: &[Arc<Run>]) -> Self {
        let own = scores(study, runs);
        let mean = |metric| spread(&own, metric).map(|spread| spread.mean);
        let unseen = || mean(Metric::UnseenAccuracy).map_or("none".to_owned(), |it| format!("{} %", rounded(it, 1)));
        let states: Vec<_> = runs.iter().map(|run| (run, study.state(run))).collect();
        let is_at_limit = |(run, state): &&(&Arc<Run>, &RunState)| {
            state.outcome.as_ref().is_some_and(|outcome| run.labels().has_failed(&outcome.metrics))
        };
        let earlier = |run: &Arc<Run>| study.earlier_runs.get(&run.id).filter(|it| have_one_test(study, [run, it]));
        let earlier = scores(study, runs.iter().filter_map(earlier));
        Self {
            counts: states.iter().map(|(_, state)| state.status).collect(),
            at_limit: states.iter().filter(is_at_limit).count(),
            right: spread(&own, Metric::SentenceAccuracy),
            unseen: own.iter().any(|scored| scored.basis.has_overlap()).then(unseen),
            cpu_seconds: mean(Metric::CpuSeconds),
            earlier: spread(&earlier, Metric::SentenceAccuracy).map(|it| it.mean),
            version: states.iter().filter_map(|(run, state)| state.earlier_version(run)).min(),
        }
    }
}
