//! The scenarios that have used a store, wherever their files are, so that pruning can spare what they need.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::fault::Fault;
use crate::input::Files;
use crate::scenario::{Diagnostics, Plan, Request, Run, RunName, Shelf, Source, TrainedPrior};
use crate::store::file::{self, Flush};
use crate::store::{Store, StoreError, lookup};

/// What a store remembers of one scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct User {
    /// Where it was last seen.
    pub source: Source,
    /// Its path from the folder that holds the store, which stays true if both are moved or mounted elsewhere.
    near: Option<PathBuf>,
    /// Every run that it has asked for, with their priors.
    pub runs: BTreeSet<RunName>,
    /// False if it has only been read with `--only` or `--set`, and so may use other runs too.
    pub is_complete: bool,
}

impl User {
    /// Whether its file is known to be deleted or moved. If its whole folder is missing, it may only be out of reach.
    pub fn is_gone(&self) -> bool {
        let Source::File(path) = &self.source else { return false };
        let is_missing = path.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        is_missing && path.parent().is_some_and(Path::is_dir)
    }
}

/// An absolute path without symbolic links, if it exists.
fn real(path: &Path) -> PathBuf {
    Path::new(".").join(path).canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// A store as a shelf, which notes the folders of the priors that are taken from it.
struct Lender<'a>(&'a Store, RefCell<Vec<PathBuf>>);

impl Shelf for Lender<'_> {
    fn folders(&self, scenario: &Source, run: &Run) -> Result<Vec<PathBuf>, Fault> {
        self.0.folders(scenario, run)
    }

    fn has(&self, name: &RunName) -> bool {
        self.0.has(name)
    }

    fn cache(&self) -> Option<PathBuf> {
        self.0.cache()
    }

    fn prior(&self, folder: &Path) -> Result<Option<TrainedPrior>, Fault> {
        self.1.borrow_mut().push(real(folder));
        self.0.prior(folder)
    }
}

impl Store {
    /// Loads a scenario, and makes it known to this store and to those that its priors are in.
    pub fn load(&self, request: &Request, files: &mut Files) -> Result<Plan, Diagnostics> {
        let (plan, priors) = self.load_with_priors(request, files)?;
        self.enrol(&plan, &priors);
        let roots: BTreeSet<_> = priors.iter().filter_map(|folder| folder.parent()?.parent()).collect();
        roots.into_iter().flat_map(Self::open).for_each(|store| store.enrol(&plan, &priors));
        Ok(plan)
    }

    /// Writes nothing. It also gives the folders in which priors were looked for.
    pub fn load_with_priors(&self, request: &Request, files: &mut Files) -> Result<(Plan, Vec<PathBuf>), Diagnostics> {
        let lender = Lender(self, RefCell::default());
        Ok((request.load(files, &lender)?, lender.1.take()))
    }

    /// The runs of this store that are among these folders.
    pub fn names_of(&self, folders: &[PathBuf]) -> Vec<RunName> {
        let runs = real(&self.runs());
        let name = |folder: &PathBuf| Some(folder.strip_prefix(&runs).ok()?.iter().next()?.to_str()?.to_owned());
        folders.iter().filter_map(name).map(RunName).collect()
    }

    /// Remembers that the plan's scenario uses this store. A store that is full or read-only can be read all the
    /// same, and pruning spares the runs of a scenario that it has no record of.
    pub fn enrol(&self, plan: &Plan, priors: &[PathBuf]) {
        let _unrecorded = self.try_to_enrol(plan, priors);
    }

    fn try_to_enrol(&self, plan: &Plan, priors: &[PathBuf]) -> Result<(), StoreError> {
        let source = plan.request.source.absolute();
        if !self.exists()? || matches!(&source, Source::File(path) if !path.is_file()) {
            return Ok(());
        }
        let near = match &source {
            Source::File(path) => path.strip_prefix(self.surroundings()).ok().map(Path::to_owned),
            Source::BuiltIn(_) => None,
        };
        let key = match (&near, &source) {
            (Some(path), _) | (None, Source::File(path)) => Path::new(".").join(path).display().to_string(),
            (None, Source::BuiltIn(name)) => name.clone(),
        };
        let path = self.users_folder().join(format!("{}.json", &blake3::hash(key.as_bytes()).to_hex()[..32]));
        let known: Option<User> = file::read_json(&path).ok().flatten();

        let started = self.started_runs()?;
        let mut runs = known.as_ref().map(|known| known.runs.clone()).unwrap_or_default();
        for run in &plan.runs {
            let names = run.places.iter().map(|place| &place.name);
            runs.extend(names.filter(|&name| *name == run.name || started.contains(name)).cloned());
        }
        runs.extend(self.names_of(priors));
        let is_whole = plan.request.only.is_empty() && plan.request.set.is_empty();
        let is_complete = is_whole || known.as_ref().is_some_and(|known| known.is_complete);
        let user = User { source, near, runs, is_complete };
        if known.as_ref() == Some(&user) {
            return Ok(());
        }
        fs::create_dir_all(self.users_folder()).map_err(StoreError::writing(&path))?;
        file::write_json(&path, &user, Flush::Later)
    }

    /// Each record, or why it cannot be read.
    pub fn users(&self) -> Result<Vec<Result<User, StoreError>>, StoreError> {
        let found = |mut user: User| {
            let near = user.near.as_ref().map(|near| self.surroundings().join(near));
            user.source = near.filter(|path| path.exists()).map_or(user.source, Source::File);
            user
        };
        let names = lookup::list(&self.users_folder())?.into_iter().filter(|name| name.ends_with(".json"));
        let records = names.filter_map(|name| file::read_json(&self.users_folder().join(name)).transpose());
        Ok(records.map(|record| record.map(found)).collect())
    }

    /// The folder that holds the store, and by default its scenarios.
    pub fn surroundings(&self) -> PathBuf {
        real(self.root().parent().unwrap_or(self.root()))
    }

    fn users_folder(&self) -> PathBuf {
        self.root().join("scenarios")
    }
}
