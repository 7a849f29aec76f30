//! A line being typed.

use ratatui::layout::Rect;
use tui_input::{Input, InputRequest};
use unicode_segmentation::UnicodeSegmentation;

use super::draw::{Canvas, Text, beyond};
use super::look::Ink;

const MAX_BYTES: usize = 4_000;

pub struct Prompt {
    label: String,
    /// Shown while nothing is typed.
    example: String,
    input: Input,
}

impl Prompt {
    pub fn new(label: impl Into<String>, text: &str, example: impl Into<String>) -> Self {
        Self { label: label.into(), example: example.into(), input: text.into() }
    }

    pub fn text(&self) -> String {
        self.input.value().to_owned()
    }

    /// The text before the cursor, and after it.
    fn halves(&self) -> (&str, &str) {
        let text = self.input.value();
        text.split_at(text.char_indices().nth(self.input.cursor()).map_or(text.len(), |(at, _)| at))
    }

    /// As much of a word as stands before the cursor.
    pub fn word(&self) -> &str {
        self.halves().0.rsplit(' ').next().unwrap_or_default()
    }

    pub fn insert(&mut self, text: &str) {
        let line = text.split(['\r', '\n']).next().unwrap_or_default();
        if self.input.value().len() + line.len() <= MAX_BYTES {
            line.chars().for_each(|c| _ = self.input.handle(InputRequest::InsertChar(c)));
        }
    }

    /// The keys are a shell's.
    pub fn key(&mut self, key: &str) {
        self.input.handle(match key {
            "backspace" | "^h" => InputRequest::DeletePrevChar,
            "delete" | "^d" => InputRequest::DeleteNextChar,
            "left" | "^b" => InputRequest::GoToPrevChar,
            "right" | "^f" => InputRequest::GoToNextChar,
            "home" | "^a" => InputRequest::GoToStart,
            "end" | "^e" => InputRequest::GoToEnd,
            "^u" => InputRequest::DeleteFromStart,
            "^k" => InputRequest::DeleteTillEnd,
            "^w" => InputRequest::DeletePrevWord,
            // It separates the columns of a source.
            "tab" => return self.insert("\t"),
            _ if key.chars().count() == 1 => return self.insert(key),
            _ => return,
        });
    }

    /// Adds what all the keys that start with the word have next, and `=` after the only one. A key may be
    /// started with or without the part that says whose it is.
    pub fn complete<'a>(&mut self, keys: impl Iterator<Item = &'a str>) {
        let word = self.word().trim_start_matches("model.");
        let rest = |key: &'a str| key.strip_prefix(word).or(key.trim_start_matches("task.").strip_prefix(word));
        let rests: Vec<_> = keys.filter_map(rest).map(|rest| format!("{rest}=")).collect();
        let Some(first) = rests.first() else { return };
        let is_shared = |&(at, c): &(usize, char)| rests.iter().all(|rest| rest[at..].starts_with(c));
        self.insert(&first.char_indices().take_while(is_shared).map(|(_, c)| c).collect::<String>());
    }

    /// Puts an earlier or a later one of some lines in place of the text.
    pub fn recall(&mut self, lines: &[String], is_earlier: bool) {
        let now = lines.iter().position(|line| line == self.input.value());
        let place = if is_earlier { Some(now.unwrap_or(lines.len()).saturating_sub(1)) } else { now.map(|at| at + 1) };
        if let Some(place) = place.filter(|_| !lines.is_empty()) {
            self.input = lines.get(place).map_or("", String::as_str).into();
        }
    }

    pub fn draw(&self, canvas: &mut Canvas<'_>, line: Rect) {
        let look = canvas.look;
        let (before, after) = self.halves();
        let label = look.cut(&format!(" {}: ", self.label), usize::from(line.width) / 2);
        let room = usize::from(line.width).saturating_sub(look.width(&label) + 2);
        let mut used = 0;
        let fits = |(_, grapheme): &(usize, &str)| {
            used += look.width(grapheme);
            used <= room
        };
        let start = before.grapheme_indices(true).rev().take_while(fits).last().map_or(0, |(start, _)| start);
        let typed = Text::new(label, Ink::Accent).and(&before[start..], Ink::Plain);
        let cursor = Rect { width: 1, ..beyond(line, typed.width(look)) }.intersection(line);
        let example = if self.input.value().is_empty() { format!("  {}", self.example) } else { String::new() };
        canvas.write(line, &typed.and(after, Ink::Plain).and(example, Ink::Dim));
        canvas.reverse(cursor);
    }
}
