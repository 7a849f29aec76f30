//! Whether two models differ on a task by more than chance.
//!
//! Chance enters twice: in which inputs are tested, and in the seeds. Each has a paired test, and a
//! difference must pass both. `docs/reports.md` says how to cite this.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::json;

use super::sheet::{Field, Sheet, Values};
use super::statistics::{holm, paired_t_test, sign_test};
use super::{Cell, Marks, Report, ReportError};
use crate::task::{Datasets, Draw};

const LEVEL: f64 = 0.05;

/// One model's test sets: for each pair, the number of its input and whether it came out right.
type Sittings = Vec<(Draw, Vec<(usize, bool)>)>;

struct Comparison {
    /// Sentence accuracies, on the draws that both have finished.
    accuracies: Vec<[f64; 2]>,
    /// The distinct inputs that each gets right more often than the other.
    wins: [usize; 2],
}

impl Comparison {
    fn new(a: &Sittings, b: &Sittings, inputs: usize) -> Option<Self> {
        let mut accuracies = Vec::new();
        let mut lead = vec![0i64; inputs];
        for (draw, ours) in a {
            let Some((_, theirs)) = b.iter().find(|(other, marks)| other == draw && !marks.is_empty()) else {
                continue;
            };
            accuracies.push([(ours, 1), (theirs, -1)].map(|(marks, sign)| {
                let right = marks.iter().filter(|(_, right)| *right);
                right.clone().for_each(|&(input, _)| lead[input] += sign);
                100.0 * right.count() as f64 / marks.len() as f64
            }));
        }
        let wins = [1, -1].map(|sign| lead.iter().filter(|lead| lead.signum() == sign).count());
        (!accuracies.is_empty()).then_some(Self { accuracies, wins })
    }

    fn mean(&self, side: usize) -> f64 {
        self.accuracies.iter().map(|both| both[side]).sum::<f64>() / self.accuracies.len() as f64
    }

    fn difference(&self) -> f64 {
        self.mean(0) - self.mean(1)
    }

    fn p_inputs(&self) -> f64 {
        sign_test(self.wins[0], self.wins[1])
    }

    fn p_seeds(&self) -> Option<f64> {
        paired_t_test(&self.accuracies.iter().map(|[a, b]| a - b).collect::<Vec<_>>())
    }

    fn p(&self) -> f64 {
        let tests_agree = (self.wins[0] > self.wins[1]) == (self.difference() > 0.0);
        if tests_agree { self.p_inputs().max(self.p_seeds().unwrap_or(0.0)) } else { 1.0 }
    }
}

fn probability(p: f64) -> String {
    if p < 0.001 { "<0.001".to_owned() } else { format!("{p:.3}") }
}

impl Report<'_> {
    /// A row for every two models that meet the same pairs.
    pub fn per_comparison(&self) -> Sheet<'_> {
        let mut tasks: Vec<(String, Vec<&Cell>)> = Vec::new();
        for cell in &self.cells {
            let label = cell.first().task_label();
            match tasks.iter_mut().rfind(|(known, _)| *known == label) {
                Some((_, cells)) => cells.push(cell),
                None => tasks.push((label, vec![cell])),
            }
        }
        let mut fields = Vec::from(["task", "a", "b"].map(Field::label));
        fields.extend([
            Field::figure("n", "n", 4),
            Field::figure("a_sentence_accuracy", "a %", 3),
            Field::figure("b_sentence_accuracy", "b %", 3),
            Field::figure("difference", "a - b", 8).written(|points| format!("{points:+.2}")),
        ]);
        fields.extend(["a_wins", "b_wins", "p_inputs", "p_seeds", "p"].map(Field::hidden));
        fields.push(Field::figure("p_holm", "p", 9).written(probability));
        fields.push(Field::figure("significant", "beyond chance", u8::MAX));
        let datasets = Datasets::default();
        let rows = tasks.into_iter().filter(|(_, cells)| cells.len() > 1).flat_map(move |(task, cells)| {
            self.compare(&task, &cells, &datasets).unwrap_or_else(|error| vec![Err(error)])
        });
        let mut sheet = self.sheet("comparisons", fields, rows);
        let method = [
            "Sentence accuracy over n paired runs. p is the larger of an exact McNemar (sign) test over",
            "test inputs and a paired t-test over runs, with Holm's correction within each task.",
        ];
        sheet.notes.splice(0..0, method.map(str::to_owned));
        sheet
    }

    fn compare(&self, task: &str, cells: &[&Cell], datasets: &Datasets) -> Result<Vec<Values>, ReportError> {
        // Each seed has alphabets of its own, so inputs are matched by their spelling.
        let mut numbers: HashMap<String, usize> = HashMap::new();
        let mut sit = |run: &Arc<crate::scenario::Run>| {
            let Marks { data, verdicts, .. } = Marks::stored(self.watch.store(), run, datasets)?;
            let marks = data.test.sources().iter().zip(verdicts).map(|(input, verdict)| {
                let next = numbers.len();
                (*numbers.entry(data.alphabets.source.spell(input)).or_insert(next), verdict.right)
            });
            Ok((run.draw, marks.collect()))
        };
        let sittings =
            cells.iter().map(|cell| cell.runs.iter().filter(|run| self.is_done(run)).map(&mut sit).collect());
        let sittings: Vec<Sittings> = sittings.collect::<Result<_, ReportError>>()?;

        // `set` in an experiment can give one task's name to different pairs.
        let digest = |place: usize| cells[place].first().task.digest();
        let pairs = (0..cells.len()).flat_map(|a| (a + 1..cells.len()).map(move |b| (a, b)));
        let found: Vec<_> = (pairs.filter(|&(a, b)| digest(a) == digest(b)))
            .filter_map(|(a, b)| Some((a, b, Comparison::new(&sittings[a], &sittings[b], numbers.len())?)))
            .collect();
        let corrected = holm(&found.iter().map(|(.., comparison)| comparison.p()).collect::<Vec<_>>());
        let row = |((a, b, it), p_holm): ((usize, usize, Comparison), f64)| {
            let [a, b] = [a, b].map(|place| json!(cells[place].first().model_label()));
            let mut row = vec![json!(task), a, b, json!(it.accuracies.len())];
            row.extend([it.mean(0), it.mean(1), it.difference()].map(Into::into));
            row.extend(it.wins.map(Into::into));
            row.extend([
                json!(it.p_inputs()),
                json!(it.p_seeds()),
                json!(it.p()),
                json!(p_holm),
                json!(p_holm < LEVEL),
            ]);
            Ok(row)
        };
        Ok(found.into_iter().zip(corrected).map(row).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seeds on one test set of 100 inputs, of which each gets the first so many right.
    fn sittings(rights: &[usize]) -> Sittings {
        let marks = |right| (0..100).map(|input| (input, input < right)).collect();
        rights.iter().zip(1..).map(|(&right, seed)| (Draw { seed, fold: None }, marks(right))).collect()
    }

    fn p(a: &[usize], b: &[usize]) -> f64 {
        Comparison::new(&sittings(a), &sittings(b), 100).unwrap().p()
    }

    #[test]
    fn repeating_a_result_under_more_seeds_is_no_new_evidence() {
        assert!((p(&[53], &[50]) - 0.25).abs() < 1e-12);
        assert_eq!(p(&[53; 10], &[50; 10]), p(&[53], &[50]));
    }

    #[test]
    fn one_lucky_seed_is_not_enough() {
        assert!(p(&[90], &[50]) < 1e-9);
        assert!(p(&[90, 50, 49], &[50, 50, 50]) > 0.3);
        assert!(p(&[90, 88, 91], &[50, 50, 50]) < 0.001);
    }
}
