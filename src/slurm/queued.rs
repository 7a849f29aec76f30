//! Keeping an eye on Slurm's queue without waiting for it, or asking it often.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Jobs;
use crate::fault::Fault;
use crate::runner::Elsewhere;

const ASK_EVERY: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub struct Queued {
    /// The last answer, and when it came.
    known: Option<(usize, Instant)>,
    asking: Option<JoinHandle<usize>>,
}

impl Queued {
    pub fn update(&mut self, jobs: Jobs) -> Elsewhere {
        if !jobs.may_exist() {
            return Elsewhere::Nothing;
        }
        if let Some(asking) = self.asking.take_if(|asking| asking.is_finished()) {
            self.known = Some((asking.join().unwrap_or(0), Instant::now()));
        }
        if self.asking.is_none() && self.known.is_none_or(|(_, when)| when.elapsed() > ASK_EVERY) {
            self.asking = Some(std::thread::spawn(move || jobs.count()));
        }
        match self.known {
            None => Elsewhere::Unknown,
            Some((0, _)) => Elsewhere::Nothing,
            Some(_) => Elsewhere::Queued,
        }
    }

    /// Cancels the tasks that are known of.
    pub fn cancel(&mut self, jobs: &Jobs) -> Result<(), Fault> {
        if std::mem::take(self).is_any() { jobs.cancel() } else { Ok(()) }
    }

    pub fn is_any(&self) -> bool {
        self.known.is_some_and(|(tasks, _)| tasks > 0)
    }
}
