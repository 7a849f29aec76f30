//! The state of a set of runs, kept up to date by following the workers' journals. Every command
//! that reads a store does it through this, once or for as long as it is open.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::rescore::{Scored, Scorer};
use super::{Ask, Live, Outcome, Requests, Store, StoreError, Worker};
use crate::scenario::{Plan, Run, RunName};
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Not started, or stopped part way.
    #[default]
    Waiting,
    Running,
    Paused,
    Done,
    Error,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Done => "done",
            Self::Error => "error",
        }
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Error)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunState {
    pub status: Status,
    /// There exactly when the run is finished.
    pub outcome: Option<Arc<Outcome>>,
    /// For an unfinished run that has started.
    pub live: Option<Live>,
    /// It is asked to go before the others.
    pub is_next: bool,
    /// Why its result cannot be read, naming the file. Such a run waits to be trained again.
    pub damage: Option<String>,
}

/// How many runs have each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts([usize; 5]);

impl Counts {
    pub fn of(self, status: Status) -> usize {
        self.0[status as usize]
    }

    pub fn total(self) -> usize {
        self.0.iter().sum()
    }

    pub fn unfinished(self) -> usize {
        self.total() - self.of(Status::Done) - self.of(Status::Error)
    }
}

impl FromIterator<Status> for Counts {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut counts = Self::default();
        statuses.into_iter().for_each(|status| counts.0[status as usize] += 1);
        counts
    }
}

/// "9 runs: 4 running, 3 done, 2 waiting".
impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = [Status::Running, Status::Done, Status::Error, Status::Paused, Status::Waiting];
        let parts = order.into_iter().filter(|&status| self.of(status) > 0).map(|status| match status {
            Status::Error => text::counted(self.of(status), "error"),
            _ => format!("{} {}", text::thousands(self.of(status)), status.name()),
        });
        write!(f, "{}: {}", text::counted(self.total(), "run"), parts.collect::<Vec<_>>().join(", "))
    }
}

#[derive(Debug)]
pub struct Watch {
    store: Store,
    states: HashMap<RunName, RunState>,
    workers: BTreeMap<PathBuf, Worker>,
    requests: Requests,
    unknown: RunState,
    scorer: Scorer,
}

impl Watch {
    /// Sees the workers, and no run yet.
    pub fn new(store: Store) -> Result<Self, StoreError> {
        let (states, workers, requests, unknown) = Default::default();
        let mut watch = Self { store, states, workers, requests, unknown, scorer: Scorer::default() };
        watch.poll()?;
        Ok(watch)
    }

    pub fn of_plan(store: Store, plan: &Plan) -> Result<Self, StoreError> {
        let mut watch = Self::new(store)?;
        watch.follow(plan.runs.iter().map(|run| &run.name));
        Ok(watch)
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Follows these runs too.
    pub fn follow<'a>(&mut self, names: impl IntoIterator<Item = &'a RunName>) {
        for name in names {
            if !self.states.contains_key(name) {
                self.states.insert(name.clone(), self.read(name));
            }
        }
    }

    /// A run that is not followed is waiting.
    pub fn state(&self, name: &RunName) -> &RunState {
        self.states.get(name).unwrap_or(&self.unknown)
    }

    /// The metrics of a run that is done. Show these, and not its outcome's, which may be scored otherwise.
    pub fn scored(&self, run: &Run) -> Option<Arc<Scored>> {
        let outcome = self.state(&run.name).outcome.as_deref().filter(|outcome| outcome.error.is_none())?;
        Some(self.scorer.score(&self.store.run(&run.name), run, outcome))
    }

    pub fn counts(&self, plan: &Plan) -> Counts {
        plan.runs.iter().map(|run| self.state(&run.name).status).collect()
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

        let journals = self.store.journals()?;
        self.workers.retain(|path, worker| worker.ending.is_none() || journals.binary_search(path).is_ok());
        for path in journals {
            if !self.workers.contains_key(&path) {
                self.workers.extend(Worker::open(path.clone()).map(|worker| (path, worker)));
            }
        }
        for worker in self.workers.values_mut().filter(|worker| worker.ending.is_none()) {
            touched.extend(worker.update());
            touched.extend(worker.holds.iter().cloned());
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

    fn read(&self, name: &RunName) -> RunState {
        let asked = |ask| self.requests.has(ask, &name.0);
        let idle = if asked(Ask::Pause) { Status::Paused } else { Status::Waiting };
        let state = RunState { status: idle, is_next: asked(Ask::Next), ..RunState::default() };
        if asked(Ask::Restart) {
            return state;
        }
        let folder = self.store.run(name);
        let damage = match folder.outcome() {
            Ok(Some(outcome)) => {
                let status = if outcome.error.is_some() { Status::Error } else { Status::Done };
                return RunState { status, outcome: Some(Arc::new(outcome)), ..RunState::default() };
            }
            Ok(None) => None,
            Err(error) => Some(error.to_string()),
        };
        let holder = self.workers().find(|worker| worker.holds.contains(name));
        let live = holder.and_then(|worker| worker.live.get(name).cloned()).or_else(|| folder.saved_progress());
        let status = if holder.is_some() && idle == Status::Waiting { Status::Running } else { idle };
        RunState { status, live, damage, ..state }
    }
}
