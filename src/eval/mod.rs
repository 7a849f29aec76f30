//! Scoring translations against their targets.

mod align;
mod metrics;

pub use align::{Edit, Edits, align};
pub use metrics::{Metric, Metrics};
