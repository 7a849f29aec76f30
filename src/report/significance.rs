//! Whether two models differ on the same test pairs by more than chance.
//!
//! Chance enters twice: in which inputs are tested, and in the runs. Each has a test, and a difference
//! must pass both. `docs/reports.md` says how to cite this.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::sheet::{Field, Sheet};
use super::statistics::{holm, paired_t_test, sign_test, welch_test};
use super::summary::gathered;
use super::table::Notation;
use super::{Cell, Report, ReportError, Spread, TestResults};
use crate::eval::{Measure, TestId};
use crate::scenario::Run;
use crate::store::Store;
use crate::task::{Datasets, Draw};

pub const LEVEL: f64 = 0.05;
/// With fewer, no spread over tasks can be told.
pub const FEWEST_TASKS: usize = 3;

/// How one run did on its test set.
struct Evaluation {
    draw: Draw,
    /// The same for runs that met the same pairs.
    dataset: Draw,
    test: TestId,
    score: f64,
    /// The number of each input, and the run's merit on it.
    inputs: Vec<(u32, f32)>,
}

/// One cell's finished runs.
struct ModelRuns {
    evaluations: Vec<Evaluation>,
    uses_seed: bool,
    /// Whether every seed would meet the same pairs.
    is_fixed: bool,
    /// As [`Task::held_out_ratio`](crate::task::Task::held_out_ratio).
    overlap: f64,
}

/// Why there is no telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum NoVerdict {
    #[error("a model that depends on its seed has one run: it may be luck")]
    OneSeed,
    #[error("a model has one run, and each seed or fold meets other pairs")]
    OneDraw,
    #[error("the two models met no test pairs in common")]
    NothingShared,
}

pub struct Comparison {
    /// The places of the two among the cells that were compared.
    pub cells: [usize; 2],
    /// Over all their finished runs, as in the summary.
    pub scores: [Spread; 2],
    /// The distinct inputs on which each does better than the other, on average.
    pub wins: [usize; 2],
    pub p_inputs: f64,
    pub p_runs: Option<f64>,
    pub p: Result<f64, NoVerdict>,
    pub p_holm: Option<f64>,
}

impl ModelRuns {
    fn test_sets(&self) -> HashSet<TestId> {
        self.evaluations.iter().map(|evaluation| evaluation.test).collect()
    }

    /// The mean score of the runs that agree on `key`, in the order of the keys.
    fn scores_by(&self, key: fn(&Evaluation) -> Draw) -> (Vec<(u64, Option<usize>)>, Vec<f64>) {
        let mut totals = BTreeMap::new();
        for evaluation in &self.evaluations {
            let Draw { seed, fold } = key(evaluation);
            let (sum, runs) = totals.entry((seed, fold)).or_insert((0.0, 0.0));
            *sum += evaluation.score;
            *runs += 1.0;
        }
        totals.into_iter().map(|(key, (sum, runs))| (key, sum / runs)).unzip()
    }

    /// For each input, its mean merit over the runs on these test sets; not a number if none had it.
    fn merits(&self, tests: &HashSet<TestId>, inputs: usize) -> Vec<f64> {
        let mut totals = vec![(0.0, 0.0); inputs];
        for evaluation in self.evaluations.iter().filter(|evaluation| tests.contains(&evaluation.test)) {
            for &(input, merit) in &evaluation.inputs {
                totals[input as usize].0 += f64::from(merit);
                totals[input as usize].1 += 1.0;
            }
        }
        totals.into_iter().map(|(sum, runs)| sum / runs).collect()
    }
}

/// What some comparisons share.
struct Family {
    measure: Measure,
    /// How many distinct inputs their runs were tested on.
    inputs: usize,
}

impl Family {
    fn compare(&self, sides: &[ModelRuns], cells: [usize; 2]) -> Option<Comparison> {
        let [a, b] = cells.map(|place| &sides[place]);
        let spread = |side: &ModelRuns| {
            Spread::overlapping(&side.evaluations.iter().map(|it| it.score).collect::<Vec<_>>(), side.overlap)
        };
        let scores = [spread(a)?, spread(b)?];
        let shared = &a.test_sets() & &b.test_sets();
        let mut wins = [0, 0];
        for (ours, theirs) in a.merits(&shared, self.inputs).into_iter().zip(b.merits(&shared, self.inputs)) {
            wins[0] += usize::from(ours > theirs);
            wins[1] += usize::from(ours < theirs);
        }
        let p_inputs = sign_test(wins[0], wins[1]);
        let p_runs = if shared.is_empty() { Err(NoVerdict::NothingShared) } else { Self::test_runs([a, b], &scores) };
        let tests_agree =
            (wins[0] > wins[1]) == (self.measure.metric.better().sign() * (scores[0].mean - scores[1].mean) > 0.0);
        let p = p_runs.map(|p_runs| if tests_agree { p_inputs.max(p_runs.unwrap_or(0.0)) } else { 1.0 });
        Some(Comparison { cells, scores, wins, p_inputs, p_runs: p_runs.unwrap_or(None), p, p_holm: None })
    }

    /// `None` for two single runs in which the seed has no part: the test over inputs is then enough.
    fn test_runs(sides: [&ModelRuns; 2], scores: &[Spread; 2]) -> Result<Option<f64>, NoVerdict> {
        let singles: Vec<_> = sides.into_iter().filter(|side| side.evaluations.len() == 1).collect();
        if singles.iter().any(|side| side.uses_seed) {
            return Err(NoVerdict::OneSeed);
        }
        match singles.len() {
            2 => return Ok(None),
            1 if !singles[0].is_fixed => return Err(NoVerdict::OneDraw),
            _ => {}
        }
        let pairings: [fn(&Evaluation) -> Draw; 2] = [|evaluation| evaluation.draw, |evaluation| evaluation.dataset];
        for key in pairings {
            let [(our_keys, ours), (their_keys, theirs)] = sides.map(|side| side.scores_by(key));
            let differences: Vec<_> = ours.iter().zip(theirs).map(|(ours, theirs)| ours - theirs).collect();
            if let Some(p) =
                paired_t_test(&differences, sides[0].overlap.max(sides[1].overlap)).filter(|_| our_keys == their_keys)
            {
                return Ok(Some(p));
            }
        }
        Ok(Some(welch_test(&scores[0], &scores[1])))
    }
}

impl Comparison {
    /// Every two cells that have results and are `wanted`, with Holm's correction among them.
    pub fn all(
        cells: &[&Cell],
        is_wanted: impl Fn([&Cell; 2]) -> bool,
        measure: Measure,
        store: &Store,
        datasets: &Datasets,
    ) -> Result<Vec<Self>, ReportError> {
        let twos = (0..cells.len()).flat_map(|a| (a + 1..cells.len()).map(move |b| [a, b]));
        let twos: Vec<_> = twos.filter(|two| is_wanted(two.map(|place| cells[place]))).collect();
        if twos.is_empty() {
            return Ok(Vec::new());
        }
        // Each seed has alphabets of its own, so inputs are matched by their spelling.
        let mut numbers = HashMap::new();
        let mut sides = Vec::new();
        for cell in cells {
            let mut evaluations = Vec::new();
            let task = &cell.first().task;
            for (run, basis) in cell.done.iter().zip(&cell.bases) {
                let results = TestResults::stored(store, run, datasets)?;
                let Some(score) = (measure.of)(results.score()) else { continue };
                let mut inputs = Vec::new();
                for &item in &results.inputs {
                    let next = numbers.len() as u32;
                    let spelled = results.data.alphabets.source.spell(results.data.undamaged_test().get(item).source);
                    inputs.push((
                        *numbers.entry(spelled).or_insert(next),
                        (measure.merit)(results.verdicts[item]) as f32,
                    ));
                }
                evaluations.push(Evaluation {
                    draw: run.draw,
                    dataset: task.dataset_of(run.draw),
                    test: basis.test,
                    score,
                    inputs,
                });
            }
            let [one, another] = [1, 2].map(|seed| task.dataset_of(Draw { seed, fold: None }));
            let is_fixed = one == another && task.folds().is_none();
            let uses_seed = cell.runs.iter().any(|run| run.recipe.uses_seed());
            sides.push(ModelRuns { evaluations, uses_seed, is_fixed, overlap: task.held_out_ratio() });
        }
        let family = Family { measure, inputs: numbers.len() };
        let mut found: Vec<_> = twos.into_iter().filter_map(|two| family.compare(&sides, two)).collect();
        let corrected = holm(&found.iter().flat_map(|comparison| comparison.p).collect::<Vec<_>>());
        for (comparison, p_holm) in found.iter_mut().filter(|comparison| comparison.p.is_ok()).zip(corrected) {
            comparison.p_holm = Some(p_holm);
        }
        Ok(found)
    }

    pub fn is_significant(&self) -> Option<bool> {
        self.p_holm.map(|p| p < LEVEL)
    }
}

/// How one model fares against another over several tasks. Chance enters in which tasks there are, in their inputs and
/// in their runs. The differences vary with all three, so one seed for each task is enough.
pub struct AcrossTasks {
    /// For each set of tasks that share test pairs, the sum of the differences in merit.
    pub differences: Vec<f64>,
    /// The test inputs, of all tasks, on which each does better.
    pub wins: [usize; 2],
}

impl AcrossTasks {
    /// The larger of a paired t-test over the tasks, and a sign test over their inputs. Without the second, a single
    /// input in each of a few tasks would pass for a steady difference.
    pub fn p(&self) -> Option<f64> {
        let p_tasks = paired_t_test(&self.differences, 0.0).filter(|_| self.differences.len() >= FEWEST_TASKS)?;
        let tests_agree = (self.wins[0] > self.wins[1]) == (self.differences.iter().sum::<f64>() > 0.0);
        Some(if tests_agree { p_tasks.max(sign_test(self.wins[0], self.wins[1])) } else { 1.0 })
    }
}

/// A note for each reason why some of these have no verdict.
pub fn no_verdict_notes<'a>(comparisons: impl IntoIterator<Item = &'a Comparison>) -> Vec<String> {
    let reasons: IndexSet<_> = comparisons.into_iter().filter_map(|comparison| comparison.p.err()).collect();
    let mut notes: Vec<_> = reasons.iter().map(|why| format!("No verdict where {why}.")).collect();
    if !notes.is_empty() {
        notes.push("Give both models the same seeds, two or more.".to_owned());
    }
    notes
}

/// The cells, gathered by the test sets that they share.
pub(super) fn by_test_set(cells: &[Cell]) -> Vec<Vec<&Cell>> {
    let mut groups: Vec<(BTreeSet<TestId>, Vec<&Cell>)> = Vec::new();
    for cell in cells {
        let (mut tests, mut members) = (cell.test_sets(), Vec::new());
        for (theirs, others) in groups.extract_if(.., |(theirs, _)| !theirs.is_disjoint(&cell.test_sets())) {
            tests.extend(theirs);
            members.extend(others);
        }
        members.push(cell);
        groups.push((tests, members));
    }
    groups.into_iter().map(|(_, members)| members).collect()
}

/// What two cells have in common, and then what tells each apart.
fn names([a, b]: [&Run; 2]) -> [String; 3] {
    if a.task_label() == b.task_label() {
        [a.task_label(), a.model_label(), b.model_label()]
    } else if a.task_name == b.task_name {
        [a.task_name.clone(), a.label_in_task(), b.label_in_task()]
    } else {
        [format!("{} and {}", a.task_name, b.task_name), a.group(), b.group()]
    }
}

impl Report<'_> {
    /// First the models of each task, and then those that met the same test pairs in different tasks or under
    /// different varied keys of one.
    pub fn per_comparison(&self, measure: Measure) -> Result<Sheet<'_>, ReportError> {
        let mut fields = Vec::from(["task", "a", "b"].map(Field::label));
        fields.extend([
            Field::hidden("n"),
            Field::figure(&format!("a_{}", measure.metric), "mean a", 3),
            Field::figure(&format!("b_{}", measure.metric), "mean b", 3),
            Field::figure("difference", "a - b", 8).written(Notation::Signed),
        ]);
        fields.extend(["a_wins", "b_wins", "p_inputs", "p_seeds", "p"].map(Field::hidden));
        fields.push(Field::figure("p_holm", "p", 9).written(Notation::Probability));
        fields.push(Field::figure("significant", "beyond chance", u8::MAX).if_missing("no verdict"));
        fields.extend([Field::figure("a_n", "n a", 2), Field::figure("b_n", "n b", 2), Field::hidden("note")]);

        let datasets = Datasets::default();
        let mut rows = Vec::new();
        let mut all = Vec::new();
        let mut alone: IndexSet<_> =
            self.cells.iter().filter(|it| !it.done.is_empty()).map(|it| it.first().group()).collect();
        let is_across = |[a, b]: [&Cell; 2]| {
            a.first().task_label() != b.first().task_label() && !a.test_sets().is_disjoint(&b.test_sets())
        };
        let within = gathered(&self.cells, Run::task_label).into_values().map(|cells| (cells, true));
        for (cells, is_within) in within.chain(by_test_set(&self.cells).into_iter().map(|cells| (cells, false))) {
            let is_wanted = |two: [&Cell; 2]| is_within || is_across(two);
            for it in Comparison::all(&cells, is_wanted, measure, self.watch.store(), &datasets)? {
                let [a, b] = it.scores;
                let runs = it.cells.map(|place| cells[place].first());
                runs.iter().for_each(|run| _ = alone.shift_remove(&run.group()));
                let mut row = Vec::from(names(runs).map(Value::from));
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
            format!("Means of {} over n runs. p is the larger of an exact sign (McNemar) test", measure.metric),
            "over test inputs and a t-test over runs, with Holm's correction within each task.".to_owned(),
        ];
        let alone = (!alone.is_empty()).then(|| {
            format!(
                "Not compared, since no other result is on the same test pairs: {}.",
                Vec::from_iter(alone).join(", ")
            )
        });
        sheet.notes.splice(0..0, method.into_iter().chain(no_verdict_notes(&all)).chain(alone.clone()));
        sheet.warnings.extend(alone);
        Ok(sheet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Seeds on one test set of 100 inputs, of which each gets the first so many right.
    fn side(rights: &[u32], uses_seed: bool) -> ModelRuns {
        let evaluation = |(&right, seed): (&u32, u64)| Evaluation {
            draw: Draw { seed, fold: None },
            dataset: Draw { seed: 0, fold: None },
            test: TestId::default(),
            score: right.into(),
            inputs: (0..100).map(|input| (input, f32::from(input < right))).collect(),
        };
        ModelRuns {
            evaluations: rights.iter().zip(1..).map(evaluation).collect(),
            uses_seed,
            is_fixed: true,
            overlap: 0.0,
        }
    }

    fn p(a: ModelRuns, b: ModelRuns) -> Result<f64, NoVerdict> {
        Family { measure: Measure::SENTENCES, inputs: 100 }.compare(&[a, b], [0, 1]).unwrap().p
    }

    #[test]
    fn repeating_a_result_under_more_seeds_is_no_new_evidence() {
        let once = p(side(&[53], false), side(&[50], false));
        assert!((once.unwrap() - 0.25).abs() < 1e-12);
        assert_eq!(p(side(&[53; 10], true), side(&[50; 10], true)), once);
    }

    #[test]
    fn one_lucky_seed_is_not_enough() {
        let baseline = || side(&[50], false);
        assert_eq!(p(side(&[90], true), baseline()), Err(NoVerdict::OneSeed));
        assert_eq!(p(side(&[90, 88, 91], true), side(&[50], true)), Err(NoVerdict::OneSeed));
        assert!(p(side(&[90, 50, 49], true), baseline()).unwrap() > 0.3);
        assert!(p(side(&[90, 88, 91], true), baseline()).unwrap() < 0.001);
        assert_eq!(p(side(&[90, 88, 91], true), baseline()), p(side(&[90, 88, 91], true), side(&[50; 3], false)));
    }
}
