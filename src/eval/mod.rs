//! Scoring translations against their targets.

mod align;
mod judge;
mod metrics;
mod score;
mod seen;

pub use align::Namesakes;
pub use align::{Edit, Edits, align};
pub use judge::{Judge, Set, Verdict};
pub use metrics::{Better, Metric, MetricValue, Metrics, Unit};
pub use score::{Measure, Score, percent};
pub use seen::Seen;
