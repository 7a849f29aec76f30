//! Scoring translations against their targets.

mod align;
mod basis;
mod judge;
mod metrics;
mod score;
mod seen;

pub use align::{Edit, Edits, Namesakes, align};
pub use basis::{Basis, Sampling, TestId};
pub use judge::{InputJudge, Judge, Set, Verdict};
pub use metrics::{Metric, MetricValue, Metrics, Unit};
pub use score::{Measure, Score, percent};
pub use seen::Seen;
