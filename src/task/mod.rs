//! Tasks: the pairs to learn from and be tested on, from automata, grammars and files.

mod dataset;
mod grammar;
mod keys;
mod tokens;

use std::path::Path;
use std::sync::Arc;

pub use dataset::{Dataset, TrainingSet};
pub use grammar::{Grammar, GrammarKeys};
pub use keys::TaskKeys;
pub use tokens::Tokens;

use crate::fault::Fault;
use crate::fst::Automaton;
use crate::input::Files;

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
pub struct Task {}

/// What is known of a task's training pairs without drawing them; counts may be estimates.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskSize {
    pub pairs: usize,
    pub mean_length: f64,
    pub source_symbols: usize,
    pub target_symbols: usize,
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
    pub fn new(_keys: &TaskKeys, _context: Context<'_>) -> Result<Self, Fault> {
        todo!()
    }

    /// A hash of everything that the pairs depend on but the [`Draw`]; of no name or path.
    pub fn digest(&self) -> blake3::Hash {
        todo!()
    }

    /// The task's keys with defaults filled in, and its files' hashes: what is needed to repeat it.
    pub fn record(&self) -> serde_json::Value {
        todo!()
    }

    pub fn folds(&self) -> Option<usize> {
        todo!()
    }

    pub fn size(&self) -> TaskSize {
        todo!()
    }

    pub fn tokens(&self) -> &Tokens {
        todo!()
    }

    /// Conflicts, skipped lines, a likely header.
    pub fn warnings(&self) -> &[Fault] {
        todo!()
    }
}

/// Draws datasets, and keeps the latest few, since many runs meet the same pairs.
#[derive(Default)]
pub struct Datasets {}

impl Datasets {
    pub fn get(&self, _task: &Task, _draw: Draw) -> Result<Arc<Dataset>, Fault> {
        todo!()
    }
}
