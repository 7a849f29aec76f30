//! The charts that are made of logs. The lab and `plot` both take them from here, and so draw the same picture.

use std::sync::Arc;

use indexmap::IndexSet;

use super::chart::{Axis, Chart, Form, Mark, Series, free_shape};
use super::statistics::quantile;
use crate::eval::Metric;
use crate::learn::{Dynamics, Labels};
use crate::scenario::{Run, draw_label};
use crate::store::{History, Point, Snapshot, Status, Watch};

/// The most runs behind one median. More would hardly move it, and each has a log to be read.
pub const MOST_RUNS: usize = 50;
/// A median is taken at about this many places across a chart.
const PLACES: usize = 240;

/// A log up to some moment.
#[derive(Clone, Copy)]
pub struct Excerpt<'a> {
    pub points: &'a [Point],
    pub snapshots: &'a [Snapshot],
}

impl<'a> From<&'a History> for Excerpt<'a> {
    fn from(history: &'a History) -> Self {
        Self { points: &history.points, snapshots: &history.snapshots }
    }
}

/// Of some runs that differ only by seed or fold, those whose logs stand for them all: the ones that are done or,
/// until one is, the first that has begun. A median over unfinished runs would change its members along the way.
pub fn drawn(runs: &[Arc<Run>], watch: &Watch) -> Vec<Arc<Run>> {
    let done = runs.iter().filter(|run| watch.state(run).status == Status::Done).take(MOST_RUNS);
    let done: Vec<_> = done.cloned().collect();
    let begun = || runs.iter().find(|run| watch.state(run).live.is_some()).or(runs.first());
    if done.is_empty() { Vec::from_iter(begun().cloned()) } else { done }
}

/// The logs that make one line.
pub struct Strand<'a> {
    first: &'a Run,
    pub logs: Vec<Excerpt<'a>>,
}

impl<'a> Strand<'a> {
    /// `runs` are [`drawn`] ones, of which there must be one.
    pub fn new(runs: &'a [Arc<Run>], logs: Vec<Excerpt<'a>>) -> Self {
        Self { first: &runs[0], logs }
    }

    fn title(&self) -> String {
        self.first.group() + &self.draw()
    }

    fn draw(&self) -> String {
        if self.logs.len() > 1 { String::new() } else { draw_label(self.first.draw) }
    }
}

/// How a chart is looked at.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// Whether CPU time runs across it, in place of steps.
    pub by_cpu: bool,
    /// The stretch that is shown, if that is not all.
    pub window: Option<[f64; 2]>,
    /// A place at which values will be read, so that medians must be taken there too.
    pub cursor: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// What grows or shrinks: the working set, the states, the units.
    Size,
    /// On held-out pairs.
    Accuracy,
    Cost,
}

impl Curve {
    pub const ALL: [Self; 3] = [Self::Size, Self::Accuracy, Self::Cost];

    /// `None` if such a learner has no such curve.
    pub fn title(self, labels: &Labels) -> Option<&'static str> {
        match (self, labels.dynamics) {
            (_, Dynamics::None) | (Self::Size, Dynamics::Fitting) | (Self::Cost, Dynamics::Merging) => None,
            (Self::Size, Dynamics::WorkingSet | Dynamics::Lengthening) => Some("Working set"),
            (Self::Size, Dynamics::Shrinking) => Some("Pruning"),
            (Self::Size, Dynamics::Merging) => Some("States"),
            (Self::Accuracy, _) => Some("Accuracy"),
            (Self::Cost, _) => Some("Cost"),
        }
    }

    /// Curves share a chart only if they have the same name for what they measure.
    pub fn measure(self, labels: &Labels) -> Option<&'static str> {
        self.title(labels).map(|_| match (self, labels.dynamics) {
            (Self::Size, Dynamics::Merging) => Metric::States.title(),
            (Self::Size, _) => labels.size,
            (Self::Accuracy, _) => "right (%)",
            (Self::Cost, _) => labels.cost,
        })
    }

    /// Those of the strands that measure what the first does.
    pub fn comparable<'s, 'a>(self, strands: &'s [Strand<'a>]) -> Vec<&'s Strand<'a>> {
        let measure = |strand: &Strand<'_>| self.measure(&strand.first.labels());
        let wanted = strands.first().and_then(measure);
        strands.iter().filter(|strand| wanted.is_some() && measure(strand) == wanted).collect()
    }

    /// One run's line.
    fn marks(self, labels: &Labels, log: Excerpt<'_>, view: Viewpoint) -> Vec<Mark> {
        match (self, labels.dynamics) {
            (Self::Size, Dynamics::Merging) => view.marks(log, |point| Some(point.cost.into())),
            (Self::Size, _) => view.marks(log, |point| Some(point.size as f64)),
            (Self::Accuracy, _) => {
                let mark = |it: &Snapshot| Some(Mark::at(view.x(it.progress.step, it.cpu), it.held_out()?.0));
                log.snapshots.iter().filter_map(mark).collect()
            }
            (Self::Cost, _) => {
                let spread = |(mark, it): (Mark, &Point)| Mark { low: it.low.into(), high: it.high.into(), ..mark };
                view.marks(log, |point| Some(point.cost.into())).into_iter().zip(log.points).map(spread).collect()
            }
        }
    }

    /// What goes beside the line of a row that has the chart to itself. It is grey, since hues are the models'.
    fn details(self, labels: &Labels, log: Excerpt<'_>, view: Viewpoint) -> Vec<(&'static str, Form, Vec<Mark>)> {
        let right = |whole: fn(&Point) -> f64| view.marks(log, |point| Some(f64::from(point.right?) * whole(point)));
        match (self, labels.dynamics) {
            (Self::Size, Dynamics::WorkingSet | Dynamics::Lengthening) => vec![
                ("right", Form::Line, right(|point| point.size as f64)),
                ("grew", Form::Events, view.marks(log, |point| point.grew.then_some(point.size as f64))),
            ],
            (Self::Size, Dynamics::Merging) => {
                vec![("kept", Form::Line, view.marks(log, |point| Some(point.size as f64)))]
            }
            (Self::Accuracy, Dynamics::Fitting) => vec![(labels.right, Form::Line, right(|_| 100.0))],
            _ => Vec::new(),
        }
    }

    /// What a legend calls a strand's line when there is no other.
    fn name(self, strand: &Strand<'_>) -> &'static str {
        let labels = strand.first.labels();
        let snapshots = || strand.logs.iter().flat_map(|log| log.snapshots);
        match (self, labels.dynamics) {
            (Self::Size, Dynamics::Merging) => "left",
            (Self::Accuracy, _) if snapshots().any(|it| it.is_outdated(strand.first)) => "sample under an old ignore",
            (Self::Accuracy, _) => snapshots().find_map(Snapshot::held_out).map_or("", |(_, name)| name),
            _ => self.measure(&labels).unwrap_or_default(),
        }
    }

    /// A line for each strand that is [comparable](Self::comparable) with the first.
    pub fn chart(self, strands: &[Strand<'_>], view: Viewpoint) -> Chart {
        let strands = self.comparable(strands);
        let Some(&lead) = strands.first() else { return Chart::default() };
        let labels = lead.first.labels();
        let is_one_task = strands.iter().all(|strand| strand.first.task_name == lead.first.task_name);
        let mut series = Vec::new();
        for strand in &strands {
            let (run, own) = (strand.first, strand.first.labels());
            let mut lines: Vec<_> = strand.logs.iter().map(|&log| self.marks(&own, log, view)).collect();
            lines.retain(|line| !line.is_empty());
            let mut name = match strands.len() {
                1 => self.name(strand).to_owned(),
                _ if is_one_task => run.label_in_task() + &strand.draw(),
                _ => strand.title(),
            };
            let (form, marks) = if strand.logs.len() > 1 {
                name += &format!(", median of {}", lines.len());
                (Form::Median, median(&lines, view))
            } else {
                (Form::Line, lines.pop().unwrap_or_default())
            };
            series.push(Series { shape: free_shape(run.hue, &series), ..Series::new(name, run.hue, form, marks) });
        }
        if strands.len() == 1 {
            let details: Vec<_> = lead.logs.iter().map(|&log| self.details(&labels, log, view)).collect();
            for (place, (name, form, own)) in details[0].iter().enumerate() {
                let lines: Vec<_> = details.iter().map(|it| it[place].2.clone()).filter(|it| !it.is_empty()).collect();
                let marks = match (details.len(), form) {
                    (1, _) => own.clone(),
                    (_, Form::Events) => continue,
                    // A second band would hide the first.
                    _ => median(&lines, view).into_iter().map(|mark| Mark::at(mark.x, mark.y)).collect(),
                };
                let shape = free_shape(lead.first.hue, &series);
                series.push(Series { name: (*name).to_owned(), hue: None, shape, form: *form, marks });
            }
        } else if let [first, second] = &mut series[..] {
            // A variant that is the same model as its original would be lost in it.
            second.hue = second.hue.filter(|_| second.hue != first.hue);
        }
        series.iter_mut().for_each(|series| view.clip(series));
        series.retain(|series| !series.marks.is_empty());

        let either = |names: IndexSet<&str>| Vec::from_iter(names).join(" or ");
        let steps = either(strands.iter().map(|strand| strand.first.labels().step).collect());
        let x_title = if view.by_cpu { "CPU seconds".to_owned() } else { steps };
        let x = Axis { title: x_title, spans: vec![0.0], ends: view.window, ..Axis::default() };
        let mut y = Axis { title: self.measure(&labels).unwrap_or_default().to_owned(), ..Axis::default() };
        match (self, labels.dynamics) {
            (Self::Size, Dynamics::Merging) => (y.is_log, y.spans) = (true, vec![10.0]),
            (Self::Size, _) => y.spans = vec![0.0],
            (Self::Accuracy, _) => y.spans = vec![0.0, 100.0],
            (Self::Cost, _) => y.is_log = true,
        }
        if self == Self::Accuracy && strands.len() > 1 {
            let samples = strands.iter().map(|strand| self.name(strand)).filter(|name| !name.is_empty());
            y.title = format!("right on the {} (%)", either(samples.collect()));
        }
        let title = match strands.len() {
            1 => lead.title(),
            _ => Vec::from_iter(strands.iter().map(|it| &*it.first.task_name).collect::<IndexSet<_>>()).join(", "),
        };
        Chart { title, x, y, series }
    }
}

impl Viewpoint {
    fn x(self, step: f64, cpu: f32) -> f64 {
        if self.by_cpu { cpu.into() } else { step }
    }

    fn marks(self, log: Excerpt<'_>, y: impl Fn(&Point) -> Option<f64>) -> Vec<Mark> {
        log.points.iter().filter_map(|point| Some(Mark::at(self.x(point.step, point.cpu), y(point)?))).collect()
    }

    /// A line that crosses an edge of the window has its latest value there.
    fn clip(self, series: &mut Series) {
        let Some([from, to]) = self.window else { return };
        let goes_on = |x: f64| series.is_line() && series.marks.last().is_some_and(|last| last.x > x);
        let at_edge = |x: f64| latest(&series.marks, x).filter(|_| goes_on(x)).map(|mark| Mark { x, ..mark });
        let inside = series.marks.iter().copied().filter(|mark| (from..=to).contains(&mark.x));
        series.marks = at_edge(from).into_iter().chain(inside).chain(at_edge(to)).collect();
    }
}

/// The last of a line's marks that is not past `x`.
pub fn latest(marks: &[Mark], x: f64) -> Option<Mark> {
    marks[..marks.partition_point(|mark| mark.x <= x)].last().copied()
}

/// The median of some lines, with the middle half of them as its band. A run that has ended counts with its last
/// value, so the slow ones do not take over.
fn median(lines: &[Vec<Mark>], view: Viewpoint) -> Vec<Mark> {
    let Some(start) = lines.iter().map(|line| line[0].x).reduce(f64::max) else { return Vec::new() };
    let end = lines.iter().map(|line| line[line.len() - 1].x).fold(start, f64::max);
    let [from, to] = view.window.unwrap_or([0.0, end]);
    // Whole places, where there are enough of them, since nothing happens at half an epoch.
    let gap = (to - from) / PLACES as f64;
    let round = |x: f64| if gap >= 1.0 { x.round() } else { x };
    let grid = (0..=PLACES).map(|place| round(from + gap * place as f64));
    let mut places: Vec<_> = grid.chain(view.cursor).chain([start, end]).filter(|&x| start <= x && x <= end).collect();
    places.sort_by(f64::total_cmp);
    places.dedup();
    let mark = |x: f64| {
        let mut values: Vec<_> = lines.iter().filter_map(|line| latest(line, x)).map(|mark| mark.y).collect();
        let [low, y, high] = [0.25, 0.5, 0.75].map(|share| quantile(&mut values, share));
        Mark { x, y, low, high }
    };
    places.into_iter().map(mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(ys: &[f64]) -> Vec<Mark> {
        ys.iter().zip(1..).map(|(&y, x)| Mark::at(f64::from(x) * 1e3, y)).collect()
    }

    #[test]
    fn a_run_that_has_ended_counts_with_its_last_value() {
        let straggler = [9.0; 100];
        let lines = [&[8.0, 1.0][..], &[7.0, 4.0, 2.0], &[6.0, 5.0, 4.0, 3.0], &straggler].map(line);
        let marks = median(&lines, Viewpoint { cursor: Some(2_001.0), ..Viewpoint::default() });
        // numpy.quantile([1, 4, 5, 9], [0.25, 0.5, 0.75]), and the same of [1, 2, 3, 9].
        assert_eq!(latest(&marks, 2_001.0), Some(Mark { x: 2_001.0, y: 4.5, low: 3.25, high: 6.0 }));
        assert_eq!(marks.last(), Some(&Mark { x: 100_000.0, y: 2.5, low: 1.75, high: 4.5 }));
        assert_eq!(marks[0].x, 1_000.0);
    }

    #[test]
    fn a_window_between_two_points_still_has_a_line() {
        let mut series = Series::new("", 0, Form::Line, line(&[5.0, 3.0]));
        Viewpoint { window: Some([1_200.0, 1_300.0]), ..Viewpoint::default() }.clip(&mut series);
        assert_eq!(series.marks, [Mark::at(1_200.0, 5.0), Mark::at(1_300.0, 5.0)]);
    }
}
