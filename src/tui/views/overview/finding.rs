//! The most useful true thing to say about a run. It is worked out from the run's figures alone.

use crate::eval::{Metric, Metrics, Score};
use crate::learn::{Dynamics, Labels};
use crate::report::curves::{Excerpt, MOST_RUNS};
use crate::report::{ReportError, TestResults};
use crate::scenario::Run;
use crate::store::{Point, RunState, Scored, Snapshot, Status, Store};
use crate::task::Datasets;
use crate::text::{compact, counted, rounded, thousands};
use crate::tui::study::Study;
use crate::tui::summary::Summary;

/// A difference between two accuracies, in points, that is worth a diagnosis.
const GAP: f64 = 10.0;
/// An accuracy on fewer inputs than this is no ground for one.
const FEWEST: u64 = 20;
/// A model that gets less of its training set right has not learned it.
const LEARNED: f64 = 90.0;
/// A sample's accuracy may gain this many points by luck.
const LUCK: f64 = 2.0;
/// A cost that falls by less than this share has levelled off.
const FALL: f64 = 0.05;

/// What a finished run's metrics leave out. It is slow to find.
#[derive(Default)]
pub struct Breakdown {
    longest_trained: usize,
    /// What that counts.
    unit: &'static str,
    /// The scores on test inputs of up to that length, and on longer ones.
    within: Score,
    beyond: Score,
    /// The first warning that the kind has about these settings on these pairs.
    warning: Option<String>,
}

impl Breakdown {
    pub fn of(store: &Store, run: &Run, datasets: &Datasets) -> Result<Self, ReportError> {
        let results = TestResults::stored(store, run, datasets)?;
        let data = &results.data;
        let length = |input| data.alphabets.source.length(input);
        let longest_trained = data.training.pairs.sources().iter().map(length).max().unwrap_or(0);
        let warning = run.recipe.warnings(&data.training).into_iter().next().map(|fault| fault.message);
        let mut breakdown = Self { longest_trained, unit: data.alphabets.source.unit(), warning, ..Self::default() };
        for &item in &results.inputs {
            let is_longer = length(data.test.get(item).source) > longest_trained;
            let score = if is_longer { &mut breakdown.beyond } else { &mut breakdown.within };
            score.add(results.verdicts[item]);
        }
        Ok(breakdown)
    }
}

fn percent(share: f64) -> String {
    format!("{} %", rounded(share, 1).trim_end_matches(".0"))
}

fn accuracy(score: Score) -> Option<f64> {
    score.sentence_accuracy().filter(|_| score.sentences >= FEWEST)
}

/// What the test figure leaves unsaid: that the model has seen some of the inputs, or that they repeat.
fn qualification(scored: &Scored) -> String {
    let share = |metric| scored.metrics.get(&metric).map(|share| percent(share.number()));
    let overlap = match (share(Metric::Overlap), share(Metric::UnseenAccuracy)) {
        _ if !scored.basis.has_overlap() => String::new(),
        (Some(seen), Some(right)) => {
            format!(" It has seen {seen} of the test inputs, and is right on {right} of the rest.")
        }
        (Some(_), None) => " It has seen every test input in training.".to_owned(),
        (None, _) => " Nothing says which test inputs its prior has seen.".to_owned(),
    };
    let of_pairs = share(Metric::PairAccuracy).filter(|_| scored.basis.has_repeats());
    overlap
        + &of_pairs
            .map(|right| format!(" With repeats counted, {right} of the test pairs are right."))
            .unwrap_or_default()
}

/// What went wrong with a run, if anything did.
pub fn trouble(study: &Study, run: &Run) -> Option<String> {
    let state = study.state(run);
    let error = state.outcome.as_ref().and_then(|outcome| outcome.error.as_ref());
    let damage = state.damage.clone().or_else(|| study.watch.tested(run)?.trouble.clone());
    let setback = |error| format!("keeps its earlier result, since training it again ended in an error: {error}");
    let error = error.map(|error| format!("ended in an error: {error}"));
    error.or(damage.map(|damage| format!("cannot be read: {damage}"))).or(state.setback.as_ref().map(setback))
}

/// Of a row with several runs, of which some are finished. It lacks its subject too.
pub fn of_seeds(summary: &Summary, stalled: usize) -> String {
    let Summary { counts, at_limit, right, .. } = summary;
    let done = counts.of(Status::Done);
    let runs = format!("{} {}", if done == counts.total() { "its" } else { "the" }, counted(done, "run"));
    let runs = if done == counts.total() { runs } else { runs + " done so far" };
    let among = if done > MOST_RUNS { format!("of the first {MOST_RUNS} stalled") } else { "stalled".to_owned() };
    let mut sentence = match right {
        Some(right) if right.min == right.max => {
            format!("is right on {} of the test inputs in {runs}.", percent(right.min))
        }
        Some(right) => format!(
            "is right on {} of the test inputs on average, and from {} to {} in {runs}.",
            percent(right.mean),
            percent(right.min),
            percent(right.max)
        ),
        None => return format!("has {counts}."),
    };
    for (count, what) in
        [(*at_limit, "did not converge"), (stalled, &*among), (counts.of(Status::Error), "ended in an error")]
    {
        sentence.extend((count > 0).then(|| format!(" {} {what}.", thousands(count))));
    }
    sentence
}

/// Each sentence lacks its subject, the run.
pub struct Finding<'a> {
    pub labels: Labels,
    pub log: Excerpt<'a>,
}

impl Finding<'_> {
    pub fn now(&self, study: &Study, run: &Run, breakdown: Option<&Result<Breakdown, String>>) -> String {
        let state = study.state(run);
        if let Some(trouble) = trouble(study, run) {
            return trouble;
        }
        let scored = study.watch.tested(run);
        if let Some(why) = breakdown.and_then(|breakdown| breakdown.as_ref().err()).filter(|_| scored.is_some()) {
            return format!("cannot be read: {why}");
        }
        match (scored, state.status, &state.live) {
            (Some(scored), ..) => {
                let sentence =
                    self.ended(&scored.metrics, breakdown.and_then(|it| it.as_ref().ok())) + &qualification(&scored);
                match self.log.points.first().zip(state.outcome.as_ref()) {
                    Some((first, outcome)) if self.labels.dynamics == Dynamics::Shrinking => {
                        format!("went from {} to {}, and {sentence}", first.size, outcome.progress.detail)
                    }
                    _ => sentence,
                }
            }
            (_, Status::Running, Some(live)) if live.tested.is_some() => "has trained, and is being tested.".to_owned(),
            (_, Status::Running, _) if self.has_stalled(state) => {
                format!("has stalled: it gets little right, and its {} has stopped falling.", self.labels.cost)
            }
            (_, Status::Running, _) => self.so_far(),
            (_, Status::Paused, _) => "is paused. The space bar resumes it.".to_owned(),
            _ if study.is_training() => "is waiting for its turn. n trains it next.".to_owned(),
            (.., Some(_)) => "was stopped part way. The space bar resumes it.".to_owned(),
            _ => "has not started. The space bar trains it.".to_owned(),
        }
    }

    /// Whether it gets less than half of what it trains on right, and its cost in the last quarter of its steps is
    /// hardly below that in the second. Many a run starts on a plateau, so it must have had a tenth of its time.
    pub fn has_stalled(&self, state: &RunState) -> bool {
        let is_judged = state.outcome.is_some() || state.live.as_ref().is_some_and(|it| it.progress.fraction >= 0.1);
        // What comes out right in the batches can lag far behind a net that has just found the answer.
        let held_out = self.log.snapshots.iter().rev().find_map(Snapshot::held_out).map(|(share, _)| share);
        let trained =
            state.outcome.as_ref().and_then(|it| it.metrics.get(&Metric::TrainAccuracy)).map(|it| it.number());
        is_judged && trained.or(held_out).is_none_or(|share| share < 50.0) && self.is_flat_and_wrong()
    }

    fn is_flat_and_wrong(&self) -> bool {
        let [.., last] = self.log.points else { return false };
        let mean = |quarter: f64, value: fn(&Point) -> Option<f32>| {
            let [from, to] = [quarter - 1.0, quarter]
                .map(|end| self.log.points.partition_point(|it| 4.0 * it.step <= end * last.step));
            let values: Option<Vec<_>> = self.log.points[from..to.max(from)].iter().map(value).collect();
            values.filter(|it| it.len() > 1).map(|it| f64::from(it.iter().sum::<f32>()) / it.len() as f64)
        };
        let [earlier, later] = [2.0, 4.0].map(|quarter| mean(quarter, |it| it.right.and(Some(it.cost))));
        !matches!(self.labels.dynamics, Dynamics::Merging | Dynamics::Shrinking)
            && mean(4.0, |point| point.right).is_some_and(|right| right < 0.5)
            && earlier.zip(later).is_some_and(|(earlier, later)| later > (1.0 - FALL) * earlier)
    }

    fn steps(&self, count: f64) -> String {
        let unit = if count.ceil() == 1.0 { self.labels.step.to_owned() } else { self.labels.steps() };
        format!("{} {unit}", compact(count.ceil()))
    }

    /// While it trains.
    pub fn so_far(&self) -> String {
        let [.., last] = self.log.points else { return "is starting.".to_owned() };
        let size = thousands(last.size);
        let unit = self.labels.size;
        match self.labels.dynamics {
            Dynamics::Fitting | Dynamics::None => self.fitting(last),
            Dynamics::WorkingSet => {
                let right = (f64::from(last.right.unwrap_or(0.0)) * last.size as f64).round();
                let growth = match self.log.points.iter().rfind(|point| point.grew) {
                    Some(point) => format!("last grew at {} {}", self.labels.step, compact(point.step)),
                    None => "has not grown yet".to_owned(),
                };
                format!("is right on {right} of the {size} {unit} in its working set, which {growth}.")
            }
            Dynamics::Lengthening => {
                let right = percent(100.0 * f64::from(last.right.unwrap_or(0.0)));
                format!("draws its batches from the {size} shortest {unit}, and has lately got about {right} right.")
            }
            Dynamics::Shrinking => match self.log.points[0].size {
                first if first == last.size => {
                    format!("is learning the task with all its {size} {unit}.")
                }
                first => format!("began with {first} {unit}, and is now trying {size}."),
            },
            Dynamics::Merging => {
                let merged = thousands((self.log.points[0].high - last.cost).max(0.0) as u64);
                let open = thousands((last.cost as u64).saturating_sub(last.size));
                format!("has merged away {merged} states and kept {size}, with {open} still to decide.")
            }
        }
    }

    fn fitting(&self, last: &Point) -> String {
        let Some((fall, steps)) = self.fall() else {
            return format!("has had {}, too few to show a trend.", self.steps(last.step));
        };
        let (verdict, change) = match fall {
            FALL.. => ("is still improving", format!("fell by {:.0} %", 100.0 * fall)),
            _ if fall <= -FALL => ("is getting worse", format!("rose by {:.0} %", -100.0 * fall)),
            _ => ("has levelled off", "hardly changed".to_owned()),
        };
        let trend = format!("its {} {change} in the last {steps}", self.labels.cost);
        let best = |end: f64| {
            let early = self.log.snapshots.iter().filter(|snapshot| snapshot.progress.step <= end);
            early.filter_map(Snapshot::held_out).map(|(share, _)| share).reduce(f64::max)
        };
        let latest = self.log.snapshots.iter().rev().find_map(|it| Some((it.held_out()?, it.progress.step)));
        let Some(((share, sample), step)) = latest else { return format!("{verdict}: {trend}.") };
        let right = percent(share);
        match best(step).filter(|best| fall > 0.0 && share <= best - GAP) {
            Some(best) => {
                format!("may be over-fitting: {trend}, but its {sample} is down from {} to {right}.", percent(best))
            }
            None if fall >= FALL && best(step / 2.0).is_some_and(|earlier| share <= earlier + LUCK) => {
                format!("has stopped gaining on the {sample}, at {right}, though {trend}.")
            }
            None => format!("{verdict}, at {right} of the {sample}: {trend}."),
        }
    }

    /// The share by which the mean cost of the last quarter of the log is below that of the quarter before,
    /// and how long those two took.
    fn fall(&self) -> Option<(f64, String)> {
        // A learner's earlier stages, in which nothing is right or wrong yet, have costs of another sort.
        let stage = self.log.points.chunk_by(|a, b| a.right.is_some() == b.right.is_some()).next_back()?;
        let quarter = Some(stage.len() / 4).filter(|&quarter| quarter > 0)?;
        let (before, after) = stage[stage.len() - 2 * quarter..].split_at(quarter);
        let total = |points: &[Point]| points.iter().map(|point| f64::from(point.cost)).sum::<f64>();
        let fall = (total(before) - total(after)) / total(before).max(f64::MIN_POSITIVE);
        Some((fall, self.steps(after[quarter - 1].step - before[0].step)))
    }

    fn ended(&self, metrics: &Metrics, breakdown: Option<&Breakdown>) -> String {
        let metric = |name| metrics.get(&name).map(|metric| metric.number());
        let Some(test) = metric(Metric::SentenceAccuracy) else { return "has trained, with no test pairs.".to_owned() };
        let train = metric(Metric::TrainAccuracy).filter(|_| self.labels.dynamics != Dynamics::None);
        let rejected = metric(Metric::Rejected).unwrap_or(0.0);
        let right = percent(test);
        if self.labels.has_failed(metrics) {
            let steps = self.steps(self.log.points.last().map_or(0.0, |point| point.step));
            return match train {
                Some(100.0) => format!(
                    "is right on {right} of the test inputs and on all the training ones, but in {steps} it did not \
                    meet its stricter test of convergence."
                ),
                _ => format!("did not converge in {steps}, and is right on {right} of the test inputs."),
            };
        }
        if test == 100.0 {
            return self.perfect(metrics, breakdown);
        }
        if rejected >= GAP && rejected >= (100.0 - test) / 2.0 {
            let rejected = percent(rejected);
            return format!(
                "rejects {rejected} of the test inputs, writing nothing for them, and is right on {right}."
            );
        }
        if let Some(Breakdown { longest_trained, unit, within, beyond, .. }) = breakdown
            && let Some(longer) = accuracy(*beyond)
            && let Some(shorter) = accuracy(*within).or(train)
            && shorter >= LEARNED / 2.0
            && longer <= shorter - 2.0 * GAP
        {
            let which = if accuracy(*within).is_some() { "test" } else { "training" };
            return format!(
                "fails with length: it is right on {} of the {which} inputs of up to {}, but on {} of those longer \
                than any it trained on.",
                percent(shorter),
                counted(*longest_trained, unit),
                percent(longer)
            );
        }
        match train {
            Some(train) if train < LEARNED && train - test < 2.0 * GAP => {
                let cause = match (breakdown.and_then(|it| it.warning.as_ref()), self.fall()) {
                    (Some(warning), _) => format!(" Note that {warning}."),
                    (_, Some((fall, _))) if fall >= FALL && self.labels.dynamics == Dynamics::Fitting => {
                        " Its cost was still falling.".to_owned()
                    }
                    _ => String::new(),
                };
                format!(
                    "is right on only {} of its own training inputs, and {right} of the test.{cause}",
                    percent(train)
                )
            }
            Some(train) if train - test >= GAP => format!(
                "is over-fitted: it is right on {} of the inputs that it trained on, but on {right} of the test inputs.",
                percent(train)
            ),
            Some(train) => {
                format!("is right on {right} of the test inputs, and {} of those that it trained on.", percent(train))
            }
            None => format!("is right on {right} of the test inputs."),
        }
    }

    fn perfect(&self, metrics: &Metrics, breakdown: Option<&Breakdown>) -> String {
        let longer = breakdown.map_or(0, |breakdown| breakdown.beyond.sentences);
        let mut sentence = "is right on every test input".to_owned();
        if longer > 0 {
            sentence += &format!(", including {} longer than any it trained on", thousands(longer));
        }
        let flag = |metric| metrics.get(&metric).map(|flag| flag.number() > 0.0);
        sentence += match flag(Metric::Equivalent) {
            Some(true) if flag(Metric::Proved) == Some(true) => ". It is proved right at every length.",
            Some(true) if flag(Metric::Refuted) == Some(true) => {
                ". Its machine is the task's, but the net leaves it on some input."
            }
            Some(true) => ". Its machine is equivalent to the task's.",
            Some(false) => ". Yet no machine equivalent to the task's was found in it.",
            None => ".",
        };
        sentence
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::MetricValue;
    use crate::learn::{Progress, kind};

    fn points(costs: impl IntoIterator<Item = f32>) -> Vec<Point> {
        let point = |(cost, step): (f32, u32)| Point {
            step: step.into(),
            cpu: 0.0,
            cost,
            low: cost,
            high: cost,
            size: 40,
            right: Some(0.5),
            grew: false,
        };
        costs.into_iter().zip(1..).map(point).collect()
    }

    fn finding<'a>(name: &str, points: &'a [Point]) -> Finding<'a> {
        Finding {
            labels: (kind(name).unwrap().resolve)(Default::default()).unwrap().labels(),
            log: Excerpt { points, snapshots: &[] },
        }
    }

    #[test]
    fn the_figures_choose_the_diagnosis() {
        let score = |right| Score { sentences: 100, right, ..Score::default() };
        let flat = points([1.0; 8]);
        for ([train, test, rejected], [within, beyond], said) in [
            ([100.0, 55.0, 0.0], [99, 11], "fails with length: it is right on 99 % of the test inputs of up to 9"),
            ([100.0, 55.0, 0.0], [56, 54], "is over-fitted"),
            ([100.0, 55.0, 40.0], [56, 54], "rejects 40 %"),
            ([30.0, 28.0, 0.0], [29, 27], "is right on only 30 % of its own training inputs"),
            ([100.0, 99.99, 0.0], [100, 99], "is right on 99.9 % of the test inputs"),
            ([100.0, 100.0, 0.0], [100, 100], "is right on every test input, including 100 longer"),
        ] {
            let names = [Metric::TrainAccuracy, Metric::SentenceAccuracy, Metric::UnseenAccuracy, Metric::Rejected];
            let metrics = names.into_iter().zip([train, test, test, rejected].map(MetricValue::Real)).collect();
            let breakdown = Breakdown {
                longest_trained: 9,
                unit: "symbol",
                within: score(within),
                beyond: score(beyond),
                warning: None,
            };
            let sentence = finding("srn", &flat).ended(&metrics, Some(&breakdown));
            assert!(sentence.starts_with(said), "{sentence}");
        }
    }

    #[test]
    fn a_run_that_is_right_without_converging_is_said_to_be_both() {
        let figures = [(Metric::TrainAccuracy, 100.0), (Metric::SentenceAccuracy, 100.0)];
        let mut metrics: Metrics = figures.map(|(name, value)| (name, MetricValue::Real(value))).into();
        metrics.insert(Metric::Converged, MetricValue::Flag(false));
        let sentence = finding("dtrnn", &points([1.0; 8])).ended(&metrics, None);
        assert!(sentence.starts_with("is right on 100 %") && sentence.contains("in 8 epochs it did not"), "{sentence}");
    }

    #[test]
    fn a_falling_cost_is_no_improvement_if_the_held_out_pairs_gain_nothing() {
        let falling = points([9.0, 8.0, 7.0, 6.0, 4.0, 4.0, 3.0, 3.0]);
        let said = |shares: [f32; 2]| {
            let snapshot = |(step, share)| Snapshot {
                progress: Progress { step, ..Progress::default() },
                cpu: 0.0,
                said: Vec::new(),
                dev_accuracy: None,
                test_accuracy: Some(share),
                ignore: None,
            };
            let snapshots = [(4.0, shares[0]), (8.0, shares[1])].map(snapshot);
            Finding { log: Excerpt { points: &falling, snapshots: &snapshots }, ..finding("srn", &[]) }.so_far()
        };
        assert!(said([40.0, 65.0]).starts_with("is still improving, at 65 % of the test sample"));
        assert!(said([64.0, 65.0]).starts_with("has stopped gaining on the test sample, at 65 %"));
        assert!(said([80.0, 65.0]).starts_with("may be over-fitting"));
    }

    #[test]
    fn a_run_has_stalled_only_if_it_is_both_flat_and_wrong() {
        let has_stalled = |costs: [f32; 8], right| {
            let points: Vec<_> = points(costs).into_iter().map(|point| Point { right: Some(right), ..point }).collect();
            finding("dtrnn", &points).is_flat_and_wrong()
        };
        let [flat, falling] = [[9.0, 8.0, 7.0, 7.0, 7.0, 7.0, 6.9, 6.9], [9.0, 8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0]];
        assert_eq!([has_stalled(flat, 0.1), has_stalled(flat, 0.9), has_stalled(falling, 0.1)], [true, false, false]);
    }

    #[test]
    fn the_trend_is_that_of_the_latest_costs() {
        let said = |costs: [f32; 8]| finding("srn", &points(costs)).so_far();
        assert!(said([9.0, 8.0, 7.0, 6.0, 4.0, 4.0, 3.0, 3.0]).contains("fell by 25 % in the last 3 epochs"));
        assert!(said([9.0, 8.0, 7.0, 6.0, 3.0, 3.0, 3.0, 3.0]).starts_with("has levelled off"));
        assert!(said([9.0, 8.0, 7.0, 6.0, 3.0, 3.0, 6.0, 6.0]).starts_with("is getting worse"));
    }
}
