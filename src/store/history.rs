//! Reading a run's log as it grows.

use super::file::Tail;
use super::log::{Line, Milestone};
use super::{Point, Probe, RunFolder, Snapshot, StoreError, lookup};

/// A log as far as it has been read.
#[derive(Clone, Debug, Default)]
pub struct History {
    pub test_pairs: usize,
    pub probes: Vec<Probe>,
    pub points: Vec<Point>,
    pub milestones: Vec<Milestone>,
    pub snapshots: Vec<Snapshot>,
    /// Lines that were skipped as damaged.
    pub unreadable: usize,
    tail: Tail,
}

impl History {
    /// Reads what the log has gained, and says whether anything changed.
    pub fn update(&mut self, folder: &RunFolder) -> Result<bool, StoreError> {
        let path = folder.log_path();
        let Some(mut file) = lookup::open(&path)? else { return Ok(false) };
        let gained = self.tail.read(&mut file).map_err(StoreError::reading(&path))?;
        let changed = gained.from_start || !gained.entries.is_empty();
        if gained.from_start {
            *self = Self { tail: std::mem::take(&mut self.tail), ..Self::default() };
        }
        self.unreadable += gained.unreadable;
        for line in gained.entries {
            match line {
                Line::Format(_) => {}
                Line::Probes { test_pairs, probes } => (self.test_pairs, self.probes) = (test_pairs, probes),
                Line::Point(point) => self.points.push(point),
                Line::Milestone(milestone) => self.milestones.push(milestone),
                Line::Snapshot(snapshot) => self.snapshots.push(snapshot),
            }
        }
        Ok(changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{Event, Sample};
    use crate::store::Journal;

    fn sample(step: u32, cost: f32) -> Event {
        Event::Sample(Sample { step: step.into(), cost, size: 30, right: Some(0.123_456_7), grew: step == 70_001 })
    }

    #[test]
    fn a_million_samples_stay_under_a_megabyte_and_keep_their_spikes() {
        let folder = tempfile::tempdir().unwrap();
        let (_, journal) = Journal::for_tests(folder.path());
        let run = RunFolder::at(folder.path().join("run"));
        let mut log = run.claim(&journal).unwrap().unwrap().log(None).unwrap();
        for step in 1..=1_000_000 {
            log.event(sample(step, if step == 654_321 { 9.0 } else { 1.0 / step as f32 }), f64::from(step) / 7.0);
        }
        log.close_bucket();
        log.flush().unwrap();
        assert!(run.log_path().metadata().unwrap().len() < 1_000_000);

        let mut history = History::default();
        history.update(&run).unwrap();
        assert_eq!(history.points.iter().filter(|point| point.high == 9.0).count(), 1);
        assert_eq!(history.points.iter().filter(|point| point.grew).count(), 1);
        assert_eq!(history.points.last().unwrap().step, 1e6);
    }

    #[test]
    fn a_reader_follows_a_log_that_is_cut_back_and_grows_again() {
        let folder = tempfile::tempdir().unwrap();
        let (_, journal) = Journal::for_tests(folder.path());
        let run = RunFolder::at(folder.path().join("run"));
        let claim = run.claim(&journal).unwrap().unwrap();
        let mut log = claim.log(None).unwrap();
        log.event(sample(1, 1.0), 0.0);
        let saved = log.flush().unwrap();
        log.event(sample(2, 2.0), 0.0);
        log.flush().unwrap();
        let mut history = History::default();
        assert!(history.update(&run).unwrap());
        assert!(!history.update(&run).unwrap());

        let mut log = claim.log(Some(saved)).unwrap();
        (2..5).for_each(|step| log.event(sample(step, 0.5), 0.0));
        log.flush().unwrap();
        history.update(&run).unwrap();
        assert_eq!(history.points.iter().map(|point| point.cost).collect::<Vec<_>>(), [1.0, 0.5, 0.5, 0.5]);
    }
}
