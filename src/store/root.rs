//! A store's folder, and where things are in it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{RunFolder, StoreError, StoredModel, file};
use crate::fault::Fault;
use crate::scenario::{Run, RunName, Shelf, Source, TrainedPrior};

const PROGRAM: &str = "translab";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Marker {
    program: String,
}

impl Store {
    /// The environment variable that names a store in place of the default.
    pub const VARIABLE: &str = "TRANSLAB_STORE";

    /// Beside a scenario file, or in the current folder for a built-in scenario.
    pub fn default_path(source: &Source) -> PathBuf {
        match source {
            Source::File(path) => path.with_file_name("translab-runs"),
            Source::BuiltIn(_) => "translab-runs".into(),
        }
    }

    /// Opens a store for reading, and writes nothing. One that does not exist yet is empty.
    pub fn open(root: impl Into<PathBuf>) -> Result<Self, StoreError> {
        let store = Self { root: root.into() };
        match file::read_json::<Marker>(&store.marker()) {
            Err(StoreError::Damaged { path, cause }) => Err(StoreError::Unmarked { path, cause }),
            marker => marker.map(|_| store),
        }
    }

    /// Whether translab has made a store here.
    pub fn exists(&self) -> Result<bool, StoreError> {
        Ok(file::read_json::<Marker>(&self.marker())?.is_some_and(|marker| marker.program == PROGRAM))
    }

    /// Makes the store, if it is not there yet.
    pub fn prepare(&self) -> Result<(), StoreError> {
        for folder in [self.runs(), self.workers(), self.requests_folder()] {
            std::fs::create_dir_all(&folder).map_err(StoreError::writing(&folder))?;
        }
        if self.marker().exists() {
            return Ok(());
        }
        file::write_json(&self.marker(), &Marker { program: PROGRAM.to_owned() }, file::Flush::Now)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The same however the store was named, and before it exists as after.
    pub fn real_root(&self) -> PathBuf {
        real(&self.root)
    }

    /// The folder of this name. To find where a run stands, use [`Self::locate`].
    pub fn run(&self, name: &RunName) -> RunFolder {
        RunFolder::at(self.runs().join(&name.0))
    }

    /// What tells one scenario's workers from another's. A file near the store is named relative
    /// to it, since another machine may have the same folder at another path.
    pub fn identity(&self, source: &Source) -> String {
        match source {
            Source::BuiltIn(name) => format!("built-in {name}"),
            Source::File(path) => {
                let path = real(path);
                let root = self.real_root();
                let near = root.parent().and_then(|folder| path.strip_prefix(folder).ok());
                near.unwrap_or(&path).display().to_string()
            }
        }
    }

    fn marker(&self) -> PathBuf {
        self.root.join("store.json")
    }

    pub(super) fn runs(&self) -> PathBuf {
        self.root.join("runs")
    }

    pub fn workers(&self) -> PathBuf {
        self.root.join("workers")
    }

    pub(super) fn cache_folder(&self) -> PathBuf {
        self.root.join("cache")
    }

    pub(super) fn requests_folder(&self) -> PathBuf {
        self.root.join("requests")
    }
}

impl Shelf for Store {
    /// In this store, or in the one that its scenario has by default.
    fn folders(&self, scenario: &Source, run: &Run) -> Result<Vec<PathBuf>, Fault> {
        let stores = [self, &Self { root: Self::default_path(scenario) }];
        stores.iter().map(|store| Ok(store.folder_of(run).map_err(Fault::new)?.path().to_owned())).collect()
    }

    fn has(&self, name: &RunName) -> bool {
        self.run(name).path().exists()
    }

    fn cache(&self) -> Option<PathBuf> {
        Some(self.cache_folder())
    }

    fn prior(&self, path: &Path) -> Result<Option<TrainedPrior>, Fault> {
        let stored = match path.is_file() {
            true => Some(StoredModel::read_exported(path)?),
            false => RunFolder::at(path.to_owned()).model().map_err(Fault::new)?,
        };
        Ok(stored.map(|stored| TrainedPrior { model: stored.model, seen: stored.seen }))
    }
}

/// An absolute path without symbolic links, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    for existing in path.ancestors() {
        if let (Ok(mut real), Ok(rest)) = (existing.canonicalize(), path.strip_prefix(existing)) {
            real.extend(rest);
            return real;
        }
    }
    path
}
