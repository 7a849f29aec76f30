//! Inside: the selected model's state space, its machine, and its work on one input.

mod categories;
mod machine;
mod specimen;
mod trace;

use std::sync::Arc;

use ratatui::layout::{Constraint, Layout, Rect};
pub use specimen::Input;
use specimen::{Passage, Specimen};

use super::{NO_RUN, Page};
use crate::learn::NoMachine;
use crate::learn::view::TraceStep;
use crate::report::{Chart, Figure, Projection, charts};
use crate::scenario::RunName;
use crate::text::{counted, rounded};
use crate::tui::cursor::Cursor;
use crate::tui::draw::{Canvas, Text, below};
use crate::tui::keys::Action;
use crate::tui::later::Later;
use crate::tui::look::Ink;
use crate::tui::panes::Panes;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Trace,
    Space,
    Machine,
}

#[derive(Default)]
pub struct Inside {
    panes: Panes,
    /// With none, a pair from the middle of the test set, where the strings are of middling length.
    input: Option<Input>,
    step: Cursor,
    /// The first state listed.
    state: Cursor,
    follows_trace: bool,
    is_longer: bool,
    /// With none, what suits the net.
    on_components: Option<bool>,
    /// How far each axis is from its first unit.
    turns: [usize; 2],
    specimen: Later<(RunName, bool), Result<Arc<Specimen>, String>>,
    passage: Later<(u64, Input), Passage>,
}

fn parts(specimen: &Specimen) -> Vec<Part> {
    let has_machine = !matches!(specimen.machine, Err(NoMachine::NotFiniteState));
    let parts = [(true, Part::Trace), (specimen.space.is_some(), Part::Space), (has_machine, Part::Machine)];
    parts.into_iter().filter(|part| part.0).map(|part| part.1).collect()
}

fn layout(area: Rect, parts: usize) -> Vec<Rect> {
    let share = if parts == 2 { 2 } else { 3 };
    let [upper, lower] = Layout::vertical([Constraint::Fill(share), Constraint::Fill(3)]).areas(area);
    let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(upper);
    match parts {
        1 => vec![area],
        2 => vec![lower, upper],
        _ => vec![lower, left, right],
    }
}

impl Inside {
    pub fn follow(&mut self, input: Input) {
        self.input = Some(input);
        self.step.at = 0;
        self.follows_trace = true;
    }

    pub fn typed(&self) -> &str {
        if let Some(Input::Typed(line)) = &self.input { line } else { "" }
    }

    fn specimen(&self) -> Option<&Arc<Specimen>> {
        self.specimen.last()?.as_ref().ok()
    }

    fn input(&self, specimen: &Specimen) -> Input {
        self.input.clone().unwrap_or(Input::Pair((specimen.data.test.len() / 2).min(100)))
    }

    fn focus(&self) -> Option<Part> {
        parts(self.specimen()?).get(self.panes.focus).copied()
    }

    fn current(&self) -> Option<&TraceStep> {
        self.passage.last()?.trace.steps.get(self.step.at)
    }

    fn is_on_components(&self) -> bool {
        self.on_components
            .unwrap_or(self.specimen().and_then(|it| it.space.as_ref()).is_some_and(|it| it.0.units() > 2))
    }

    fn state_space(&self) -> Option<(Chart, Projection)> {
        let specimen = self.specimen()?;
        let (space, components) = specimen.space.as_ref()?;
        let units = Projection::Units([0, 1].map(|axis| (axis + self.turns[axis]) % space.units().max(1)));
        let projection = if self.is_on_components() { components.clone() } else { units };
        Some((charts::state_space(&specimen.run.id, space, &projection), projection))
    }

    fn draw_space(&self, canvas: &mut Canvas<'_>, pane: Rect, specimen: &Specimen, has_focus: bool) {
        let Some(((chart, projection), (space, _))) = self.state_space().zip(specimen.space.as_ref()) else { return };
        let plane = match projection {
            Projection::Units([x, y]) => format!("units {}, {}", x + 1, y + 1),
            Projection::Components { .. } => "PCA".to_owned(),
        };
        let subject = format!("lengths {}-{}, {plane}", space.lengths[0], space.lengths[1]);
        let inner = canvas.pane(pane, "States", &subject, has_focus);
        let current = self.current().and_then(|step| step.point.as_ref()).map(|point| projection.mark(point));
        canvas.chart(pane, inner, &chart, current);
    }

    fn draw_machine(&mut self, canvas: &mut Canvas<'_>, pane: Rect, specimen: &Specimen, has_focus: bool) {
        let machine = match &specimen.machine {
            Ok(machine) => machine,
            Err(NoMachine::Categories) => {
                return categories::draw(canvas, pane, &specimen.categories, &mut self.state, has_focus);
            }
            Err(why) => {
                let inner = canvas.pane(pane, "Machine", "", has_focus);
                return canvas.placeholder(inner, &format!("None: {why}."));
            }
        };
        let detail = match specimen.fidelity {
            Some(fidelity) => format!("fidelity {} %", rounded(fidelity.percent(), 1)),
            None => counted(machine.edge_count(), "edge"),
        };
        let size = format!("{}, {detail}", counted(machine.states.len(), "state"));
        let inner = canvas.pane(pane, "Machine", &size, has_focus);
        let current = self.current().and_then(|step| step.state).filter(|state| state.index() < machine.states.len());
        let first = &mut self.state;
        first.at = first.at.min(machine.states.len().saturating_sub(1));
        let mut fitting = machine::draw(canvas, inner, machine, first.at, current);
        let is_hidden = |state: &usize| !(first.at..first.at + fitting).contains(state);
        if let Some(state) = current.map(|state| state.index()).filter(is_hidden).filter(|_| self.follows_trace) {
            first.at = state;
            canvas.pane(pane, "Machine", &size, has_focus);
            fitting = machine::draw(canvas, inner, machine, first.at, current);
        }
        first.set_page(fitting);
        if let Some((is_same, words)) = &specimen.verdict {
            canvas.footnote(pane, Text::new(words, if *is_same { Ink::Good } else { Ink::Bad }));
        }
    }
}

impl Page for Inside {
    fn refresh(&mut self, study: &Study, roster: &Roster) -> bool {
        let Some(run) = roster.selected() else { return false };
        let is_longer = self.is_longer;
        let version = study.version(std::slice::from_ref(run));
        let is_opened = self.specimen.want((run.name.clone(), is_longer), version, |_| {
            let store = study.watch.store().clone();
            let datasets = study.datasets.clone();
            let run = run.clone();
            move || Specimen::open(&store, &datasets, run, is_longer).map(Arc::new)
        });
        let Some(specimen) = self.specimen().cloned() else { return is_opened };
        let input = self.input(&specimen);
        let hue = study.hue(run);
        self.passage.want((self.specimen.count(), input.clone()), 0, |_| move || specimen.trace(&input, hue))
    }

    fn is_busy(&self) -> bool {
        self.specimen.is_busy() || (self.specimen().is_some() && self.passage.is_busy())
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut Roster) {
        let Some(specimen) = self.specimen().cloned() else { return };
        match action {
            Action::Go(step) if self.focus() == Some(Part::Machine) => {
                let rows = specimen.machine.as_ref().map_or(specimen.categories.len(), |machine| machine.states.len());
                self.state.go(step, rows);
                self.follows_trace = false;
            }
            Action::Go(step) | Action::Step(step) => {
                self.step.go(step, self.passage.last().map_or(0, |passage| passage.trace.steps.len()));
                self.follows_trace = true;
            }
            Action::Pair(step) => {
                let item = if let Input::Pair(item) = self.input(&specimen) { item } else { 0 };
                self.follow(Input::Pair(step.around(item, specimen.data.test.len())));
            }
            Action::Longer => self.is_longer ^= true,
            Action::Components => self.on_components = Some(!self.is_on_components()),
            Action::AxisX | Action::AxisY => {
                self.turns[usize::from(action == Action::AxisY)] += usize::from(!self.is_on_components());
                self.on_components = Some(false);
            }
            _ => self.panes.act(action),
        }
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, roster: &mut Roster) {
        let (Some(specimen), Some(_)) = (self.specimen().cloned(), roster.selected()) else {
            let inner = canvas.pane(area, "Inside", roster.selected().map_or("", |run| &run.id), true);
            let why = self.specimen.last().and_then(|opened| opened.as_ref().err()).map_or("Reading…", |why| why);
            return canvas.placeholder(inner, roster.selected().map_or(NO_RUN, |_| why));
        };
        canvas.write(area, &Text::new(format!(" {}  ", specimen.run.id), Ink::Strong).and(&specimen.facts, Ink::Dim));
        let area = below(area, 1);
        let parts = parts(&specimen);
        for (place, pane) in self.panes.arrange(area, &layout(area, parts.len())) {
            let has_focus = self.panes.focus == place;
            match (parts[place], self.passage.last()) {
                (Part::Space, _) => self.draw_space(canvas, pane, &specimen, has_focus),
                (Part::Machine, _) => self.draw_machine(canvas, pane, &specimen, has_focus),
                (Part::Trace, None) => drop(canvas.pane(pane, "Trace", "", has_focus)),
                (Part::Trace, Some(passage)) => {
                    let inner = canvas.pane(pane, "Trace", &passage.title, has_focus);
                    trace::draw(canvas, inner, passage, &mut self.step);
                    let steps = passage.trace.steps.len();
                    canvas.footnote(
                        pane,
                        Text::new(format!("step {} of {steps}", steps.min(self.step.at + 1)), Ink::Dim),
                    );
                }
            }
        }
    }

    fn figure(&self, _: &Study, _: &Roster) -> Option<Figure> {
        let specimen = self.specimen()?;
        match self.state_space().filter(|_| self.focus() != Some(Part::Machine)) {
            Some((chart, _)) => Figure::chart(&format!("{}-states", specimen.run.id), &chart),
            None => {
                Figure::machine(&specimen.run.id, specimen.machine.as_ref().ok()?, specimen.fidelity, &specimen.data)
            }
        }
    }
}
