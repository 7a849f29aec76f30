//! Each kind's estimate of memory, against the peak of the real binary as it trains and evaluates.
//!
//! `cargo test --test memory -- --ignored --nocapture` prints the table. This is a program of its own, because a process's
//! peak starts from that of its parent.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod support;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::process::Command;
use std::sync::Mutex;
use std::{iter, thread};

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use support::Desk;
use wait4::Wait4;

/// What a run may take beyond its estimate: the code that it loads, and a thread. In MB.
const FIXED: f64 = 12.0;
/// An estimate may be this many times the process's peak. One that is too high refuses a run that would fit.
const MOST_EXCESS: f64 = 4.0;

/// The training pairs, their greatest length, the symbols on each side, and the length of a test input.
type Shape = [usize; 4];

/// Kind, keys and task. In each trial something else takes the memory: weights, pairs, lengths, symbols or the beam.
/// A trial with a `stride` is on frames.
const TRIALS: &[(&str, &str, Shape)] = &[
    ("copy", "", [200_000, 12, 20, 12]),
    ("copy", "", [300_000, 4, 100, 4]),
    ("predictions", "file = 'all.tsv'", [50_000, 20, 20, 20]),
    ("ostia", "", [50_000, 20, 20, 20]),
    ("ostia", "", [2_000, 500, 4, 500]),
    ("ostia", "error_model = true, domain = 2", [20_000, 10, 300, 10]),
    ("ostia", "categories = 'auto'", [200, 60, 1_000, 10]),
    ("rpni", "", [50_000, 20, 20, 20]),
    ("rpni", "", [2_000, 500, 4, 500]),
    ("joint", "epochs = 1", [20_000, 12, 30, 12]),
    ("joint", "epochs = 1", [2_000, 10, 3_000, 10]),
    ("joint", "epochs = 1, hidden = 1024, beam = 1000", [100, 100, 30, 100]),
    ("srn", "epochs = 1, hidden = 1500", [20, 10, 30, 10]),
    ("srn", "epochs = 1, hidden = 1500, trainer = 'online'", [20, 10, 30, 10]),
    ("srn", "epochs = 1", [300, 10, 3_000, 10]),
    ("srn", "epochs = 1, hidden = 64, batch = 256", [256, 500, 4, 500]),
    ("dtrnn", "epochs = 1, states = 80", [16, 10, 200, 10]),
    ("dtrnn", "epochs = 1, states = 100, trainer = 'gradient'", [50, 10, 200, 10]),
    ("dtrnn", "epochs = 1, states = 4, trainer = 'lexicon'", [16, 400, 4, 400]),
    ("seq2seq", "epochs = 1, hidden = 512", [8, 6, 30, 6]),
    ("seq2seq", "epochs = 1", [32, 200, 30, 200]),
    ("seq2seq", "epochs = 1, hidden = 16, embedding = 8", [600, 20, 6_000, 20]),
    ("seq2seq", "epochs = 1, beam = 100", [8, 4, 30, 1_000]),
    ("transformer", "epochs = 1, embedding = 256, hidden = 1024", [8, 6, 30, 6]),
    ("transformer", "epochs = 1, heads = 16", [4, 200, 30, 200]),
    ("transformer", "epochs = 1, beam = 4", [8, 4, 30, 800]),
    ("editor", "epochs = 1, hidden = 256, beam = 50", [8, 6, 30, 6]),
    ("editor", "epochs = 1", [32, 100, 30, 100]),
    ("editor", "epochs = 1, hidden = 2, embedding = 2, nets = 1", [400, 10, 3_000, 10]),
    ("stack", "epochs = 1, hidden = 1500", [8, 6, 30, 6]),
    ("stack", "epochs = 1", [128, 150, 30, 150]),
    ("stack", "epochs = 2, embedding = 32, layers = 8", [2, 250, 30, 250]),
    ("stack", "epochs = 1, embedding = 32, layers = 4, beam = 20", [8, 4, 30, 400]),
    ("factored-dtrnn", "epochs = 1, hidden = 1500, rank = 1000", [8, 6, 30, 6]),
    ("factored-dtrnn", "epochs = 1", [64, 300, 30, 1_000]),
    ("factored-dtrnn", "epochs = 1, hidden = 16, rank = 16", [600, 20, 6_000, 20]),
    ("factored-dtrnn", "epochs = 1, stride = 1", [4, 1_000, 30, 1_000]),
    ("ctc", "epochs = 1, hidden = 1024, stride = 3", [8, 6, 30, 6]),
    ("ctc", "epochs = 1, layers = 2, stride = 2", [64, 150, 30, 1_500]),
    ("raam", "epochs = 1, hidden = 64, order = 2", [40, 20, 300, 20]),
    ("raam", "epochs = 1, hidden = 256, dual = true", [32, 200, 30, 200]),
];

/// Random pairs of a small Mealy machine. The first has the greatest length, and the others at least half of it.
fn write_pairs(desk: &Desk, files: [&str; 2], pairs: usize, longest: usize, symbols: usize) {
    let mut random = ChaCha8Rng::seed_from_u64(pairs as u64);
    let open = |name| BufWriter::new(File::options().create(true).append(true).open(desk.path(name)).unwrap());
    let mut files = files.map(open);
    for pair in 0..pairs {
        let length = if pair == 0 { longest } else { random.random_range(longest.div_ceil(2)..=longest) };
        let read: Vec<usize> = (0..length).map(|_| random.random_range(0..symbols)).collect();
        let before = [0].iter().chain(&read);
        let source: Vec<_> = read.iter().map(|symbol| format!("s{symbol}")).collect();
        let target: Vec<_> =
            read.iter().zip(before).map(|(now, last)| format!("t{}", (now + last % 2) % symbols)).collect();
        files.iter_mut().for_each(|file| writeln!(file, "{}\t{}", source.join(" "), target.join(" ")).unwrap());
    }
}

/// Replaces each source by a recording, with six frames for each symbol.
fn record_sources(desk: &Desk, table: &str) {
    let record = |(number, pair): (usize, &str)| {
        let (source, target) = pair.split_once('\t').unwrap();
        let frames = source.split(' ').flat_map(|symbol| [symbol[1..].parse().unwrap(); 6 * 20]);
        desk.write(&format!("{table}-{number}.npy"), support::sounds::npy_of(20, &Vec::from_iter(frames)));
        format!("{table}-{number}.npy\t{target}\n")
    };
    desk.write(table, desk.read(table).lines().enumerate().map(record).collect::<String>());
}

fn study(kind: &str, keys: &str, [pairs, longest, symbols, tested]: Shape) -> Desk {
    let desk = Desk::with_study(&format!(
        "[tasks.t]\ntrain = {{ file = 'train.tsv' }}\ntest = {{ file = 'test.tsv' }}\n\
         [models]\nm = {{ kind = '{kind}', {keys} }}\n[[experiments]]\nseeds = 1\n"
    ));
    write_pairs(&desk, ["train.tsv", "all.tsv"], pairs, longest, symbols);
    write_pairs(&desk, ["test.tsv", "all.tsv"], 1, tested, symbols);
    if keys.contains("stride") {
        ["train.tsv", "test.tsv"].into_iter().for_each(|table| record_sources(&desk, table));
        desk.write("study.toml", desk.read("study.toml").replace("[models]", "tokens.source = 'frames'\n[models]"));
    }
    desk
}

/// The peak resident size in MB, and what it said.
fn peak(desk: &Desk, command: &mut Command, code: i32) -> (f64, String) {
    let log = File::create(desk.path("log")).unwrap();
    let used = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap().wait4().unwrap();
    assert_eq!(used.status.code(), Some(code), "{}{}", desk.read("study.toml"), desk.read("log"));
    (used.rusage.maxrss as f64 / 1e6, desk.read("log"))
}

/// The estimate, the peak of a worker that reads the task and trains nothing, and the peak of training. In MB.
fn measure(desk: &Desk) -> [f64; 3] {
    let run = || desk.command(&["run", "study.toml", "--jobs", "1"]);
    let (idle, refusal) = peak(desk, run().env("SLURM_MEM_PER_NODE", "1"), 2);
    let mut words = refusal.split_once("needs about ").unwrap().1.split(' ');
    let number: f64 = words.next().unwrap().parse().unwrap();
    let unit = ["B", "kB", "MB", "GB"].into_iter().position(|unit| Some(unit) == words.clone().next()).unwrap();
    [number * 1e3f64.powi(unit as i32 - 2), idle, peak(desk, &mut run(), 0).0]
}

#[test]
#[ignore = "takes minutes"]
fn each_estimate_covers_the_peak_and_is_not_far_above_it() {
    println!("| kind | keys | pairs, length, symbols, test length | estimate | idle | peak |");
    let trials = Mutex::new(TRIALS.iter());
    let fault = |&(kind, keys, shape): &(&str, &str, Shape)| {
        let [estimate, idle, peak] = measure(&study(kind, keys, shape));
        let row = format!("| {kind} | {keys} | {shape:?} | {estimate:.0} | {idle:.0} | {peak:.0} |");
        println!("{row}");
        (peak > idle + estimate + FIXED || estimate > MOST_EXCESS * peak).then_some(row)
    };
    let faults = || Vec::from_iter(iter::from_fn(|| trials.lock().unwrap().next()).filter_map(fault));
    let wrong = thread::scope(|scope| [(); 2].map(|()| scope.spawn(faults)).map(|it| it.join().unwrap()).concat());
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_kind_has_a_trial() {
    let refusal = study("?", "", [2; 4]).refused(&["check", "study.toml"]);
    let kinds: BTreeSet<_> = refusal.split_once("choose from").unwrap().1.split('`').skip(1).step_by(2).collect();
    assert_eq!(kinds, TRIALS.iter().map(|trial| trial.0).collect());
}

#[test]
fn a_net_past_the_limit_is_refused_with_what_takes_the_memory() {
    let advice = |kind, keys, shape| {
        let refusal = study(kind, keys, shape).refused(&["check", "study.toml"]);
        refusal.split_once("help: ").unwrap().1.trim().to_owned()
    };
    let of_stack = advice("stack", "embedding = 32, layers = 8", [40, 1_000, 4, 4]);
    assert!(of_stack.starts_with("split the long pairs") && !of_stack.contains("`hidden`"), "{of_stack}");
    let of_editor = advice("editor", "hidden = 2", [8_000, 10, 12_000, 4]);
    assert!(of_editor.contains("fewer different symbols") && !of_editor.contains('`'), "{of_editor}");
    assert_eq!(advice("transformer", "embedding = 4096", [2; 4]), "make `embedding` smaller");
    assert_eq!(advice("seq2seq", "hidden = 8192", [2; 4]), "make `hidden` smaller");
}

#[test]
fn a_long_pair_that_is_left_out_blocks_no_run() {
    let desk = study("dtrnn", "epochs = 1, trainer = 'lexicon'", [20, 6, 4, 6]);
    write_pairs(&desk, ["train.tsv", "all.tsv"], 1, 8_000, 4);
    let run = |size: &str| {
        let mut run = desk.command(&["run", "study.toml", "--set", size, "--set", "task.train.shuffle=false"]);
        run.env("SLURM_MEM_PER_NODE", "1000");
        run
    };
    peak(&desk, &mut run("task.train.size=20"), 0);
    assert!(peak(&desk, &mut run("task.train.size=21"), 2).1.contains("of up to 8,000 symbols"));
}
