//! The state of a set of runs, kept up to date by following the workers' journals. Every command
//! that reads a store does it through this, once or for as long as it is open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pulse::Pulse;
use super::scores::{Extent, Scored, Scorer};
use super::worker::Changes;
use super::{Ask, Counts, Ending, Requests, RunFolder, RunState, Status, Store, StoreError, Worker};
use crate::scenario::{Plan, Run, RunName};

/// How often the store is searched for changes that no journal tells of, such as a deleted folder.
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// How many runs' folders each sweep looks into.
const SWEPT_RUNS: usize = 32;

#[derive(Debug)]
pub struct Watch {
    store: Store,
    /// By their names, which several may share.
    followed: HashMap<RunName, Vec<Followed>>,
    /// By their ids.
    workers: BTreeMap<String, Worker>,
    requests: Requests,
    /// The runs that had a folder at the last sweep.
    started: HashSet<RunName>,
    /// Those whose folders are still to be looked into, before the sweeps go round again.
    unswept: Vec<RunName>,
    swept: Instant,
    unknown: RunState,
    scorer: Scorer,
}

#[derive(Debug)]
struct Followed {
    run: Arc<Run>,
    state: RunState,
}

impl Watch {
    /// Sees the workers, and no run yet.
    pub fn new(store: Store) -> Result<Self, StoreError> {
        let (followed, workers, requests, started, unswept, unknown) = Default::default();
        let mut watch = Self {
            store,
            followed,
            workers,
            requests,
            started,
            unswept,
            swept: Instant::now(),
            unknown,
            scorer: Scorer::default(),
        };
        watch.poll()?;
        Ok(watch)
    }

    pub fn of_plan(store: Store, plan: &Plan) -> Result<Self, StoreError> {
        let mut watch = Self::new(store)?;
        watch.follow(&plan.runs)?;
        Ok(watch)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Follows these runs too.
    pub fn follow(&mut self, runs: &[Arc<Run>]) -> Result<(), StoreError> {
        let started = self.store.started_runs()?;
        for run in runs {
            if self.find(run).is_some() {
                continue;
            }
            let folders = run.places.iter().map(|place| &place.name).filter(|name| started.contains(name));
            self.started.extend(folders.clone().cloned());
            let state = if folders.count() > 0 { self.read(run) } else { self.idle(run) };
            self.followed.entry(run.name.clone()).or_default().push(Followed { run: run.clone(), state });
        }
        Ok(())
    }

    fn find(&self, run: &Run) -> Option<&Followed> {
        self.followed.get(&run.name)?.iter().find(|followed| followed.run.result_key == run.result_key)
    }

    /// A run that is not followed is waiting.
    pub fn state(&self, run: &Run) -> &RunState {
        self.find(run).map_or(&self.unknown, |followed| &followed.state)
    }

    /// The folder that has, or will have, the run's model and results.
    pub fn folder(&self, run: &Run) -> RunFolder {
        self.state(run).location.clone().unwrap_or_else(|| self.store.todays_location(run)).folder()
    }

    /// The metrics of a run that is done. Show these, and not its outcome's, which may be scored otherwise.
    pub fn scored(&self, run: &Run) -> Option<Arc<Scored>> {
        self.score(run, Extent::All)
    }

    /// At least its metrics on the test pairs. For an old run of a large model, this is much quicker.
    pub fn tested(&self, run: &Run) -> Option<Arc<Scored>> {
        self.score(run, Extent::Test)
    }

    fn score(&self, run: &Run, extent: Extent) -> Option<Arc<Scored>> {
        let state = self.state(run);
        let outcome = state.outcome.as_deref().filter(|outcome| outcome.is_good())?;
        Some(self.scorer.score(state.location.as_ref()?, run, outcome, extent))
    }

    pub fn counts(&self, plan: &Plan) -> Counts {
        plan.runs.iter().map(|run| self.state(run).status).collect()
    }

    /// Whether a run has work left that nothing pauses, and that no worker has taken on.
    pub fn is_stranded(&self, run: &Run) -> bool {
        self.state(run).has_work_left() && !self.requests.has(Ask::Pause, &run.name.0) && !self.is_wanted(&run.name)
    }

    fn is_wanted(&self, name: &RunName) -> bool {
        self.workers().any(|worker| worker.wants.contains(name))
    }

    /// How many of a plan's runs are unfinished, or due to be trained again.
    pub fn work_left(&self, plan: &Plan) -> usize {
        plan.runs.iter().filter(|run| self.state(run).has_work_left()).count()
    }

    /// The living workers, oldest first.
    pub fn workers(&self) -> impl Iterator<Item = &Worker> {
        self.all_workers().filter(|worker| worker.ending.is_none())
    }

    /// With those that ended lately.
    pub fn all_workers(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values()
    }

    /// The living workers that were started for this scenario, or that want one of its runs.
    pub fn workers_of<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = &'a Worker> {
        let identity = self.store.identity(&plan.request.source);
        self.workers().filter(move |worker| {
            worker.info.scenario == identity || plan.runs.iter().any(|run| worker.wants.contains(&run.name))
        })
    }

    /// Catches up with the store, and gives the names of the followed runs whose state has changed.
    pub fn poll(&mut self) -> Result<Vec<RunName>, StoreError> {
        let requests = self.store.requests()?;
        let mut touched: HashSet<_> = requests.changes(&self.requests).map(|name| RunName(name.to_owned())).collect();
        self.requests = requests;

        if self.swept.elapsed() >= SWEEP_EVERY {
            self.sweep(&mut touched)?;
        }
        let changes = self.read_journals()?;
        touched.extend(changes.runs);
        if changes.has_new_wants {
            touched.extend(self.names_where(|followed| followed.state.is_due_again));
        }

        let mut changed = Vec::new();
        for name in touched {
            let Some(mut namesakes) = self.followed.remove(&name) else { continue };
            let mut has_changed = false;
            for followed in &mut namesakes {
                let state = self.read(&followed.run);
                has_changed |= state != followed.state;
                followed.state = state;
            }
            changed.extend(has_changed.then(|| name.clone()));
            self.followed.insert(name, namesakes);
        }
        Ok(changed)
    }

    fn names_where(&self, is_meant: impl Fn(&Followed) -> bool) -> Vec<RunName> {
        self.followed.iter().filter(|(_, runs)| runs.iter().any(&is_meant)).map(|(name, _)| name.clone()).collect()
    }

    fn read_journals(&mut self) -> Result<Changes, StoreError> {
        let ids: HashSet<String> = self.store.worker_ids()?.into_iter().collect();
        self.workers.retain(|id, worker| worker.ending.is_none() || ids.contains(id));
        for id in ids {
            if !self.workers.contains_key(&id) {
                self.workers.extend(Worker::open(&self.store, &id)?.map(|worker| (id, worker)));
            }
        }
        let mut changes = Changes::default();
        for worker in self.workers.values_mut().filter(|worker| worker.ending.is_none()) {
            worker.update(&mut changes)?;
        }
        Ok(changes)
    }

    fn sweep(&mut self, touched: &mut HashSet<RunName>) -> Result<(), StoreError> {
        self.swept = Instant::now();
        // A worker that fell silent on another machine may only have been suspended. If it is
        // forgotten, it is read anew.
        let mut revived = Vec::new();
        for (id, worker) in &self.workers {
            if worker.ending == Some(Ending::Killed) && worker.pulse()? != Pulse::Dead {
                revived.push(id.clone());
            }
        }
        self.workers.retain(|id, _| !revived.contains(id));

        let started = self.store.started_runs()?;
        let come_or_gone: HashSet<_> = started.symmetric_difference(&self.started).collect();
        if !come_or_gone.is_empty() {
            touched.extend(self.names_where(|it| it.run.places.iter().any(|place| come_or_gone.contains(&place.name))));
        }
        self.started = started;
        if self.unswept.is_empty() {
            self.unswept = self.names_where(|it| it.run.places.iter().any(|place| self.started.contains(&place.name)));
        }
        touched.extend(self.unswept.drain(self.unswept.len().saturating_sub(SWEPT_RUNS)..));
        Ok(())
    }

    /// The state of a run that has not begun.
    fn idle(&self, run: &Run) -> RunState {
        let status = if self.requests.has(Ask::Pause, &run.name.0) { Status::Paused } else { Status::Waiting };
        RunState { status, is_next: self.requests.has(Ask::Next, &run.name.0), ..RunState::default() }
    }

    fn read(&self, run: &Run) -> RunState {
        self.read_folders(run).unwrap_or_else(|error| {
            let mut state = RunState { damage: Some(error.to_string()), ..self.idle(run) };
            self.add_holder(&run.name, &mut state);
            state
        })
    }

    fn read_folders(&self, run: &Run) -> Result<RunState, StoreError> {
        let standing = self.store.locate_among(run, &self.started)?;
        let todays = self.store.todays_location(run);
        let contents = standing.home.contents()?;
        let is_restarted = self.requests.has(Ask::Restart, &run.name.0) && standing.heeds_restart(run);
        let (is_being_replaced, setback) = if standing.is_superseded {
            let error = todays.home.workplace()?.outcome()?.and_then(|outcome| outcome.error);
            (error.is_none(), error)
        } else {
            (contents.has_replacement, if contents.has_setback { standing.home.setback()? } else { None })
        };
        let is_due_again = contents.has_result && (is_restarted || is_being_replaced);
        let shows_result = contents.has_result && !(is_due_again && self.is_wanted(&run.name));
        if shows_result && let Some(outcome) = standing.outcome(run)? {
            let status = if outcome.is_good() { Status::Done } else { Status::Error };
            let (outcome, location) = (Some(Arc::new(outcome)), Some(standing));
            return Ok(RunState { status, location, outcome, is_due_again, setback, ..RunState::default() });
        }
        let mut state = RunState { is_due_again, is_trained: contents.has_result && !is_due_again, ..self.idle(run) };
        if !is_restarted {
            let location = if standing.is_superseded { todays } else { standing };
            self.add_holder(&run.name, &mut state);
            if state.live.is_none() {
                state.live = location.home.workplace()?.saved_progress();
            }
            state.location = Some(location);
        }
        Ok(state)
    }

    fn add_holder(&self, name: &RunName, state: &mut RunState) {
        if let Some(holder) = self.workers().find(|worker| worker.holds.contains(name)) {
            state.live = holder.live.get(name).cloned();
            if state.status == Status::Waiting {
                state.status = Status::Running;
            }
        }
    }
}
