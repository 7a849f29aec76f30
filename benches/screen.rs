//! The lab's speed, bytes and memory, seen from a pseudo-terminal of 80×24: `cargo bench --bench screen`.
//! It reads `/proc`, so it needs Linux.
#![allow(clippy::unwrap_used, reason = "a benchmark")]

#[path = "../tests/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use support::terminal::Terminal;
use support::{Desk, eventually};

const STUDY: &str = "include = [\"tour\"]\n[[experiments]]\n";
const SAMPLE: Duration = Duration::from_secs(10);

fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1e3
}

fn open(desk: &Desk, arguments: &[&str]) -> Terminal {
    let start = Instant::now();
    let lab = Terminal::open(&desk.command(arguments), 80, 24);
    lab.shows("Translations");
    println!("  first frame after {:.0?}", start.elapsed());
    lab
}

/// Presses each key in turn, and waits for the screen to show its answer.
fn time_keys(lab: &mut Terminal, what: &str, keys: impl Iterator<Item = (&'static str, String)>) {
    let time = |(key, answer): (&str, String)| {
        sleep(Duration::from_millis(23));
        let start = Instant::now();
        lab.keys(key);
        lab.shows(&answer);
        start.elapsed()
    };
    let mut times: Vec<_> = keys.map(time).collect();
    times.sort();
    let [median, slow] = [50, 99].map(|share| times[times.len() * share / 100]);
    println!("  {what}: key to frame {median:.1?} at the median, {slow:.1?} at the 99th percentile");
}

fn time_views(lab: &mut Terminal) {
    let views = [
        ("2", "╭ Compare"),
        ("3", "╭ Results"),
        ("4", ", . pair"),
        ("5", "╭ Scenario"),
        ("6", "╭ Task"),
        ("1", "╭ Runs"),
    ];
    time_keys(lab, "changing view", views.into_iter().cycle().take(300).map(|(key, answer)| (key, answer.to_owned())));
}

fn traffic(lab: &Terminal, what: &str) {
    sleep(Duration::from_secs(1));
    let bytes = lab.seen().bytes.len();
    let cpu = cpu_seconds(lab.pid());
    sleep(SAMPLE);
    let bytes = lab.seen().bytes.len() - bytes;
    let cpu = cpu_seconds(lab.pid()) - cpu;
    let seconds = SAMPLE.as_secs_f64();
    println!("  {what}: {:.0} bytes a second, {:.1} % of a core", bytes as f64 / seconds, 100.0 * cpu / seconds);
}

fn tour() {
    let desk = Desk::new();
    let start = Instant::now();
    let mut lab = open(&desk, &["tour", "--jobs", "2"]);
    traffic(&lab, "watching");
    lab.keys("4");
    traffic(&lab, "watching Inside");
    lab.keys("1");
    while lab.text().lines().next().is_some_and(|header| header.contains("thread")) {
        sleep(Duration::from_millis(200));
    }
    println!("  trained in {:.0?}", start.elapsed());
    lab.keys("g4");
    lab.shows("step 1 of");
    let steps = [("\x1b[C", "step 2 of"), ("\x1b[D", "step 1 of")].into_iter().cycle().take(200);
    time_keys(&mut lab, "stepping through a trace", steps.map(|(key, answer)| (key, answer.to_owned())));
}

fn while_training() {
    println!("While two threads train");
    let desk = Desk::with_study(&format!("{STUDY}tasks = [\"shapes\"]\nmodels = [\"srn\", \"ostia\"]\nseeds = 20"));
    let mut lab = open(&desk, &["study.toml", "--jobs", "2"]);
    lab.shows("running");
    traffic(&lab, "watching");
    time_views(&mut lab);
    assert!(lab.text().contains("running"));
    let start = Instant::now();
    desk.write("study.toml", desk.read("study.toml").replace("seeds = 20", "seeds = 21"));
    lab.until("the new runs", |screen| screen.contents().lines().next().is_some_and(|top| top.contains(" 42 ")));
    println!("  an edit shows after {:.0?}", start.elapsed());
}

/// Every row has forty logs behind it.
fn many_seeds() {
    println!("The scenario asynchronous");
    let desk = Desk::new();
    let mut lab = open(&desk, &["asynchronous", "--jobs", "2"]);
    traffic(&lab, "watching");
    while lab.text().lines().next().is_some_and(|header| header.contains("thread")) {
        sleep(Duration::from_millis(200));
    }
    drop(lab);
    lab = open(&desk, &["asynchronous"]);
    let rows = (3..=16).map(|row| ("j", row)).chain((2..=15).rev().map(|row| ("k", row))).cycle().take(280);
    time_keys(&mut lab, "moving", rows.map(|(key, row)| (key, format!("row {row} of 16"))));
    println!("  peak memory {:.0} MB", megabytes(lab.pid()));
}

fn many_rows() {
    println!("10,000 rows that wait");
    let vary = format!("vary = {{ 'model.hidden' = {0:?}, 'model.epochs' = {0:?} }}", Vec::from_iter(1..=100));
    let desk = Desk::with_study(&format!("{STUDY}tasks = ['T3']\nmodels = ['srn']\n{vary}"));
    let mut lab = open(&desk, &["study.toml", "--watch"]);
    lab.keys("gmj");
    time_keys(&mut lab, "scrolling, with pins", (3..300).map(|place| ("j", format!(" {place} of 10,001"))));
}

fn large_store() {
    println!("A store of 10,000 runs");
    let task = "set = { \"task.train.lengths\" = [1, 6], \"task.test.lengths\" = [7, 7] }";
    let desk = Desk::with_study(&format!("{STUDY}tasks = [\"T3\"]\nmodels = [\"ostia\"]\nseeds = 10000\n{task}"));
    let start = Instant::now();
    desk.ok(&["run", "study.toml"]);
    println!("  trained in {:.1?}", start.elapsed());
    let mut lab = open(&desk, &["study.toml"]);
    time_keys(
        &mut lab,
        "folding",
        ["▸ -ostia", "▸ +ostia"].into_iter().cycle().take(101).map(|it| ("f", it.to_owned())),
    );
    time_keys(&mut lab, "scrolling", (3..500).map(|place| ("j", format!(" {place} of 10,002"))));
    let orders = ["active first", "best first", "─ 3 states"].into_iter().cycle().take(99);
    time_keys(&mut lab, "ordering", orders.map(|it| ("o", it.to_owned())));
    time_views(&mut lab);
    traffic(&lab, "with nothing to do");
    println!("  peak memory {:.0} MB", megabytes(lab.pid()));
}

fn overhead(model: &str, task: &str, keys: &str) {
    println!("One long run of {model}, watched");
    let desk =
        Desk::with_study(&format!("{STUDY}tasks = [{task:?}]\nmodels = [{model:?}]\nseeds = 1\nset = {{ {keys} }}"));
    let lab = open(&desk, &["study.toml", "--watch"]);
    let mut worker = desk.start(&["run", "study.toml", "--jobs", "1"]);
    eventually("it is done", || lab.text().contains("1 done"));
    let working = cpu_seconds(worker.id());
    let watching = cpu_seconds(lab.pid());
    worker.wait().unwrap();
    let training = desk.report(&[])["runs"][0]["metrics"]["cpu_seconds"].as_f64().unwrap();
    let more = 100.0 * ((working + watching) / training - 1.0);
    println!("  training {training:.1} s, the whole worker {working:.1} s, the lab {watching:.2} s: {more:.1} % more");
}

fn main() {
    println!("The tour");
    tour();
    while_training();
    many_seeds();
    many_rows();
    large_store();
    overhead("srn", "shapes", "\"model.epochs\" = 300");
    overhead("alopex", "T3", "\"model.states\" = 2, \"model.epochs\" = 300000");
}
