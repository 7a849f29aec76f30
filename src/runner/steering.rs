//! Keeping a worker at an open lab's plan, through the store.

use std::collections::HashSet;
use std::process::Child;

use super::RunnerError;
use super::control::{ask_to_stop, complaint, spawn};
use crate::scenario::{Plan, RunName};
use crate::store::{Ask, Ending, Store, StoreError, Watch, Worker};

/// What a cluster's scheduler has of a plan. What was sent there is not to be trained on a login node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Elsewhere {
    Nothing,
    Queued,
    #[default]
    Unknown,
}

/// Keeps a worker at an open lab's plan. It never blocks for long.
#[derive(Debug)]
pub struct Steering {
    jobs: Option<usize>,
    /// Whether a worker may be started. Opening the lab, editing and steering a run set it. It is cleared when a
    /// worker is stopped, since someone wanted that, and when one dies, since the next would die too.
    may_start: bool,
    /// The workers that were at the plan when last seen.
    known: Vec<String>,
    /// Workers that the lab itself sent away; their ending stops nothing.
    dismissed: Vec<String>,
    child: Option<Child>,
    has_plan: bool,
}

impl Steering {
    pub fn new(jobs: Option<usize>) -> Self {
        Self { jobs, may_start: false, known: Vec::new(), dismissed: Vec::new(), child: None, has_plan: false }
    }

    fn followers<'a>(plan: &'a Plan, watch: &'a Watch) -> impl Iterator<Item = &'a Worker> {
        let identity = watch.store().identity(&plan.request.source);
        watch.workers().filter(move |worker| worker.info.follows(&identity, &plan.request))
    }

    /// To be called with the first plan and with every later one.
    pub fn adopt(&mut self, plan: &Plan, watch: &Watch) -> Result<(), StoreError> {
        self.may_start = true;
        let wanted: HashSet<_> = plan.runs.iter().map(|run| run.name.clone()).collect();
        // A new search or extraction is new work under the same names, so after an edit every worker looks again.
        let is_edit = std::mem::replace(&mut self.has_plan, true);
        let mut stale = Self::followers(plan, watch).filter(|worker| is_edit || worker.wants != wanted);
        stale.try_for_each(|worker| watch.store().ask(Ask::Replan, [worker.info.id.as_str()]))
    }

    /// Pauses runs, or has them go next, which lifts a pause.
    pub fn ask(&mut self, store: &Store, ask: Ask, runs: &[RunName]) -> Result<(), StoreError> {
        store.ask(ask, runs.iter().map(|name| name.0.as_str()))?;
        if ask == Ask::Pause { Ok(()) } else { self.resume(store, runs) }
    }

    /// Lifts the pauses on these runs, and lets training go on if it was stopped.
    pub fn resume(&mut self, store: &Store, runs: &[RunName]) -> Result<(), StoreError> {
        self.may_start = true;
        runs.iter().try_for_each(|name| store.withdraw(Ask::Pause, &name.0))
    }

    /// Asks the plan's workers to save and exit, and starts no other. [`Self::is_working`] tells
    /// when they have; call this again meanwhile, for a worker that was still starting.
    pub fn stop(&mut self, plan: &Plan, watch: &Watch) -> Result<(), RunnerError> {
        self.may_start = false;
        let workers: Vec<_> = watch.workers_of(plan).map(|worker| worker.info.clone()).collect();
        ask_to_stop(watch.store(), &workers)?;
        Ok(())
    }

    /// Stops the workers that follow this plan, so that one for its new file can take over.
    pub fn dismiss(&mut self, plan: &Plan, watch: &Watch) -> Result<(), StoreError> {
        self.dismissed = Self::followers(plan, watch).map(|worker| worker.info.id.clone()).collect();
        watch.store().ask(Ask::Stop, self.dismissed.iter().map(String::as_str))
    }

    /// Whether a worker is at the plan, or on its way.
    pub fn is_working(&self, plan: &Plan, watch: &Watch) -> bool {
        self.child.is_some() || watch.workers_of(plan).next().is_some()
    }

    /// To be called after every poll. Starts a worker if runs wait that none wants. An error says
    /// why training has stopped; it is given once.
    pub fn tend(&mut self, plan: &Plan, watch: &Watch, elsewhere: Elsewhere) -> Result<(), RunnerError> {
        self.notice_endings(plan, watch)?;
        self.may_start &= elsewhere != Elsewhere::Queued;
        if let Some(child) = &mut self.child {
            // Even after a good end, the watch must first catch up with what the worker did.
            let Some(status) = child.try_wait()? else { return Ok(()) };
            let ended = if status.success() { Ok(()) } else { Err(complaint(child, status)) };
            self.child = None;
            self.may_start &= ended.is_ok();
            return ended;
        }
        if self.may_start
            && elsewhere == Elsewhere::Nothing
            && Self::followers(plan, watch).next().is_none()
            && plan.runs.iter().any(|run| watch.is_stranded(run))
        {
            let child = spawn(&plan.request, watch.store(), self.jobs, None);
            self.may_start = child.is_ok();
            self.child = Some(child?);
        }
        Ok(())
    }

    fn notice_endings(&mut self, plan: &Plan, watch: &Watch) -> Result<(), RunnerError> {
        let known = std::mem::replace(&mut self.known, watch.workers_of(plan).map(|w| w.info.id.clone()).collect());
        let is_ours = |worker: &&Worker| known.contains(&worker.info.id) && !self.dismissed.contains(&worker.info.id);
        for worker in watch.all_workers().filter(is_ours) {
            let reason = match &worker.ending {
                None | Some(Ending::Finished) => continue,
                Some(Ending::Stopped) => None,
                Some(Ending::Failed(reason)) => Some(reason.clone()),
                Some(Ending::Killed) => {
                    Some(format!("the worker {} was killed; its runs go on from their checkpoints", worker.info))
                }
            };
            self.may_start = false;
            reason.map_or(Ok(()), |reason| Err(RunnerError::Worker(reason)))?;
        }
        Ok(())
    }
}
