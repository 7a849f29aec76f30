//! The store: a folder of plain files that workers write and everything else reads.
//!
//! Each file is written whole and renamed, or appended to by its one owner, and no server is
//! needed to share it, so it works on NFS. `docs/store.md` describes the format.

mod claim;
mod derived;
mod earlier;
mod entry;
mod error;
mod file;
mod grades;
mod hold;
mod inventory;
mod journal;
mod location;
mod log;
mod lookup;
mod model_file;
mod process;
mod pulse;
mod record;
mod requests;
mod restart;
mod root;
mod run;
mod scores;
mod state;
mod watch;
mod worker;

pub use claim::Claim;
pub use derived::fingerprint;
pub use entry::{Ending, Entry, Role, WorkerInfo};
pub use error::StoreError;
pub use grades::Grader;
pub use inventory::Holding;
pub use journal::Journal;
pub use location::Location;
pub use log::History;
pub use log::{Log, LogPosition, Point, Probe, Said, Snapshot};
pub use model_file::{ModelHeader, StoredModel};
pub use process::{ProcessState, now};
pub use record::{Checkpoint, Live, Manifest, Outcome, Predictions};
pub use requests::{Ask, Requests};
pub use restart::Asked;
pub use root::Store;
pub use run::RunFolder;
pub use scores::{Extent, Scored, Scorer, Scoring};
pub use state::{Counts, RunState, Status};
pub use watch::Watch;
pub use worker::Worker;

/// The version of the store's format. Every file names it.
pub const FORMAT: u32 = 1;
