//! Which of a view's panes has the keys, and which are on screen.

use ratatui::layout::Rect;

use super::draw::{Behind, Frame};
use super::keys::Action;

/// A pane as its view lays it out: what it is, its title, and its area. Panes that are given the
/// same area take turns in it.
pub type PaneArea<P> = (P, &'static str, Rect);

pub struct Panes<P> {
    /// As they were last laid out.
    areas: Vec<PaneArea<P>>,
    /// Those that have had the keys, the latest first.
    visited: Vec<P>,
    pub is_zoomed: bool,
}

impl<P> Default for Panes<P> {
    fn default() -> Self {
        Self { areas: Vec::new(), visited: Vec::new(), is_zoomed: false }
    }
}

impl<P: Copy + PartialEq> Panes<P> {
    /// The place of the pane that had the keys last, among those that pass; or else the first of them.
    fn foremost(&self, passes: impl Fn(&PaneArea<P>) -> bool) -> Option<usize> {
        let find = |pane: &P| self.areas.iter().position(|it| it.0 == *pane && passes(it));
        self.visited.iter().find_map(find).or_else(|| self.areas.iter().position(&passes))
    }

    fn focused(&self) -> Option<&PaneArea<P>> {
        self.areas.get(self.foremost(|_| true)?)
    }

    pub fn focus(&self) -> Option<P> {
        self.focused().map(|it| it.0)
    }

    pub fn has(&self, pane: P) -> bool {
        self.areas.iter().any(|it| it.0 == pane)
    }

    pub fn title(&self) -> &'static str {
        self.focused().map_or("", |it| it.1)
    }

    pub fn visit(&mut self, pane: P) {
        self.visited.retain(|other| *other != pane);
        self.visited.insert(0, pane);
    }

    /// Answers the keys that every view with panes has.
    pub fn act(&mut self, action: Action) {
        match (action, self.foremost(|_| true)) {
            (Action::Pane(step), Some(at)) => self.visit(self.areas[step.around(at, self.areas.len())].0),
            (Action::Zoom, _) => self.is_zoomed ^= true,
            (Action::Back, _) => self.is_zoomed = false,
            _ => {}
        }
    }

    pub fn offers(&self, action: Action) -> bool {
        match action {
            Action::Pane(_) | Action::Zoom => self.areas.len() > 1,
            Action::Back => self.is_zoomed,
            _ => false,
        }
    }

    /// The panes to draw.
    pub fn arrange(&mut self, whole: Rect, areas: Vec<PaneArea<P>>) -> Vec<(P, Frame)> {
        self.areas = areas;
        let focus = self.foremost(|_| true);
        let next = focus.map(|at| (at + 1) % self.areas.len());
        let mut shown = Vec::new();
        for (place, &(pane, title, area)) in self.areas.iter().enumerate() {
            let has_focus = Some(place) == focus;
            let shares = |&other: &usize| other != place && (self.is_zoomed || self.areas[other].2 == area);
            let behind = match (next.filter(shares), &Vec::from_iter((0..self.areas.len()).filter(shares))[..]) {
                (Some(next), _) => Behind::Next(self.areas[next].1),
                (None, &[only]) => Behind::One(self.areas[only].1),
                (None, others) => Behind::Others(others.len()),
            };
            let is_shown = if self.is_zoomed { has_focus } else { self.foremost(|it| it.2 == area) == Some(place) };
            let area = if self.is_zoomed { whole } else { area };
            shown.extend(is_shown.then_some((pane, Frame { area, title, has_focus, behind })));
        }
        shown
    }
}
