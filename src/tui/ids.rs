//! Run ids in a column that may be too narrow for them.

use unicode_width::UnicodeWidthStr;

use super::look::Look;
use crate::scenario::{Plan, Run, draw_label, value_label};

/// The widths of a plan's longest ids.
#[derive(Clone, Copy, Default)]
pub struct Ids {
    pub whole: usize,
    /// Without the varied keys' names.
    pub brief: usize,
}

/// What follows the task in a brief id: the model with the varied values, and the fold with the seed.
fn tail(run: &Run) -> (String, String) {
    let values: String = run.varied.values().map(|value| format!("/{}", value_label(value))).collect();
    (format!("/{}{values}", run.model_name), draw_label(run.draw))
}

impl Ids {
    pub fn of(plan: &Plan) -> Self {
        plan.runs.iter().fold(Self::default(), |ids, run| Self {
            whole: ids.whole.max(run.id.width()),
            brief: ids.brief.max(run.short_id().width()),
        })
    }

    /// An id in `width` cells: whole if every id fits, or else brief, and cut in the middle if need be.
    pub fn fit(self, look: Look, run: &Run, width: usize) -> String {
        if self.whole <= width {
            return look.fit(&run.id, width);
        }
        let (model, draw) = tail(run);
        let (start, end) = match model.clone() + &draw {
            end if look.width(&end) < width => (run.task_name.clone(), end),
            _ => (run.task_name.clone() + &model, draw),
        };
        look.fit(&(look.cut(&start, width.saturating_sub(look.width(&end))) + &end), width)
    }
}
