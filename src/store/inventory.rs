//! Everything that a store holds, whichever scenario it came from.

use std::fs;

use super::{Ask, Manifest, Store, StoreError, file};
use crate::scenario::RunName;

/// One run's folder.
#[derive(Debug)]
pub struct Holding {
    pub name: RunName,
    pub manifest: Option<Manifest>,
    pub is_finished: bool,
    pub bytes: u64,
    /// What is wrong with its files.
    pub damage: Option<StoreError>,
}

impl Store {
    /// Reads and checks every run.
    pub fn inventory(&self) -> Result<Vec<Holding>, StoreError> {
        let is_run = |name: &String| name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let holding = |name: RunName| {
            let folder = self.run(&name);
            let files = fs::read_dir(folder.path()).into_iter().flatten();
            let bytes = files.filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len())).sum();
            let checked = folder.checkpoint().and_then(|_| folder.verified_outcome());
            let is_finished = matches!(checked, Ok(Some(_)));
            let checked = checked.and_then(|outcome| match outcome {
                Some(outcome) if outcome.error.is_none() => folder.check_log(&outcome),
                _ => Ok(()),
            });
            Holding { manifest: folder.manifest().ok().flatten(), is_finished, bytes, damage: checked.err(), name }
        };
        Ok(file::list(&self.runs())?.into_iter().filter(is_run).map(RunName).map(holding).collect())
    }

    /// Removes a run, unless a worker holds it.
    pub fn remove(&self, name: &RunName) -> Result<bool, StoreError> {
        let Some(claim) = self.run(name).claim()? else { return Ok(false) };
        claim.remove()?;
        [Ask::Pause, Ask::Restart, Ask::Next].into_iter().try_for_each(|ask| self.withdraw(ask, &name.0))?;
        Ok(true)
    }
}
