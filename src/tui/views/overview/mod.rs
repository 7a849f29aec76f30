//! The Overview: the runs, how the selected one is going, and some translations.

mod curves;
mod finding;
mod layout;
mod page;
mod runs;
mod state;
mod translations;

pub use state::Overview;
