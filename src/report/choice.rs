//! Choosing among a model's varied keys by the dev pairs, as `--best-on-dev` does.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::summary::gathered;
use super::{Cell, Report};
use crate::eval::Metric;
use crate::fault::Fault;
use crate::scenario::Run;

impl Report<'_> {
    /// Keeps, of each task and model, the runs whose model keys did best on the dev pairs.
    pub fn best_on_dev(self) -> Result<Self, Fault> {
        let mut cells = Vec::new();
        for (_, rivals) in gathered(&self.cells, |run| format!("{}\n{}", run.task_label(), run.model_name)) {
            let run = rivals[0].first();
            if rivals.len() > 1 && !run.task.has_dev() {
                let fault = Fault::new(format!("the task `{}` has no `dev` pairs to choose on", run.task_name));
                return Err(fault.help("give it some, such as `dev = { share = 0.1 }`, and train again"));
            }
            if rivals.len() == 1 || rivals.iter().all(|cell| cell.done.is_empty()) {
                cells.extend(rivals.into_iter().cloned());
            } else {
                cells.push(Cell::new(self.chosen_runs(&rivals)?, self.plan, self.watch));
            }
        }
        let kept: HashSet<_> = cells.iter().flat_map(|cell| &cell.runs).map(|run| &run.id).collect();
        let runs = self.runs.iter().filter(|run| kept.contains(&run.id)).cloned().collect();
        Ok(Self { cells, runs, is_chosen: true, ..self })
    }

    /// Where one split's dev pairs are another's test pairs, each split makes its own choice.
    fn chosen_runs(&self, rivals: &[&Cell]) -> Result<Vec<Arc<Run>>, Fault> {
        let mut splits: IndexMap<_, IndexMap<usize, Vec<Arc<Run>>>> = IndexMap::new();
        for (rival, cell) in rivals.iter().enumerate() {
            for run in &cell.runs {
                let split = run.task.splits_anew().then(|| run.task.dataset_of(run.draw));
                splits.entry(split).or_default().entry(rival).or_default().push(run.clone());
            }
        }
        let mut chosen = Vec::new();
        for rivals in splits.into_values() {
            let mut rivals: Vec<_> = rivals.into_values().map(|runs| Cell::new(runs, self.plan, self.watch)).collect();
            chosen.extend(rivals.swap_remove(winner(&rivals)?).runs);
        }
        Ok(chosen)
    }
}

/// The place of the rival with the best mean on dev: the first on a tie, or while none has a result.
fn winner(rivals: &[Cell]) -> Result<usize, Fault> {
    let mut best = None;
    for (place, cell) in rivals.iter().enumerate().filter(|(_, cell)| !cell.done.is_empty()) {
        let Some(accuracy) = cell.mean(Metric::DevSentenceAccuracy) else {
            let fault = Fault::new(format!("`{}` has no score on the `dev` pairs to choose by", cell.first().group()));
            return Err(fault.help(
                "nothing is chosen on test pairs, so `dev` needs inputs that `test` lacks, and predictions must list them",
            ));
        };
        let merit = (accuracy, cell.mean(Metric::DevSymbolErrorRate).map(|rate| -rate));
        if best.is_none_or(|(_, most)| merit > most) {
            best = Some((place, merit));
        }
    }
    Ok(best.map_or(0, |(place, _)| place))
}
