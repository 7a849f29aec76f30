//! The Runs pane.

use std::collections::HashMap;
use std::sync::Arc;

use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::Overview;
use super::finding::{self, Finding};
use crate::learn::{Dynamics, Term};
use crate::report::curves::drawn;
use crate::report::quantile;
use crate::scenario::{Run, draw_label, short_key, value_label};
use crate::store::{Live, RunState, Status};
use crate::text::{compact, counted, duration, rounded, thousands};
use crate::tui::draw::{Canvas, Frame, Text, below, beyond, gauges, row};
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::{Level, Order, Row, RunList};
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;

/// The widths of the columns, each with the space beside it. The first two grow where there is room.
const PROGRESS: usize = 11;
const SPARKLINE: usize = 6;
const SCORE: usize = 8;
const COST: usize = 7;
const DETAIL: usize = 13;
const TIME: usize = 7;
const RATE: usize = 17;
const VERSION: usize = 3;
const EARLIER: usize = 10;
/// Before and after a model's name: the indent and the sign of folding, and the sign of a pin.
const AROUND_NAME: usize = 3;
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
                with one kind of cost share a scale. Seeds are shown by their median.",
            ),
            Term("right", "The share of the test inputs whose whole output is right; for seeds, their mean."),
            Term("~81 %", "While it trains, the same on 100 dev inputs or, without any, on 100 test inputs."),
            Term("unseen", "The same on the test inputs that the model has not seen, if it has seen any."),
            Term("stalled", "It gets under half of what it trains on right, and its cost has stopped falling."),
            Term("at limit", "Training used all it was allowed, and did not converge. It may be right all the same."),
            Term("left", "The time left at the present pace. With < the run may well end sooner."),
            Term("CPU", "The processor time that a run's training took."),
            Term("v1", "That earlier version of the learner trained it. `run --fresh` trains it with today's."),
            Term("was 81.2", "Its result before the last edit of the scenario, if that was on the same test pairs."),
            Term("┃", "The scenario's own note on what the run is there to show."),
        ],
    )
}

/// A model with its varied values: `srn train.size=500`, or briefly `srn 500`.
fn model_name(run: &Run, is_brief: bool) -> String {
    let value = |(key, value): (&String, _)| match is_brief {
        true => format!(" {}", value_label(value)),
        false => format!(" {}={}", short_key(key), value_label(value)),
    };
    run.model_name.clone() + &run.keys().map(value).collect::<String>()
}

/// The cells that the longest name takes, in brief and in full.
fn name_widths(study: &Study) -> [usize; 2] {
    [true, false].map(|is_brief| {
        let width = |runs: &Vec<Arc<Run>>| {
            let (first, last) = (&runs[0], &runs[runs.len() - 1]);
            let seed = if runs.len() > 1 { seed_name(last).len() + 1 } else { 0 };
            model_name(first, is_brief).width().max(first.task_name.width()).max(seed)
        };
        study.tree.iter().flatten().map(width).max().unwrap_or(0) + AROUND_NAME
    })
}

fn seed_name(run: &Run) -> String {
    let fold = run.draw.fold.map(|fold| format!("fold {fold} ")).unwrap_or_default();
    format!("{fold}seed {}", run.draw.seed)
}

/// The least width of the pane, and the width at which it has every column.
pub fn widths(study: &Study) -> [u16; 2] {
    let [brief, whole] = name_widths(study);
    let least = 3 + PROGRESS + SPARKLINE + SCORE;
    let marks =
        usize::from(!study.earlier_runs.is_empty()) * EARLIER + usize::from(study.has_earlier_versions) * VERSION;
    let wanted = (brief + least + SCORE + marks).min(50).max(brief + least);
    [wanted, whole + least + SCORE + COST + DETAIL + 2 * TIME + RATE + marks + 12].map(|width| width.min(1_000) as u16)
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

/// The widths of a row's parts; those that do not fit have none.
struct Columns {
    name: usize,
    is_brief: bool,
    progress: usize,
    sparkline: usize,
    cost: usize,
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
        let [brief, whole] = name_widths(study);
        let mut free = width.saturating_sub(1 + PROGRESS + SPARKLINE + SCORE);
        let name = brief.min(free);
        free -= name;
        let mut take = |wanted: usize, is_wanted: bool| {
            let taken = if is_wanted && free >= wanted { wanted } else { 0 };
            free -= taken;
            taken
        };
        let is_training = study.is_training();
        let unseen = take(SCORE, has_overlap);
        let earlier = take(EARLIER, !study.earlier_runs.is_empty());
        let version = take(VERSION, study.has_earlier_versions);
        let cost = take(COST, true);
        let left = take(TIME, is_training);
        let longer = take(SPARKLINE, true);
        let cpu = take(TIME, true);
        let name = name + take(whole - name, true);
        let detail = take(DETAIL, true);
        let rate = take(RATE, is_training);
        let (progress, sparkline) = (PROGRESS + free / 3, SPARKLINE + longer + free - free / 3);
        Self {
            name,
            is_brief: name < whole,
            progress,
            sparkline,
            cost,
            detail,
            rate,
            left,
            cpu,
            unseen,
            version,
            earlier,
        }
    }

    /// Of the columns after the name, with `fill` between them.
    fn headings(&self, fill: &str) -> Text {
        let mut text = Text::default();
        for (title, width) in [("progress", self.progress), ("cost", self.sparkline + self.cost + self.detail)] {
            text.push(format!("{title} "), Ink::Dim);
            text.push(fill.repeat(width.saturating_sub(title.len() + 2)) + " ", Ink::Frame);
        }
        let rest =
            [("pace", self.rate), ("left", self.left), ("CPU", self.cpu), ("right", SCORE), ("unseen", self.unseen)];
        text.and(rest.map(|(title, width)| right(title, width)).concat(), Ink::Dim).and(" ", Ink::Dim)
    }
}

/// Half a figure is worse than none.
fn right(text: &str, width: usize) -> String {
    format!("{:>width$}", if text.len() <= width { text } else { "" })
}

/// A name that is too long loses its middle, since names that are alike differ at their ends.
fn shortened(look: Look, name: &str, width: usize) -> String {
    let name = look.text(name);
    if name.width() <= width {
        return name.into_owned();
    }
    let end = name.char_indices().map(|(at, _)| &name[at..]).find(|end| end.width() <= width / 2).unwrap_or_default();
    look.cut(&name, width - end.width()) + end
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

fn time_left(run: &Run, state: &RunState) -> Option<String> {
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
struct Entry<'a> {
    study: &'a Study,
    run_list: &'a RunList,
    row: &'a Row,
    runs: &'a [Arc<Run>],
    /// Its only run, or else the first that is training. Pace and detail are this one's.
    lead: Option<&'a Arc<Run>>,
    is_running: bool,
    /// How many of the runs behind its sparkline have stalled, if most have.
    stalled: Option<usize>,
    costs: Vec<f64>,
    last_cost: Option<f64>,
}

impl Entry<'_> {
    fn name(&self, look: Look, columns: &Columns) -> Text {
        let run = &self.runs[0];
        let is_one_of_several =
            || self.study.tree.iter().flatten().any(|all| all.len() > 1 && all.iter().any(|it| Arc::ptr_eq(it, run)));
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
        let name = shortened(look, &name, room.saturating_sub(1));
        let pin = if self.run_list.is_pinned(self.row) { "*" } else { "" };
        let pin = look.fit(pin, room.saturating_sub(look.width(&name)));
        Text::new(format!("{indent}{sign}"), Ink::Dim).and(name, ink).and(pin, Ink::Accent)
    }

    /// A bar, a word, or both. A run that has stopped part way keeps its bar.
    fn standing(&self, look: Look, width: usize) -> Text {
        let tally = self.run_list.tally(self.study, self.row);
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
        let (total, errors) = (self.runs.len(), tally.counts.of(Status::Error));
        let finished = total - tally.counts.unfinished();
        let state = self.study.state(&self.runs[0]);
        let (idle, idle_ink) = match tally.counts.of(Status::Paused) {
            0 if state.is_next => ("next", Ink::Accent),
            0 if self.study.is_training() || state.live.is_none() => ("waiting", Ink::Dim),
            0 => ("stopped", Ink::Warn),
            _ => ("paused", Ink::Warn),
        };
        match (total, &state.live) {
            (1, _) if errors > 0 => word("error", Ink::Bad),
            _ if finished == total && errors > 0 => word(&counted(errors, "error"), Ink::Bad),
            (1, _) if finished == total && self.stalled.is_some() => word("stalled", Ink::Warn),
            _ if let Some(count) = self.stalled.filter(|_| finished == total) => {
                word(&format!("{count} stalled"), Ink::Warn)
            }
            (1, _) if tally.at_limit > 0 => word("at limit", Ink::Warn),
            _ if finished == total && tally.at_limit > 0 => word(&format!("{} at limit", tally.at_limit), Ink::Warn),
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
                    _ if idle == "paused" && !self.is_running => idle.to_owned(),
                    count if count.len() + 4 <= width => count,
                    _ => format!("{:.0} %", (100.0 * share).floor()),
                };
                bar(share, &count, if errors > 0 { Ink::Bad } else { Ink::Plain })
            }
        }
    }

    /// How much it gets right or, before a run is done, how much of a sample.
    fn score(&self) -> (String, Ink) {
        let tally = self.run_list.tally(self.study, self.row);
        let live = self.lead.and_then(|run| self.study.state(run).live.as_ref());
        match (tally.right, live.and_then(|live| live.snapshot.as_ref()?.held_out())) {
            _ if self.stalled.is_some() && tally.counts.unfinished() > 0 => ("stalled".to_owned(), Ink::Warn),
            (Some(right), _) => (format!("{} %", rounded(right.mean, 1)), Ink::Strong),
            (None, Some((share, _))) => (format!("~{} %", rounded(share, 0)), Ink::Dim),
            (None, None) => (String::new(), Ink::Dim),
        }
    }

    fn line(&self, look: Look, columns: &Columns, sparkline: &str) -> Text {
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
        if let Some(trouble) = finding::trouble(self.study, run)
            .filter(|_| self.runs.len() == 1 && self.study.state(run).setback.is_none())
        {
            return line.and(trouble.split_once(": ").map_or(&*trouble, |(_, cause)| cause), Ink::Bad);
        }
        let tally = self.run_list.tally(self.study, self.row);
        let state = self.lead.map(|run| self.study.state(run));
        let left = state.filter(|_| self.runs.len() == 1).and_then(|state| time_left(run, state));
        let cpu = tally.cpu_seconds.or_else(|| Some(state?.live.as_ref()?.cpu_seconds));
        let detail = state.map(detail).filter(|detail| detail.len() < columns.detail).unwrap_or_default();
        let figure = |text: Option<String>, width| right(&text.unwrap_or_default(), width);
        let (score, ink) = self.score();
        line.and(
            look.fit(sparkline, columns.sparkline),
            if self.stalled.is_some() { Ink::Dim } else { Ink::Hue(run.hue) },
        )
        .and(figure(self.last_cost.map(|cost| gauges::cost(cost as f32)), columns.cost), Ink::Dim)
        .and(look.fit(&format!(" {detail}"), columns.detail), Ink::Dim)
        .and(figure(state.and_then(|state| pace(run, state)), columns.rate), Ink::Dim)
        .and(figure(left, columns.left), Ink::Plain)
        .and(figure(cpu.map(duration), columns.cpu), Ink::Dim)
        .and(right(&score, SCORE), ink)
        .and(figure(tally.unseen.clone(), columns.unseen), Ink::Warn)
        .and(figure(tally.version.map(|version| format!("v{version}")), columns.version), Ink::Warn)
        .and(figure(tally.earlier.map(|share| format!("was {}", rounded(share, 1))), columns.earlier), Ink::Warn)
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
        let has_overlap = rows().any(|row| row.level != Level::Task && run_list.tally(study, row).unseen.is_some());
        let columns = Columns::new(inner.width.into(), study, has_overlap);
        let is_tall = frame.area.height >= TALL;
        let headings = Rect { y: inner.y.saturating_sub(u16::from(!is_tall)), height: 1, ..inner };
        let headings = beyond(headings, columns.name.max(frame.title.len() + 2));
        canvas.write(headings, &Text::new(" ", Ink::Dim).then(columns.headings(if is_tall { " " } else { "─" })));
        let list = below(inner, is_tall.into());

        let entries: Vec<_> = rows().map(|row| self.entry(study, run_list, row, columns.sparkline)).collect();
        let mut scales: HashMap<_, Vec<f64>> = HashMap::new();
        for entry in &entries {
            scales.entry(entry.runs[0].labels().cost).or_default().extend(&entry.costs);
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
