//! A line being typed.

use ratatui::layout::Rect;
use unicode_segmentation::UnicodeSegmentation;

use super::draw::{Canvas, Text, beyond};
use super::look::Ink;

const MAX_BYTES: usize = 4_000;

pub struct Prompt {
    label: String,
    /// Shown while nothing is typed.
    example: String,
    /// The text before the cursor, and after it.
    before: String,
    after: String,
}

impl Prompt {
    pub fn new(label: impl Into<String>, text: &str, example: impl Into<String>) -> Self {
        Self { label: label.into(), example: example.into(), before: text.to_owned(), after: String::new() }
    }

    pub fn text(&self) -> String {
        self.before.clone() + &self.after
    }

    pub fn insert(&mut self, text: &str) {
        let line = text.split(['\r', '\n']).next().unwrap_or_default();
        if self.before.len() + self.after.len() + line.len() <= MAX_BYTES {
            self.before.push_str(line);
        }
    }

    /// The keys are a shell's.
    pub fn key(&mut self, key: &str) {
        let last = self.before.len() - self.before.graphemes(true).next_back().map_or(0, str::len);
        let next = self.after.graphemes(true).next().map_or(0, str::len);
        match key {
            "backspace" | "^h" => self.before.truncate(last),
            "delete" | "^d" => self.after.replace_range(..next, ""),
            "left" => self.after.insert_str(0, &self.before.split_off(last)),
            "right" => self.before.extend(self.after.drain(..next)),
            "home" | "^a" => self.after.insert_str(0, &std::mem::take(&mut self.before)),
            "end" | "^e" => self.before.push_str(&std::mem::take(&mut self.after)),
            "^u" => self.before.clear(),
            "^k" => self.after.clear(),
            "^w" => self.before.truncate(self.before.trim_end().rfind(' ').map_or(0, |space| space + 1)),
            // It separates the columns of a source.
            "tab" => self.insert("\t"),
            _ if key.chars().count() == 1 => self.insert(key),
            _ => {}
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, line: Rect) {
        let look = canvas.look;
        let label = look.cut(&format!(" {}: ", self.label), usize::from(line.width) / 2);
        let room = usize::from(line.width).saturating_sub(look.width(&label) + 2);
        let mut used = 0;
        let fits = |(_, grapheme): &(usize, &str)| {
            used += look.width(grapheme);
            used <= room
        };
        let start = self.before.grapheme_indices(true).rev().take_while(fits).last().map_or(0, |(start, _)| start);
        let typed = Text::new(label, Ink::Accent).and(&self.before[start..], Ink::Plain);
        let cursor = Rect { width: 1, ..beyond(line, typed.width(look)) }.intersection(line);
        let example = if self.text().is_empty() { format!("  {}", self.example) } else { String::new() };
        canvas.write(line, &typed.and(&self.after, Ink::Plain).and(example, Ink::Dim));
        canvas.reverse(cursor);
    }
}
