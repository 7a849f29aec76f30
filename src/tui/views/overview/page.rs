//! The Overview as a page: its keys, and its panes put together.

use std::sync::Arc;
use std::time::Duration;

use ratatui::layout::{Margin, Rect};

use super::finding::{self, Breakdown, Finding};
use super::layout::{self, Needs, OverviewPane};
use super::{Overview, columns, curves, runs, translations};
use crate::report::Figure;
use crate::report::chart::SHAPES;
use crate::report::curves::{Curve, Viewpoint, drawn};
use crate::scenario::Run;
use crate::store::Status;
use crate::text::rounded;
use crate::tui::cursor::Move;
use crate::tui::draw::{Canvas, Frame, Text, below};
use crate::tui::keys::{Action, Whom};
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::{self, Level, Row, RunList};
use crate::tui::study::Study;
use crate::tui::summary::accuracy;
use crate::tui::views::help::Explanation;
use crate::tui::views::{NO_RUN, Page};

/// How long a frame may wait for logs. The rest are read before the next ones.
const PATIENCE: Duration = Duration::from_millis(6);
/// A longer note is cut.
const MAX_NOTE_ROWS: usize = 3;
const FINDING_ROWS: usize = 2;

fn note_lines(look: Look, note: &str, width: u16) -> Vec<Text> {
    let lines = look.wrap(&note.split_whitespace().collect::<Vec<_>>().join(" "), usize::from(width).saturating_sub(2));
    let line = |line| Text::new("┃", Ink::Accent).and(line, Ink::Accent);
    lines.into_iter().take(MAX_NOTE_ROWS).map(line).collect()
}

impl Overview {
    fn turn_probe(&mut self, step: Move, run: Option<&Arc<Run>>) {
        self.probe = step.around(self.probe, run.map_or(0, |run| self.histories.of(run).probes.len()));
    }

    /// The subject of a sentence about a row, and the rest of it.
    fn finding(&self, study: &Study, run_list: &RunList, row: &Row, run: &Arc<Run>) -> (String, String) {
        let runs = run_list.runs_of(row);
        let finding = |run: &Run| Finding { labels: run.labels(), log: self.log(run_list, run) };
        if run_list.replay.is_some() {
            return (run.short_id(), finding(run).so_far());
        }
        let counts = run_list.summary(study, row).counts;
        let sentence = match row.level {
            Level::Task => {
                let groups = run_list.groups_of(row);
                let means = groups.iter().filter_map(|runs| Some((&runs[0], accuracy(study, runs)?.mean)));
                let means: Vec<_> = means.collect();
                let most = means.iter().map(|it| it.1).fold(0.0, f64::max);
                let best = match &Vec::from_iter(means.iter().filter(|it| it.1 == most))[..] {
                    [] => String::new(),
                    [(run, _)] => format!(" {} leads, with {} %.", run.label_in_task(), rounded(most, 1)),
                    tied => format!(" {} of its rows share the lead, with {} %.", tied.len(), rounded(most, 1)),
                };
                format!("has {counts}.{best}")
            }
            _ if runs.len() > 1 && counts.unfinished() < runs.len() => finding::of_seeds(
                run_list.summary(study, row),
                self.stalled(study, run_list, &drawn(runs, &study.watch)),
            ),
            _ => {
                let run = &drawn(runs, &study.watch)[0];
                let breakdown = self.breakdown.last().filter(|(of, _)| *of == run.result_key);
                return (run.short_id(), finding(run).now(study, run, breakdown.map(|(_, it)| it)));
            }
        };
        (run_list::name(run, row.level), sentence)
    }

    /// The first of the selected row's runs that something has gone wrong with, and what has.
    fn trouble(study: &Study, run_list: &RunList) -> Option<String> {
        let runs = run_list.selected_runs();
        let errors = runs.iter().filter(|run| runs.len() == 1 || study.state(run).status == Status::Error);
        errors.into_iter().find_map(|run| Some(format!("{} {}", run.id, finding::trouble(study, run)?)))
    }

    fn draw_error(&mut self, canvas: &mut Canvas<'_>, frame: Frame, error: &str) {
        let inner = canvas.open(frame, "");
        let lines = canvas.wrapped(error, inner.width, Ink::Bad);
        let shown = self.error.scrolled(lines.len(), inner.height.into());
        let more = if frame.has_focus { "↓ more, z zooms" } else { "tab, then ↓ more" };
        canvas.footnote(frame.area, Text::new(if shown.end < lines.len() { more } else { "" }, Ink::Dim));
        canvas.lines(inner, &lines[shown]);
    }

    /// What stands beside the list. An error comes first, unless other runs of the row have charts to show, and
    /// then the chart that has most of the selected and pinned rows on it.
    fn beside(study: &Study, run_list: &RunList, has_trouble: bool) -> Vec<(OverviewPane, &'static str)> {
        let titled = |curve: Curve| Some((OverviewPane::Chart(curve), curve.title(&run_list.selected()?.labels())?));
        let labels: Vec<_> = run_list.charted(study).iter().take(SHAPES).map(|runs| runs[0].labels()).collect();
        let mut curves = Curve::ALL;
        curves.sort_by_key(|curve| labels.iter().filter(|it| curve.measure(it) != curve.measure(&labels[0])).count());
        let mut panes: Vec<_> = curves.into_iter().filter_map(titled).collect();
        if has_trouble {
            panes.insert(
                if run_list.selected_runs().len() == 1 { 0 } else { panes.len() },
                (OverviewPane::Error, "Error"),
            );
        }
        if panes.is_empty() { vec![(OverviewPane::Chart(Curve::Cost), "Training")] } else { panes }
    }

    /// The chart that has the keys, or else the first.
    fn curve(&self, study: &Study, run_list: &RunList) -> Option<Curve> {
        let mut panes =
            self.panes.focus().into_iter().chain(Self::beside(study, run_list, false).into_iter().map(|it| it.0));
        panes.find_map(|pane| if let OverviewPane::Chart(curve) = pane { Some(curve) } else { None })
    }

    /// What the scenario says of the run, and under that what its figures say.
    fn draw_words(&self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, run_list: &RunList) {
        let (Some(row), Some(run)) = (run_list.row(), run_list.selected()) else { return };
        let look = canvas.look;
        let note = study.plan.note(run).map(|note| note_lines(look, note, area.width)).unwrap_or_default();
        canvas.lines(area, &note);
        let (id, sentence) = self.finding(study, run_list, row, run);
        let area = below(area, note.len()).inner(Margin::new(1, 0));
        let id = look.text(&id).into_owned();
        let line = |line: String| match line.strip_prefix(&id) {
            Some(rest) => Text::new(&id, Ink::Strong).and(rest, Ink::Plain),
            None => Text::new(line, Ink::Plain),
        };
        let mut lines = look.wrap(&format!("{id} {sentence}"), area.width.into());
        // What does not fit runs on in the last row, which ends in an ellipsis.
        let rest = lines.split_off(usize::from(area.height).saturating_sub(1).min(lines.len()));
        lines.push(rest.join(" "));
        canvas.lines(area, &lines.into_iter().map(line).collect::<Vec<_>>());
    }
}

impl Page for Overview {
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool {
        let has_read = !self.unread.is_empty();
        if has_read && self.histories.load(study, &self.unread, PATIENCE) {
            self.unread.clear();
        }
        let [run] = run_list.selected_runs() else { return has_read | self.breakdown.settle() };
        if study.state(run).status != Status::Done {
            return has_read | self.breakdown.settle();
        }
        has_read
            | self.breakdown.want(run.result_key.clone(), study.version(std::slice::from_ref(run)), |_| {
                let store = study.watch.store().clone();
                let datasets = study.datasets.clone();
                let run = run.clone();
                move || (run.result_key.clone(), Breakdown::of(&store, &run, &datasets).map_err(|it| it.to_string()))
            })
    }

    fn is_busy(&self) -> bool {
        self.breakdown.is_busy() || !self.unread.is_empty()
    }

    fn act(&mut self, action: Action, study: &Study, run_list: &mut RunList) {
        match (action, self.panes.focus()) {
            (Action::Go(step), Some(OverviewPane::Translations)) | (Action::Pair(step), _) => {
                self.turn_probe(step, run_list.selected());
            }
            // Drawing brings it back within the text.
            (Action::Go(step), Some(OverviewPane::Error)) => self.error.go(step, u16::MAX.into()),
            (Action::Go(step), _) => run_list.go(step),
            (Action::Fold(Whom::Selected), _) => run_list.fold(),
            (Action::Fold(Whom::Listed), _) => run_list.fold_all(study),
            (Action::Pin, _) => run_list.pin(),
            (Action::Unpin, _) => run_list.pins.clear(),
            (Action::Order, _) => run_list.reorder(study),
            (Action::LogY, _) => self.is_linear ^= true,
            (Action::Read(step), Some(OverviewPane::Chart(curve))) => self.read(step, curve, study, run_list),
            (Action::Closer, Some(OverviewPane::Chart(curve))) => self.zoom(0.5, curve, study, run_list),
            (Action::Farther, Some(OverviewPane::Chart(curve))) => self.zoom(2.0, curve, study, run_list),
            (Action::AxisX, _) => self.viewpoint = Viewpoint { by_cpu: !self.viewpoint.by_cpu, ..Viewpoint::default() },
            (Action::Back, _) if self.is_looking_closely() => {
                (self.viewpoint.window, self.viewpoint.cursor) = (None, None)
            }
            _ => self.panes.act(action),
        }
        if self.is_on_chart() {
            run_list.hold();
        }
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Back => self.is_looking_closely() || self.panes.offers(action),
            Action::Pane(_) | Action::Zoom => self.panes.offers(action),
            _ => true,
        }
    }

    fn explain(&self, run: Option<&Run>) -> Explanation {
        let explanation = match (self.panes.focus(), run) {
            (Some(OverviewPane::Chart(curve)), Some(run)) => curves::explain(curve, &run.labels()),
            (Some(OverviewPane::Translations), _) => translations::explain(),
            (Some(OverviewPane::Error), _) => Explanation::new("What went wrong with a run. r tries it again.", &[]),
            _ => runs::explain(),
        };
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, run_list: &mut RunList) {
        if self.name_widths.0 != Some(study.readings) {
            self.name_widths = (Some(study.readings), columns::name_widths(study));
        }
        let notes = study.notes.iter().map(|note| note_lines(canvas.look, note, area.width).len());
        let needs = Needs {
            runs: columns::widths(study, self.name_widths.1),
            rows: run_list.rows.len(),
            peers: study.most_peers,
            words: notes.max().unwrap_or(0) + FINDING_ROWS,
        };
        let trouble = Self::trouble(study, run_list);
        let (areas, words) = layout::arrange(area, &needs, &Self::beside(study, run_list, trouble.is_some()));
        let shown = self.panes.arrange(area, areas);

        let list = shown.iter().find(|(part, _)| *part == OverviewPane::Runs);
        let rows = list.map(|(_, frame)| run_list.window(study, runs::height(frame.area))).unwrap_or_default();
        let selected = run_list.selected().cloned();
        let peers = selected.as_ref().map(|run| study.peers(run)).unwrap_or_default();
        let mut wanted = [peers.clone(), curves::charted(study, run_list).concat()].concat();
        wanted.extend(rows.iter().flat_map(|&row| runs::sparked(study, run_list, &run_list.rows[row])));
        self.unread = if self.histories.load(study, &wanted, PATIENCE) { Vec::new() } else { wanted };

        for (part, frame) in shown {
            match (part, &selected) {
                (OverviewPane::Runs, _) => self.draw_runs(canvas, frame, study, run_list, &rows),
                (OverviewPane::Error, _) => self.draw_error(canvas, frame, trouble.as_deref().unwrap_or_default()),
                (OverviewPane::Chart(curve), Some(_)) => self.draw_chart(canvas, frame, curve, study, run_list),
                (OverviewPane::Translations, Some(run)) => {
                    self.draw_translations(canvas, frame, study, run_list, run, &peers)
                }
                (_, None) => {
                    let inner = canvas.open(frame, "");
                    canvas.placeholder(inner, if part == OverviewPane::Translations { NO_RUN } else { "" });
                }
            }
        }
        if !self.panes.is_zoomed {
            self.draw_words(canvas, words, study, run_list);
        }
    }

    fn figure(&mut self, study: &Study, run_list: &RunList) -> Option<Figure> {
        let curve = self.curve(study, run_list)?;
        self.histories.load(study, &curves::charted(study, run_list).concat(), Duration::MAX);
        let chart = self.chart(curve, study, run_list, Viewpoint { cursor: None, ..self.viewpoint });
        Figure::curve(curve, &run_list.selected()?.labels(), &chart.title, &chart)
    }
}
