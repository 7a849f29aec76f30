//! What a symbol is: the keys under `tokens`, and how they split a task's text and join it again.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};
use unicode_segmentation::UnicodeSegmentation;

use super::frames;
use crate::fault::Fault;
use crate::recording::{Recording, Signal};
use crate::symbol::{Alphabet, Symbol};
use crate::text::counted;

/// "words", "chars" or "graphemes" for both sides, or a table with `source` and `target`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Splitting {
    Both(Unit),
    Sides(TokenKeys),
}

impl Splitting {
    pub fn sides(self) -> TokenKeys {
        match self {
            Self::Both(unit) => {
                let side = Some(SideKeys::Unit(unit));
                TokenKeys { source: side.clone(), target: side, ..TokenKeys::default() }
            }
            Self::Sides(sides) => sides,
        }
    }
}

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

/// "words", "chars", "graphemes", "frames" or `{ split = ";" }`; or a list of these, one for each column.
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
    /// The source is the path of a recording: a WAV file, or a `.npy` file of frames by values.
    Frames,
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
    fn split(&self, text: &str, mut emit: impl FnMut(&str)) {
        let mut plain = |name: &str| emit(&plain_spaces(name));
        match self {
            Self::Unit(Unit::Words) => text.split_whitespace().for_each(emit),
            Self::Unit(Unit::Frames) => emit(text),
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
    fn split_tags(&self, text: &str, mut emit: impl FnMut(&str)) {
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
    /// How many columns the source and the target have; unknown for the models of the first release.
    #[serde(skip_serializing_if = "Option::is_none")]
    columns: Option<[usize; 2]>,
    /// What the recordings hold, once a task of frames has read them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<Signal>,
}

/// A line of input with other columns than the task's.
pub struct Misfit {
    pub reason: String,
    /// Whether it makes sense to translate it all the same.
    pub may_be_meant: bool,
}

const WORDS: Splitter = Splitter::Unit(Unit::Words);
const FRAMES: Splitter = Splitter::Unit(Unit::Frames);

impl Default for Tokens {
    fn default() -> Self {
        Self {
            source: vec![WORDS],
            target: vec![WORDS],
            unicode: Form::Nfc,
            features: None,
            columns: None,
            signal: None,
        }
    }
}

impl Tokens {
    /// For pairs with so many columns on each side.
    pub(super) fn new(keys: &TokenKeys, columns: [usize; 2], has_features: bool) -> Self {
        let side = |keys: &Option<SideKeys>| match keys.clone() {
            None => vec![WORDS],
            Some(SideKeys::Unit(unit)) => vec![Splitter::Unit(unit)],
            Some(SideKeys::Separator(separator)) => vec![Splitter::Separator(separator)],
            Some(SideKeys::Columns(splitters)) => splitters,
        };
        let tags = || Splitter::Separator(Separator { split: ";".to_owned() });
        let features = has_features.then(|| keys.features.clone().unwrap_or_else(tags));
        Self {
            source: side(&keys.source),
            target: side(&keys.target),
            unicode: keys.unicode,
            features,
            columns: Some(columns),
            signal: None,
        }
    }

    pub fn has_features(&self) -> bool {
        self.features.is_some()
    }

    pub fn has_frames(&self) -> bool {
        self.source.contains(&FRAMES)
    }

    /// Refuses "frames" anywhere but on a source of one column, with nothing beside it.
    pub(super) fn check_frames(&self) -> Result<(), Fault> {
        let (key, message) = if self.target.contains(&FRAMES) {
            ("target", "only the source can be \"frames\": models write symbols")
        } else if self.features == Some(FRAMES) {
            ("features", "only the source can be \"frames\": features are symbols")
        } else if self.has_frames() && (self.has_features() || self.source.len() > 1 || self.columns()[0] > 1) {
            ("source", "a source of \"frames\" is one column of paths, with no other column and no features")
        } else {
            return Ok(());
        };
        Err(Fault::new(message).under(key))
    }

    pub(super) fn without_columns(&self) -> Self {
        Self { columns: None, ..self.clone() }
    }

    /// How many columns the source and the target have.
    pub(super) fn columns(&self) -> [usize; 2] {
        self.columns.unwrap_or([self.source.len(), self.target.len()])
    }

    /// The names of the symbols that a list's items are. An empty item is the empty string.
    pub(super) fn item_names<'a>(&self, items: &'a [String]) -> impl Iterator<Item = String> + use<'a> {
        let form = self.unicode;
        items.iter().filter(|item| !item.is_empty()).map(move |item| plain_spaces(&form.apply(item)).into_owned())
    }

    /// Checks that the sides have as many columns as there are ways of splitting them.
    pub(super) fn fit(&self, columns: [usize; 2]) -> Result<(), Fault> {
        for (side, ways, columns) in
            [("source", self.source.len(), columns[0]), ("target", self.target.len(), columns[1])]
        {
            if ways != 1 && ways != columns {
                let has = counted(columns, "column");
                let fault = Fault::new(format!("these are {ways} ways of splitting, but the {side} has {has}"));
                return Err(fault.help("give one for each of its `columns`, or one for all").under(side));
            }
        }
        Ok(())
    }

    pub(super) fn reversed(self) -> Self {
        Self {
            source: self.target,
            target: self.source,
            columns: self.columns.map(|[source, target]| [target, source]),
            ..self
        }
    }

    /// A line of input as a model takes it. A path is relative to the current folder, unless it is that of one of
    /// the alphabet's recordings.
    pub fn read_source(&self, line: &str, alphabet: &mut Alphabet) -> Result<Vec<Symbol>, Fault> {
        let Some(signal) = self.signal else { return Ok(self.split_source(line, alphabet)) };
        let path = trim(line);
        let is_meant = |&symbol: &Symbol| alphabet.recording(&[symbol]).is_some_and(|known| *known.path == *path);
        if let Some(symbol) = (0..alphabet.len()).map(Symbol::from_index).rfind(is_meant) {
            return Ok(vec![symbol]);
        }
        if path.is_empty() {
            return Err(Fault::new("it names no recording"));
        }
        let frames = frames::read(path.as_ref())?;
        frames::expect_signal(path, &frames, signal, "the model reads")?;
        Ok(vec![alphabet.intern_recording(Recording { path: path.into(), frames: frames.into() })])
    }

    /// A line of text as symbols. Tabs part the source's columns, and the features come last. Where no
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
            for (column, text) in text.split('\t').enumerate() {
                self.split([0, column], text, alphabet, &mut string);
            }
        }
        string
    }

    /// What is wrong with the number of columns in a line of input, if anything.
    pub fn misfit(&self, line: &str) -> Option<Misfit> {
        let [letters, _] = self.columns();
        let wanted = letters + usize::from(self.has_features());
        let all = line.split('\t').count();
        let filled = line.split('\t').filter(|column| !trim(column).is_empty()).count();
        let typed_features = usize::from(self.has_features() && all == 1 && shown_features(line).is_some());
        if filled <= wanted && wanted <= all + typed_features {
            return None;
        }
        let has = counted(if all < wanted { all } else { filled }, "column");
        let reads = match (self.has_features(), letters) {
            (true, 1) => "the letters, a tab and the features, or else `[FEATURE] letters`".to_owned(),
            (true, _) => format!("{letters} and then the features, with tabs between them"),
            (false, 1) => "1".to_owned(),
            (false, _) => format!("{letters}, with tabs between them"),
        };
        // Between words a tab may be meant as a space, and the first release did not store how many columns it read.
        let may_be_meant = wanted == 1 && (self.source == [WORDS] || self.columns.is_none());
        Some(Misfit { reason: format!("it has {has}, but the model reads {reads}"), may_be_meant })
    }

    /// Appends the features in one column.
    pub(super) fn split_features(&self, text: &str, alphabet: &mut Alphabet, string: &mut Vec<Symbol>) {
        let text = self.unicode.apply(trim(text));
        let emit = |name: &str| string.push(alphabet.intern_feature(name));
        match &self.features {
            Some(Splitter::Separator(separator)) => separator.split_tags(&text, emit),
            Some(splitter) => splitter.split(&text, emit),
            None => {}
        }
    }

    /// Appends the symbols of one column. `place` is its side, 0 for the source, and its number there from 0.
    pub(super) fn split(&self, place: [usize; 2], text: &str, names: &mut Alphabet, string: &mut Vec<Symbol>) {
        self.splitter(place).split(&self.unicode.apply(trim(text)), |name| string.push(names.intern(name)));
    }

    /// Whether that column is split into letters, and this text has several.
    pub(super) fn cuts_letters(&self, place: [usize; 2], text: &str) -> bool {
        let (splitter, mut letters) = (self.splitter(place), 0);
        if matches!(splitter, Splitter::Unit(Unit::Chars | Unit::Graphemes)) {
            splitter.split(&self.unicode.apply(text), |_| letters += 1);
        }
        letters > 1
    }

    fn splitter(&self, [side, column]: [usize; 2]) -> &Splitter {
        let splitters = if side == 0 { &self.source } else { &self.target };
        splitters.get(column).or(splitters.last()).unwrap_or(&WORDS)
    }

    /// Undoes [`Self::join_target`].
    pub(super) fn split_target(&self, text: &str, alphabet: &mut Alphabet) -> Vec<Symbol> {
        let splitter = if let [splitter] = &self.target[..] { splitter } else { &WORDS };
        let mut string = Vec::new();
        splitter.split(&self.unicode.apply(trim(text)), |name| string.push(alphabet.intern(name)));
        string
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

/// What stands in the brackets of the first word, and the rest of the text.
fn shown_features(text: &str) -> Option<(&str, &str)> {
    let text = trim(text);
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    Some((word.strip_prefix('[')?.strip_suffix(']')?, rest))
}
