//! Inside: the selected model's work on one input, and a picture of each thing that it has.

mod extractor;
mod layout;
mod page;
mod panes;
mod pictures;
mod rerun;
mod specimen;
mod state;
mod trace;

pub use specimen::Input;
pub use state::Inside;
