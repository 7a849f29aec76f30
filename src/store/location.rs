//! Which folder of a store stands for a run.
//!
//! A run has several [`Place`]s: today's, and those that earlier versions gave it. A result in an earlier place
//! stands until `--fresh` marks it as superseded for that run, and even then until today's model is trained and tested.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Outcome, RunFolder, Store, StoreError};
use crate::eval::Metric;
use crate::scenario::{Place, Run, RunName};

/// One of a run's places, in a store.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub place: Place,
    /// Where the run is trained.
    pub home: RunFolder,
    /// It is an earlier place, and the run has been asked to train again in today's.
    pub is_superseded: bool,
}

/// How much of a run a folder has, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Holds {
    Nothing,
    /// A checkpoint, or the error in which training ended.
    Attempt,
    /// The trained model, but not yet the run's own search or its machine.
    Model,
    Result,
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

    /// How the run ended, once all that it asks for is there: its training, its search and its machine.
    pub fn outcome(&self, run: &Run) -> Result<Option<Outcome>, StoreError> {
        let Some(mut outcome) = self.home.outcome()? else { return Ok(None) };
        let folder = self.folder();
        if folder != self.home && outcome.is_good() {
            let Some(mut inner) = folder.outcome()? else { return Ok(None) };
            // The same model may have been trained again since, in another time.
            if let Some(seconds) = inner.metrics.get_mut(&Metric::CpuSeconds) {
                *seconds = outcome.metrics.get(&Metric::CpuSeconds).copied().unwrap_or(*seconds);
            }
            outcome = Outcome { ended: inner.ended.max(outcome.ended), ..inner };
        }
        if !outcome.is_good() || !run.extracts || self.has_extracted(&outcome) {
            return Ok(Some(outcome));
        }
        Ok(folder.extraction()?.map(|ended| match ended {
            Ok(()) => outcome,
            Err(failed) => Outcome { fingerprint: outcome.fingerprint, ..failed },
        }))
    }

    /// [`Self::outcome`], after reading the files that go with it and checking their seals.
    pub fn verified_outcome(&self, run: &Run) -> Result<Option<Outcome>, StoreError> {
        self.home.verified_outcome()?;
        if self.place.inner_search.is_some() {
            self.folder().verified_outcome()?;
        }
        self.outcome(run)
    }

    fn holds(&self, run: &Run) -> Result<Holds, StoreError> {
        Ok(match self.home.outcome() {
            Ok(Some(outcome)) if outcome.is_good() => match self.outcome(run) {
                Ok(None) => Holds::Model,
                _ => Holds::Result,
            },
            _ if self.is_superseded => Holds::Nothing,
            // A damaged result stands, so that the damage is reported and the run is trained again.
            Err(_) => Holds::Result,
            Ok(Some(_)) => Holds::Attempt,
            Ok(None) if self.home.contents()?.has_checkpoint => Holds::Attempt,
            Ok(None) => Holds::Nothing,
        })
    }
}

impl Store {
    /// Where today's learner trains a run.
    pub fn todays_location(&self, run: &Run) -> Location {
        Location { place: run.places[0].clone(), home: self.run(&run.name), is_superseded: false }
    }

    /// The run's earlier places, of those that are among `folders`.
    pub fn earlier_locations(&self, run: &Run, folders: &HashSet<RunName>) -> Result<Vec<Location>, StoreError> {
        let locate = |place: &Place| {
            let home = self.run(&place.name);
            // A successor may since have become an earlier place itself.
            let is_superseded = home.successors()?.iter().any(|name| run.places.iter().any(|own| own.name == *name));
            Ok(Location { is_superseded, place: place.clone(), home })
        };
        run.places[1..].iter().filter(|place| folders.contains(&place.name)).map(locate).collect()
    }

    pub(super) fn earlier_folders(&self, run: &Run) -> Result<HashSet<RunName>, StoreError> {
        let mut folders = HashSet::new();
        for place in &run.places[1..] {
            folders.extend(self.run(&place.name).exists()?.then(|| place.name.clone()));
        }
        Ok(folders)
    }

    /// Where the run stands: with a result if it has one anywhere, and otherwise where its training goes on.
    pub fn locate(&self, run: &Run) -> Result<Location, StoreError> {
        self.locate_among(run, &self.earlier_folders(run)?)
    }

    /// As [`Self::locate`], for a caller that knows which `folders` the store has.
    pub fn locate_among(&self, run: &Run, folders: &HashSet<RunName>) -> Result<Location, StoreError> {
        let mut best = self.todays_location(run);
        let rank = |it: &Location| -> Result<_, StoreError> {
            let holds = it.holds(run)?;
            // The model is chosen first, so that every search has the same one. Today's folder may have been trained for
            // another run that shares it, so an older model goes first, unless it has been replaced.
            let standing_model = (holds >= Holds::Model && !it.is_superseded).then_some(Reverse(it.place.version));
            Ok((standing_model, holds, !it.is_superseded))
        };
        for earlier in self.earlier_locations(run, folders)? {
            if rank(&earlier)? > rank(&best)? {
                best = earlier;
            }
        }
        Ok(best)
    }

    /// The folder with a run's model and results.
    pub fn folder_of(&self, run: &Run) -> Result<RunFolder, StoreError> {
        Ok(self.locate(run)?.folder())
    }

    /// Where a worker is to work on a run. Training begins only in today's place, but goes on in any.
    pub fn workplace_of(&self, run: &Run) -> Result<Location, StoreError> {
        let standing = self.locate(run)?;
        let can_go_on = || standing.home.workplace()?.contents().map(|it| it.has_checkpoint || it.has_result);
        Ok(if standing.heeds_restart(run) || !can_go_on()? { self.todays_location(run) } else { standing })
    }
}
