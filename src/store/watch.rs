//! The state of a set of runs, kept up to date by following the workers' journals. Every command
//! that reads a store does it through this, once or for as long as it is open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pulse::Pulse;
use super::rescore::{Extent, Scored, Scorer};
use super::worker::Changes;
use super::{Ask, Counts, Ending, Requests, RunState, Status, Store, StoreError, Worker};
use crate::scenario::{Plan, Run, RunName};

/// How often the store is searched for changes that no journal tells of, such as a deleted folder.
const SWEEP_EVERY: Duration = Duration::from_secs(1);
/// How many runs' folders each sweep looks into.
const SWEPT_RUNS: usize = 32;

#[derive(Debug)]
pub struct Watch {
    store: Store,
    states: HashMap<RunName, RunState>,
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

impl Watch {
    /// Sees the workers, and no run yet.
    pub fn new(store: Store) -> Result<Self, StoreError> {
        let (states, workers, requests, started, unswept, unknown) = Default::default();
        let mut watch = Self {
            store,
            states,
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
        watch.follow(plan.runs.iter().map(|run| &run.name))?;
        Ok(watch)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Follows these runs too.
    pub fn follow<'a>(&mut self, names: impl IntoIterator<Item = &'a RunName>) -> Result<(), StoreError> {
        let started = self.store.started_runs()?;
        for name in names {
            if self.states.contains_key(name) {
                continue;
            }
            let state = if started.contains(name) {
                self.started.insert(name.clone());
                self.read(name)
            } else {
                self.idle(name)
            };
            self.states.insert(name.clone(), state);
        }
        Ok(())
    }

    /// A run that is not followed is waiting.
    pub fn state(&self, name: &RunName) -> &RunState {
        self.states.get(name).unwrap_or(&self.unknown)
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
        let outcome = self.state(&run.name).outcome.as_deref().filter(|outcome| outcome.error.is_none())?;
        Some(self.scorer.score(&self.store.run(&run.name), run, outcome, extent))
    }

    pub fn counts(&self, plan: &Plan) -> Counts {
        plan.runs.iter().map(|run| self.state(&run.name).status).collect()
    }

    /// Whether a run has work left that nothing pauses, and that no worker has taken on.
    pub fn is_stranded(&self, name: &RunName) -> bool {
        self.state(name).has_work_left() && !self.requests.has(Ask::Pause, &name.0) && !self.is_wanted(name)
    }

    fn is_wanted(&self, name: &RunName) -> bool {
        self.workers().any(|worker| worker.wants.contains(name))
    }

    /// How many of a plan's runs are unfinished, or due to be trained again.
    pub fn work_left(&self, plan: &Plan) -> usize {
        plan.runs.iter().filter(|run| self.state(&run.name).has_work_left()).count()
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

    /// Catches up with the store, and gives the followed runs whose state has changed.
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
            touched.extend(self.states.iter().filter(|(_, state)| state.is_due_again).map(|(name, _)| name.clone()));
        }

        let mut changed = Vec::new();
        for name in touched {
            if let Some(state) = self.states.contains_key(&name).then(|| self.read(&name))
                && self.states.insert(name.clone(), state.clone()) != Some(state)
            {
                changed.push(name);
            }
        }
        Ok(changed)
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
        touched.extend(started.symmetric_difference(&self.started).cloned());
        self.started = started;
        if self.unswept.is_empty() {
            self.unswept.extend(self.states.keys().filter(|name| self.started.contains(name)).cloned());
        }
        touched.extend(self.unswept.drain(self.unswept.len().saturating_sub(SWEPT_RUNS)..));
        Ok(())
    }

    /// A run that nothing is known of but the requests made of it.
    fn idle(&self, name: &RunName) -> RunState {
        let status = if self.requests.has(Ask::Pause, &name.0) { Status::Paused } else { Status::Waiting };
        RunState { status, is_next: self.requests.has(Ask::Next, &name.0), ..RunState::default() }
    }

    fn read(&self, name: &RunName) -> RunState {
        self.read_folder(name).unwrap_or_else(|error| {
            let mut state = RunState { damage: Some(error.to_string()), ..self.idle(name) };
            self.add_holder(name, &mut state);
            state
        })
    }

    fn read_folder(&self, name: &RunName) -> Result<RunState, StoreError> {
        let folder = self.store.run(name);
        let contents = folder.contents()?;
        let is_restarted = self.requests.has(Ask::Restart, &name.0);
        let is_due_again = contents.has_result && (is_restarted || contents.has_replacement);
        let shows_result = contents.has_result && !(is_due_again && self.is_wanted(name));
        if shows_result && let Some(outcome) = folder.outcome()? {
            let status = if outcome.error.is_some() { Status::Error } else { Status::Done };
            let setback = if contents.has_setback { folder.setback()? } else { None };
            let outcome = Some(Arc::new(outcome));
            return Ok(RunState { status, outcome, is_due_again, setback, ..RunState::default() });
        }
        let mut state = RunState { is_due_again, ..self.idle(name) };
        if !is_restarted {
            self.add_holder(name, &mut state);
            if state.live.is_none() {
                state.live = folder.workplace()?.saved_progress();
            }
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
