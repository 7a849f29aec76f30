//! A trained model as one sealed file: a run's `model.bin`, or a `.translab` file that travels without its store.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{StoreError, file};
use crate::eval::Seen;
use crate::fault::Fault;
use crate::learn::{self, Kind, Model};
use crate::task::Tokens;

const EXTENSION: &str = "translab";

/// A trained model, with what it takes to translate text.
pub struct StoredModel {
    pub kind: &'static Kind,
    pub tokens: Tokens,
    pub model: Box<dyn Model>,
    /// `None` in a file of translab 0.1.0.
    pub seen: Option<Seen>,
    /// The keys of its task, by which a lexicon is read. A run's folder has them in its manifest instead.
    pub task_keys: Option<Value>,
}

/// A later release may add fields with `#[serde(default)]`, and no more. The body is what [`Model::save`] gives.
#[derive(Serialize, Deserialize)]
pub struct ModelHeader {
    pub kind: String,
    pub tokens: Tokens,
    #[serde(default)]
    pub seen: Option<Seen>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_keys: Option<Value>,
}

impl ModelHeader {
    /// The bytes of the whole file.
    pub fn sealed_with(&self, model: &dyn Model) -> Vec<u8> {
        let body = model.save();
        [file::seal(self, &body), body].concat()
    }
}

impl StoredModel {
    /// Whether a path is meant for such a file, even if what it holds is damaged.
    pub fn is_at(path: &Path) -> bool {
        path.is_file()
            && (path.extension().is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION)) || file::is_sealed(path))
    }

    /// `None` if there is no file.
    pub fn read(path: &Path) -> Result<Option<Self>, StoreError> {
        let Some((ModelHeader { kind, tokens, seen, task_keys }, body)) = file::read_sealed(path)? else {
            return Ok(None);
        };
        let unknown = || StoreError::damaged(path, format!("this version knows no kind of model `{kind}`"));
        let kind = learn::kind(&kind).ok_or_else(unknown)?;
        let model = learn::load(kind, &body).map_err(|error| StoreError::damaged(path, error))?;
        Ok(Some(Self { kind, tokens, model, seen, task_keys }))
    }

    /// Reads a file that the user names, and that is in no store.
    pub fn read_exported(path: &Path) -> Result<Self, Fault> {
        let name = path.display();
        let again = "make it again with `translab export MODEL --format model`, and copy it as a binary file";
        match Self::read(path) {
            Ok(Some(stored)) => Ok(stored),
            Ok(None) => Err(Fault::new(format!("there is no file `{name}`"))),
            Err(StoreError::Newer { format, .. }) => {
                Err(Fault::new(format!("`{name}` has format {format}, from a newer translab")).help("upgrade translab"))
            }
            Err(StoreError::Damaged { .. }) if !file::is_sealed(path) => {
                Err(Fault::new(format!("`{name}` is empty, or is no model of translab")).help(again))
            }
            Err(error @ StoreError::Damaged { .. }) => Err(Fault::new(error).help(again)),
            Err(error) => Err(Fault::new(error)),
        }
    }
}
