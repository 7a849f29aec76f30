//! A trained model or a machine file, ready to translate text.

use std::path::{Path, PathBuf};

use crate::fault::Fault;
use crate::fst::{Transducer, formats};
use crate::input::{File, Files};
use crate::learn::{Model, NoMachine, Translation};
use crate::scenario::{Diagnostic, Diagnostics, Plan, Request, Source};
use crate::store::{RunFolder, Store, StoreError};
use crate::symbol::{Alphabets, Symbol};
use crate::task::Tokens;

/// Unknown symbols are forgotten once there are this many, so that an endless input needs no more memory.
const MAX_UNKNOWN: usize = 100_000;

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
    Machine(Transducer),
    Trained(Box<dyn Model>),
}

pub struct Translator {
    engine: Engine,
    tokens: Tokens,
    /// The engine's own, extended by the symbols met since.
    alphabets: Alphabets,
}

impl Translator {
    /// Opens a machine file, a run's folder, or `SCENARIO:RUN`, to which `store` and `set` apply.
    pub fn open(name: &str, store: Option<&Path>, set: &[String]) -> Result<Self, OpenError> {
        if Path::new(name).exists() {
            return Self::open_path(Path::new(name));
        }
        // A path or an id may have a colon of its own.
        let splits = name.match_indices(':').map(|(colon, _)| (Source::find(&name[..colon]), &name[colon + 1..]));
        let Some((source, id)) = splits.min_by_key(|(source, _)| source.is_err()) else {
            let help = "name a .dot, .att or .toml machine, a run's folder, or SCENARIO:RUN, as in `tour:T3/alopex/1`";
            return Err(Fault::new(format!("there is no model `{name}`")).help(help).into());
        };
        let plan = Request { source: source?, set: set.to_vec(), only: Vec::new() }.load(&mut Files::default())?;
        let store = Store::open(store.map_or_else(|| Store::default_path(&plan.request.source), PathBuf::from))?;
        Self::of_run(&plan, &store, id)
    }

    pub fn of_run(plan: &Plan, store: &Store, id: &str) -> Result<Self, OpenError> {
        let run = plan.run(id)?;
        let untrained = || {
            Fault::new(format!("`{id}` has not finished training in `{}`", store.root().display()))
                .help("train it with `translab run`, or give the --store and --set that it was trained with")
        };
        Self::open_run(&store.run(&run.name))?.ok_or_else(|| untrained().into())
    }

    /// Opens a machine file or a run's folder.
    pub fn open_path(path: &Path) -> Result<Self, OpenError> {
        if path.is_dir() {
            let empty = || {
                Fault::new(format!("the folder `{}` holds no trained model", path.display()))
                    .help("a finished run's folder is its `path` in `translab report --format json`")
            };
            return Self::open_run(&RunFolder::at(path.to_owned()))?.ok_or_else(|| empty().into());
        }
        let machine = formats::read(&File::read(path)?)?;
        Ok(Self { alphabets: machine.alphabets.clone(), engine: Engine::Machine(machine), tokens: Tokens::default() })
    }

    fn open_run(folder: &RunFolder) -> Result<Option<Self>, OpenError> {
        let Some(stored) = folder.model()? else {
            let error = folder.outcome()?.and_then(|outcome| outcome.error);
            return error.map_or(Ok(None), |why| Err(Fault::new(format!("the run ended in an error: {why}")).into()));
        };
        let alphabets = stored.model.alphabets().clone();
        Ok(Some(Self { engine: Engine::Trained(stored.model), tokens: stored.tokens, alphabets }))
    }

    /// The model, unless this is a machine file.
    pub fn model(&self) -> Option<&dyn Model> {
        match &self.engine {
            Engine::Machine(_) => None,
            Engine::Trained(model) => Some(&**model),
        }
    }

    pub fn machine(&self) -> Result<Transducer, NoMachine> {
        match &self.engine {
            Engine::Machine(machine) => Ok(machine.clone()),
            Engine::Trained(model) => model.machine(),
        }
    }

    /// For each line, its translation or why it has none.
    pub fn translate(&mut self, lines: &[impl AsRef<str>]) -> Vec<Result<String, String>> {
        let own = match &self.engine {
            Engine::Machine(machine) => &machine.alphabets,
            Engine::Trained(model) => model.alphabets(),
        };
        if self.alphabets.source.len() > own.source.len() + MAX_UNKNOWN {
            self.alphabets = own.clone();
        }
        let split = |line: &_| self.tokens.split_source(AsRef::as_ref(line), &mut self.alphabets.source);
        let strings: Vec<Vec<Symbol>> = lines.iter().map(split).collect();
        let inputs: Vec<&[Symbol]> = strings.iter().map(Vec::as_slice).collect();
        let translations: Vec<Translation> = match &self.engine {
            Engine::Machine(machine) => inputs.iter().map(|input| machine.translate(input).into()).collect(),
            Engine::Trained(model) => model.translate(&inputs, &mut self.alphabets),
        };
        let spell = |(translation, input): (Translation, &[Symbol])| match translation.note {
            _ if self.model().is_some_and(|model| !model.covers(input, &self.alphabets)) => {
                Err("rejected: the predictions have no line for it".to_owned())
            }
            Some(note) if translation.is_rejected() => Err(note.explain(input, &self.alphabets.source)),
            _ => Ok(self.tokens.join_target(&translation.output, &self.alphabets.target)),
        };
        translations.into_iter().zip(inputs).map(spell).collect()
    }
}
