//! What a worker shows of a run as it trains: a few translations, its accuracy on held-out pairs, and its pace.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::cores;
use crate::eval::{Judge, Seen, Set, percent};
use crate::learn::{Learner, Model, Translation};
use crate::scenario::Run;
use crate::store::{Live, Log, Probe, Said, Snapshot};
use crate::symbol::{Alphabets, Pairs};
use crate::task::Dataset;

const PROBES: usize = 8;
/// The most inputs on which held-out accuracy is measured.
const SAMPLE: usize = 100;
/// Longer texts are cut, which bounds the log. A pair is logged once, and an output in every snapshot.
const MAX_PAIR_CHARS: usize = 4_000;
const MAX_CHARS: usize = 300;

/// Translating the probes may take this share of the training time, and so may translating the sample.
const SHARE: f64 = 0.02;
/// Each may take so many seconds more, so that even the shortest run has a few snapshots to replay.
const ALLOWANCE: f64 = 0.002;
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

/// The training time at which a snapshot is next logged: a second later, but after 5 to 25 % more training.
fn next_logging(seconds: f64) -> f64 {
    (seconds + 1.0).clamp(1.05 * seconds, 1.25 * seconds)
}

/// One input from each of so many stretches of a set, unless the model has seen all of that stretch.
fn sample(judge: &Judge, seen: &Seen, data: &Dataset) -> Vec<usize> {
    let is_unseen = seen.lacks_in(data);
    let inputs = judge.inputs();
    let ends = [spread(inputs.len(), SAMPLE), vec![inputs.len()]].concat();
    let unseen = |ends: &[usize]| inputs[ends[0]..ends[1]].iter().find(|&&it| is_unseen(judge.pairs().get(it).source));
    ends.windows(2).filter_map(unseen).copied().collect()
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// Of a long output, the part that tells: from where it leaves the target.
fn said(output: &str, target: &str, right: bool, note: Option<String>) -> Said {
    let same = output.chars().zip(target.chars()).take(MAX_PAIR_CHARS).take_while(|(a, b)| a == b);
    let agreed = (output.len() > MAX_CHARS).then(|| same.map(|(c, _)| c.len_utf8()).sum());
    Said { output: cut(&output[agreed.unwrap_or(0)..], MAX_CHARS), agreed, right, note }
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
    /// Places in the dev set or, if there is none, in the test set.
    sample: Vec<usize>,
    ignore: String,
    /// The CPU seconds that the probes have taken, and the sample. A resumed run counts its earlier share as used up.
    on_probes: f64,
    on_sample: f64,
    /// The training time at which the next one is logged.
    log_at: f64,
    shown: Instant,
    /// Recent times, each with the step and the fraction that the run had reached.
    marks: VecDeque<(Instant, f64, f32)>,
}

impl Monitor {
    pub fn new(run: &Run, data: &Arc<Dataset>, cpu_seconds: f64, log: &mut Log) -> Self {
        let alphabets = data.alphabets.clone();
        let probe = |item| {
            let pair = data.test.get(item);
            let source = alphabets.source.spell(pair.source);
            let target = alphabets.target.spell(pair.target);
            Probe { item, source: cut(&source, MAX_PAIR_CHARS), target: cut(&target, MAX_PAIR_CHARS) }
        };
        log.begin(data.test.len(), probe_items(&data.test).into_iter().map(probe).collect());
        let spent = SHARE * cpu_seconds;
        let log_at = next_logging(cpu_seconds);
        let [test, dev] = [Set::Test, Set::Dev].map(|set| Judge::new(&run.task, data, set));
        let sample = match dev.inputs().is_empty() {
            true => sample(&test, &run.seen(data), data),
            false => sample(&dev, &Seen::of(data.training.pairs.sources().iter(), &alphabets.source), data),
        };
        // Left to the first snapshot, this would use up the time for those that follow.
        test.same_input();
        let ignore = Snapshot::ignore_of(run).to_owned();
        let (shown, marks) = (Instant::now(), VecDeque::new());
        Self { alphabets, test, dev, sample, ignore, on_probes: spent, on_sample: spent, log_at, shown, marks }
    }

    /// Takes a snapshot, if one is due and there is time for it.
    pub fn observe(&mut self, learner: &dyn Learner, live: &mut Live, log: &mut Log) {
        let is_logged = live.cpu_seconds >= self.log_at;
        let budget = ALLOWANCE + SHARE * live.cpu_seconds;
        if !(is_logged || self.shown.elapsed() >= SHOW_EVERY) || self.on_probes > budget {
            return;
        }
        let start = cores::cpu_seconds();
        live.progress = learner.progress();
        let model = learner.usable_model();
        let built = cores::cpu_seconds();
        let mut snapshot = self.probe(&*model, live);
        let probed = cores::cpu_seconds();
        self.on_probes += probed - start;
        if is_logged {
            // An untrained net can be slow to translate. Were it not kept waiting, it would use up the time for long.
            if self.on_sample + (probed - built) * (SAMPLE / PROBES) as f64 <= budget {
                self.measure(&*model, &mut snapshot);
                self.on_sample += cores::cpu_seconds() - probed;
            }
            self.log_at = next_logging(live.cpu_seconds);
            log.snapshot(snapshot.clone());
        }
        // What is live keeps the latest accuracy. The log has each only at the step where it was measured.
        if let Some(earlier) = live.snapshot.as_ref().filter(|_| snapshot.held_out().is_none()) {
            (snapshot.dev_accuracy, snapshot.test_accuracy) = (earlier.dev_accuracy, earlier.test_accuracy);
        }
        live.snapshot = Some(snapshot);
        self.shown = Instant::now();
    }

    /// Of the trained model, whatever time it takes.
    pub fn last_snapshot(&mut self, model: &dyn Model, live: &Live) -> Snapshot {
        let mut snapshot = self.probe(model, live);
        self.measure(model, &mut snapshot);
        snapshot
    }

    fn probe(&mut self, model: &dyn Model, live: &Live) -> Snapshot {
        let test = self.test.pairs();
        let items = probe_items(test);
        let judged = translate(model, &self.test, &items, &mut self.alphabets);
        let said = judged.into_iter().zip(items).map(|((got, right), item)| {
            let pair = test.get(item);
            let note = got.note.map(|note| cut(&note.explain(pair.source, &self.alphabets.source), MAX_CHARS));
            let [output, target] = [&got.output[..], pair.target].map(|string| self.alphabets.target.spell(string));
            said(&output, &target, right, note)
        });
        let ignore = Some(self.ignore.clone());
        let (progress, cpu) = (live.progress.clone(), live.cpu_seconds as f32);
        Snapshot { progress, cpu, said: said.collect(), dev_accuracy: None, test_accuracy: None, ignore }
    }

    /// On the dev set, or on the test set if there is none. No learner hears of the result.
    fn measure(&mut self, model: &dyn Model, snapshot: &mut Snapshot) {
        let (judge, accuracy) = match self.dev.inputs().is_empty() {
            false => (&self.dev, &mut snapshot.dev_accuracy),
            true => (&self.test, &mut snapshot.test_accuracy),
        };
        let right = translate(model, judge, &self.sample, &mut self.alphabets).iter().filter(|it| it.1).count();
        *accuracy = percent(right as u64, self.sample.len() as u64).map(|share| share as f32);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_output_is_kept_as_far_as_its_first_mistake_and_beyond() {
        let target = "é b ".repeat(200) + "c " + &"d ".repeat(200);
        let output = target.replace('c', "x");
        let said = said(&output, &target, false, None);
        let whole = said.whole(&Probe { item: 0, source: String::new(), target });
        assert!(said.output.starts_with("x d") && said.output.chars().count() == MAX_CHARS + 1);
        assert!(output.starts_with(whole.trim_end_matches('…')) && whole.contains("é b x d"));
    }
}
