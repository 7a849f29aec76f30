//! Why a command could not do its work.

use std::io;

use crate::fault::Fault;
use crate::kernel::SimdError;
use crate::report::{ReportError, SheetError};
use crate::runner::RunnerError;
use crate::scenario::{Diagnostic, Diagnostics};
use crate::slurm::SlurmError;
use crate::store::StoreError;
use crate::translator::OpenError;
use crate::tui::LabError;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error(transparent)]
    Scenario(#[from] Diagnostics),
    #[error(transparent)]
    Fault(#[from] Fault),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Runner(#[from] RunnerError),
    #[error(transparent)]
    Slurm(#[from] SlurmError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error(transparent)]
    Model(#[from] OpenError),
    #[error(transparent)]
    Lab(#[from] LabError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl From<ReportError> for CliError {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Store(error) => error.into(),
            ReportError::Task(fault) => fault.into(),
        }
    }
}

impl From<SheetError> for CliError {
    fn from(error: SheetError) -> Self {
        match error {
            SheetError::Report(error) => error.into(),
            SheetError::Output(error) => error.into(),
        }
    }
}

impl CliError {
    /// The reader has had enough, as `head` does.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }

    pub fn diagnostics(self) -> Vec<Diagnostic> {
        match self {
            Self::Scenario(found) | Self::Model(OpenError::Input(found)) | Self::Lab(LabError::Scenario(found)) => {
                found.0
            }
            Self::Fault(fault) | Self::Lab(LabError::Fault(fault)) => vec![fault.into()],
            other => vec![Diagnostic::error(other)],
        }
    }
}
