//! The Working set and Cost panes.

use ratatui::layout::Rect;

use super::{COST, Overview, WORKING_SET};
use crate::report::{Chart, charts};
use crate::scenario::Run;
use crate::store::Status;
use crate::text::{compact, thousands};
use crate::tui::draw::{Canvas, Text, below, gauges, row};
use crate::tui::look::Ink;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

/// A Cost pane with this many rows has a chart above its sparklines.
const ROWS_FOR_CHART: u16 = 12;

fn why_no_curve(study: &Study, run: &Run) -> String {
    let state = study.state(run);
    match (state.outcome.as_ref().and_then(|outcome| outcome.error.as_ref()), state.status) {
        (Some(error), _) => error.clone(),
        (_, Status::Done) => "This model has no training to show.".to_owned(),
        (_, Status::Running) => "Starting…".to_owned(),
        _ => "Not started. n trains it next.".to_owned(),
    }
}

impl Overview {
    /// During a replay the axis has the whole run's length from the start.
    fn steady(&self, run: &Run, mut chart: Chart) -> Chart {
        chart.x.spans.extend(self.histories.of(run).points.last().map(|point| point.step));
        chart
    }

    pub(super) fn working_set(&self, run: &Run) -> Chart {
        self.steady(run, charts::working_set(&run.id, &run.kind.labels, self.points(run)))
    }

    pub(super) fn cost(&self, study: &Study, run: &Run) -> Chart {
        let mut chart = charts::cost(&run.id, &run.kind.labels, [(String::new(), study.hue(run), self.points(run))]);
        chart.y.is_log = !self.is_linear;
        self.steady(run, chart)
    }

    pub(super) fn draw_working_set(&self, canvas: &mut Canvas<'_>, pane: Rect, study: &Study, run: &Run) {
        let inner = canvas.pane(pane, "Working set", &run.id, self.panes.focus == WORKING_SET);
        if let Some(damage) = self.histories.damage(run) {
            return canvas.placeholder(inner, damage);
        }
        let (Some(last), false) = (self.points(run).last(), study.state(run).status == Status::Error) else {
            return canvas.placeholder(inner, &why_no_curve(study, run));
        };
        let mut chart = self.working_set(run);
        for series in &mut chart.series {
            if let Some(mark) = series.marks.last().filter(|_| series.name != "grew") {
                let count = if last.size < 10_000 { thousands(mark.y.round() as u64) } else { compact(mark.y) };
                series.name = format!("{count} {}", series.name);
            }
        }
        canvas.chart(pane, inner, &chart, None);
    }

    pub(super) fn draw_cost(&mut self, canvas: &mut Canvas<'_>, pane: Rect, study: &Study, roster: &Roster, run: &Run) {
        let has_chart = self.is_replaying() || pane.height >= ROWS_FOR_CHART + 2;
        let inner = canvas.pane(pane, "Cost", if has_chart { &run.id } else { "" }, self.panes.focus == COST);
        let rows = match (self.is_replaying(), has_chart) {
            (true, _) => 0,
            (false, true) => roster.listed.len().min(usize::from(inner.height) / 3),
            (false, false) => roster.listed.len().min(inner.height.into()),
        };
        let top = Rect { height: if has_chart { inner.height - rows as u16 } else { 0 }, ..inner };
        if has_chart && self.points(run).is_empty() {
            canvas.placeholder(top, &why_no_curve(study, run));
        } else if has_chart {
            canvas.chart(pane, top, &self.cost(study, run), None);
        }
        if rows == 0 {
            return;
        }
        let first = (roster.cursor.at / rows * rows).min(roster.listed.len() - rows);
        let runs = &roster.listed[first..first + rows];
        let area = below(inner, top.height.into());
        let look = canvas.look;
        self.histories.load(study, runs);
        let id = study.ids.brief.min(usize::from(area.width) / 2);
        let width = usize::from(area.width).saturating_sub(id + 8);
        for (place, other) in runs.iter().enumerate() {
            let points = &self.histories.of(other).points;
            let cost = points.last().map(|point| gauges::cost(point.cost)).unwrap_or_default();
            let line = Text::new(
                study.ids.fit(look, other, id) + " ",
                if other.id == run.id { Ink::Strong } else { Ink::Dim },
            )
            .and(look.fit(&gauges::sparkline(points, width, !self.is_linear), width), Ink::Hue(study.hue(other)))
            .and(format!("{cost:>7}"), Ink::Plain);
            canvas.write(row(area, place), &line);
        }
    }
}
