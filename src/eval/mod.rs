//! Scoring translations against their targets.

mod align;
mod judge;
mod metrics;
mod score;

pub use align::{Edit, Edits, align};
pub use judge::{Judge, Verdict};
pub use metrics::{Metric, Metrics};
pub use score::{MEASURES, Measure, Score, percent};
