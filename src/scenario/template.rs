//! The commented scenarios that `translab new` writes. The models in them follow the advice of `docs/models.md`.

use std::io;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use toml::{Table, Value};

use super::pattern;
use crate::task::{Corpus, SideKeys, SplitKeys, Splitting, Survey, TaskKeys, TestKeys, Traces, Unit};
use crate::text::{counted, shortened, thousands};

/// A small scenario that needs no other file, and teaches the format.
pub const EXAMPLE: &str = include_str!("example.toml");

/// So many pairs are shown, and each side this far.
const SHOWN_PAIRS: usize = 3;
const SHOWN_CHARS: usize = 50;
/// Below this many pairs, a tenth is too few to test on.
const FEW_PAIRS: usize = 500;

/// A scenario, to be saved in `folder`, that compares the models that suit the surveyed data.
pub fn study(survey: &Survey, folder: &Path) -> io::Result<String> {
    let TaskKeys { train, dev, test, .. } = &survey.keys;
    let test = if let Some(TestKeys::Pairs(test)) = test { Some(&**test) } else { None };
    let data = train.as_ref().and_then(|train| train.file.clone().or(train.source.clone())).unwrap_or_default();
    let title = Value::from(format!("Learning from {}", data.file_name().unwrap_or_default().display()));
    let (Corpus { alphabets, .. }, count) = (&*survey.corpus, survey.corpus.pairs.len());
    let pairs = counted(count, "pair");
    let [sources, targets] = [alphabets.source.len(), alphabets.target.len()].map(thousands);
    let sources = if alphabets.source.has_recordings() { format!("{sources} recordings") } else { sources + " source" };
    let train = train.as_ref().map(|keys| split_keys("train", keys, folder)).transpose()?.unwrap_or_default();
    let dev = dev.as_ref().map(|keys| split_keys("dev", keys, folder)).transpose()?;
    let dev = dev.map(|keys| format!("# For learning curves, and for choosing among a model's keys.\n{keys}"));
    let (test, seeds) = match test {
        Some(keys) => (
            format!("# The pairs that are scored.\n{}", split_keys("test", keys, folder)?),
            "Each seed starts the nets from other weights",
        ),
        None => (held_out_test(count), "Each seed holds out other pairs"),
    };
    let (name, sampled) = match pattern_name(&data) {
        Some(pattern) => (format!("\"{pattern}\"]   # a task for each file that fits"), "TASK".to_owned()),
        None => (task_name(&data) + "]", task_name(&data)),
    };
    let mut tokens = Table::try_from(&survey.keys.tokens).map_err(io::Error::other)?;
    tokens.remove("unicode");
    Ok(format!(
        r#"title = {title}

# Read this way, the data has {pairs}, with {sources} and {targets} target symbols. It begins:
{first_pairs}# To see them all: translab sample THIS-FILE {sampled}
[tasks.{name}
{train}{shuffle:40} # so that a `train.size` is a random sample

# A symbol is one of "words", "chars" and "graphemes", or lies between {{ split = ";" }}.
{tokens}
{dev}{test}{models}
[[experiments]]
# {seeds}. Use 5 or more before you trust a small difference.
seeds = 1
# vary = {{ "task.train.size" = [{smaller}, {larger}] }}   # a learning curve
"#,
        first_pairs = first_pairs(survey, "#   "),
        dev = dev.unwrap_or_default(),
        shuffle = "train.shuffle = true",
        tokens = commented("tokens", &tokens),
        models = models(survey),
        smaller = count.div_ceil(10),
        larger = count.div_ceil(2),
    ))
}

/// The lines of one split, with its paths as a scenario in `folder` must spell them.
fn split_keys(split: &str, keys: &SplitKeys, folder: &Path) -> io::Result<String> {
    let mut keys = keys.clone();
    for path in [&mut keys.file, &mut keys.source, &mut keys.target].into_iter().flatten() {
        *path = relative(path, folder)?;
    }
    Ok(commented(split, &Table::try_from(keys).map_err(io::Error::other)?))
}

fn held_out_test(pairs: usize) -> String {
    let share = if pairs < FEW_PAIRS { 0.2 } else { 0.1 };
    format!(
        r#"# Held out of training, by distinct input. Or: {{ file = "test.tsv" }}, {{ folds = 10 }}, or false for none.
# With `stable`, an input stays on its side when the file grows.
test = {{ share = {share}, stable = true }}
"#
    )
}

/// How much was read, and how many comments were left out.
pub fn amount(survey: &Survey) -> String {
    let pairs = counted(survey.corpus.pairs.len(), "pair");
    if survey.comments == 0 { pairs } else { format!("{pairs}, without {}", counted(survey.comments, "comment line")) }
}

/// A line for each of the first pairs, as the models get it.
pub fn first_pairs(survey: &Survey, indent: &str) -> String {
    let Corpus { alphabets, pairs, .. } = &*survey.corpus;
    let shown = |side: String| if side.is_empty() { "(empty)".to_owned() } else { shortened(&side, SHOWN_CHARS) };
    let sides =
        pairs.iter().map(|it| [alphabets.source.spell(it.source), alphabets.target.spell(it.target)].map(shown));
    sides.take(SHOWN_PAIRS).map(|[source, target]| format!("{indent}{source}  ->  {target}\n")).collect()
}

/// One line for each key, with what it means.
fn commented(table: &str, keys: &Table) -> String {
    let line = |(key, value): (&String, &Value)| {
        let comment = match key.as_str() {
            "columns" => "the source's and the target's, by name or by number from 1",
            "features" if table == "train" => "tags, which are read but never written",
            "comments" => "what comment lines begin with",
            "variants" => "what stands between several right outputs",
            "remove" => "what is no part of an entry",
            "header" => "whether a row of names stands above the pairs",
            "quotes" => "whether quote marks enclose fields, or are symbols",
            "pattern" => "a regular expression",
            "source" if value.as_str() == Some("frames") => "the path of a recording, from the folder of its table",
            "skip" => "lines above the pairs",
            "lists" => "each item of a list is a symbol",
            "empty" => "rows with an empty side; or \"keep\"",
            _ => return format!("{table}.{key} = {value}\n"),
        };
        format!("{:40} # {comment}\n", format!("{table}.{key} = {value}"))
    };
    keys.iter().map(line).collect()
}

/// For a path that is a pattern, a name that has each of its fields.
fn pattern_name(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| pattern::is_pattern(text, Path::new("")))?;
    let fields: IndexSet<_> = pattern::fields_in(text).map(|field| format!("{{{field}}}")).collect();
    Some(Vec::from_iter(fields).join("-"))
}

/// A name from the file's that needs no quotes, in TOML or in a shell.
fn task_name(file: &Path) -> String {
    let stem = stem(file);
    let words: Vec<&str> = stem.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "data".to_owned() } else { words.join("-") }
}

/// `words`, of `data/words.tsv.gz`.
pub(super) fn stem(file: &Path) -> String {
    let unpacked = if file.extension().is_some_and(|it| it == "gz") { &file.with_extension("") } else { file };
    unpacked.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The way from `folder` to `file`. Links to folders are resolved, because `..` would follow them.
pub fn relative(file: &Path, folder: &Path) -> io::Result<PathBuf> {
    let real = |folder: &Path| Path::new(".").join(folder).canonicalize();
    let from = real(folder)?;
    // A pattern may have braces in the names of its folders too.
    let is_plain = |folder: &&Path| !folder.to_str().is_some_and(|text| pattern::is_pattern(text, Path::new("")));
    let plain = file.ancestors().skip(1).find(is_plain).unwrap_or(file);
    let to = real(plain)?;
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    Ok(up.chain(to.components().skip(shared)).collect::<PathBuf>().join(file.strip_prefix(plain).unwrap_or(file)))
}

/// Up to this many pairs, OSTIA can afford to compare several merges before each one it makes.
const DATA_DRIVEN_PAIRS: usize = 10_000;
/// A net has a unit for each symbol, and is too slow to try with more.
const NET_SYMBOLS: usize = 5_000;
/// Attention's work grows with the square of a string's length.
const NET_LENGTH: usize = 300;

/// The kind of data, by which models are chosen for it.
#[derive(PartialEq)]
enum Shape {
    Recordings,
    /// Each target is one symbol.
    Labels,
    /// Both sides are strings of words.
    Sentences,
    /// A side is split into letters, or there are features: lexicons, transliteration, inflection, segmentation.
    Spellings,
}

impl Shape {
    fn of(Survey { corpus, keys, .. }: &Survey) -> Self {
        let tokens = keys.tokens.clone().map(Splitting::sides).unwrap_or_default();
        let has_words = [tokens.source, tokens.target].iter().all(|it| matches!(it, Some(SideKeys::Unit(Unit::Words))));
        let has_features = corpus.alphabets.source.has_features();
        if corpus.alphabets.source.has_recordings() {
            Self::Recordings
        } else if !has_features && corpus.pairs.iter().all(|pair| pair.target.len() == 1) {
            Self::Labels
        } else if !has_features && has_words {
            Self::Sentences
        } else {
            Self::Spellings
        }
    }
}

/// Their tables in a scenario, each under a comment that says what it is good for.
pub fn models(survey: &Survey) -> String {
    let (Corpus { alphabets, pairs, .. }, shape) = (&*survey.corpus, Shape::of(survey));
    if shape == Shape::Recordings {
        return table("ctc", "An LSTM that reads the recording both ways, and then writes.")
            + &table("factored-dtrnn", "The asynchronous net. It listens once, and writes as it goes.");
    }
    let mut tables = vec![
        table("copy", "The floor: its output is its input."),
        table("joint", "Aligns the two sides and models the aligned pieces. It is accurate, and trains in seconds."),
    ];

    let order = if pairs.len() <= DATA_DRIVEN_PAIRS { "data-driven" } else { "frequency" };
    let ostia =
        table("ostia", "A transducer that can be read and drawn. At its best where a few rules explain the data.");
    tables.push(format!("{ostia}order = \"{order}\"\n"));

    tables.extend(Traces::of(pairs, &Vec::from_iter(0..pairs.len())).ok().map(|traces| match traces {
        Traces::Mealy => {
            table("rpni", "The pairs are traces, with an output for each input. This learns a Mealy machine.")
        }
        Traces::Labelled => {
            table("rpni", "Each string has one label. This learns an automaton whose states give the labels.")
        }
    }));

    let few_symbols = alphabets.source.len().max(alphabets.target.len()) <= NET_SYMBOLS;
    if few_symbols && shape == Shape::Sentences {
        tables.push(table("srn", "An Elman network that sees a window of source words."));
    }
    if few_symbols && pairs.sources().longest().max(pairs.targets().longest()) <= NET_LENGTH {
        tables.push(match shape {
            Shape::Spellings => table(
                "editor",
                "Nets that edit the word from left to right. Usually the most accurate on words, but it takes minutes.",
            ),
            _ => table(
                "seq2seq",
                "An LSTM with attention. It suits sentences, since it can move and repeat their words.",
            ),
        });
    }
    tables.concat()
}

fn table(kind: &str, comment: &str) -> String {
    format!("\n# {comment}\n[models.{kind}]\nkind = \"{kind}\"\n")
}
