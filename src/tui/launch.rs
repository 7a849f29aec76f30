//! What the command line asks of the lab.

use std::path::PathBuf;

use super::LabError;
use super::look::Look;
use super::study::{Reading, Study};
use crate::runner;
use crate::scenario::{Request, Source};
use crate::store::Store;

#[derive(Debug)]
pub struct Launch {
    /// With none, the lab offers a choice.
    pub source: Option<Source>,
    pub set: Vec<String>,
    pub only: Vec<String>,
    pub store: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub fresh: bool,
    /// Start no training unless a key asks for it.
    pub only_watches: bool,
    pub look: Look,
}

impl Launch {
    pub(super) fn study(&self, source: Source) -> Result<Study, LabError> {
        let store = Store::open(self.store.clone().unwrap_or_else(|| Store::default_path(&source)))?;
        let reading = Reading::of(&Request { source, set: self.set.clone(), only: self.only.clone() }, &store);
        if let (Ok(plan), true) = (&reading.plan, self.fresh) {
            runner::request_training(&store, &plan.runs, true)?;
        }
        Study::open(reading, store, self.jobs, !self.only_watches)
    }
}
