//! What a symbol is: the keys under `tokens`, and how each cuts a text.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};
use unicode_segmentation::UnicodeSegmentation;

/// How each side's text is split into symbols. With `reverse`, the sides are still the file's.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenKeys {
    /// How the source is split; "words" by default.
    pub source: Option<SideKeys>,
    /// How the target is split; "words" by default.
    pub target: Option<SideKeys>,
    /// How the features are split; `{ split = ";" }` by default, which never cuts inside brackets.
    pub features: Option<Splitter>,
    /// The form that text is brought into before it is split.
    #[serde(default)]
    pub unicode: Form,
}

/// "words", "chars", "graphemes" or `{ split = ";" }`; or a list of these, one for each column.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SideKeys {
    Unit(Unit),
    Separator(Separator),
    Columns(#[schemars(length(min = 1))] Vec<Splitter>),
}

/// "words", "chars", "graphemes" or `{ split = ";" }`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Splitter {
    Unit(Unit),
    Separator(Separator),
}

/// What a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// Whatever stands between spaces.
    Words,
    /// A code point; a space is one too.
    Chars,
    /// A letter with all its marks.
    Graphemes,
}

/// Symbols with a separator between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Separator {
    /// The text between two symbols.
    #[schemars(length(min = 1))]
    pub split: String,
}

/// A Unicode normalisation form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Composed: `é` is one code point.
    #[default]
    Nfc,
    /// Decomposed: `é` is `e` and an accent, and a Hangul syllable is its letters.
    Nfd,
}

impl Splitter {
    pub fn split(&self, text: &str, mut emit: impl FnMut(&str)) {
        let mut plain = |name: &str| emit(&plain_spaces(name));
        match self {
            Self::Unit(Unit::Words) => text.split_whitespace().for_each(emit),
            Self::Unit(Unit::Chars) => text.chars().for_each(|c| plain(c.encode_utf8(&mut [0; 4]))),
            Self::Unit(Unit::Graphemes) => text.graphemes(true).for_each(plain),
            Self::Separator(Separator { split }) => {
                text.split(split.as_str()).map(trim).filter(|name| !name.is_empty()).for_each(plain);
            }
        }
    }
}

impl Separator {
    /// Like [`Splitter::split`], but a separator inside brackets parts nothing.
    pub fn split_tags(&self, text: &str, mut emit: impl FnMut(&str)) {
        for tag in outside_brackets(text, &self.split).into_iter().map(trim).filter(|tag| !tag.is_empty()) {
            emit(&plain_spaces(tag));
        }
    }
}

/// A tab or a line end inside a symbol would break every line that shows it.
fn plain_spaces(name: &str) -> Cow<'_, str> {
    let odd_space = |c: char| c.is_whitespace() && c != ' ';
    if name.contains(odd_space) { name.replace(odd_space, " ").into() } else { name.into() }
}

/// The parts between the separators that stand outside brackets, as in `N;LOC(SG;PSS(1,SG))`.
fn outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut counted = 0;
    let mut depth = 0;
    for (place, _) in text.match_indices(separator) {
        let stretch = &text[counted..place];
        depth += stretch.matches(['(', '[', '{']).count() as isize - stretch.matches([')', ']', '}']).count() as isize;
        counted = place;
        if depth <= 0 {
            parts.push(&text[start..place]);
            start = place + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

impl Form {
    pub(super) fn apply(self, text: &str) -> Cow<'_, str> {
        match self {
            _ if text.is_ascii() => text.into(),
            Self::Nfc if !is_nfc(text) => text.nfc().collect(),
            Self::Nfd if !is_nfd(text) => text.nfd().collect(),
            _ => text.into(),
        }
    }
}

/// Without padding, nor the byte-order mark that joining two files leaves at the start of a line.
pub(super) fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}
