//! Playing a run again from its log.

use std::time::Instant;

use super::cursor::Move;
use super::draw::{Text, gauges};
use super::histories::Log;
use super::keys::Action;
use super::look::Ink;
use crate::scenario::RunName;
use crate::store::History;

/// How long a replay takes at its first speed, however long the run took.
const SECONDS: f64 = 12.0;
const SPEEDS: std::ops::RangeInclusive<i32> = -3..=4;

pub struct Replay {
    pub run: RunName,
    pub history: History,
    /// A place among the log's points.
    at: f64,
    /// The speed, as a power of two.
    gear: i32,
    /// When it last advanced, if it is playing.
    playing: Option<Instant>,
}

impl Replay {
    pub fn new(run: RunName, history: History) -> Self {
        Self { run, history, at: 0.0, gear: 0, playing: Some(Instant::now()) }
    }

    fn end(&self) -> f64 {
        self.history.points.len().saturating_sub(1) as f64
    }

    /// True if it is playing.
    pub fn advance(&mut self) -> bool {
        let Some(since) = self.playing else { return false };
        self.at = self.end().min(self.at + since.elapsed().as_secs_f64() * self.speed() * self.end() / SECONDS);
        self.playing = (self.at < self.end()).then(Instant::now);
        true
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Play if self.playing.is_some() => self.playing = None,
            Action::Play => {
                self.playing = Some(Instant::now());
                self.at = if self.at >= self.end() { 0.0 } else { self.at };
            }
            Action::Wind(step) => {
                self.playing = None;
                self.at = (self.at.floor() + if step == Move::Up { -1.0 } else { 1.0 }).clamp(0.0, self.end());
            }
            Action::Faster => self.gear = (self.gear + 1).min(*SPEEDS.end()),
            Action::Slower => self.gear = (self.gear - 1).max(*SPEEDS.start()),
            _ => {}
        }
    }

    fn speed(&self) -> f64 {
        2f64.powi(self.gear)
    }

    /// Where it is, for the foot of a pane.
    pub fn gauge(&self) -> Text {
        let doing = if self.playing.is_some() { "playing" } else { "paused" };
        let place = format!("point {} of {}", self.log().points.len(), self.history.points.len());
        let bar = gauges::progress((self.at / self.end().max(1.0)) as f32, 16, Ink::Accent);
        Text::new("Replay ", Ink::Accent).then(bar).and(format!(" {doing} ×{}  {place}", self.speed()), Ink::Plain)
    }

    /// How far training had come; at the end of the log, past every step.
    pub fn step(&self) -> f64 {
        if self.at >= self.end() { f64::INFINITY } else { self.history.points[self.at as usize].step }
    }

    pub fn log(&self) -> Log<'_> {
        let History { points, snapshots, .. } = &self.history;
        let taken = snapshots.partition_point(|snapshot| snapshot.progress.step <= self.step());
        Log { points: &points[..points.len().min(self.at as usize + 1)], snapshots: &snapshots[..taken] }
    }
}
