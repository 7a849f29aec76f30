//! The results of some runs, summed up for one row.

use std::sync::Arc;

use super::study::Study;
use crate::eval::Metric;
use crate::report::Spread;
use crate::scenario::Run;
use crate::store::Counts;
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

fn spread<'a>(study: &Study, runs: impl Iterator<Item = &'a Arc<Run>>, metric: Metric) -> Option<Spread> {
    let values = runs.filter_map(|run| Some(study.watch.tested(run)?.metrics.get(&metric)?.number()));
    Spread::of(&values.collect::<Vec<_>>())
}

pub fn accuracy(study: &Study, runs: &[Arc<Run>]) -> Option<Spread> {
    spread(study, runs.iter(), Metric::SentenceAccuracy)
}

/// Runs of different tasks are known to have the same test pairs only once both are scored.
fn have_one_test(study: &Study, [a, b]: [&Run; 2]) -> bool {
    let test = |run| study.watch.tested(run).map(|scored| scored.basis.test);
    a.pairs_key() == b.pairs_key() || test(a) == test(b)
}

impl Summary {
    pub fn of(study: &Study, runs: &[Arc<Run>]) -> Self {
        let mean = |metric| spread(study, runs.iter(), metric).map(|spread| spread.mean);
        let has_overlap = runs.iter().any(|run| study.watch.tested(run).is_some_and(|it| it.basis.has_overlap()));
        let unseen = || mean(Metric::UnseenAccuracy).map_or("none".to_owned(), |it| format!("{} %", rounded(it, 1)));
        let is_at_limit = |run: &&Arc<Run>| {
            study.state(run).outcome.as_ref().is_some_and(|outcome| run.labels().has_failed(&outcome.metrics))
        };
        let earlier = |run: &Arc<Run>| study.earlier_runs.get(&run.id).filter(|it| have_one_test(study, [run, it]));
        Self {
            counts: runs.iter().map(|run| study.state(run).status).collect(),
            at_limit: runs.iter().filter(is_at_limit).count(),
            right: accuracy(study, runs),
            unseen: has_overlap.then(unseen),
            cpu_seconds: mean(Metric::CpuSeconds),
            earlier: spread(study, runs.iter().filter_map(earlier), Metric::SentenceAccuracy).map(|it| it.mean),
            version: runs.iter().filter_map(|run| study.state(run).earlier_version(run)).min(),
        }
    }
}
