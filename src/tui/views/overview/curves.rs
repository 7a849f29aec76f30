//! The panes that show training as it goes: the chart that suits the run, its cost, and sparklines.

use ratatui::layout::{Constraint, Rect};

use super::{Overview, training_title};
use crate::learn::{Dynamics, Labels, Term};
use crate::report::chart::Form;
use crate::report::{Chart, charts};
use crate::scenario::Run;
use crate::store::{Point, Status};
use crate::text::{compact, thousands};
use crate::tui::draw::{Canvas, Frame, Text, gauges, row, rows};
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::RunList;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

pub const COST: &str = "The cost is the error that training makes smaller. Lower is better, but only runs of one \
    kind can be compared by it. The line passes through the highest and lowest of the costs that each dot stands for.";

pub fn explain_training(labels: &Labels) -> Explanation {
    let (about, terms): (_, &[Term]) = match labels.dynamics {
        Dynamics::Fitting => (
            "The chart shows how much the model gets right as it trains. If train rises while dev falls, it is \
            learning its pairs by heart.",
            &[Term("dev", "A sample of the pairs that are held back from training, if the task has any.")],
        ),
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
        Dynamics::None => ("", &[]),
    };
    Explanation::new(labels.about, &[]).and(about, terms).and("", labels.terms)
}

pub fn explain_curves() -> Explanation {
    Explanation::new(
        "Each row is the whole of one run so far, from left to right, and then its latest value. Each has its own \
        scale, so compare shapes and not heights. A column shows the highest value in it, so no spike is lost.",
        &[
            Term("cost", "The error that a net's training makes smaller."),
            Term("states", "The states that are left to a learner that merges them."),
        ],
    )
}

fn why_no_curve(study: &Study, run: &Run) -> &'static str {
    match study.state(run).status {
        Status::Error => "It ended in an error.",
        Status::Done => "This model has no training to show.",
        Status::Running => "Starting…",
        Status::Waiting | Status::Paused => "Not started.",
    }
}

/// A run's sparkline in `width` cells, with its latest value and what that measures.
fn curve(look: Look, labels: &Labels, points: &[Point], hue: usize, width: usize, is_log: bool) -> Text {
    let Some(last) = points.last().filter(|_| labels.dynamics != Dynamics::None) else { return Text::default() };
    let (unit, room) = match (width >= 48, labels.dynamics) {
        (true, _) => (labels.cost, 15),
        (false, Dynamics::Merging) => ("states", 6),
        (false, _) => ("cost", 6),
    };
    let width = width.saturating_sub(room + 7);
    Text::new(look.fit(&gauges::sparkline(points, width, is_log), width), Ink::Hue(hue))
        .and(format!("{:>6} ", gauges::cost(last.cost)), Ink::Plain)
        .and(unit, Ink::Dim)
}

/// Puts each line's latest value into the legend.
fn with_latest(mut chart: Chart, dynamics: Dynamics) -> Chart {
    for series in chart.series.iter_mut().filter(|series| series.form != Form::Events) {
        let Some(mark) = series.marks.last() else { continue };
        series.name = match dynamics {
            Dynamics::Fitting => format!("{} {} %", series.name, crate::text::rounded(mark.y, 0)),
            Dynamics::Shrinking => format!("{} {}, last tried", mark.y, series.name),
            _ if mark.y < 1e4 => format!("{} {}", thousands(mark.y.round() as u64), series.name),
            _ => format!("{} {}", compact(mark.y), series.name),
        };
    }
    chart
}

impl Overview {
    /// During a replay the axis has the whole run's length from the start.
    fn steady(&self, run: &Run, mut chart: Chart) -> Chart {
        chart.x.spans.extend(self.histories.of(run).points.last().map(|point| point.step));
        chart
    }

    pub(super) fn training_chart(&self, run_list: &RunList, run: &Run) -> Chart {
        let log = self.log(run_list, run);
        self.steady(run, charts::training(&run.id, &run.labels(), log.points, log.snapshots))
    }

    pub(super) fn cost(&self, study: &Study, run_list: &RunList, run: &Run) -> Chart {
        let line = (String::new(), study.hue(run), self.log(run_list, run).points);
        let mut chart = charts::cost(&run.id, &run.labels(), [line]);
        chart.y.is_log = !self.is_linear;
        self.steady(run, chart)
    }

    fn draw_chart(&self, canvas: &mut Canvas<'_>, pane: Rect, area: Rect, study: &Study, run: &Run, chart: &Chart) {
        match self.histories.damage(run) {
            Some(damage) => canvas.placeholder(area, damage),
            None if chart.is_empty() => canvas.placeholder(area, why_no_curve(study, run)),
            None => canvas.chart(pane, area, chart, None),
        }
    }

    /// `with_cost` adds its sparkline, for a screen with no room for another pane.
    pub(super) fn draw_training(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        study: &Study,
        run_list: &RunList,
        run: &Run,
        with_cost: bool,
    ) {
        let labels = run.labels();
        let inner = canvas.open(frame, if frame.area.width > 40 { &run.id } else { "" });
        let with_cost = with_cost && !matches!(labels.dynamics, Dynamics::Merging | Dynamics::None);
        let [cost, chart] = rows(inner, [Constraint::Length(with_cost.into()), Constraint::Fill(1)]);
        let points = self.log(run_list, run).points;
        canvas.write(cost, &curve(canvas.look, &labels, points, study.hue(run), cost.width.into(), !self.is_linear));
        self.draw_chart(
            canvas,
            frame.area,
            chart,
            study,
            run,
            &with_latest(self.training_chart(run_list, run), labels.dynamics),
        );
    }

    pub(super) fn draw_cost(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        study: &Study,
        run_list: &RunList,
        run: &Run,
    ) {
        let inner = canvas.open(frame, if frame.area.width > 40 { &run.id } else { "" });
        let mut chart = self.cost(study, run_list, run);
        if let Some(last) = self.log(run_list, run).points.last() {
            chart.series[0].name = format!("{} {}", gauges::cost(last.cost), chart.y.title);
        }
        self.draw_chart(canvas, frame.area, inner, study, run, &chart);
    }

    /// The charts of the runs that are training, and then of those listed after the selected one.
    pub(super) fn draw_others(&mut self, canvas: &mut Canvas<'_>, areas: &[Rect], study: &Study, run_list: &RunList) {
        let count = run_list.listed.len();
        let mut others: Vec<_> = run_list.listed.iter().cycle().skip(run_list.cursor.at + 1).take(count - 1).collect();
        others.truncate(100);
        others.sort_by_key(|run| match study.state(run).status {
            Status::Running => 0,
            Status::Done if run.labels().dynamics != Dynamics::None => 1,
            _ => 2,
        });
        for (&area, run) in areas.iter().zip(others) {
            self.histories.load(study, std::slice::from_ref(run));
            let frame = Frame { area, title: training_title(run.labels().dynamics), has_focus: false, behind: None };
            self.draw_training(canvas, frame, study, run_list, run, false);
        }
    }

    pub(super) fn draw_curves(&mut self, canvas: &mut Canvas<'_>, frame: Frame, study: &Study, run_list: &RunList) {
        let look = canvas.look;
        let inner = canvas.open(frame, "");
        let count = run_list.listed.len().min(inner.height.into());
        if count == 0 {
            return;
        }
        let first = (run_list.cursor.at / count * count).min(run_list.listed.len() - count);
        let runs = &run_list.listed[first..first + count];
        self.histories.load(study, runs);
        let id = study.ids.brief.min(usize::from(inner.width) * 2 / 5);
        let width = usize::from(inner.width).saturating_sub(id + 1);
        for (place, run) in runs.iter().enumerate() {
            let ink = if first + place == run_list.cursor.at { Ink::Strong } else { Ink::Dim };
            let points = self.log(run_list, run).points;
            let curve = curve(look, &run.labels(), points, study.hue(run), width, !self.is_linear);
            canvas.write(row(inner, place), &Text::new(study.ids.fit(look, run, id) + " ", ink).then(curve));
        }
    }
}
