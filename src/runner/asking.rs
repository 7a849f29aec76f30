//! What a command asks of the store before its runs are trained.

use std::sync::Arc;

use crate::scenario::Run;
use crate::store::{Ask, Store, StoreError};

/// Asking for runs by command lifts their pauses and, if `fresh`, has them trained again.
pub fn request_training(store: &Store, runs: &[Arc<Run>], fresh: bool) -> Result<(), StoreError> {
    let requests = store.requests()?;
    let names = runs.iter().map(|run| run.name.0.as_str());
    names
        .clone()
        .filter(|name| requests.has(Ask::Pause, name))
        .try_for_each(|name| store.withdraw(Ask::Pause, name))?;
    if fresh { store.ask(Ask::Restart, names) } else { Ok(()) }
}
