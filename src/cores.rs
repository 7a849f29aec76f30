//! Lending idle cores to work that comes in shares.
//!
//! Whoever owns the threads, such as a worker, [offers](Cores::offer) them to a piece of work. Deep inside it,
//! [`map`] hands shares to as many as are idle at that moment, which may be none. Results come back in the order
//! of the shares, so the number of threads can change only the time.

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// A thread that is done yields up to so many times while it waits for the others. To fall asleep and be woken for the
/// next shares would take longer than many of those do.
const LINGER: usize = 500;

/// A net is slow on fewer items than this at a time, so only the last share is smaller, unless an even split is.
const LEAST_SHARE: usize = 16;

thread_local! {
    static OFFERED: RefCell<Option<Arc<Cores>>> = const { RefCell::new(None) };
    /// The CPU seconds that helpers have spent on this thread's shares.
    static HELPED: Cell<f64> = const { Cell::new(0.0) };
}

/// The cores that are allowed to the process.
pub fn allowed() -> usize {
    std::thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// The CPU time of this thread and of all the help that it has had, in seconds.
pub fn cpu_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9 + HELPED.get()
}

/// The most threads that [`map`] could have now, this one included.
pub fn at_hand() -> usize {
    1 + OFFERED.with_borrow(|cores| cores.as_ref().map_or(0, |cores| cores.spare.load(Relaxed)))
}

/// The size of the next share, when so many of `all` the items are `left`. Shares shrink towards the end, so that the
/// threads end together. They depend on the cores at hand, so each item's result must depend on that item alone.
pub fn next_share(left: usize, all: usize) -> usize {
    let threads = at_hand();
    let least = LEAST_SHARE.min(all.div_ceil(threads));
    if threads == 1 { left } else { left.div_ceil(threads + 1).max(least).min(left) }
}

/// Cuts so many items into [such shares](next_share), of at most `most` each.
pub fn cut(items: usize, most: usize) -> Vec<Range<usize>> {
    let after = |done: usize| (done < items).then(|| done..done + next_share(items - done, items).min(most));
    std::iter::successors(after(0), |share| after(share.end)).collect()
}

/// Helper threads, which are started when they are first needed.
pub struct Cores {
    helpers: usize,
    /// `None` if the system allows no more threads. Each caller then does all its shares.
    pool: OnceLock<Option<ThreadPool>>,
    /// How many may be lent at once, and how many are.
    spare: AtomicUsize,
    lent: AtomicUsize,
}

impl Cores {
    /// For work on up to so many threads, one of which is the caller's.
    pub fn new(threads: usize) -> Arc<Self> {
        let helpers = threads.saturating_sub(1);
        Arc::new(Self { helpers, pool: OnceLock::new(), spare: helpers.into(), lent: 0.into() })
    }

    /// From now on, at most so many are lent at once.
    pub fn set_spare(&self, count: usize) {
        self.spare.store(count.min(self.helpers), Relaxed);
    }

    /// Does `work` on this thread, with these cores for its calls of [`map`].
    pub fn offer<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let _restore = Restore(OFFERED.replace(Some(self.clone())));
        work()
    }

    fn lend(&self, wanted: usize) -> Loan<'_> {
        let mut helpers = 0;
        self.lent.update(Relaxed, Relaxed, |lent| {
            helpers = wanted.min(self.spare.load(Relaxed).saturating_sub(lent));
            lent + helpers
        });
        Loan { cores: self, helpers }
    }
}

/// Puts back what a thread was offered before, even after a panic.
struct Restore(Option<Arc<Cores>>);

impl Drop for Restore {
    fn drop(&mut self) {
        OFFERED.set(self.0.take());
    }
}

struct Loan<'a> {
    cores: &'a Cores,
    helpers: usize,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.cores.lent.fetch_sub(self.helpers, Relaxed);
    }
}

/// Does `work` on each share, and gives the results in their order. A panic in any share is the caller's.
pub fn map<T: Send, R: Send>(shares: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    map_with(&mut Vec::<()>::new(), shares, |(), share| work(share))
}

/// The same, where each thread has one of the `scratches` to itself. They are made as they are needed, and
/// dropped when fewer threads are at hand. Which share gets which is chance, so no result may depend on that.
pub fn map_with<S: Default + Send, T: Send, R: Send>(
    scratches: &mut Vec<S>,
    shares: Vec<T>,
    work: impl Fn(&mut S, T) -> R + Sync,
) -> Vec<R> {
    let most = at_hand();
    let threads = shares.len().min(most);
    scratches.resize_with(scratches.len().clamp(threads, most), S::default);
    let scratches = Vec::from_iter(scratches.iter_mut().map(Mutex::new));
    let mut results = Vec::from_iter(shares.iter().map(|_| None));
    if threads > 0 {
        let waiting = Mutex::new(shares.into_iter().zip(&mut results));
        let next = || locked(&waiting).next();
        on_threads(threads, &|thread| {
            let mut scratch = locked(&scratches[thread]);
            while let Some((share, result)) = next() {
                *result = Some(work(&mut scratch, share));
            }
        });
    }
    results.into_iter().flatten().collect()
}

/// Calls `work(0)` on this thread, and at the same time `work(1)` and so on on idle ones, up to `most` in all.
fn on_threads(most: usize, work: &(dyn Fn(usize) + Sync)) {
    let Some(cores) = OFFERED.with_borrow(Clone::clone).filter(|_| most > 1) else { return work(0) };
    let loan = cores.lend(most - 1);
    let start = || ThreadPoolBuilder::new().num_threads(cores.helpers).build().ok();
    let Some(pool) = (loan.helpers > 0).then(|| cores.pool.get_or_init(start).as_ref()).flatten() else {
        return work(0);
    };
    // The cores are taken, so a share is not to be cut up for them again.
    let _restore = Restore(OFFERED.take());
    let working = &AtomicUsize::new(1 + loan.helpers);
    let work_and_linger = &|thread| {
        work(thread);
        working.fetch_sub(1, Relaxed);
        (0..LINGER).take_while(|_| working.load(Relaxed) > 0).for_each(|_| std::thread::yield_now());
    };
    let helped = &Mutex::new(0.0);
    pool.in_place_scope(|scope| {
        for helper in 1..=loan.helpers {
            scope.spawn(move |_| {
                let start = cpu_seconds();
                work_and_linger(helper);
                *locked(helped) += cpu_seconds() - start;
            });
        }
        work_and_linger(0);
    });
    HELPED.set(HELPED.get() + *locked(helped));
}

/// A panic is reported by the thread that had it, so a lock need not tell of it too.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    fn threads_used(shares: usize, work: impl Fn() + Sync) -> usize {
        let ids = map(vec![(); shares], |()| {
            work();
            thread::current().id()
        });
        HashSet::<_>::from_iter(ids).len()
    }

    #[test]
    fn results_keep_their_order_on_any_number_of_threads() {
        for (threads, shares) in [(1, 100), (3, 100), (8, 3), (2, 0)] {
            let squares = Cores::new(threads).offer(|| map((0..shares).collect(), |n: usize| n * n));
            assert_eq!(squares, Vec::from_iter((0..shares).map(|n| n * n)));
        }
    }

    #[test]
    fn a_cut_has_each_item_once_and_shrinks_only_for_other_threads() {
        assert_eq!(cut(1_100, 500), [0..500, 500..1_000, 1_000..1_100]);
        assert_eq!(Cores::new(3).offer(|| cut(8, 500)), [0..3, 3..6, 6..8]);
        for (threads, items) in [(2, 0), (2, 1), (2, 1_100), (7, 5_000)] {
            let shares = Cores::new(threads).offer(|| cut(items, 300));
            assert!(shares.iter().cloned().flatten().eq(0..items));
            assert!(shares.is_sorted_by(|share, next| (next.len()..=300).contains(&share.len())));
            assert!(shares.last().is_none_or(|last| (1..=LEAST_SHARE).contains(&last.len())));
        }
    }

    #[test]
    fn shares_run_at_once_but_only_on_spare_cores() {
        let cores = Cores::new(4);
        cores.set_spare(2);
        let together = Barrier::new(3);
        assert_eq!(cores.offer(|| threads_used(6, || _ = together.wait())), 3);
        assert_eq!(cores.offer(|| (map(vec![(); 2], |()| at_hand()), at_hand())), (vec![1, 1], 3));
        cores.set_spare(0);
        assert_eq!(cores.offer(|| threads_used(50, thread::yield_now)), 1);
        assert_eq!(at_hand(), 1);
    }

    #[test]
    fn a_scratch_is_kept_only_while_there_is_a_thread_for_it() {
        let (cores, mut scratches) = (Cores::new(4), Vec::<u8>::new());
        for (spare, shares, kept) in [(3, 3, 3), (3, 1, 3), (1, 9, 2), (0, 9, 1)] {
            cores.set_spare(spare);
            cores.offer(|| map_with(&mut scratches, vec![(); shares], |_, ()| ()));
            assert_eq!(scratches.len(), kept);
        }
    }

    #[test]
    fn a_helpers_time_counts_as_the_callers() {
        let (start, together) = (cpu_seconds(), Barrier::new(2));
        let spin = || {
            together.wait();
            let until = cpu_seconds() + 0.02;
            while cpu_seconds() < until {}
        };
        assert_eq!(Cores::new(2).offer(|| threads_used(2, spin)), 2);
        assert!(cpu_seconds() - start >= 0.04);
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_its_core_is_lent_again() {
        let (cores, together, caller) = (Cores::new(2), Barrier::new(2), thread::current().id());
        let fail = || {
            together.wait();
            assert_eq!(thread::current().id(), caller);
        };
        assert!(catch_unwind(AssertUnwindSafe(|| cores.offer(|| threads_used(2, fail)))).is_err());
        assert_eq!(cores.offer(|| threads_used(2, || _ = together.wait())), 2);
    }
}
