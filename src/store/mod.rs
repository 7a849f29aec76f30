//! The store: a folder of plain files that workers write and everything else reads.
//!
//! Each file is written whole and renamed, or appended to by its one owner, and no server is
//! needed to share it, so it works on NFS. `docs/store.md` describes the format.

mod claim;
mod entry;
mod error;
mod file;
mod format;
mod grades;
mod history;
mod hold;
mod inventory;
mod journal;
mod log;
mod lookup;
mod process;
mod pulse;
mod record;
mod requests;
mod rescore;
mod root;
mod run;
mod state;
mod watch;
mod worker;

pub use claim::Claim;
pub use entry::{Ending, Entry, Role, WorkerInfo};
pub use error::StoreError;
pub use format::FORMAT;
pub use grades::Grader;
pub use history::History;
pub use inventory::Holding;
pub use journal::Journal;
pub use log::{Log, LogPosition, Point, Probe, Said, Snapshot};
pub use process::{ProcessState, now};
pub use record::{Checkpoint, Live, Manifest, Outcome, Predictions, Scoring, StoredModel};
pub use requests::{Ask, Requests};
pub use rescore::{Extent, Scorer};
pub use root::Store;
pub use run::RunFolder;
pub use state::{Counts, RunState, Status};
pub use watch::Watch;
pub use worker::Worker;
