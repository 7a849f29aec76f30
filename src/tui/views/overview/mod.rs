//! The Overview: the runs, how the selected ones are going, and some translations.

mod columns;
mod curves;
mod entry;
mod finding;
mod layout;
mod page;
mod runs;
mod translations;

use std::sync::Arc;

use self::finding::Breakdown;
use self::layout::OverviewPane;
use crate::report::curves::{Excerpt, Viewpoint};
use crate::scenario::{ResultKey, Run};
use crate::tui::background::Later;
use crate::tui::cursor::Cursor;
use crate::tui::logs::Histories;
use crate::tui::panes::Panes;
use crate::tui::run_list::RunList;

#[derive(Default)]
pub struct Overview {
    panes: Panes<OverviewPane>,
    histories: Histories,
    /// The runs whose logs the last frame wanted, if there was no time to read them all.
    unread: Vec<Arc<Run>>,
    /// Of the longest name in the list, in brief and in full, with the reading of the files that they are for.
    name_widths: (Option<u64>, [usize; 2]),
    is_linear: bool,
    /// How all the charts are looked at.
    viewpoint: Viewpoint,
    /// The first of the log's test pairs to show.
    probe: usize,
    /// Among the lines of an error.
    error: Cursor,
    breakdown: Later<ResultKey, (ResultKey, Result<Breakdown, String>)>,
}

impl Overview {
    pub fn is_on_chart(&self) -> bool {
        matches!(self.panes.focus(), Some(OverviewPane::Chart(_)))
    }

    fn is_looking_closely(&self) -> bool {
        self.viewpoint.window.is_some() || self.viewpoint.cursor.is_some()
    }

    /// A run's log, as far as a replay of it has come.
    fn log<'a>(&'a self, run_list: &'a RunList, run: &Run) -> Excerpt<'a> {
        match &run_list.replay {
            Some(replay) if replay.run == run.result_key => replay.log(),
            _ => self.histories.of(run).into(),
        }
    }
}
