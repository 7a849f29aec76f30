//! The logs of the runs that are on screen, and playing one of them again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cursor::Move;
use super::draw::{Text, gauges};
use super::keys::Action;
use super::look::Ink;
use super::study::Study;
use crate::report::curves::Excerpt;
use crate::scenario::{ResultKey, Run};
use crate::store::{History, Status, StoreError};

/// Past this many that are not on screen, those are dropped.
const KEPT: usize = 96;

#[derive(Default)]
pub struct Histories {
    /// Each with the run's version when it was read.
    read: HashMap<ResultKey, (History, Option<u64>)>,
    /// What is wrong with some of them.
    damage: HashMap<ResultKey, String>,
    none: History,
}

impl Histories {
    /// Catches up with these runs' logs, in order, for about as long as `patience`. True if it has with all.
    pub fn load(&mut self, study: &Study, runs: &[Arc<Run>], patience: Duration) -> bool {
        if self.read.len() > runs.len() + KEPT {
            let wanted: HashSet<_> = runs.iter().map(|run| &run.result_key).collect();
            self.read.retain(|name, _| wanted.contains(name));
        }
        let start = Instant::now();
        let mut has_read = false;
        for run in runs {
            let (history, seen) = self.read.entry(run.result_key.clone()).or_default();
            let version = Some(study.version(std::slice::from_ref(run)));
            let state = study.state(run);
            if state.outcome.is_none() && state.live.is_none() && !state.is_trained {
                *history = History::default();
            } else if *seen != version || state.status == Status::Running {
                if *seen != version && has_read && start.elapsed() > patience {
                    return false;
                }
                has_read |= *seen != version;
                let done = state.outcome.as_ref().filter(|outcome| outcome.error.is_none());
                let folder = match &state.location {
                    Some(location) if state.outcome.is_none() => location.home.workplace(),
                    _ => Ok(study.watch.folder(run)),
                };
                let updated = folder.and_then(|folder| history.update(&folder).map(|_| folder));
                match updated.and_then(|folder| done.map_or(Ok(()), |outcome| folder.check_log(outcome))) {
                    Ok(()) => self.damage.remove(&run.result_key),
                    // A pane has no room for the whole path.
                    Err(StoreError::Damaged { cause, .. }) => {
                        self.damage.insert(run.result_key.clone(), format!("Its log.jsonl is damaged: {cause}."))
                    }
                    Err(damage) => self.damage.insert(run.result_key.clone(), damage.to_string()),
                };
            }
            *seen = version;
        }
        true
    }

    pub fn damage(&self, run: &Run) -> Option<&str> {
        self.damage.get(&run.result_key).map(String::as_str)
    }

    pub fn of(&self, run: &Run) -> &History {
        self.read.get(&run.result_key).map_or(&self.none, |(history, _)| history)
    }
}

/// How long a replay takes at its first speed, however long the run took.
const SECONDS: f64 = 12.0;
const SPEEDS: std::ops::RangeInclusive<i32> = -3..=4;

pub struct Replay {
    pub run: ResultKey,
    pub history: History,
    /// A place among the log's points.
    at: f64,
    /// The speed, as a power of two.
    gear: i32,
    /// When it last advanced, if it is playing.
    playing: Option<Instant>,
}

impl Replay {
    pub fn new(run: ResultKey, history: History) -> Self {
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

    pub fn log(&self) -> Excerpt<'_> {
        let History { points, snapshots, .. } = &self.history;
        let taken = snapshots.partition_point(|snapshot| snapshot.progress.step <= self.step());
        Excerpt { points: &points[..points.len().min(self.at as usize + 1)], snapshots: &snapshots[..taken] }
    }
}
