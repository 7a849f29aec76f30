//! The Overview as a page: its keys, and its panes put together.

use std::sync::Arc;

use ratatui::layout::{Margin, Rect};

use super::finding::{Breakdown, Finding};
use super::{Overview, OverviewPane, PaneLayout, curves, runs, training_title, translations};
use crate::learn::Dynamics;
use crate::report::Figure;
use crate::scenario::Run;
use crate::store::Status;
use crate::tui::cursor::Move;
use crate::tui::draw::{Canvas, Text, below};
use crate::tui::keys::Action;
use crate::tui::look::{Ink, Look};
use crate::tui::run_list::RunList;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;
use crate::tui::views::{NO_RUN, Page};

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

    /// What the scenario says of the run, and under that what its figures say.
    fn draw_words(&self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, run_list: &RunList, run: &Run) {
        let look = canvas.look;
        let note = study.plan.note(run).map(|note| note_lines(look, note, area.width)).unwrap_or_default();
        canvas.lines(area, &note);
        let breakdown = self.breakdown.last().filter(|(of, _)| *of == run.result_key).map(|(_, breakdown)| breakdown);
        let finding = Finding { labels: run.labels(), log: self.log(run_list, run) };
        let sentence = match run_list.replay {
            Some(_) => finding.so_far(),
            None => finding.now(study, run, breakdown),
        };
        let area = below(area, note.len()).inner(Margin::new(1, 0));
        let id = look.text(&run.short_id()).into_owned();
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
        let done = run_list.selected().filter(|run| study.state(run).status == Status::Done);
        let Some(run) = done else { return self.breakdown.settle() };
        self.breakdown.want(run.result_key.clone(), study.version(std::slice::from_ref(run)), |_| {
            let store = study.watch.store().clone();
            let datasets = study.datasets.clone();
            let run = run.clone();
            move || (run.result_key.clone(), Breakdown::of(&store, &run, &datasets).map_err(|error| error.to_string()))
        })
    }

    fn is_busy(&self) -> bool {
        self.breakdown.is_busy()
    }

    fn act(&mut self, action: Action, study: &Study, run_list: &mut RunList) {
        match action {
            Action::Go(step) if self.panes.focus() == Some(OverviewPane::Translations) => {
                self.turn_probe(step, run_list.selected());
            }
            Action::Go(step) => run_list.go(step),
            Action::Pair(step) => self.turn_probe(step, run_list.selected()),
            Action::Order => run_list.reorder(study),
            Action::LogY => self.is_linear ^= true,
            _ => self.panes.act(action),
        }
    }

    fn offers(&self, action: Action) -> bool {
        match action {
            Action::Pane(_) | Action::Zoom => self.panes.offers(action),
            _ => true,
        }
    }

    fn explain(&self, run: Option<&Run>) -> Explanation {
        let labels = run.map(Run::labels);
        let explanation = match (self.panes.focus(), labels) {
            (Some(OverviewPane::Training), Some(labels)) => curves::explain_training(&labels),
            (Some(OverviewPane::Cost), Some(labels)) => Explanation::new(curves::COST, labels.terms),
            (Some(OverviewPane::Curves), _) => curves::explain_curves(),
            (Some(OverviewPane::Translations), _) => translations::explain(),
            _ => runs::explain(),
        };
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, run_list: &mut RunList) {
        let selected = run_list.selected().cloned();
        let peers = selected.as_ref().map(|run| study.peers(run)).unwrap_or_default();
        self.histories.load(study, &peers);
        let notes = study.notes.iter().map(|note| note_lines(canvas.look, note, area.width).len());
        let words = notes.max().unwrap_or(0) + FINDING_ROWS;
        let dynamics = selected.as_ref().map_or(Dynamics::None, |run| run.labels().dynamics);
        let layout = PaneLayout::new(area, study, dynamics, words);
        let shown = self.panes.arrange(area, layout.areas);
        let has_cost = shown.iter().any(|(part, _)| matches!(part, OverviewPane::Cost | OverviewPane::Curves));
        for (part, frame) in shown {
            match (part, &selected) {
                (OverviewPane::Runs, _) => self.draw_runs(canvas, frame, study, run_list),
                (OverviewPane::Training, Some(run)) => {
                    self.draw_training(canvas, frame, study, run_list, run, !has_cost)
                }
                (OverviewPane::Cost, Some(run)) => self.draw_cost(canvas, frame, study, run_list, run),
                (OverviewPane::Curves, Some(_)) => self.draw_curves(canvas, frame, study, run_list),
                (OverviewPane::Translations, Some(run)) => {
                    self.draw_translations(canvas, frame, study, run_list, run, &peers)
                }
                (_, None) => {
                    let inner = canvas.open(frame, "");
                    canvas.placeholder(inner, if part == OverviewPane::Translations { NO_RUN } else { "" });
                }
            }
        }
        if let Some(run) = selected.filter(|_| !self.panes.is_zoomed) {
            self.draw_others(canvas, &layout.spare, study, run_list);
            self.draw_words(canvas, layout.words, study, run_list, &run);
        }
    }

    fn figure(&self, study: &Study, run_list: &RunList) -> Option<Figure> {
        let run = run_list.selected()?;
        let (name, chart) = match self.panes.focus()? {
            OverviewPane::Cost | OverviewPane::Curves => ("cost", self.cost(study, run_list, run)),
            _ => (training_title(run.labels().dynamics), self.training_chart(run_list, run)),
        };
        Figure::chart(&format!("{}-{}", run.id, name.to_lowercase()), &chart)
    }
}
