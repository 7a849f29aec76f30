//! One row of the Runs pane.

use std::sync::Arc;

use super::columns::{Columns, SCORE, model_name, right, seed_name};
use super::finding;
use crate::report::curves::MOST_RUNS;
use crate::scenario::{Run, draw_label};
use crate::store::{Live, RunState, Status};
use crate::text::{compact, counted, duration, rounded};
use crate::tui::draw::{Text, gauges};
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::{Level, Row, RunList};
use crate::tui::study::Study;

pub fn detail(state: &RunState) -> &str {
    match (&state.outcome, &state.live) {
        (Some(outcome), _) => &outcome.progress.detail,
        (_, Some(Live { tested: Some(_), .. })) => "testing",
        (_, live) => live.as_ref().map_or("", |live| &live.progress.detail),
    }
}

fn running(state: &RunState) -> Option<&Live> {
    state.live.as_ref().filter(|_| state.status == Status::Running)
}

pub fn time_left(run: &Run, state: &RunState) -> Option<String> {
    let bound = if run.labels().convergence.is_some() { "<" } else { "" };
    Some(format!("{bound}{}", duration(running(state)?.seconds_left?.max(1.0))))
}

fn pace(run: &Run, state: &RunState) -> Option<String> {
    let rate = running(state)?.rate?;
    let rate = match rate {
        ..0.995 => format!("{rate:.2}"),
        0.995..9.95 => format!("{rate:.1}"),
        _ => compact(rate),
    };
    Some(format!("{rate} {}/s", run.labels().steps()))
}

/// A row, with what is needed to draw it.
pub struct Entry<'a> {
    pub study: &'a Study,
    pub run_list: &'a RunList,
    pub row: &'a Row,
    pub runs: &'a [Arc<Run>],
    /// Its only run, or else the first that is training. Pace and detail are this one's.
    pub lead: Option<&'a Arc<Run>>,
    pub is_running: bool,
    /// How many of the runs behind its sparkline have stalled, if most have.
    pub stalled: Option<usize>,
    pub costs: Vec<f64>,
    pub last_cost: Option<f64>,
}

impl Entry<'_> {
    fn name(&self, look: Look, columns: &Columns) -> Text {
        let run = &self.runs[0];
        let is_one_of_several = || self.study.runs_called(&run.group()).is_some_and(|all| all.len() > 1);
        let (indent, name, ink) = match self.row.level {
            Level::Task => ("", run.task_name.clone(), Ink::Strong),
            // The filter has left only this seed.
            Level::Group if self.runs.len() == 1 && !self.run_list.filter.is_empty() && is_one_of_several() => {
                (" ", model_name(run, columns.is_brief) + &draw_label(run.draw), Ink::Hue(run.hue))
            }
            Level::Group => (" ", model_name(run, columns.is_brief), Ink::Hue(run.hue)),
            Level::Seed => ("  ", seed_name(run), Ink::Plain),
        };
        let sign = self.row.is_open.map_or(' ', |is_open| if is_open { '-' } else { '+' });
        let room = columns.name.saturating_sub(indent.len() + 1);
        let pin = if self.run_list.is_pinned(self.row) { "*" } else { "" };
        let name = look.abbreviate(&name, room.saturating_sub(1 + pin.len()));
        let pin = look.fit(pin, room.saturating_sub(look.width(&name)));
        Text::new(format!("{indent}{sign}"), Ink::Dim).and(name, ink).and(pin, Ink::Accent)
    }

    /// A bar, a word, or both. A run that has stopped part way keeps its bar.
    fn standing(&self, look: Look, width: usize) -> Text {
        let summary = self.run_list.summary(self.study, self.row);
        let ink = match (self.is_running, self.row.level) {
            (false, _) => Ink::Dim,
            (true, Level::Task) => Ink::Accent,
            (true, _) => Ink::Hue(self.runs[0].hue),
        };
        let word = |word: &str, ink| Text::new(look.fit(word, width - 1) + " ", ink);
        let bar = |share: f32, word: &str, word_ink| {
            let word = if word.is_empty() { " ".to_owned() } else { format!(" {word} ") };
            gauges::progress(share, width.saturating_sub(word.len()), ink).and(word, word_ink)
        };
        let (total, errors) = (self.runs.len(), summary.counts.of(Status::Error));
        let finished = total - summary.counts.unfinished();
        let state = self.study.state(&self.runs[0]);
        let is_paused = summary.counts.of(Status::Paused) == summary.counts.unfinished();
        let (idle, idle_ink) = match is_paused {
            true => ("paused", Ink::Warn),
            false if state.is_next => ("next", Ink::Accent),
            false if self.study.is_training() || state.live.is_none() => ("waiting", Ink::Dim),
            false => ("stopped", Ink::Warn),
        };
        match (total, &state.live) {
            (1, _) if errors > 0 => word("error", Ink::Bad),
            _ if finished == total && errors > 0 => word(&counted(errors, "error"), Ink::Bad),
            (1, _) if finished == total && self.stalled.is_some() => word("stalled", Ink::Warn),
            _ if let Some(count) = self.stalled.filter(|_| finished == total && total <= MOST_RUNS) => {
                word(&format!("{count} stalled"), Ink::Warn)
            }
            (1, _) if summary.at_limit > 0 => word("at limit", Ink::Warn),
            _ if finished == total && summary.at_limit > 0 => word(&format!("{} failed", summary.at_limit), Ink::Warn),
            _ if finished == total => word("done", Ink::Good),
            (1, Some(live)) if self.is_running => bar(live.tested.unwrap_or(live.progress.fraction), "", ink),
            (1, None) if self.is_running => bar(0.0, "", ink),
            (_, Some(live)) if finished == 0 && !self.is_running => {
                bar(live.progress.fraction / total as f32, idle, idle_ink)
            }
            _ if finished == 0 && !self.is_running => word(idle, idle_ink),
            _ => {
                let share = (finished as f32 + self.study.running_share(self.runs)) / total as f32;
                let count = match format!("{finished}/{total}") {
                    _ if is_paused => idle.to_owned(),
                    count if count.len() + 4 <= width => count,
                    _ => format!("{:.0} %", (100.0 * share).floor()),
                };
                bar(share, &count, if errors > 0 { Ink::Bad } else { Ink::Plain })
            }
        }
    }

    pub fn is_failing(&self) -> bool {
        self.stalled.is_some() || self.run_list.summary(self.study, self.row).right.is_some_and(|it| it.mean < 50.0)
    }

    /// How much it gets right or, before a run is done, how much of a sample.
    fn score(&self) -> (String, Ink) {
        let summary = self.run_list.summary(self.study, self.row);
        let live = self.lead.and_then(|run| self.study.state(run).live.as_ref());
        match (summary.right, live.and_then(|live| live.snapshot.as_ref()?.held_out())) {
            // One bad seed of many is no verdict on the row.
            _ if self.stalled.is_some() && summary.counts.unfinished() > 0 && summary.counts.of(Status::Done) != 1 => {
                ("stalled".to_owned(), Ink::Warn)
            }
            (Some(right), _) => (format!("{} %", rounded(right.mean, 1)), Ink::Strong),
            (None, Some((share, _))) => (format!("~{} %", rounded(share, 0)), Ink::Dim),
            (None, None) => (String::new(), Ink::Dim),
        }
    }

    pub fn line(&self, look: Look, columns: &Columns, sparkline: &str) -> Text {
        let line = self.name(look, columns).then(self.standing(look, columns.progress));
        let run = &self.runs[0];
        if self.row.level == Level::Task {
            let mut titles: Vec<_> = self
                .run_list
                .groups_of(self.row)
                .iter()
                .filter_map(|runs| self.study.plan.experiment_title(&runs[0]))
                .collect();
            titles.dedup();
            return line.and(titles.join(", "), Ink::Accent);
        }
        if self.runs.len() == 1
            && self.study.state(run).setback.is_none()
            && let Some(trouble) = finding::trouble(self.study, run)
        {
            return line.and(trouble.split_once(": ").map_or(&*trouble, |(_, cause)| cause), Ink::Bad);
        }
        let summary = self.run_list.summary(self.study, self.row);
        let state = self.lead.map(|run| self.study.state(run));
        let left = state.filter(|_| self.runs.len() == 1).and_then(|state| time_left(run, state));
        let cpu = summary.cpu_seconds.or_else(|| Some(state?.live.as_ref()?.cpu_seconds));
        let detail = state.map(detail).filter(|detail| detail.len() < columns.detail).unwrap_or_default();
        let figure = |text: Option<String>, width| right(&text.unwrap_or_default(), width);
        let (score, ink) = self.score();
        line.and(look.fit(sparkline, columns.sparkline), if self.is_failing() { Ink::Dim } else { Ink::Hue(run.hue) })
            .and(figure(self.last_cost.map(|cost| gauges::cost(cost as f32)), columns.cost), Ink::Dim)
            .and(look.fit(&format!(" {detail}"), columns.detail), Ink::Dim)
            .and(figure(state.and_then(|state| pace(run, state)), columns.rate), Ink::Dim)
            .and(figure(left, columns.left), Ink::Plain)
            .and(figure(cpu.map(duration), columns.cpu), Ink::Dim)
            .and(right(&score, SCORE), ink)
            .and(figure(summary.unseen.clone(), columns.unseen), Ink::Warn)
            .and(figure(summary.version.map(|version| format!("v{version}")), columns.version), Ink::Warn)
            .and(figure(summary.earlier.map(|share| format!("was {}", rounded(share, 1))), columns.earlier), Ink::Warn)
    }
}
