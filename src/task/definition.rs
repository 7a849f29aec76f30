//! Everything that a task's pairs depend on, with defaults filled in and no name or path. Most of it says where
//! the pairs of `train`, `dev` and `test` come from.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::added::AddedFile;
use super::corpus::{Reader, Reading};
use super::function::Function;
use super::keys::{SplitKeys, TaskKeys, digest};
use super::limits::{MAX_LENGTH, at_most};
use super::noise::Noise;
use super::tokens::Splitting;
use super::{Context, Grammar, Tokens};
use crate::fault::Fault;
use crate::fst::Automaton;

/// Its JSON names stored runs. Nulls are left out of that, so a new field must be an `Option`.
#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    /// Raised for those definitions that come to give learners other pairs.
    generator: u32,
    pub function: Option<Function>,
    /// With a function, the machine that accepts its inputs.
    #[serde(serialize_with = "automaton_digest")]
    pub automaton: Option<Arc<Automaton>>,
    #[serde(serialize_with = "grammar_digest")]
    pub grammar: Option<Arc<Grammar>>,
    pub train: Split,
    /// What `train.also` names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<AddedFile>,
    pub dev: Option<Split>,
    pub test: Split,
    /// As the model has the sides, after `reverse`.
    #[serde(serialize_with = "without_columns")]
    pub tokens: Tokens,
    pub reverse: bool,
    pub seed: Option<u64>,
    pub noise: Option<Noise>,
}

fn automaton_digest<S: Serializer>(automaton: &Option<Arc<Automaton>>, serializer: S) -> Result<S::Ok, S::Error> {
    automaton.as_ref().map(|automaton| automaton.digest().to_string()).serialize(serializer)
}

fn grammar_digest<S: Serializer>(grammar: &Option<Arc<Grammar>>, serializer: S) -> Result<S::Ok, S::Error> {
    grammar.as_ref().map(|grammar| grammar.digest().to_string()).serialize(serializer)
}

/// The same pairs are the same task, whatever columns they stood in.
fn without_columns<S: Serializer>(tokens: &Tokens, serializer: S) -> Result<S::Ok, S::Error> {
    tokens.without_columns().serialize(serializer)
}

impl Definition {
    pub fn new(keys: &TaskKeys, context: &mut Context<'_>) -> Result<Self, Fault> {
        let train_keys = keys.train.clone().unwrap_or_default();
        let mut tokens = train_keys.tokens(&keys.tokens.clone().map(Splitting::sides).unwrap_or_default());
        check_sources(keys, &tokens)?;
        let mut reader = Reader { files: context.files, tokens: &tokens, reverse: keys.reverse, signal: None };
        let mut split = |place: &[&str], split: &SplitKeys, train: Option<&Split>| {
            let split = split.laid_out_like(&train_keys);
            if split.file.is_some() || split.source.is_some() {
                tokens.fit(split.column_counts()).map_err(|fault| fault.under("tokens"))?;
            }
            let read = || reader.read(&split, |key| (context.folder)(&[place, &[key]].concat()));
            let split = check_place(&split, place).and_then(|()| Split::new(&split, keys, train, read));
            split.map_err(|fault| place.iter().rev().fold(fault, Fault::under))
        };
        let train = split(&["train"], &train_keys, None)?;
        let dev = keys.dev.as_ref().map(|dev| split(&["dev"], dev, Some(&train))).transpose()?;
        let test = keys.test_keys().map_or(Ok(Split::NOTHING), |test| split(&["test"], &test, Some(&train)))?;
        let mut added = Vec::new();
        for (place, keys) in train_keys.also.iter().flatten().enumerate() {
            let split = split(&["train", "also", &place.to_string()], keys, None)?;
            added.push(AddedFile { split, tag: keys.tag.clone() });
        }
        tokens.signal = reader.signal;
        if keys.pool.is_some() && !matches!(train.supply, Supply::Pool(_)) {
            return Err(Fault::new("`train` has pairs of its own, so nothing uses this pool").under("pool"));
        }
        let mut definition = Self {
            generator: 1,
            function: keys.function.map(|name| Function::new(name, keys.symbols)),
            automaton: context.automaton.clone(),
            grammar: context.grammar.clone(),
            train,
            added,
            dev,
            test,
            tokens: if keys.reverse { tokens.reversed() } else { tokens },
            reverse: keys.reverse,
            seed: keys.seed,
            noise: keys.noise.filter(|noise| noise.train_targets > 0.0 || noise.test_inputs > 0.0),
        };
        if definition.dev.as_ref().is_some_and(|dev| definition.is_drawn_around_training(dev)) {
            definition.generator = 2;
        }
        at_most(definition.longest_input(), MAX_LENGTH, "symbols in an input")?;
        if let Some(function) = definition.function {
            definition.automaton = Some(Arc::new(function.machine(definition.longest_input())?.into()));
        }
        if let Some((name, _)) = definition.splits().find(|(_, split)| matches!(split.supply, Supply::Covering))
            && !definition.machine_translates()
        {
            let fault = Fault::new("no finite machine computes this function, so no sample covers one");
            return Err(fault.help("give `lengths` in its place").under("covering").under(name));
        }
        Ok(definition)
    }

    /// False where the automaton only accepts the inputs of a function.
    pub fn machine_translates(&self) -> bool {
        self.function.is_none_or(Function::is_regular)
    }

    /// Each with the name of its key.
    pub fn splits(&self) -> impl Iterator<Item = (&'static str, &Split)> {
        let dev = self.dev.as_ref().map(|dev| ("dev", dev));
        [("train", &self.train)].into_iter().chain(dev).chain([("test", &self.test)])
    }

    /// Those, and then the added files.
    pub fn all_splits(&self) -> impl Iterator<Item = &Split> {
        self.splits().map(|(_, split)| split).chain(self.added.iter().map(|file| &file.split))
    }

    pub fn folds(&self) -> Option<usize> {
        match self.test.supply {
            Supply::HeldOut(HeldOut::Folds(folds) | HeldOut::StableFolds(folds)) => Some(folds),
            _ => None,
        }
    }

    /// Whether a split is drawn from among inputs that a list of training pairs may have. Drawn training pairs
    /// come last, and it is they that avoid the other draws.
    pub fn must_avoid_training(&self, split: &Split) -> bool {
        match (&self.train.supply, &split.supply) {
            (Supply::Every([from, to]), Supply::RandomInputs([shortest, longest])) => from <= longest && shortest <= to,
            (Supply::Written(_) | Supply::Covering, supply) => supply.is_drawn(),
            _ => false,
        }
    }

    /// Whether avoiding the training pairs changes the dev pairs, which are drawn after the test pairs.
    fn is_drawn_around_training(&self, dev: &Split) -> bool {
        dev.supply.is_drawn() && (self.must_avoid_training(dev) || self.must_avoid_training(&self.test))
    }

    /// The longest input asked of the automaton.
    pub fn longest_input(&self) -> usize {
        self.splits().filter_map(|(_, split)| split.supply.lengths()).map(|lengths| lengths[1]).max().unwrap_or(0)
    }

    /// The seed that draws the pairs of a run. Where chance has no part, all runs share one dataset.
    pub fn seed_for(&self, run_seed: u64) -> u64 {
        let fixed = |split: &Split| {
            !split.shuffle
                && matches!(split.supply, Supply::Written(_) | Supply::Every(_) | Supply::Covering | Supply::Nothing)
        };
        let by_chance = self.noise.is_some()
            || self.automaton.as_ref().is_some_and(|automaton| automaton.depends_on_seed())
            || !self.all_splits().all(fixed);
        self.seed.unwrap_or(if by_chance { run_seed } else { 0 })
    }

    /// The same for tasks that differ only in what is done to their pool once it is drawn.
    pub fn pool_digest(&self) -> blake3::Hash {
        let size = self.train.size.filter(|_| self.train.supply.is_drawn());
        digest(&Self { train: Split { size, ..self.train.clone() }, noise: None, ..self.clone() })
    }
}

fn check_sources(keys: &TaskKeys, tokens: &Tokens) -> Result<(), Fault> {
    let refuse = |key: &str, message: &str, help: &str| Err(Fault::new(message).help(help).under(key));
    if keys.automaton.is_some() && keys.grammar.is_some() {
        return refuse("grammar", "a task has an `automaton` or a `grammar`, not both", "remove one of them");
    }
    if keys.function.is_some() && (keys.automaton.is_some() || keys.grammar.is_some()) {
        return refuse("function", "a task with a `function` has no `automaton` or `grammar`", "remove one of them");
    }
    if keys.symbols.is_some() && keys.function.is_none() {
        return refuse("symbols", "`symbols` is for a task with a `function`", "remove it, or name the function");
    }
    if keys.pool.is_some() && keys.grammar.is_none() {
        return refuse("pool", "`pool` is for a task with a `grammar`", "remove it, or name the grammar");
    }
    if keys.tokens.clone().is_some_and(|tokens| tokens.sides().features.is_some()) && !tokens.has_features() {
        let message = "`tokens.features` splits features, but the training pairs have none";
        return refuse("tokens", message, "name their column, as in `train.features = 3`");
    }
    if (keys.has_machine() || keys.grammar.is_some()) && tokens.without_columns() != Tokens::default() {
        let message = "`tokens` splits text, but an automaton, a function or a grammar gives symbols already";
        return refuse("tokens", message, "remove it");
    }
    tokens.check_frames().map_err(|fault| fault.under("tokens"))?;
    if tokens.has_frames() && keys.reverse {
        return refuse("reverse", "a task of frames cannot be reversed: models write symbols", "remove it");
    }
    if tokens.has_frames() && keys.noise.is_some_and(|noise| noise.test_inputs > 0.0) {
        return refuse("noise", "`test_inputs` damages symbols, and these inputs are recordings", "remove it");
    }
    if keys.dev.as_ref().is_some_and(|dev| dev.folds.is_some()) {
        return refuse("dev", "only `test` can have `folds`", "give `dev` a `share`");
    }
    Ok(())
}

/// The keys of a split are the same in every place, but a few belong to one.
fn check_place(keys: &SplitKeys, place: &[&str]) -> Result<(), Fault> {
    let is_added = place.contains(&"also");
    if keys.also.is_some() && place != ["train"] {
        return Err(Fault::new("only `train` can have `also`").help("list the files in `train.also`").under("also"));
    }
    if keys.tag.is_some() && !is_added {
        return Err(Fault::new("only a file in `train.also` can have a `tag`").help("remove it").under("tag"));
    }
    if is_added && keys.file.is_none() && keys.source.is_none() {
        return Err(Fault::new("each entry of `also` names a file").help("write it as `{ file = \"more.tsv\" }`"));
    }
    Ok(())
}

const DEFAULT_SHARE: f64 = 0.1;
const DEFAULT_LENGTHS: [usize; 2] = [1, 20];

/// The training, development or test pairs of a task.
#[derive(Clone, Debug, Serialize)]
pub struct Split {
    pub supply: Supply,
    pub shuffle: bool,
    /// Whether the scenario says `shuffle` either way.
    #[serde(skip)]
    pub is_order_chosen: bool,
    /// Only the first so many. Drawn pairs always have one, once their defaults are filled in.
    pub size: Option<usize>,
    /// The shortest and the longest input, for sentences of a grammar.
    pub lengths: Option<[usize; 2]>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Supply {
    /// In files or in the scenario.
    Written(Arc<Reading>),
    /// Every input of the automaton with these lengths.
    Every([usize; 2]),
    Covering,
    /// Inputs of the automaton with these lengths, at random.
    RandomInputs([usize; 2]),
    /// Sentences of the grammar, at random.
    RandomSentences,
    /// So many sentences of the grammar, shuffled.
    Pool(usize),
    HeldOut(HeldOut),
    /// For `test = false`.
    Nothing,
}

/// Pairs that are taken out of the training pairs.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HeldOut {
    /// The last so many.
    Back(usize),
    /// Those of so many distinct inputs.
    Inputs(usize),
    Share(f64),
    Folds(usize),
    /// As the last two, but each input's hash decides its side.
    StableShare(f64),
    StableFolds(usize),
}

impl HeldOut {
    /// How many it takes of these distinct inputs; for folds, the fewest that any takes. For a stable
    /// split this is only the number to expect.
    pub fn of(self, inputs: usize) -> usize {
        match self {
            Self::Back(count) | Self::Inputs(count) => count,
            Self::Share(share) | Self::StableShare(share) => ((share * inputs as f64).round() as usize).max(1),
            Self::Folds(folds) | Self::StableFolds(folds) => inputs / folds,
        }
    }

    pub fn is_stable(self) -> bool {
        matches!(self, Self::StableShare(_) | Self::StableFolds(_))
    }
}

impl Supply {
    pub fn reading(&self) -> Option<&Reading> {
        if let Self::Written(reading) = self { Some(reading) } else { None }
    }

    /// Whether there is no list of pairs, but as many are drawn as `size` asks for.
    pub fn is_drawn(&self) -> bool {
        matches!(self, Self::RandomInputs(_) | Self::RandomSentences)
    }

    pub fn lengths(&self) -> Option<[usize; 2]> {
        match *self {
            Self::Every(lengths) | Self::RandomInputs(lengths) => Some(lengths),
            _ => None,
        }
    }
}

/// Each way of giving pairs: the key that chooses it, and the others that go with it besides `size` and `shuffle`.
const WAYS: [(&str, &[&str]); 8] = [
    ("pairs", &["also"]),
    ("pattern", &["file", "sheet", "comments"]),
    ("file", &["sheet", "columns", "features", "separator", "header", "quotes", "comments"]),
    ("source", &["target"]),
    ("share", &["stable"]),
    ("folds", &["stable"]),
    ("covering", &[]),
    ("lengths", &[]),
];
/// These go with any way that reads files.
const OF_FILES: [&str; 8] = ["skip", "variants", "remove", "lists", "empty", "encoding", "also", "tag"];

impl Split {
    const NOTHING: Self =
        Self { supply: Supply::Nothing, shuffle: false, is_order_chosen: false, size: None, lengths: None };

    /// `train` is `None` for the training pairs themselves; `read` reads written pairs.
    pub fn new(
        keys: &SplitKeys,
        task: &TaskKeys,
        train: Option<&Self>,
        read: impl FnOnce() -> Result<Arc<Reading>, Fault>,
    ) -> Result<Self, Fault> {
        if let Some([shortest, longest]) = keys.lengths
            && shortest > longest
        {
            let fault = Fault::new(format!("no length is from {shortest} to {longest}"));
            return Err(fault.help("put the shortest first").under("lengths"));
        }
        let inherited = train.and_then(|train| train.lengths);
        let train = train.map(|train| &train.supply);
        let supply = match way(keys)? {
            Some("pairs" | "pattern" | "file" | "source") => Supply::Written(read()?),
            Some(key @ ("share" | "folds")) => held_out(keys, train).map_err(|fault| fault.under(key))?,
            Some("lengths") if task.grammar.is_some() => {
                task.pool.filter(|_| train.is_none()).map_or(Supply::RandomSentences, Supply::Pool)
            }
            Some(key) if !task.has_machine() => {
                let others = if key == "lengths" { ", a `function` or a `grammar`" } else { " or a `function`" };
                let fault = Fault::new(format!("`{key}` is for a task with an `automaton`{others}"));
                return Err(fault.help("remove it, or name the automaton").under(key));
            }
            Some("covering") => Supply::Covering,
            _ => match keys.lengths {
                Some(lengths) if keys.size.is_none() => Supply::Every(lengths),
                Some(lengths) => Supply::RandomInputs(lengths),
                None => implied(keys.size, task, train)?,
            },
        };
        let lengths =
            keys.lengths.or(inherited).filter(|_| matches!(supply, Supply::RandomSentences | Supply::Pool(_)));
        let counted = matches!(supply, Supply::HeldOut(HeldOut::Back(_) | HeldOut::Inputs(_)));
        // Drawn pairs are in no order already, and shuffling them would make each size another list.
        let shuffle = keys.shuffle == Some(true) && !supply.is_drawn();
        Ok(Self {
            supply,
            shuffle,
            is_order_chosen: keys.shuffle.is_some(),
            size: keys.size.filter(|_| !counted),
            lengths,
        })
    }
}

/// The key that says how the pairs are given, having checked that the others go with it.
fn way(keys: &SplitKeys) -> Result<Option<&'static str>, Fault> {
    let given = keys.given();
    let has = |key: &str| given.iter().any(|given| given == key);
    for (key, partner) in [("pattern", "file"), ("source", "target"), ("target", "source")] {
        if has(key) && !has(partner) && !has("file") {
            return Err(Fault::new(format!("`{key}` needs a `{partner}` beside it")).under(key));
        }
    }
    let way = WAYS.into_iter().find(|(key, _)| has(key));
    let reads_files = matches!(way, Some(("pattern" | "file" | "source", _)));
    let fits = |key: &str| {
        matches!(key, "size" | "shuffle")
            || reads_files && OF_FILES.contains(&key)
            || way.is_some_and(|way| key == way.0 || way.1.contains(&key))
    };
    match (given.iter().find(|key| !fits(key)), way) {
        (None, _) => Ok(way.map(|way| way.0)),
        (Some(key), Some((way, _))) => {
            Err(Fault::new(format!("`{key}` does not go with `{way}`")).help("remove one of them").under(key))
        }
        (Some(key), None) if key == "stable" => {
            Err(Fault::new("`stable` needs a `share` or `folds` beside it").under(key))
        }
        (Some(key), None) => Err(Fault::new(format!("`{key}` needs a `file` beside it")).under(key)),
    }
}

fn held_out(keys: &SplitKeys, train: Option<&Supply>) -> Result<Supply, Fault> {
    let is_stable = keys.stable == Some(true);
    match (train, keys.share, keys.folds) {
        (None, ..) => Err(Fault::new("pairs are held out of `train`, not for it").help("move this to `test`")),
        (Some(train), ..) if train.is_drawn() => {
            Err(Fault::new("pairs can be held out of a list, but the training pairs are drawn one by one")
                .help("give a `size` in its place, or give a grammar's task a `pool`"))
        }
        (_, Some(share), _) if share > 0.0 && share < 1.0 => {
            Ok(Supply::HeldOut(if is_stable { HeldOut::StableShare(share) } else { HeldOut::Share(share) }))
        }
        (_, _, Some(folds @ 2..)) => {
            Ok(Supply::HeldOut(if is_stable { HeldOut::StableFolds(folds) } else { HeldOut::Folds(folds) }))
        }
        _ => Err(Fault::new("this leaves no pairs on one side").help("a share is between 0 and 1, such as 0.1")),
    }
}

/// Where pairs come from when no key but `size` says.
fn implied(size: Option<usize>, task: &TaskKeys, train: Option<&Supply>) -> Result<Supply, Fault> {
    Ok(match (train, size, task.pool) {
        (Some(Supply::Written(_) | Supply::Every(_) | Supply::Pool(_)), None, _) => {
            Supply::HeldOut(HeldOut::Share(DEFAULT_SHARE))
        }
        (Some(Supply::Pool(_)), Some(size), _) => Supply::HeldOut(HeldOut::Back(size)),
        // Training has every input of the only lengths that are named, so a draw would find none left.
        (Some(Supply::Every(_)), Some(size), _) => Supply::HeldOut(HeldOut::Inputs(size)),
        (None, _, Some(pool)) => Supply::Pool(pool),
        _ if task.grammar.is_some() => Supply::RandomSentences,
        _ if task.has_machine() => Supply::RandomInputs(train.and_then(Supply::lengths).unwrap_or(DEFAULT_LENGTHS)),
        (Some(_), Some(size), _) => Supply::HeldOut(HeldOut::Inputs(size)),
        _ => {
            return Err(Fault::new("this task does not say where its pairs come from")
                .help("give it an `automaton`, a `function`, a `grammar`, or `train = { file = \"…\" }`"));
        }
    })
}
