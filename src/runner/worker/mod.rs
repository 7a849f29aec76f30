//! A worker's event loop: it claims runs, gives them turns on its threads, and heeds requests.

mod requests;
mod turns;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::signal::unix::{SignalKind, signal};
use tokio::task::JoinSet;
use tokio::time::MissedTickBehavior;
use turns::{Slot, Turn};

use super::queue::{Queue, Ticket};
use super::training::Shared;
use super::{Exit, Notice, Options, RunnerError, share};
use crate::kernel::Simd;
use crate::scenario::{Plan, Request, Run, RunName};
use crate::store::{Ask, Ending, Journal, Requests, Role, Store, StoreError, Watch, WorkerInfo};

/// How often requests are looked for, and after how many looks progress is published.
const TICK: Duration = Duration::from_millis(100);
const TICKS_PER_PUBLISH: u32 = 2;

/// Trains the plan's unfinished runs, and returns when all are finished, here or elsewhere.
pub fn train(
    plan: &Plan,
    store: &Store,
    options: &Options,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<Exit, RunnerError> {
    Simd::chosen()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let signals = signals(options.handles_signals)?;
        let runs = share(plan, options.shard);
        let waiting = unfinished(store, &runs, options.role == Role::Foreground, notify)?;
        if waiting.is_empty() {
            return Ok(Exit::Finished);
        }
        notify(Notice::Begun { waiting: waiting.len(), finished: runs.len() - waiting.len(), jobs: options.jobs() });
        let mut worker = Worker::new(plan, store, options, &runs, notify)?;
        if !worker.has_elder_twin()? {
            worker.enqueue(waiting);
        }
        worker.work(signals).await;
        worker.end()
    })
}

/// The signals that mean "save and stop", as they come.
fn signals(are_handled: bool) -> std::io::Result<JoinSet<i32>> {
    let mut caught = JoinSet::new();
    if are_handled {
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let mut stream = signal(kind)?;
            caught.spawn(async move {
                stream.recv().await;
                kind.as_raw_value()
            });
        }
        // Caught and ignored: training outlives a hang-up, and a file-size limit is a full disk.
        let _ = (signal(SignalKind::hangup())?, signal(SignalKind::from_raw(signal_hook::consts::SIGXFSZ))?);
    }
    Ok(caught)
}

/// The runs that need training. A damaged one is reported and has a restart asked of it.
fn unfinished(
    store: &Store,
    runs: &[Arc<Run>],
    is_thorough: bool,
    notify: &mut dyn FnMut(Notice<'_>),
) -> Result<Vec<Arc<Run>>, StoreError> {
    let requests = store.requests()?;
    let mut waiting = Vec::new();
    for run in runs {
        let folder = store.run(&run.name);
        match if is_thorough { folder.verified_outcome() } else { folder.outcome() } {
            Ok(Some(_)) if !requests.has(Ask::Restart, &run.name.0) => continue,
            Ok(_) => {}
            Err(error @ StoreError::Damaged { .. }) => {
                notify(Notice::Damaged { run, error: &error });
                store.ask(Ask::Restart, [run.name.0.as_str()])?;
            }
            Err(error) => return Err(error),
        }
        waiting.push(run.clone());
    }
    Ok(waiting)
}

struct Worker<'a> {
    store: &'a Store,
    options: &'a Options,
    notify: &'a mut dyn FnMut(Notice<'_>),
    request: Request,
    info: WorkerInfo,
    journal: Journal,
    shared: Arc<Shared>,
    /// Its share of the plan, finished runs included.
    runs: HashMap<RunName, Arc<Run>>,
    /// Those of them that are in the queue, in a slot or aside.
    pending: HashSet<RunName>,
    requests: Requests,
    queue: Queue,
    slots: Vec<Slot>,
    /// Runs that are paused, or held by another worker.
    aside: Vec<(Arc<Run>, Ticket)>,
    turns: JoinSet<Turn>,
    exit: Option<Result<Exit, StoreError>>,
}

fn names(runs: &[Arc<Run>]) -> Vec<RunName> {
    runs.iter().map(|run| run.name.clone()).collect()
}

fn by_name(runs: &[Arc<Run>]) -> HashMap<RunName, Arc<Run>> {
    runs.iter().map(|run| (run.name.clone(), run.clone())).collect()
}

impl<'a> Worker<'a> {
    fn new(
        plan: &Plan,
        store: &'a Store,
        options: &'a Options,
        runs: &[Arc<Run>],
        notify: &'a mut dyn FnMut(Notice<'_>),
    ) -> Result<Self, StoreError> {
        store.prepare()?;
        let shard = options.shard.map(|shard| (shard.index, shard.count));
        let info = WorkerInfo::new(store, &plan.request, options.role, options.jobs(), shard);
        Ok(Self {
            journal: Journal::create(store, &info, names(runs))?,
            shared: Arc::new(Shared { datasets: Default::default(), scenario: plan.request.source.label() }),
            request: plan.request.clone(),
            runs: by_name(runs),
            pending: HashSet::new(),
            requests: store.requests()?,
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

    /// Two labs may each start a worker for one edit; on one machine, the younger is not needed.
    fn has_elder_twin(&self) -> Result<bool, StoreError> {
        let follows = |info: &WorkerInfo| info.follows(&self.info.scenario, &self.request);
        let is_twin = |other: &crate::store::Worker| {
            let wants_all = self.runs.keys().all(|name| other.wants.contains(name));
            let is_stopping = self.requests.has(Ask::Stop, &other.info.id);
            follows(&other.info)
                && other.info.host == self.info.host
                && other.info.id < self.info.id
                && wants_all
                && !is_stopping
        };
        Ok(follows(&self.info) && Watch::new(self.store.clone())?.workers().any(is_twin))
    }

    async fn work(&mut self, mut signals: JoinSet<i32>) {
        let mut ticker = tokio::time::interval(TICK);
        ticker.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut ticks = 0u32;
        loop {
            let admitted = self.admit();
            self.note(admitted);
            self.dispatch();
            if self.slots.is_empty() && (self.exit.is_some() || self.queue.len() + self.elsewhere() == 0) {
                return;
            }
            let result = tokio::select! {
                Some(Ok(number)) = signals.join_next() => {
                    self.exit.get_or_insert(Ok(Exit::Signalled(number)));
                    Ok(())
                }
                _ = ticker.tick() => {
                    ticks = ticks.wrapping_add(1);
                    let published = if ticks.is_multiple_of(TICKS_PER_PUBLISH) { self.publish() } else { Ok(()) };
                    published.and(self.heed())
                }
                Some(turn) = self.turns.join_next() => {
                    // A run's own panic never gets here, so this is the worker's.
                    self.take_back(turn.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())))
                }
            };
            self.note(result);
        }
    }

    /// The first trouble with the store ends the worker, once it has saved what it can.
    fn note(&mut self, result: Result<(), StoreError>) {
        if let Err(error) = result
            && !matches!(self.exit, Some(Err(_)))
        {
            self.exit = Some(Err(error));
        }
    }

    fn end(self) -> Result<Exit, RunnerError> {
        let exit = self.exit.unwrap_or(Ok(Exit::Finished));
        let ended = self.journal.end(match &exit {
            Ok(Exit::Finished) => Ending::Finished,
            Ok(_) => Ending::Stopped,
            Err(error) => Ending::Failed(error.to_string()),
        });
        let withdrawn = self.store.withdraw(Ask::Stop, &self.info.id);
        Ok(exit.and_then(|exit| ended.and(withdrawn).map(|()| exit))?)
    }

    fn enqueue(&mut self, runs: Vec<Arc<Run>>) {
        for run in runs {
            if self.pending.insert(run.name.clone()) {
                self.queue.push(run);
            }
        }
    }

    fn is_asked(&self, ask: Ask, run: &Run) -> bool {
        self.requests.has(ask, &run.name.0)
    }

    fn elsewhere(&self) -> usize {
        self.aside.iter().filter(|(run, _)| !self.is_asked(Ask::Pause, run)).count()
    }

    fn publish(&mut self) -> Result<(), StoreError> {
        let active: Vec<_> = self.slots.iter().map(Slot::shown).collect();
        let elsewhere = self.elsewhere();
        (self.notify)(Notice::Progress { active: &active, elsewhere });
        self.journal.publish(active.into_iter().map(|(run, live)| (run.name.clone(), live)).collect())
    }
}
