//! Which runs a worker has in hand, and whose turn it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::state::Worker;
use crate::runner::Notice;
use crate::runner::job::{Job, Slice};
use crate::runner::queue::Ticket;
use crate::scenario::{Run, RunName};
use crate::store::{Ask, Entry, Live, Outcome, StoreError};

/// Every model gets a run in hand, up to this many. With many threads, more runs may be in hand.
const MAX_LANES_IN_HAND: usize = 64;
/// The seconds of work that a run gets before it can be made to give way.
const STINT: f64 = 2.0;
/// The most seconds that one turn adds to a slot's clock. Otherwise a run whose process was suspended for an
/// hour would then get no turn for an hour.
const LONGEST_TURN: f64 = 1.0;
/// Passing over runs that others have must not keep the worker from its signals.
const LONGEST_ADMISSION: Duration = Duration::from_millis(100);

/// A claimed run.
pub struct Slot {
    pub run: Arc<Run>,
    pub ticket: Ticket,
    /// `None` while it is on a thread.
    pub job: Option<Box<Job>>,
    pub live: Live,
    /// The seconds of turns since it was claimed.
    pub worked: f64,
    /// The slot that is furthest behind by this clock has the next turn.
    pub clock: f64,
    pub is_next: bool,
    /// Its next turn saves it and gives it up.
    pub is_leaving: bool,
}

/// Of the slots that are ready, the least of these has the next turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    /// A run that is leaving goes first, to free its slot.
    is_staying: bool,
    /// Then the one that is furthest behind, by its clock in microseconds.
    clock: u64,
    /// Then one that has not had a turn yet.
    has_worked: bool,
}

impl Slot {
    fn priority(&self) -> Priority {
        Priority { is_staying: !self.is_leaving, clock: (self.clock * 1e6) as u64, has_worked: self.worked > 0.0 }
    }

    pub fn shown(&self) -> (Arc<Run>, Live) {
        (self.run.clone(), self.live.clone())
    }
}

/// What comes back from a thread.
pub struct Turn {
    pub name: RunName,
    pub job: Box<Job>,
    pub result: Result<Slice, StoreError>,
    pub seconds: f64,
}

impl Worker<'_> {
    /// Claims runs until every model has one in hand and every thread has a choice of two, as far as memory allows.
    pub(super) fn admit(&mut self) -> Result<(), StoreError> {
        if !self.admit_next()? {
            return Ok(());
        }
        let start = Instant::now();
        while self.exit.is_none() && start.elapsed() < LONGEST_ADMISSION {
            let in_hand = |lane| self.slots.iter().filter(|slot| slot.ticket.lane == lane).count();
            let Some(lane) = self.queue.neediest(in_hand, |run| self.has_room_for(run)) else { break };
            let is_unseen = in_hand(lane) == 0 && self.slots.len() < MAX_LANES_IN_HAND;
            if !is_unseen && self.slots.len() >= 2 * self.info.jobs {
                break;
            }
            if let Some((run, ticket)) = self.queue.pop(lane) {
                self.claim(run, ticket)?;
            }
        }
        Ok(())
    }

    fn has_room_for(&self, run: &Run) -> bool {
        self.budget.admits(run, self.slots.iter().map(|slot| &*slot.run))
    }

    /// Runs that were asked to go next do not wait for a slot to come free. False while others are
    /// making room for one.
    fn admit_next(&mut self) -> Result<bool, StoreError> {
        while self.exit.is_none()
            && self.requests.names(Ask::Next).next().is_some()
            && self.slots.iter().filter(|slot| slot.is_next).count() < self.info.jobs
            && let Some((run, ticket)) = self.queue.take(|run| self.requests.has(Ask::Next, &run.name.0))
        {
            if !self.is_asked(Ask::Pause, &run) && !self.has_room_for(&run) {
                self.queue.untake(run, ticket);
                self.slots.iter_mut().for_each(|slot| slot.is_leaving |= !slot.is_next);
                return Ok(false);
            }
            self.claim(run, ticket)?;
        }
        Ok(true)
    }

    fn claim(&mut self, run: Arc<Run>, ticket: Ticket) -> Result<(), StoreError> {
        let location = self.store.workplace_of(&run)?;
        let claim = if self.is_asked(Ask::Pause, &run) { None } else { location.home.claim(&self.journal)? };
        let Some(mut claim) = claim else {
            self.aside.push((run, ticket));
            return Ok(());
        };
        // Checks again now that we hold the run: another worker may have restarted it.
        let is_todays = location.place.name == run.name;
        let is_restarted = is_todays && self.store.is_asked(Ask::Restart, &run.name.0)?;
        if is_todays && self.store.locate(&run)?.place != location.place {
            // An earlier version was asked to train it again, and never began.
            self.store.supersede(&run)?;
        }
        match claim.folder().outcome() {
            _ if is_restarted => claim.restart()?,
            Ok(None) => {}
            Ok(Some(outcome)) => {
                claim.settle(&outcome)?;
                if let Ok(Some(outcome)) = location.outcome(&run) {
                    return self.ended(&run, &outcome);
                }
            }
            // The job finds the damage again, and deals with it.
            Err(StoreError::Damaged { .. }) => {}
            Err(error) => return Err(error),
        }
        self.journal.write(&Entry::Claimed(run.name.clone()))?;
        if is_restarted {
            self.store.withdraw(Ask::Restart, &run.name.0)?;
            // The runs that share this training need their searches and machines again.
            let namesakes = self.runs.get(&run.name).cloned().unwrap_or_default();
            self.pending.insert(run.name.clone(), namesakes.into());
        }
        let job = Box::new(Job::new(run.clone(), location, claim));
        let clock = self.slots.iter().map(|slot| slot.clock).min_by(f64::total_cmp).unwrap_or(0.0);
        let live = job.live().clone();
        let is_next = self.is_asked(Ask::Next, &run);
        let job = Some(job);
        self.slots.push(Slot { run, ticket, job, live, worked: 0.0, clock, is_next, is_leaving: false });
        Ok(())
    }

    /// Gives each idle thread the run with the best [`Priority`]. Threads that are left over may help those runs.
    pub(super) fn dispatch(&mut self) {
        let unwanted = self.info.jobs.saturating_sub(self.slots.len());
        self.shared.cores.set_spare(self.budget.helpers(unwanted, self.slots.iter().map(|slot| &*slot.run)));
        while self.turns.len() < self.info.jobs {
            let ready = self.slots.iter_mut().filter(|slot| slot.job.is_some());
            let Some(slot) = ready.min_by_key(|slot| slot.priority()) else { return };
            let Some(mut job) = slot.job.take() else { return };
            let name = slot.run.name.clone();
            let shared = self.shared.clone();
            let is_leaving = slot.is_leaving || self.exit.is_some();
            self.turns.spawn_blocking(move || {
                let start = Instant::now();
                let result = if is_leaving { job.park() } else { job.slice(&shared) };
                Turn { name, job, result, seconds: start.elapsed().as_secs_f64().min(LONGEST_TURN) }
            });
        }
    }

    pub(super) fn take_back(&mut self, Turn { name, job, result, seconds }: Turn) -> Result<(), StoreError> {
        let Some(place) = self.slots.iter().position(|slot| slot.run.name == name) else { return Ok(()) };
        let slot = &mut self.slots[place];
        slot.worked += seconds;
        // A run that was asked to go next gets most of a thread, without stilling the others.
        slot.clock += if slot.is_next { seconds / 8.0 } else { seconds };
        slot.live.clone_from(job.live());
        let age = slot.worked.max(slot.live.cpu_seconds);
        if let Ok(Slice::Restarted(error) | Slice::Damaged(error)) = &result {
            (self.notify)(Notice::Damaged { run: &slot.run, error });
        }
        if let Ok(Slice::More | Slice::Restarted(_)) = result {
            let done = f64::from(slot.live.progress.fraction);
            let may_leave = !slot.is_next && slot.worked >= STINT && job.may_be_parked();
            slot.is_leaving |= may_leave && self.queue.outranks(slot.ticket, age, age * (1.0 - done) / done);
            slot.job = Some(job);
            return Ok(());
        }

        let Slot { run, ticket, .. } = self.slots.remove(place);
        drop(job);
        let released = self.journal.write(&Entry::Released(name));
        match result? {
            Slice::Ended(outcome) => {
                self.queue.finished(ticket, age);
                self.ended(&run, &outcome)?;
            }
            Slice::Damaged(_) => {
                self.store.ask_restart(&[&run])?;
                self.queue.put_back(run, ticket, age);
            }
            _ if self.is_wanted(&run) => self.queue.put_back(run, ticket, age),
            _ => self.release(&run),
        }
        released
    }

    fn ended(&mut self, run: &Run, outcome: &Outcome) -> Result<(), StoreError> {
        self.release(run);
        (self.notify)(Notice::Ended { run, outcome });
        if self.is_asked(Ask::Next, run) { self.store.withdraw(Ask::Next, &run.name.0) } else { Ok(()) }
    }
}
