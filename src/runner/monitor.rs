//! What a worker shows of a run as it trains: a few translations, and its pace.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::eval::{Judge, Set, percent};
use crate::learn::{Learner, Model, Translation};
use crate::store::{Live, Log, Probe, Said, Snapshot};
use crate::symbol::{Alphabets, Pairs};
use crate::task::{Dataset, Task};

const PROBES: usize = 8;
const DEV_PROBES: usize = 100;
/// Longer texts are cut, which bounds the log.
const MAX_CHARS: usize = 300;

/// Snapshots may take this share of the training time.
const SHARE: f64 = 0.02;
/// They may take so many seconds more, so that even the shortest run has a few to replay.
const ALLOWANCE: f64 = 0.002;
/// A snapshot is logged whenever the training time has grown by this factor.
const GROWTH: f64 = 1.25;
const SHOW_EVERY: Duration = Duration::from_millis(250);
const PACE_WINDOW: Duration = Duration::from_secs(5);

/// The CPU time that this thread has used, in seconds.
pub fn thread_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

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

/// The translations of some of a judge's pairs, each with whether it is right.
fn translate(model: &dyn Model, judge: &Judge, items: &[usize], alphabets: &mut Alphabets) -> Vec<(Translation, bool)> {
    let inputs: Vec<_> = items.iter().map(|&item| judge.pairs().get(item).source).collect();
    let translations = model.translate(&inputs, alphabets);
    let judged = |(got, &item): (Translation, &usize)| {
        let right = judge.verdict(item, got.accepted(), &alphabets.target).right;
        (got, right)
    };
    translations.into_iter().zip(items).map(judged).collect()
}

pub struct Monitor {
    alphabets: Alphabets,
    test: Judge,
    dev: Judge,
    /// The CPU seconds that snapshots have taken. A resumed run counts its earlier share as used up.
    spent: f64,
    /// The training time at which the next one is logged.
    log_at: f64,
    shown: Instant,
    /// Recent times, each with the step and the fraction that the run had reached.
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
        let [test, dev] = [Set::Test, Set::Dev].map(|set| Judge::new(task, data, set));
        Self { alphabets, test, dev, spent, log_at, shown: Instant::now(), marks: VecDeque::new() }
    }

    /// Takes a snapshot, if one is due and there is time for it.
    pub fn observe(&mut self, learner: &dyn Learner, live: &mut Live, log: &mut Log) {
        let is_logged = live.cpu_seconds >= self.log_at;
        if !(is_logged || self.shown.elapsed() >= SHOW_EVERY) || self.spent > ALLOWANCE + SHARE * live.cpu_seconds {
            return;
        }
        let start = thread_seconds();
        live.progress = learner.progress();
        let snapshot = self.snapshot(&*learner.model(), live, is_logged);
        if is_logged {
            self.log_at = GROWTH * live.cpu_seconds;
            log.snapshot(snapshot.clone());
        }
        live.snapshot = Some(snapshot);
        self.shown = Instant::now();
        self.spent += thread_seconds() - start;
    }

    pub fn snapshot(&mut self, model: &dyn Model, live: &Live, with_dev: bool) -> Snapshot {
        let test = self.test.pairs();
        let items = probe_items(test);
        let judged = translate(model, &self.test, &items, &mut self.alphabets);
        let said = judged.into_iter().zip(items).map(|((got, right), item)| {
            let note = got.note.map(|note| cut(note.explain(test.get(item).source, &self.alphabets.source)));
            Said { output: cut(self.alphabets.target.spell(&got.output)), right, note }
        });
        let said = said.collect();
        let dev_accuracy = if with_dev {
            let inputs = self.dev.inputs();
            let items: Vec<_> = spread(inputs.len(), DEV_PROBES).into_iter().map(|place| inputs[place]).collect();
            let dev = translate(model, &self.dev, &items, &mut self.alphabets);
            percent(dev.iter().filter(|(_, right)| *right).count() as u64, dev.len() as u64).map(|share| share as f32)
        } else {
            live.snapshot.as_ref().and_then(|earlier| earlier.dev_accuracy)
        };
        Snapshot { progress: live.progress.clone(), cpu: live.cpu_seconds as f32, said, dev_accuracy }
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
