//! Why the lab could not do what it was asked.

use crate::fault::Fault;
use crate::runner::RunnerError;
use crate::scenario::Diagnostics;
use crate::slurm::SlurmError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum LabError {
    #[error(transparent)]
    Scenario(#[from] Diagnostics),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error("{0}. Slurm may still have these runs, so the lab starts no worker here")]
    Slurm(#[from] SlurmError),
    #[error("the terminal failed: {0}")]
    Terminal(#[from] std::io::Error),
}

impl LabError {
    /// For the foot of the screen.
    pub(super) fn briefly(&self) -> String {
        let (message, help) = match self {
            Self::Scenario(Diagnostics(all)) if !all.is_empty() => (all[0].message.clone(), all[0].help.as_ref()),
            Self::Fault(fault) => (fault.message.clone(), fault.help.as_ref()),
            other => (other.to_string(), None),
        };
        help.map_or(message.clone(), |help| format!("{message}; {help}"))
    }
}
