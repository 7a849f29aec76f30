//! One look at a file of pairs, to propose the keys that read it. These are guesses, which is why
//! they are written into a scenario for the user to see, and never made while a task is read. What a read
//! would infer too, such as a table's separator, comes from `corpus::infer`.
//!
//! The `layout` finds each pair's text, in `columns` or by a pattern, and `cleaning` leaves out comments and
//! marks. The `splitting` then says what a symbol is.

mod cleaning;
mod columns;
mod layout;
mod splitting;
mod values;

use std::path::{Path, PathBuf};

pub(super) use layout::guess as guess_layout;

use self::values::RawPairs;
use super::corpus::{Corpus, Reader, Text, Traces, is_comment};
use super::keys::{SplitKeys, TaskKeys};
use super::tokens::{SideKeys, TokenKeys, Unit};
use crate::fault::Fault;
use crate::input::Files;
use crate::text::counted;

/// The pairs that are shown as they were read.
const FIRST_PAIRS: usize = 3;

/// The training data, and what the user already knows of it.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub file: PathBuf,
    /// The translations of the lines of `file`, if they are in a file of their own.
    pub target: Option<PathBuf>,
    pub separator: Option<String>,
    pub encoding: Option<String>,
}

/// What was found. The keys have been tried on the whole file.
#[derive(Debug)]
pub struct Survey {
    /// `train`, with the paths as they were given, and `tokens`.
    pub keys: TaskKeys,
    pub pairs: usize,
    /// The first few, with spaces between their symbols.
    pub first_pairs: Vec<[String; 2]>,
    /// The lines that are left out as comments.
    pub comments: usize,
    /// How many different symbols the sources have, and the targets.
    pub symbols: [usize; 2],
    /// The symbols in the longest string of either side.
    pub longest: usize,
    pub shape: Shape,
    /// What the pairs are, if one machine could have given them as traces or labels.
    pub traces: Option<Traces>,
    /// What could not be told, and what looked wrong in the reading.
    pub warnings: Vec<Fault>,
}

/// The kind of data, by which models are chosen for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// The sources are paths of recordings.
    Recordings,
    /// Words, with features.
    Inflections,
    /// Each target is one symbol.
    Labels,
    /// Both sides are strings of words, with an output for each input.
    Traces,
    /// Both sides are strings of words.
    Sentences,
    /// A side is split into letters: lexicons, transliteration, phonology, segmentation.
    Spellings,
}

impl Survey {
    /// How much was read, and what was left out.
    pub fn amount(&self) -> String {
        let pairs = counted(self.pairs, "pair");
        if self.comments == 0 { pairs } else { format!("{pairs}, without {}", counted(self.comments, "comment line")) }
    }

    pub fn of(subject: &Subject) -> Result<Self, Fault> {
        let mut files = Files::default();
        let mut train = SplitKeys { encoding: subject.encoding.clone(), ..SplitKeys::default() };
        let file = files.read(&subject.file)?;
        let text = Text::decode(&file, "file", &train)?;
        let mut raw = if let Some(path) = &subject.target {
            train.source = Some(subject.file.clone());
            train.target = Some(path.clone());
            let lines = |text: &Text| layout::lines_of(text).into_iter().map(str::to_owned).collect();
            let targets = lines(&Text::decode(&*files.read(path)?, "target", &train)?);
            RawPairs { sources: lines(&text), targets, ..RawPairs::default() }
        } else {
            train.file = Some(subject.file.clone());
            train.separator = subject.separator.clone();
            layout::guess(&file, &mut train)?
        };
        train.quotes = layout::quotes(&file, &train)?;
        let tokens = splitting::choose(&mut raw);
        let mut reader = Reader { files: &mut files, tokens: &train.tokens(&tokens), reverse: false, signal: None };
        let reading = reader.read(&train, |_| Path::new(""))?;
        let Corpus { alphabets, pairs, .. } = &*reading.corpus;
        let first = pairs.iter().take(FIRST_PAIRS);
        let marks = train.comments.as_deref().unwrap_or_default();
        Ok(Self {
            pairs: pairs.len(),
            first_pairs: first
                .map(|it| [alphabets.source.spell(it.source), alphabets.target.spell(it.target)])
                .collect(),
            comments: text.lines().filter(|(_, line)| is_comment(line, marks)).count(),
            symbols: [alphabets.source.len(), alphabets.target.len()],
            longest: pairs.iter().map(|it| it.source.len().max(it.target.len())).max().unwrap_or(0),
            shape: if train.has_features() { Shape::Inflections } else { Shape::of(&reading.corpus, &tokens) },
            traces: Traces::of(pairs, &Vec::from_iter(0..pairs.len())).ok(),
            warnings: [raw.warnings, reading.warnings.clone()].concat(),
            keys: TaskKeys { train: Some(train), tokens: Some(tokens), ..TaskKeys::default() },
        })
    }
}

impl Shape {
    fn of(corpus: &Corpus, tokens: &TokenKeys) -> Self {
        let words =
            [&tokens.source, &tokens.target].iter().all(|side| matches!(side, Some(SideKeys::Unit(Unit::Words))));
        if corpus.alphabets.source.has_recordings() {
            Self::Recordings
        } else if corpus.pairs.iter().all(|pair| pair.target.len() == 1) {
            Self::Labels
        } else if !words {
            Self::Spellings
        } else if corpus.pairs.iter().all(|pair| pair.target.len() == pair.source.len()) {
            Self::Traces
        } else {
            Self::Sentences
        }
    }
}
