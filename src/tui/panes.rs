//! Which of a view's panes has the keys, and which are on screen.

use ratatui::layout::Rect;

use super::draw::Frame;
use super::keys::Action;

/// A pane as its view lays it out: what it is, its title, and its area. Panes that are given the
/// same area take turns in it.
pub type Plot<P> = (P, &'static str, Rect);

pub struct Panes<P> {
    /// As they were last laid out.
    plots: Vec<Plot<P>>,
    /// Those that have had the keys, the latest first.
    visited: Vec<P>,
    pub is_zoomed: bool,
}

impl<P> Default for Panes<P> {
    fn default() -> Self {
        Self { plots: Vec::new(), visited: Vec::new(), is_zoomed: false }
    }
}

impl<P: Copy + PartialEq> Panes<P> {
    /// The place of the pane that had the keys last, among those that pass; or else the first of them.
    fn foremost(&self, passes: impl Fn(&Plot<P>) -> bool) -> Option<usize> {
        let find = |pane: &P| self.plots.iter().position(|plot| plot.0 == *pane && passes(plot));
        self.visited.iter().find_map(find).or_else(|| self.plots.iter().position(&passes))
    }

    fn focused(&self) -> Option<&Plot<P>> {
        self.plots.get(self.foremost(|_| true)?)
    }

    pub fn focus(&self) -> Option<P> {
        self.focused().map(|plot| plot.0)
    }

    pub fn has(&self, pane: P) -> bool {
        self.plots.iter().any(|plot| plot.0 == pane)
    }

    pub fn title(&self) -> &'static str {
        self.focused().map_or("", |plot| plot.1)
    }

    pub fn visit(&mut self, pane: P) {
        self.visited.retain(|other| *other != pane);
        self.visited.insert(0, pane);
    }

    /// Answers the keys that every view with panes has.
    pub fn act(&mut self, action: Action) {
        match (action, self.foremost(|_| true)) {
            (Action::Pane(step), Some(at)) => self.visit(self.plots[step.around(at, self.plots.len())].0),
            (Action::Zoom, _) => self.is_zoomed ^= true,
            (Action::Back, _) => self.is_zoomed = false,
            _ => {}
        }
    }

    pub fn offers(&self, action: Action) -> bool {
        match action {
            Action::Pane(_) | Action::Zoom => self.plots.len() > 1,
            Action::Back => self.is_zoomed,
            _ => false,
        }
    }

    /// The panes to draw.
    pub fn arrange(&mut self, whole: Rect, plots: Vec<Plot<P>>) -> Vec<(P, Frame)> {
        self.plots = plots;
        let focus = self.foremost(|_| true);
        let mut shown = Vec::new();
        for (place, &(pane, title, area)) in self.plots.iter().enumerate() {
            let has_focus = Some(place) == focus;
            let later = self.plots.iter().cycle().skip(place + 1).take(self.plots.len() - 1);
            let behind = later.filter(|plot| self.is_zoomed || plot.2 == area).map(|plot| plot.1).next();
            let is_shown = if self.is_zoomed { has_focus } else { self.foremost(|plot| plot.2 == area) == Some(place) };
            let area = if self.is_zoomed { whole } else { area };
            shown.extend(is_shown.then_some((pane, Frame { area, title, has_focus, behind })));
        }
        shown
    }
}
