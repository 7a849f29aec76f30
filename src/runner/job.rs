//! One run in a worker's hands, a slice of time at a time.
//!
//! A run has up to three stages, and each is skipped if the store already has what it makes: training and
//! evaluating the model, evaluating it with the run's own search, and extracting a machine from it.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::saving::Saving;
use super::stopping::Stopping;
use super::training::{Failure, Outset, Training};
use crate::cores::Cores;
use crate::extract::{Extraction, Limits, Sources, Subject};
use crate::kernel::Simd;
use crate::learn::Model;
use crate::scenario::{Request, Run};
use crate::store::{self, Claim, Live, Location, Manifest, Outcome, StoreError};
use crate::task::{Dataset, Datasets};

const SLICE: Duration = Duration::from_millis(20);

/// What all of a worker's runs share.
pub struct Shared {
    pub datasets: Arc<Datasets>,
    pub request: Request,
    pub stopping: Stopping,
    /// The threads that no run wants, for those in hand to borrow.
    pub cores: Arc<Cores>,
}

/// How a slice of work ended.
pub enum Slice {
    More,
    /// Its checkpoint was damaged, so it starts again.
    Restarted(StoreError),
    /// A file that it starts from is damaged, so it must be trained again from the beginning.
    Damaged(StoreError),
    /// It was saved, to be taken up later; or another worker has taken it over.
    Parked,
    Ended(Outcome),
}

enum Stage {
    /// The next stage has yet to be loaded.
    Between,
    Training(Box<Training>),
    Extracting(Box<Extracting>),
}

struct Extracting {
    model: Box<dyn Model>,
    fingerprint: String,
    extraction: Extraction,
    saving: Saving,
}

impl Extracting {
    fn open(claim: &Claim, data: &Dataset, stopping: &Stopping) -> Result<Option<Self>, StoreError> {
        let model = claim.folder().trained_model()?.model;
        let fingerprint = store::fingerprint(&model.save());
        let saved = claim.folder().saved_extraction(&fingerprint);
        let Some(resumed) = stopping.unless(move || Extraction::resume(&saved?).ok()) else { return Ok(None) };
        let begin = || Extraction::new(&Subject::Model(&*model), Sources::of(data), Limits::default());
        Ok(Some(Self { extraction: resumed.unwrap_or_else(begin), model, fingerprint, saving: Saving::new(0) }))
    }

    fn save(&mut self, claim: &Claim) -> Result<(), StoreError> {
        let start = Instant::now();
        claim.check()?;
        claim.folder().save_extraction(&self.fingerprint, &self.extraction)?;
        self.saving.saved(start.elapsed());
        Ok(())
    }
}

pub struct Job {
    run: Arc<Run>,
    location: Location,
    claim: Claim,
    live: Live,
    stage: Stage,
}

impl Job {
    /// Does no work yet.
    pub fn new(run: Arc<Run>, location: Location, claim: Claim) -> Self {
        Self { live: claim.folder().saved_progress().unwrap_or_default(), run, location, claim, stage: Stage::Between }
    }

    pub fn live(&self) -> &Live {
        &self.live
    }

    /// Whether putting it aside now would lose little.
    pub fn may_be_parked(&self) -> bool {
        match &self.stage {
            Stage::Between => true,
            Stage::Training(training) => training.may_be_parked(&self.live),
            Stage::Extracting(..) => false,
        }
    }

    /// Works for about a fiftieth of a second. An error or panic of the run's own is its outcome.
    pub fn slice(&mut self, shared: &Shared) -> Result<Slice, StoreError> {
        self.guarded(|job| shared.cores.offer(|| job.work(shared)))
    }

    pub fn park(&mut self) -> Result<Slice, StoreError> {
        self.guarded(|job| {
            match &mut job.stage {
                Stage::Between => {}
                Stage::Training(training) => training.save(&job.claim, &job.live)?,
                Stage::Extracting(extracting) => extracting.save(&job.claim)?,
            }
            Ok(Slice::Parked)
        })
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Self) -> Result<Slice, Failure>) -> Result<Slice, StoreError> {
        let reason = match panic::catch_unwind(AssertUnwindSafe(|| work(self))) {
            Ok(Ok(slice)) => return Ok(slice),
            // Whatever failed, the run is now another worker's.
            _ if matches!(self.claim.check(), Err(StoreError::TakenOver { .. })) => return Ok(Slice::Parked),
            Ok(Err(Failure::Store(error))) => return Err(error),
            Ok(Err(failure)) => failure.to_string(),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                format!("translab panicked, which is a bug: {}", text.unwrap_or("no reason given"))
            }
        };
        if let Stage::Training(training) = &mut self.stage {
            training.close_log()?;
        }
        let failed = self.stamped(Outcome { error: Some(reason), ..Outcome::default() });
        // Only extraction comes after a result, and its failure must not replace that.
        if self.claim.folder().contents()?.has_result {
            self.claim.folder().write_extraction_failure(&failed)?;
        } else {
            self.claim.finish(&failed)?;
        }
        Ok(Slice::Ended(failed))
    }

    fn stamped(&self, outcome: Outcome) -> Outcome {
        let fingerprint = if let Stage::Training(training) = &self.stage { training.fingerprint.clone() } else { None };
        let simd = Simd::active().name().to_owned();
        Outcome { simd, progress: self.live.progress.clone(), fingerprint, ended: store::now(), ..outcome }
    }

    fn work(&mut self, shared: &Shared) -> Result<Slice, Failure> {
        let start = Instant::now();
        while start.elapsed() < SLICE {
            match &mut self.stage {
                Stage::Between => match self.load(shared) {
                    Ok(None) => {}
                    Ok(Some(outcome)) => return Ok(Slice::Ended(outcome)),
                    Err(Failure::Store(damage @ StoreError::Damaged { .. })) => return Ok(self.recover(damage)?),
                    Err(failure) => return Err(failure),
                },
                Stage::Training(training) => {
                    if let Some(outcome) = training.step(&self.claim, &mut self.live)? {
                        self.claim.finish(&self.stamped(outcome))?;
                        self.stage = Stage::Between;
                    }
                }
                Stage::Extracting(extracting) => {
                    let Extracting { model, extraction, .. } = &mut **extracting;
                    let extracted = extraction.step(&mut Subject::Model(&**model))?;
                    self.live.tested = Some(extraction.fraction());
                    if let Some(extracted) = extracted {
                        self.claim.folder().write_machine(&**model, &extracted)?;
                        self.stage = Stage::Between;
                    }
                }
            }
        }
        match &mut self.stage {
            Stage::Between => {}
            Stage::Training(training) => training.rest(start.elapsed(), &self.claim, &mut self.live)?,
            Stage::Extracting(extracting) => {
                extracting.saving.add_work(start.elapsed());
                if extracting.saving.is_due() {
                    extracting.save(&self.claim)?;
                }
            }
        }
        Ok(Slice::More)
    }

    /// Loads the next stage, or gives the outcome if none is left. It gives up when the worker is to stop.
    fn load(&mut self, shared: &Shared) -> Result<Option<Outcome>, Failure> {
        let run = self.run.clone();
        let inner_search = self.location.place.inner_search;
        let mut outcome = self.claim.folder().outcome()?;
        let is_trained = outcome.as_ref().is_some_and(Outcome::is_good) || self.claim.is_inside();
        if let Some(search) = inner_search.filter(|_| is_trained) {
            self.claim.enter(search)?;
            outcome = self.claim.folder().outcome()?;
        }
        if outcome.is_some()
            && let Some(outcome) = self.location.outcome(&run)?
        {
            return Ok(Some(outcome));
        }
        let (datasets, task, draw) = (shared.datasets.clone(), run.task.clone(), run.draw);
        let Some(data) = shared.stopping.unless(move || datasets.get(&task, draw)).transpose()? else {
            return Ok(None);
        };
        if outcome.is_some() {
            let extracting = Extracting::open(&self.claim, &data, &shared.stopping)?;
            self.stage = extracting.map_or(Stage::Between, |extracting| Stage::Extracting(extracting.into()));
            return Ok(None);
        }
        // The outer folder of a run with its own search is that of the default search.
        let search = run.search.filter(|_| self.claim.is_inside() || inner_search.is_none());
        self.write_manifest(shared, search.is_some())?;
        let trained = self.claim.is_inside().then_some(&self.location.home);
        let outset = Outset { recipe: run.recipe_in(&self.location.place), data, run, search, trained };
        self.stage = Stage::Training(Box::new(Training::open(outset, &self.claim, &mut self.live)?));
        Ok(None)
    }

    /// A run that an earlier version began keeps the manifest that says so.
    fn write_manifest(&self, shared: &Shared, has_search: bool) -> Result<(), StoreError> {
        if self.location.is_outdated(&self.run) && matches!(self.claim.folder().manifest(), Ok(Some(_))) {
            return Ok(());
        }
        let place = &self.location.place;
        let settings = if has_search { self.run.settings_in(place) } else { self.run.recipe_in(place).settings() };
        self.claim.write_manifest(&Manifest::new(&self.run, &shared.request, place.version, settings))
    }

    /// Restarts here if only the checkpoint is damaged. A run in an earlier place must restart in today's.
    fn recover(&mut self, damage: StoreError) -> Result<Slice, StoreError> {
        let contents = self.claim.folder().contents()?;
        if contents.has_checkpoint && !contents.has_result && self.location.place.name == self.run.name {
            self.claim.restart()?;
            return Ok(Slice::Restarted(damage));
        }
        Ok(Slice::Damaged(damage))
    }
}
