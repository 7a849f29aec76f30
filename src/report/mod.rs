//! What the runs of a plan came to: summaries, tables and figures.

mod breakdown;
pub mod chart;
pub mod charts;
mod choice;
mod confusion;
pub mod curves;
mod figures;
mod json;
mod latex;
mod markup;
mod projection;
mod published;
mod rows;
mod sheet;
mod sheets;
mod significance;
mod spectrogram;
mod statistics;
mod summary;
mod summary_tables;
mod table;
mod tasks;
mod test_results;

pub use chart::Chart;
pub use confusion::{Confusion, Mistake, Tally};
pub use figures::{Figure, diagram};
pub use projection::Projection;
pub use rows::Per;
pub use sheet::{Sheet, SheetError};
pub use spectrogram::{Spectrogram, tick_interval};
pub use statistics::{Spread, quantile};
pub use summary::{Cell, Report};
pub use summary_tables::{summary_tables, summary_tables_beside};
pub use table::{Heading, Line, Row, Table};
pub use test_results::{ReportError, TestResults};
