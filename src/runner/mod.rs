//! Training a plan's runs at the same time, in this process or in one that outlives the terminal.

mod asking;
mod clock;
mod error;
mod exam;
mod latest;
mod monitor;
mod notice;
mod options;
mod queue;
mod shard;
mod steering;
mod training;
mod worker;

pub use asking::request_training;
pub use error::RunnerError;
pub use latest::latest_model;
pub use notice::{Exit, Notice};
pub use options::{MAX_JOBS, Options};
pub use shard::{Shard, share};
pub use steering::{Elsewhere, Steering, arguments, detach, stop};
pub use worker::train;
