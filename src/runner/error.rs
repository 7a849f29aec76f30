//! Why a worker could not work.

use std::io;

use crate::kernel::SimdError;
use crate::store::StoreError;

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("cannot start a worker: {0}")]
    Start(#[from] io::Error),
    /// What a background worker said as it gave up.
    #[error("{0}")]
    Worker(String),
}
