//! The real program, used as people use it. The tests that need other programs are ignored here, and
//! run by `.ci/run`.
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod answers;
mod asking;
mod cases;
mod cluster;
mod commands;
mod extraction;
mod formats;
mod keeping;
mod lab;
mod languages;
mod machines;
mod manual;
mod networks;
mod nodes;
mod released;
mod reuse;
mod scheduler;
mod scores;
mod shipping;
mod speech;
mod ssh;
#[path = "../support/mod.rs"]
mod support;
mod survival;
mod tables;
mod terminals;
mod test_sets;
mod warnings;

use rustix::process::{Pid, Signal, kill_process};

/// A task, to which tests add models.
const TASK: &str = r#"
[automata.M]
start = "a"
edges = [
  { from = "a", read = "0", write = "0", to = "a" },
  { from = "a", read = "1", write = "1", to = "b" },
  { from = "b", read = "",  write = "0", to = "a" },
]

[tasks.bits]
automaton = "M"
train = { lengths = [1, 7] }
test = { lengths = [8, 8] }

[[experiments]]
seeds = 1
"#;

const QUICK: &str = r#"
[models.ostia]
kind = "ostia"

[models.net] # the one to vary
kind = "srn"
hidden = 8
epochs = 3

[models.dtrnn]
kind = "dtrnn"
states = 2
"#;

/// No test waits for it to end.
const ENDLESS: &str = "[models.endless]\nkind = \"srn\"\nhidden = 8\nepochs = 1000000\n";

fn desk(models: &[&str]) -> support::Desk {
    support::Desk::with_study(&format!("{TASK}{}", models.concat()))
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// The ids of the processes that `status` names.
fn workers(desk: &support::Desk) -> Vec<u32> {
    let status = desk.ok(&["status", "study.toml"]);
    status.split("Worker: pid ").skip(1).map(|rest| rest.split(' ').next().unwrap().parse().unwrap()).collect()
}
