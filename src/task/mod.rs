//! Tasks: the pairs to learn from and be tested on, from automata, functions, grammars and files.
//!
//! The `keys` become a `definition`, and `sizes` refuses one that asks for more pairs than there are. A seed
//! then draws a `pool`, from which each run's `dataset` is cut.

mod added;
mod cache;
mod corpus;
mod dataset;
mod definition;
mod describe;
mod frames;
mod function;
mod grammar;
mod held_out;
mod keys;
mod language;
mod lexicon;
mod limits;
mod listing;
mod noise;
mod order;
mod pool;
mod sizes;
mod survey;
#[cfg(test)]
mod tests;
mod tokens;

use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use serde_json::{Map, Value};

pub use cache::Datasets;
pub use corpus::{Corpus, NoTraces, Traces, first_with_input, occurrences};
pub use dataset::{Dataset, TrainingSet, distinct_inputs};
pub use frames::CACHE_EXTENSION;
pub use grammar::{Grammar, GrammarKeys};
pub use held_out::HeldOutInputs;
pub use keys::{Column, Columns, SplitKeys, TaskKeys, TestKeys};
pub use lexicon::{first_entry, read_lexicon};
pub use limits::MAX_LINE_BYTES;
pub use listing::{Listing, Outputs};
pub use sizes::{FrameSize, TaskSize};
pub use survey::Survey;
pub use tokens::{SideKeys, Splitting, Tokens, Unit};

use self::definition::{Definition, Split, Supply};
use self::keys::{Conflicts, digest, json};
use crate::fault::Fault;
use crate::fst::Automaton;
use crate::input::{File, Files};

const ALLOW_CONFLICTS: &str = "mend the pairs, or remove `conflicts = \"error\"` to keep the most frequent output";

/// What a task's keys refer to.
pub struct Context<'a> {
    /// The folder that a path under this key, such as `["train", "file"]`, is relative to.
    pub folder: &'a dyn Fn(&[&str]) -> &'a Path,
    pub files: &'a mut Files,
    /// The one that the key `automaton` names, already looked up.
    pub automaton: Option<Arc<Automaton>>,
    /// The one that the key `grammar` names, already looked up.
    pub grammar: Option<Arc<Grammar>>,
}

/// A checked task. It holds its files' contents, so that its pairs cannot change under its name.
#[derive(Debug)]
pub struct Task {
    keys: TaskKeys,
    definition: Definition,
    digest: blake3::Hash,
    size: TaskSize,
    memory: u64,
    ignored: Option<Regex>,
    warnings: Vec<Fault>,
}

/// Which of a task's datasets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draw {
    pub seed: u64,
    /// Counted from 1.
    pub fold: Option<usize>,
}

impl Task {
    /// Checks the keys and reads the files, but draws no pairs.
    pub fn new(keys: &TaskKeys, mut context: Context<'_>) -> Result<Self, Fault> {
        let mut definition = Definition::new(keys, &mut context)?;
        let warnings = context.automaton.iter().flat_map(|automaton| automaton.warnings());
        let mut warnings: Vec<Fault> = warnings.map(|warning| warning.clone().under("automaton")).collect();
        for (name, split) in definition.splits() {
            let conflicts = (name == "train").then_some(keys.conflicts);
            let found = findings(split, conflicts).map_err(|fault| fault.under(name))?;
            warnings.extend(found.into_iter().map(|warning| warning.under(name)));
        }
        for (place, file) in definition.added.iter().enumerate() {
            let blame = |fault| added::blame(fault, place);
            file.check_tag(&definition).map_err(blame)?;
            warnings.extend(findings(&file.split, Some(keys.conflicts)).map_err(blame)?.into_iter().map(blame));
        }
        let between_files = added::conflict_between_files(&definition);
        warnings.extend(between_files.map(|conflict| keys.conflicts.judge(conflict)).transpose()?);
        let (size, memory) = sizes::settle(&mut definition, context.files)?;
        warnings.extend(describe::unlike_training(keys, &definition));
        warnings.extend(describe::dead_states(&definition));
        let ignored = keys.ignore.as_deref().filter(|pattern| !pattern.is_empty()).map(Regex::new).transpose();
        let ignored = ignored.map_err(|error| {
            let cause = error.to_string();
            let cause = cause.rsplit("error: ").next().unwrap_or_default();
            Fault::new(format!("`ignore` is not a regular expression: {cause}")).under("ignore")
        })?;
        Ok(Self { keys: keys.clone(), digest: digest(&definition), definition, size, memory, ignored, warnings })
    }

    /// A hash of everything that the pairs depend on but the [`Draw`]; of no name or path.
    pub fn digest(&self) -> blake3::Hash {
        self.digest
    }

    /// The task's keys as written and with defaults filled in, and its files' hashes: what is needed to repeat it.
    pub fn record(&self) -> Value {
        let mut files = Map::new();
        for reading in self.definition.all_splits().filter_map(|split| split.supply.reading()) {
            files
                .extend(reading.files.iter().map(|(path, hash)| (path.display().to_string(), hash.to_string().into())));
        }
        serde_json::json!({ "keys": json(&self.keys), "resolved": json(&self.definition), "files": files })
    }

    pub fn folds(&self) -> Option<usize> {
        self.definition.folds()
    }

    pub fn has_dev(&self) -> bool {
        self.definition.dev.is_some()
    }

    pub fn has_test(&self) -> bool {
        !matches!(self.definition.test.supply, Supply::Nothing)
    }

    /// Whether some pair may occur twice in training. Generated pairs are distinct.
    pub fn may_repeat_pairs(&self) -> bool {
        !self.definition.added.is_empty() || self.definition.train.supply.reading().is_some_and(|it| it.repeats_pairs)
    }

    /// Whether two training pairs may have one input.
    pub fn may_repeat_inputs(&self) -> bool {
        match &self.definition.train.supply {
            _ if !self.definition.added.is_empty() => true,
            Supply::Written(reading) => reading.inputs < reading.corpus.pairs.len(),
            _ => self.definition.reverse || self.definition.grammar.is_some(),
        }
    }

    /// The same for all draws that give the same pairs.
    pub fn dataset_of(&self, draw: Draw) -> Draw {
        Draw { seed: self.definition.seed_for(draw.seed), ..draw }
    }

    /// Where runs split one corpus in different ways, the inputs held out for each that is not; or else 0.
    /// Such runs share pairs, and so are not independent.
    pub fn held_out_ratio(&self) -> f64 {
        let share = match (self.folds(), &self.definition.test.supply, &self.definition.train.supply) {
            (Some(folds), ..) => 1.0 / folds as f64,
            (_, Supply::HeldOut(held_out), Supply::Written(corpus)) if self.definition.seed.is_none() => {
                held_out.of(corpus.inputs) as f64 / corpus.inputs as f64
            }
            _ => 0.0,
        };
        share / (1.0 - share)
    }

    /// How many test sets there can be that share no pair. Noise and shuffling make more, but no new evidence.
    pub fn disjoint_test_sets(&self) -> usize {
        let Split { supply, size, .. } = &self.definition.test;
        match supply {
            Supply::Written(reading) => size.map_or(1, |size| reading.corpus.pairs.len() / size),
            Supply::Every(_) | Supply::Covering => 1,
            _ => usize::MAX,
        }
    }

    /// Whether each fold or seed splits one list of pairs in its own way, so that one run's dev pairs may be
    /// another's test pairs.
    pub fn splits_anew(&self) -> bool {
        let Definition { train, dev, test, .. } = &self.definition;
        let is_held_out = |split: &Split| matches!(split.supply, Supply::HeldOut(_));
        let shares_a_list = !matches!(train.supply, Supply::Pool(_));
        let samples_a_file = matches!(test.supply, Supply::Written(_)) && test.shuffle && test.size.is_some();
        self.folds().is_some()
            || samples_a_file
            || shares_a_list && is_held_out(test) && dev.as_ref().is_some_and(is_held_out)
    }

    pub fn holds_out_test(&self) -> bool {
        matches!(self.definition.test.supply, Supply::HeldOut(_))
    }

    /// Warns if the test pairs of this draw leave training no input of some lengths.
    pub fn starved_lengths(&self, draw: Draw, data: &Dataset) -> Option<Fault> {
        describe::starved_lengths(&self.definition, self.dataset_of(draw).seed, data)
    }

    /// What scoring overlooks in a target symbol. It is no part of the digest.
    pub fn ignored(&self) -> Option<&Regex> {
        self.ignored.as_ref()
    }

    /// About how many bytes it takes to draw one of its datasets.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    pub fn size(&self) -> TaskSize {
        self.size
    }

    /// Another program's translations of this task's inputs. The draw matters only to a file of outputs alone.
    pub fn read_listing(&self, file: &File, draw: Draw) -> Result<Listing, Fault> {
        listing::read_outputs(file, self, draw)
    }

    pub fn tokens(&self) -> &Tokens {
        &self.definition.tokens
    }

    /// Conflicts, skipped lines, a likely header.
    pub fn warnings(&self) -> &[Fault] {
        &self.warnings
    }
}

/// What was noticed in reading a split. Only pairs that are trained on have a rule for `conflicts`.
fn findings(split: &Split, conflicts: Option<Conflicts>) -> Result<Vec<Fault>, Fault> {
    let Some(reading) = split.supply.reading() else { return Ok(Vec::new()) };
    let conflicts =
        conflicts.into_iter().flat_map(|rule| reading.conflicts.iter().map(move |it| rule.judge(it.clone())));
    reading.warnings.iter().cloned().map(Ok).chain(conflicts).collect()
}

impl Conflicts {
    /// A conflict as a warning, or as an error.
    fn judge(self, conflict: Fault) -> Result<Fault, Fault> {
        match self {
            Self::Warn => Ok(conflict.help("learners that need one output for each input keep the most frequent")),
            Self::Error => Err(conflict.help(ALLOW_CONFLICTS)),
        }
    }
}
