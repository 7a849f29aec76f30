//! Inside as a page: its keys, and its panes put together.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::extractor::Extractor;
use super::layout::{self, Part};
use super::rerun::Rerun;
use super::specimen::{Input, Specimen};
use super::state::Inside;
use crate::learn::Term;
use crate::report::Figure;
use crate::scenario::Run;
use crate::tui::draw::alignment::Block;
use crate::tui::draw::machine::Portrait;
use crate::tui::draw::{Canvas, Text, below};
use crate::tui::keys::Action;
use crate::tui::look::Ink;
use crate::tui::roster::Roster;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;
use crate::tui::views::{NO_RUN, Page};

impl Page for Inside {
    fn refresh(&mut self, study: &Study, roster: &Roster) -> bool {
        let Some(run) = roster.selected() else { return self.opened.settle() | self.viewing.settle() };
        self.extractor.take_if(|extractor| extractor.run != run.name || roster.replay.is_some());
        let has_news = self.extractor.as_mut().is_some_and(Extractor::refresh);
        let is_opened = self.open(study, roster, run);
        let Some(Ok(specimen)) = self.opened.last().cloned() else { return is_opened | self.viewing.settle() };
        let input = self.input(&specimen);
        let hue = study.hue(run);
        let traced = move |input: Input| {
            let passage = specimen.trace(&input, hue);
            Arc::new((specimen, passage))
        };
        has_news | self.viewing.want((self.opened.count(), input.clone()), 0, |_| move || traced(input))
    }

    fn is_busy(&self) -> bool {
        let is_working = self.extractor.as_ref().is_some_and(Extractor::is_busy);
        self.opened.is_busy() || self.viewing.is_busy() || is_working || self.rerun.as_ref().is_some_and(Rerun::is_busy)
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut Roster) {
        let Some(viewing) = self.viewing().cloned() else { return };
        let (specimen, passage) = &*viewing;
        match (action, self.panes.focus()) {
            (Action::Go(step), Some(part @ (Part::Machine | Part::Truth))) => {
                let which = usize::from(part == Part::Truth);
                let states = self.portraits()[which].map_or(0, |portrait| portrait.machine.states.len());
                self.viewports[which].go(step, states);
            }
            (Action::Go(step), Some(Part::Categories)) => {
                self.category.go(step, specimen.categories.as_ref().map_or(0, Vec::len));
            }
            (Action::Go(step) | Action::Step(step), _) => {
                self.step.go(step, passage.trace.steps.len());
                self.viewports.iter_mut().for_each(|viewport| viewport.is_loose = false);
            }
            (Action::Pair(step), _) => {
                let item = if let Input::Pair(item) = self.input(specimen) { item } else { 0 };
                self.follow(Input::Pair(step.around(item, specimen.data.test.len())));
            }
            (Action::Extract | Action::Back, _) if self.extractor.is_some() && !self.panes.is_zoomed => {
                self.extractor = None;
            }
            (Action::Extract, _) => {
                self.panes.is_zoomed = false;
                self.panes.visit(Part::Truth);
                self.panes.visit(Part::Machine);
                self.extractor.get_or_insert_with(|| Extractor::start(specimen.clone()));
            }
            (Action::Difference, _) => {
                if let Some(difference) = self.exhibit().and_then(|exhibit| exhibit.verdict.clone().flatten()) {
                    self.follow(Input::Symbols(difference.input));
                }
            }
            (Action::Table, _) => self.viewports.iter_mut().for_each(|viewport| viewport.is_swapped ^= true),
            (Action::Longer, _) => self.is_longer ^= true,
            (Action::Components, _) => self.on_components = Some(!self.is_on_components()),
            (Action::AxisX | Action::AxisY, _) => {
                self.turns[usize::from(action == Action::AxisY)] += usize::from(!self.is_on_components());
                self.on_components = Some(false);
            }
            _ => self.panes.act(action),
        }
    }

    fn offers(&self, action: Action) -> bool {
        let Some((specimen, passage)) = self.viewing().map(Arc::as_ref) else { return false };
        match action {
            Action::Step(_) => passage.trace.steps.len() > 1,
            Action::Pair(_) => specimen.data.test.len() > 1,
            Action::Type => true,
            Action::Extract => self.rerun.is_none(),
            Action::Difference => self.exhibit().is_some_and(|exhibit| matches!(exhibit.verdict, Some(Some(_)))),
            Action::Table => self.portraits().into_iter().flatten().any(Portrait::can_be_drawn),
            Action::Longer | Action::Components | Action::AxisX => specimen.space.is_some(),
            Action::Save => specimen.space.is_some() || self.exhibit().is_some(),
            _ => self.panes.offers(action),
        }
    }

    fn explain(&self, run: Option<&Run>) -> Explanation {
        let about = Explanation::new(run.map_or("", |run| run.labels().about), &[]);
        let (Some(part), Some(viewing)) = (self.panes.focus(), self.viewing()) else { return about.titled("Inside") };
        let trace = &viewing.1.trace;
        let mut explanation = part.explain();
        if part == Part::Trace {
            let noisy = Term("noisy", "The output so far. A symbol that is only partly written has its length.");
            let noisy = trace.steps.iter().any(|step| step.noisy.is_some()).then_some(noisy);
            explanation = about.and("", &trace.columns).and("", noisy.as_slice()).then(explanation);
        }
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, roster: &mut Roster) {
        let (Some(viewing), Some(_)) = (self.viewing().cloned(), roster.selected()) else {
            let inner = canvas.pane(area, "Inside", roster.selected().map_or("", |run| &run.id), true);
            let why = self.opened.last().and_then(|opened| opened.as_ref().err()).map_or("Reading…", |why| why);
            return canvas.placeholder(inner, roster.selected().map_or(NO_RUN, |_| why));
        };
        let (specimen, passage) = &*viewing;
        self.step.at = self.step.at.min(passage.trace.steps.len().saturating_sub(1));
        let body = below(area, 1);
        let plots = layout::plots(body, &self.pictures(canvas.look, body, specimen, passage));
        let shown = self.panes.arrange(body, plots);
        for &(part, frame) in &shown {
            self.draw_pane(canvas, part, frame, specimen, passage);
        }

        let mut head = Text::new(format!(" {}  ", specimen.run.id), Ink::Strong);
        if let Some(error) = self.rerun.as_ref().and_then(|rerun| rerun.error.as_ref()) {
            head.push(format!("cannot be replayed: {error}"), Ink::Bad);
        } else if shown.iter().any(|(part, _)| *part == Part::Trace) {
            head.push(&specimen.facts, Ink::Dim);
        } else {
            let block = Block { reading: passage.reading(self.step.at), ..passage.block.clone() };
            let room = usize::from(area.width).saturating_sub(head.width(canvas.look) + 10);
            head =
                block.source_lines(canvas.look, room, true).into_iter().fold(head.and("source ", Ink::Dim), Text::then);
        }
        canvas.write(area, &head);
        if let Some(replay) = &roster.replay {
            let lowest = shown.iter().map(|(_, frame)| frame.area).max_by_key(|area| (area.bottom(), area.width));
            canvas.footnote(lowest.unwrap_or_default(), replay.gauge());
        }
    }

    fn figure(&self, _: &Study, _: &Roster) -> Option<Figure> {
        let specimen = self.specimen()?;
        let Specimen { run, data, .. } = &**specimen;
        match (self.panes.focus(), self.state_space(specimen)) {
            (Some(Part::Truth), _) => Figure::machine(&run.task_name, &specimen.truth.as_ref()?.machine, None, data),
            (Some(Part::Machine), _) | (_, None) => {
                let exhibit = self.exhibit()?;
                Figure::machine(&run.id, &exhibit.portrait.machine, exhibit.fidelity, data)
            }
            (_, Some((chart, _))) => Figure::chart(&format!("{}-states", run.id), &chart),
        }
    }
}
