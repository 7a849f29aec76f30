//! Everything that a task's pairs depend on, with defaults filled in and no name or path.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::corpus::Reader;
use super::function::Function;
use super::identity::digest;
use super::keys::{SplitKeys, TaskKeys};
use super::limits::{MAX_LENGTH, at_most};
use super::noise::Noise;
use super::split::{HeldOut, Split, Supply};
use super::{Context, Grammar, Tokens};
use crate::fault::Fault;
use crate::fst::Automaton;

/// Raised whenever the same definition and seed would give other pairs.
const GENERATOR_VERSION: u32 = 1;

/// Its JSON names stored runs. Nulls are left out of that, so a new field must be an `Option`.
#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    generator: u32,
    pub function: Option<Function>,
    /// With a function, the machine that accepts its inputs.
    #[serde(serialize_with = "automaton_digest")]
    pub automaton: Option<Arc<Automaton>>,
    #[serde(serialize_with = "grammar_digest")]
    pub grammar: Option<Arc<Grammar>>,
    pub train: Split,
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
        let tokens = Tokens::new(&keys.tokens.clone().unwrap_or_default(), &train_keys);
        check_sources(keys, &tokens)?;
        let mut reader = Reader { files: context.files, tokens: &tokens, reverse: keys.reverse };
        let mut split = |name: &str, split: &SplitKeys, train: Option<&Split>| {
            let split = split.laid_out_like(&train_keys);
            if split.file.is_some() || split.source.is_some() {
                tokens.fit(split.column_counts()).map_err(|fault| fault.under("tokens"))?;
            }
            let read = || reader.read(&split, |key| (context.folder)(&[name, key]));
            Split::new(&split, keys, train, read).map_err(|fault| fault.under(name))
        };
        let train = split("train", &train_keys, None)?;
        let dev = keys.dev.as_ref().map(|dev| split("dev", dev, Some(&train))).transpose()?;
        let test = split("test", &keys.test.clone().unwrap_or_default(), Some(&train))?;
        if keys.pool.is_some() && !matches!(train.supply, Supply::Pool(_)) {
            return Err(Fault::new("`train` has pairs of its own, so nothing uses this pool").under("pool"));
        }
        let mut definition = Self {
            generator: GENERATOR_VERSION,
            function: keys.function.map(|name| Function::new(name, keys.symbols)),
            automaton: context.automaton.clone(),
            grammar: context.grammar.clone(),
            train,
            dev,
            test,
            tokens: if keys.reverse { tokens.reversed() } else { tokens },
            reverse: keys.reverse,
            seed: keys.seed,
            noise: keys.noise.filter(|noise| noise.train_targets > 0.0 || noise.test_inputs > 0.0),
        };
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

    pub fn folds(&self) -> Option<usize> {
        if let Supply::HeldOut(HeldOut::Folds(folds)) = self.test.supply { Some(folds) } else { None }
    }

    /// The longest input asked of the automaton.
    pub fn longest_input(&self) -> usize {
        self.splits().filter_map(|(_, split)| split.supply.lengths()).map(|lengths| lengths[1]).max().unwrap_or(0)
    }

    /// The seed that draws the pairs of a run. Where chance has no part, all runs share one dataset.
    pub fn seed_for(&self, run_seed: u64) -> u64 {
        let fixed = |split: &Split| {
            !split.shuffle && matches!(split.supply, Supply::Written(_) | Supply::Every(_) | Supply::Covering)
        };
        let by_chance = self.noise.is_some()
            || self.automaton.as_ref().is_some_and(|automaton| automaton.depends_on_seed())
            || !self.splits().all(|(_, split)| fixed(split));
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
    if keys.tokens.as_ref().is_some_and(|tokens| tokens.features.is_some()) && !tokens.has_features() {
        let message = "`tokens.features` splits features, but the training pairs have none";
        return refuse("tokens", message, "name their column, as in `train.features = 3`");
    }
    if (keys.has_machine() || keys.grammar.is_some()) && tokens.without_columns() != Tokens::default() {
        let message = "`tokens` splits text, but an automaton, a function or a grammar gives symbols already";
        return refuse("tokens", message, "remove it");
    }
    if keys.dev.as_ref().is_some_and(|dev| dev.folds.is_some()) {
        return refuse("dev", "only `test` can have `folds`", "give `dev` a `share`");
    }
    Ok(())
}
