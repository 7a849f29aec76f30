//! Turns the fields that a reader finds into a corpus, remembering where each pair stood.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::Arc;

use regex::Regex;
use serde::{Serialize, Serializer};

use super::field::{Field, list_items};
use super::header::FEW_ROWS;
use super::infer::names_recording;
use super::pairs::{Corpus, Origin, conflicts, first_with_input, occurrences};
use super::text::Text;
use crate::fault::Fault;
use crate::random::short_hash;
use crate::recording::Recording;
use crate::symbol::{Pair, Symbol};
use crate::task::frames::Library;
use crate::task::keys::{self, Empty, SplitKeys};
use crate::task::tokens::{Form, Tokens, trim};
use crate::text::counted;

/// Up to this many conflicts get a warning each; of more, the first stands for all.
const SHOWN_CONFLICTS: usize = 3;

/// A corpus that the user wrote, and what was noticed while reading it.
#[derive(Debug)]
pub struct Reading {
    pub corpus: Arc<Corpus>,
    /// How many distinct inputs it has.
    pub inputs: usize,
    /// Whether some pair occurs twice.
    pub repeats_pairs: bool,
    /// The first few inputs with several outputs.
    pub conflicts: Vec<Fault>,
    pub warnings: Vec<Fault>,
    /// The lines that hold more than their pair, each with a hash of its input and of that rest.
    pub unread: Vec<(usize, u64)>,
    pub discarded: Discarded,
    /// Counts the rows that `empty = "skip"` has left out, if there are any.
    pub skipped: Option<Fault>,
    pub skipped_lines: Vec<usize>,
    /// As [`Text::row_above`] gives it, for a file that has its pairs in rows.
    pub row_above: Option<(usize, String)>,
    /// Each file's path, and the hash of its bytes.
    pub files: Vec<(PathBuf, blake3::Hash)>,
    /// In a task of frames, the recording at each path as it is written.
    pub recordings: HashMap<String, Recording>,
    /// Of the pairs alone, so that saving a file another way retrains nothing.
    digest: blake3::Hash,
}

impl Serialize for Reading {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.digest.to_hex())
    }
}

/// The texts that a `pattern` or `remove` took out of a file: a hash of each, with the first line that has it.
#[derive(Debug, Default)]
pub struct Discarded(HashMap<u64, usize>);

impl Discarded {
    pub(super) fn note(&mut self, line: usize, text: &str) {
        if !trim(text).is_empty() {
            self.0.entry(BuildHasherDefault::<DefaultHasher>::default().hash_one(trim(text))).or_insert(line);
        }
    }

    /// The first line with a text that was not taken out of the other file too.
    pub fn first_beyond(&self, other: &Self) -> Option<usize> {
        self.0.iter().filter(|(text, _)| !other.0.contains_key(text)).map(|(_, &line)| line).min()
    }
}

/// The text of one pair, column by column.
#[derive(Clone)]
pub struct Fields<'t> {
    /// The source and the target, as the file has them.
    pub sides: [Vec<Field<'t>>; 2],
    pub features: Vec<Field<'t>>,
}

impl<'t> Fields<'t> {
    pub fn new(source: &'t str, target: &'t str, features: Option<&'t str>) -> Self {
        Self {
            sides: [vec![source.into()], vec![target.into()]],
            features: features.into_iter().map(Field::from).collect(),
        }
    }
}

pub struct Collector<'a> {
    tokens: &'a Tokens,
    reverse: bool,
    /// Without it, the path of a recording is only a symbol.
    library: Option<&'a mut Library>,
    variants: Option<Regex>,
    remove: [Option<Regex>; 2],
    lists: bool,
    empty: Option<Empty>,
    /// Those of the rows in which a value is missing.
    empty_lines: Vec<[usize; 2]>,
    has_listed_targets: bool,
    /// With its line.
    long_item: Option<(usize, String)>,
    /// From input to output, whichever way the file has them.
    pub corpus: Corpus,
    pub warnings: Vec<Fault>,
    /// The line of each pair's source and target; for inline pairs, their place from 1.
    pub lines: Vec<[usize; 2]>,
    unread: Vec<(usize, u64)>,
    pub discarded: Discarded,
}

impl<'a> Collector<'a> {
    pub fn new(
        tokens: &'a Tokens,
        reverse: bool,
        keys: &SplitKeys,
        library: Option<&'a mut Library>,
    ) -> Result<Self, Fault> {
        let compile = |text: &Option<String>| text.as_deref().map(expression).transpose();
        let variants = compile(&keys.variants).map_err(|fault| fault.under("variants"))?;
        if variants.as_ref().is_some_and(|variants| variants.is_match("")) {
            let fault = Fault::new("this regular expression matches between any two letters");
            return Err(fault.help(r"put a backslash before a sign such as `|`, as in '\|'").under("variants"));
        }
        let remove = keys.remove.clone().unwrap_or_default();
        let remove = [
            compile(&remove.source).map_err(|fault| fault.under("source").under("remove"))?,
            compile(&remove.target).map_err(|fault| fault.under("target").under("remove"))?,
        ];
        Ok(Self {
            tokens,
            reverse,
            library,
            variants,
            remove,
            lists: keys.lists == Some(true),
            // A pattern says itself whether a side may be empty.
            empty: keys.empty.or(keys.pattern.as_ref().map(|_| Empty::Keep)),
            empty_lines: Vec::new(),
            has_listed_targets: false,
            long_item: None,
            corpus: Corpus::default(),
            warnings: Vec::new(),
            lines: Vec::new(),
            unread: Vec::new(),
            discarded: Discarded::default(),
        })
    }

    /// Adds a pair, or one for each variant in the target's last column.
    pub fn add(&mut self, lines: [usize; 2], mut fields: Fields) -> Result<(), Fault> {
        for field in fields.sides.iter_mut().flatten().chain(&mut fields.features).filter(|_| self.lists) {
            if let Field::Text(text) = field
                && let Some(items) = list_items(text)
            {
                *field = Field::List(items);
            }
        }
        let listed = match (&self.variants, fields.sides[1].last()) {
            (Some(between), Some(Field::Text(last))) if between.is_match(last) => {
                between.split(last).map(trim).filter(|variant| !variant.is_empty()).map(str::to_owned).collect()
            }
            _ => Vec::new(),
        };
        if listed.is_empty() {
            return self.add_one(lines, fields);
        }
        for variant in listed {
            fields.sides[1].pop();
            fields.sides[1].push(Field::Text(variant.into()));
            self.add_one(lines, fields.clone())?;
        }
        Ok(())
    }

    /// Takes note of the fields that a line has besides these.
    pub fn pass_over(&mut self, line: usize, read: &Fields, others: impl Iterator<Item = impl AsRef<str>>) {
        let others: String =
            others.filter(|it| !it.as_ref().is_empty()).map(|it| format!("\t{}", it.as_ref())).collect();
        if !others.is_empty() {
            let input = String::from_iter(read.sides[usize::from(self.reverse)].iter().map(Field::text));
            self.unread.push((line, short_hash((input + &others).as_bytes())));
        }
    }

    /// Counts a row that is left out because a value is missing.
    pub fn skip(&mut self, lines: [usize; 2]) {
        self.empty_lines.push(lines);
    }

    fn add_one(&mut self, lines: [usize; 2], mut fields: Fields) -> Result<(), Fault> {
        for (side, columns) in fields.sides.iter_mut().enumerate() {
            let Some(unwanted) = &self.remove[side] else { continue };
            let mut cleaned = |text: &str| {
                let text = Form::Nfc.apply(text);
                unwanted.find_iter(&text).for_each(|found| self.discarded.note(lines[side], found.as_str()));
                unwanted.replace_all(&text, "").into_owned()
            };
            for field in columns {
                match field {
                    Field::Text(text) => *text = cleaned(trim(text)).into(),
                    Field::List(items) => items.iter_mut().for_each(|item| *item = cleaned(item)),
                }
            }
        }
        if fields.sides.iter().any(|columns| columns.iter().all(Field::is_empty)) {
            self.empty_lines.push(lines);
            if self.empty == Some(Empty::Skip) {
                return Ok(());
            }
        }
        self.has_listed_targets |= fields.sides[1].iter().any(|field| matches!(field, Field::List(_)));
        self.long_item = self.long_item.take().or_else(|| Some((lines[0], self.first_long_item(&fields)?)));
        let [source, target] = self.symbols(&fields)?;
        self.lines.push(lines);
        self.corpus.push(&source, &target)
    }

    /// An item of a list that is one symbol here, but would be several in a line of text.
    fn first_long_item(&self, fields: &Fields) -> Option<String> {
        let mut lists = fields
            .sides
            .iter()
            .enumerate()
            .flat_map(|(side, columns)| columns.iter().enumerate().map(move |it| (side, it)));
        lists.find_map(|(side, (column, field))| match field {
            Field::List(items) => items.iter().find(|item| self.tokens.cuts_letters([side, column], item)).cloned(),
            Field::Text(_) => None,
        })
    }

    /// The input, with its features, and the output.
    fn symbols(&mut self, fields: &Fields) -> Result<[Vec<Symbol>; 2], Fault> {
        let Self { tokens, corpus: Corpus { alphabets, .. }, .. } = self;
        let mut strings: [Vec<Symbol>; 2] = Default::default();
        for features in &fields.features {
            match features {
                Field::Text(text) => tokens.split_features(text, &mut alphabets.source, &mut strings[0]),
                Field::List(tags) => {
                    strings[0].extend(tokens.item_names(tags).map(|tag| alphabets.source.intern_feature(&tag)));
                }
            }
        }
        let sides = if self.reverse { [1, 0] } else { [0, 1] };
        let alphabets = [&mut alphabets.source, &mut alphabets.target];
        for ((side, alphabet), string) in sides.into_iter().zip(alphabets).zip(&mut strings) {
            for (column, field) in fields.sides[side].iter().enumerate() {
                match (field, self.library.as_mut().filter(|_| side == 0)) {
                    (path, Some(library)) => string.push(alphabet.intern_recording(library.get(trim(&path.text()))?)),
                    (Field::Text(text), None) => tokens.split([side, column], text, alphabet, string),
                    (Field::List(items), None) => {
                        string.extend(tokens.item_names(items).map(|it| alphabet.intern(&it)))
                    }
                }
            }
        }
        Ok(strings)
    }

    /// `texts` are the files of the sources and of the targets; inline pairs have none.
    pub fn finish(self, texts: Option<[&Text; 2]>) -> Result<Reading, Fault> {
        if self.corpus.pairs.is_empty() {
            return Err(match texts {
                Some([text, _]) if !self.empty_lines.is_empty() => {
                    text.no_pairs().help("the source or the target is empty in every row, and `empty` is \"skip\"")
                }
                Some([text, _]) => text.no_pairs(),
                None => Fault::new("this list holds no pairs").under("pairs"),
            });
        }
        let lines = || self.lines.iter().map(|lines| lines[0] as u32).collect();
        let origin = texts.map(|[text, _]| Origin { file: text.path.to_owned(), lines: lines() });
        let corpus = Corpus { origin, ..self.corpus };
        let first = first_with_input(&corpus.pairs);
        let clashes = conflicts(&corpus.pairs, &first);
        let many = clashes.len() > SHOWN_CONFLICTS;
        let output_side = usize::from(!self.reverse);
        let describe = |rows: &[usize; 2]| {
            let [a, b] = rows.map(|row| self.lines[row][output_side]);
            let input = corpus.alphabets.source.spell(corpus.pairs.get(rows[0]).source);
            let place = if texts.is_some() { "line" } else { "pair" };
            let who = if a == b { format!("{place} {a} gives") } else { format!("{place}s {a} and {b} give") };
            let mut message = format!("{who} the input `{input}` two different outputs");
            if many {
                message += &format!("; {} have several", counted(clashes.len(), "input"));
            }
            match texts.map(|texts| texts[output_side]) {
                Some(text) if a == b => text.at(b, Fault::new(message)),
                Some(text) => text.at(b, text.show(a, Fault::new(message))),
                None => Fault::new(message).under(b - 1).under("pairs"),
            }
        };
        let at_pair = |row: usize, fault| match texts {
            Some([text, _]) => text.at(self.lines[row][0], fault),
            None => fault.under(row).under("pairs"),
        };
        let mut warnings = self.warnings;
        let mut files = Vec::from_iter(texts.into_iter().flatten());
        files.dedup_by_key(|text| text.path);
        warnings.extend(files.iter().filter_map(|text| text.warning()));
        let report = |message: String, help: &str| at_first_row(&files, &self.empty_lines, &message, help);
        let rows = counted(self.empty_lines.len(), "row");
        let help = "say `empty = \"keep\"` if that is the empty string, as it is now read, or else `empty = \"skip\"`";
        let kept =
            report(format!("the source or the target is empty in {rows}"), help).filter(|_| self.empty.is_none());
        let help = "if an empty side is meant as the empty string, say `empty = \"keep\"`";
        let skipped = report(format!("left out {rows} in which a value is missing"), help);
        let skipped = skipped.filter(|_| self.empty == Some(Empty::Skip));
        warnings.extend(kept);
        warnings.extend(self.has_listed_targets.then(|| lists_of_answers(&corpus)).flatten().map(|it| at_pair(0, it)));
        warnings.extend(self.long_item.zip(files.first()).map(|((line, item), text)| {
            let fault =
                Fault::new(format!("the item `{item}` is one symbol, but `tokens` splits all other text into letters"));
            text.at(
                line,
                fault.help("make that side \"words\", or `translate` and predictions cannot tell its symbols apart"),
            )
        }));
        let of_recordings = if self.tokens.has_frames() { silent_recordings(&corpus) } else { paths_as_text(&corpus) };
        warnings.extend(of_recordings.map(|(row, fault)| at_pair(row, fault)));
        let inputs = first.iter().enumerate().filter(|(row, first)| row == *first).count();
        Ok(Reading {
            inputs,
            repeats_pairs: inputs < first.len() && occurrences(&corpus.pairs).iter().any(|occurs| occurs.count > 1),
            conflicts: clashes.iter().take(if many { 1 } else { SHOWN_CONFLICTS }).map(describe).collect(),
            warnings,
            unread: self.unread,
            discarded: self.discarded,
            skipped_lines: skipped.iter().flat_map(|_| &self.empty_lines).map(|lines| lines[0]).collect(),
            skipped,
            row_above: None,
            files: Vec::new(),
            recordings: self.library.map(|library| library.named.clone()).unwrap_or_default(),
            digest: digest(&corpus),
            corpus: Arc::new(corpus),
        })
    }
}

/// A warning about some rows, given by their lines in the one file or in two parallel ones.
fn at_first_row(files: &[&Text], rows: &[[usize; 2]], message: &str, help: &str) -> Option<Fault> {
    let [a, b] = *rows.first()?;
    let fault = Fault::new(format!("{message}, first on line {a}"));
    Some(match files {
        [sources, targets] => {
            targets.at(b, sources.show(a, fault.help(format!("check that the files are in step; {help}"))))
        }
        _ => files.first()?.at(a, fault.help(help)),
    })
}

/// Some data sets list several right outputs, where a list here is one output's symbols.
fn lists_of_answers(Corpus { alphabets, pairs, .. }: &Corpus) -> Option<Fault> {
    let is_unlearnable = pairs.len() >= FEW_ROWS && 10 * alphabets.target.len() > 9 * pairs.targets().symbols().len();
    let help = "each item of a list is one symbol; if the items are alternatives, give each a line";
    is_unlearnable.then(|| Fault::new("hardly any symbol of the targets occurs twice").help(help))
}

/// With the first row that has one.
fn silent_recordings(corpus: &Corpus) -> Option<(usize, Fault)> {
    let is_silent = |&row: &usize| {
        let Pair { source, target } = corpus.pairs.get(row);
        !target.is_empty() && corpus.alphabets.source.recording(source).is_some_and(|it| it.frames.is_silent())
    };
    let silent: Vec<_> = (0..corpus.pairs.len()).filter(is_silent).collect();
    let fault = Fault::new(format!("there is no sound in {} with a target", counted(silent.len(), "recording")));
    Some((*silent.first()?, fault.help("channels are averaged, so two that are each other's inverse cancel")))
}

/// Without "frames", a model would learn from the spelling of the paths.
fn paths_as_text(corpus: &Corpus) -> Option<(usize, Fault)> {
    const SAMPLE: usize = 20;
    let text = |input: &[Symbol]| String::from_iter(input.iter().map(|&symbol| corpus.alphabets.source.name(symbol)));
    let are_paths = corpus.pairs.sources().iter().take(SAMPLE).all(|input| names_recording(&text(input)));
    let fault = Fault::new("the sources look like paths of recordings, but are read as text");
    are_paths.then(|| (0, fault.help("to learn from the recordings, say `tokens.source = \"frames\"`")))
}

fn digest(corpus: &Corpus) -> blake3::Hash {
    let mut bytes = keys::digest(&corpus.alphabets).as_bytes().to_vec();
    for string in corpus.pairs.iter().flat_map(|pair| [pair.source, pair.target]) {
        bytes.extend((string.len() as u32).to_le_bytes());
        string.iter().for_each(|symbol| bytes.extend(symbol.0.to_le_bytes()));
    }
    blake3::hash(&bytes)
}

/// A user's regular expression, for composed text.
pub fn expression(pattern: &str) -> Result<Regex, Fault> {
    Regex::new(&Form::Nfc.apply(pattern)).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Fault::new(format!("this is not a regular expression: {cause}"))
    })
}
