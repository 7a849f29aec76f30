//! Training a plan as a Slurm job array. Each task of the array is `translab run --shard`, so the
//! store is all that its workers share; Slurm is asked only about jobs that have not started.

mod command;
mod jobs;
mod limit;
mod profile;
mod queued;
mod script;

pub use command::SlurmError;
pub use jobs::Jobs;
pub use limit::{USUAL_MAX_ARRAY_SIZE, max_array_tasks};
pub use profile::Profile;
pub use queued::Queued;
pub use script::Script;
