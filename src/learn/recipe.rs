//! The kinds of model, and the settings that a scenario's keys resolve to.

use std::fmt::Debug;
use std::sync::Arc;

use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Labels, LearnError, Learner, Model, Search};
use crate::codec::DecodeError;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::input::File;
use crate::task::{Listing, Task, TaskSize, TrainingSet};

/// Keys with their values.
pub type Keys = Map<String, Value>;

/// A recipe, or why there can be none.
pub type Resolved = Result<Arc<dyn Recipe>, Fault>;

type Loaded = Result<Box<dyn Model>, DecodeError>;

/// One kind of model.
///
/// Each of its keys is declared once, as a field of the struct that holds its settings: the doc comment is
/// for users, `#[schemars(range(..))]` gives the range, and `#[default = ..]` or a preset gives the default.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// What its keys are checked against, less `kind`, `preset` and `categories`.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// Takes keys that have passed the schema, fills in the defaults, and refuses what a schema cannot.
    pub resolve: fn(Keys) -> Resolved,
    /// Reads [`Model::save`].
    pub load: fn(&[u8]) -> Loaded,
    /// The keys that say how a trained model searches for its output. A learner sees only their defaults, and
    /// [`Model::with_search`] applies other values afterwards, so changing them trains nothing.
    pub search_keys: &'static [&'static str],
    /// The defaults that it has on such a task, in place of its usual ones. They are part of a run's name.
    pub defaults_for: fn(&TaskSize) -> Keys,
}

impl Kind {
    /// For [`Self::defaults_for`].
    pub const SAME_ON_ANY_TASK: fn(&TaskSize) -> Keys = |_| Keys::new();

    /// The recipe that these keys train by, and their search unless it is the default.
    pub fn read(&self, keys: Keys) -> Result<(Arc<dyn Recipe>, Option<Search>), Fault> {
        let is_for_search = |key: &String| self.search_keys.contains(&key.as_str());
        let as_given = (self.resolve)(keys.clone())?;
        let training = (self.resolve)(keys.into_iter().filter(|(key, _)| !is_for_search(key)).collect())?;
        if as_given.settings() == training.settings() {
            return Ok((training, None));
        }
        let search = from_keys(as_given.settings().into_iter().filter(|(key, _)| is_for_search(key)).collect())?;
        Ok((training, Some(search)))
    }
}

/// Reads keys into settings whose own `Default` fills in the rest.
pub fn from_keys<T: DeserializeOwned>(keys: Keys) -> Result<T, Fault> {
    serde_json::from_value(keys.into()).map_err(Fault::new)
}

/// Reads keys into settings that start from a preset.
pub fn over_preset<T: Serialize + DeserializeOwned>(preset: &T, keys: Keys) -> Result<T, Fault> {
    let mut all = preset.settings();
    all.extend(keys);
    from_keys(all)
}

pub trait Settings {
    /// The keys that have an effect, with their values, defaults included. They are part of a run's name, so a
    /// key that is added later must be left out, or null, wherever training is as it was before.
    fn settings(&self) -> Keys;
}

impl<T: Serialize> Settings for T {
    fn settings(&self) -> Keys {
        // By way of text, so that the `f32` 0.1 stays 0.1 instead of 0.10000000149.
        let keys = serde_json::to_string(self).and_then(|text| serde_json::from_str(&text));
        let mut keys: Keys = keys.expect("settings are a table of plain data");
        keys.retain(|_, value| !value.is_null());
        keys
    }
}

/// How to make one model: a kind's keys, checked and with their defaults filled in.
pub trait Recipe: Settings + Debug + Send + Sync {
    fn labels(&self) -> Labels;

    fn reads(&self) -> Reads {
        Reads::Symbols
    }

    /// False for a list of someone else's translations, which has no answer to other inputs.
    fn can_be_asked(&self) -> bool {
        true
    }

    /// What its keys name, if that is still to be fetched.
    fn attachment(&self) -> Option<Attachment<'_>> {
        None
    }

    /// Refuses a model that would pass a limit on a task of this size.
    fn fits(&self, _size: &TaskSize) -> Result<(), Fault> {
        Ok(())
    }

    /// About how many bytes the learner holds, beside the pairs. `tests/memory.rs` checks this and the next.
    fn memory(&self, _size: &TaskSize) -> u64 {
        0
    }

    /// About how many more it takes to train on the [longest](Task::longest) pairs, and to translate them with this
    /// search or else the default.
    fn working_memory(&self, _size: &TaskSize, _longest: [usize; 2], _search: Option<Search>) -> u64 {
        0
    }

    /// A guess at the CPU seconds of training, by which cheap runs go first.
    fn effort(&self, _size: &TaskSize) -> f64 {
        0.0
    }

    /// Reasons why this model cannot learn these pairs, however long it trains.
    fn warnings(&self, _data: &TrainingSet) -> Vec<Fault> {
        Vec::new()
    }

    /// A reason why it may fail on a test input of this length, whatever it has learned.
    fn length_warning(&self, _data: &TrainingSet, _longest: usize) -> Option<Fault> {
        None
    }

    /// Whether another seed may give another model of the same pairs. If so, one run is no ground for a verdict.
    fn uses_seed(&self) -> bool {
        true
    }

    /// Whether it also trains on pairs of its own making.
    fn makes_up_pairs(&self) -> bool {
        false
    }

    /// Whether it tunes anything on the dev pairs, given some.
    fn chooses_on_dev(&self) -> bool {
        false
    }

    /// Starts training, or goes on from what [`Learner::save`] gave.
    fn start(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Start, LearnError>;
}

/// The sources that a model can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    Symbols,
    Frames,
    Either,
}

/// What a recipe makes of some pairs.
pub enum Start {
    Training(Box<dyn Learner>),
    /// There is nothing to learn.
    Ready(Arc<dyn Model>),
}

impl Start {
    pub fn training(learner: impl Learner + 'static) -> Self {
        Self::Training(Box::new(learner))
    }

    pub fn learner(&self) -> Option<&dyn Learner> {
        if let Self::Training(learner) = self { Some(&**learner) } else { None }
    }

    /// The model as it stands.
    pub fn model(&self) -> Arc<dyn Model> {
        match self {
            Self::Training(learner) => learner.usable_model().into(),
            Self::Ready(model) => model.clone(),
        }
    }
}

/// Something that a recipe needs from outside. The plan fetches it for each run.
pub struct Attachment<'a> {
    /// The key that names it.
    pub key: &'static str,
    /// With `{task}`, `{seed}` and `{fold}` still to be filled in.
    pub name: &'a str,
    pub take: Take<'a>,
}

type Taker<'a, T> = Box<dyn Fn(&T) -> Resolved + 'a>;

/// What an attachment is, and how it makes the recipe that is run. That recipe's settings hold a
/// hash of it in place of its name.
pub enum Take<'a> {
    /// A file of another program's translations of the task's inputs.
    Listing(fn(&File, Listing, &Task) -> Arc<dyn Recipe>),
    /// One of the scenario's.
    Automaton(Taker<'a, Transducer>),
    /// A finished run's.
    Model(Taker<'a, dyn Model>),
}
