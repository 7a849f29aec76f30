//! The Runs pane.

use ratatui::layout::Rect;

use super::{Overview, RUNS};
use crate::scenario::Run;
use crate::store::{Live, RunState, Status};
use crate::text::{self, compact, duration, thousands};
use crate::tui::draw::{Canvas, Text, gauges, row};
use crate::tui::ids::Ids;
use crate::tui::look::{Ink, Look};
use crate::tui::roster::{Order, Roster, accuracy};
use crate::tui::study::Study;

const SCORE: usize = 7;
const TIME: usize = 7;
const DETAIL: usize = 16;
const RATE: usize = 9;
const EARLIER: usize = 10;
/// A wider pane can spare a cell before its right border.
const ROOMY: usize = 50;

/// The widths of a row's parts; those that do not fit have none.
struct Columns {
    id: usize,
    bar: usize,
    detail: usize,
    time: usize,
    rate: usize,
    earlier: usize,
}

impl Columns {
    fn new(width: usize, ids: Ids, has_earlier: bool) -> Self {
        let mut left = width.saturating_sub(SCORE + if width > ROOMY { 2 } else { 1 });
        let mut take = |wanted: usize, least: usize| {
            let taken = if left >= least { wanted.min(left) } else { 0 };
            left -= taken;
            taken
        };
        let id = take(ids.brief.min(width * 11 / 20) + 1, 0);
        let bar = take(7, 7);
        let earlier = if has_earlier { take(EARLIER, EARLIER) } else { 0 };
        let detail = take(DETAIL, 1);
        let time = take(TIME, TIME);
        let rate = take(RATE, RATE);
        let more = (ids.whole + 1).saturating_sub(id);
        let id = id + take(more, more);
        Self { id, bar: bar + take(usize::MAX, 0), detail, time, rate, earlier }
    }
}

fn right(text: &str, width: usize) -> String {
    if width == 0 { String::new() } else { format!("{text:>width$}") }
}

fn percent(share: f64) -> String {
    format!("{}%", text::rounded(share, 1))
}

fn standing(look: Look, run: &Run, state: &RunState, live: Option<&Live>, hue: usize, width: usize) -> Text {
    let word = |word: &str, ink| Text::new(look.fit(word, width), ink);
    match (state.status, &state.outcome, live) {
        (Status::Running, _, Some(live)) if width > 0 => {
            let share = live.tested.unwrap_or(live.progress.fraction);
            gauges::progress(share, width - 1, Ink::Hue(hue)).and(" ", Ink::Plain)
        }
        (Status::Done, Some(outcome), _) if run.kind.labels.has_failed(&outcome.metrics) => word("failed", Ink::Warn),
        (Status::Done, ..) => word("done", Ink::Good),
        (Status::Error, ..) => word("error", Ink::Bad),
        (Status::Paused, ..) => word("paused", Ink::Warn),
        (Status::Waiting, ..) if state.is_next => word("next", Ink::Accent),
        _ => word(if width > 7 { state.status.name() } else { "wait" }, Ink::Dim),
    }
}

fn line(look: Look, study: &Study, run: &Run, columns: &Columns) -> Text {
    let state = study.state(run);
    let live = state.live.as_ref();
    let outcome = state.outcome.as_deref();
    let ink = if state.status == Status::Waiting { Ink::Dim } else { Ink::Plain };
    let id = Text::new(study.ids.fit(look, run, columns.id.saturating_sub(1)) + " ", ink);
    let line = id.then(standing(look, run, state, live, study.hue(run), columns.bar));
    let scored = study.watch.tested(run);
    let damage = state.damage.as_ref().or(scored.as_ref().and_then(|scored| scored.trouble.as_ref()));
    if let Some(error) = outcome.and_then(|outcome| outcome.error.as_ref()).or(damage) {
        return line.and(error, Ink::Bad);
    }
    let detail = match (outcome, live) {
        (Some(outcome), _) => &outcome.progress.detail,
        (_, Some(Live { tested: Some(_), .. })) => "testing",
        (_, live) => live.map_or("", |live| &live.progress.detail),
    };
    let running = live.filter(|_| state.status == Status::Running);
    let spent = outcome.and_then(|outcome| outcome.metrics.get("cpu_seconds")).map(|cpu| duration(cpu.value()));
    let time = spent.or(running.and_then(|live| live.seconds_left).map(|left| format!("-{}", duration(left.max(1.0)))));
    let rate = running.and_then(|live| live.rate).map(|rate| match rate {
        ..9.95 => format!("{rate:.1}/s"),
        _ => format!("{}/s", compact(rate)),
    });
    let so_far = live.and_then(|live| live.snapshot.as_ref()?.dev_accuracy).map(|share| format!("~{share:.0}%"));
    let score =
        accuracy(study, run).map_or((so_far.unwrap_or_default(), Ink::Dim), |share| (percent(share), Ink::Strong));
    let earlier = study.earlier_runs.get(&run.id).and_then(|earlier| accuracy(study, earlier));
    let earlier = earlier.map(|share| format!("was {}", text::rounded(share, 1)));
    if score.0.is_empty() && columns.time + columns.earlier == 0 {
        return line.and(detail, Ink::Dim);
    }
    // Half a figure is worse than none.
    let detail = if detail.len() <= columns.detail { detail } else { "" };
    line.and(look.fit(detail, columns.detail), Ink::Dim)
        .and(right(&rate.unwrap_or_default(), columns.rate), Ink::Dim)
        .and(right(&time.unwrap_or_default(), columns.time), Ink::Dim)
        .and(right(&score.0, SCORE), score.1)
        .and(right(&earlier.unwrap_or_default(), columns.earlier), Ink::Warn)
}

/// What the selected run's row has no room for.
fn pace(run: &Run, state: &RunState) -> Option<String> {
    let live = state.live.as_ref().filter(|_| state.status == Status::Running)?;
    let rate = live.rate.map(|rate| format!("{} {}s/s", compact(rate.max(1.0)), run.kind.labels.step));
    let left = live.seconds_left.map(|left| format!("{} left", duration(left.max(1.0))));
    Some([rate.filter(|_| live.rate >= Some(1.0)), left].into_iter().flatten().collect::<Vec<_>>().join(", "))
}

impl Overview {
    pub(super) fn draw_runs(&self, canvas: &mut Canvas<'_>, pane: Rect, study: &Study, roster: &mut Roster) {
        let look = canvas.look;
        let order = match roster.order {
            Order::Written => "",
            Order::Active => "active first",
            Order::Best => "best first",
        };
        let subject = if roster.filter.is_empty() { order.to_owned() } else { format!("/{}", roster.filter) };
        let inner = canvas.pane(pane, "Runs", &subject, self.panes.focus == RUNS);
        let shown = roster.cursor.window(roster.listed.len(), inner.height.into());
        let columns = Columns::new(inner.width.into(), study.ids, !study.earlier_runs.is_empty());
        for (place, run) in roster.listed[shown.clone()].iter().enumerate() {
            let is_selected = shown.start + place == roster.cursor.at;
            canvas.item(row(inner, place), line(look, study, run, &columns), is_selected);
        }
        let Some(run) = roster.selected() else { return canvas.placeholder(inner, "No run matches.") };
        let is_part = shown.len() < roster.listed.len();
        let place =
            is_part.then(|| format!("{} of {}", thousands(roster.cursor.at + 1), thousands(roster.listed.len())));
        let notes: Vec<_> =
            [pace(run, study.state(run)), place].into_iter().flatten().filter(|it| !it.is_empty()).collect();
        canvas.footnote(pane, Text::new(notes.join(" · "), Ink::Dim));
    }
}
