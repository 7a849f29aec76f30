//! What a worker knows, from its start to its end.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use tokio::task::JoinSet;

use super::turns::{Slot, Turn};
use crate::cores::Cores;
use crate::runner::job::Shared;
use crate::runner::queue::{Queue, Ticket};
use crate::runner::{Budget, Exit, Notice, Options, RunnerError};
use crate::scenario::{Plan, Run, RunName};
use crate::store::{Ask, Ending, Journal, Requests, Store, StoreError, Watch, WorkerInfo};

/// The runs that need training. A damaged one is reported and has a restart asked of it.
pub fn unfinished(
    store: &Store,
    runs: &[Arc<Run>],
    is_thorough: bool,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<Vec<Arc<Run>>, StoreError> {
    let requests = store.requests()?;
    let started = store.started_runs()?;
    let mut waiting = Vec::new();
    for run in runs {
        let is_restarted = requests.has(Ask::Restart, &run.name.0) && store.is_restarted(run)?;
        if run.places.iter().any(|place| started.contains(&place.name)) && !is_restarted {
            match is_finished(store, run, is_thorough) {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error @ StoreError::Damaged { .. }) => {
                    notify(Notice::Damaged { run, error: &error });
                    store.ask_restart(&[run])?;
                }
                Err(error) => return Err(error),
            }
        }
        waiting.push(run.clone());
    }
    Ok(waiting)
}

pub fn any_needs_training(store: &Store, runs: &[Arc<Run>]) -> Result<bool, StoreError> {
    for run in runs {
        let contents = store.workplace_of(run)?.home.contents()?;
        if !contents.has_result || contents.has_replacement || store.is_restarted(run)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// With `is_thorough`, every file of the result is read and checked.
fn is_finished(store: &Store, run: &Run, is_thorough: bool) -> Result<bool, StoreError> {
    let location = store.workplace_of(run)?;
    if location.home.contents()?.has_replacement {
        return Ok(false);
    }
    Ok(if is_thorough { location.verified_outcome(run)? } else { location.outcome(run)? }.is_some())
}

pub struct Worker<'a> {
    pub store: &'a Store,
    pub options: &'a Options,
    pub notify: &'a mut dyn FnMut(Notice<'_>),
    pub info: WorkerInfo,
    pub journal: Journal,
    pub shared: Arc<Shared>,
    /// Its share of the plan, finished runs included, by the name of their training.
    pub runs: HashMap<RunName, Vec<Arc<Run>>>,
    /// Each name that has a run in the queue, in a slot or aside, with the runs of that name that wait behind it.
    pub pending: HashMap<RunName, VecDeque<Arc<Run>>>,
    pub requests: Requests,
    /// When the requests are next looked at, and when the runs that others hold are next tried.
    pub heed_at: Instant,
    pub retry_at: Instant,
    pub budget: Budget,
    /// The runs that cannot fit in it, and why.
    pub refused: BTreeMap<RunName, String>,
    pub queue: Queue,
    pub slots: Vec<Slot>,
    /// Runs that are paused, or held by another worker.
    pub aside: Vec<(Arc<Run>, Ticket)>,
    pub turns: JoinSet<Turn>,
    pub exit: Option<Result<Exit, StoreError>>,
}

pub fn names(runs: &[Arc<Run>]) -> Vec<RunName> {
    runs.iter().map(|run| run.name.clone()).collect()
}

pub fn by_name(runs: &[Arc<Run>]) -> HashMap<RunName, Vec<Arc<Run>>> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    runs.iter().for_each(|run| by_name.entry(run.name.clone()).or_default().push(run.clone()));
    by_name
}

impl<'a> Worker<'a> {
    pub fn new(
        plan: &Plan,
        store: &'a Store,
        options: &'a Options,
        runs: &[Arc<Run>],
        notify: &'a mut dyn FnMut(Notice<'_>),
    ) -> Result<Self, StoreError> {
        store.prepare()?;
        // There may have been no store yet when the plan was loaded.
        store.enrol(plan, &[]);
        let shard = options.shard.map(|shard| (shard.index, shard.count));
        let info = WorkerInfo {
            set: plan.request.set.clone(),
            only: plan.request.only.clone(),
            shard,
            ..WorkerInfo::new(store.identity(&plan.request.source), options.role, options.jobs())
        };
        Ok(Self {
            journal: Journal::create(store, &info, names(runs))?,
            shared: Arc::new(Shared {
                datasets: Default::default(),
                request: plan.request.clone(),
                stopping: Default::default(),
                cores: Cores::new(options.jobs()),
            }),
            runs: by_name(runs),
            pending: HashMap::new(),
            requests: store.requests()?,
            heed_at: Instant::now(),
            retry_at: Instant::now(),
            budget: Budget::of_this_process(),
            refused: BTreeMap::new(),
            queue: Queue::default(),
            slots: Vec::new(),
            aside: Vec::new(),
            turns: JoinSet::new(),
            exit: None,
            store,
            options,
            notify,
            info,
        })
    }

    /// Two labs may each start a worker for one edit, and one machine needs only one. If there is such a twin that
    /// `is_better`, this leaves the work to it and gives true. The twin is asked to read the scenario again, since a
    /// new search or extraction has no new name.
    pub fn hand_over(&self, is_better: impl Fn(&crate::store::Worker) -> bool) -> Result<bool, StoreError> {
        let follows = |info: &WorkerInfo| info.follows(&self.info.scenario, &self.shared.request);
        let is_twin = |other: &crate::store::Worker| {
            let wants_all = self.runs.keys().all(|name| other.wants.contains(name));
            let is_stopping = self.requests.has(Ask::Stop, &other.info.id);
            follows(&other.info)
                && other.info.host == self.info.host
                && other.info.id != self.info.id
                && wants_all
                && !is_stopping
        };
        if !follows(&self.info) {
            return Ok(false);
        }
        let watch = Watch::new(self.store.clone())?;
        let Some(twin) = watch.workers().find(|other| is_twin(other) && is_better(other)) else { return Ok(false) };
        self.store.ask(Ask::Replan, [twin.info.id.as_str()])?;
        Ok(true)
    }

    /// The first trouble with the store ends the worker, once it has saved what it can.
    pub fn note(&mut self, result: Result<(), StoreError>) {
        if let Err(error) = result
            && !matches!(self.exit, Some(Err(_)))
        {
            self.exit = Some(Err(error));
        }
    }

    pub fn end(self) -> Result<Exit, RunnerError> {
        let exit = match (self.exit, self.refused.values().next()) {
            (Some(exit), _) => exit.map_err(RunnerError::from),
            (None, Some(first)) => Err(RunnerError::TooLarge { first: first.clone(), count: self.refused.len() }),
            (None, None) => Ok(Exit::Finished),
        };
        let ended = self.journal.end(match &exit {
            Ok(Exit::Finished) => Ending::Finished,
            Ok(_) => Ending::Stopped,
            Err(error) => Ending::Failed(error.to_string()),
        });
        let withdrawn = self.store.withdraw(Ask::Stop, &self.info.id);
        let exit = exit?;
        ended.and(withdrawn)?;
        Ok(exit)
    }

    /// Runs that have one training share a folder, so they are taken one after another.
    pub fn enqueue(&mut self, runs: Vec<Arc<Run>>) {
        for run in runs {
            if let Some(refusal) = self.budget.refusal(&run) {
                self.refused.insert(run.name.clone(), refusal);
            } else if let Some(behind) = self.pending.get_mut(&run.name) {
                behind.push_back(run);
            } else {
                self.pending.insert(run.name.clone(), VecDeque::new());
                self.queue.push(run);
            }
        }
    }

    /// Lets go of a run's name, and queues the runs that waited behind it.
    pub fn release(&mut self, run: &Run) {
        let behind = self.pending.remove(&run.name).unwrap_or_default();
        self.enqueue(behind.into_iter().filter(|other| other.result_key != run.result_key).collect());
    }

    pub fn is_wanted(&self, run: &Run) -> bool {
        self.runs.get(&run.name).is_some_and(|runs| runs.iter().any(|wanted| wanted.result_key == run.result_key))
    }

    pub fn is_asked(&self, ask: Ask, run: &Run) -> bool {
        self.requests.has(ask, &run.name.0)
    }

    pub fn elsewhere(&self) -> usize {
        self.aside.iter().filter(|(run, _)| !self.is_asked(Ask::Pause, run)).count()
    }

    pub fn publish(&mut self) -> Result<(), StoreError> {
        let active: Vec<_> = self.slots.iter().map(Slot::shown).collect();
        let elsewhere = self.elsewhere();
        (self.notify)(Notice::Progress { active: &active, elsewhere });
        self.journal.publish(active.into_iter().map(|(run, live)| (run.name.clone(), live)).collect())
    }
}
