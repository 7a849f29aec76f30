//! What the Overview keeps from frame to frame.

use super::finding::Breakdown;
use super::layout::Part;
use crate::scenario::{Run, RunName};
use crate::tui::histories::{Histories, Log};
use crate::tui::later::Later;
use crate::tui::panes::Panes;
use crate::tui::roster::Roster;

#[derive(Default)]
pub struct Overview {
    pub(super) panes: Panes<Part>,
    pub(super) histories: Histories,
    pub(super) is_linear: bool,
    /// The first of the log's test pairs to show.
    pub(super) probe: usize,
    pub(super) breakdown: Later<RunName, (RunName, Result<Breakdown, String>)>,
}

impl Overview {
    pub fn is_zoomed(&self) -> bool {
        self.panes.is_zoomed
    }

    /// A run's log, as far as a replay of it has come.
    pub(super) fn log<'a>(&'a self, roster: &'a Roster, run: &Run) -> Log<'a> {
        match &roster.replay {
            Some(replay) if replay.run == run.name => replay.log(),
            _ => self.histories.of(run).into(),
        }
    }
}
