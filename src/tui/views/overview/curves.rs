//! The panes that chart training as it goes, with their cursor and their zoom.

use std::sync::Arc;

use super::Overview;
use crate::learn::{Dynamics, Labels, Term};
use crate::report::Chart;
use crate::report::chart::{Form, SHAPES, Series};
use crate::report::curves::{self, Curve, Strand, Viewpoint, latest};
use crate::scenario::Run;
use crate::store::Status;
use crate::text::{rounded, thousands};
use crate::tui::cursor::Move;
use crate::tui::draw::{Canvas, Frame, Pointer, gauges};
use crate::tui::look::Look;
use crate::tui::run_list::RunList;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

/// The cursor crosses a chart in about this many moves.
const MOVES: f64 = 30.0;
/// The closest look shows this share of a run.
const CLOSEST: f64 = 1.0 / 4_096.0;

pub fn explain(curve: Curve, labels: &Labels) -> Explanation {
    const SEEDS: &[Term] = &[
        Term("median of 23", "Of the seeds that are done, up to 50. One that has ended counts with its last value."),
        Term("░ middle half", "A quarter of those seeds lie above this band, and a quarter below."),
        Term("2 of 3 rows", "The other selected or pinned rows measure something else, or there is no room."),
    ];
    let own = match curve {
        Curve::Size => explain_size(labels),
        Curve::Accuracy => Explanation::new(
            "How much the model gets wholly right of up to 100 inputs from outside its training set. If that falls while \
            the batches rise, it is learning its pairs by heart.",
            &[
                Term("dev sample", "The inputs are from the task's dev set."),
                Term("test sample", "The task has none, so they are test inputs. Training chooses nothing by them."),
            ],
        ),
        Curve::Cost => Explanation::new(
            "The cost is the error that training makes smaller. Only costs of one name share a chart. The line of a \
            single run passes through the highest and lowest of the costs that each dot stands for.",
            &[],
        ),
    };
    own.and("", labels.terms).and("", SEEDS)
}

fn explain_size(labels: &Labels) -> Explanation {
    let (about, terms): (_, &[Term]) = match labels.dynamics {
        Dynamics::WorkingSet => (
            "It trains on a few of the training strings, its working set. When it gets those right, some that it \
            gets wrong join them. It has learned the task when none is left to join.",
            &[
                Term("strings", "The size of the working set."),
                Term("right", "How many of those it translates correctly."),
                Term("▴ grew", "More strings joined here."),
            ],
        ),
        Dynamics::Lengthening => (
            "It trains on batches from its working set, which starts as the shortest strings and takes in longer \
            ones on a schedule. A drop is a fresh start.",
            &[
                Term("strings", "The size of the working set."),
                Term("right", "How many of those are right, as estimated from the latest batches."),
                Term("▴ grew", "Longer strings joined here."),
            ],
        ),
        Dynamics::Shrinking => (
            "Each time that the net has learned the task, its weakest units are removed and it trains again. The \
            smallest net that passed is kept.",
            &[],
        ),
        Dynamics::Merging => (
            "The chart has a log scale. Learning ends where its two lines meet.",
            &[
                Term("left", "The states that have not been merged away."),
                Term("kept", "Those of them that could not be merged, and so will be in the machine."),
            ],
        ),
        Dynamics::Fitting | Dynamics::None => ("", &[]),
    };
    Explanation::new(labels.about, &[]).and(about, terms)
}

fn why_no_curve(study: &Study, run: &Run) -> &'static str {
    match study.state(run).status {
        Status::Error => "It ended in an error.",
        Status::Done if run.labels().dynamics == Dynamics::None => "This model has no training to show.",
        Status::Done => "Its log has nothing to show here.",
        Status::Running => "Starting…",
        Status::Waiting | Status::Paused => "Not started.",
    }
}

/// For each line of the charts, the runs whose logs it is made of.
pub fn charted(study: &Study, run_list: &RunList) -> Vec<Vec<Arc<Run>>> {
    run_list.charted(study).into_iter().take(SHAPES).map(|runs| curves::drawn(runs, &study.watch)).collect()
}

/// Puts into the legend each line's value at the cursor or, without one, its latest. Where `room` is short, names
/// give way to values.
fn read_off(look: Look, chart: &mut Chart, curve: Curve, cursor: Option<f64>, room: usize) {
    let count = |series: &Series| series.name.rsplit_once(", median of ").map(|(_, count)| count.to_owned());
    let counts: Vec<_> = chart.series.iter().map(count).collect();
    let is_one_count = counts.len() > 1 && counts.iter().all(|count| *count == counts[0]);
    let figure = |value: f64| match curve {
        Curve::Size if (value - value.round()).abs() < 0.01 => thousands(value.round() as u64),
        Curve::Size => rounded(value, 1),
        Curve::Accuracy => rounded(value, 0) + " %",
        Curve::Cost => gauges::cost(value as f32),
    };
    for (place, series) in chart.series.iter_mut().enumerate().filter(|(_, series)| series.is_line()) {
        let has_ended = cursor.zip(series.marks.last()).is_some_and(|(x, last)| last.x < x);
        let value = match latest(&series.marks, cursor.unwrap_or(f64::MAX)) {
            None => continue,
            Some(mark) if has_ended => format!("last {}", figure(mark.y)),
            Some(mark) if series.form == Form::Median && cursor.is_some() => {
                format!("{}, {} to {}", figure(mark.y), figure(mark.low), figure(mark.high))
            }
            Some(mark) => figure(mark.y),
        };
        let rest = match &counts[place] {
            Some(count) if cursor.is_none() && !is_one_count => format!(", median of {count}"),
            Some(count) if cursor.is_none() && place + 1 == counts.len() => format!(", medians of {count}"),
            _ => String::new(),
        };
        let name = series.name.rsplit_once(", median of ").map_or(&*series.name, |(name, _)| name);
        let name = look.abbreviate(name, room.saturating_sub(value.split(", ").next().map_or(0, str::len) + 4));
        series.name = format!("{name} {value}{rest}");
    }
}

impl Overview {
    fn strands<'a>(&'a self, run_list: &'a RunList, charted: &'a [Vec<Arc<Run>>]) -> Vec<Strand<'a>> {
        let strand =
            |runs: &'a Vec<Arc<Run>>| Strand::new(runs, runs.iter().map(|it| self.log(run_list, it)).collect());
        charted.iter().map(strand).collect()
    }

    pub(super) fn chart(&self, curve: Curve, study: &Study, run_list: &RunList, viewpoint: Viewpoint) -> Chart {
        self.chart_of(&self.strands(run_list, &charted(study, run_list)), curve, run_list, viewpoint)
    }

    fn chart_of(&self, strands: &[Strand<'_>], curve: Curve, run_list: &RunList, viewpoint: Viewpoint) -> Chart {
        let mut chart = curve.chart(strands, viewpoint);
        chart.y.is_log &= !(self.is_linear && curve == Curve::Cost);
        // During a replay the axis has the whole run's length from the start.
        let last = run_list.replay.as_ref().and_then(|replay| replay.history.points.last());
        chart.x.spans.extend(last.map(|point| if viewpoint.by_cpu { point.cpu.into() } else { point.step }));
        chart
    }

    /// Where the whole of a chart ends.
    fn end(&self, curve: Curve, study: &Study, run_list: &RunList) -> f64 {
        let whole = self.chart(curve, study, run_list, Viewpoint { window: None, ..self.viewpoint });
        whole.series.iter().filter_map(|series| series.marks.last()).map(|mark| mark.x).fold(0.0, f64::max)
    }

    /// The cursor rests only where a line has a value of its own, and takes the window along.
    pub(super) fn read(&mut self, step: Move, curve: Curve, study: &Study, run_list: &RunList) {
        let end = self.end(curve, study, run_list);
        let [from, to] = self.viewpoint.window.unwrap_or([0.0, end]);
        let width = to - from;
        let around = Some([from - width, to + width].map(|x| x.clamp(0.0, end))).filter(|_| width < end);
        let mut places = Vec::new();
        for window in [around, None] {
            let chart = self.chart(curve, study, run_list, Viewpoint { window, cursor: None, ..self.viewpoint });
            let marks = chart.series.iter().filter(|series| series.is_line()).flat_map(|series| &series.marks);
            places.extend(marks.map(|mark| mark.x).filter(|x| window.is_none_or(|ends| !ends.contains(x))));
        }
        places.sort_by(f64::total_cmp);
        let (before, after) = (|x| places.iter().rfind(|&&it| it <= x), |x| places.iter().find(|&&it| it >= x));
        let found = match (self.viewpoint.cursor, step.is_back()) {
            (None, true) => before(to).or(places.first()),
            (None, false) => after(from).or(places.last()),
            (Some(x), true) => before(x - width / MOVES).or(places.first()),
            (Some(x), false) => after(x + width / MOVES).or(places.last()),
        };
        self.viewpoint.cursor = found.copied();
        if let Some(x) = self.viewpoint.cursor.filter(|x| !(from..=to).contains(x)) {
            self.look_at(x, width, end);
        }
    }

    /// Shows `factor` times as much of the run, around the cursor. Without one, the end that is on show stays.
    pub(super) fn zoom(&mut self, factor: f64, curve: Curve, study: &Study, run_list: &RunList) {
        let end = self.end(curve, study, run_list);
        let [from, to] = self.viewpoint.window.unwrap_or([0.0, end]);
        let width = ((to - from) * factor).max(end * CLOSEST);
        self.look_at(self.viewpoint.cursor.unwrap_or(to - width / 2.0), width, end);
    }

    fn look_at(&mut self, middle: f64, width: f64, end: f64) {
        let from = (middle - width / 2.0).min(end - width).max(0.0);
        self.viewpoint.window = (width < end).then_some([from, from + width]);
    }

    pub(super) fn draw_chart(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        curve: Curve,
        study: &Study,
        run_list: &RunList,
    ) {
        let charted = charted(study, run_list);
        let Some(lead) = charted.first().map(|runs| &runs[0]) else { return };
        let strands = self.strands(run_list, &charted);
        let mut chart = self.chart_of(&strands, curve, run_list, self.viewpoint);
        let (shown, wanted) = (curve.comparable(&strands).len(), run_list.charted(study).len());
        let subject = match wanted {
            1 if frame.area.width > 40 => chart.title.clone(),
            2.. if shown < wanted => format!("{shown} of {wanted} rows"),
            2.. if frame.area.width > 50 => chart.y.title.clone(),
            _ => String::new(),
        };
        let inner = canvas.open(frame, &subject);
        if let Some(damage) = charted.iter().flatten().find_map(|run| self.histories.damage(run)) {
            return canvas.placeholder(inner, damage);
        }
        if chart.is_empty() {
            let why = match self.viewpoint.window {
                _ if !self.unread.is_empty() => "Reading…",
                Some(_) => "Nothing lies in this stretch. esc shows all.",
                None => why_no_curve(study, lead),
            };
            return canvas.placeholder(inner, why);
        }
        // The cursor may have been set on a longer run.
        let is_within = |&x: &f64| chart.series.iter().flat_map(|series| &series.marks).any(|mark| mark.x >= x);
        let cursor = self.viewpoint.cursor.filter(is_within);
        read_off(canvas.look, &mut chart, curve, cursor, usize::from(frame.area.width).saturating_sub(6));
        let place = |x: f64| match self.viewpoint.by_cpu {
            true => format!("{x:.3} s"),
            false if x.fract() == 0.0 => format!("{} {}", chart.x.title, thousands(x as u64)),
            false => format!("{} {x:.2}", chart.x.title),
        };
        let pointer = cursor.map_or(Pointer::None, |x| Pointer::Ruler(x, place(x)));
        canvas.chart(frame.area, inner, &chart, &pointer);
    }
}
