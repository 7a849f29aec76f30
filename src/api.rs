//! The library's public surface. Whatever is here must keep working in every later release.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use clap::ValueEnum;
use serde_json::{Map, Value};

use crate::cores::{self, Cores};
use crate::eval::MetricValue;
use crate::fault::{Fault, suggest};
use crate::input::Files;
use crate::report::{Per, Report, ReportError};
use crate::runner::{self, Options};
use crate::scenario::{Diagnostic, Plan, Request, Run, Source};
use crate::store::{Extent, Role, Scorer, Store, Watch};
use crate::translator::{self, MAX_BEST, Wanted};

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

fn fault(fault: Fault) -> Error {
    input(Diagnostic::from(fault).render(false))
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

impl From<ReportError> for Error {
    fn from(error: ReportError) -> Self {
        match error {
            ReportError::Task(error) => fault(error),
            ReportError::Store(error) => store(error),
        }
    }
}

/// The store that the environment names for the commands, if any.
fn named_store() -> Option<PathBuf> {
    std::env::var_os(Store::VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from)
}

/// Opens whatever the commands take for a model: a `.translab` file, a machine file, a run's folder, or
/// `SCENARIO:RUN`.
pub fn load(name: &str) -> Result<Translator, Error> {
    Ok(Translator(translator::Translator::open(name, named_store().as_deref(), &[])?))
}

/// The rows of a report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rows {
    /// Each with the columns of `translab report --format csv`, in that order.
    pub rows: Vec<Map<String, Value>>,
    /// What a reader must know, such as that some runs are unfinished.
    pub warnings: Vec<String>,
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
        let source = Source::find(name).map_err(fault)?;
        let set = set.iter().map(|&it| it.to_owned()).collect();
        let store = Store::open(store.as_ref()).map_err(self::store)?;
        let plan = store.load(&Request { source, set, only: Vec::new() }, &mut Files::default()).map_err(input)?;
        Ok(Self { plan, store, scorer: Scorer::default() })
    }

    /// As [`Self::open`], with the store that the commands use by default.
    pub fn load(name: &str, set: &[&str]) -> Result<Self, Error> {
        let source = Source::find(name).map_err(fault)?;
        Self::open(name, named_store().unwrap_or_else(|| Store::default_path(&source)), set)
    }

    /// What looked wrong in the scenario or its data.
    pub fn warnings(&self) -> Vec<String> {
        self.plan.warnings.iter().map(|warning| warning.render(false)).collect()
    }

    /// The ids of its runs, such as `T3/alopex/1`, in the scenario's order.
    pub fn runs(&self) -> impl Iterator<Item = &str> {
        self.plan.runs.iter().map(|run| run.id.as_str())
    }

    /// Trains the runs that are not finished, on all the cores allowed to the process, and returns
    /// when they are, or when `translab stop` is called. A run that ends in an error is no error here.
    /// It blocks, so do not call it from an asynchronous task.
    pub fn train(&self) -> Result<(), Error> {
        self.train_until(|| false)
    }

    /// As [`Self::train`], but it asks `is_enough` a few times a second. After a yes it saves the runs and returns.
    pub fn train_until(&self, mut is_enough: impl FnMut() -> bool) -> Result<(), Error> {
        let options = Options {
            jobs: None,
            shard: None,
            role: Role::Foreground,
            handles_signals: false,
            stop: Default::default(),
        };
        let mut ask = |_: runner::Notice<'_>| {
            if !options.stop.load(Ordering::Relaxed) && is_enough() {
                options.stop.store(true, Ordering::Relaxed);
            }
        };
        runner::request_training(&self.store, &self.plan.runs, false).map_err(store)?;
        runner::train(&self.plan, &self.store, &options, &mut ask).map(drop).map_err(store)
    }

    /// For each run that has ended in an error, its id and the cause.
    pub fn errors(&self) -> Result<Vec<String>, Error> {
        let watch = self.watch()?;
        let error =
            |run: &Arc<Run>| Some(format!("{}: {}", run.id, watch.state(run).outcome.as_ref()?.error.as_ref()?));
        Ok(self.plan.runs.iter().filter_map(error).collect())
    }

    fn watch(&self) -> Result<Watch, Error> {
        Watch::of_plan(self.store.clone(), &self.plan).map_err(store)
    }

    /// A run's metrics, named as in the JSON report, with true as 1. Empty unless the run is done.
    pub fn metrics(&self, run: &str) -> Result<BTreeMap<String, f64>, Error> {
        let run = self.plan.run(run).map_err(fault)?;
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
        Ok(format!("{:#}", Report::new(&self.plan, &self.watch()?).json()))
    }

    /// The rows of `translab report`, with the values of its `--per` and `--metric`. Without `per`, they are those of
    /// the summary.
    pub fn rows(&self, per: Option<&str>, metric: Option<&str>) -> Result<Rows, Error> {
        let named = |name| {
            let known = Vec::from_iter(Per::value_variants().iter().filter_map(Per::to_possible_value));
            let help = suggest(name, known.iter().map(|value| value.get_name()));
            Per::from_str(name, false).map_err(|_| Fault::new(format!("there are no rows per `{name}`")).help(help))
        };
        let per = per.map(named).transpose().map_err(fault)?;
        let watch = self.watch()?;
        let report = Report::new(&self.plan, &watch);
        let sheet = report.rows(per, Per::metric(per, metric).map_err(fault)?)?;
        Ok(Rows { warnings: sheet.warnings.clone(), rows: sheet.records().collect::<Result<_, _>>()? })
    }

    /// The model of a run that is done.
    pub fn translator(&self, run: &str) -> Result<Translator, Error> {
        Ok(Translator(translator::Translator::of_run(&self.plan, &self.store, run)?))
    }
}

/// What a model makes of one line, as `translab translate --format jsonl` gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// Outputs with their costs, the translation first. A rejected line has none.
    pub answers: Vec<(String, f64)>,
    /// Why it is rejected, or what to know before trusting its answers.
    pub notes: Vec<String>,
}

impl Reply {
    /// Its answers, unless the line is rejected.
    pub fn accepted(self) -> Result<Vec<(String, f64)>, Error> {
        if self.answers.is_empty() { Err(Error::Rejected(self.notes.join("; "))) } else { Ok(self.answers) }
    }

    /// Its translation, unless the line is rejected.
    pub fn output(self) -> Option<String> {
        self.answers.into_iter().next().map(|(output, _)| output)
    }
}

/// A trained model, or a machine from a file. Threads can share one.
pub struct Translator(translator::Translator);

impl Translator {
    /// Opens a `.translab` file, a run's folder, or a `.dot`, `.att` or `.toml` machine.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self(translator::Translator::open_path(path.as_ref())?))
    }

    /// What looked wrong in its machine file.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings.iter().map(|fault| Diagnostic::from(fault.clone()).into_warning().render(false)).collect()
    }

    /// Whether it has costs, and can give several answers. If not, each answer costs 0.
    pub fn can_rank(&self) -> bool {
        self.0.can_rank()
    }

    /// Translates one line, split and joined as the model's task is.
    pub fn translate(&self, line: &str) -> Result<String, Error> {
        Ok(self.reply(line, None)?.accepted()?.swap_remove(0).0)
    }

    /// Translates each line, on all the cores allowed to the process. A rejected line gives `None`.
    pub fn translate_all<S: AsRef<str> + Sync>(&self, lines: &[S]) -> Vec<Option<String>> {
        self.answer(lines, Wanted::Translation).into_iter().map(Reply::output).collect()
    }

    /// Up to `count` outputs with their costs, the translation first. The count is from 1 to 1,000.
    pub fn best(&self, line: &str, count: usize) -> Result<Vec<(String, f64)>, Error> {
        self.reply(line, Some(count))?.accepted()
    }

    /// What to know before trusting a line's translation, such as its unknown letters, or why it is rejected.
    pub fn notes(&self, line: &str) -> Vec<String> {
        self.answer(&[line], Wanted::Translation).swap_remove(0).notes
    }

    /// The answers and notes of each line, on all cores. With `best`, each has up to so many answers. Without, it has
    /// its translation at the cost 0, which is quicker.
    pub fn replies<S: AsRef<str> + Sync>(&self, lines: &[S], best: Option<usize>) -> Result<Vec<Reply>, Error> {
        match best {
            None => Ok(self.answer(lines, Wanted::Translation)),
            Some(count @ 1..=MAX_BEST) => Ok(self.answer(lines, Wanted::Best(count))),
            Some(count) => Err(input(format!("ask for 1 to {MAX_BEST} answers, not {count}"))),
        }
    }

    pub(crate) fn reply(&self, line: &str, best: Option<usize>) -> Result<Reply, Error> {
        Ok(self.replies(&[line], best)?.swap_remove(0))
    }

    fn answer<S: AsRef<str> + Sync>(&self, lines: &[S], wanted: Wanted) -> Vec<Reply> {
        // By way of text, so that a cost is the very number that the command prints.
        let widened = |cost: f32| cost.to_string().parse().unwrap_or(f64::from(cost));
        let public = |reply: translator::Reply| Reply {
            notes: reply.notes().to_vec(),
            answers: reply.answers.into_iter().flatten().map(|(cost, output)| (output, widened(cost))).collect(),
        };
        let cores = Cores::new(if lines.len() > 1 { cores::allowed() } else { 1 });
        let lines = Vec::from_iter(lines.iter().map(AsRef::as_ref));
        cores.offer(|| self.0.answer(&lines, wanted)).into_iter().map(public).collect()
    }
}
