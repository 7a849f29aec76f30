//! Figures for print, as SVG files.

mod diagram;
mod plot;
mod svg;
mod timeline;

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::diagram::diagram;
use super::charts::{self, Sweep};
use super::curves::{self, Curve, Strand, Viewpoint};
use super::{Cell, Chart, Projection, Report, ReportError};
use crate::eval::{Metric, Seen};
use crate::extract::Fidelity;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::Labels;
use crate::learn::view::Timeline;
use crate::readable::{self, Grounds, Rules, Sketch};
use crate::scenario::{Request, Run, Source, template};
use crate::store::{History, Status};
use crate::task::{Dataset, Datasets};
use crate::{owned, whole};

const MAX_NAME_BYTES: usize = 150;

pub struct Figure {
    name: String,
    svg: String,
}

/// Where `plot` has put a figure.
pub struct Plotted {
    pub path: PathBuf,
    /// The file that has the figure's usual name, if translab may not replace that.
    pub spared: Option<PathBuf>,
}

impl Figure {
    fn new(name: &str, svg: String) -> Self {
        Self { name: name.to_owned(), svg }
    }

    /// Its name, as far as that is fit for a file.
    fn stem(&self) -> String {
        let words = self.name.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        stem[..stem.floor_char_boundary(MAX_NAME_BYTES)].trim_start_matches('.').to_owned()
    }

    /// `None` if there is nothing in it.
    pub fn chart(name: &str, chart: &Chart) -> Option<Self> {
        (!chart.is_empty()).then(|| Self::new(name, plot::plot(chart)))
    }

    /// Of [`Curve::chart`], for the runs that have this name.
    pub fn curve(curve: Curve, labels: &Labels, name: &str, chart: &Chart) -> Option<Self> {
        Self::chart(&format!("{} {name}", curve.title(labels)?.to_lowercase()), chart)
    }

    /// Of [`charts::by_length`].
    pub fn by_length(chart: &Chart) -> Option<Self> {
        Self::chart(&format!("length {}", chart.title), chart)
    }

    /// One of the charts of [`charts::state_spaces`].
    pub fn state_space(id: &str, charts: &[Chart], is_longer: bool) -> Option<Self> {
        let name = if is_longer { "state-space-longer" } else { "state-space" };
        Self::chart(&format!("{name} {id}"), charts.get(usize::from(is_longer))?)
    }

    /// Of a run's work on this input.
    pub fn timeline(run: &Run, input: &str, timeline: &Timeline) -> Self {
        let title = format!("{}: {input}", run.id);
        Self::new(&format!("timing {}", run.id), timeline::timeline(&title, timeline, run.hue))
    }

    /// With its rules, if a few say what it does to the training inputs. `None` if it is too large to draw.
    pub fn machine(id: &str, machine: &Transducer, fidelity: Option<Fidelity>, data: &Dataset) -> Option<Self> {
        if machine.states.len() > readable::MAX_STATES {
            return None;
        }
        let mut notes = Rules::telling(machine, Grounds::Typical(data.training.pairs.sources()));
        notes.extend(fidelity.map(|fidelity| format!("This machine {}.", fidelity.sentence("model", "test"))));
        Some(Self::new(&format!("machine {id}"), diagram(id, &Sketch::of(machine), &notes).ok()?))
    }

    /// Writes it in `folder` as a new file, which `plot` will not replace.
    pub fn save(&self, folder: &Path) -> Result<PathBuf, Fault> {
        self.place(folder, |path| whole::create(path, owned::stamped_svg(&self.svg, "saved in the lab")))
    }

    /// Offers `write` the figure's name, and then its name with a number, until it finds one that is not taken.
    fn place(&self, folder: &Path, mut write: impl FnMut(&Path) -> io::Result<()>) -> Result<PathBuf, Fault> {
        let unwritable = |path: &Path, error| Fault::new(format!("cannot write `{}`: {error}", path.display()));
        std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
        let stem = self.stem();
        let mut path = folder.join(format!("{stem}.svg"));
        let mut number = 1;
        loop {
            match write(&path) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(unwritable(&path, error)),
            }
            path = folder.join(format!("{stem}-{number}.svg"));
        }
    }

    /// Writes it over the same request's earlier figure of this name, but over none that is `taken` by this plot.
    fn plot(&self, request: &Request, folder: &Path, taken: &HashSet<PathBuf>) -> Result<Plotted, Fault> {
        let Request { only, set, .. } = request;
        let mut spared = None;
        let path = self.place(folder, |path| {
            if taken.contains(path) {
                return Err(ErrorKind::AlreadyExists.into());
            }
            let scenario = match &request.source {
                // As seen from the figures, so that a project can be moved with them.
                Source::File(file) => template::relative(file, folder)?.display().to_string(),
                Source::BuiltIn(name) => format!("built-in {name}"),
            };
            let written = owned::write_svg(path, &self.svg, &format!("{scenario}\n{}\n{only:?}\n{set:?}", self.name));
            written.inspect_err(|_| spared = spared.take().or(Some(path.to_owned())))
        })?;
        Ok(Plotted { path, spared })
    }
}

impl Report<'_> {
    /// Writes every figure that the runs so far allow. Beside the usual metrics, it charts the `wanted` ones.
    pub fn write_figures(&self, folder: &Path, wanted: &[Metric]) -> Result<Vec<Plotted>, ReportError> {
        let mut written = Vec::new();
        let mut taken = HashSet::new();
        let datasets = Datasets::default();
        let mut tasks = HashSet::new();
        let mut labels = HashSet::new();
        for cell in &self.cells {
            let task = &cell.first().task_name;
            let mut of_task = if tasks.insert(task) { self.task_figures(task, wanted) } else { Vec::new() };
            let label = cell.first().task_label();
            if labels.insert(label.clone()) {
                let chart = charts::by_length(&self.cells, &label, self.watch.store(), &datasets)?;
                of_task.extend(Figure::by_length(&chart));
            }
            for figure in of_task.into_iter().chain(self.cell_figures(cell, &datasets)?) {
                let plotted = figure.plot(&self.plan.request, folder, &taken)?;
                taken.insert(plotted.path.clone());
                written.push(plotted);
            }
        }
        Ok(written)
    }

    fn task_figures(&self, task: &str, wanted: &[Metric]) -> Vec<Figure> {
        let sweep = Sweep::new(&self.cells, task);
        let keys: Vec<_> = sweep.keys().into_iter().map(Some).collect();
        let mut figures = Vec::new();
        for key in if keys.is_empty() { vec![None] } else { keys } {
            for metric in sweep.metrics().into_iter().filter(|&it| sweep.is_usual(it) || wanted.contains(&it)) {
                figures.extend(Figure::chart(&sweep.name(key, metric), &sweep.chart(key, metric)));
            }
        }
        figures
    }

    /// The curves of a cell's runs together, and the rest for one run: the first that converged.
    fn cell_figures(&self, cell: &Cell, datasets: &Datasets) -> Result<Vec<Figure>, ReportError> {
        let labels = &cell.first().labels();
        let curves = |runs: &[Arc<Run>], name: &str, wanted: &[Curve]| {
            let runs = curves::drawn(runs, self.watch);
            let mut histories = Vec::new();
            for run in &runs {
                let mut history = History::default();
                history.update(&self.watch.folder(run))?;
                histories.push(history);
            }
            let strands = [Strand::new(&runs, histories.iter().map(Into::into).collect())];
            let figure =
                |&curve: &Curve| Figure::curve(curve, labels, name, &curve.chart(&strands, Viewpoint::default()));
            Ok::<_, ReportError>(Vec::from_iter(wanted.iter().filter_map(figure)))
        };
        let together = if cell.runs.len() > 1 { &Curve::ALL[..] } else { &[Curve::Accuracy, Curve::Cost] };
        let mut figures = curves(&cell.runs, &cell.first().group(), together)?;

        let done = cell.runs.iter().map(|run| (run, self.watch.state(run)));
        let done = done.filter(|(_, state)| state.status == Status::Done);
        let best =
            done.min_by_key(|(_, state)| state.outcome.as_ref().is_some_and(|it| labels.has_failed(&it.metrics)));
        let Some((run, _)) = best else { return Ok(figures) };
        let id = &run.id;
        figures.extend(curves(std::slice::from_ref(run), id, &[Curve::Size])?);
        let folder = self.watch.folder(run);
        let Some(stored) = folder.model()? else { return Ok(figures) };
        let data = datasets.get(&run.task, run.draw)?;
        let model = &*stored.model;
        let machine = if run.extracts {
            let extracted = folder.extracted(model, &data, &mut |_| true).map_err(Fault::new)?;
            extracted.map(|extracted| (extracted.machine, extracted.asked))
        } else {
            model.machine().ok().map(|machine| (machine, Seen::default()))
        };
        if let Some((machine, asked)) = machine {
            let fidelity =
                (run.extracts || !model.is_machine()).then(|| Fidelity::on_test(&machine, &asked, model, &data));
            figures.extend(Figure::machine(id, &machine, fidelity, &data));
        }
        if let Some(input) = data.typical_test_pair().map(|item| data.test.get(item).source) {
            let timeline = model.trace(input, None, &data.alphabets).and_then(|trace| trace.timeline);
            figures.extend(timeline.map(|it| Figure::timeline(run, &data.alphabets.source.spell(input), &it)));
        }
        let spaces = model.state_spaces(&data);
        if let Some(first) = spaces.first() {
            let charts = charts::state_spaces(id, &spaces, &Projection::fitting(first));
            figures.extend([false, true].into_iter().filter_map(|longer| Figure::state_space(id, &charts, longer)));
        }
        Ok(figures)
    }
}
