//! What the runs of a plan came to: summaries, tables and figures.

mod columns;
mod json;
mod statistics;
mod summary;
mod table;
mod weights;

pub use columns::{Column, summary_tables};
pub use statistics::Spread;
pub use summary::{Cell, Report, has_failed};
pub use table::{Heading, Line, Row, Table};
pub use weights::safetensors;
