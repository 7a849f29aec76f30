//! The columns of the Runs pane: which there is room for, and how wide each is.

use std::sync::Arc;

use unicode_width::UnicodeWidthStr;

use crate::scenario::{Run, short_key, value_label};
use crate::tui::draw::Text;
use crate::tui::look::Ink;
use crate::tui::study::Study;

/// The widths of the columns, each with the space beside it. The first two grow where there is room.
const PROGRESS: usize = 11;
const SPARKLINE: usize = 6;
pub const SCORE: usize = 8;
const COST: usize = 7;
const DETAIL: usize = 13;
const TIME: usize = 7;
const RATE: usize = 17;
const VERSION: usize = 3;
const EARLIER: usize = 10;
/// Before and after a model's name: the indent and the sign of folding, the sign of a pin and a space.
const AROUND_NAME: usize = 4;

/// A model with its varied values: `srn train.size=500`, or briefly `srn 500`.
pub fn model_name(run: &Run, is_brief: bool) -> String {
    let value = |(key, value): (&String, _)| match is_brief {
        true => format!(" {}", value_label(value)),
        false => format!(" {}={}", short_key(key), value_label(value)),
    };
    run.model_name.clone() + &run.keys().map(value).collect::<String>()
}

/// The cells that the longest name takes, in brief and in full.
pub fn name_widths(study: &Study) -> [usize; 2] {
    [true, false].map(|is_brief| {
        let width = |runs: &Vec<Arc<Run>>| {
            let (first, last) = (&runs[0], &runs[runs.len() - 1]);
            let seed = if runs.len() > 1 { seed_name(last).len() + 1 } else { 0 };
            model_name(first, is_brief).width().max(first.task_name.width()).max(seed)
        };
        study.tree.iter().flatten().map(width).max().unwrap_or(0).max(3) + AROUND_NAME
    })
}

pub fn seed_name(run: &Run) -> String {
    let fold = run.draw.fold.map(|fold| format!("fold {fold} ")).unwrap_or_default();
    format!("{fold}seed {}", run.draw.seed)
}

/// The least width of the pane, and the width at which it has every column.
pub fn widths(study: &Study, [brief, whole]: [usize; 2]) -> [u16; 2] {
    let least = 3 + PROGRESS + SPARKLINE + SCORE;
    let marks =
        usize::from(!study.earlier_runs.is_empty()) * EARLIER + usize::from(study.has_earlier_versions) * VERSION;
    let wanted = (brief + least + SCORE + marks).min(51).max(brief + least);
    [wanted, whole + least + SCORE + COST + DETAIL + 2 * TIME + RATE + marks + 12].map(|width| width.min(1_000) as u16)
}

/// The widths of a row's parts; those that do not fit have none.
pub struct Columns {
    pub name: usize,
    pub is_brief: bool,
    pub progress: usize,
    pub sparkline: usize,
    pub cost: usize,
    pub detail: usize,
    pub rate: usize,
    pub left: usize,
    pub cpu: usize,
    pub unseen: usize,
    pub version: usize,
    pub earlier: usize,
}

impl Columns {
    pub fn new(width: usize, study: &Study, [brief, whole]: [usize; 2], has_overlap: bool) -> Self {
        let mut free = width.saturating_sub(1 + PROGRESS + SPARKLINE + SCORE);
        let name = brief.min(free);
        free -= name;
        let mut take = |wanted: usize, is_wanted: bool| {
            let taken = if is_wanted && free >= wanted { wanted } else { 0 };
            free -= taken;
            taken
        };
        let is_training = study.is_training();
        let unseen = take(SCORE, has_overlap);
        let earlier = take(EARLIER, !study.earlier_runs.is_empty());
        let version = take(VERSION, study.has_earlier_versions);
        // A bare value says little if its key is not the same in every row.
        let name = name + take(whole - name, whole - name <= 2 * COST);
        let cost = take(COST, true);
        let left = take(TIME, is_training);
        let longer = take(SPARKLINE, true);
        let cpu = take(TIME, true);
        let name = name + take(whole - name, true);
        let detail = take(DETAIL, true);
        let rate = take(RATE, is_training);
        let (progress, sparkline) = (PROGRESS + free / 3, SPARKLINE + longer + free - free / 3);
        Self {
            name,
            is_brief: name < whole,
            progress,
            sparkline,
            cost,
            detail,
            rate,
            left,
            cpu,
            unseen,
            version,
            earlier,
        }
    }

    /// Of the columns after the name, with `fill` between them.
    pub fn headings(&self, fill: &str) -> Text {
        let mut text = Text::default();
        for (title, width) in [("progress", self.progress), ("cost", self.sparkline + self.cost + self.detail)] {
            text.push(format!("{title} "), Ink::Dim);
            text.push(fill.repeat(width.saturating_sub(title.len() + 2)) + " ", Ink::Frame);
        }
        let rest =
            [("pace", self.rate), ("left", self.left), ("CPU", self.cpu), ("right", SCORE), ("unseen", self.unseen)];
        text.and(rest.map(|(title, width)| right(title, width)).concat(), Ink::Dim).and(" ", Ink::Dim)
    }
}

/// Half a figure is worse than none.
pub fn right(text: &str, width: usize) -> String {
    format!("{:>width$}", if text.len() <= width { text } else { "" })
}
