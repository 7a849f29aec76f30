//! Scoring translations against their targets.

mod align;
mod judge;
mod metrics;
mod pieces;
mod score;
mod seen;

pub use align::{Edit, Edits, align};
pub use judge::{Judge, Set, Verdict};
pub use metrics::{Better, Metric, MetricValue, Metrics, Unit};
pub use pieces::Namesakes;
pub use score::{Measure, Score, percent};
pub use seen::Seen;
