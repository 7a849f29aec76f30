//! Keeping an eye on Slurm's queue without waiting for it, or asking it often.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Jobs, SlurmError};
use crate::runner::Elsewhere;

const ASK_EVERY: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub struct Queued {
    known: Elsewhere,
    answered: Option<Instant>,
    asking: Option<JoinHandle<Result<usize, SlurmError>>>,
    is_failing: bool,
}

impl Queued {
    /// A failure is given once. Until Slurm answers again, nothing is taken to have left its queue.
    pub fn update(&mut self, jobs: Jobs) -> Result<Elsewhere, SlurmError> {
        if !jobs.may_exist() {
            *self = Self::default();
            return Ok(Elsewhere::Nothing);
        }
        if let Some(asking) = self.asking.take_if(|asking| asking.is_finished()) {
            self.answered = Some(Instant::now());
            self.take(asking.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))?;
        }
        if self.asking.is_none() && self.answered.is_none_or(|when| when.elapsed() > ASK_EVERY) {
            self.asking = Some(std::thread::spawn(move || Ok(jobs.tasks()?.len())));
        }
        Ok(self.known)
    }

    fn take(&mut self, answer: Result<usize, SlurmError>) -> Result<(), SlurmError> {
        let was_failing = std::mem::take(&mut self.is_failing);
        match answer {
            // A machine without Slurm is no login node, so it may train.
            Ok(0) | Err(SlurmError::Absent(_)) => self.known = Elsewhere::Nothing,
            Ok(_) => self.known = Elsewhere::Queued,
            Err(error) => {
                self.is_failing = true;
                if self.known == Elsewhere::Nothing {
                    self.known = Elsewhere::Unknown;
                }
                return if was_failing { Ok(()) } else { Err(error) };
            }
        }
        Ok(())
    }

    /// Cancels the tasks that there are, or may be.
    pub fn cancel(&mut self, jobs: &Jobs) -> Result<(), SlurmError> {
        if self.is_any() || self.is_failing {
            jobs.cancel()?;
            *self = Self { known: Elsewhere::Nothing, answered: Some(Instant::now()), ..Self::default() };
        }
        Ok(())
    }

    pub fn is_any(&self) -> bool {
        self.known == Elsewhere::Queued
    }
}
