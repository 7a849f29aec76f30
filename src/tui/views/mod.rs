//! The six views, the frame around them, and help.

mod compare;
pub mod frame;
pub mod help;
mod inside;
mod overview;
mod results;
mod scenario;
mod task;

use ratatui::layout::Rect;

pub use compare::Compare;
pub use inside::{Input, Inside};
pub use overview::Overview;
pub use results::Results;
pub use scenario::ScenarioText;
pub use task::TaskView;

use super::draw::Canvas;
use super::keys::Action;
use super::run_list::RunList;
use super::study::Study;
use crate::report::Figure;
use crate::scenario::Run;

const NO_RUN: &str = "No run matches the filter. In the Overview, esc clears it.";

/// As a string of symbols is searched: a word is found though it is shown letter by letter.
fn squeezed(text: &str) -> String {
    text.to_lowercase().replace(' ', "")
}

/// What fills the screen between the header and the hints.
pub trait Page {
    /// Catches up with the study and with its own slow work. True if it has something new to draw.
    fn refresh(&mut self, study: &Study, run_list: &RunList) -> bool;

    /// Whether it will soon have something new, whatever the store does.
    fn is_busy(&self) -> bool {
        false
    }

    fn act(&mut self, action: Action, study: &Study, run_list: &mut RunList);

    /// Whether the action would do anything now. Hints and help leave out the keys that would not.
    fn offers(&self, action: Action) -> bool;

    /// The text that `/` looks for, about to be changed. With `None` it filters the runs.
    fn sought(&mut self) -> Option<&mut String> {
        None
    }

    /// What the pane in focus means, with this run selected.
    fn explain(&self, run: Option<&Run>) -> help::Explanation;

    fn draw(&mut self, canvas: &mut Canvas<'_>, area: Rect, study: &Study, run_list: &mut RunList);

    /// What the pane in focus shows, fit to print.
    fn figure(&mut self, _study: &Study, _run_list: &RunList) -> Option<Figure> {
        None
    }
}
