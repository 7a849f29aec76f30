//! Which folder of a store stands for a run.
//!
//! A run may have several [`Place`]s, since each version of its learner gives it another name. The newest
//! version that has a result stands for it, until `--fresh` trains today's.

use std::collections::HashSet;

use super::{Outcome, RunFolder, Store, StoreError};
use crate::scenario::{Place, Run, RunName};

/// One of a run's places, in a store.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub place: Place,
    /// Where the run is trained.
    pub home: RunFolder,
}

impl Location {
    /// The folder with the run's model and results: `home`, or the one inside it for the run's own search.
    pub fn folder(&self) -> RunFolder {
        self.place.inner_search.map_or_else(|| self.home.clone(), |search| self.home.for_search(search))
    }

    /// Whether an earlier version of the learner trained it, or began to.
    pub fn is_outdated(&self, run: &Run) -> bool {
        self.place.version < run.version()
    }

    /// Why training the run again would not give the models that it had.
    pub fn unrepeatable(&self, run: &Run) -> Option<String> {
        if self.is_outdated(run) {
            let (then, now) = (self.place.version, run.version());
            return Some(format!("version {then} of the learner trained this run, and this is version {now}"));
        }
        let trained_with_search = run.search.is_some() && self.place.inner_search.is_none();
        trained_with_search.then(|| "this run is from a release in which the search had a part in training".to_owned())
    }

    /// How the run ended, once all that it asks for is there: its training, its search and its machine.
    pub fn outcome(&self, run: &Run) -> Result<Option<Outcome>, StoreError> {
        let folder = self.folder();
        let mut outcome = self.home.outcome()?;
        if folder != self.home && outcome.as_ref().is_some_and(Outcome::is_good) {
            outcome = folder.outcome()?;
        }
        match outcome {
            Some(done) if done.is_good() && run.extracts && !self.has_extracted(&done) => match folder.extraction()? {
                None => Ok(None),
                Some(Ok(())) => Ok(Some(done)),
                Some(Err(failed)) => Ok(Some(Outcome { fingerprint: done.fingerprint, ..failed })),
            },
            outcome => Ok(outcome),
        }
    }

    /// Whether the outcome's own figures are those of an extracted machine.
    pub(super) fn has_extracted(&self, outcome: &Outcome) -> bool {
        self.place.is_extraction && outcome.is_of_first_release()
    }

    /// A damaged result counts, so that the damage is reported and the run is trained again.
    fn has_result(&self) -> bool {
        self.home.outcome().map_or(true, |outcome| outcome.is_some_and(|it| it.is_good()))
    }
}

impl Store {
    fn at(&self, place: &Place) -> Location {
        Location { home: self.run(&place.name), place: place.clone() }
    }

    /// Where today's learner trains a run.
    pub fn todays_location(&self, run: &Run) -> Location {
        self.at(&run.places[0])
    }

    /// Where the run stands: with a result if it has one anywhere, and otherwise where its training goes on.
    pub fn locate(&self, run: &Run) -> Result<Location, StoreError> {
        let mut folders = HashSet::new();
        for place in &run.places[1..] {
            folders.extend(self.run(&place.name).exists()?.then(|| place.name.clone()));
        }
        self.locate_among(run, &folders)
    }

    /// As [`Self::locate`], for a caller that knows which `folders` the store has.
    pub fn locate_among(&self, run: &Run, folders: &HashSet<RunName>) -> Result<Location, StoreError> {
        let todays = self.todays_location(run);
        let earlier = run.places[1..].iter().filter(|place| folders.contains(&place.name));
        if earlier.clone().next().is_none() {
            return Ok(todays);
        }
        let started: Vec<_> = std::iter::once(todays.clone()).chain(earlier.map(|place| self.at(place))).collect();
        let mut trained: Vec<_> = started.iter().filter(|location| location.has_result()).collect();
        if let Some(&newest) = trained.first() {
            trained.retain(|location| location.place.version == newest.place.version);
            // Of one version, a folder that has all that the run asks for saves the most work.
            let is_whole = |location: &&Location| !matches!(location.outcome(run), Ok(None));
            return Ok(trained.into_iter().find(is_whole).unwrap_or(newest).clone());
        }
        for location in started {
            let contents = location.home.contents()?;
            if contents.has_checkpoint || contents.has_result {
                return Ok(location);
            }
        }
        Ok(todays)
    }

    /// The folder with a run's model and results.
    pub fn folder_of(&self, run: &Run) -> Result<RunFolder, StoreError> {
        Ok(self.locate(run)?.folder())
    }

    /// Today's location, if training there has begun to replace the outdated run that is `standing`.
    pub fn successor(&self, run: &Run, standing: &Location) -> Result<Option<Location>, StoreError> {
        let todays = self.todays_location(run);
        if !standing.is_outdated(run) || !todays.home.exists()? {
            return Ok(None);
        }
        let contents = todays.home.contents()?;
        Ok((contents.has_replacement || !contents.has_result).then_some(todays))
    }

    /// Where a worker is to work on a run. Only today's learner can start one from the beginning.
    pub fn workplace_of(&self, run: &Run, is_restarted: bool) -> Result<Location, StoreError> {
        let standing = self.locate(run)?;
        if standing.is_outdated(run) {
            let begun = standing.home.workplace()?.contents()?;
            if is_restarted || !(begun.has_checkpoint || begun.has_result) {
                return Ok(self.todays_location(run));
            }
        }
        Ok(self.successor(run, &standing)?.unwrap_or(standing))
    }
}
