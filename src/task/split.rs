//! From the keys of `train`, `dev` and `test` to where each one's pairs come from.

use std::sync::Arc;

use serde::Serialize;

use super::corpus::Reading;
use super::keys::{SplitKeys, TaskKeys};
use crate::fault::Fault;

const DEFAULT_SHARE: f64 = 0.1;
const DEFAULT_LENGTHS: [usize; 2] = [1, 20];

/// The training, development or test pairs of a task.
#[derive(Clone, Debug, Serialize)]
pub struct Split {
    pub supply: Supply,
    pub shuffle: bool,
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
}

impl HeldOut {
    /// How many it takes of these distinct inputs; for folds, the fewest that any takes.
    pub fn of(self, inputs: usize) -> usize {
        match self {
            Self::Back(count) | Self::Inputs(count) => count,
            Self::Share(share) => ((share * inputs as f64).round() as usize).max(1),
            Self::Folds(folds) => inputs / folds,
        }
    }
}

impl Supply {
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
    ("pairs", &[]),
    ("pattern", &["file", "skip", "comments", "variants", "remove", "encoding"]),
    (
        "file",
        &["columns", "features", "separator", "header", "quotes", "skip", "comments", "variants", "remove", "encoding"],
    ),
    ("source", &["target", "skip", "variants", "remove", "encoding"]),
    ("share", &[]),
    ("folds", &[]),
    ("covering", &[]),
    ("lengths", &[]),
];

impl Split {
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
        Ok(Self { supply, shuffle, size: keys.size.filter(|_| !counted), lengths })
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
    let fits =
        |key: &str| matches!(key, "size" | "shuffle") || way.is_some_and(|way| key == way.0 || way.1.contains(&key));
    match (given.iter().find(|key| !fits(key)), way) {
        (None, _) => Ok(way.map(|way| way.0)),
        (Some(key), Some((way, _))) => {
            Err(Fault::new(format!("`{key}` does not go with `{way}`")).help("remove one of them").under(key))
        }
        (Some(key), None) => Err(Fault::new(format!("`{key}` needs a `file` beside it")).under(key)),
    }
}

fn held_out(keys: &SplitKeys, train: Option<&Supply>) -> Result<Supply, Fault> {
    match (train, keys.share, keys.folds) {
        (None, ..) => Err(Fault::new("pairs are held out of `train`, not for it").help("move this to `test`")),
        (Some(train), ..) if train.is_drawn() => {
            Err(Fault::new("pairs can be held out of a list, but the training pairs are drawn one by one")
                .help("give a `size` in its place, or give a grammar's task a `pool`"))
        }
        (_, Some(share), _) if share > 0.0 && share < 1.0 => Ok(Supply::HeldOut(HeldOut::Share(share))),
        (_, _, Some(folds @ 2..)) => Ok(Supply::HeldOut(HeldOut::Folds(folds))),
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
