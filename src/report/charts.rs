//! The charts that are made of results and of state spaces.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::Value;
use strum::VariantArray;

use super::chart::{Axis, Chart, Form, Mark, Series, free_shape};
use super::projection::Projection;
use super::summary::varied_keys;
use super::{Cell, ReportError, Spread, breakdown};
use crate::eval::{Measure, Metric, Unit};
use crate::learn::view::StateSpace;
use crate::scenario::{Run, short_key, value_label};
use crate::store::Store;
use crate::task::Datasets;

/// The points that an axis of percentages spans at least.
const LEAST_POINTS: f64 = 20.0;

/// The metrics that are charted without being asked for.
const USUAL: [Metric; 7] = [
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
    task: &'a str,
    cells: Vec<&'a Cell>,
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

/// With no marks yet. It has its model's hue, and a shape that none of the `others` has.
fn series_of(cell: &Cell, name: String, form: Form, others: &[Series]) -> Series {
    let hue = cell.first().hue;
    Series { shape: free_shape(hue, others), ..Series::new(name, hue, form, Vec::new()) }
}

/// A task's name, with what its experiments are called and whether they have runs to go.
fn titled(task: &str, cells: &[&Cell]) -> String {
    let mut remarks: IndexSet<_> = cells.iter().filter_map(|cell| cell.title.as_deref()).collect();
    remarks.extend(cells.iter().any(|cell| cell.counts.unfinished() > 0).then_some("unfinished"));
    if remarks.is_empty() { task.to_owned() } else { format!("{task} ({})", Vec::from_iter(remarks).join(", ")) }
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
    pub fn new(all: &'a [Cell], task: &'a str) -> Self {
        Self { task, cells: all.iter().filter(|cell| cell.first().task_name == task).collect() }
    }

    pub fn keys(&self) -> Vec<&'a str> {
        varied_keys(self.cells.iter().copied())
    }

    /// All that some cell has: first those with a published figure, and then the other [usual](Self::is_usual) ones.
    pub fn metrics(&self) -> Vec<Metric> {
        let all: IndexSet<_> = USUAL.iter().chain(Metric::VARIANTS).copied().collect();
        let is_had = |&metric: &Metric| self.cells.iter().any(|it| it.needs(metric) && charted(it, metric).is_some());
        let mut metrics: Vec<_> = all.into_iter().filter(is_had).collect();
        metrics.sort_by_key(|&metric| (!self.is_published(metric), !self.is_usual(metric)));
        metrics
    }

    /// Whether it is one of a few that suit any study, or has a published figure to stand beside.
    pub fn is_usual(&self, metric: Metric) -> bool {
        USUAL.contains(&metric) || self.is_published(metric)
    }

    fn is_published(&self, metric: Metric) -> bool {
        self.cells.iter().flat_map(|cell| &cell.published).any(|published| published.metrics.contains_key(&metric))
    }

    /// What the file of a [chart](Self::chart) is called.
    pub fn name(&self, key: Option<&str>, metric: Metric) -> String {
        format!("{metric} {} {}", self.task, key.map_or("", short_key))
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
                let form = if is_numeric { Form::Curve } else { Form::Means };
                series.push(series_of(cell, name, form, &series));
                series.len() - 1
            });
            let (spread, values) = charted(cell, metric).unzip();
            series[place].marks.extend(spread.map(|spread| mean_mark(x, spread)));
            let figures = cell.published.iter().filter_map(|published| published.figure(metric));
            let Series { hue, shape, .. } = series[place];
            let aside = if cell.runs.len() > 1 { 0.28 } else { 0.1 };
            let mut add = |form, marks| beside.push(Series { name: String::new(), hue, shape, form, marks });
            // Where there is room, a published figure stands to the side, lest an equal one of ours hide it.
            add(Form::Published, figures.map(|y| Mark::at(if is_numeric { x } else { x + aside }, y)).collect());
            add(Form::Seeds, seed_marks(x, if is_numeric { 0.0 } else { 0.4 }, values.unwrap_or_default()));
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
        let is_partial = |cell: &&Cell| cell.first().labels().column_if_converged(metric).is_some();
        let among = if self.cells.iter().any(is_partial) { ", if converged" } else { "" };
        Chart {
            title: titled(self.task, &self.cells),
            x: Axis { title: x_title.to_owned(), is_log: is_wide, ticks, ..Axis::default() },
            y: Axis {
                title: caption(metric, has_seen) + among,
                is_log: metric.unit() == Unit::Seconds,
                spans: if is_share { Vec::new() } else { vec![0.0] },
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
    let cells: Vec<_> = all.iter().filter(|cell| cell.first().task_label() == task).collect();
    let mut series = Vec::new();
    let mut trained = BTreeSet::new();
    for cell in &cells {
        let mut marks = Vec::new();
        for (length, scores) in breakdown::by_length(cell, store, datasets)? {
            marks.extend(breakdown::spread(&scores, Measure::SENTENCES).map(|it| mean_mark(length as f64, &it)));
        }
        if !marks.is_empty() {
            series.push(Series { marks, ..series_of(cell, cell.first().model_label(), Form::Curve, &series) });
        }
        for run in &cell.done {
            let training = &datasets.get(&run.task, run.draw)?.training;
            trained.extend(
                training.pairs.sources().iter().map(|input| breakdown::length_class(&training.alphabets.source, input)),
            );
        }
    }
    let mut x = Axis { title: "input length".to_owned(), ..Axis::default() };
    if let Some((&shortest, &longest)) = trained.first().zip(trained.last()) {
        x.shaded = Some(([shortest as f64 - 0.5, longest as f64 + 0.5], "training lengths"));
        // An axis this long has ticks at whole numbers only.
        x.spans = vec![shortest as f64, longest.max(shortest + 7) as f64];
    }
    let has_seen = cells.iter().any(|cell| cell.needs(Metric::Overlap));
    let y = Axis { title: caption(Measure::SENTENCES.metric, has_seen), spans: vec![0.0, 100.0], ..Axis::default() };
    Ok(Chart { title: task.to_owned(), x, y, series })
}

fn caption(metric: Metric, has_seen: bool) -> String {
    metric.caption() + if has_seen { ", with seen inputs" } else { "" }
}

/// A net's states on one plane: on training lengths, and on longer strings. The charts have the same axes, and a
/// class has the same marker in both.
pub fn state_spaces(title: &str, spaces: &[StateSpace], projection: &Projection) -> Vec<Chart> {
    let classes: IndexSet<_> = spaces.iter().flat_map(|space| &space.classes).collect();
    let marks = || spaces.iter().flat_map(|space| &space.points).map(|point| projection.mark(&point.units));
    let [mut x, mut y] = projection.axes();
    let reach = |values: Vec<f64>| Spread::of(&values).map(|it| [it.min, it.max]).into_iter().flatten();
    let (xs, ys) = marks().map(|mark| (mark.x, mark.y)).unzip();
    x.spans.extend(reach(xs));
    y.spans.extend(reach(ys));
    let chart = |space: &StateSpace| {
        let class = |name| Series::new(name, classes.get_index_of(name).unwrap_or(0), Form::Scatter, Vec::new());
        let mut series: Vec<_> = space.classes.iter().map(class).collect();
        for point in &space.points {
            series[point.class].marks.push(projection.mark(&point.units));
        }
        let corners = space.boxes.iter().flat_map(|bounds| projection.corners(bounds)).collect();
        series.push(Series { hue: None, ..Series::new("", 0, Form::Boxes, corners) });
        series.retain(|series| !series.marks.is_empty());
        let title = format!("{title}, strings of length {} to {}", space.lengths[0], space.lengths[1]);
        Chart { title, x: x.clone(), y: y.clone(), series }
    };
    spaces.iter().map(chart).collect()
}
