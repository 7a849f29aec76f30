//! One run in a worker's hands, from its claim to its outcome, a slice of time at a time.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::clock::thread_seconds;
use super::exam::{Exam, Findings, Uncovered};
use super::monitor::Monitor;
use super::saving::Saving;
use crate::codec::{self, DecodeError};
use crate::eval::{Metric, MetricValue, Metrics};
use crate::fault::Fault;
use crate::kernel::Simd;
use crate::learn::{self, LearnError, Learner, Model, Progress, Start, Step};
use crate::scenario::{Request, Run};
use crate::store::{
    self, Checkpoint, Claim, Live, Log, LogPosition, Manifest, Outcome, RunFolder, Scoring, StoreError,
};
use crate::task::{Dataset, Datasets};

const SLICE: Duration = Duration::from_millis(20);
/// An exam's batch doubles while it takes less than this.
const BATCH_TIME: Duration = Duration::from_millis(4);
const FLUSH_EVERY: Duration = Duration::from_millis(100);

/// What all of a worker's runs share.
pub struct Shared {
    pub datasets: Datasets,
    pub request: Request,
}

pub enum Slice {
    More,
    /// Its checkpoint was damaged, so it starts again.
    Restarted(StoreError),
    /// It was saved, to be taken up later; or another worker has taken it over.
    Parked,
    Ended(Outcome),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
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
    Testing { exam: Box<Exam>, batch: usize },
}

/// A run whose pairs are drawn and whose learner is in memory.
struct Open {
    data: Arc<Dataset>,
    phase: Phase,
    log: Log,
    monitor: Monitor,
    flushed: Instant,
    saving: Saving,
    /// Where it stood when it was taken up.
    first_step: f64,
    /// That of the trained model, once it is in the store.
    fingerprint: Option<String>,
}

pub struct Training {
    run: Arc<Run>,
    claim: Claim,
    live: Live,
    open: Option<Open>,
}

impl Training {
    /// Does no work yet.
    pub fn new(run: Arc<Run>, claim: Claim) -> Self {
        Self { live: claim.folder().saved_progress().unwrap_or_default(), run, claim, open: None }
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    /// Whether it has done enough since it was last saved to pay for being saved and put aside. A net
    /// starts an unfinished batch again, so one that is still on its first would never get on.
    pub fn may_be_parked(&self) -> bool {
        let has_moved = |open: &Open| self.live.progress.step > open.first_step || self.live.tested.is_some();
        self.open.as_ref().is_none_or(|open| open.saving.is_affordable() && has_moved(open))
    }

    /// Works for about a fiftieth of a second. An error or panic of the run's own is its outcome.
    pub fn slice(&mut self, shared: &Shared) -> Result<Slice, StoreError> {
        self.guarded(|training| training.work(shared))
    }

    pub fn park(&mut self) -> Result<Slice, StoreError> {
        self.guarded(|Self { open, claim, live, .. }| {
            open.as_mut().map(|open| open.save(claim, live)).transpose()?;
            Ok(Slice::Parked)
        })
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<Slice, Failure>) -> Result<Slice, StoreError> {
        let reason = match panic::catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(slice)) => return Ok(slice),
            Ok(Err(Failure::Store(StoreError::TakenOver { .. }))) => return Ok(Slice::Parked),
            Ok(Err(Failure::Store(error))) => return Err(error),
            Ok(Err(failure)) => failure.to_string(),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                format!("translab panicked, which is a bug: {}", text.unwrap_or("no reason given"))
            }
        };
        if let Some(open) = &mut self.open {
            open.log.close_bucket();
            open.log.flush()?;
        }
        self.end(Outcome { error: Some(reason), ..Outcome::default() })
    }

    fn end(&self, outcome: Outcome) -> Result<Slice, StoreError> {
        let simd = Simd::active().name().to_owned();
        let progress = self.live.progress.clone();
        let fingerprint = self.open.as_ref().and_then(|open| open.fingerprint.clone());
        let outcome = Outcome { simd, progress, fingerprint, ended: store::now(), ..outcome };
        self.claim.finish(&outcome)?;
        Ok(Slice::Ended(outcome))
    }

    fn work(&mut self, shared: &Shared) -> Result<Slice, Failure> {
        let start = Instant::now();
        let open = match &mut self.open {
            Some(open) => open,
            None => match self.load(shared) {
                Err(Failure::Store(damage @ StoreError::Damaged { .. })) => {
                    self.claim.restart()?;
                    return Ok(Slice::Restarted(damage));
                }
                loaded => self.open.insert(loaded?),
            },
        };
        loop {
            open.step(&self.run, &self.claim, &mut self.live)?;
            if let Phase::Testing { exam, .. } = &mut open.phase
                && exam.is_over()
            {
                let (mut metrics, predictions) = exam.results(&self.run.task);
                metrics.insert(Metric::CpuSeconds, MetricValue::Real((self.live.cpu_seconds * 1e6).round() / 1e6));
                open.flush(&self.claim)?;
                self.claim.write_predictions(&predictions)?;
                let scoring = Some(Scoring::of(&self.run.task));
                return Ok(self.end(Outcome { metrics, scoring, ..Outcome::default() })?);
            }
            if start.elapsed() >= SLICE {
                open.rest(start.elapsed(), &self.claim, &mut self.live)?;
                return Ok(Slice::More);
            }
        }
    }

    /// Starts the run, or takes it up at its checkpoint.
    fn load(&mut self, shared: &Shared) -> Result<Open, Failure> {
        let run = &self.run;
        let folder = self.claim.folder();
        let checkpoint = folder.checkpoint()?;
        self.claim.write_manifest(&Manifest::new(run, &shared.request))?;
        let trained = if checkpoint.is_none() { trained_without_extraction(run, folder) } else { None };
        let mut log = match &trained {
            Some((other, ..)) => self.claim.log_copied_from(other)?,
            None => self.claim.log(checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.log))?,
        };
        let data = shared.datasets.get(&run.task, run.draw)?;
        let phase = match (checkpoint, trained) {
            (Some((checkpoint, body)), _) => {
                let phase = Phase::resume(run, &data, &checkpoint, &body);
                self.live = checkpoint.live;
                phase.map_err(|error| folder.damaged_checkpoint(error))?
            }
            (None, Some((_, Outcome { metrics, progress, .. }, model))) => {
                let cpu_seconds = metrics.get(&Metric::CpuSeconds).map_or(0.0, |seconds| seconds.number());
                self.live = Live { progress, cpu_seconds, tested: Some(0.0), ..Live::default() };
                Phase::testing(Exam::new(run, model.into(), data.clone(), Findings::new(metrics, &data)))
            }
            (None, None) => {
                let start = thread_seconds();
                let phase = Phase::start(run, &data, None)?;
                self.live = Live { cpu_seconds: thread_seconds() - start, ..Live::default() };
                if let Phase::Testing { .. } = phase {
                    self.live.progress = Progress::READY;
                    self.live.tested = Some(0.0);
                }
                phase
            }
        };
        let monitor = Monitor::new(&run.task, &data, self.live.cpu_seconds, &mut log);
        let fingerprint = match &phase {
            Phase::Learning(_) => None,
            Phase::Testing { exam, .. } => Some(keep(exam.model(), run, &self.claim)?),
        };
        let saving = Saving::new(run.recipe.memory(&run.task.size()));
        Ok(Open {
            data,
            phase,
            log,
            monitor,
            flushed: Instant::now(),
            saving,
            first_step: self.live.progress.step,
            fingerprint,
        })
    }
}

/// Asking for extraction must not cost a finished run its training. A run that is being trained again
/// works in a folder that has no such neighbour, and one that is damaged is as good as none.
fn trained_without_extraction(run: &Run, folder: &RunFolder) -> Option<(RunFolder, Outcome, Box<dyn Model>)> {
    let other = RunFolder::at(folder.path().with_file_name(&run.extracts_from.as_ref()?.0));
    let outcome = other.outcome().ok()?.filter(|outcome| outcome.error.is_none())?;
    let model = other.model().ok()??.model;
    other.check_log(&outcome).ok()?;
    Some((other, outcome, model))
}

/// Stores a trained model before it is tested, so that nothing in the test can lose it. Gives its fingerprint.
fn keep(model: &dyn Model, run: &Run, claim: &Claim) -> Result<String, StoreError> {
    let saved = model.save();
    claim.write_model(run.kind.name, run.task.tokens(), &saved)?;
    Ok(blake3::hash(&saved).to_hex().to_string())
}

impl Phase {
    fn start(run: &Run, data: &Arc<Dataset>, saved: Option<&[u8]>) -> Result<Self, LearnError> {
        Ok(match run.recipe.start(data.training.clone(), run.draw.seed, saved)? {
            Start::Training(learner) => Self::Learning(learner),
            Start::Ready(model) => {
                Self::testing(Exam::new(run, model, data.clone(), Findings::new(Metrics::new(), data)))
            }
        })
    }

    fn resume(run: &Run, data: &Arc<Dataset>, checkpoint: &Checkpoint, body: &[u8]) -> Result<Self, LearnError> {
        let (saved, findings) = checkpoint.parts(body);
        if checkpoint.live.tested.is_none() {
            return Self::start(run, data, Some(saved));
        }
        Ok(Self::testing(Exam::new(run, learn::load(run.kind, saved)?.into(), data.clone(), codec::decode(findings)?)))
    }

    fn testing(exam: Exam) -> Self {
        Self::Testing { exam: Box::new(exam), batch: 16 }
    }
}

impl Open {
    fn step(&mut self, run: &Run, claim: &Claim, live: &mut Live) -> Result<(), Failure> {
        match &mut self.phase {
            Phase::Learning(learner) => {
                let start = thread_seconds();
                let mut events = Vec::new();
                let step = learner.step(&mut events);
                live.cpu_seconds += thread_seconds() - start;
                events.into_iter().for_each(|event| self.log.event(event, live.cpu_seconds));
                live.progress = learner.progress();
                if step? == Step::More {
                    self.monitor.observe(&**learner, &self.data, live, &mut self.log);
                    return Ok(());
                }
                let model = learner.model();
                self.fingerprint = Some(keep(&*model, run, claim)?);
                let snapshot = self.monitor.snapshot(&*model, &self.data, live, true);
                self.log.close_bucket();
                self.log.snapshot(snapshot.clone());
                live.snapshot = Some(snapshot);
                live.tested = Some(0.0);
                let findings = Findings::new(learner.metrics(), &self.data);
                self.phase = Phase::testing(Exam::new(run, model.into(), self.data.clone(), findings));
            }
            Phase::Testing { exam, batch } => {
                let start = Instant::now();
                exam.step(*batch)?;
                exam.extract()?;
                live.tested = Some(exam.fraction());
                *batch = if start.elapsed() < BATCH_TIME { (*batch * 2).min(4_096) } else { (*batch / 2).max(16) };
            }
        }
        Ok(())
    }

    /// The chores at the end of a slice.
    fn rest(&mut self, worked: Duration, claim: &Claim, live: &mut Live) -> Result<(), StoreError> {
        self.monitor.time(live);
        self.saving.add_work(worked);
        if self.saving.is_due() {
            self.save(claim, live)?;
        } else if self.flushed.elapsed() >= FLUSH_EVERY {
            self.flush(claim)?;
        }
        Ok(())
    }

    fn flush(&mut self, claim: &Claim) -> Result<LogPosition, StoreError> {
        claim.check()?;
        self.flushed = Instant::now();
        self.log.flush()
    }

    fn save(&mut self, claim: &Claim, live: &Live) -> Result<(), StoreError> {
        let start = Instant::now();
        let (mut body, findings) = match &self.phase {
            Phase::Learning(learner) => (learner.save(), Vec::new()),
            Phase::Testing { exam, .. } => (exam.model().save(), codec::encode(exam.findings())),
        };
        let live = Live { rate: None, seconds_left: None, ..live.clone() };
        let checkpoint = Checkpoint { live, log: self.flush(claim)?, split: body.len() };
        body.extend(findings);
        claim.write_checkpoint(&checkpoint, &body)?;
        self.saving.saved(start.elapsed());
        Ok(())
    }
}
