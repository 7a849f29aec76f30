//! Figures for print, as SVG files.

mod diagram;
mod plot;
mod svg;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use self::diagram::diagram;
use super::charts::{self, Sweep};
use super::{Cell, Chart, Projection, Report, ReportError};
use crate::eval::Seen;
use crate::extract::Fidelity;
use crate::fault::Fault;
use crate::fst::Transducer;
use crate::learn::Dynamics;
use crate::readable::{self, Rules, Sketch};
use crate::scenario::{Run, short_key};
use crate::store::{History, Status};
use crate::task::{Dataset, Datasets};

/// More lines than this hide one another.
const MAX_COSTS: usize = 5;
const MAX_NAME_BYTES: usize = 150;

pub struct Figure {
    /// Fit to be the stem of a file's name.
    name: String,
    svg: String,
}

impl Figure {
    fn new(name: &str, svg: String) -> Self {
        let words = name.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).filter(|word| !word.is_empty());
        let name = words.collect::<Vec<_>>().join("-");
        Self { name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].trim_start_matches('.').to_owned(), svg }
    }

    /// `None` if there is nothing in it.
    pub fn chart(name: &str, chart: &Chart) -> Option<Self> {
        (!chart.is_empty()).then(|| Self::new(name, plot::plot(chart)))
    }

    /// With its rules, if a few say what it does to the training inputs. `None` if it is too large to draw.
    pub fn machine(id: &str, machine: &Transducer, fidelity: Option<Fidelity>, data: &Dataset) -> Option<Self> {
        if machine.states.len() > readable::MAX_STATES {
            return None;
        }
        let mut notes = Rules::of(machine, data.training.pairs.sources()).if_telling();
        notes.extend(fidelity.map(|fidelity| format!("This machine {}.", fidelity.sentence("test"))));
        Some(Self::new(&format!("machine {id}"), diagram(id, &Sketch::of(machine), &notes).ok()?))
    }

    /// Writes it in `folder`, under its name or, if that is taken, its name and a number.
    pub fn save(&self, folder: &Path, is_taken: impl Fn(&Path) -> bool) -> Result<PathBuf, Fault> {
        let mut path = folder.join(format!("{}.svg", self.name));
        let mut number = 1;
        while is_taken(&path) {
            number += 1;
            path = folder.join(format!("{}-{number}.svg", self.name));
        }
        let written = std::fs::create_dir_all(folder).and_then(|()| crate::whole::write(&path, &self.svg));
        written.map_err(|error| Fault::new(format!("cannot write `{}`: {error}", path.display())))?;
        Ok(path)
    }
}

impl Report<'_> {
    /// Writes every figure that the runs so far allow, over any earlier ones, and gives their paths.
    pub fn write_figures(&self, folder: &Path) -> Result<Vec<PathBuf>, ReportError> {
        let mut paths = Vec::new();
        let mut taken = HashSet::new();
        let datasets = Datasets::default();
        let mut tasks = HashSet::new();
        let mut labels = HashSet::new();
        for cell in &self.cells {
            let task = &cell.first().task_name;
            let mut of_task = if tasks.insert(task) { self.task_figures(task) } else { Vec::new() };
            let label = cell.first().task_label();
            if labels.insert(label.clone()) {
                let chart = charts::by_length(&self.cells, &label, self.watch.store(), &datasets)?;
                of_task.extend(Figure::chart(&format!("length {label}"), &chart));
            }
            for figure in of_task.into_iter().chain(self.cell_figures(cell, &datasets)?) {
                let path = figure.save(folder, |path| taken.contains(path))?;
                taken.insert(path.clone());
                paths.push(path);
            }
        }
        Ok(paths)
    }

    fn task_figures(&self, task: &str) -> Vec<Figure> {
        let sweep = Sweep::new(&self.cells, task);
        let keys: Vec<_> = sweep.keys().into_iter().map(Some).collect();
        let mut figures = Vec::new();
        for key in if keys.is_empty() { vec![None] } else { keys } {
            for metric in sweep.metrics() {
                let mut chart = sweep.chart(key, metric);
                if self.cells.iter().any(|cell| cell.first().task_name == task && cell.counts.unfinished() > 0) {
                    chart.title += " (unfinished)";
                }
                figures.extend(Figure::chart(&format!("{metric} {task} {}", key.map_or("", short_key)), &chart));
            }
        }
        figures
    }

    /// The cost of a cell's first runs, and the rest for one run: the first that converged.
    fn cell_figures(&self, cell: &Cell, datasets: &Datasets) -> Result<Vec<Figure>, ReportError> {
        let labels = &cell.first().labels();
        let group = cell.first().group();
        let history = |run: &Run| {
            let mut history = History::default();
            history.update(&self.watch.folder(run)).map(|_| history.points)
        };
        let logs = cell.runs.iter().take(MAX_COSTS).map(|run| Ok((run, history(run)?)));
        let logs = logs.collect::<Result<Vec<_>, ReportError>>()?;
        let lines = logs.iter().enumerate().filter(|(_, (_, points))| points.len() > 1).map(|(hue, (run, points))| {
            let fold = run.draw.fold.map(|fold| format!("fold {fold}, ")).unwrap_or_default();
            (format!("{fold}seed {}", run.draw.seed), hue, &points[..])
        });
        let mut figures = Vec::from_iter(Figure::chart(&format!("cost {group}"), &charts::cost(&group, labels, lines)));

        let done = cell.runs.iter().map(|run| (run, self.watch.state(run)));
        let done = done.filter(|(_, state)| state.status == Status::Done);
        let best =
            done.min_by_key(|(_, state)| state.outcome.as_ref().is_some_and(|it| labels.has_failed(&it.metrics)));
        let Some((run, _)) = best else { return Ok(figures) };
        let id = &run.id;
        let name = match labels.dynamics {
            Dynamics::WorkingSet | Dynamics::Lengthening => Some("working-set"),
            Dynamics::Shrinking => Some("pruning"),
            Dynamics::Fitting | Dynamics::Merging | Dynamics::None => None,
        };
        if let Some(name) = name {
            figures.extend(Figure::chart(&format!("{name} {id}"), &charts::training(id, labels, &history(run)?, &[])));
        }
        let folder = self.watch.folder(run);
        let Some(stored) = folder.model()? else { return Ok(figures) };
        let data = datasets.get(&run.task, run.draw)?;
        let model = &*stored.model;
        let machine = if run.extracts {
            let extracted =
                folder.extracted(model, data.training.pairs.sources(), &mut |_| true).map_err(Fault::new)?;
            extracted.map(|extracted| (extracted.machine, extracted.fitted))
        } else {
            model.machine().ok().map(|machine| (machine, Seen::default()))
        };
        if let Some((machine, fitted)) = machine {
            let fidelity =
                (run.extracts || !model.is_machine()).then(|| Fidelity::on_test(&machine, &fitted, model, &data));
            figures.extend(Figure::machine(id, &machine, fidelity, &data));
        }
        for (name, longer) in [("state-space", false), ("state-space-longer", true)] {
            if let Some(space) = stored.model.state_space(&data, longer) {
                let chart = charts::state_space(id, &space, &Projection::fitting(&space));
                figures.extend(Figure::chart(&format!("{name} {id}"), &chart));
            }
        }
        Ok(figures)
    }
}
