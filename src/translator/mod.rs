//! A trained model or a machine file, found by its name and ready to translate text.

mod answering;
mod lexicon;
mod notice;
mod origin;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;

pub use answering::{MAX_BEST, Reply, Wanted};
pub use notice::notice;

use self::lexicon::Lexicon;
use self::origin::Origin;
use crate::eval::Seen;
use crate::fault::Fault;
use crate::fst::{Transducer, formats};
use crate::input::{File, Files};
use crate::learn::Model;
use crate::scenario::{Diagnostic, Diagnostics, Named, Plan, Request};
use crate::store::{ModelHeader, RunFolder, Store, StoreError, StoredModel};
use crate::task::{TaskKeys, Tokens};

pub const CANNOT_RANK: &str = "this kind of model cannot rank its answers: it gives one for each line, with the cost 0";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Input(#[from] Diagnostics),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<Fault> for OpenError {
    fn from(fault: Fault) -> Self {
        Self::Input(Diagnostic::from(fault).into())
    }
}

enum Engine {
    Machine(Box<Transducer>),
    Trained(Box<StoredModel>),
}

pub struct Translator {
    pub origin: Origin,
    engine: Engine,
    lexicon: Lexicon,
    /// About its machine file.
    pub warnings: Vec<Fault>,
}

impl Translator {
    /// Opens a model or machine file, a run's folder, `SCENARIO:RUN`, or a scenario's task or automaton as
    /// `SCENARIO:NAME` or `SCENARIO:NAME/SEED`. `store` and `set` apply to a scenario.
    pub fn open(name: &str, store: Option<&Path>, set: &[String]) -> Result<Self, OpenError> {
        let (source, id) = match Named::find(Path::new(""), name)? {
            Some(Named::Path(path)) => return Self::open_path(&path),
            Some(Named::Run(source, id)) => (source, id),
            None => {
                let help = "name a .translab file, a .dot, .att or .toml machine, a run's folder, or SCENARIO:RUN, as \
                    in `tour:T3/alopex/1`";
                return Err(Fault::new(format!("there is no model `{name}`")).help(help).into());
            }
        };
        let store = Store::open(store.map_or_else(|| Store::default_path(&source), PathBuf::from))?;
        let plan = Request { source, set: set.to_vec(), only: Vec::new() }.load(&mut Files::default(), &store)?;
        let seeded = id.rsplit_once('/').and_then(|(name, seed)| Some((name, seed.parse().ok()?)));
        let (name, seed) = seeded.unwrap_or((id, 1));
        if plan.run(id).is_err()
            && let Some(machine) = plan.automaton(name, seed)?
        {
            return Ok(Self::new(
                Engine::Machine(machine.into()),
                if seeded.is_some() { Origin::File } else { Origin::Unseeded },
            ));
        }
        Self::of_run(&plan, &store, id)
    }

    pub fn of_run(plan: &Plan, store: &Store, id: &str) -> Result<Self, OpenError> {
        let run = plan.run(id)?;
        let untrained = || {
            Fault::new(format!("`{id}` has not finished training in `{}`", store.root().display()))
                .help("train it with `translab run`, or give the --store and --set that it was trained with")
        };
        let location = store.locate(run)?;
        let mut translator = Self::open_run(&location.home)?.ok_or_else(untrained)?;
        // A search needs no training, so it can be used before it has been evaluated.
        if let (Some(search), Engine::Trained(stored)) = (location.place.inner_search, &mut translator.engine)
            && let Some(searching) = stored.model.with_search(search)
        {
            stored.model = searching;
        }
        Ok(Self { origin: Origin::Run(run.clone(), location.folder()), ..translator })
    }

    /// Opens a model or machine file, or a run's folder.
    pub fn open_path(path: &Path) -> Result<Self, OpenError> {
        if path.is_dir() {
            let empty = || {
                Fault::new(format!("the folder `{}` holds no trained model", path.display()))
                    .help("a finished run's folder is its `path` in `translab report --format json`")
            };
            return Self::open_run(&RunFolder::at(path.to_owned()))?.ok_or_else(|| empty().into());
        }
        if StoredModel::is_at(path) {
            return Ok(Self::new(Engine::Trained(StoredModel::read_exported(path)?.into()), Origin::File));
        }
        let (machine, warnings) = formats::read(&File::read(path)?, formats::Dialect::default())?;
        Ok(Self { warnings, ..Self::new(Engine::Machine(machine.into()), Origin::File) })
    }

    fn new(engine: Engine, origin: Origin) -> Self {
        Self { origin, engine, lexicon: Lexicon::default(), warnings: Vec::new() }
    }

    fn open_run(folder: &RunFolder) -> Result<Option<Self>, OpenError> {
        let Some(stored) = folder.model()? else {
            let error = folder.outcome()?.and_then(|outcome| outcome.error);
            return error.map_or(Ok(None), |why| Err(Fault::new(format!("the run ended in an error: {why}")).into()));
        };
        Ok(Some(Self::new(Engine::Trained(stored.into()), Origin::Folder(folder.clone()))))
    }

    /// `None` for a machine file.
    fn stored(&self) -> Option<&StoredModel> {
        if let Engine::Trained(stored) = &self.engine { Some(stored) } else { None }
    }

    /// The model, unless this is a machine file.
    pub fn model(&self) -> Option<&dyn Model> {
        self.stored().map(|stored| &*stored.model)
    }

    pub fn as_model(&self) -> &dyn Model {
        match &self.engine {
            Engine::Machine(machine) => &**machine,
            Engine::Trained(stored) => &*stored.model,
        }
    }

    fn tokens(&self) -> &Tokens {
        static OF_MACHINES: LazyLock<Tokens> = LazyLock::new(Tokens::default);
        self.stored().map_or(&OF_MACHINES, |stored| &stored.tokens)
    }

    /// The inputs that went into it: by its own record, or else as its scenario has them.
    pub fn seen(&self) -> Result<Seen, Fault> {
        if let Some(seen) = self.stored().map_or(Some(Seen::default()), |stored| stored.seen.clone()) {
            return Ok(seen);
        }
        Ok(self.origin.run()?.zip(self.origin.data()?).map_or(Seen::UNKNOWN, |(run, data)| run.seen(&data)))
    }

    /// The keys of its task, as JSON.
    fn task_keys(&self) -> Result<Option<Value>, Fault> {
        Ok(self.origin.task_keys()?.or_else(|| self.stored()?.task_keys.clone()))
    }

    /// The whole model as a file that needs no store and no scenario; `None` for a machine, which is one already.
    pub fn to_file(&self) -> Result<Option<Vec<u8>>, Fault> {
        let Some(StoredModel { kind, tokens, model, .. }) = self.stored() else { return Ok(None) };
        let (seen, task_keys) = (Some(self.seen()?), self.task_keys()?);
        Ok(Some(
            ModelHeader { kind: kind.name.to_owned(), tokens: tokens.clone(), seen, task_keys }.sealed_with(&**model),
        ))
    }

    pub fn reads_features(&self) -> bool {
        self.tokens().has_features()
    }

    pub fn reads_frames(&self) -> bool {
        self.tokens().has_frames()
    }

    /// Refuses a model of frames for something that takes strings of symbols.
    pub fn expect_symbols(&self, purpose: &str) -> Result<(), Fault> {
        let fault = Fault::new(format!("this model takes frames, and {purpose} is for models of symbols"));
        if self.reads_frames() { Err(fault) } else { Ok(()) }
    }

    /// From now on, what this file lists comes before any guess. Returns what looked wrong in it.
    pub fn consult(&mut self, path: &Path) -> Result<Vec<Fault>, Fault> {
        self.expect_symbols("a lexicon")?;
        let task: Option<TaskKeys> = (self.task_keys()?.map(serde_json::from_value).transpose())
            .map_err(|error| Fault::new(format!("the keys of the model's task cannot be read: {error}")))?;
        let known = self.as_model().alphabets();
        let warnings;
        (self.lexicon, warnings) = Lexicon::read(&File::read(path)?, task.as_ref(), self.tokens(), known)?;
        Ok(warnings)
    }

    /// A warning, if a lexicon is consulted and has had none of the inputs so far.
    pub fn unused_lexicon(&self) -> &[Fault] {
        self.lexicon.unused()
    }

    /// Whether it gives more than one guess, and costs.
    pub fn can_rank(&self) -> bool {
        self.model().is_some_and(|model| model.costs(&[], model.alphabets()).is_some())
    }
}
