//! Kills, stops, suspends and hangs up on workers at random, and reports whether any bit changed:
//! `cargo bench --bench soak -- [DISTURBANCES [SEED]]`.
//!
//! Every kind in the program's schema takes part, once for each of its trainers. Each is trained in
//! peace first, and then again and again while it is disturbed.
#![allow(clippy::unwrap_used, reason = "a tool for maintainers")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::{Child, ExitCode, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use support::Desk;

/// One output for each input, which suits every kind.
const TASK: &str = r#"
[automata.M]
start = "even"
edges = [
  { from = "even", read = "0", write = "a", to = "even" },
  { from = "even", read = "1", write = "b", to = "odd" },
  { from = "odd", read = "0", write = "b", to = "odd" },
  { from = "odd", read = "1", write = "c", to = "even" },
]

[tasks.bits]
automaton = "M"
train = { lengths = [1, 7] }
test = { lengths = [8, 10] }
"#;

/// For the kinds that take frames.
const SOUNDS: &str = "[tasks.bits]\ntrain.file = 'tones.tsv'\ntokens.source = 'frames'\n";
const ON_FRAMES: &str = "stride = 3\n";

/// A quick kind gets as many seeds as keep a worker busy for this long.
const WORK: Duration = Duration::from_secs(3);
const MAX_SEEDS: u128 = 300;
/// A kind whose default keys train for longer than this is given only a few epochs.
const LONGEST_RUN: Duration = Duration::from_secs(10);
const FEW_EPOCHS: usize = 3;
/// Long enough for a worker to have saved by itself.
const LONGEST_PEACE_MILLISECONDS: u64 = 1_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Disturbance {
    Kill,
    Terminate,
    Interrupt,
    HangUp,
    Suspend,
    /// `translab stop`.
    Stop,
    /// A second worker comes, and the first is killed.
    Rival,
}

const DISTURBANCES: [Disturbance; 7] = {
    use Disturbance::*;
    [Kill, Terminate, Interrupt, HangUp, Suspend, Stop, Rival]
};

/// The values that a schema lists.
fn constants(schema: &Value) -> Vec<&str> {
    let alternatives = ["oneOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    let listed = schema["enum"].as_array().into_iter().flatten().chain([&schema["const"]]).filter_map(Value::as_str);
    listed.chain(alternatives.flat_map(constants)).collect()
}

/// A name and the keys of a model, for each kind and trainer.
fn models() -> Vec<(String, String)> {
    let schema: Value = serde_json::from_str(&Desk::new().ok(&["schema"])).unwrap();
    let mut models = Vec::new();
    for kind in schema["properties"]["models"]["additionalProperties"]["oneOf"].as_array().unwrap() {
        let name = kind["properties"]["kind"]["const"].as_str().unwrap();
        let mut keys = format!("kind = \"{name}\"\n");
        if kind["required"].as_array().unwrap().contains(&"file".into()) {
            keys += "file = \"test.tsv\"\n";
        }
        let trainers = constants(&kind["properties"]["trainer"]);
        models.extend(trainers.iter().map(|it| (format!("{name} {it}"), format!("{keys}trainer = \"{it}\"\n"))));
        if kind["properties"]["stride"].is_object() {
            models.push((format!("{name} on frames"), format!("{keys}{ON_FRAMES}")));
        }
        models.extend((trainers.is_empty() && name != "ctc").then(|| (name.to_owned(), keys)));
    }
    models
}

/// For each run, all that must not change: its status, its metrics, and the bytes of its model and predictions.
fn bits(desk: &Desk, options: &[&str]) -> BTreeMap<String, (Value, [Option<Vec<u8>>; 2])> {
    let mut bits = BTreeMap::new();
    for run in desk.report(options)["runs"].as_array().unwrap() {
        let mut metrics = run["metrics"].as_object().cloned().unwrap_or_default();
        metrics.remove("cpu_seconds");
        let folder = desk.path(run["path"].as_str().unwrap());
        let files = ["model.bin", "predictions.bin"].map(|name| fs::read(folder.join(name)).ok());
        bits.insert(run["id"].to_string(), (serde_json::json!([run["status"], run["fingerprint"], metrics]), files));
    }
    bits
}

/// `None` if it takes too long to wait for.
fn time_one_run(desk: &Desk) -> Option<Duration> {
    let start = Instant::now();
    let mut worker = desk.start(&["run", "study.toml", "--store", "calm"]);
    while worker.try_wait().unwrap().is_none() && start.elapsed() < LONGEST_RUN {
        sleep(Duration::from_millis(10));
    }
    let time = start.elapsed();
    worker.kill().unwrap();
    worker.wait().unwrap();
    (time < LONGEST_RUN).then_some(time)
}

struct Soak {
    desk: Desk,
    random: ChaCha8Rng,
    done: BTreeMap<Disturbance, usize>,
}

impl Soak {
    fn new(keys: &str, seed: u64) -> Self {
        let task = if keys.contains(ON_FRAMES) { SOUNDS } else { TASK };
        let study = |keys: &str, seeds| format!("{task}[models.m]\n{keys}[[experiments]]\nseeds = {seeds}\n");
        let desk = Desk::with_study(&study(keys, 1));
        support::sounds::write_melodies(desk.root(), "tones", 0..200);
        desk.write("test.tsv", desk.ok(&["sample", "study.toml", "bits", "--split", "test"]));
        let (keys, seeds) = match time_one_run(&desk) {
            Some(time) => (keys.to_owned(), WORK.as_millis().div_ceil(time.as_millis().max(1)).min(MAX_SEEDS)),
            None => (format!("{keys}epochs = {FEW_EPOCHS}\n"), 1),
        };
        desk.write("study.toml", study(&keys, seeds));
        desk.ok(&["run", "study.toml", "--store", "calm"]);
        Self { desk, random: ChaCha8Rng::seed_from_u64(seed), done: BTreeMap::new() }
    }

    fn start(&mut self, flags: &[&str]) -> Child {
        let jobs = self.random.random_range(1..=2).to_string();
        let said = File::options().append(true).create(true).open(self.desk.path("said")).unwrap();
        let mut command = self.desk.command(&["run", "study.toml", "--jobs", &jobs]);
        command.args(flags).stdout(Stdio::null()).stderr(said).spawn().unwrap()
    }

    fn pause(&mut self) {
        sleep(Duration::from_millis(self.random.random_range(20..LONGEST_PEACE_MILLISECONDS)));
    }

    /// Gives the worker that carries on.
    fn disturb(&mut self, mut worker: Child) -> Child {
        let disturbance = DISTURBANCES[self.random.random_range(0..DISTURBANCES.len())];
        *self.done.entry(disturbance).or_default() += 1;
        let pid = Pid::from_child(&worker);
        let send = |signal| kill_process(pid, signal).unwrap();
        let mut rival = None;
        match disturbance {
            Disturbance::Kill => send(Signal::KILL),
            Disturbance::Terminate => send(Signal::TERM),
            Disturbance::Interrupt => send(Signal::INT),
            Disturbance::Stop => drop(self.desk.ok(&["stop", "study.toml"])),
            Disturbance::HangUp => {
                send(Signal::HUP);
                return worker;
            }
            Disturbance::Suspend => {
                send(Signal::STOP);
                self.pause();
                send(Signal::CONT);
                return worker;
            }
            Disturbance::Rival => {
                rival = Some(self.start(&[]));
                self.pause();
                send(Signal::KILL);
            }
        }
        worker.wait().unwrap();
        rival.unwrap_or_else(|| self.start(&[]))
    }

    fn count(&self) -> usize {
        self.done.values().sum()
    }

    /// Trains every run once: in an empty store or, every other time, over the results that are there.
    fn round(&mut self, number: usize, most: usize) {
        let is_fresh = number % 2 == 1;
        if number > 0 && !is_fresh {
            fs::remove_dir_all(self.desk.path("translab-runs")).unwrap();
        }
        let mut worker = self.start(if is_fresh { &["--fresh"] } else { &[] });
        while self.count() < most {
            self.pause();
            // Only what meets a living worker counts.
            if worker.try_wait().unwrap().is_some() {
                break;
            }
            worker = self.disturb(worker);
        }
        worker.wait().unwrap();
        self.start(&[]).wait().unwrap();
    }
}

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|word| word.parse::<usize>().ok());
    let wanted = numbers.next().unwrap_or(1_000);
    let seed = numbers.next().unwrap_or(1);
    let models = models();
    let mut all: BTreeMap<Disturbance, usize> = BTreeMap::new();
    let mut faults = 0;
    println!("{:20} {:>12} {:>13} {:>7} {:>10}", "model", "disturbances", "runs compared", "changed", "complaints");
    for (place, (name, keys)) in models.iter().enumerate() {
        let mut soak = Soak::new(keys, (seed * models.len() + place) as u64);
        let calm = bits(&soak.desk, &["--store", "calm"]);
        let share = wanted.div_ceil(models.len());
        let mut rounds = 0;
        let mut changed = 0;
        while soak.count() < share {
            soak.round(rounds, share);
            rounds += 1;
            changed += bits(&soak.desk, &[]).iter().filter(|(id, bits)| calm[*id] != **bits).count();
        }
        // A damaged file would be mended by training again, and so would show in no bit.
        let said = soak.desk.read("said") + &soak.desk.call(&["store"]).err;
        let complaints: Vec<_> =
            said.lines().filter(|line| line.contains("error") || line.contains("damaged")).collect();
        println!("{name:20} {:>12} {:>13} {changed:>7} {:>10}", soak.count(), rounds * calm.len(), complaints.len());
        complaints.iter().for_each(|line| println!("  {line}"));
        faults += changed + complaints.len();
        soak.done.iter().for_each(|(&disturbance, count)| *all.entry(disturbance).or_default() += count);
    }
    println!("\n{} disturbances with seed {seed}: {all:?}", all.values().sum::<usize>());
    println!("{}", if faults == 0 { "No bit changed." } else { "Something changed, or was damaged." });
    if faults == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
