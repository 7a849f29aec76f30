//! What the runs of a plan came to: summaries, tables and figures.

mod breakdown;
pub mod chart;
pub mod charts;
mod columns;
mod comparison;
mod confusion;
mod coordinates;
mod figures;
mod items;
mod json;
mod marks;
mod markup;
mod projection;
mod sheet;
mod sheets;
mod significance;
mod statistics;
mod summary;
mod table;
mod tasks;

pub use chart::Chart;
pub use columns::{summary_tables, summary_tables_beside};
pub use confusion::{Confusion, Mistake, Tally};
pub use figures::{Figure, diagram};
pub use marks::{Marks, ReportError};
pub use projection::Projection;
pub use sheet::{Sheet, SheetError};
pub use statistics::Spread;
pub use summary::{Cell, Report};
pub use table::{Heading, Line, Row, Table};
