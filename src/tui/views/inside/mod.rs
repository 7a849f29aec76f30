//! Inside: the selected model's work on one input, and a picture of each thing that it has.

mod inspection;
mod layout;
mod panes;
mod pictures;
mod rerun;
mod timeline;
mod trace;

use std::sync::Arc;

use ratatui::layout::Rect;

pub use self::inspection::Input;
use self::inspection::{Extractor, Inspection, ShownMachine, TracedInput};
use self::layout::InsidePane;
use self::rerun::Rerun;
use crate::learn::Term;
use crate::learn::view::Category;
use crate::report::Figure;
use crate::runner::latest_model;
use crate::scenario::{ResultKey, Run};
use crate::store::Status;
use crate::tui::background::Later;
use crate::tui::cursor::Cursor;
use crate::tui::draw::alignment::Block;
use crate::tui::draw::machine::{MachinePicture, Viewport};
use crate::tui::draw::{Canvas, Text, below};
use crate::tui::keys::Action;
use crate::tui::look::{Ink, Look};
use crate::tui::panes::Panes;
use crate::tui::run_list::RunList;
use crate::tui::study::Study;
use crate::tui::views::help::Explanation;
use crate::tui::views::{NO_RUN, Page};

/// The run, and which moment of a replay.
type Wish = (ResultKey, Option<usize>);
/// A model with one input's way through it. They are kept together, so that the panes never disagree.
type Viewing = Arc<(Arc<Inspection>, TracedInput)>;

#[derive(Default)]
pub struct Inside {
    panes: Panes<InsidePane>,
    /// With none, a typical test pair.
    input: Option<Input>,
    /// How often it has been set. A path that is typed again may hold another recording by then.
    choices: u64,
    step: Cursor,
    /// Of the model's machine, and of the task's.
    viewports: [Viewport; 2],
    category: Cursor,
    /// Whether the states on longer strings stand beside those on training lengths.
    shows_longer: bool,
    /// What `/` looks for, and whether the cursors have yet to go there.
    sought: String,
    is_seeking: bool,
    /// With none, what suits the net.
    on_components: Option<bool>,
    /// How far each axis is from its first unit.
    turns: [usize; 2],
    opened: Later<Wish, Result<Arc<Inspection>, String>>,
    viewing: Later<(u64, u64), Viewing>,
    extractor: Option<Extractor>,
    rerun: Option<Rerun>,
}

impl Inside {
    pub fn follow(&mut self, input: Input) {
        self.input = Some(input);
        self.choices += 1;
        self.step.at = 0;
        self.viewports.iter_mut().for_each(|viewport| viewport.is_loose = false);
    }

    pub fn typed(&self) -> &str {
        if let Some(Input::Typed(line)) = &self.input { line } else { "" }
    }

    fn viewing(&self) -> Option<&Viewing> {
        self.viewing.last().filter(|_| self.opened.last().is_some_and(Result::is_ok))
    }

    fn inspection(&self) -> Option<&Arc<Inspection>> {
        self.viewing().map(|viewing| &viewing.0)
    }

    fn input(&self, inspection: &Inspection) -> Input {
        self.input.clone().unwrap_or(Input::Pair(inspection.data.typical_test_pair().unwrap_or(0)))
    }

    /// What the Machine pane shows.
    fn shown_machine(&self) -> Option<&ShownMachine> {
        self.extractor.as_ref().map_or_else(|| self.inspection()?.shown_machine(), Extractor::shown_machine)
    }

    fn machine_pictures(&self) -> [Option<&MachinePicture>; 2] {
        let truth = self.inspection().and_then(|inspection| inspection.truth.as_ref());
        [self.shown_machine().map(|shown| &shown.picture), truth.filter(|_| self.panes.has(InsidePane::Truth))]
    }

    /// Moves the pane in focus to the first category, state or step that has the sought text.
    fn seek(&mut self, look: Look, inspection: &Inspection, traced: &TracedInput) {
        let sought = self.sought.to_lowercase();
        let has = |text: &str| text.to_lowercase().contains(&sought);
        match self.panes.focus() {
            Some(InsidePane::Categories) => {
                let is_it =
                    |it: &Category| has(&it.name) || it.entries.iter().any(|it| has(&it.source) || has(&it.target));
                self.category.at = inspection.categories.iter().flatten().position(is_it).unwrap_or(self.category.at);
            }
            Some(part @ (InsidePane::Machine | InsidePane::Truth)) => {
                let which = usize::from(part == InsidePane::Truth);
                let found = self.machine_pictures()[which].and_then(|picture| picture.state_called(&sought));
                found.into_iter().for_each(|state| self.viewports[which].show(state));
            }
            _ => self.step.at = trace::find(look, traced, &sought).unwrap_or(self.step.at),
        }
    }

    /// Opens the run's model as it is now or, in a replay, as it was.
    fn open(&mut self, study: &Study, run_list: &RunList, run: &Arc<Run>) -> bool {
        self.rerun.take_if(|rerun| run_list.replay.is_none() || rerun.run != run.result_key);
        let mut moment = None;
        if let Some(replay) = &run_list.replay {
            let start = || Rerun::start(run.clone(), study, &replay.history.points);
            let rerun = self.rerun.get_or_insert_with(start);
            rerun.refresh();
            moment = rerun.at(replay.step()).filter(|_| replay.step().is_finite());
        }
        let wish = (run.result_key.clone(), moment.map(|(place, _)| place));
        let version = if moment.is_some() { 0 } else { study.version(std::slice::from_ref(run)) };
        self.opened.want(wish, version, |_| {
            let store = study.watch.store().clone();
            let datasets = study.datasets.clone();
            let folder = (study.state(run).status == Status::Done).then(|| study.watch.folder(run));
            let run = run.clone();
            let moment = moment.map(|(_, moment)| moment.clone());
            move || {
                let data = datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
                let model = match &moment {
                    Some(moment) => Some(moment.model.clone()),
                    None => latest_model(&store, &run, &data).map_err(|error| error.to_string())?,
                };
                let model = model.ok_or_else(|| format!("{} has no model yet. n trains it next.", run.id))?;
                let mut inspection = Inspection::new(run, data, model);
                if let Some(moment) = moment {
                    inspection.facts = format!("as it was at {} · {}", moment.detail, inspection.facts);
                } else {
                    inspection.folder = folder;
                }
                Ok(Arc::new(inspection))
            }
        })
    }
}

impl Page for Inside {
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool {
        let Some(run) = run_list.selected() else { return self.opened.settle() | self.viewing.settle() };
        self.extractor.take_if(|extractor| extractor.run != run.result_key || run_list.replay.is_some());
        let has_news = self.extractor.as_mut().is_some_and(Extractor::refresh);
        let is_opened = self.open(study, run_list, run);
        let Some(Ok(inspection)) = self.opened.last().cloned() else { return is_opened | self.viewing.settle() };
        let input = self.input(&inspection);
        let trace = move |input: Input| {
            let traced = inspection.trace(&input);
            Arc::new((inspection, traced))
        };
        has_news | self.viewing.want((self.opened.count(), self.choices), 0, |_| move || trace(input))
    }

    fn is_busy(&self) -> bool {
        let is_working = self.extractor.as_ref().is_some_and(Extractor::is_busy);
        self.opened.is_busy() || self.viewing.is_busy() || is_working || self.rerun.as_ref().is_some_and(Rerun::is_busy)
    }

    fn act(&mut self, action: Action, _: &Study, _: &mut RunList) {
        let Some(viewing) = self.viewing().cloned() else { return };
        let (inspection, traced) = &*viewing;
        match (action, self.panes.focus()) {
            (Action::Go(step), Some(part @ (InsidePane::Machine | InsidePane::Truth))) => {
                let which = usize::from(part == InsidePane::Truth);
                let states = self.machine_pictures()[which].map_or(0, |picture| picture.machine.states.len());
                self.viewports[which].go(step, states);
            }
            (Action::Go(step), Some(InsidePane::Categories)) => {
                self.category.go(step, inspection.categories.as_ref().map_or(0, Vec::len));
            }
            (Action::Go(step) | Action::Step(step), _) => {
                self.step.go(step, traced.trace.steps.len());
                self.viewports.iter_mut().for_each(|viewport| viewport.is_loose = false);
            }
            (Action::Pair(step), _) => {
                let item = if let Input::Pair(item) = self.input(inspection) { item } else { 0 };
                self.follow(Input::Pair(step.around(item, inspection.data.test.len())));
            }
            (Action::Extract | Action::Back, _) if self.extractor.is_some() && !self.panes.is_zoomed => {
                self.extractor = None;
            }
            (Action::Extract, _) if !inspection.run.task.tokens().has_frames() => {
                self.panes.is_zoomed = false;
                self.panes.visit(InsidePane::Truth);
                self.panes.visit(InsidePane::Machine);
                self.extractor.get_or_insert_with(|| Extractor::start(inspection.clone()));
            }
            (Action::Difference, _) => {
                if let Some(input) = self.shown_machine().and_then(ShownMachine::difference) {
                    self.follow(Input::Symbols(input.to_vec()));
                }
            }
            (Action::Table, _) => self.viewports.iter_mut().for_each(|viewport| viewport.is_swapped ^= true),
            (Action::Longer, _) => {
                self.shows_longer ^= true;
                self.panes.visit(InsidePane::Space);
                self.panes.visit(InsidePane::Longer);
            }
            (Action::Components, _) => self.on_components = Some(!self.is_on_components()),
            (Action::AxisX | Action::AxisY, _) => {
                self.turns[usize::from(action == Action::AxisY)] += usize::from(!self.is_on_components());
                self.on_components = Some(false);
            }
            _ => self.panes.act(action),
        }
    }

    fn offers(&self, action: Action) -> bool {
        let Some((inspection, traced)) = self.viewing().map(Arc::as_ref) else { return false };
        match action {
            Action::Step(_) => traced.trace.steps.len() > 1,
            Action::Pair(_) => inspection.data.test.len() > 1,
            Action::Type => true,
            Action::Extract => self.rerun.is_none() && !inspection.run.task.tokens().has_frames(),
            Action::Difference => self.shown_machine().and_then(ShownMachine::difference).is_some(),
            Action::Table => self.machine_pictures().into_iter().flatten().any(MachinePicture::can_be_drawn),
            Action::Longer => inspection.spaces.len() > 1,
            Action::Components | Action::AxisX => !inspection.spaces.is_empty(),
            Action::Back if self.extractor.is_some() => true,
            Action::Save => {
                traced.trace.timeline.is_some() || !inspection.spaces.is_empty() || self.shown_machine().is_some()
            }
            _ => self.panes.offers(action),
        }
    }

    fn sought(&mut self) -> Option<&mut String> {
        self.is_seeking = true;
        Some(&mut self.sought)
    }

    fn explain(&self, run: Option<&Run>) -> Explanation {
        let about = Explanation::new(run.map_or("", |run| run.labels().about), &[]);
        let (Some(part), Some(viewing)) = (self.panes.focus(), self.viewing()) else { return about.titled("Inside") };
        let trace = &viewing.1.trace;
        let mut explanation = part.explain();
        if part == InsidePane::Trace {
            let noisy = Term("noisy", "The output so far. A symbol that is only partly written has its length.");
            let noisy = trace.steps.iter().any(|step| step.noisy.is_some()).then_some(noisy);
            explanation = about.and("", &trace.columns).and("", noisy.as_slice()).then(explanation);
        }
        explanation.titled(self.panes.title())
    }

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, _: &Study, run_list: &mut RunList) {
        let (Some(viewing), Some(_)) = (self.viewing().cloned(), run_list.selected()) else {
            let inner = canvas.pane(area, "Inside", run_list.selected().map_or("", |run| &run.id), true);
            let why = self.opened.last().and_then(|opened| opened.as_ref().err()).map_or("Reading…", |why| why);
            return canvas.placeholder(inner, run_list.selected().map_or(NO_RUN, |_| why));
        };
        let (inspection, traced) = &*viewing;
        if std::mem::take(&mut self.is_seeking) && !self.sought.is_empty() {
            self.seek(canvas.look, inspection, traced);
        }
        self.step.at = self.step.at.min(traced.trace.steps.len().saturating_sub(1));
        let body = below(area, 1);
        let areas = layout::areas(body, &self.pictures(canvas.look, body, inspection, traced));
        let shown = self.panes.arrange(body, areas);
        for &(part, frame) in &shown {
            self.draw_pane(canvas, part, frame, inspection, traced);
        }

        let mut head = Text::new(format!(" {}  ", inspection.run.id), Ink::Strong);
        if let Some(error) = self.rerun.as_ref().and_then(|rerun| rerun.error.as_ref()) {
            head.push(format!("cannot be replayed: {error}"), Ink::Bad);
        } else if shown.iter().any(|(part, _)| *part == InsidePane::Trace) {
            head.push(&inspection.facts, Ink::Dim);
        } else {
            let block = Block { reading: traced.reading(self.step.at), ..traced.block.clone() };
            let room = usize::from(area.width).saturating_sub(head.width(canvas.look) + 10);
            head = block
                .source_lines(canvas.look, room, block.reading.or(Some(0)))
                .into_iter()
                .fold(head.and("source ", Ink::Dim), Text::then);
        }
        canvas.write(area, &head);
        if let Some(replay) = &run_list.replay {
            let lowest = shown.iter().map(|(_, frame)| frame.area).max_by_key(|area| (area.bottom(), area.width));
            canvas.footnote(lowest.unwrap_or_default(), replay.gauge());
        }
    }

    fn figure(&mut self, _: &Study, _: &RunList) -> Option<Figure> {
        let (inspection, traced) = &**self.viewing()?;
        let Inspection { run, data, .. } = &**inspection;
        if let (Some(timeline), Some(InsidePane::Trace | InsidePane::Timing) | None) =
            (&traced.trace.timeline, self.panes.focus())
        {
            return Some(Figure::timeline(run, &traced.block.source, timeline));
        }
        match (self.panes.focus(), self.state_spaces(inspection)) {
            (Some(InsidePane::Truth), _) => {
                Figure::machine(&run.task_name, &inspection.truth.as_ref()?.machine, None, data)
            }
            (Some(InsidePane::Machine), _) | (_, None) => {
                let shown = self.shown_machine()?;
                Figure::machine(&run.id, &shown.picture.machine, shown.fidelity, data)
            }
            (part, Some((charts, _))) => Figure::state_space(&run.id, &charts, part == Some(InsidePane::Longer)),
        }
    }
}
