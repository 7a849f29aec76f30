//! The warnings that need a task's pairs to be drawn. `check` and the lab ask for them.

use std::collections::HashSet;

use super::section::Section;
use super::{Diagnostic, Plan};
use crate::task::Datasets;

impl Plan {
    /// What tasks and models doubt about the pairs of each group's first run.
    pub fn data_warnings(&self, datasets: &Datasets) -> Vec<Diagnostic> {
        let mut groups = HashSet::new();
        let mut undrawn = HashSet::new();
        let mut doubts = Vec::new();
        for run in self.runs.iter().filter(|run| groups.insert(run.group())) {
            let task = self.scenario.deepest(&[Section::Tasks.key(), &run.task_name]);
            let model = self.scenario.deepest(&[Section::Models.key(), &run.model_name]);
            let data = match datasets.get(&run.task, run.draw) {
                Ok(data) => data,
                Err(fault) => {
                    doubts.extend(undrawn.insert(run.task.digest()).then(|| task.blame(fault)));
                    continue;
                }
            };
            let of_task = run.task.starved_lengths(run.draw, &data).map(|fault| task.blame(fault));
            let mut faults = run.recipe.warnings(&data.training);
            faults.extend(run.recipe.length_warning(&data.training, data.test.sources().longest()));
            let of_model = faults.into_iter().map(|fault| model.blame(fault).also(&task.key, "on this task"));
            for doubt in of_task.into_iter().chain(of_model) {
                if !doubts.contains(&doubt) {
                    doubts.push(doubt);
                }
            }
        }
        doubts.into_iter().map(Diagnostic::into_warning).collect()
    }
}
