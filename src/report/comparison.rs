//! A row for every two models that meet the same pairs.

use serde_json::json;

use super::sheet::{Field, Sheet};
use super::significance::{Comparison, excuses};
use super::summary::gathered;
use super::{Report, ReportError};
use crate::eval::Measure;
use crate::scenario::Run;
use crate::task::Datasets;

fn probability(p: f64) -> String {
    if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") }
}

impl Report<'_> {
    pub fn per_comparison(&self, measure: Measure) -> Result<Sheet<'_>, ReportError> {
        let mut fields = Vec::from(["task", "a", "b"].map(Field::label));
        fields.extend([
            Field::hidden("n"),
            Field::figure(&format!("a_{}", measure.metric.name()), "mean a", 3),
            Field::figure(&format!("b_{}", measure.metric.name()), "mean b", 3),
            Field::figure("difference", "a - b", 8).written(|points| format!("{points:+.2}")),
        ]);
        fields.extend(["a_wins", "b_wins", "p_inputs", "p_seeds", "p"].map(Field::hidden));
        fields.push(Field::figure("p_holm", "p", 9).written(probability));
        fields.push(Field::figure("significant", "beyond chance", u8::MAX).if_missing("no verdict"));
        fields.extend([Field::figure("a_n", "n a", 2), Field::figure("b_n", "n b", 2), Field::hidden("note")]);

        let datasets = Datasets::default();
        let mut rows = Vec::new();
        let mut all = Vec::new();
        for (task, cells) in gathered(&self.cells, Run::task_label) {
            for it in Comparison::all(&cells, measure, self.watch.store(), &datasets)? {
                let [a, b] = it.scores;
                let mut row = vec![json!(task)];
                row.extend(it.cells.map(|place| json!(cells[place].first().model_label())));
                row.extend([json!(a.n.max(b.n)), json!(a.mean), json!(b.mean), json!(a.mean - b.mean)]);
                row.extend(it.wins.map(Into::into));
                row.extend([Some(it.p_inputs), it.p_runs, it.p.ok(), it.p_holm].map(Into::into));
                row.extend([json!(it.is_significant()), json!(a.n), json!(b.n)]);
                row.push(json!(it.p.err().map(|why| format!("no verdict: {why}"))));
                rows.push(Ok(row));
                all.push(it);
            }
        }
        let mut sheet = self.sheet("comparisons", fields, rows.into_iter());
        let method = [
            format!("Means of {} over n runs. p is the larger of an exact sign (McNemar) test", measure.metric.name()),
            "over test inputs and a t-test over runs, with Holm's correction within each task.".to_owned(),
        ];
        sheet.notes.splice(0..0, method.into_iter().chain(excuses(&all)));
        Ok(sheet)
    }
}
