//! How text is split into symbols and joined again.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};
use unicode_segmentation::UnicodeSegmentation;

use crate::fault::Fault;
use crate::symbol::{Alphabet, Symbol};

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

/// Stored with a model, so that it can translate text. The default is words on both sides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// One for each column, or one for all of them.
    source: Vec<Splitter>,
    target: Vec<Splitter>,
    unicode: Form,
    /// `None` for a task without features.
    #[serde(skip_serializing_if = "Option::is_none")]
    features: Option<Splitter>,
}

const WORDS: Splitter = Splitter::Unit(Unit::Words);

impl Default for Tokens {
    fn default() -> Self {
        Self { source: vec![WORDS], target: vec![WORDS], unicode: Form::Nfc, features: None }
    }
}

impl Tokens {
    pub(super) fn new(keys: &TokenKeys, has_features: bool) -> Self {
        let side = |keys: &Option<SideKeys>| match keys.clone() {
            None => vec![WORDS],
            Some(SideKeys::Unit(unit)) => vec![Splitter::Unit(unit)],
            Some(SideKeys::Separator(separator)) => vec![Splitter::Separator(separator)],
            Some(SideKeys::Columns(splitters)) => splitters,
        };
        let tags = || Splitter::Separator(Separator { split: ";".to_owned() });
        let features = has_features.then(|| keys.features.clone().unwrap_or_else(tags));
        Self { source: side(&keys.source), target: side(&keys.target), unicode: keys.unicode, features }
    }

    pub fn has_features(&self) -> bool {
        self.features.is_some()
    }

    /// What parts two features.
    pub(super) fn between_features(&self) -> &str {
        if let Some(Splitter::Separator(separator)) = &self.features { &separator.split } else { " " }
    }

    /// Checks that the sides have as many columns as there are ways of splitting them.
    pub(super) fn fit(&self, columns: [usize; 2]) -> Result<(), Fault> {
        for (side, ways, columns) in
            [("source", self.source.len(), columns[0]), ("target", self.target.len(), columns[1])]
        {
            if ways != 1 && ways != columns {
                let has = crate::text::counted(columns, "column");
                let fault = Fault::new(format!("these are {ways} ways of splitting, but the {side} has {has}"));
                return Err(fault.help("give one for each of its `columns`, or one for all").under(side));
            }
        }
        Ok(())
    }

    pub(super) fn reversed(self) -> Self {
        Self { source: self.target, target: self.source, ..self }
    }

    /// A line of input as symbols. Tabs part the source's columns, and the features come last. Where no
    /// tab can be typed, the features may stand first, as they are shown: `[N] [PL] ev`.
    pub fn split_source(&self, line: &str, alphabet: &mut Alphabet) -> Vec<Symbol> {
        let mut string = Vec::new();
        let mut text = line;
        if self.has_features() {
            match trim(line).rsplit_once('\t') {
                Some((letters, features)) => {
                    self.split_features(features, alphabet, &mut string);
                    text = letters;
                }
                None => {
                    while let Some((features, rest)) = shown_features(text) {
                        self.split_features(&features.replace('␣', " "), alphabet, &mut string);
                        text = rest;
                    }
                }
            }
        }
        if self.source == [WORDS] {
            // An automaton's symbols are as its author spelled them: in any form, and with spaces.
            let symbol = |word: &str| {
                let known = alphabet.get(word).or_else(|| alphabet.get(&word.replace('␣', " ")));
                known.unwrap_or_else(|| alphabet.intern(&self.unicode.apply(word)))
            };
            string.extend(trim(text).split_whitespace().map(symbol));
        } else {
            self.split(0, text.split('\t'), alphabet, &mut string);
        }
        string
    }

    /// Appends the features in one column.
    pub(super) fn split_features(&self, text: &str, alphabet: &mut Alphabet, string: &mut Vec<Symbol>) {
        let text = self.unicode.apply(trim(text));
        let mut emit = |name: &str| string.push(alphabet.intern_feature(name));
        match &self.features {
            Some(Splitter::Separator(Separator { split })) => {
                for tag in outside_brackets(&text, split).into_iter().map(trim).filter(|tag| !tag.is_empty()) {
                    emit(&plain_spaces(tag));
                }
            }
            Some(splitter) => splitter.split(&text, emit),
            None => {}
        }
    }

    /// Appends the symbols of the source's columns, if `side` is 0, or else of the target's.
    pub(super) fn split(
        &self,
        side: usize,
        columns: impl IntoIterator<Item = impl AsRef<str>>,
        alphabet: &mut Alphabet,
        string: &mut Vec<Symbol>,
    ) {
        let splitters = if side == 0 { &self.source } else { &self.target };
        for (column, text) in columns.into_iter().enumerate() {
            let splitter = splitters.get(column).or(splitters.last()).unwrap_or(&WORDS);
            splitter.split(&self.unicode.apply(trim(text.as_ref())), |name| string.push(alphabet.intern(name)));
        }
    }

    /// A translation as the task's files would hold it. Nothing tells where one of several target
    /// columns ends, so their symbols are joined by spaces.
    pub fn join_target(&self, string: &[Symbol], alphabet: &Alphabet) -> String {
        let between = match self.target.as_slice() {
            [Splitter::Unit(Unit::Chars | Unit::Graphemes)] => "",
            [Splitter::Separator(separator)] => &separator.split,
            _ => return alphabet.spell(string),
        };
        string.iter().map(|&symbol| alphabet.name(symbol)).collect::<Vec<_>>().join(between)
    }
}

impl Splitter {
    fn split(&self, text: &str, mut emit: impl FnMut(&str)) {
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

/// What stands in the brackets of the first word, and the rest of the text.
fn shown_features(text: &str) -> Option<(&str, &str)> {
    let text = trim(text);
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    Some((word.strip_prefix('[')?.strip_suffix(']')?, rest))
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
