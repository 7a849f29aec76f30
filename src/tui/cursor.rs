//! Places in lists, and among panes.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Up,
    Down,
    PageUp,
    PageDown,
    HalfUp,
    HalfDown,
    Start,
    End,
}

impl Move {
    pub fn is_back(self) -> bool {
        matches!(self, Self::Up | Self::PageUp | Self::HalfUp | Self::Start)
    }

    /// One on or back, around the ends.
    pub fn around(self, at: usize, len: usize) -> usize {
        let len = len.max(1);
        (at + if self.is_back() { len - 1 } else { 1 }) % len
    }
}

/// A place in a list, and the part of the list that is on screen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub at: usize,
    top: usize,
    page: usize,
}

impl Cursor {
    pub fn go(&mut self, step: Move, len: usize) {
        let to = match step {
            Move::Up => self.at.saturating_sub(1),
            Move::Down => self.at + 1,
            Move::PageUp => self.at.saturating_sub(self.page.max(1)),
            Move::PageDown => self.at + self.page.max(1),
            Move::HalfUp => self.at.saturating_sub((self.page / 2).max(1)),
            Move::HalfDown => self.at + (self.page / 2).max(1),
            Move::Start => 0,
            Move::End => len,
        };
        self.at = to.min(len.saturating_sub(1));
    }

    /// The places to show in `height` rows, scrolled no more than it takes to show the cursor.
    pub fn window(&mut self, len: usize, height: usize) -> Range<usize> {
        self.page = height;
        self.at = self.at.min(len.saturating_sub(1));
        let margin = usize::from(height > 4);
        self.top = self.top.min(self.at.saturating_sub(margin)).max((self.at + 1 + margin).saturating_sub(height));
        self.top = self.top.min(len.saturating_sub(height));
        self.top..len.min(self.top + height)
    }

    /// The places to show when the cursor is simply the first of them.
    pub fn scrolled(&mut self, len: usize, height: usize) -> Range<usize> {
        self.page = height;
        self.at = self.at.min(len.saturating_sub(height));
        self.at..len.min(self.at + height)
    }

    /// For lists whose items take several rows.
    pub fn set_page(&mut self, page: usize) {
        self.page = page;
    }
}
