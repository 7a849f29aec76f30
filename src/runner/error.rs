//! Why a worker could not work.

use std::io;

use crate::kernel::SimdError;
use crate::store::StoreError;
use crate::text::counted;

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error("cannot start a worker: {0}")]
    Start(#[from] io::Error),
    /// The other runs are finished.
    #[error("{} left waiting, for more memory or a smaller model or task: {first}", counted(*.count, "run"))]
    TooLarge { first: String, count: usize },
    /// What a background worker said as it gave up.
    #[error("{0}")]
    Worker(String),
}
