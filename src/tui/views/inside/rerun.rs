//! A run's earlier models, for a replay. The store keeps only the latest, but a seed fixes every bit
//! of training, so training again in memory gives the very models that the run had.

use std::sync::Arc;

use crate::learn::{Model, Start, Step};
use crate::runner::searching;
use crate::scenario::{ResultKey, Run};
use crate::store::Point;
use crate::task::Datasets;
use crate::tui::background::{Job, Reporter};
use crate::tui::study::Study;

const MOMENTS: usize = 40;
/// A large model is kept at fewer moments.
const MAX_BYTES: usize = 200_000_000;

#[derive(Clone)]
pub struct Moment {
    step: f64,
    /// As the run's row had it then.
    pub detail: String,
    pub model: Arc<dyn Model>,
}

pub struct Rerun {
    pub run: ResultKey,
    pub error: Option<String>,
    moments: Vec<Moment>,
    job: Job<Result<Moment, String>>,
}

fn train(
    run: &Run,
    datasets: &Datasets,
    steps: &[f64],
    reporter: &Reporter<Result<Moment, String>>,
) -> Result<(), String> {
    let data = datasets.get(&run.task, run.draw).map_err(|fault| fault.message)?;
    let start = run.recipe.start(data.training.clone(), run.draw.seed, None).map_err(|it| it.to_string())?;
    let Start::Training(mut learner) = start else { return Ok(()) };
    let moments = (MAX_BYTES / learner.model().save().len().max(1)).clamp(1, MOMENTS);
    let mut due = steps.iter().copied().step_by(steps.len().div_ceil(moments).max(1)).peekable();
    let mut is_due = true;
    while reporter.is_heard() {
        let progress = learner.progress();
        while due.next_if(|&step| step < progress.step).is_some() {
            is_due = true;
        }
        if std::mem::take(&mut is_due) {
            reporter.report(Ok(Moment {
                step: progress.step,
                detail: progress.detail,
                model: searching(learner.usable_model().into(), run.search),
            }));
        }
        if due.peek().is_none() || learner.step(&mut Vec::new()).map_err(|it| it.to_string())? == Step::Finished {
            break;
        }
    }
    Ok(())
}

impl Rerun {
    /// Keeps the model at moments that are evenly spread over the log's points.
    pub fn start(run: Arc<Run>, study: &Study, points: &[Point]) -> Self {
        let steps: Vec<f64> = points.iter().map(|point| point.step).collect();
        let name = run.result_key.clone();
        let datasets = study.datasets.clone();
        let error = study.state(&run).earlier_version(&run).map(|version| {
            format!("version {version} of the learner trained this run, and this is version {}", run.version())
        });
        let is_refused = error.is_some();
        let job = Job::start(move |reporter| {
            if !is_refused && let Err(error) = train(&run, &datasets, &steps, reporter) {
                reporter.report(Err(error));
            }
        });
        Self { run: name, error, moments: Vec::new(), job }
    }

    pub fn refresh(&mut self) {
        for report in self.job.reports() {
            match report {
                Ok(moment) => self.moments.push(moment),
                Err(error) => self.error = Some(error),
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_busy()
    }

    /// The latest so far that is not after this step, with its place.
    pub fn at(&self, step: f64) -> Option<(usize, &Moment)> {
        self.moments.iter().enumerate().rfind(|(_, moment)| moment.step <= step)
    }
}
