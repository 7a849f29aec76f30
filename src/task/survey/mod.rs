//! One look at a training file, to propose the keys that read it. These are guesses, which is why
//! they are written into a scenario for the user to see, and never made while a task is read.

mod columns;
mod pattern;

use std::path::{Path, PathBuf};

use super::corpus::{Reader, Text};
use super::keys::{SplitKeys, TaskKeys};
use super::tokens::{Separator, SideKeys, TokenKeys, Tokens, Unit};
use crate::fault::Fault;
use crate::input::Files;

/// The lines that guesses are made from, spread over the file.
const SAMPLE: usize = 2_000;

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
    /// How many different symbols the sources have, and the targets.
    pub symbols: [usize; 2],
    /// Whether both sides are strings of words.
    pub sentences: bool,
    pub warnings: Vec<Fault>,
}

impl Survey {
    pub fn of(subject: &Subject) -> Result<Self, Fault> {
        let mut files = Files::default();
        let mut train = SplitKeys { encoding: subject.encoding.clone(), ..SplitKeys::default() };
        let file = files.read(&subject.file)?;
        let text = Text::decode(&file, "file", &train)?;
        let [source, target] = if let Some(path) = &subject.target {
            train.source = Some(subject.file.clone());
            train.target = Some(path.clone());
            [&text, &Text::decode(&*files.read(path)?, "target", &train)?].map(|text| splitting(&sample_lines(text)))
        } else {
            train.file = Some(subject.file.clone());
            train.separator = subject.separator.clone();
            lay_out(&text, &mut train)?
        };
        let sentences = [&source, &target].iter().all(|side| matches!(side, SideKeys::Unit(Unit::Words)));
        let tokens = TokenKeys { source: Some(source), target: Some(target), ..TokenKeys::default() };
        let mut reader = Reader { files: &mut files, tokens: &Tokens::new(&tokens, false), reverse: false };
        let reading = reader.read(&train, |_| Path::new(""))?;
        let alphabets = &reading.corpus.alphabets;
        Ok(Self {
            keys: TaskKeys { train: Some(train), tokens: Some(tokens), ..TaskKeys::default() },
            pairs: reading.corpus.pairs.len(),
            symbols: [alphabets.source.len(), alphabets.target.len()],
            sentences,
            warnings: reading.warnings.clone(),
        })
    }
}

/// Fills in the keys that find a pair in each line, and says how to split its sides.
fn lay_out(text: &Text, train: &mut SplitKeys) -> Result<[SideKeys; 2], Fault> {
    let lines = sample_lines(text);
    let tabbed = train.separator.is_some() || share(&lines, |line| line.trim().contains('\t')) > 0.5;
    if !tabbed && let Some(sides) = pattern::marked(&lines, train) {
        return Ok(sides);
    }
    let ambiguous = share(&lines, |line| line.contains([',', ';'])) > 0.5;
    columns::choose(text, train).or_else(|fault| match pattern::lexicon(text, &lines, train) {
        Some(sides) if !tabbed && !ambiguous => Ok(sides),
        _ => Err(fault),
    })
}

fn sample_lines<'a>(text: &'a Text) -> Vec<&'a str> {
    sample(text.lines().map(|(_, line)| line).collect())
}

fn sample<T>(items: Vec<T>) -> Vec<T> {
    let step = items.len().div_ceil(SAMPLE).max(1);
    items.into_iter().step_by(step).collect()
}

/// The share of the values that pass a test.
fn share(values: &[&str], test: impl Fn(&str) -> bool) -> f64 {
    values.iter().filter(|value| test(value)).count() as f64 / values.len().max(1) as f64
}

/// Whether the values are bundles of tags, such as `V;PST;3;SG`.
fn are_tags(values: &[&str]) -> bool {
    share(values, |value| value.contains(';') && !value.contains(char::is_whitespace)) > 0.5
}

fn tags() -> Separator {
    Separator { split: ";".to_owned() }
}

/// How to split a side that has these values.
fn splitting(values: &[&str]) -> SideKeys {
    let spaced = share(values, |value| value.split_whitespace().nth(1).is_some());
    let spelled_out = share(values, |value| value.split_whitespace().all(|word| word.chars().nth(1).is_none()));
    if are_tags(values) {
        SideKeys::Separator(tags())
    } else if spaced > 0.4 || spaced > 0.0 && spelled_out > 0.9 {
        SideKeys::Unit(Unit::Words)
    } else {
        SideKeys::Unit(Unit::Chars)
    }
}
