//! Interned symbols, alphabets, and compact lists of strings over them.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::recording::Recording;

/// A symbol's place in its [`Alphabet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Symbol(pub u32);

impl Symbol {
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A feature's name is stored behind this. No text is ever split into a symbol that holds it.
const FEATURE_MARK: char = '\t';

/// The names of symbols, numbered densely in the order they were first met.
///
/// A source symbol is a letter or a *feature*, such as the tag `PL`. An input's features stand before
/// its letters. They are read like any symbol, but no model may copy one into its output.
///
/// In a task of frames, an input is one symbol that stands for a whole [`Recording`]. So whatever splits, counts,
/// judges or shows inputs takes recordings too. Only the symbol's name is stored, and not its frames.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Alphabet {
    names: Vec<String>,
    symbols: HashMap<String, Symbol>,
    recordings: HashMap<Symbol, Recording>,
}

impl Alphabet {
    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name).copied()
    }

    /// The letters to read in place of one that it lacks: the same in another case, or else the parts that Unicode
    /// composes it of. There may be none.
    pub fn resembling(&self, name: &str) -> Vec<Symbol> {
        let in_any_case =
            |name: &str| [name.to_owned(), name.to_lowercase(), name.to_uppercase()].iter().find_map(|it| self.get(it));
        match in_any_case(name) {
            Some(letter) => vec![letter],
            None if name.chars().count() == 1 => name.nfd().filter_map(|part| in_any_case(&part.to_string())).collect(),
            None => Vec::new(),
        }
    }

    /// An input over `extended`, which extends this alphabet, with a [resembling](Self::resembling) letter in place of
    /// each that this one lacks, unless it is to be kept. Each symbol keeps its place.
    pub fn with_stand_ins<'a>(
        &self,
        input: &'a [Symbol],
        extended: &Self,
        is_kept: impl Fn(&str) -> bool,
    ) -> Cow<'a, [Symbol]> {
        let mut read = Cow::Borrowed(input);
        for (place, &symbol) in input.iter().enumerate().filter(|(_, symbol)| symbol.index() >= self.len()) {
            let name = extended.name(symbol);
            if !extended.is_feature(symbol)
                && !is_kept(name)
                && let Some(&letter) = self.resembling(name).first()
            {
                read.to_mut()[place] = letter;
            }
        }
        read
    }

    /// A string over another alphabet in this one's symbols; `None` if this one lacks any.
    pub fn respell(&self, string: &[Symbol], other: &Self) -> Option<Vec<Symbol>> {
        string.iter().map(|&symbol| self.get(other.name(symbol))).collect()
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        self.names.get(symbol.index()).map_or("\u{fffd}", String::as_str)
    }

    pub fn names_of(&self, string: &[Symbol]) -> Vec<String> {
        string.iter().map(|&symbol| self.name(symbol).to_owned()).collect()
    }

    pub fn intern(&mut self, name: &str) -> Symbol {
        self.get(name).unwrap_or_else(|| {
            let symbol = Symbol::from_index(self.names.len());
            self.names.push(name.to_owned());
            self.symbols.insert(name.to_owned(), symbol);
            symbol
        })
    }

    /// Of several files with the same samples, the first gives the path that is shown.
    pub fn intern_recording(&mut self, recording: Recording) -> Symbol {
        let symbol = self.intern(&recording.name());
        self.recordings.entry(symbol).or_insert(recording);
        symbol
    }

    /// Interns a symbol of another alphabet.
    pub fn adopt(&mut self, symbol: Symbol, other: &Self) -> Symbol {
        match other.recordings.get(&symbol) {
            Some(recording) => self.intern_recording(recording.clone()),
            None => self.intern(other.name(symbol)),
        }
    }

    /// The recording that an input is, if it is one.
    pub fn recording(&self, input: &[Symbol]) -> Option<&Recording> {
        if let [symbol] = input { self.recordings.get(symbol) } else { None }
    }

    pub fn has_recordings(&self) -> bool {
        !self.recordings.is_empty()
    }

    /// An input's letters, without its features, or a recording's frames.
    pub fn length(&self, input: &[Symbol]) -> usize {
        self.recording(input).map_or_else(|| self.split_features(input).1.len(), |recording| recording.frames.len())
    }

    /// The most that a net reads of any of these inputs: its symbols, features included, or its frames.
    pub fn longest(&self, inputs: &Strings) -> usize {
        inputs.iter().map(|input| self.length(input).max(input.len())).max().unwrap_or(0)
    }

    /// What [`Self::length`] counts, in the singular.
    pub fn unit(&self) -> &'static str {
        if self.has_recordings() { "frame" } else { "symbol" }
    }

    /// Interns a string written with spaces between its symbols.
    pub fn intern_words(&mut self, text: &str) -> Vec<Symbol> {
        text.split_whitespace().map(|word| self.intern(word)).collect()
    }

    /// Interns a feature, which is another symbol than the letter of the same name.
    pub fn intern_feature(&mut self, name: &str) -> Symbol {
        self.intern(&format!("{FEATURE_MARK}{name}"))
    }

    /// The feature's name as the data spells it; `None` for a letter.
    pub fn feature(&self, symbol: Symbol) -> Option<&str> {
        self.name(symbol).strip_prefix(FEATURE_MARK).filter(|name| !name.is_empty())
    }

    pub fn is_feature(&self, symbol: Symbol) -> bool {
        self.feature(symbol).is_some()
    }

    pub fn has_features(&self) -> bool {
        (0..self.len()).any(|symbol| self.is_feature(Symbol::from_index(symbol)))
    }

    /// An input's features, and its letters.
    pub fn split_features<'a>(&self, input: &'a [Symbol]) -> (&'a [Symbol], &'a [Symbol]) {
        input.split_at(input.iter().take_while(|&&symbol| self.is_feature(symbol)).count())
    }

    /// The same symbols with the features named as they are shown, for other programs. A feature keeps its
    /// stored name if a letter has that one.
    pub fn with_features_shown(&self) -> Self {
        let name = |symbol: Symbol| {
            let shown = self.feature(symbol).map(|name| format!("[{name}]"));
            shown.filter(|shown| self.get(shown).is_none()).unwrap_or_else(|| self.name(symbol).to_owned())
        };
        (0..self.len()).map(Symbol::from_index).map(name).collect::<Vec<_>>().into()
    }

    /// One symbol as it is shown between spaces: a space in it as `␣`, and a feature in brackets.
    pub fn shown(&self, symbol: Symbol) -> String {
        self.spell(&[symbol])
    }

    /// A string of [`shown`](Self::shown) symbols with single spaces between them, or a recording's path.
    pub fn spell(&self, string: &[Symbol]) -> String {
        if let Some(recording) = self.recording(string) {
            return recording.path.to_string();
        }
        let visible = |c: char| if c == ' ' { '␣' } else { c };
        let mut text = String::new();
        for (place, &symbol) in string.iter().enumerate() {
            if place > 0 {
                text.push(' ');
            }
            match self.feature(symbol) {
                Some(name) => text.extend(format!("[{name}]").chars().map(visible)),
                None => text.extend(self.name(symbol).chars().map(visible)),
            }
        }
        text
    }
}

impl From<Vec<String>> for Alphabet {
    fn from(names: Vec<String>) -> Self {
        let mut alphabet = Self::default();
        for name in &names {
            alphabet.intern(name);
        }
        alphabet
    }
}

impl From<Alphabet> for Vec<String> {
    fn from(alphabet: Alphabet) -> Self {
        alphabet.names
    }
}

/// The two alphabets of a translation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alphabets {
    pub source: Alphabet,
    pub target: Alphabet,
}

impl Alphabets {
    /// The names that the source and the target have added to the alphabets which they extend.
    pub fn names_beyond(&self, known: &Self) -> [Vec<String>; 2] {
        [(&self.source, &known.source), (&self.target, &known.target)]
            .map(|(all, known)| all.names[known.len()..].to_vec())
    }
}

/// Many strings in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strings {
    symbols: Vec<Symbol>,
    ends: Vec<u32>,
}

impl Strings {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn push(&mut self, string: impl IntoIterator<Item = Symbol>) {
        self.symbols.extend(string);
        self.ends.push(self.symbols.len() as u32);
    }

    /// Where a string lies in [`Self::symbols`].
    pub fn span(&self, index: usize) -> Range<usize> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        start as usize..self.ends[index] as usize
    }

    pub fn get(&self, index: usize) -> &[Symbol] {
        &self.symbols[self.span(index)]
    }

    /// All the strings, end to end.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Symbol]> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn longest(&self) -> usize {
        self.iter().map(<[Symbol]>::len).max().unwrap_or(0)
    }
}

/// A source string and its translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pair<'a> {
    pub source: &'a [Symbol],
    pub target: &'a [Symbol],
}

/// A list of [`Pair`]s.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pairs {
    sources: Strings,
    targets: Strings,
}

impl Pairs {
    pub fn len(&self) -> usize {
        self.sources.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn sources(&self) -> &Strings {
        &self.sources
    }

    pub fn targets(&self) -> &Strings {
        &self.targets
    }

    /// Of sources and targets together.
    pub fn symbol_count(&self) -> usize {
        self.sources.symbols.len() + self.targets.symbols.len()
    }

    /// From target to source.
    pub fn reversed(self) -> Self {
        Self { sources: self.targets, targets: self.sources }
    }

    pub fn push(&mut self, source: impl IntoIterator<Item = Symbol>, target: impl IntoIterator<Item = Symbol>) {
        self.sources.push(source);
        self.targets.push(target);
    }

    pub fn get(&self, index: usize) -> Pair<'_> {
        Pair { source: self.sources.get(index), target: self.targets.get(index) }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Pair<'_>> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }
}
