//! The Runs pane.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::Overview;
use super::columns::Columns;
use super::entry::{Entry, detail, time_left};
use super::finding::Finding;
use crate::learn::{Dynamics, Term};
use crate::report::curves::drawn;
use crate::report::quantile;
use crate::scenario::Run;
use crate::text::thousands;
use crate::tui::draw::{Canvas, Frame, Text, below, beyond, gauges, row};
use crate::tui::look::Ink;
use crate::tui::run_list::{Level, Order, Row, RunList};
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

/// A lower pane has its headings on its frame.
const TALL: u16 = 13;

pub fn explain() -> Explanation {
    Explanation::new(
        "A run is one model trained on one task with one seed. Under each task is a row for each model with its \
        varied values, and under that its seeds. What is training stays in view, in bold. The sentence under the \
        list is worked out from the selected row's figures.",
        &[
            Term("+ -", "The row is folded, or unfolded."),
            Term("*", "It is pinned to the charts."),
            Term("⋮", "Rows above this one are left out."),
            Term("23/40", "How many of its runs have finished."),
            Term(
                "cost",
                "The error that training makes smaller, or a transducer's states, from start to end. Rows \
                with one kind of cost share a scale. Seeds are shown by their median. It is grey if under half is right.",
            ),
            Term("right", "The share of the test inputs whose whole output is right; for seeds, their mean."),
            Term("~81 %", "While it trains, the same on up to 100 inputs that it has not seen."),
            Term("unseen", "The same on the test inputs that the model has not seen, if it has seen any."),
            Term("stalled", "It gets under half of what it trains on right, and its cost has stopped falling."),
            Term("at limit", "Training used all it was allowed, and did not converge. It may be right all the same."),
            Term("2 failed", "So many of the row's runs ended at their limit. /failed lists such runs."),
            Term("left", "The time left at the present pace. With < the run may well end sooner."),
            Term("CPU", "The processor time that a run's training took."),
            Term("v1", "That earlier version of the learner trained it. `run --fresh` trains it with today's."),
            Term("was 81.2", "Its result before the last edit of the scenario, if that was on the same test pairs."),
            Term("┃", "The scenario's own note on what the run is there to show."),
        ],
    )
}

/// How many rows a pane has room for.
pub fn height(pane: Rect) -> usize {
    usize::from(pane.height).saturating_sub(2 + usize::from(pane.height >= TALL))
}

/// The runs whose logs make a row's sparkline.
pub fn sparked(study: &Study, run_list: &RunList, row: &Row) -> Vec<Arc<Run>> {
    let runs = run_list.runs_of(row);
    if row.level == Level::Task || runs[0].labels().dynamics == Dynamics::None {
        Vec::new()
    } else {
        drawn(runs, &study.watch)
    }
}

impl Overview {
    /// How many of these runs have stalled.
    pub(super) fn stalled(&self, study: &Study, run_list: &RunList, runs: &[Arc<Run>]) -> usize {
        let finding = |run| Finding { labels: Run::labels(run), log: self.log(run_list, run) };
        runs.iter().filter(|run| finding(run).has_stalled(study.state(run))).count()
    }

    fn entry<'a>(&self, study: &'a Study, run_list: &'a RunList, row: &'a Row, width: usize) -> Entry<'a> {
        let runs = run_list.runs_of(row);
        let sparked = sparked(study, run_list, row);
        let logs = sparked.iter().map(|run| self.log(run_list, run).points);
        let mut last: Vec<f64> = logs.clone().filter_map(|points| Some(points.last()?.cost.into())).collect();
        let training = study.running_among(runs).next();
        Entry {
            study,
            run_list,
            row,
            runs,
            lead: if runs.len() == 1 { runs.first() } else { training },
            is_running: training.is_some(),
            stalled: Some(self.stalled(study, run_list, &sparked)).filter(|count| 2 * count > sparked.len()),
            costs: gauges::profile(logs, width),
            last_cost: (!last.is_empty()).then(|| quantile(&mut last, 0.5)),
        }
    }

    /// `shown` are the places of the rows that there is room for.
    pub(super) fn draw_runs(
        &self,
        canvas: &mut Canvas<'_>,
        frame: Frame,
        study: &Study,
        run_list: &RunList,
        shown: &[usize],
    ) {
        let look = canvas.look;
        let inner = canvas.open(frame, "");
        let rows = || shown.iter().map(|&at| &run_list.rows[at]);
        let has_overlap = rows().any(|row| row.level != Level::Task && run_list.summary(study, row).unseen.is_some());
        let columns = Columns::new(inner.width.into(), study, self.name_widths.1, has_overlap);
        let is_tall = frame.area.height >= TALL;
        let headings = Rect { y: inner.y.saturating_sub(u16::from(!is_tall)), height: 1, ..inner };
        let headings = beyond(headings, columns.name.max(frame.title.len() + 2));
        canvas.write(headings, &Text::new(" ", Ink::Dim).then(columns.headings(if is_tall { " " } else { "─" })));
        let list = below(inner, is_tall.into());

        let entries: Vec<_> = rows().map(|row| self.entry(study, run_list, row, columns.sparkline)).collect();
        let mut scales: HashMap<_, Vec<f64>> = HashMap::new();
        for entry in &entries {
            // The scale reaches far below where a failing row ends, so that it never lies on the floor.
            let floor = entry.last_cost.filter(|_| entry.is_failing()).map(|cost| cost / 100.0);
            scales.entry(entry.runs[0].labels().cost).or_default().extend(entry.costs.iter().copied().chain(floor));
        }
        for (place, (entry, &at)) in entries.iter().zip(shown).enumerate() {
            let sparkline = gauges::sparkline(&entry.costs, &scales[entry.runs[0].labels().cost], !self.is_linear);
            let line = row(list, place);
            canvas.item(line, entry.line(look, &columns, &sparkline), at == run_list.cursor.at);
            if entry.is_running {
                canvas.embolden(Rect { width: line.width.min(columns.name as u16 + 1), ..line });
            }
            if at != place.checked_sub(1).map_or(0, |above| shown[above] + 1) && !line.is_empty() {
                canvas.put(frame.area.x, line.y, '⋮', Ink::Strong);
            }
        }

        // The lower edge has what the selected row has no room for.
        if run_list.rows.is_empty() {
            canvas.placeholder(list, "No run matches.");
        }
        let mut notes = Vec::new();
        notes.extend((!run_list.filter.is_empty()).then(|| format!("/{}", run_list.filter)));
        notes.extend(match run_list.order {
            Order::Written => None,
            Order::Active => Some("active first".to_owned()),
            Order::Best => Some("best first".to_owned()),
        });
        if let [run] = run_list.selected_runs() {
            let state = study.state(run);
            notes.extend((columns.detail == 0 && !detail(state).is_empty()).then(|| detail(state).to_owned()));
            notes.extend(time_left(run, state).filter(|_| columns.left == 0).map(|left| left + " left"));
        }
        if shown.len() < run_list.rows.len() {
            notes.push(format!("row {} of {}", thousands(run_list.cursor.at + 1), thousands(run_list.rows.len())));
        }
        canvas.footnote(frame.area, Text::new(notes.join(" · "), Ink::Dim));
    }
}
