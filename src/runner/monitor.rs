//! What a worker shows of a run as it trains: a few translations, and its pace.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::clock::thread_seconds;
use crate::eval::{Judge, Set, percent};
use crate::learn::{Learner, Model, Translation};
use crate::store::{Live, Log, Probe, Said, Snapshot};
use crate::symbol::{Alphabets, Pairs};
use crate::task::{Dataset, Task};

const PROBES: usize = 8;
const DEV_PROBES: usize = 100;
/// Longer texts are cut, which bounds the log.
const MAX_CHARS: usize = 300;

/// Snapshots may take this share of the training time, and this much more, so that even the
/// shortest run has a few to replay.
const SHARE: f64 = 0.02;
const ALLOWANCE: f64 = 0.002;
/// One is logged whenever the training time has grown by this factor, and one shown this often.
const GROWTH: f64 = 1.25;
const SHOW_EVERY: Duration = Duration::from_millis(250);
const PACE_WINDOW: Duration = Duration::from_secs(5);

/// Up to `count` places, evenly spread over a list.
fn spread(length: usize, count: usize) -> Vec<usize> {
    let count = count.min(length);
    (0..count).map(|place| place * length / count).collect()
}

/// Test sets often run from short to long, so the first would show little.
fn probe_items(test: &Pairs) -> Vec<usize> {
    let offset = test.len() / (2 * PROBES);
    spread(test.len(), PROBES).into_iter().map(|item| item + offset).collect()
}

fn cut(text: String) -> String {
    text.char_indices().nth(MAX_CHARS).map(|(end, _)| format!("{}…", &text[..end])).unwrap_or(text)
}

pub struct Monitor {
    alphabets: Alphabets,
    judges: [Judge; 2],
    /// The CPU seconds that snapshots have taken, less what was allowed for before resuming.
    spent: f64,
    /// The training time at which the next one is logged.
    log_at: f64,
    shown: Instant,
    /// When it stood at what step and fraction.
    marks: VecDeque<(Instant, f64, f32)>,
}

impl Monitor {
    pub fn new(task: &Task, data: &Arc<Dataset>, cpu_seconds: f64, log: &mut Log) -> Self {
        let alphabets = data.alphabets.clone();
        let probe = |item| {
            let pair = data.test.get(item);
            let source = alphabets.source.spell(pair.source);
            let target = alphabets.target.spell(pair.target);
            Probe { item, source: cut(source), target: cut(target) }
        };
        log.begin(data.test.len(), probe_items(&data.test).into_iter().map(probe).collect());
        let spent = SHARE * cpu_seconds;
        let log_at = GROWTH * cpu_seconds;
        let judges = [Set::Test, Set::Dev].map(|set| Judge::new(task, data, set));
        Self { alphabets, judges, spent, log_at, shown: Instant::now(), marks: VecDeque::new() }
    }

    /// Takes a snapshot, if one is due and there is time for it.
    pub fn observe(&mut self, learner: &dyn Learner, data: &Dataset, live: &mut Live, log: &mut Log) {
        let is_logged = live.cpu_seconds >= self.log_at;
        if !(is_logged || self.shown.elapsed() >= SHOW_EVERY) || self.spent > ALLOWANCE + SHARE * live.cpu_seconds {
            return;
        }
        let start = thread_seconds();
        live.progress = learner.progress();
        let snapshot = self.snapshot(&*learner.model(), data, live, is_logged);
        if is_logged {
            self.log_at = GROWTH * live.cpu_seconds;
            log.snapshot(snapshot.clone());
        }
        live.snapshot = Some(snapshot);
        self.shown = Instant::now();
        self.spent += thread_seconds() - start;
    }

    pub fn snapshot(&mut self, model: &dyn Model, data: &Dataset, live: &Live, with_dev: bool) -> Snapshot {
        let items = probe_items(&data.test);
        let said = self.translate(model, 0, &data.test, &items).into_iter().zip(items).map(|((got, right), item)| {
            let note = got.note.map(|note| cut(note.explain(data.test.get(item).source, &self.alphabets.source)));
            Said { output: cut(self.alphabets.target.spell(&got.output)), right, note }
        });
        let said = said.collect();
        let dev_accuracy = if with_dev {
            let dev = self.translate(model, 1, &data.training.dev, &spread(data.training.dev.len(), DEV_PROBES));
            percent(dev.iter().filter(|(_, right)| *right).count() as u64, dev.len() as u64).map(|share| share as f32)
        } else {
            live.snapshot.as_ref().and_then(|earlier| earlier.dev_accuracy)
        };
        Snapshot { progress: live.progress.clone(), cpu: live.cpu_seconds as f32, said, dev_accuracy }
    }

    fn translate(&mut self, model: &dyn Model, set: usize, pairs: &Pairs, items: &[usize]) -> Vec<(Translation, bool)> {
        let inputs: Vec<_> = items.iter().map(|&item| pairs.get(item).source).collect();
        let translations = model.translate(&inputs, &mut self.alphabets);
        let judged = |(got, &item): (Translation, &usize)| {
            let right = self.judges[set].verdict(item, got.accepted(), &self.alphabets.target).right;
            (got, right)
        };
        translations.into_iter().zip(items).map(judged).collect()
    }

    /// Sets the rate and the time left from the last few seconds.
    pub fn time(&mut self, live: &mut Live) {
        let now = Instant::now();
        let progress = &live.progress;
        // The time that a run has spent waiting says nothing of its pace.
        if self.marks.back().is_some_and(|last| now - last.0 > PACE_WINDOW) {
            self.marks.clear();
        }
        self.marks.push_back((now, progress.step, progress.fraction));
        while self.marks.len() > 2 && now - self.marks[0].0 > PACE_WINDOW {
            self.marks.pop_front();
        }
        let (then, step, fraction) = self.marks[0];
        let seconds = (now - then).as_secs_f64();
        let gained = f64::from(progress.fraction - fraction);
        let is_known = seconds > 0.1 && live.tested.is_none();
        live.rate = is_known.then(|| (progress.step - step) / seconds);
        live.seconds_left = (is_known && gained > 0.0).then(|| f64::from(1.0 - progress.fraction) * seconds / gained);
    }
}
