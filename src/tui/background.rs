//! Work that is too slow for the thread that answers keys.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// A value that is only out of date waits this many times as long as it took to make, so that
/// looking at a run takes little of the time for training it.
const REST: u32 = 8;
const LEAST_REST: Duration = Duration::from_millis(400);

struct Made<K, V> {
    key: K,
    version: u64,
    value: V,
    rested_at: Instant,
}

/// The value for the latest key that was wanted, made on one thread at a time.
pub struct Later<K, V> {
    made: Option<Made<K, V>>,
    making: Option<JoinHandle<Made<K, V>>>,
    count: u64,
}

impl<K, V> Default for Later<K, V> {
    fn default() -> Self {
        Self { made: None, making: None, count: 0 }
    }
}

impl<K: PartialEq + Send + 'static, V: Send + 'static> Later<K, V> {
    /// Takes a finished value, and starts on this key and version unless they are made. True if a
    /// value has arrived. `prepare` is given the last value, and gives the work to do.
    pub fn want<F>(&mut self, key: K, version: u64, prepare: impl FnOnce(Option<&V>) -> F) -> bool
    where
        F: FnOnce() -> V + Send + 'static,
    {
        let has_arrived = self.settle();
        let will_do =
            |made: &Made<K, V>| made.key == key && (made.version == version || Instant::now() < made.rested_at);
        if self.making.is_none() && !self.made.as_ref().is_some_and(will_do) {
            let work = prepare(self.last());
            self.making = Some(std::thread::spawn(move || {
                let start = Instant::now();
                let value = work();
                Made { key, version, value, rested_at: Instant::now() + LEAST_REST.max(start.elapsed() * REST) }
            }));
        }
        has_arrived
    }

    /// Takes a finished value, and starts nothing. True if one has arrived.
    pub fn settle(&mut self) -> bool {
        let Some(making) = self.making.take_if(|making| making.is_finished()) else { return false };
        self.made = Some(making.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        self.count += 1;
        true
    }

    pub fn last(&self) -> Option<&V> {
        self.made.as_ref().map(|made| &made.value)
    }

    /// How many values have arrived: a key for whatever is made from this one.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn is_busy(&self) -> bool {
        self.making.is_some()
    }
}

/// Long work that reports as it goes, and ends when it is dropped.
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
