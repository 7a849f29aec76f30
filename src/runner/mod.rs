//! Training a plan's runs at the same time, in this process or in one that outlives the terminal.

mod asking;
mod budget;
mod clock;
mod control;
mod error;
mod exam;
mod extracted;
mod latest;
mod monitor;
mod notice;
mod options;
mod queue;
mod saving;
mod shard;
mod steering;
#[cfg(test)]
mod tests;
mod training;
mod worker;

pub use asking::{Restarts, request_training};
pub use budget::Budget;
pub use control::{arguments, ask_to_stop, detach, wait_for};
pub use error::RunnerError;
pub use latest::latest_model;
pub use notice::{Exit, Notice};
pub use options::{MAX_JOBS, Options};
pub use shard::{Shard, share};
pub use steering::{Elsewhere, Steering};
pub use worker::train;
