//! The lab: a screen that reads the store and steers workers.

use std::path::PathBuf;

use crate::scenario::{Diagnostics, Source};
use crate::store::StoreError;

/// What the command line asks of the lab.
#[derive(Debug)]
pub struct Launch {
    /// With none, the lab offers a choice.
    pub source: Option<Source>,
    pub set: Vec<String>,
    pub only: Vec<String>,
    pub store: Option<PathBuf>,
    pub jobs: Option<usize>,
    pub fresh: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum LabError {
    #[error(transparent)]
    Scenario(#[from] Diagnostics),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the terminal failed: {0}")]
    Terminal(#[from] std::io::Error),
}

pub fn open(_launch: Launch) -> Result<(), LabError> {
    todo!()
}
