//! Work that cannot be done in slices, and that a worker therefore walks away from when it is to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{panic, thread};

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Whether the worker is to stop.
#[derive(Default)]
pub struct Stopping(AtomicBool);

impl Stopping {
    pub fn begin(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Waits for `work` on another thread, or gives `None` once the worker is to stop. The work must write nothing, and
    /// make only what can be made again, such as a run's pairs or a learner from its checkpoint.
    pub fn unless<T: Send + 'static>(&self, work: impl FnOnce() -> T + Clone + Send + 'static) -> Option<T> {
        let (alive, ended) = mpsc::channel::<()>();
        let copy = work.clone();
        let spawned = thread::Builder::new().spawn(move || {
            let _until_it_ends = alive;
            copy()
        });
        // The system may allow no more threads.
        let Ok(thread) = spawned else { return Some(work()) };
        while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            if self.0.load(Ordering::Relaxed) {
                return None;
            }
        }
        Some(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }
}
