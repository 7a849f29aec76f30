//! The open scenario: its plan, kept in step with its files, and its runs, kept in step with the store.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use indexmap::IndexMap;

use super::LabError;
use super::background::Later;
use super::forecast::Forecast;
use crate::input::{Files, Stamps};
use crate::report::{Cell, Report};
use crate::runner::{RunnerError, Steering};
use crate::scenario::{Diagnostic, Diagnostics, Plan, Request, Run, Source};
use crate::slurm::{Jobs, Queued};
use crate::store::{Counts, RunState, Status, Store, StoreError, Watch};
use crate::task::Datasets;
use crate::text::counted;

/// The most models that are set side by side.
const MAX_PEERS: usize = 12;

/// The scenario's files as they were at one moment.
pub struct Reading {
    pub plan: Result<Plan, Diagnostics>,
    text: String,
    stamps: Stamps,
}

impl Reading {
    pub fn of(request: &Request, store: &Store) -> Self {
        let mut files = Files::default();
        let plan = store.load(request, &mut files);
        Self { plan, text: request.source.text().unwrap_or_default(), stamps: files.stamps().clone() }
    }
}

/// What a tick found.
#[derive(Default)]
pub struct News {
    pub has_changed: bool,
    pub said: Option<Result<String, String>>,
}

pub struct Study {
    pub plan: Arc<Plan>,
    pub watch: Watch,
    pub steering: Steering,
    pub queued: Queued,
    pub datasets: Arc<Datasets>,
    pub counts: Counts,
    /// What is wrong with the files as they are now. The plan is the last that was good.
    pub mistakes: Vec<Diagnostic>,
    /// The plan's own and, once its pairs have been drawn, the warnings about them.
    pub warnings: Vec<Diagnostic>,
    data_warnings: Later<u64, (u64, Vec<Diagnostic>)>,
    pub text: String,
    /// The text before the last save.
    pub earlier_text: Option<String>,
    /// What that save did to the runs.
    pub last_save: Option<String>,
    /// By task, the groups of runs that differ only by seed or fold.
    pub tree: Vec<Vec<Vec<Arc<Run>>>>,
    /// Each group's places in the tree, by its name.
    groups: HashMap<String, [usize; 2]>,
    pub running: Vec<Arc<Run>>,
    pub forecast: Forecast,
    /// The distinct notes of the plan's runs.
    pub notes: HashSet<String>,
    /// The most [peers](Self::peers) that a run has.
    pub most_peers: usize,
    /// The results that an edit replaced: cells by their group, and runs by their id.
    pub earlier_cells: HashMap<String, Cell>,
    /// Whether an earlier version of its learner stands for any run.
    pub has_earlier_versions: bool,
    pub earlier_runs: HashMap<String, Arc<Run>>,
    /// Rises when the files are read again, and when a run's status changes.
    pub revision: u64,
    /// Rises when the files are read again.
    pub readings: u64,
    /// Whether edits start training.
    trains: bool,
    /// Kept with `counts`, so that an idle lab does not look at every run at each tick.
    has_work_left: bool,
    stamps: Stamps,
    reading: Option<JoinHandle<Reading>>,
}

impl Study {
    pub fn open(reading: Reading, store: Store, jobs: Option<usize>, trains: bool) -> Result<Self, LabError> {
        let plan = Arc::new(reading.plan?);
        let watch = Watch::of_plan(store, &plan)?;
        let mut study = Self {
            counts: Counts::default(),
            plan,
            watch,
            steering: Steering::new(jobs),
            queued: Queued::default(),
            datasets: Arc::default(),
            mistakes: Vec::new(),
            warnings: Vec::new(),
            data_warnings: Later::default(),
            text: reading.text,
            earlier_text: None,
            last_save: None,
            tree: Vec::new(),
            groups: HashMap::new(),
            running: Vec::new(),
            forecast: Forecast::default(),
            notes: HashSet::new(),
            most_peers: 0,
            earlier_cells: HashMap::new(),
            has_earlier_versions: false,
            earlier_runs: HashMap::new(),
            revision: 0,
            readings: 0,
            trains,
            has_work_left: false,
            stamps: reading.stamps,
            reading: None,
        };
        study.adopt()?;
        Ok(study)
    }

    pub fn state(&self, run: &Run) -> &RunState {
        self.watch.state(run)
    }

    /// A group by its name, or one run by its id.
    pub fn runs_called(&self, name: &str) -> Option<&[Arc<Run>]> {
        let group = self.groups.get(name).map(|&[task, group]| &self.tree[task][group][..]);
        group.or_else(|| self.plan.runs.iter().find(|run| run.id == name).map(std::slice::from_ref))
    }

    /// Those of these runs that are being trained now.
    pub fn running_among<'a>(&'a self, runs: &'a [Arc<Run>]) -> impl Iterator<Item = &'a Arc<Run>> {
        self.running.iter().filter(|running| runs.iter().any(|run| Arc::ptr_eq(run, running)))
    }

    /// How many whole runs their progress adds up to.
    pub fn running_share(&self, runs: &[Arc<Run>]) -> f32 {
        let lives = self.running_among(runs).filter_map(|run| self.state(run).live.as_ref());
        lives.map(|live| live.progress.fraction).sum()
    }

    /// The runs that meet the same pairs as this one, itself among them.
    pub fn peers(&self, run: &Arc<Run>) -> Vec<Arc<Run>> {
        let is_peer =
            |it: &&Arc<Run>| it.draw == run.draw && it.task_name == run.task_name && it.task_keys().eq(run.task_keys());
        let peers: Vec<_> = self.plan.runs.iter().filter(is_peer).collect();
        let place = peers.iter().position(|peer| peer.id == run.id).unwrap_or(0);
        peers.into_iter().skip(place / MAX_PEERS * MAX_PEERS).take(MAX_PEERS).cloned().collect()
    }

    /// Changes whenever one of these runs advances.
    pub fn version(&self, runs: &[Arc<Run>]) -> u64 {
        let mut hasher = DefaultHasher::new();
        for RunState { outcome, live, .. } in runs.iter().map(|run| self.state(run)) {
            let ended = outcome.as_ref().map(|it| it.ended);
            let spent = live.as_ref().map(|it| it.cpu_seconds);
            [ended, spent].map(|time| time.map(f64::to_bits)).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn jobs(&self) -> Jobs {
        Jobs::of(self.watch.store(), &self.plan.request.source)
    }

    /// Whether a worker is at the plan, or on its way, here or through Slurm.
    pub fn is_training(&self) -> bool {
        self.queued.is_any() || self.steering.is_working(&self.plan, &self.watch)
    }

    /// Asks the workers to save and exit, and cancels what Slurm has.
    pub fn stop(&mut self) -> Result<(), LabError> {
        self.steering.stop(&self.plan, &self.watch)?;
        Ok(self.queued.cancel(&self.jobs())?)
    }

    pub fn is_reading(&self) -> bool {
        self.reading.is_some()
    }

    /// Whether the next tick has a new reading to take.
    pub fn has_read(&self) -> bool {
        self.reading.as_ref().is_some_and(JoinHandle::is_finished)
    }

    pub fn tick(&mut self) -> News {
        let mut news = News::default();
        if let Err(error) = self.catch_up(&mut news) {
            news = News { has_changed: true, said: Some(Err(error.to_string())) };
        }
        news
    }

    fn catch_up(&mut self, news: &mut News) -> Result<(), LabError> {
        if let Some(reading) = self.reading.take_if(|reading| reading.is_finished()) {
            news.has_changed = true;
            news.said = self.take(reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?.map(Ok);
        } else if self.reading.is_none() && self.stamps.changed().next().is_some() {
            let request = self.plan.request.clone();
            let store = self.watch.store().clone();
            self.reading = Some(std::thread::spawn(move || Reading::of(&request, &store)));
        }
        news.has_changed |= self.gather_warnings();
        let workers = self.watch.workers().count();
        let changed = self.watch.poll()?;
        news.has_changed |= !changed.is_empty() || workers != self.watch.workers().count();
        if !changed.is_empty() {
            let counts = self.counts;
            self.recount();
            let changed: HashSet<_> = changed.into_iter().collect();
            let mut runs = self.plan.runs.iter().filter(|run| changed.contains(&run.name));
            let has_ended = runs.any(|run| self.watch.state(run).status.is_finished());
            self.revision += u64::from(counts != self.counts || has_ended);
        }
        let was_working = self.is_training();
        if was_working || self.has_work_left {
            let elsewhere = self.queued.update(self.jobs())?;
            self.steering.tend(&self.plan, &self.watch, elsewhere)?;
        }
        let threads = self.watch.workers_of(&self.plan).map(|worker| worker.info.jobs).sum();
        self.forecast.update(self.tree.iter().flatten(), &self.watch, threads);
        news.has_changed |= was_working;
        Ok(())
    }

    fn recount(&mut self) {
        self.counts = self.watch.counts(&self.plan);
        self.has_work_left = self.watch.work_left(&self.plan) > 0;
        self.running = self.plan.runs.iter().filter(|run| self.state(run).status == Status::Running).cloned().collect();
    }

    /// True if some have arrived.
    fn gather_warnings(&mut self) -> bool {
        let reading = self.readings;
        let has_arrived = self.data_warnings.want(reading, 0, |_| {
            let plan = self.plan.clone();
            let datasets = self.datasets.clone();
            move || (reading, plan.data_warnings(&datasets))
        });
        let Some((_, data_warnings)) = self.data_warnings.last().filter(|(of, _)| has_arrived && *of == reading) else {
            return false;
        };
        self.warnings = [self.plan.warnings.as_slice(), data_warnings].concat();
        !data_warnings.is_empty()
    }

    /// Gives what the edit did to the runs, unless it has a mistake.
    fn take(&mut self, reading: Reading) -> Result<Option<String>, RunnerError> {
        self.stamps = reading.stamps;
        // An editor that saves by renaming leaves no file for an instant.
        if reading.text != self.text && !reading.text.is_empty() {
            self.earlier_text = Some(std::mem::replace(&mut self.text, reading.text));
        }
        self.revision += 1;
        self.readings += 1;
        let plan = match reading.plan {
            Ok(plan) => Arc::new(plan),
            Err(mistakes) => {
                self.mistakes = mistakes.0;
                self.last_save = None;
                return Ok(None);
            }
        };
        self.mistakes.clear();
        self.watch.follow(&plan.runs)?;
        self.keep_replaced(&plan);
        let names =
            |plan: &Plan| plan.runs.iter().map(|run| (run.result_key.clone(), run.clone())).collect::<HashMap<_, _>>();
        let before = names(&self.plan);
        let after = names(&plan);
        let added = after.values().filter(|run| !before.contains_key(&run.result_key));
        let (known, new): (Vec<_>, Vec<_>) = added.partition(|run| self.watch.state(run).status.is_finished());
        let unchanged = after.len() - known.len() - new.len();
        let is_trained = |run: &&Arc<Run>| self.watch.state(run).is_trained;
        let (trained, new): (Vec<_>, Vec<_>) = new.into_iter().partition(is_trained);
        let parts = [
            (new.len(), "to train"),
            (trained.len(), "to evaluate"),
            (known.len(), "back from the store"),
            (before.len() - unchanged, "no longer wanted"),
            (unchanged, "unchanged"),
            (plan.hidden.saturating_sub(self.plan.hidden), "added that --only hides"),
        ];
        let parts =
            parts.iter().filter(|part| part.0 > 0).map(|(runs, what)| format!("{} {what}", counted(*runs, "run")));
        let said = format!("Saved: {}.", parts.collect::<Vec<_>>().join(", "));
        self.plan = plan;
        self.last_save = Some(said.clone());
        self.adopt()?;
        Ok(Some(said))
    }

    fn keep_replaced(&mut self, next: &Plan) {
        let names: HashMap<_, _> = next.runs.iter().map(|run| (run.id.as_str(), &run.result_key)).collect();
        let is_replaced = |run: &Arc<Run>| names.get(run.id.as_str()).is_some_and(|&name| *name != run.result_key);
        for run in self.plan.runs.iter().filter(|run| is_replaced(run)) {
            if self.watch.state(run).status.is_finished() {
                self.earlier_runs.insert(run.id.clone(), run.clone());
            }
        }
        let cells = Report::new(&self.plan, &self.watch).cells.into_iter().filter(|cell| !cell.metrics.is_empty());
        self.earlier_cells
            .extend(cells.filter(|cell| cell.runs.iter().any(is_replaced)).map(|it| (it.first().group(), it)));
        self.earlier_cells.retain(|_, cell| cell.runs.iter().any(is_replaced));
        self.earlier_runs.retain(|_, run| is_replaced(run));
    }

    fn adopt(&mut self) -> Result<(), StoreError> {
        self.has_earlier_versions = self.plan.runs.iter().any(|run| self.state(run).earlier_version(run).is_some());
        let mut tree: IndexMap<_, IndexMap<_, Vec<_>>> = IndexMap::new();
        for run in &self.plan.runs {
            tree.entry(&run.task_name).or_default().entry(run.group()).or_default().push(run.clone());
        }
        self.groups.clear();
        for (task, groups) in tree.values().enumerate() {
            self.groups.extend(groups.keys().enumerate().map(|(group, name)| (name.clone(), [task, group])));
        }
        self.tree = tree.into_values().map(|groups| groups.into_values().collect()).collect();
        self.forecast = Forecast::default();
        self.notes = self.plan.runs.iter().filter_map(|run| self.plan.note(run)).map(str::to_owned).collect();
        let mut peers: HashMap<_, usize> = HashMap::new();
        for run in &self.plan.runs {
            *peers.entry((run.task_label(), run.draw)).or_default() += 1;
        }
        self.most_peers = peers.into_values().max().unwrap_or(0).min(MAX_PEERS);
        self.warnings = self.plan.warnings.clone();
        self.recount();
        if self.trains { self.steering.adopt(&self.plan, &self.watch) } else { Ok(()) }
    }

    /// Saves a built-in scenario as the user's own file, and goes on with that. True if it did.
    pub fn own_file(&mut self) -> Result<bool, LabError> {
        let Source::BuiltIn(_) = self.plan.request.source else { return Ok(false) };
        let path = self.plan.request.source.save_copy(Path::new(""))?;
        let reading =
            Reading::of(&Request { source: Source::File(path), ..self.plan.request.clone() }, self.watch.store());
        self.steering.dismiss(&self.plan, &self.watch)?;
        self.take(reading)?;
        Ok(true)
    }
}
