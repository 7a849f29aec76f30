//! Long work on another thread, which reports as it goes and ends when nobody is left to hear it.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

pub struct Job<T> {
    reports: Receiver<T>,
    thread: Option<JoinHandle<()>>,
    _wanted: Arc<()>,
}

pub struct Reporter<T> {
    reports: Sender<T>,
    wanted: Weak<()>,
}

impl<T> Reporter<T> {
    pub fn is_heard(&self) -> bool {
        self.wanted.strong_count() > 0
    }

    pub fn report(&self, report: T) {
        // It fails only once the job has been dropped, and then `is_heard` ends the work.
        let _ = self.reports.send(report);
    }
}

impl<T: Send + 'static> Job<T> {
    pub fn start(work: impl FnOnce(&Reporter<T>) + Send + 'static) -> Self {
        let (sender, reports) = channel();
        let wanted = Arc::new(());
        let reporter = Reporter { reports: sender, wanted: Arc::downgrade(&wanted) };
        Self { reports, thread: Some(std::thread::spawn(move || work(&reporter))), _wanted: wanted }
    }

    /// Those that have come since the last call.
    pub fn reports(&mut self) -> Vec<T> {
        if let Some(thread) = self.thread.take_if(|thread| thread.is_finished()) {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.reports.try_iter().collect()
    }

    pub fn is_busy(&self) -> bool {
        self.thread.is_some()
    }
}
