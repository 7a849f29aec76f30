//! When a run in training is saved.

use std::time::{Duration, Instant};

/// Where saving is cheap it happens this often, since the lab reads the latest model from the checkpoint.
const SAVE_EVERY: Duration = Duration::from_millis(800);
const WORK_PER_CHEAP_SAVING: u32 = 30;
/// A kill loses at most this much of a run's work, unless saving so often would take over a tenth of the time.
const SAVE_AT_LATEST: Duration = Duration::from_millis(1_500);
const WORK_PER_SAVING: u32 = 12;
/// Of the memory that a learner holds. This guess serves until it has been saved once.
const BYTES_PER_SECOND: f64 = 1e9;

#[derive(Debug)]
pub struct Saving {
    last: Instant,
    takes: Duration,
    unsaved_work: Duration,
}

impl Saving {
    /// For a learner that holds about so many bytes.
    pub fn new(bytes: u64) -> Self {
        let takes = Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        Self { last: Instant::now(), takes, unsaved_work: Duration::ZERO }
    }

    pub fn add_work(&mut self, work: Duration) {
        self.unsaved_work += work;
    }

    /// Whether enough has been done since the last saving to pay for another.
    pub fn is_affordable(&self) -> bool {
        self.unsaved_work >= self.takes * WORK_PER_SAVING
    }

    pub fn is_due(&self) -> bool {
        let is_cheap = self.last.elapsed() >= SAVE_EVERY && self.unsaved_work >= self.takes * WORK_PER_CHEAP_SAVING;
        is_cheap || (self.unsaved_work >= SAVE_AT_LATEST && self.is_affordable())
    }

    pub fn saved(&mut self, took: Duration) {
        *self = Self { last: Instant::now(), takes: took, unsaved_work: Duration::ZERO };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many savings there are in ten minutes of work, in slices of 20 ms.
    fn savings(bytes: u64, each: Duration) -> u32 {
        let mut saving = Saving::new(bytes);
        let mut count = 0;
        for _ in 0..30_000 {
            saving.add_work(Duration::from_millis(20));
            if saving.is_due() {
                saving.saved(each);
                count += 1;
            }
        }
        count
    }

    #[test]
    fn saving_takes_at_most_a_tenth_of_the_time_and_is_frequent_where_it_is_cheap() {
        for milliseconds in [100, 700, 5_000] {
            let each = Duration::from_millis(milliseconds);
            let total = each * savings(200_000_000, each);
            assert!((30..=60).contains(&total.as_secs()), "{total:?}");
        }
        assert!(savings(10_000, Duration::from_millis(2)) >= 400);
    }
}
