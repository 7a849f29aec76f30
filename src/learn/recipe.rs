//! A model's scenario keys, and how the rest of the program holds them without knowing their kind.

use std::fmt::Debug;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Labels, LearnError, Learner, Model};
use crate::codec::DecodeError;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::input::File;
use crate::task::{Task, TaskSize, TrainingSet};

/// The settings of one kind of model: its keys, checked and with their defaults filled in.
///
/// Serialised without its nulls, a recipe is part of its runs' names. A setting added in a later
/// release must therefore be null wherever training is as it was before. A key that is given but
/// is not among the settings has no effect, and the user is told so.
pub trait Recipe: Debug + Serialize + Sized + Send + Sync + 'static {
    /// The keys as they are typed, less `kind` and `preset`; `Self` where there is little to resolve.
    /// A scenario is checked against their JSON Schema, so each field has a doc comment for users and
    /// each number a `#[schemars(range(..))]`.
    type Keys: DeserializeOwned + JsonSchema;
    /// Keys that are other names for a setting, each with that setting.
    const SYNONYMS: &[[&str; 2]] = &[];
    const KIND: &str;
    /// Raised when the same keys, pairs and seed give another model, so that it is trained again.
    const VERSION: u32;
    const LABELS: Labels;

    /// Fills in the defaults, leaves out the keys that have no effect, and refuses what a schema cannot.
    fn resolve(keys: Self::Keys) -> Result<Self, Fault>;

    /// What its keys name, if that is still to be fetched.
    fn attachment(&self) -> Option<Attachment<'_>> {
        None
    }

    /// The kind's labels, as far as they hold with these settings.
    fn labels(&self) -> Labels {
        Self::LABELS
    }

    /// Refuses a model that would pass a limit on a task of this size.
    fn fits(&self, _size: &TaskSize) -> Result<(), Fault> {
        Ok(())
    }

    /// About how many bytes training holds, beside the pairs.
    fn memory(&self, _size: &TaskSize) -> u64 {
        0
    }

    /// Reasons why this model cannot learn these pairs, however long it trains.
    fn doubts(&self, _data: &TrainingSet) -> Vec<Fault> {
        Vec::new()
    }

    /// A reason why it may fail on a test input of this length, whatever it has learned.
    fn length_doubt(&self, _data: &TrainingSet, _longest: usize) -> Option<Fault> {
        None
    }

    /// Whether another seed may give another model of the same pairs. If so, one run is no ground for a verdict.
    fn uses_seed(&self) -> bool {
        true
    }

    /// A guess at the CPU seconds of training, by which cheap runs go first.
    fn effort(&self, size: &TaskSize) -> f64;

    fn start(&self, data: Arc<TrainingSet>, seed: u64) -> Result<Box<dyn Learner>, LearnError>;

    /// Goes on from [`Learner::save`].
    fn resume(&self, data: Arc<TrainingSet>, seed: u64, saved: &[u8]) -> Result<Box<dyn Learner>, LearnError>;

    /// Reads [`Model::save`].
    fn load(saved: &[u8]) -> Result<Box<dyn Model>, DecodeError>;
}

/// Something that a recipe needs from outside. The plan fetches it for each run.
pub struct Attachment<'a> {
    /// The key that names it.
    pub key: &'static str,
    /// With `{task}`, `{seed}` and `{fold}` still to be filled in.
    pub name: &'a str,
    pub take: Take<'a>,
}

type Attached = Result<Arc<dyn Method>, Fault>;
type Taker<'a, T> = Box<dyn Fn(&T) -> Attached + 'a>;

/// What an attachment is, and how it makes the method that is run. That method's settings hold a
/// hash of it in place of its name.
pub enum Take<'a> {
    /// It is read as the task's own files are.
    File(fn(&File, &Task) -> Attached),
    /// One of the scenario's.
    Automaton(Taker<'a, Transducer>),
    /// A finished run's.
    Model(Taker<'a, dyn Model>),
}

type Loader = fn(&[u8]) -> Result<Box<dyn Model>, DecodeError>;

/// One kind of model.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    pub version: u32,
    pub labels: Labels,
    pub synonyms: &'static [[&'static str; 2]],
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    /// Reads keys that have passed the schema.
    pub method: fn(Value) -> Result<Arc<dyn Method>, Fault>,
    pub load: Loader,
}

impl Kind {
    pub const fn of<R: Recipe>() -> Self {
        Self {
            name: R::KIND,
            version: R::VERSION,
            labels: R::LABELS,
            synonyms: R::SYNONYMS,
            schema: R::Keys::json_schema,
            method: |keys| Ok(Arc::new(R::resolve(serde_json::from_value(keys).map_err(Fault::new)?)?)),
            load: R::load,
        }
    }
}

/// A resolved [`Recipe`] of any kind.
pub trait Method: Debug + Send + Sync {
    /// The keys that have a value, defaults included.
    fn settings(&self) -> Value;
    fn attachment(&self) -> Option<Attachment<'_>>;
    fn labels(&self, kind: Labels) -> Labels {
        kind
    }
    fn fits(&self, size: &TaskSize) -> Result<(), Fault>;
    fn memory(&self, size: &TaskSize) -> u64;
    fn doubts(&self, data: &TrainingSet) -> Vec<Fault>;
    fn length_doubt(&self, _data: &TrainingSet, _longest: usize) -> Option<Fault> {
        None
    }
    fn uses_seed(&self) -> bool {
        true
    }
    fn effort(&self, size: &TaskSize) -> f64;
    /// Starts training, or goes on from what was saved.
    fn learner(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError>;
}

impl<R: Recipe> Method for R {
    fn settings(&self) -> Value {
        // By way of text, so that the `f32` 0.1 stays 0.1 instead of 0.10000000149.
        let keys = serde_json::to_string(self).and_then(|text| serde_json::from_str(&text));
        let mut keys: serde_json::Map<_, _> = keys.expect("settings are a table of plain data");
        keys.retain(|_, value| !value.is_null());
        keys.into()
    }

    fn attachment(&self) -> Option<Attachment<'_>> {
        Recipe::attachment(self)
    }

    fn labels(&self, _kind: Labels) -> Labels {
        Recipe::labels(self)
    }

    fn fits(&self, size: &TaskSize) -> Result<(), Fault> {
        Recipe::fits(self, size)
    }

    fn memory(&self, size: &TaskSize) -> u64 {
        Recipe::memory(self, size)
    }

    fn doubts(&self, data: &TrainingSet) -> Vec<Fault> {
        Recipe::doubts(self, data)
    }

    fn length_doubt(&self, data: &TrainingSet, longest: usize) -> Option<Fault> {
        Recipe::length_doubt(self, data, longest)
    }

    fn uses_seed(&self) -> bool {
        Recipe::uses_seed(self)
    }

    fn effort(&self, size: &TaskSize) -> f64 {
        Recipe::effort(self, size)
    }

    fn learner(&self, data: Arc<TrainingSet>, seed: u64, saved: Option<&[u8]>) -> Result<Box<dyn Learner>, LearnError> {
        match saved {
            Some(saved) => self.resume(data, seed, saved),
            None => self.start(data, seed),
        }
    }
}
