//! The lab's colours and characters, and the one gate through which text reaches the screen.

use std::borrow::Cow;

use clap::ValueEnum;
use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::report::chart::SHAPES;
use crate::text::printable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    Dark,
    Light,
    None,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Glyphs {
    #[default]
    Braille,
    Blocks,
    Ascii,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub theme: Theme,
    pub glyphs: Glyphs,
}

/// What a piece of text is for. No meaning rests on colour alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Strong,
    Dim,
    Frame,
    Accent,
    Good,
    Bad,
    Warn,
    /// What the cursor of a trace is on.
    Lit,
    /// A series' place in the palette.
    Hue(usize),
}

/// The characters that the lab draws with, and under each the one that stands for it in ASCII.
const DRAWN: &str = "╭╮╰╯─│┤├┬┴┼└━╸▸◂▶◀✓✗·•…–↑↓←→↺▁▂▃▄▅▆▇█░▒▓●▲■◆▼○△□×▴◎␣┃╔╗╚╝═║┊⋮▭¬";
const PLAIN: &str = "++++-|++++++==><><+x.,~-^v<>@_.,-~=*#:+*o^#*vOAHx+@_|####=#|:.!";
const MARKERS: [char; SHAPES] = ['●', '▲', '■', '◆', '▼', '○', '△', '□'];

pub fn marker(shape: usize) -> char {
    MARKERS[shape % SHAPES]
}

fn in_ascii(text: &str) -> String {
    let plain = |c: char| match DRAWN.chars().zip(PLAIN.chars()).find(|&(drawn, _)| drawn == c) {
        _ if c.is_ascii() => c.to_string(),
        Some((_, plain)) => plain.to_string(),
        None => c.escape_unicode().to_string(),
    };
    let word = |word: &str| match word {
        "ε" => "eps".to_owned(),
        "∈" => "in".to_owned(),
        _ => word.chars().map(plain).collect(),
    };
    text.replace(" ± ", "+/-").replace('±', "+/-").split_word_bounds().map(word).collect()
}

/// A combining mark that is a symbol by itself would take no cell, so it gets a base to sit on.
fn with_bases(text: &str) -> String {
    let mut based = String::new();
    for c in text.chars() {
        if c.width() == Some(0) && (based.is_empty() || based.ends_with(' ')) {
            based.push('◌');
        }
        based.push(c);
    }
    based
}

impl Look {
    pub fn style(self, ink: Ink) -> Style {
        // Indexed colours, since true colour seldom survives SSH and a multiplexer.
        let (dark, light) = match ink {
            Ink::Plain => return Style::new(),
            Ink::Strong => return Style::new().add_modifier(Modifier::BOLD),
            Ink::Lit => return self.style(Ink::Warn).add_modifier(Modifier::BOLD | Modifier::REVERSED),
            Ink::Dim => (245, 242),
            Ink::Frame => (240, 248),
            Ink::Accent => (75, 25),
            Ink::Good => (78, 28),
            Ink::Bad => (203, 160),
            Ink::Warn => (215, 130),
            Ink::Hue(hue) => {
                [(75, 25), (215, 166), (78, 29), (176, 127), (209, 124), (80, 31), (186, 100), (147, 61)][hue % 8]
            }
        };
        match (self.theme, ink) {
            (Theme::Dark, _) => Style::new().fg(Color::Indexed(dark)),
            (Theme::Light, _) => Style::new().fg(Color::Indexed(light)),
            (Theme::None, Ink::Accent | Ink::Bad) => Style::new().add_modifier(Modifier::BOLD),
            (Theme::None, _) => Style::new(),
        }
    }

    /// The colour of a spectrogram at a level from 0 to 1, unless there are no colours.
    pub fn heat(self, level: f32) -> Option<Color> {
        let ramp: &[u8] = match self.theme {
            Theme::Dark => &[233, 17, 53, 54, 90, 126, 162, 168, 204, 210, 209, 215, 221, 222, 229],
            Theme::Light => &[231, 230, 224, 223, 222, 216, 210, 204, 168, 162, 126, 90, 54, 53, 17],
            Theme::None => return None,
        };
        Some(Color::Indexed(ramp[((level * ramp.len() as f32) as usize).min(ramp.len() - 1)]))
    }

    /// Laid over a selected row.
    pub fn selection(self) -> Style {
        match self.theme {
            Theme::Dark => Style::new().bg(Color::Indexed(237)),
            Theme::Light => Style::new().bg(Color::Indexed(254)),
            Theme::None => Style::new().add_modifier(Modifier::REVERSED),
        }
    }

    /// Text as it will be drawn. Doing this twice changes nothing more.
    pub fn text(self, text: &str) -> Cow<'_, str> {
        match printable(text) {
            text if text.is_ascii() => text,
            text if self.glyphs == Glyphs::Ascii => in_ascii(&text).into(),
            text => with_bases(&text).into(),
        }
    }

    pub fn width(self, text: &str) -> usize {
        self.text(text).width()
    }

    /// At most `width` cells, ending in an ellipsis if cut.
    pub fn cut(self, text: &str, width: usize) -> String {
        let text = self.text(text);
        if text.width() <= width {
            return text.into_owned();
        }
        let mut used = 0;
        let fits = |grapheme: &&str| {
            used += grapheme.width();
            used < width
        };
        let kept: String = text.graphemes(true).take_while(fits).collect();
        if width == 0 { kept } else { kept + &self.text("…") }
    }

    /// A name in at most `width` cells. Names that are alike differ in their numbers or at their ends, so its
    /// longest other words are shortened first.
    pub fn abbreviate(self, name: &str, width: usize) -> String {
        let name = self.text(name);
        let mut words: Vec<_> = name.split_inclusive(['-', ' ', '/', '=']).map(str::to_owned).collect();
        while words.concat().width() > width {
            let letters = words.iter_mut().rev().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
            let Some(longest) = letters.filter(|word| word.width() > 3).max_by_key(|word| word.width()) else { break };
            let separator = longest.strip_suffix(['-', ' ', '/', '=']).map_or("", |word| &longest[word.len()..]);
            let word = &longest[..longest.len() - separator.len()];
            *longest = self.cut(word, word.width() - 1) + separator;
        }
        self.cut(&words.concat(), width)
    }

    /// Exactly `width` cells.
    pub fn fit(self, text: &str, width: usize) -> String {
        let text = self.cut(text, width);
        let padding = " ".repeat(width.saturating_sub(text.width()));
        text + &padding
    }

    /// Lines of at most `width` cells, broken at spaces where there are any.
    pub fn wrap(self, text: &str, width: usize) -> Vec<String> {
        let options = textwrap::Options::new(width.max(1)).word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&self.text(text), options).into_iter().map(Cow::into_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_drawn_character_has_one_in_ascii() {
        assert_eq!(DRAWN.chars().count(), PLAIN.len());
        let ascii = Look { glyphs: Glyphs::Ascii, ..Look::default() };
        assert_eq!(ascii.text("╭─ ʃ\u{1b} 1 ± 2"), "+- \\u{283}\\u{1b} 1+/-2");
    }

    #[test]
    fn widths_are_cells() {
        let look = Look::default();
        assert_eq!(look.fit("日本語", 4), "日… ");
        assert_eq!(look.fit("t͡ʃa", 4), "t͡ʃa ");
        assert_eq!(look.abbreviate("elman-hidden-16-rate-0.01", 19), "el…-hi…-16-ra…-0.01");
        assert_eq!(look.text("a \u{303}"), "a ◌\u{303}");
        assert_eq!(look.wrap("one two threefour", 7), ["one two", "threefo", "ur"]);
    }
}
