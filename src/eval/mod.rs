//! Scoring translations against their targets.

mod align;
mod judge;
mod metrics;
mod pieces;
mod score;

pub use align::{Edit, Edits, align};
pub use judge::{Judge, Verdict};
pub use metrics::{Metric, Metrics, is_share};
pub use pieces::Namesakes;
pub use score::{Measure, Score, percent};
