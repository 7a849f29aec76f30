//! The Overview: runs, working set, cost and translations.

mod curves;
mod runs;
mod translations;

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::{NO_RUN, Page};
use crate::report::Figure;
use crate::scenario::Run;
use crate::store::Point;
use crate::tui::cursor::Move;
use crate::tui::draw::Canvas;
use crate::tui::histories::Histories;
use crate::tui::keys::Action;
use crate::tui::panes::Panes;
use crate::tui::replay::Replay;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

const RUNS: usize = 0;
const WORKING_SET: usize = 1;
const COST: usize = 2;
const TRANSLATIONS: usize = 3;
/// The fewest that it needs to go under the list of runs.
const ROWS_FOR_WORKING_SET: usize = 9;

#[derive(Default)]
pub struct Overview {
    panes: Panes,
    histories: Histories,
    is_linear: bool,
    /// The first of the log's test pairs to show.
    probe: usize,
    /// With the id of the run that it plays.
    replay: Option<(String, Replay)>,
}

fn layout(area: Rect, models: usize, listed: usize) -> [Rect; 4] {
    let block = models as u16 + 3;
    let wanted = if area.height < 30 { block + 1 } else { (area.height * 3 / 10 / block).max(1) * block + 1 };
    let below = wanted.max(6).min(area.height * 2 / 5);
    let [top, translations] = Layout::vertical([Constraint::Fill(1), Constraint::Length(below)]).areas(area);
    let left = (area.width * 11 / 20).min(84);
    let [runs, right] = Layout::horizontal([Constraint::Length(left), Constraint::Fill(1)]).areas(top);
    // A short list leaves its room to the charts.
    if usize::from(top.height) >= listed.max(4) + 2 + ROWS_FOR_WORKING_SET {
        let rows = Constraint::Length(listed.max(4) as u16 + 2);
        let [runs, working_set] = Layout::vertical([rows, Constraint::Fill(1)]).areas(runs);
        return [runs, working_set, right, translations];
    }
    let upper = if top.height < 24 { top.height * 3 / 5 } else { top.height * 2 / 5 };
    let [working_set, cost] = Layout::vertical([Constraint::Length(upper), Constraint::Fill(1)]).areas(right);
    [runs, working_set, cost, translations]
}

impl Overview {
    pub fn is_replaying(&self) -> bool {
        self.replay.is_some()
    }

    pub fn is_zoomed(&self) -> bool {
        self.panes.is_zoomed
    }

    fn replay(&self) -> Option<&Replay> {
        self.replay.as_ref().map(|(_, replay)| replay)
    }

    /// The selected run's curve, as far as a replay has come.
    fn points(&self, run: &Run) -> &[Point] {
        let history = self.histories.of(run);
        self.replay().map_or(&history.points, |replay| replay.points(history))
    }

    fn turn_probe(&mut self, step: Move, run: Option<&Arc<Run>>) {
        self.probe = step.around(self.probe, run.map_or(0, |run| self.histories.of(run).probes.len()));
    }
}

impl Page for Overview {
    fn refresh(&mut self, study: &Study, roster: &Roster) -> bool {
        self.replay.take_if(|(id, _)| roster.selected().is_none_or(|run| run.id != *id));
        let Some(((_, replay), run)) = self.replay.as_mut().zip(roster.selected()) else { return false };
        self.histories.load(study, std::slice::from_ref(run));
        replay.advance(self.histories.of(run))
    }

    fn act(&mut self, action: Action, study: &Study, roster: &mut Roster) {
        match (action, &mut self.replay) {
            (Action::Go(step), _) if self.panes.focus == TRANSLATIONS => self.turn_probe(step, roster.selected()),
            (Action::Go(step), _) => roster.go(step),
            (Action::Pair(step), _) => self.turn_probe(step, roster.selected()),
            (Action::Order, _) => roster.reorder(study),
            (Action::LogY, _) => self.is_linear ^= true,
            (Action::Replay, Some(_)) => self.replay = None,
            (Action::Replay, None) => {
                roster.hold();
                self.replay = roster.selected().map(|run| (run.id.clone(), Replay::new()));
            }
            (Action::Play, Some((_, replay))) => replay.toggle(),
            (Action::Step(step), Some((_, replay))) => replay.step(step),
            (Action::Faster, Some((_, replay))) => replay.shift(1),
            (Action::Slower, Some((_, replay))) => replay.shift(-1),
            _ => self.panes.act(action),
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, roster: &mut Roster) {
        let selected = roster.selected().cloned();
        let peers = selected.as_ref().map(|run| study.peers(run)).unwrap_or_default();
        self.histories.load(study, &peers);
        for (place, pane) in self.panes.arrange(area, &layout(area, peers.len(), study.plan.runs.len())) {
            match (place, &selected) {
                (RUNS, _) => self.draw_runs(canvas, pane, study, roster),
                (WORKING_SET, Some(run)) => self.draw_working_set(canvas, pane, study, run),
                (COST, Some(run)) => self.draw_cost(canvas, pane, study, roster, run),
                (_, Some(run)) => self.draw_translations(canvas, pane, study, run, &peers),
                (_, None) => {
                    let title = ["Working set", "Cost", "Translations"][place - 1];
                    let inner = canvas.pane(pane, title, "", self.panes.focus == place);
                    canvas.placeholder(inner, if place == TRANSLATIONS { NO_RUN } else { "" });
                }
            }
        }
    }

    fn figure(&self, study: &Study, roster: &Roster) -> Option<Figure> {
        let run = roster.selected()?;
        match self.panes.focus {
            WORKING_SET => Figure::chart(&format!("{}-working-set", run.id), &self.working_set(run)),
            _ => Figure::chart(&format!("{}-cost", run.id), &self.cost(study, run)),
        }
    }
}
