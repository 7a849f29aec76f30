//! A task as a scenario writes it, and the JSON and hashes by which keys name a run.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::function::FunctionName;
use super::limits::{MAX_DIGITS, MAX_FOLDS, MAX_LENGTH, MAX_PAIRS};
use super::noise::Noise;
use super::tokens::{Splitting, TokenKeys, Tokens};

/// Where the pairs come from, and how they are split.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskKeys {
    /// The name of an automaton whose translations are the pairs.
    pub automaton: Option<String>,
    /// A function whose inputs and outputs are the pairs.
    pub function: Option<FunctionName>,
    /// How many digits the function has: `0`, `1`, …. By default 2, or 5 for cycles, arithmetic and sorting.
    #[schemars(range(min = 2, max = MAX_DIGITS))]
    pub symbols: Option<usize>,
    /// The name of a grammar whose sentences are the pairs.
    pub grammar: Option<String>,
    /// Draws this many distinct pairs from the grammar and shuffles them: training pairs come from
    /// the front, test pairs from the back.
    #[schemars(range(min = 1, max = MAX_PAIRS))]
    pub pool: Option<usize>,
    /// The pairs to learn from.
    pub train: Option<SplitKeys>,
    /// Pairs for learning curves and early stopping, which never see the test pairs.
    pub dev: Option<SplitKeys>,
    /// The pairs that accuracies are measured on; by default a tenth, held out of `train`. With `false`
    /// there are none, and every pair is trained on.
    pub test: Option<TestKeys>,
    /// How the text of files and inline pairs is split into symbols.
    pub tokens: Option<Splitting>,
    /// Translates from target to source.
    #[serde(default)]
    pub reverse: bool,
    /// Fixes the pairs for every run; without it each run's seed draws its own.
    pub seed: Option<u64>,
    /// What to do when the training pairs give one input two different outputs.
    #[serde(default)]
    pub conflicts: Conflicts,
    /// Damages a share of the pairs.
    pub noise: Option<Noise>,
    /// A regular expression for what scoring overlooks in a target symbol, such as "[0-9]" for stress.
    /// Training does not overlook it, so changing this trains nothing again.
    pub ignore: Option<String>,
}

/// The test pairs, or `false` for none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum TestKeys {
    Pairs(Box<SplitKeys>),
    Wanted(bool),
}

/// What to do when the training pairs give one input two different outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Conflicts {
    /// Say so; learners that need a function keep the most frequent output.
    #[default]
    Warn,
    /// Refuse the task.
    Error,
}

/// The training, development or test pairs.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SplitKeys {
    /// How many pairs: drawn at random from an automaton, a function or a grammar, or else the first so many.
    #[schemars(range(min = 1, max = MAX_PAIRS))]
    pub size: Option<usize>,
    /// Shuffles the pairs before `size` takes the first of them. A sorted file must say true or false.
    pub shuffle: Option<bool>,
    /// The shortest and the longest input. Without `size`, an automaton or a function gives every one.
    #[schemars(inner(range(max = MAX_LENGTH)))]
    pub lengths: Option<[usize; 2]>,
    /// A sample that tells all of the automaton's states apart.
    pub covering: Option<bool>,
    /// Holds this share of the distinct inputs out of `train`.
    #[schemars(range(min = 0.0, max = 1.0))]
    pub share: Option<f64>,
    /// Cross-validation: each distinct input of `train` is tested in one of this many runs.
    #[schemars(range(min = 2, max = MAX_FOLDS))]
    pub folds: Option<usize>,
    /// With `share` or `folds`: an input's side follows from a hash of it and the seed, so it keeps
    /// its side when the file grows. The share is then approximate.
    pub stable: Option<bool>,
    /// The pairs themselves, each as `[source, target]` or `[source, target, features]`.
    #[schemars(inner(length(min = 2, max = 3)))]
    pub pairs: Option<Vec<Vec<String>>>,
    /// A file of sources, one on each line; `target` has their translations.
    pub source: Option<PathBuf>,
    /// A file with the translation of each line of `source`.
    pub target: Option<PathBuf>,
    /// A file with one pair on each line: in columns, as a JSON object, or as `pattern` describes.
    pub file: Option<PathBuf>,
    /// The sheet of a workbook, by name or by number from 1. It is needed if several have cells.
    pub sheet: Option<Column>,
    /// The source's and the target's column, by header name or by number from 1; `[1, 2]` by
    /// default. A list in place of either joins several columns.
    pub columns: Option<[Columns; 2]>,
    /// The column of the features, such as the tags of an inflection, or a list of columns. Features
    /// are read before the letters, and never written.
    pub features: Option<Columns>,
    /// The character between columns; by default a tab, a comma or a semicolon, whichever splits the rows evenly.
    pub separator: Option<String>,
    /// Whether a row of column names stands above the pairs; it does if `columns` has names.
    pub header: Option<bool>,
    /// Whether `"` encloses fields; if false, it is a symbol like any other.
    pub quotes: Option<bool>,
    /// A regular expression that finds the groups `(?<source>…)` and `(?<target>…)` in each line,
    /// and perhaps `(?<features>…)`.
    pub pattern: Option<String>,
    /// Leaves out this many lines at the top of the file.
    pub skip: Option<usize>,
    /// Leaves out the lines that begin with one of these, such as "#".
    #[schemars(inner(length(min = 1)))]
    pub comments: Option<Vec<String>>,
    /// A regular expression for what stands between several right outputs in one target, such as ",".
    pub variants: Option<String>,
    /// Regular expressions for what is no part of a source or a target.
    pub remove: Option<RemoveKeys>,
    /// Whether a field such as `['b', 'a']` is a list, each of whose items is one symbol.
    pub lists: Option<bool>,
    /// What becomes of a row whose source or target is empty. By default it is kept, with a warning.
    pub empty: Option<Empty>,
    /// The files' encoding, such as "latin1" or "shift_jis"; "utf-8" by default.
    pub encoding: Option<String>,
    /// For `train`: more files, which are only ever trained on. They are read like its own, unless they say otherwise.
    pub also: Option<Vec<SplitKeys>>,
    /// For a file in `also`: a feature that each of its pairs gets, such as the name of its language.
    #[schemars(length(min = 1))]
    pub tag: Option<String>,
}

/// What becomes of a row whose source or target is empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Empty {
    /// It is a pair, with the empty string on that side.
    Keep,
    /// It is left out.
    Skip,
}

/// Regular expressions for what is no part of a source or a target.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RemoveKeys {
    /// What to remove from each source, such as '\(\d+\)$' for the number of a variant.
    pub source: Option<String>,
    /// What to remove from each target, such as '^/|/$' for the slashes around a transcription.
    pub target: Option<String>,
}

/// A column's number from 1, its name in the header, or a list of these.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Columns {
    Number(#[schemars(range(min = 1))] usize),
    Name(String),
    Several(#[schemars(length(min = 1))] Vec<Column>),
}

/// A number from 1, or a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Column {
    Number(#[schemars(range(min = 1))] usize),
    Name(String),
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => write!(f, "`{name}`"),
        }
    }
}

/// As a command line has it.
impl From<&str> for Column {
    fn from(text: &str) -> Self {
        text.trim().parse().ok().filter(|&number| number > 0).map_or(Self::Name(text.trim().to_owned()), Self::Number)
    }
}

impl From<Column> for Columns {
    fn from(column: Column) -> Self {
        match column {
            Column::Number(number) => Self::Number(number),
            Column::Name(name) => Self::Name(name),
        }
    }
}

impl TaskKeys {
    /// `None` for a task without test pairs.
    pub(super) fn test_keys(&self) -> Option<SplitKeys> {
        match &self.test {
            Some(TestKeys::Pairs(keys)) => Some(SplitKeys::clone(keys)),
            Some(TestKeys::Wanted(false)) => None,
            Some(TestKeys::Wanted(true)) | None => Some(SplitKeys::default()),
        }
    }

    /// Whether the inputs are those that a machine accepts.
    pub(super) fn has_machine(&self) -> bool {
        self.automaton.is_some() || self.function.is_some()
    }

    /// Whether the key at `path` means anything for a task that `has` these top-level keys.
    pub fn suits(path: &[String], has: impl Fn(&str) -> bool) -> bool {
        match (path.first().map(String::as_str), path.get(1).map(String::as_str)) {
            (Some("pool"), _) => has("grammar"),
            (Some("function" | "symbols"), _) => has("function"),
            (Some("tokens"), _) => !has("automaton") && !has("function") && !has("grammar"),
            (_, Some("lengths")) => has("automaton") || has("function") || has("grammar") && !has("pool"),
            (_, Some("also")) => !has("automaton") && !has("function") && !has("grammar"),
            (_, Some("covering")) => has("automaton") || has("function"),
            _ => true,
        }
    }
}

impl Columns {
    /// `None` for no column.
    pub fn of(mut columns: Vec<Column>) -> Option<Self> {
        if columns.len() > 1 { Some(Self::Several(columns)) } else { columns.pop().map(Self::from) }
    }

    pub fn list(&self) -> Vec<Column> {
        match self {
            Self::Number(number) => vec![Column::Number(*number)],
            Self::Name(name) => vec![Column::Name(name.clone())],
            Self::Several(columns) => columns.clone(),
        }
    }
}

impl SplitKeys {
    pub fn of_file(path: impl Into<PathBuf>) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    /// The keys that are there and not `false`, in the order above.
    pub(super) fn given(&self) -> Vec<String> {
        let keys = json(self);
        keys.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| **value != false)
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// Whether the pairs that these keys give have features.
    pub(super) fn has_features(&self) -> bool {
        self.features.is_some()
            || self.pattern.as_ref().is_some_and(|pattern| pattern.contains("<features>"))
            || self.pairs.iter().flatten().any(|pair| pair.len() > 2)
    }

    /// How many columns the source and the target have.
    pub(super) fn column_counts(&self) -> [usize; 2] {
        self.columns.as_ref().map_or([1; 2], |sides| sides.each_ref().map(|side| side.list().len()))
    }

    /// How the pairs that these keys give are split into symbols.
    pub(super) fn tokens(&self, keys: &TokenKeys) -> Tokens {
        Tokens::new(keys, self.column_counts(), self.has_features())
    }

    /// Whether both name a file, and these keys do not say how theirs is laid out.
    pub(super) fn takes_layout_of(&self, train: &Self) -> bool {
        let own_layout = self.columns.is_some()
            || self.features.is_some()
            || self.separator.is_some()
            || self.header.is_some()
            || self.quotes.is_some()
            || self.pattern.is_some()
            || self.skip.is_some();
        self.file.is_some() && train.file.is_some() && !own_layout
    }

    /// These keys, reading their files as `train` does unless they say otherwise.
    pub(super) fn laid_out_like(&self, train: &Self) -> Self {
        let mut keys = self.clone();
        if self.file.is_some() || self.source.is_some() {
            keys.encoding = keys.encoding.or_else(|| train.encoding.clone());
            keys.variants = keys.variants.or_else(|| train.variants.clone());
            keys.remove = keys.remove.or_else(|| train.remove.clone());
            keys.lists = keys.lists.or(train.lists);
            keys.empty = keys.empty.or(train.empty);
        }
        if let Some(file) = &self.file {
            keys.comments = keys.comments.or_else(|| train.comments.clone());
            let is_alike = train.file.as_ref().is_some_and(|theirs| theirs.extension() == file.extension());
            keys.sheet = keys.sheet.or_else(|| train.sheet.clone().filter(|_| is_alike));
        }
        if self.takes_layout_of(train) {
            let Self { columns, features, separator, header, quotes, pattern, skip, .. } = train.clone();
            // `header = false` only silences a warning, and was said of another file.
            keys =
                Self { columns, features, separator, header: header.filter(|&it| it), quotes, pattern, skip, ..keys };
        }
        keys
    }
}

/// A value as JSON, without the fields that are not set.
pub fn json(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).expect("keys are plain data, read from UTF-8");
    prune(&mut value);
    value
}

/// A hash that neither the order of fields changes, nor a new one that is not set.
pub fn digest(value: &impl Serialize) -> blake3::Hash {
    let mut value = json(value);
    value.sort_all_objects();
    blake3::hash(value.to_string().as_bytes())
}
