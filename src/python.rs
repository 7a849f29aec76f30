//! The Python module: [`crate::api`] with Python's types and exceptions. `translab.pyi` has its stubs.
//!
//! Every call lets go of the interpreter while it works, so other Python threads go on.

use std::ffi::CString;
use std::path::PathBuf;

use pyo3::create_exception;
use pyo3::exceptions::{PyException, PyTypeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::api::{self, Reply};
use crate::text::{counted, printable};
use crate::translator::CANNOT_RANK;

create_exception!(translab, Error, PyException, "A scenario, its data, a model or a store is at fault.");
create_exception!(translab, Rejected, Error, "The model has no translation for a line.");
create_exception!(translab, Note, PyUserWarning, "What the command would say on standard error.");

/// Ctrl-C is heard after at most this many lines.
const LINES_AT_ONCE: usize = 1024;

impl From<api::Error> for PyErr {
    fn from(error: api::Error) -> Self {
        match error {
            api::Error::Rejected(why) => Rejected::new_err(why),
            other => Error::new_err(other.to_string()),
        }
    }
}

fn warn(py: Python<'_>, notes: &[String]) -> PyResult<()> {
    for note in notes {
        let lines = Vec::from_iter(note.lines().map(printable));
        PyErr::warn(py, &py.get_type::<Note>(), &CString::new(lines.join("\n"))?, 1)?;
    }
    Ok(())
}

fn utf8(path: PathBuf) -> PyResult<String> {
    path.into_os_string().into_string().map_err(|_| PyValueError::new_err("the path is not UTF-8"))
}

/// Opens a `.translab` file, a machine file, a run's folder or `SCENARIO:RUN`.
#[pyfunction]
fn load(py: Python<'_>, model: PathBuf) -> PyResult<Model> {
    let name = utf8(model)?;
    let translator = py.detach(|| api::load(&name))?;
    warn(py, &translator.warnings())?;
    Ok(Model(translator))
}

/// A trained model, or a machine from a file.
#[pyclass(frozen, module = "translab")]
struct Model(api::Translator);

impl Model {
    fn answers(py: Python<'_>, line: &str, reply: Reply) -> PyResult<Vec<(String, f64)>> {
        let notes = Vec::from_iter(reply.notes.iter().map(|note| format!("`{line}`: {note}")));
        let answers = reply.accepted()?;
        warn(py, &notes)?;
        Ok(answers)
    }
}

#[pymethods]
impl Model {
    /// The translation of one line. Raises `Rejected` if there is none.
    fn translate(&self, py: Python<'_>, line: &str) -> PyResult<String> {
        let reply = py.detach(|| self.0.reply(line, None))?;
        Ok(Self::answers(py, line, reply)?.swap_remove(0).0)
    }

    /// The translation of each line, on all cores; `None` for a line that is rejected.
    fn translate_all(&self, py: Python<'_>, lines: &Bound<'_, PyAny>) -> PyResult<Vec<Option<String>>> {
        if lines.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("give a list of lines, or call `translate`"));
        }
        let lines: Vec<String> = lines.try_iter()?.map(|line| line?.extract()).collect::<PyResult<_>>()?;
        let mut replies = Vec::with_capacity(lines.len());
        for lines in lines.chunks(LINES_AT_ONCE) {
            replies.extend(py.detach(|| self.0.replies(lines, None))?);
            py.check_signals()?;
        }
        let mut noted = lines.iter().zip(&replies).filter(|(_, it)| !it.answers.is_empty() && !it.notes.is_empty());
        if let Some((line, first)) = noted.next() {
            let count = counted(noted.count() + 1, "line");
            warn(py, &[format!("there are notes on {count}, first on `{line}`: {}", first.notes.join("; "))])?;
        }
        Ok(replies.into_iter().map(Reply::output).collect())
    }

    /// Up to `count` outputs with their costs, the translation first. Raises `Rejected` if there is none.
    #[pyo3(signature = (line, count = 1))]
    fn best(&self, py: Python<'_>, line: &str, count: usize) -> PyResult<Vec<(String, f64)>> {
        let reply = py.detach(|| self.0.reply(line, Some(count)))?;
        let answers = Self::answers(py, line, reply)?;
        if !self.0.can_rank() {
            warn(py, &[CANNOT_RANK.to_owned()])?;
        }
        Ok(answers)
    }

    /// What to know before trusting a line's translation, such as its unknown letters, or why it is rejected.
    fn notes(&self, py: Python<'_>, line: &str) -> Vec<String> {
        py.detach(|| self.0.notes(line))
    }
}

/// A scenario file or a built-in scenario, with the store that keeps its runs.
#[pyclass(frozen, module = "translab")]
struct Scenario(api::Scenario);

#[pymethods]
impl Scenario {
    #[new]
    #[pyo3(signature = (scenario, *, store = None, set = Vec::new()))]
    fn new(py: Python<'_>, scenario: PathBuf, store: Option<PathBuf>, set: Vec<String>) -> PyResult<Self> {
        let (name, set) = (utf8(scenario)?, Vec::from_iter(set.iter().map(String::as_str)));
        let open = || store.map_or_else(|| api::Scenario::load(&name, &set), |it| api::Scenario::open(&name, it, &set));
        let scenario = py.detach(open)?;
        warn(py, &scenario.warnings())?;
        Ok(Self(scenario))
    }

    /// The ids of its runs.
    fn runs(&self) -> Vec<&str> {
        self.0.runs().collect()
    }

    /// Trains the runs that are not finished. Ctrl-C saves them, and raises `KeyboardInterrupt`.
    fn train(&self, py: Python<'_>) -> PyResult<()> {
        let mut heard = Ok(());
        let is_interrupted = || {
            heard = Python::attach(|py| py.check_signals());
            heard.is_err()
        };
        let trained = py.detach(|| self.0.train_until(is_interrupted));
        heard?;
        trained?;
        warn(py, &py.detach(|| self.0.errors())?)
    }

    /// The rows of `translab report --format csv`, each as a dict. Without `per`, those of the summary.
    #[pyo3(signature = (per = None, *, metric = None))]
    fn rows<'py>(&self, py: Python<'py>, per: Option<&str>, metric: Option<&str>) -> PyResult<Bound<'py, PyAny>> {
        let api::Rows { rows, warnings } = py.detach(|| self.0.rows(per, metric))?;
        warn(py, &warnings)?;
        py.import("json")?.call_method1("loads", (serde_json::Value::from_iter(rows).to_string(),))
    }

    /// The model of a run that is done.
    fn model(&self, py: Python<'_>, run: &str) -> PyResult<Model> {
        Ok(Model(py.detach(|| self.0.translator(run))?))
    }
}

/// Learning string-to-string translators from examples.
#[pymodule]
mod translab {
    #[pymodule_export]
    use super::{Error, Model, Note, Rejected, Scenario, load};
}
