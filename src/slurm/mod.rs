//! Training a plan as a Slurm job array. Each task of the array is `translab run --shard`, so the
//! store is all that its workers share; Slurm is asked only about jobs that have not started.

mod command;
mod jobs;
mod options;
mod profile;
mod script;

pub use command::{SlurmError, USUAL_MAX_ARRAY_SIZE, max_array_tasks};
pub use jobs::{Jobs, Queued};
pub use profile::{Profile, Resources};
pub use script::Script;
