//! Training and evaluating one model in one folder, with its log and its checkpoints.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::evaluation::{Evaluation, Findings, Uncovered};
use super::monitor::Monitor;
use super::saving::Saving;
use crate::codec::{self, DecodeError};
use crate::cores;
use crate::eval::{Metric, MetricValue};
use crate::fault::Fault;
use crate::learn::{self, LearnError, Learner, Model, Progress, Recipe, Search, Start, Step};
use crate::scenario::Run;
use crate::store::{
    Checkpoint, Claim, Live, Log, LogPosition, Outcome, RunFolder, Scoring, Store, StoreError, fingerprint,
};
use crate::task::Dataset;

const FLUSH_EVERY: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// No fault of the run's: it ends the worker, and the run stays as it was last saved.
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Learn(#[from] LearnError),
    #[error(transparent)]
    Uncovered(#[from] Uncovered),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Learn(fault.into())
    }
}

impl From<DecodeError> for Failure {
    fn from(error: DecodeError) -> Self {
        Self::Learn(error.into())
    }
}

enum Phase {
    Learning(Box<dyn Learner>),
    Evaluating(Box<Evaluation>),
}

/// A model on its way to a result.
pub struct Training {
    run: Arc<Run>,
    data: Arc<Dataset>,
    /// The search that the folder's model is to have, if that is not the default.
    search: Option<Search>,
    phase: Phase,
    log: Log,
    monitor: Monitor,
    flushed: Instant,
    saving: Saving,
    /// Where it stood when it was taken up.
    first_step: f64,
    /// That of the trained model, once it is in the store.
    pub fingerprint: Option<String>,
}

/// What a training starts from.
pub struct Outset<'a> {
    pub run: Arc<Run>,
    /// As [`Run::recipe_in`] the claimed folder.
    pub recipe: Arc<dyn Recipe>,
    pub data: Arc<Dataset>,
    pub search: Option<Search>,
    /// The folder of the trained model, if only its search is new.
    pub trained: Option<&'a RunFolder>,
}

impl Training {
    /// Begins, or goes on from the checkpoint in the claimed folder.
    pub fn open(
        Outset { run, recipe, data, search, trained }: Outset<'_>,
        claim: &Claim,
        live: &mut Live,
    ) -> Result<Self, Failure> {
        let evaluating = |model, findings| Phase::Evaluating(Box::new(Evaluation::new(model, data.clone(), findings)));
        let start = |saved| recipe.start(data.training.clone(), run.draw.seed, saved);
        let folder = claim.folder();
        let mut is_new_model = false;
        let (phase, mut log) = match (folder.checkpoint()?, trained) {
            (Some((checkpoint, body)), _) => {
                let (saved, findings) = checkpoint.parts(&body);
                let resume = || -> Result<Phase, LearnError> {
                    if checkpoint.live.tested.is_some() {
                        return Ok(evaluating(learn::load(run.kind, saved)?.into(), codec::decode(findings)?));
                    }
                    Ok(match start(Some(saved))? {
                        Start::Training(learner) => Phase::Learning(learner),
                        Start::Ready(model) => evaluating(model, Findings::default()),
                    })
                };
                let phase = resume().map_err(|error| folder.damaged_checkpoint(error))?;
                *live = checkpoint.live;
                (phase, claim.log(Some(checkpoint.log))?)
            }
            (None, Some(trained)) => {
                let Outcome { metrics, progress, .. } = trained.outcome()?.unwrap_or_default();
                let cpu_seconds = metrics.get(&Metric::CpuSeconds).map_or(0.0, |seconds| seconds.number());
                *live = Live { progress, cpu_seconds, ..Live::default() };
                is_new_model = true;
                let model = searching(trained.trained_model()?.model.into(), search);
                (evaluating(model, Findings::new(metrics)), claim.log_copied_from(trained)?)
            }
            (None, None) => {
                if run.recipe.chooses_on_dev() {
                    data.check_dev()?;
                }
                let before = cores::cpu_seconds();
                let start = start(None)?;
                *live = Live { cpu_seconds: cores::cpu_seconds() - before, ..Live::default() };
                let phase = match start {
                    Start::Training(learner) => Phase::Learning(learner),
                    Start::Ready(model) => {
                        live.progress = Progress::READY;
                        is_new_model = true;
                        evaluating(model, Findings::default())
                    }
                };
                (phase, claim.log(None)?)
            }
        };
        let monitor = Monitor::new(&run, &data, live.cpu_seconds, &mut log);
        let saving = Saving::new(run.recipe.memory(&run.task.size()));
        let (flushed, first_step) = (Instant::now(), live.progress.step);
        let mut training =
            Self { run, data, search, phase, log, monitor, flushed, saving, first_step, fingerprint: None };
        training.keep_model(claim, live, is_new_model)?;
        Ok(training)
    }

    /// Stores a trained model before it is evaluated, so that nothing in the evaluation can lose it.
    fn keep_model(&mut self, claim: &Claim, live: &mut Live, is_new: bool) -> Result<(), StoreError> {
        let Phase::Evaluating(evaluation) = &self.phase else { return Ok(()) };
        let saved = evaluation.model().save();
        claim.write_model(&self.run, self.run.seen(&self.data), &saved)?;
        self.fingerprint = Some(fingerprint(&saved));
        live.tested = Some(evaluation.fraction());
        if is_new {
            let snapshot = self.monitor.last_snapshot(evaluation.model(), live);
            self.log.close_bucket();
            self.log.snapshot(snapshot.clone());
            live.snapshot = Some(snapshot);
        }
        Ok(())
    }

    /// Does a few milliseconds of work. After the last, the predictions are stored and the outcome is given.
    pub fn step(&mut self, claim: &Claim, live: &mut Live) -> Result<Option<Outcome>, Failure> {
        match &mut self.phase {
            Phase::Learning(learner) => {
                let start = cores::cpu_seconds();
                let mut events = Vec::new();
                let step = learner.step(&mut events);
                live.cpu_seconds += cores::cpu_seconds() - start;
                events.into_iter().for_each(|event| self.log.event(event, live.cpu_seconds));
                live.progress = learner.progress();
                if step? == Step::More {
                    self.monitor.observe(&**learner, live, &mut self.log);
                    return Ok(None);
                }
                // A net fits its costs here.
                let start = cores::cpu_seconds();
                let model = searching(learner.usable_model().into(), self.search);
                live.cpu_seconds += cores::cpu_seconds() - start;
                let evaluation = Evaluation::new(model, self.data.clone(), Findings::new(learner.metrics()));
                self.phase = Phase::Evaluating(Box::new(evaluation));
                self.keep_model(claim, live, true)?;
                Ok(None)
            }
            Phase::Evaluating(evaluation) if evaluation.is_over() => {
                let (mut metrics, basis, predictions) = evaluation.results(&self.run);
                metrics.insert(Metric::CpuSeconds, MetricValue::Real((live.cpu_seconds * 1e6).round() / 1e6));
                self.flush(claim)?;
                claim.write_predictions(&predictions)?;
                Ok(Some(Outcome {
                    metrics,
                    basis: basis.into(),
                    scoring: Some(Scoring::at_end(&self.run)),
                    ..Outcome::default()
                }))
            }
            Phase::Evaluating(evaluation) => {
                evaluation.step()?;
                live.tested = Some(evaluation.fraction());
                Ok(None)
            }
        }
    }

    /// Whether it has done enough since it was last saved to pay for being saved and put aside. A net
    /// starts an unfinished batch again, so one that is still on its first would never get on.
    pub fn may_be_parked(&self, live: &Live) -> bool {
        self.saving.is_affordable() && (live.progress.step > self.first_step || live.tested.is_some())
    }

    /// The chores at the end of a slice of work.
    pub fn rest(&mut self, worked: Duration, claim: &Claim, live: &mut Live) -> Result<(), StoreError> {
        self.monitor.time(live);
        self.saving.add_work(worked);
        if self.saving.is_due() {
            self.save(claim, live)?;
        } else if self.flushed.elapsed() >= FLUSH_EVERY {
            self.flush(claim)?;
        }
        Ok(())
    }

    /// Writes out the last of the log, after an error.
    pub fn close_log(&mut self) -> Result<(), StoreError> {
        self.log.close_bucket();
        self.log.flush().map(drop)
    }

    fn flush(&mut self, claim: &Claim) -> Result<LogPosition, StoreError> {
        claim.check()?;
        self.flushed = Instant::now();
        self.log.flush()
    }

    pub fn save(&mut self, claim: &Claim, live: &Live) -> Result<(), StoreError> {
        let start = Instant::now();
        let (mut body, findings) = match &self.phase {
            Phase::Learning(learner) => (learner.save(), Vec::new()),
            Phase::Evaluating(evaluation) => (evaluation.model().save(), codec::encode(evaluation.findings())),
        };
        let live = Live { rate: None, seconds_left: None, ..live.clone() };
        let checkpoint = Checkpoint { live, log: self.flush(claim)?, split: body.len() };
        body.extend(findings);
        claim.write_checkpoint(&checkpoint, &body)?;
        self.saving.saved(start.elapsed());
        Ok(())
    }
}

pub fn searching(model: Arc<dyn Model>, search: Option<Search>) -> Arc<dyn Model> {
    search.and_then(|search| model.with_search(search)).map_or(model, Arc::from)
}

/// For a viewer: the trained model, or else the one in the last checkpoint; `None` before there is either.
pub fn latest_model(store: &Store, run: &Run, data: &Dataset) -> Result<Option<Arc<dyn Model>>, StoreError> {
    // A new training is shown only while a worker is at it. Otherwise the result that it would replace stands.
    let working = store.workplace_of(run)?;
    let (folder, place) = match working.home.contents()?.is_marked {
        true => (working.home.workplace()?, working.place),
        false => store.locate(run).map(|standing| (standing.home, standing.place))?,
    };
    // A run that ends writes its model before it removes its checkpoint, so in this order one is found.
    let model = match folder.checkpoint()? {
        None => folder.model()?.map(|stored| stored.model.into()),
        Some((checkpoint, body)) => {
            let (saved, _) = checkpoint.parts(&body);
            let model = match checkpoint.live.tested {
                None => run
                    .recipe_in(&place)
                    .start(data.training.clone(), run.draw.seed, Some(saved))
                    .map(|start| start.model()),
                Some(_) => learn::load(run.kind, saved).map(Arc::from).map_err(Into::into),
            };
            Some(model.map_err(|error| folder.damaged_checkpoint(error))?)
        }
    };
    Ok(model.map(|model| searching(model, run.search)))
}
