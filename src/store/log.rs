//! A run's log: its curves and some of its translations, from which it is watched and replayed.
//!
//! Samples are gathered into ever wider buckets that keep their extremes, so a log grows with the
//! logarithm of a run's length and loses no spike.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::file::{Tail, Writing};
use super::{FORMAT, RunFolder, StoreError, file, lookup};
use crate::learn::{Event, Progress, Sample};
use crate::scenario::Run;

/// After this many points, the buckets double in width.
const POINTS_PER_WIDTH: u64 = 256;
const MAX_MILESTONES: u64 = 1_000;

/// The last of some consecutive samples, with the extremes of them all.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub step: f64,
    /// The CPU seconds of training so far.
    pub cpu: f32,
    pub cost: f32,
    pub low: f32,
    pub high: f32,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub right: Option<f32>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub grew: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    pub step: f64,
    pub text: String,
}

/// A test pair that snapshots translate, with spaces between its symbols.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Probe {
    /// Its place in the test set, from 0.
    pub item: usize,
    pub source: String,
    pub target: String,
}

impl Probe {
    /// Whether both are of one pair, though their logs may have cut it at different lengths.
    pub fn is(&self, other: &Self) -> bool {
        let starts = |a: &str, b: &str| a == b || b.strip_suffix('…').is_some_and(|start| a.starts_with(start));
        let agree = |a, b| starts(a, b) || starts(b, a);
        self.item == other.item && agree(&self.source, &other.source) && agree(&self.target, &other.target)
    }
}

/// What the model made of the probes at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub progress: Progress,
    pub cpu: f32,
    /// One for each probe.
    pub said: Vec<Said>,
    /// Sentence accuracy in percent on a sample of the dev set, if the task has one.
    pub dev_accuracy: Option<f32>,
    /// The same on a sample of the test set, if it has none. This is only ever shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_accuracy: Option<f32>,
    /// The task's `ignore` when these were judged, which can be changed without training again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore: Option<String>,
}

impl Snapshot {
    pub fn ignore_of(run: &Run) -> &str {
        run.task.ignored().map_or("", |pattern| pattern.as_str())
    }

    /// Whether it is known to have been judged otherwise than the run now is.
    pub fn is_outdated(&self, run: &Run) -> bool {
        self.ignore.as_ref().is_some_and(|ignore| ignore != Self::ignore_of(run))
    }

    /// The accuracy on pairs that are not trained on, with the name of its sample.
    pub fn held_out(&self) -> Option<(f64, &'static str)> {
        let named = |share: Option<f32>, name| Some((share?.into(), name));
        named(self.dev_accuracy, "dev sample").or(named(self.test_accuracy, "test sample"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub output: String,
    /// A long output is kept from its first mistake on. It begins with this many bytes of the probe's target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreed: Option<usize>,
    pub right: bool,
    /// Why it was rejected or cut off, or how it was corrected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Said {
    /// The output from its start.
    pub fn whole(&self, probe: &Probe) -> String {
        probe.target.get(..self.agreed.unwrap_or(0)).unwrap_or_default().to_owned() + &self.output
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Line {
    Format(u32),
    Probes { test_pairs: usize, probes: Vec<Probe> },
    Point(Point),
    Milestone(Milestone),
    Snapshot(Snapshot),
}

/// Where a log stands; a checkpoint keeps it, so that resuming repeats and loses no line.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogPosition {
    bytes: u64,
    points: u64,
    milestones: u64,
    /// The bucket being filled, and how many samples it has.
    bucket: Option<(Point, u64)>,
    step: f64,
}

impl LogPosition {
    /// For a log to which no more points will be added.
    pub(super) fn after(bytes: u64) -> Self {
        Self { bytes, ..Self::default() }
    }
}

#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    file: File,
    position: LogPosition,
    unwritten: Vec<u8>,
}

impl Log {
    /// Starts a new file with the `earlier` lines up to the position. A worker that was taken for dead may still have
    /// the old file open, and must not add to this one.
    pub(super) fn open(
        path: PathBuf,
        earlier: &[u8],
        mut position: LogPosition,
        how: Writing<'_>,
    ) -> Result<Self, StoreError> {
        position.bytes = position.bytes.min(earlier.len() as u64);
        file::replace(&path, &[&earlier[..position.bytes as usize]], how)?;
        let file = File::options().append(true).open(&path).map_err(StoreError::writing(&path))?;
        Ok(Self { file, path, position, unwritten: Vec::new() })
    }

    /// Starts the log, unless it has been started.
    pub fn begin(&mut self, test_pairs: usize, probes: Vec<Probe>) {
        if self.position.bytes == 0 {
            self.push(&Line::Format(FORMAT));
            self.push(&Line::Probes { test_pairs, probes });
        }
    }

    fn push(&mut self, line: &Line) {
        file::push_line(&mut self.unwritten, line);
    }

    pub fn event(&mut self, event: Event, cpu_seconds: f64) {
        match event {
            Event::Sample(sample) if sample.cost.is_finite() => self.sample(sample, cpu_seconds as f32),
            Event::Milestone(text) if self.position.milestones < MAX_MILESTONES => {
                self.position.milestones += 1;
                self.push(&Line::Milestone(Milestone { step: self.position.step, text }));
            }
            _ => {}
        }
    }

    fn sample(&mut self, Sample { step, cost, size, right, grew }: Sample, cpu: f32) {
        let mut point = Point { step, cpu, cost, low: cost, high: cost, size, right, grew };
        let mut samples = 1;
        if let Some((before, count)) = self.position.bucket {
            point =
                Point { low: cost.min(before.low), high: cost.max(before.high), grew: grew || before.grew, ..point };
            samples += count;
        }
        self.position.step = step;
        self.position.bucket = Some((point, samples));
        if u64::from(samples.ilog2()) >= self.position.points / POINTS_PER_WIDTH {
            self.close_bucket();
        }
    }

    /// Writes the last samples as a point, however few they are.
    pub fn close_bucket(&mut self) {
        if let Some((point, _)) = self.position.bucket.take() {
            self.position.points += 1;
            self.push(&Line::Point(point));
        }
    }

    pub fn snapshot(&mut self, snapshot: Snapshot) {
        self.push(&Line::Snapshot(snapshot));
    }

    pub fn flush(&mut self) -> Result<LogPosition, StoreError> {
        self.file.write_all(&self.unwritten).map_err(StoreError::writing(&self.path))?;
        self.position.bytes += self.unwritten.len() as u64;
        self.unwritten.clear();
        Ok(self.position)
    }
}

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
