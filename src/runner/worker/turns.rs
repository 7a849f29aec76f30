//! Which runs a worker has in hand, and whose turn it is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::slot::{Slot, Turn};
use super::state::Worker;
use crate::runner::Notice;
use crate::runner::queue::Ticket;
use crate::runner::training::{Slice, Training};
use crate::scenario::Run;
use crate::store::{Ask, Entry, Outcome, StoreError};

/// The most runs in hand for the sake of showing every model; more threads may hold more.
const MAX_LANES_IN_HAND: usize = 64;
/// The work that a run gets before it can be made to give way.
const STINT: f64 = 2.0;
/// A turn is charged no more seconds than this. One in which the process was suspended would else cost
/// its run every turn for as long again.
const LONGEST_TURN: f64 = 1.0;
/// Passing over runs that others have must not keep the worker from its signals.
const LONGEST_ADMISSION: Duration = Duration::from_millis(100);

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
        let folder = self.store.run(&run.name);
        let is_left = self.left_to_others.contains(&run.name);
        if is_left
            && !self.is_asked(Ask::Restart, &run)
            && let Ok(Some(outcome)) = folder.outcome()
        {
            return self.ended(&run, &outcome);
        }
        let claim = if is_left || self.is_asked(Ask::Pause, &run) { None } else { folder.claim(&self.journal)? };
        let Some(mut claim) = claim else {
            self.aside.push((run, ticket));
            return Ok(());
        };
        let is_restarted = self.store.is_asked(Ask::Restart, &run.name.0)?;
        match claim.folder().outcome() {
            _ if is_restarted => claim.restart()?,
            Ok(None) => {}
            Ok(Some(outcome)) => {
                claim.settle(&outcome)?;
                return self.ended(&run, &outcome);
            }
            Err(StoreError::Damaged { .. }) => claim.restart()?,
            Err(error) => return Err(error),
        }
        self.journal.write(&Entry::Claimed(run.name.clone()))?;
        if is_restarted {
            self.store.withdraw(Ask::Restart, &run.name.0)?;
        }
        let training = Box::new(Training::new(run.clone(), claim));
        let clock = self.slots.iter().map(|slot| slot.clock).min_by(f64::total_cmp).unwrap_or(0.0);
        let live = training.live().clone();
        let is_next = self.is_asked(Ask::Next, &run);
        let training = Some(training);
        self.slots.push(Slot { run, ticket, training, live, worked: 0.0, clock, is_next, is_leaving: false });
        Ok(())
    }

    /// Gives each idle thread the run that is furthest behind; one that is leaving goes first.
    pub(super) fn dispatch(&mut self) {
        while self.turns.len() < self.info.jobs {
            let ready = self.slots.iter_mut().filter(|slot| slot.training.is_some());
            let order = |slot: &Slot| (!slot.is_leaving, (slot.clock * 1e6) as u64, slot.worked > 0.0);
            let Some(slot) = ready.min_by_key(|slot| order(slot)) else { return };
            let Some(mut training) = slot.training.take() else { return };
            let name = slot.run.name.clone();
            let shared = self.shared.clone();
            let is_leaving = slot.is_leaving || self.exit.is_some();
            self.turns.spawn_blocking(move || {
                let start = Instant::now();
                let result = if is_leaving { training.park() } else { training.slice(&shared) };
                Turn { name, training, result, seconds: start.elapsed().as_secs_f64().min(LONGEST_TURN) }
            });
        }
    }

    pub(super) fn take_back(&mut self, Turn { name, training, result, seconds }: Turn) -> Result<(), StoreError> {
        let Some(place) = self.slots.iter().position(|slot| slot.run.name == name) else { return Ok(()) };
        let slot = &mut self.slots[place];
        slot.worked += seconds;
        // A run that was asked to go next gets most of a thread, without stilling the others.
        slot.clock += if slot.is_next { seconds / 8.0 } else { seconds };
        slot.live.clone_from(training.live());
        let age = slot.worked.max(slot.live.cpu_seconds);
        if let Ok(Slice::Restarted(error)) = &result {
            (self.notify)(Notice::Damaged { run: &slot.run, error });
        }
        if let Ok(Slice::More | Slice::Restarted(_)) = result {
            let done = f64::from(slot.live.progress.fraction);
            let may_leave = !slot.is_next && slot.worked >= STINT && training.may_be_parked();
            slot.is_leaving |= may_leave && self.queue.outranks(slot.ticket, age, age * (1.0 - done) / done);
            slot.training = Some(training);
            return Ok(());
        }

        let Slot { run, ticket, .. } = self.slots.remove(place);
        drop(training);
        let released = self.journal.write(&Entry::Released(name));
        match result? {
            Slice::Ended(outcome) => {
                self.queue.finished(ticket, age);
                self.ended(&run, &outcome)?;
            }
            _ if self.runs.contains_key(&run.name) => self.queue.put_back(run, ticket, age),
            _ => drop(self.pending.remove(&run.name)),
        }
        released
    }

    fn ended(&mut self, run: &Run, outcome: &Outcome) -> Result<(), StoreError> {
        self.pending.remove(&run.name);
        (self.notify)(Notice::Ended { run, outcome });
        if self.is_asked(Ask::Next, run) { self.store.withdraw(Ask::Next, &run.name.0) } else { Ok(()) }
    }
}
