//! Training a plan as a Slurm job array. Each task of the array is `translab run --shard`, so the
//! store is all that its workers share; Slurm is asked only about jobs that have not started.

mod jobs;
mod profile;
mod queued;
mod script;

pub use jobs::{Jobs, max_array_tasks};
pub use profile::Profile;
pub use queued::Queued;
pub use script::Script;
