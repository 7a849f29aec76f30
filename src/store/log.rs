//! A run's log: its curves and some of its translations, from which it is watched and replayed.
//!
//! Samples are gathered into ever wider buckets that keep their extremes, so a log grows with the
//! logarithm of a run's length and loses no spike.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{FORMAT, StoreError, file};
use crate::learn::{Event, Progress, Sample};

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

/// What the model made of the probes at one moment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub progress: Progress,
    pub cpu: f32,
    /// One for each probe.
    pub said: Vec<Said>,
    /// Sentence accuracy in percent on a sample of the dev set, if the task has one.
    pub dev_accuracy: Option<f32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub output: String,
    pub right: bool,
    /// Why it was rejected or cut off, or how it was corrected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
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
    pub(super) fn open(path: PathBuf, mut position: LogPosition) -> Result<Self, StoreError> {
        let file = File::options().append(true).create(true).open(&path).and_then(|file| {
            position.bytes = position.bytes.min(file.metadata()?.len());
            file.set_len(position.bytes)?;
            Ok(file)
        });
        Ok(Self { file: file.map_err(StoreError::writing(&path))?, path, position, unwritten: Vec::new() })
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
