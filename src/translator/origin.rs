//! How a translator was named, and what that tells of its run.

use std::sync::Arc;

use serde_json::Value;

use crate::fault::Fault;
use crate::input::Files;
use crate::scenario::{Place, Request, Run, Source};
use crate::store::{Manifest, RunFolder, Store, StoreError};
use crate::task::{Dataset, Datasets};

pub enum Origin {
    Run(Arc<Run>, RunFolder),
    Folder(RunFolder),
    /// A scenario's automaton for which no seed was named, so that 1 was taken.
    Unseeded,
    /// A model or machine file, or an automaton with its seed.
    File,
}

impl Origin {
    pub fn seed(&self) -> Result<Option<u64>, StoreError> {
        Ok(match self {
            Self::Run(run, _) => Some(run.draw.seed),
            Self::Folder(folder) => folder.manifest()?.map(|manifest| manifest.seed),
            Self::Unseeded | Self::File => None,
        })
    }

    pub fn folder(&self) -> Option<&RunFolder> {
        match self {
            Self::Run(_, folder) | Self::Folder(folder) => Some(folder),
            Self::Unseeded | Self::File => None,
        }
    }

    pub fn lacks_seed(&self) -> bool {
        matches!(self, Self::Unseeded)
    }

    /// A folder's run is known only while its scenario still has it.
    pub fn run(&self) -> Result<Option<Arc<Run>>, Fault> {
        Ok(match self {
            Self::Run(run, _) => Some(run.clone()),
            Self::Folder(folder) => folder.manifest().map_err(Fault::new)?.and_then(|it| planned_run(folder, it)),
            Self::Unseeded | Self::File => None,
        })
    }

    /// The keys of its task. A folder has them in its manifest, wherever it is copied to.
    pub fn task_keys(&self) -> Result<Option<Value>, Fault> {
        let record = match self {
            Self::Run(run, _) => Some(run.task.record()),
            Self::Folder(folder) => folder.manifest().map_err(Fault::new)?.map(|manifest| manifest.task),
            Self::Unseeded | Self::File => None,
        };
        Ok(record.map(|mut record| record.get_mut("keys").map(Value::take).into()))
    }

    /// The pairs of its run.
    pub fn data(&self) -> Result<Option<Arc<Dataset>>, Fault> {
        self.run()?.map(|run| Datasets::default().get(&run.task, run.draw)).transpose()
    }
}

fn planned_run(folder: &RunFolder, manifest: Manifest) -> Option<Arc<Run>> {
    let request = Request { source: Source::find(&manifest.scenario).ok()?, set: manifest.set, only: Vec::new() };
    let path = folder.path().canonicalize().ok()?;
    let store = Store::open(Store::default_path(&request.source)).ok()?;
    // The folder of another search lies inside the one that has the run's name.
    let is_named = |place: &Place| path.ancestors().take(2).any(|folder| folder.ends_with(&place.name.0));
    request.load(&mut Files::default(), &store).ok()?.runs.into_iter().find(|run| run.places.iter().any(is_named))
}
