//! Extracting a machine from the model in view, while the screen goes on.

use std::sync::Arc;

use super::specimen::{Exhibit, Specimen};
use crate::extract::{Extraction, Limits};
use crate::learn::Step;
use crate::scenario::RunName;
use crate::text::{counted, rounded, thousands};
use crate::tui::job::{Job, Reporter};

/// A report is made each time that the model has been asked this much more.
const QUERIES_BETWEEN_REPORTS: usize = 500;

pub enum Stage {
    /// How far it is, from 0 to 1 and in words.
    Asking(f32, String),
    Found(Box<Exhibit>),
    Failed(String),
}

pub struct Extractor {
    pub run: RunName,
    pub stage: Stage,
    job: Job<Stage>,
}

fn extract(specimen: &Specimen, reporter: &Reporter<Stage>) {
    let model = &*specimen.model;
    let mut extraction = Extraction::new(model, specimen.data.training.pairs.sources(), Limits::default());
    let mut reported = (0, 0.0);
    while reporter.is_heard() {
        match extraction.step(model) {
            Ok(Step::More) => {}
            Ok(Step::Finished) => {
                let exhibit = Exhibit::new(extraction.chosen().machine, Some(model), &specimen.data);
                return reporter.report(Stage::Found(Box::new(exhibit)));
            }
            Err(error) => return reporter.report(Stage::Failed(format!("No machine could be extracted: {error}."))),
        }
        let now = (extraction.queries() / QUERIES_BETWEEN_REPORTS, extraction.fraction());
        if std::mem::replace(&mut reported, now) != now {
            let mut words = format!("The model has translated {} inputs.", thousands(extraction.queries()));
            if let Some(best) = extraction.sizes().last() {
                let share = rounded(best.fidelity.percent(), 1);
                words += &format!(" So far a machine of {} agrees on {share} %.", counted(best.states(), "state"));
            }
            reporter.report(Stage::Asking(now.1, words));
        }
    }
}

impl Extractor {
    pub fn start(specimen: Arc<Specimen>) -> Self {
        let run = specimen.run.name.clone();
        let stage = Stage::Asking(0.0, "Asking the model…".to_owned());
        Self { run, stage, job: Job::start(move |reporter| extract(&specimen, reporter)) }
    }

    /// True if there is news.
    pub fn refresh(&mut self) -> bool {
        self.job.reports().pop().map(|stage| self.stage = stage).is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    pub fn exhibit(&self) -> Option<&Exhibit> {
        if let Stage::Found(exhibit) = &self.stage { Some(exhibit) } else { None }
    }
}
