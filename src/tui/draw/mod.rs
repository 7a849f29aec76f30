//! Drawing into a frame. Everything is clipped, so any size of window is safe.

pub mod alignment;
mod chart;
pub mod gauges;
pub mod machine;

pub use chart::Pointer;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::symbols::border;
use ratatui::widgets::{Block, Clear, Widget};
use unicode_segmentation::UnicodeSegmentation;

use super::look::{Glyphs, Ink, Look};

const ASCII_BORDER: border::Set<'_> = border::Set {
    top_left: "+",
    top_right: "+",
    bottom_left: "+",
    bottom_right: "+",
    vertical_left: "|",
    vertical_right: "|",
    horizontal_top: "-",
    horizontal_bottom: "-",
};

/// A line of text in several inks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<(String, Ink)>);

impl Text {
    pub fn new(text: impl Into<String>, ink: Ink) -> Self {
        Self(vec![(text.into(), ink)])
    }

    pub fn and(mut self, text: impl Into<String>, ink: Ink) -> Self {
        self.push(text, ink);
        self
    }

    pub fn push(&mut self, text: impl Into<String>, ink: Ink) {
        self.0.push((text.into(), ink));
    }

    pub fn then(mut self, more: Self) -> Self {
        self.0.extend(more.0);
        self
    }

    pub fn width(&self, look: Look) -> usize {
        self.0.iter().map(|(text, _)| look.width(text)).sum()
    }

    /// Whether it holds some text, in any letter case.
    pub fn contains(&self, sought: &str) -> bool {
        self.0.iter().map(|part| part.0.to_lowercase()).collect::<String>().contains(&sought.to_lowercase())
    }

    /// A word that loses its start gets an ellipsis, lest 17.1 be read as 7.1.
    fn without_first(&self, look: Look, cells: usize) -> Self {
        let mut rest = Self::default();
        let (mut passed, mut is_in_word) = (0, false);
        for (text, ink) in &self.0 {
            for grapheme in look.text(text).graphemes(true) {
                let start = passed;
                passed += look.width(grapheme);
                let is_cut = start <= cells && (is_in_word || start < cells) && grapheme != " ";
                is_in_word = grapheme != " ";
                rest.0.extend((passed > cells).then(|| (if is_cut { "…" } else { grapheme }.to_owned(), *ink)));
            }
        }
        rest
    }
}

/// Entries with `gap` between them, in as many lines of `width` cells as they need.
pub fn flow(look: Look, entries: impl IntoIterator<Item = Text>, gap: &str, width: usize) -> Vec<Text> {
    let mut lines: Vec<Text> = Vec::new();
    let mut used = 0;
    for entry in entries {
        let more = look.width(gap) + entry.width(look);
        match lines.last_mut().filter(|_| used + more <= width) {
            Some(line) => {
                *line = std::mem::take(line).and(gap, Ink::Dim).then(entry);
                used += more;
            }
            None => {
                used = entry.width(look);
                lines.push(entry);
            }
        }
    }
    lines
}

/// A pane that is about to be drawn.
#[derive(Clone, Copy)]
pub struct Frame {
    pub area: Rect,
    pub title: &'static str,
    pub has_focus: bool,
    pub behind: Behind,
}

/// The panes that take turns with one in its area.
#[derive(Clone, Copy)]
pub enum Behind {
    /// The title of the one that `tab` brings forward now.
    Next(&'static str),
    /// If `tab` goes elsewhere first: the title of the only one, or how many there are.
    One(&'static str),
    Others(usize),
}

pub struct Canvas<'a> {
    pub look: Look,
    buffer: &'a mut Buffer,
    /// The cells by which the lines of the pane in focus are scrolled sideways.
    pub sideways: usize,
    /// By how many the longest of those lines is too long.
    pub overflow: usize,
    focus: Rect,
}

pub fn rows<const N: usize>(area: Rect, heights: [Constraint; N]) -> [Rect; N] {
    Layout::vertical(heights).areas(area)
}

pub fn columns<const N: usize>(area: Rect, widths: [Constraint; N]) -> [Rect; N] {
    Layout::horizontal(widths).areas(area)
}

/// One row of an area; empty if the area has no such row.
pub fn row(area: Rect, place: usize) -> Rect {
    Rect { height: 1, ..below(area, place) }.intersection(area)
}

/// An area less its first rows.
pub fn below(area: Rect, rows: usize) -> Rect {
    let rows = rows.min(area.height.into()) as u16;
    Rect { y: area.y + rows, height: area.height - rows, ..area }
}

/// An area less its first columns.
pub fn beyond(area: Rect, columns: usize) -> Rect {
    let columns = columns.min(area.width.into()) as u16;
    Rect { x: area.x + columns, width: area.width - columns, ..area }
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, look: Look) -> Self {
        Self { look, buffer, sideways: 0, overflow: 0, focus: Rect::ZERO }
    }

    pub fn area(&self) -> Rect {
        self.buffer.area
    }

    /// An ink that keeps nothing of what was there before.
    fn over(&self, ink: Ink) -> Style {
        Style::reset().patch(self.look.style(ink))
    }

    /// Writes on the area's first row.
    pub fn write(&mut self, area: Rect, text: &Text) {
        let mut area = area.intersection(self.buffer.area);
        for (text, ink) in &text.0 {
            if !area.is_empty() {
                let shown = self.look.cut(text, area.width.into());
                let style = self.over(*ink);
                let (end, _) = self.buffer.set_stringn(area.x, area.y, shown, area.width.into(), style);
                area = beyond(area, (end - area.x).into());
            }
        }
    }

    pub fn write_right(&mut self, area: Rect, text: &Text) {
        self.write(beyond(area, usize::from(area.width).saturating_sub(text.width(self.look))), text);
    }

    pub fn lines<'t>(&mut self, area: Rect, lines: impl IntoIterator<Item = &'t Text>) {
        for (place, line) in lines.into_iter().take(area.height.into()).enumerate() {
            self.scrolled(row(area, place), line);
        }
    }

    fn scrolled(&mut self, area: Rect, line: &Text) {
        if !self.focus.intersects(area) {
            return self.write(area, line);
        }
        self.overflow = self.overflow.max(line.width(self.look).saturating_sub(area.width.into()));
        match self.sideways {
            0 => self.write(area, line),
            cells => self.write(area, &line.without_first(self.look, cells)),
        }
    }

    pub fn wrapped(&self, text: &str, width: u16, ink: Ink) -> Vec<Text> {
        let lines = text.lines().flat_map(|line| self.look.wrap(line, width.into()));
        lines.map(|line| Text::new(line, ink)).collect()
    }

    /// Says in the middle of an area why there is nothing in it.
    pub fn placeholder(&mut self, area: Rect, text: &str) {
        let lines = self.wrapped(text, area.width, Ink::Dim);
        let area = below(area, usize::from(area.height).saturating_sub(lines.len()) / 2);
        for (place, line) in lines.iter().enumerate() {
            let indent = usize::from(area.width).saturating_sub(line.width(self.look)) / 2;
            self.write(beyond(row(area, place), indent), line);
        }
    }

    pub fn put(&mut self, x: u16, y: u16, glyph: char, ink: Ink) {
        let style = self.over(ink);
        if let Some(cell) = self.buffer.cell_mut((x, y)) {
            cell.set_symbol(&self.look.text(glyph.encode_utf8(&mut [0; 4]))).set_style(style);
        }
    }

    /// Draws the area's first cell as two pixels of a spectrogram, the upper and the lower. Where colour or the
    /// font cannot show both, it has one shade for the louder.
    pub fn heat(&mut self, area: Rect, [upper, lower]: [f32; 2]) {
        let Some(cell) = self.buffer.cell_mut(area.as_position()).filter(|_| !area.is_empty()) else { return };
        let (louder, softer) = (upper.max(lower), upper.min(lower));
        let shade = |shades: &[char]| shades[((louder * shades.len() as f32) as usize).min(shades.len() - 1)];
        let (glyph, behind) = match (self.look.glyphs, self.look.heat(softer)) {
            (Glyphs::Braille, Some(behind)) if self.look.heat(louder) == Some(behind) => {
                (shade(&[' ', '█', '█']), behind)
            }
            (Glyphs::Braille, Some(behind)) => (if upper > lower { '▀' } else { '▄' }, behind),
            (Glyphs::Ascii, _) => (shade(&[' ', '.', ':', '-', '=', '+', '*', '#', '%', '@']), Color::Reset),
            _ => (shade(&[' ', '░', '▒', '▓', '█']), Color::Reset),
        };
        cell.reset();
        cell.set_char(glyph).set_fg(self.look.heat(louder).unwrap_or(Color::Reset)).set_bg(behind);
    }

    pub fn select(&mut self, area: Rect) {
        self.buffer.set_style(area, self.look.selection());
    }

    /// A row of a list, after a cell for the pointer.
    pub fn item(&mut self, line: Rect, text: Text, is_selected: bool) {
        self.write(line, &Text::new(if is_selected { "▸" } else { " " }, Ink::Accent));
        self.scrolled(beyond(line, 1), &text);
        if is_selected {
            self.select(line);
        }
    }

    pub fn embolden(&mut self, area: Rect) {
        self.buffer.set_style(area, Style::new().add_modifier(Modifier::BOLD));
    }

    pub fn reverse(&mut self, area: Rect) {
        self.buffer.set_style(area, Style::new().add_modifier(Modifier::REVERSED));
    }

    /// Clears an area, frames it, and gives the room inside.
    pub fn pane(&mut self, area: Rect, title: &str, subject: &str, has_focus: bool) -> Rect {
        let ink = if has_focus { Ink::Accent } else { Ink::Frame };
        let area = area.intersection(self.buffer.area);
        if area.width < 4 || area.height < 2 {
            return Rect::ZERO;
        }
        if has_focus {
            (self.focus, self.overflow) = (area, 0);
        }
        let border = if self.look.glyphs == Glyphs::Ascii { ASCII_BORDER } else { border::ROUNDED };
        Clear.render(area, self.buffer);
        Block::bordered().border_set(border).border_style(self.look.style(ink)).render(area, self.buffer);
        let room = usize::from(area.width).saturating_sub(title.len() + 7);
        let subject = if subject.is_empty() { String::new() } else { format!(" {} ", self.look.cut(subject, room)) };
        let heading = Rect { x: area.x + 1, width: area.width - 2, height: 1, ..area };
        let title = Text::new(format!(" {title} "), if has_focus { Ink::Accent } else { Ink::Strong });
        self.write(heading, &title.and(subject, Ink::Dim));
        area.inner(Margin::new(1, 1))
    }

    /// As [`Self::pane`], and says what is behind it.
    pub fn open(&mut self, frame: Frame, subject: &str) -> Rect {
        let behind = match frame.behind {
            Behind::Next(title) => Some(Text::new(" tab", Ink::Accent).and(format!(" {title} "), Ink::Dim)),
            Behind::One(title) => Some(Text::new(format!(" + {title} "), Ink::Dim)),
            Behind::Others(0) => None,
            Behind::Others(count) => Some(Text::new(format!(" +{count} "), Ink::Dim)),
        };
        let room = usize::from(frame.area.width).saturating_sub(frame.title.len() + 6);
        let behind = behind.filter(|behind| behind.width(self.look) <= room).unwrap_or_default();
        let room = (room - behind.width(self.look)).saturating_sub(1);
        let subject = if room < self.look.width(subject).min(8) { String::new() } else { self.look.cut(subject, room) };
        let inner = self.pane(frame.area, frame.title, &subject, frame.has_focus);
        self.write_right(row(frame.area, 0).inner(Margin::new(2, 0)), &behind);
        inner
    }

    /// Writes on a pane's lower edge, to the right.
    pub fn footnote(&mut self, pane: Rect, text: Text) {
        let edge = row(pane, usize::from(pane.height).saturating_sub(1)).inner(Margin::new(2, 0));
        if text.width(self.look) > 0 {
            self.write_right(edge, &Text::new(" ", Ink::Plain).then(text).and(" ", Ink::Plain));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scrolling_never_leaves_the_end_of_a_number_to_stand_for_it() {
        let line = Text::new("a 17", Ink::Plain).and(".1 b", Ink::Dim);
        let scrolled =
            |cells| line.without_first(Look::default(), cells).0.into_iter().map(|it| it.0).collect::<String>();
        assert_eq!([1, 2, 3, 4].map(scrolled), [" 17.1 b", "17.1 b", "….1 b", "…1 b"]);
    }
}
