//! Playing a run again from its log.

use std::time::Instant;

use super::cursor::Move;
use crate::store::{History, Point, Snapshot};

/// How long a replay takes at its first speed, however long the run took.
const SECONDS: f64 = 12.0;
const SPEEDS: std::ops::RangeInclusive<i32> = -3..=4;

pub struct Replay {
    /// A place among the log's points.
    at: f64,
    points: usize,
    /// The speed, as a power of two.
    gear: i32,
    /// When it last advanced, if it is playing.
    playing: Option<Instant>,
}

impl Replay {
    pub fn new() -> Self {
        Self { at: 0.0, points: usize::MAX, gear: 0, playing: Some(Instant::now()) }
    }

    fn end(&self) -> f64 {
        self.points.saturating_sub(1) as f64
    }

    /// True if it is playing.
    pub fn advance(&mut self, history: &History) -> bool {
        self.points = history.points.len();
        let Some(since) = self.playing else { return false };
        self.at = self.end().min(self.at + since.elapsed().as_secs_f64() * self.speed() * self.end() / SECONDS);
        self.playing = (self.at < self.end()).then(Instant::now);
        true
    }

    pub fn toggle(&mut self) {
        self.playing = self.playing.is_none().then(Instant::now);
        if self.playing.is_some() && self.at >= self.end() {
            self.at = 0.0;
        }
    }

    pub fn step(&mut self, step: Move) {
        self.playing = None;
        self.at = (self.at.floor() + if step == Move::Up { -1.0 } else { 1.0 }).clamp(0.0, self.end());
    }

    pub fn shift(&mut self, gears: i32) {
        self.gear = (self.gear + gears).clamp(*SPEEDS.start(), *SPEEDS.end());
    }

    fn speed(&self) -> f64 {
        2f64.powi(self.gear)
    }

    pub fn share(&self) -> f32 {
        (self.at / self.end().max(1.0)) as f32
    }

    pub fn label(&self) -> String {
        let doing = if self.playing.is_some() { "playing" } else { "paused" };
        format!("{doing} ×{}  point {} of {}", self.speed(), (self.at as usize + 1).min(self.points), self.points)
    }

    pub fn points<'a>(&self, history: &'a History) -> &'a [Point] {
        &history.points[..history.points.len().min(self.at as usize + 1)]
    }

    pub fn snapshot<'a>(&self, history: &'a History) -> Option<&'a Snapshot> {
        let step = if self.at >= self.end() { f64::INFINITY } else { self.points(history).last()?.step };
        history.snapshots.iter().take_while(|snapshot| snapshot.progress.step <= step).last()
    }
}
