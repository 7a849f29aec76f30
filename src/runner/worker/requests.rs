//! How a worker meets the requests that viewers leave in the store.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::state::{Worker, by_name, names, unfinished};
use crate::input::Files;
use crate::runner::{Exit, share};
use crate::scenario::RunName;
use crate::store::{Ask, Entry, StoreError};

/// `--fresh` leaves a request for every run, and a long list is slow to read. So the next reading waits
/// this many times as long as the last one took.
const WORK_PER_LISTING: u32 = 20;
/// But a worker must still stop promptly after one slow answer from the file server.
const LONGEST_DEAFNESS: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(500);

impl Worker<'_> {
    pub(super) fn heed(&mut self) -> Result<(), StoreError> {
        let start = Instant::now();
        if start < self.heed_at {
            return Ok(());
        }
        self.requests = self.store.requests()?;
        self.heed_at = start + (start.elapsed() * WORK_PER_LISTING).min(LONGEST_DEAFNESS);
        if self.requests.has(Ask::Stop, &self.info.id) || self.options.stop.load(Ordering::Relaxed) {
            self.exit.get_or_insert(Ok(Exit::Stopped));
        }
        if self.exit.is_some() {
            return Ok(());
        }
        if self.requests.has(Ask::Replan, &self.info.id) {
            self.replan()?;
        }
        for slot in &mut self.slots {
            let is_asked = |ask| self.requests.has(ask, &slot.run.name.0);
            let is_restarted = is_asked(Ask::Restart) && self.store.is_restarted(&slot.run)?;
            slot.is_leaving |= is_asked(Ask::Pause) || is_restarted || !self.runs.contains_key(&slot.run.name);
            slot.is_next = is_asked(Ask::Next);
        }
        let names = self.requests.names(Ask::Restart).map(|name| RunName(name.to_owned()));
        let mut restarts = Vec::new();
        for run in
            names.filter(|name| !self.pending.contains_key(name)).filter_map(|name| self.runs.get(&name)).flatten()
        {
            restarts.extend(self.store.is_restarted(run)?.then(|| run.clone()));
        }
        self.enqueue(restarts);
        if start >= self.retry_at {
            self.retry_at = start + RETRY_EVERY;
            // Twins that start together may not see each other at first. The one that is left without work goes.
            if self.slots.is_empty() && self.queue.len() == 0 && self.hand_over(|twin| !twin.holds.is_empty())? {
                self.aside.clear();
            }
            self.retry();
        }
        Ok(())
    }

    /// A run that another worker holds is tried again and again, since that worker may die.
    fn retry(&mut self) {
        for (run, ticket) in self.aside.extract_if(.., |(run, _)| !self.requests.has(Ask::Pause, &run.name.0)) {
            self.queue.untake(run, ticket);
        }
    }

    /// Reads the scenario again. If it has a mistake by now, the last good plan stays.
    fn replan(&mut self) -> Result<(), StoreError> {
        self.store.withdraw(Ask::Replan, &self.info.id)?;
        let Ok(plan) = self.shared.request.load(&mut Files::default(), self.store) else { return Ok(()) };
        let runs = share(&plan, self.options.shard);
        self.journal.write(&Entry::Wants(names(&runs)))?;
        self.runs = by_name(&runs);
        self.queue.clear();
        self.aside.clear();
        self.refused.clear();
        self.pending = self.slots.iter().map(|slot| (slot.run.name.clone(), Default::default())).collect();
        let waiting = unfinished(self.store, &runs, false, self.notify)?;
        self.enqueue(waiting);
        Ok(())
    }
}
