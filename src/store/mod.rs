//! The store: a folder of plain files that workers write and everything else reads.
//!
//! Each file is written whole and renamed, or appended to by its one owner, and nothing but file
//! locks is needed to share it, so it works on NFS. `docs/store.md` describes the format.

mod error;
mod file;
mod format;
mod grades;
mod history;
mod inventory;
mod journal;
mod log;
mod process;
mod record;
mod requests;
mod rescore;
mod root;
mod run;
mod watch;

pub use error::StoreError;
pub use format::FORMAT;
pub use grades::Grader;
pub use history::History;
pub use inventory::Holding;
pub use journal::{Ending, Entry, Journal, Role, Worker, WorkerInfo};
pub use log::{Log, LogPosition, Point, Probe, Said, Snapshot};
pub use process::now;
pub use record::{Checkpoint, Live, Manifest, Outcome, Predictions, Scoring, StoredModel};
pub use requests::{Ask, Requests};
pub use rescore::Scorer;
pub use root::Store;
pub use run::{Claim, RunFolder};
pub use watch::{Counts, RunState, Status, Watch};
