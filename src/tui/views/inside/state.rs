//! What Inside keeps from frame to frame, and how it comes by the model.

use std::sync::Arc;

use super::extractor::Extractor;
use super::layout::Part;
use super::rerun::Rerun;
use super::specimen::{Exhibit, Input, Passage, Specimen};
use crate::runner::latest_model;
use crate::scenario::{Run, RunName};
use crate::tui::cursor::Cursor;
use crate::tui::draw::machine::{Portrait, Viewport};
use crate::tui::later::Later;
use crate::tui::panes::Panes;
use crate::tui::roster::Roster;
use crate::tui::study::Study;

/// The run, whether its states are wanted on longer strings, and which moment of a replay.
type Wish = (RunName, bool, Option<usize>);
/// A model with one input's way through it. They are kept together, so that the panes never disagree.
type Viewing = Arc<(Arc<Specimen>, Passage)>;

#[derive(Default)]
pub struct Inside {
    pub(super) panes: Panes<Part>,
    /// With none, a pair from the middle of the test set, where the strings are of middling length.
    pub(super) input: Option<Input>,
    pub(super) step: Cursor,
    /// Of the model's machine, and of the task's.
    pub(super) viewports: [Viewport; 2],
    pub(super) category: Cursor,
    pub(super) is_longer: bool,
    /// With none, what suits the net.
    pub(super) on_components: Option<bool>,
    /// How far each axis is from its first unit.
    pub(super) turns: [usize; 2],
    pub(super) opened: Later<Wish, Result<Arc<Specimen>, String>>,
    pub(super) viewing: Later<(u64, Input), Viewing>,
    pub(super) extractor: Option<Extractor>,
    pub(super) rerun: Option<Rerun>,
}

impl Inside {
    pub fn follow(&mut self, input: Input) {
        self.input = Some(input);
        self.step.at = 0;
        self.viewports.iter_mut().for_each(|viewport| viewport.is_loose = false);
    }

    pub fn typed(&self) -> &str {
        if let Some(Input::Typed(line)) = &self.input { line } else { "" }
    }

    pub(super) fn viewing(&self) -> Option<&Viewing> {
        self.viewing.last().filter(|_| self.opened.last().is_some_and(Result::is_ok))
    }

    pub(super) fn specimen(&self) -> Option<&Arc<Specimen>> {
        self.viewing().map(|viewing| &viewing.0)
    }

    pub(super) fn input(&self, specimen: &Specimen) -> Input {
        self.input.clone().unwrap_or(Input::Pair((specimen.data.test.len() / 2).min(100)))
    }

    /// What the Machine pane shows.
    pub(super) fn exhibit(&self) -> Option<&Exhibit> {
        self.extractor.as_ref().map_or_else(|| self.specimen()?.exhibit(), Extractor::exhibit)
    }

    pub(super) fn portraits(&self) -> [Option<&Portrait>; 2] {
        let truth = self.specimen().and_then(|specimen| specimen.truth.as_ref());
        [self.exhibit().map(|exhibit| &exhibit.portrait), truth.filter(|_| self.panes.has(Part::Truth))]
    }

    /// Opens the run's model as it is now or, in a replay, as it was.
    pub(super) fn open(&mut self, study: &Study, roster: &Roster, run: &Arc<Run>) -> bool {
        self.rerun.take_if(|rerun| roster.replay.is_none() || rerun.run != run.name);
        let mut moment = None;
        if let Some(replay) = &roster.replay {
            let start = || Rerun::start(run.clone(), study.datasets.clone(), &replay.history.points);
            let rerun = self.rerun.get_or_insert_with(start);
            rerun.refresh();
            moment = rerun.at(replay.step()).filter(|_| replay.step().is_finite());
        }
        let is_longer = self.is_longer;
        let wish = (run.name.clone(), is_longer, moment.map(|(place, _)| place));
        let version = if moment.is_some() { 0 } else { study.version(std::slice::from_ref(run)) };
        self.opened.want(wish, version, |_| {
            let store = study.watch.store().clone();
            let datasets = study.datasets.clone();
            let run = run.clone();
            let moment = moment.map(|(_, moment)| moment.clone());
            move || {
                let data = datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
                let model = match &moment {
                    Some(moment) => Some(moment.model.clone()),
                    None => latest_model(&store, &run, &data).map_err(|error| error.to_string())?,
                };
                let model = model.ok_or_else(|| format!("{} has no model yet. n trains it next.", run.id))?;
                let mut specimen = Specimen::new(run, data, model, is_longer);
                if let Some(moment) = moment {
                    specimen.facts = format!("as it was at {} · {}", moment.detail, specimen.facts);
                }
                Ok(Arc::new(specimen))
            }
        })
    }
}
