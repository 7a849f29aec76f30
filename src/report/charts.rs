//! The charts that are made of results, logs and state spaces.

use std::collections::BTreeSet;

use serde_json::Value;

use super::chart::{Axis, Chart, Form, Mark, Series};
use super::projection::Projection;
use super::summary::varied_keys;
use super::{Cell, ReportError, Spread, breakdown};
use crate::eval::{Measure, Metric};
use crate::learn::view::StateSpace;
use crate::learn::{Dynamics, Labels};
use crate::scenario::{Run, short_key, value_label};
use crate::store::{Point, Snapshot, Store};
use crate::task::Datasets;

/// The points that an axis of percentages spans at least.
const LEAST_POINTS: f64 = 20.0;

/// The metrics that are worth a curve.
const CHARTED: [Metric; 7] = [
    Metric::SentenceAccuracy,
    Metric::UnseenAccuracy,
    Metric::PairAccuracy,
    Metric::WordAccuracy,
    Metric::Converged,
    Metric::Equivalent,
    Metric::CpuSeconds,
];

/// The cells of one task.
pub struct Sweep<'a> {
    cells: Vec<&'a Cell>,
    /// Every model of the scenario, so that each keeps its hue from task to task.
    models: Vec<&'a str>,
}

fn place_of<T: PartialEq>(known: &mut Vec<T>, item: T) -> usize {
    known.iter().position(|other| *other == item).unwrap_or_else(|| {
        known.push(item);
        known.len() - 1
    })
}

/// A model with the varied keys other than `key`.
fn series_name(run: &Run, key: Option<&str>) -> String {
    let others = run.keys().filter(|(other, _)| Some(other.as_str()) != key);
    let others = others.map(|(other, value)| format!(", {}={}", short_key(other), value_label(value)));
    run.model_name.clone() + &others.collect::<String>()
}

/// One standard deviation each way, but not past what any run gave.
fn mean_mark(x: f64, spread: &Spread) -> Mark {
    let sd = spread.sd.unwrap_or(0.0);
    Mark { x, y: spread.mean, low: (spread.mean - sd).max(spread.min), high: (spread.mean + sd).min(spread.max) }
}

/// Each run of a mean. They stand side by side over `width`, so that equal ones can be counted.
fn seed_marks(x: f64, width: f64, values: &[f64]) -> Vec<Mark> {
    let offset = |place: usize| width * (place as f64 / (values.len() - 1) as f64 - 0.5);
    let marks = values.iter().enumerate().map(|(place, &y)| Mark::at(x + offset(place), y));
    if values.len() > 1 { marks.collect() } else { Vec::new() }
}

/// A run whose labels have no test of convergence has not failed one, whatever flag it stored.
fn charted(cell: &Cell, metric: Metric) -> Option<(&Spread, &[f64])> {
    if metric == Metric::Converged && cell.first().labels().convergence.is_none() {
        return None;
    }
    Some((cell.metrics.get(&metric)?, cell.values.get(&metric)?))
}

impl<'a> Sweep<'a> {
    pub fn new(all: &'a [Cell], task: &str) -> Self {
        let mut models = Vec::new();
        for cell in all {
            place_of(&mut models, cell.first().model_name.as_str());
        }
        Self { cells: all.iter().filter(|cell| cell.first().task_name == task).collect(), models }
    }

    pub fn keys(&self) -> Vec<&'a str> {
        varied_keys(self.cells.iter().copied())
    }

    /// Those that some cell has.
    pub fn metrics(&self) -> Vec<Metric> {
        CHARTED
            .into_iter()
            .filter(|&metric| self.cells.iter().any(|cell| cell.needs(metric) && charted(cell, metric).is_some()))
            .collect()
    }

    /// A metric against a varied key or, with none, the models side by side.
    pub fn chart(&self, key: Option<&str>, metric: Metric) -> Chart {
        let value = |cell: &Cell| match key {
            Some(key) => cell.first().key(key).cloned(),
            None => Some(Value::from(series_name(cell.first(), None))),
        };
        let cells: Vec<_> = self.cells.iter().filter_map(|&cell| Some((cell, value(cell)?))).collect();
        let is_numeric = cells.iter().all(|(_, value)| value.is_number());
        let mut ticks = Vec::new();
        let mut series = Vec::<Series>::new();
        let mut beside = Vec::new();
        let mut categories = Vec::new();
        for (cell, value) in &cells {
            let x = value.as_f64().filter(|_| is_numeric).unwrap_or_else(|| place_of(&mut categories, value) as f64);
            place_of(&mut ticks, (x, value_label(value)));
            let name = series_name(cell.first(), key);
            let place = series.iter().position(|known| known.name == name).unwrap_or_else(|| {
                let own = self.models.iter().position(|model| *model == name);
                let form = if is_numeric { Form::Curve } else { Form::Means };
                series.push(Series { hue: own.unwrap_or(series.len()), name, form, marks: Vec::new() });
                series.len() - 1
            });
            let (spread, values) = charted(cell, metric).unzip();
            series[place].marks.extend(spread.map(|spread| mean_mark(x, spread)));
            let figures = cell.published.iter().filter_map(|published| published.metrics.get(&metric));
            let marks: Vec<_> = figures.map(|&y| Mark::at(x, y)).collect();
            let hue = series[place].hue;
            beside.push(Series { name: String::new(), hue, form: Form::Published, marks });
            let marks = seed_marks(x, if is_numeric { 0.0 } else { 0.6 }, values.unwrap_or_default());
            beside.push(Series { name: String::new(), hue, form: Form::Seeds, marks });
        }
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        for series in &mut series {
            series.marks.sort_by(|a, b| a.x.total_cmp(&b.x));
            // The axis already names the models.
            if key.is_none() {
                series.name.clear();
            }
        }
        series.extend(beside.into_iter().filter(|series| !series.marks.is_empty()));
        let is_wide = ticks.first().zip(ticks.last()).is_some_and(|(low, high)| low.0 > 0.0 && high.0 >= 10.0 * low.0);
        let x_title = match key {
            Some("task.train.size") => "training pairs",
            key => key.map_or("model", short_key),
        };
        let is_share = metric.is_share();
        let counts_seen = Measure::of_metric(metric).is_some() || metric == Metric::PairAccuracy;
        let has_seen = counts_seen && self.cells.iter().any(|cell| cell.needs(Metric::Overlap));
        Chart {
            title: self.cells.first().map(|cell| cell.first().task_name.clone()).unwrap_or_default(),
            x: Axis { title: x_title.to_owned(), is_log: is_wide, ticks, ..Axis::default() },
            y: Axis {
                title: caption(metric, has_seen),
                is_log: !is_share,
                ceiling: is_share.then_some(100.0),
                least_length: if is_share { LEAST_POINTS } else { 0.0 },
                ..Axis::default()
            },
            series,
        }
    }
}

/// Sentence accuracy against the input's length, of the cells that have this [`Run::task_label`], with the
/// training lengths shaded. It reads every run's predictions, so the lab makes it off the screen's thread.
pub fn by_length(all: &[Cell], task: &str, store: &Store, datasets: &Datasets) -> Result<Chart, ReportError> {
    let mut models = Vec::new();
    let mut series = Vec::new();
    let mut trained = BTreeSet::new();
    for cell in all {
        let name = cell.first().model_label();
        let hue = place_of(&mut models, name.clone());
        if cell.first().task_label() != task {
            continue;
        }
        let mut marks = Vec::new();
        for (length, scores) in breakdown::by_length(cell, store, datasets)? {
            marks.extend(breakdown::spread(&scores, Measure::SENTENCES).map(|it| mean_mark(length as f64, &it)));
        }
        series.extend((!marks.is_empty()).then_some(Series { name, hue, form: Form::Curve, marks }));
        for run in &cell.done {
            let training = &datasets.get(&run.task, run.draw)?.training;
            let letters = |input| training.alphabets.source.split_features(input).1.len();
            trained.extend(training.pairs.sources().iter().map(letters));
        }
    }
    let mut x = Axis { title: "input length".to_owned(), ..Axis::default() };
    if let Some((&shortest, &longest)) = trained.first().zip(trained.last()) {
        x.shaded = Some(([shortest as f64 - 0.5, longest as f64 + 0.5], "training lengths"));
        // An axis this long has ticks at whole numbers only.
        x.spans = vec![shortest as f64, longest.max(shortest + 7) as f64];
    }
    let has_seen = all.iter().any(|cell| cell.first().task_label() == task && cell.needs(Metric::Overlap));
    let y = Axis { title: caption(Measure::SENTENCES.metric, has_seen), spans: vec![0.0, 100.0], ..Axis::default() };
    Ok(Chart { title: task.to_owned(), x, y, series })
}

fn caption(metric: Metric, has_seen: bool) -> String {
    metric.caption() + if has_seen { ", with seen inputs" } else { "" }
}

fn step_axis(labels: &Labels) -> Axis {
    Axis { title: labels.step.to_owned(), spans: vec![0.0], ..Axis::default() }
}

fn line(name: &str, hue: usize, points: &[Point], y: fn(&Point) -> Option<f64>) -> Series {
    let marks = points.iter().filter_map(|point| Some(Mark::at(point.step, y(point)?))).collect();
    Series { name: name.to_owned(), hue, form: Form::Line, marks }
}

/// The cost of some runs of one kind, each with its name and hue.
pub fn cost<'a>(title: &str, labels: &Labels, runs: impl IntoIterator<Item = (String, usize, &'a [Point])>) -> Chart {
    let mark = |it: &Point| Mark { x: it.step, y: it.cost.into(), low: it.low.into(), high: it.high.into() };
    let line = |(name, hue, points): (_, _, &[Point])| Series {
        name,
        hue,
        form: Form::Line,
        marks: points.iter().map(mark).collect(),
    };
    Chart {
        title: title.to_owned(),
        x: step_axis(labels),
        y: Axis { title: labels.cost.to_owned(), is_log: true, ..Axis::default() },
        series: runs.into_iter().map(line).collect(),
    }
}

/// What says most about how a run's training goes. Its labels choose that, and name it.
pub fn training(title: &str, labels: &Labels, points: &[Point], snapshots: &[Snapshot]) -> Chart {
    let axis = |title: &str, spans: &[f64]| Axis { title: title.to_owned(), spans: spans.into(), ..Axis::default() };
    let size = |name| line(name, 0, points, |point| Some(point.size as f64));
    let (y, mut series) = match labels.dynamics {
        Dynamics::Fitting => {
            let right = line(labels.right, 0, points, |point| Some(100.0 * f64::from(point.right?)));
            let mark = |it: &Snapshot| Some(Mark::at(it.progress.step, it.dev_accuracy?.into()));
            let marks = snapshots.iter().filter_map(mark).collect();
            let dev = Series { name: "dev".to_owned(), hue: 1, form: Form::Curve, marks };
            (axis("right (%)", &[0.0, 100.0]), vec![right, dev])
        }
        Dynamics::WorkingSet | Dynamics::Lengthening => {
            let right = line("right", 2, points, |point| Some(f64::from(point.right?) * point.size as f64));
            let grew = line("grew", 1, points, |point| point.grew.then_some(point.size as f64));
            (axis(labels.size, &[0.0]), vec![right, size(labels.size), Series { form: Form::Events, ..grew }])
        }
        Dynamics::Shrinking => (axis(labels.size, &[0.0]), vec![size(labels.size)]),
        Dynamics::Merging => {
            let left = line("left", 1, points, |point| Some(point.cost.into()));
            (Axis { is_log: true, ..axis(Metric::States.title(), &[10.0]) }, vec![left, size("kept")])
        }
        Dynamics::None => Default::default(),
    };
    series.retain(|series| !series.marks.is_empty());
    Chart { title: title.to_owned(), x: step_axis(labels), y, series }
}

/// A net's states on a plane, one series for each class.
pub fn state_space(title: &str, space: &StateSpace, projection: &Projection) -> Chart {
    let class = |(hue, name): (usize, &String)| Series { name: name.clone(), hue, form: Form::Scatter, marks: vec![] };
    let mut series: Vec<_> = space.classes.iter().enumerate().map(class).collect();
    for point in &space.points {
        series[point.class].marks.push(projection.mark(&point.units));
    }
    series.retain(|series| !series.marks.is_empty());
    let [x, y] = projection.axes();
    let title = format!("{title}, strings of length {} to {}", space.lengths[0], space.lengths[1]);
    Chart { title, x, y, series }
}
