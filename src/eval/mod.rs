//! Scoring translations against their targets.

mod align;
mod metrics;
mod score;

pub use align::{Edit, Edits, align};
pub use metrics::{Metric, Metrics};
pub use score::{Judge, Score, Verdict, percent};
