//! The library's public surface. Whatever is here must keep working in every later release.

use std::collections::BTreeMap;
use std::path::Path;

use crate::eval::MetricValue;
use crate::input::Files;
use crate::report::Report;
use crate::runner::{self, Options};
use crate::scenario::{Diagnostic, Plan, Request, Source};
use crate::store::{Extent, Role, Scorer, Store, Watch};
use crate::translator;

/// What went wrong. Its text is for people, and its wording may change.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scenario, its data, a model or a name is wrong. The text names the file, line and cause.
    #[error("{0}")]
    Input(String),
    /// The store could not be read or written, or training could not go on.
    #[error("{0}")]
    Store(String),
    /// The model has no translation for a line, for this reason.
    #[error("{0}")]
    Rejected(String),
}

fn input(error: impl ToString) -> Error {
    Error::Input(error.to_string())
}

fn store(error: impl ToString) -> Error {
    Error::Store(error.to_string())
}

impl From<translator::OpenError> for Error {
    fn from(error: translator::OpenError) -> Self {
        match error {
            translator::OpenError::Input(error) => input(error),
            translator::OpenError::Store(error) => store(error),
        }
    }
}

/// A checked scenario, with the store that keeps its runs.
pub struct Scenario {
    plan: Plan,
    store: Store,
    scorer: Scorer,
}

impl Scenario {
    /// Reads a scenario file, or a built-in scenario by its name, and its data. Each of `set` is a
    /// `KEY=VALUE` as for `--set`. The store is a folder; it is made when training starts.
    pub fn open(name: &str, store: impl AsRef<Path>, set: &[&str]) -> Result<Self, Error> {
        let source = Source::find(name).map_err(|fault| input(Diagnostic::from(fault).render(false)))?;
        let set = set.iter().map(|&it| it.to_owned()).collect();
        let store = Store::open(store.as_ref()).map_err(self::store)?;
        let plan = store.load(&Request { source, set, only: Vec::new() }, &mut Files::default()).map_err(input)?;
        Ok(Self { plan, store, scorer: Scorer::default() })
    }

    /// The ids of its runs, such as `T3/alopex/1`, in the scenario's order.
    pub fn runs(&self) -> impl Iterator<Item = &str> {
        self.plan.runs.iter().map(|run| run.id.as_str())
    }

    /// Trains the runs that are not finished, on all the cores allowed to the process, and returns
    /// when they are, or when `translab stop` is called. A run that ends in an error is no error here.
    /// It blocks, so do not call it from an asynchronous task.
    pub fn train(&self) -> Result<(), Error> {
        let options = Options { jobs: None, shard: None, role: Role::Foreground, handles_signals: false };
        runner::request_training(&self.store, &self.plan.runs, false).map_err(store)?;
        runner::train(&self.plan, &self.store, &options, &mut |_| {}).map(drop).map_err(store)
    }

    /// A run's metrics, named as in the JSON report, with true as 1. Empty unless the run is done.
    pub fn metrics(&self, run: &str) -> Result<BTreeMap<String, f64>, Error> {
        let run = self.plan.run(run).map_err(|fault| input(Diagnostic::from(fault).render(false)))?;
        let location = self.store.locate(run).map_err(store)?;
        let outcome = location.outcome(run).map_err(store)?.filter(|outcome| outcome.is_good());
        let Some(scored) = outcome.map(|outcome| self.scorer.score(&location, run, &outcome, Extent::All)) else {
            return Ok(BTreeMap::new());
        };
        if let Some(trouble) = &scored.trouble {
            return Err(store(trouble));
        }
        let number =
            |metric| if let MetricValue::Flag(flag) = metric { f64::from(u8::from(flag)) } else { metric.number() };
        Ok(scored.metrics.iter().map(|(name, &metric)| (name.to_string(), number(metric))).collect())
    }

    /// What `translab report --format json` prints.
    pub fn report_json(&self) -> Result<String, Error> {
        let watch = Watch::of_plan(self.store.clone(), &self.plan).map_err(store)?;
        Ok(format!("{:#}", Report::new(&self.plan, &watch).json()))
    }

    /// The model of a run that is done.
    pub fn translator(&self, run: &str) -> Result<Translator, Error> {
        Ok(Translator(translator::Translator::of_run(&self.plan, &self.store, run)?))
    }
}

/// A trained model, or a machine from a file.
pub struct Translator(translator::Translator);

impl Translator {
    /// Opens a run's folder, or a `.dot`, `.att` or `.toml` machine.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(translator::Translator::open_path(path.as_ref())?))
    }

    /// Translates one line, split and joined as the model's task is.
    pub fn translate(&mut self, line: &str) -> Result<String, Error> {
        self.0.translate(&[line]).pop().map_or(Ok(String::new()), translator::Reply::output).map_err(Error::Rejected)
    }
}
