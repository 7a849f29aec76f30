//! The Runs pane.

use super::Overview;
use crate::eval::Metric;
use crate::learn::{Dynamics, Term};
use crate::scenario::Run;
use crate::store::{Live, RunState, Status};
use crate::text::{compact, duration, rounded, thousands};
use crate::tui::draw::{Canvas, Frame, Text, below, beyond, gauges, row};
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::{Order, RunList, accuracy, unseen_accuracy};
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

const PROGRESS: usize = 8;
const DETAIL: usize = 13;
const TIME: usize = 6;
const RATE: usize = 17;
const SCORE: usize = 8;
const VERSION: usize = 3;
const EARLIER: usize = 10;

pub fn explain() -> Explanation {
    Explanation::new(
        "A run is one model trained on one task with one seed, and is named task/model/seed, with any varied values \
        before the seed. The sentence under the list is worked out from the selected run's figures.",
        &[
            Term("left", "The time left at the present pace. With < the run may well end sooner."),
            Term("CPU", "The processor time that its training took."),
            Term("right", "The share of the test inputs whose whole output is right."),
            Term("unseen", "The same on the test inputs that the model has not seen, if it has seen any."),
            Term("~81 %", "While it trains, the same on a sample of the dev pairs."),
            Term("75/90", "While it trains on a working set, how much of that is right."),
            Term("at limit", "Training used all it was allowed, and did not converge. It may be right all the same."),
            Term("v1", "That earlier version of the learner trained it. `run --fresh` trains it with today's."),
            Term("was 81.2", "Its result before the last edit of the scenario, if that was on the same test pairs."),
            Term("┃", "The scenario's own note on what the run is there to show."),
        ],
    )
}

/// The widths of a row's parts; those that do not fit have none.
struct Columns {
    id: usize,
    progress: usize,
    detail: usize,
    rate: usize,
    left: usize,
    cpu: usize,
    unseen: usize,
    version: usize,
    earlier: usize,
}

impl Columns {
    fn new(width: usize, study: &Study, has_overlap: bool) -> Self {
        let mut free = width.saturating_sub(1 + PROGRESS + SCORE);
        let mut take = |wanted: usize, is_wanted: bool| {
            let taken = if is_wanted && free >= wanted { wanted } else { 0 };
            free -= taken;
            taken
        };
        let is_running = study.counts.of(Status::Running) > 0;
        let unseen = take(SCORE, has_overlap);
        let version = take(VERSION, study.has_earlier_versions);
        let earlier = take(EARLIER, !study.earlier_runs.is_empty());
        let most = width.saturating_sub(1 + PROGRESS + SCORE + unseen + version + earlier.max(TIME));
        let id = take((study.ids.brief + 1).min(most), true);
        let left = take(TIME, is_running);
        let first_cpu = take(TIME, !is_running);
        let detail = take(DETAIL, true);
        let cpu = first_cpu + take(TIME + 1, is_running);
        let rate = take(RATE, is_running);
        let id = id + take((study.ids.whole + 1).saturating_sub(id), true);
        Self { id, progress: PROGRESS + free.saturating_sub(1), detail, rate, left, cpu, unseen, version, earlier }
    }

    fn headings(&self, look: Look) -> Text {
        let start = look.fit("run", self.id) + &look.fit("progress", self.progress + self.detail);
        let rest =
            [("pace ", self.rate), ("left", self.left), ("CPU", self.cpu), ("right", SCORE), ("unseen", self.unseen)];
        Text::new(start + &rest.map(|(title, width)| right(title, width)).concat(), Ink::Dim)
    }
}

/// Half a figure is worse than none.
fn right(text: &str, width: usize) -> String {
    format!("{:>width$}", if text.len() <= width { text } else { "" })
}

fn standing(look: Look, study: &Study, run: &Run, width: usize) -> Text {
    let state = study.state(run);
    let word = |word: &str, ink| Text::new(look.fit(word, width), ink);
    match (state.status, &state.outcome, &state.live) {
        (Status::Running, _, Some(live)) => {
            let share = live.tested.unwrap_or(live.progress.fraction);
            gauges::progress(share, width - 1, Ink::Hue(study.hue(run))).and(" ", Ink::Plain)
        }
        (Status::Done, Some(outcome), _) if run.labels().has_failed(&outcome.metrics) => word("at limit", Ink::Warn),
        (Status::Done, ..) => word("done", Ink::Good),
        (Status::Error, ..) => word("error", Ink::Bad),
        (Status::Paused, ..) => word("paused", Ink::Warn),
        (Status::Waiting, ..) if state.is_next => word("next", Ink::Accent),
        (status, ..) => word(status.name(), Ink::Dim),
    }
}

/// Runs of different tasks are known to have the same test pairs only once both are scored.
fn have_one_test(study: &Study, [a, b]: [&Run; 2]) -> bool {
    let test = |run| study.watch.tested(run).map(|scored| scored.basis.test);
    a.pairs_key() == b.pairs_key() || test(a) == test(b)
}

fn detail(state: &RunState) -> &str {
    match (&state.outcome, &state.live) {
        (Some(outcome), _) => &outcome.progress.detail,
        (_, Some(Live { tested: Some(_), .. })) => "testing",
        (_, live) => live.as_ref().map_or("", |live| &live.progress.detail),
    }
}

fn running(state: &RunState) -> Option<&Live> {
    state.live.as_ref().filter(|_| state.status == Status::Running)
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

impl Overview {
    /// How much of something a run that is still training gets right.
    fn so_far(&self, run: &Run, live: &Live) -> Option<String> {
        if let Some(share) = live.snapshot.as_ref().and_then(|snapshot| snapshot.dev_accuracy) {
            return Some(format!("~{share:.0} %"));
        }
        let point = self.histories.of(run).points.last().filter(|_| run.labels().dynamics == Dynamics::WorkingSet)?;
        Some(format!("{:.0}/{}", point.right? * point.size as f32, point.size))
    }

    fn line(&self, look: Look, study: &Study, run: &Run, columns: &Columns) -> Text {
        let state = study.state(run);
        let ink = if state.status == Status::Waiting { Ink::Dim } else { Ink::Plain };
        let id = look.fit(&study.ids.fit(look, run, columns.id.saturating_sub(1)), columns.id);
        let line = Text::new(id, ink).then(standing(look, study, run, columns.progress));
        let scored = study.watch.tested(run);
        let damage = state.damage.as_ref().or(scored.as_ref().and_then(|scored| scored.trouble.as_ref()));
        if let Some(error) = state.outcome.as_ref().and_then(|outcome| outcome.error.as_ref()).or(damage) {
            return line.and(error, Ink::Bad);
        }
        let bound = if run.labels().convergence.is_some() { "<" } else { "" };
        let left = running(state).and_then(|live| live.seconds_left).map(|left| duration(left.max(1.0)));
        let left = left.map(|left| format!("{bound}{left}"));
        let cpu = scored.and_then(|scored| scored.metrics.get(&Metric::CpuSeconds).map(|cpu| cpu.number()));
        let cpu = cpu.or(state.live.as_ref().map(|live| live.cpu_seconds)).map(duration);
        let (score, ink) = match accuracy(study, run) {
            Some(share) => (Some(format!("{} %", rounded(share, 1))), Ink::Strong),
            None => (state.live.as_ref().and_then(|live| self.so_far(run, live)), Ink::Dim),
        };
        let earlier = study.earlier_runs.get(&run.id).filter(|earlier| have_one_test(study, [run, earlier]));
        let earlier =
            earlier.and_then(|earlier| accuracy(study, earlier)).map(|share| format!("was {}", rounded(share, 1)));
        let version = state.earlier_version(run).map(|version| format!("v{version}"));
        let figure = |text: Option<String>, width| right(&text.unwrap_or_default(), width);
        let detail = Some(detail(state)).filter(|detail| detail.len() < columns.detail).unwrap_or_default();
        line.and(look.fit(&format!(" {detail}"), columns.detail), Ink::Dim)
            .and(figure(pace(run, state).map(|pace| pace + " "), columns.rate), Ink::Dim)
            .and(figure(left, columns.left), Ink::Plain)
            .and(figure(cpu, columns.cpu), Ink::Dim)
            .and(figure(score, SCORE), ink)
            .and(figure(unseen_accuracy(study, run), columns.unseen), Ink::Warn)
            .and(figure(version, columns.version), Ink::Warn)
            .and(figure(earlier, columns.earlier), Ink::Warn)
    }

    pub(super) fn draw_runs(&mut self, canvas: &mut Canvas<'_>, frame: Frame, study: &Study, run_list: &mut RunList) {
        let look = canvas.look;
        let order = match run_list.order {
            Order::Written => "",
            Order::Active => "active first",
            Order::Best => "best first",
        };
        let subject = if run_list.filter.is_empty() { order.to_owned() } else { format!("/{}", run_list.filter) };
        let inner = canvas.open(frame, &subject);
        let list = below(inner, 1);
        let shown = run_list.cursor.window(run_list.listed.len(), list.height.into());
        let has_overlap = run_list.listed[shown.clone()].iter().any(|run| unseen_accuracy(study, run).is_some());
        let columns = Columns::new(inner.width.into(), study, has_overlap);
        canvas.write(beyond(inner, 1), &columns.headings(look));
        let training = run_list.listed[shown.clone()].iter().filter(|run| study.state(run).live.is_some());
        self.histories.load(study, &training.cloned().collect::<Vec<_>>());
        for (place, at) in shown.clone().enumerate() {
            canvas.item(
                row(list, place),
                self.line(look, study, &run_list.listed[at], &columns),
                at == run_list.cursor.at,
            );
        }

        // The lower edge has what the selected run's row has no room for.
        let Some(run) = run_list.selected() else { return canvas.placeholder(list, "No run matches.") };
        let state = study.state(run);
        let mut notes = Vec::new();
        notes.extend((columns.detail == 0 && !detail(state).is_empty()).then(|| detail(state).to_owned()));
        notes.extend(pace(run, state).filter(|_| columns.rate == 0));
        if shown.len() < run_list.listed.len() {
            notes.push(format!("{} of {}", thousands(run_list.cursor.at + 1), thousands(run_list.listed.len())));
        }
        canvas.footnote(frame.area, Text::new(notes.join(" · "), Ink::Dim));
    }
}
