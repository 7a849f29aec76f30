//! Which of a view's panes has the keys.

use ratatui::layout::Rect;

use super::keys::Action;

/// Which of a view's panes has the keys, and whether it fills the screen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Panes {
    pub focus: usize,
    pub is_zoomed: bool,
    count: usize,
}

impl Panes {
    /// Answers the keys that every view with panes has.
    pub fn act(&mut self, action: Action) {
        match action {
            Action::Pane(step) => self.focus = step.around(self.focus, self.count),
            Action::Zoom => self.is_zoomed ^= true,
            Action::Back => self.is_zoomed = false,
            _ => {}
        }
    }

    /// The panes to draw, each with its number and area.
    pub fn arrange(&mut self, whole: Rect, parts: &[Rect]) -> Vec<(usize, Rect)> {
        self.count = parts.len();
        self.focus = self.focus.min(self.count.saturating_sub(1));
        if self.is_zoomed { vec![(self.focus, whole)] } else { parts.iter().copied().enumerate().collect() }
    }
}
