//! Kills, rival workers, full disks, damage, and stores from other versions.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;

use crate::support::{BINARY, Desk, eventually, said};
use crate::{ENDLESS, QUICK, desk, signal, workers};

/// Each takes long enough to be caught part way.
const LONGER: &str = r#"
[models.adam]
kind = "srn"
hidden = 16
epochs = 400

[models.online]
kind = "srn"
trainer = "online"
hidden = 16
epochs = 400

[models.alopex]
kind = "dtrnn"
preset = "paper"
states = 3
epochs = 20000

[models.joint]
kind = "joint"
"#;

const RUN: [&str; 4] = ["run", "study.toml", "--jobs", "1"];

fn epoch(desk: &Desk) -> Option<u64> {
    desk.ok(&["status", "study.toml"]).split_once("ep ")?.1.split('/').next()?.parse().ok()
}

#[test]
fn kills_and_rival_workers_change_no_fingerprint() {
    let desk = desk(&[LONGER, QUICK]);
    desk.ok(&["run", "study.toml", "--store", "calm"]);
    let calm = desk.field("fingerprint", &["--store", "calm"]);
    assert!(calm.values().all(|fingerprint| fingerprint.is_string()));

    let mut patience = 20;
    while desk.count("done") < calm.len() {
        let mut rivals = [desk.start(&RUN), desk.start(&RUN)];
        std::thread::sleep(Duration::from_millis(patience));
        for rival in &mut rivals {
            rival.kill().unwrap();
            rival.wait().unwrap();
        }
        patience = patience * 3 / 2;
    }
    assert_eq!(desk.field("fingerprint", &[]), calm);
}

#[test]
fn two_workers_train_each_run_once_between_them() {
    let desk = desk(&[QUICK]);
    desk.write("study.toml", desk.read("study.toml").replace("seeds = 1", "seeds = 20"));
    let start = || desk.command(&RUN).stdout(std::process::Stdio::null()).stderr(std::process::Stdio::piped()).spawn();
    let logs =
        [start(), start()].map(|worker| String::from_utf8(worker.unwrap().wait_with_output().unwrap().stderr).unwrap());
    assert_eq!(desk.count("done"), 60, "{logs:?}");
    // A second trainer would have begun the same log again.
    for path in desk.field("path", &[]).values() {
        let log = desk.read(&format!("{}/log.jsonl", path.as_str().unwrap()));
        assert_eq!(log.matches("\"probes\":{").count(), 1);
    }
}

#[test]
fn sigint_and_sigterm_save_first_and_a_hang_up_stops_nothing() {
    let desk = desk(&[ENDLESS]);
    let mut saved = 0;
    for sent in [Signal::INT, Signal::TERM] {
        let mut worker = desk.start(&RUN);
        eventually("it goes on", || desk.count("running") == 1 && epoch(&desk) > Some(saved));
        signal(worker.id(), Signal::HUP);
        let seen = epoch(&desk);
        eventually("it outlives the hang-up", || epoch(&desk) > seen);
        let seen = epoch(&desk);
        signal(worker.id(), sent);
        assert_eq!(worker.wait().unwrap().code(), Some(128 + sent.as_raw()));
        assert!(epoch(&desk) >= seen);
        saved = epoch(&desk).unwrap();
    }
}

#[test]
fn a_killed_run_goes_on_from_its_checkpoint() {
    let desk = desk(&[ENDLESS]);
    let checkpoint = desk.folder("bits/endless/1").join("checkpoint.bin");
    let mut worker = desk.start(&RUN);
    eventually("it saves by itself", || checkpoint.exists());
    worker.kill().unwrap();
    worker.wait().unwrap();
    let saved = epoch(&desk);
    assert!(saved > Some(0));
    assert!(desk.ok(&["status", "study.toml"]).contains(&format!("pid {} on", worker.id())));

    // Points carry the time at which they were reached, so a run that began anew would log other ones.
    let log = checkpoint.with_file_name("log.jsonl");
    let first_points = || fs::read_to_string(&log).unwrap().lines().take(12).collect::<String>();
    let before = first_points();
    let mut worker = desk.start(&RUN);
    eventually("it passes the checkpoint", || {
        let now = epoch(&desk);
        assert!(now >= saved, "it went back from {saved:?} to {now:?}");
        now > saved
    });
    signal(worker.id(), Signal::TERM);
    worker.wait().unwrap();
    assert!(before.contains("\"cpu\"") && first_points() == before);
}

#[test]
fn status_says_why_a_detached_worker_died_until_another_takes_over() {
    let desk = desk(&[&ENDLESS.replace("hidden = 8", "hidden = 200")]);
    let status = || desk.ok(&["status", "study.toml"]);
    let mut cramped = desk.program("sh");
    cramped.args(["-c", "ulimit -f 64; exec \"$0\" run study.toml --detach", BINARY]);
    said(cramped, "");
    eventually("the full disk is named", || status().contains("failed: cannot write"));

    desk.ok(&["run", "study.toml", "--detach"]);
    assert!(!status().contains("failed"));
    signal(workers(&desk)[0], Signal::KILL);
    eventually("the kill is named", || status().contains("was killed"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_suspended_worker_is_named_and_can_be_stopped() {
    let desk = desk(&[ENDLESS]);
    desk.ok(&["run", "study.toml", "--detach"]);
    signal(workers(&desk)[0], Signal::STOP);
    eventually("status tells", || desk.ok(&["status", "study.toml"]).contains("it is suspended"));
    let said = desk.call(&["stop", "study.toml"]);
    assert!(said.err.contains("was suspended") && said.out.contains("Every run is saved"), "{said:?}");
}

#[test]
fn a_detached_worker_is_seen_and_stopped() {
    let desk = desk(&[ENDLESS, QUICK]);
    desk.ok(&["run", "study.toml", "--detach", "--jobs", "1"]);
    eventually("short runs end beside the long one", || desk.count("done") == 3);
    assert_eq!(workers(&desk).len(), 1);
    assert!(desk.ok(&["stop", "study.toml"]).contains("Stopped 1 worker"));
    assert_eq!((workers(&desk), desk.count("waiting")), (vec![], 1));
}

#[test]
fn a_full_disk_is_an_error_that_harms_nothing() {
    let desk = desk(&[QUICK, "[models.large]\nkind = \"srn\"\nhidden = 200\nepochs = 1\n"]);
    desk.ok(&["run", "study.toml", "--only", "*/ostia/*"]);
    let before = desk.field("fingerprint", &["--only", "*/ostia/*"]);
    let mut cramped = desk.program("sh");
    cramped.args(["-c", "ulimit -f 64; exec \"$0\" run study.toml", BINARY]);
    let said = said(cramped, "");
    assert!(said.code == 2 && said.err.contains("cannot write"), "{said:?}");
    assert_eq!((desk.field("fingerprint", &["--only", "*/ostia/*"]), desk.count("error")), (before, 0));
    desk.ok(&RUN);
    assert_eq!(desk.count("done"), 4);
}

#[test]
#[cfg(target_os = "linux")]
fn runs_that_do_not_fit_together_take_turns_and_one_that_never_would_is_refused() {
    let model = |seed| format!("[models.big{seed}]\nkind = \"srn\"\nhidden = {}\nepochs = 1\n", 1_000 + seed);
    let desk = desk(&[&(0..4).map(model).collect::<String>()]);
    let call = |flags: &[&str]| {
        let mut command = desk.command(&[&RUN, flags].concat());
        command.env("SLURM_MEM_PER_NODE", "100");
        said(command, "")
    };
    assert_eq!(call(&["--set", "tasks.bits.train.lengths=[1,2]", "--set", "tasks.bits.test.lengths=[1,2]"]).code, 0);
    let journal = fs::read_dir(desk.path("translab-runs/workers")).unwrap().next().unwrap().unwrap().path();
    let mut in_hand = 0;
    for line in fs::read_to_string(journal).unwrap().lines() {
        in_hand += i32::from(line.contains("claimed")) - i32::from(line.contains("released"));
        assert!(in_hand < 4);
    }

    let refused = call(&["--set", "tasks.bits.train.lengths=[1,22]"]);
    assert!(refused.code == 2 && refused.err.contains("4 runs left waiting"), "{refused:?}");
    let mut check = desk.command(&["check", "study.toml", "--set", "tasks.bits.train.lengths=[1,22]"]);
    check.env("SLURM_MEM_PER_NODE", "100");
    assert!(said(check, "").err.contains("pairs needs about"));
}

#[test]
fn a_damaged_file_is_named_and_costs_its_run_alone() {
    let desk = desk(&[QUICK]);
    desk.ok(&RUN);
    let before = desk.field("fingerprint", &[]);
    for file in ["result.json", "model.bin", "predictions.bin"] {
        let path = desk.folder("bits/net/1").join(file);
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        let said = desk.call(&RUN);
        assert!(said.code == 0 && said.err.contains(file) && said.err.contains("Training 1 run "), "{said:?}");
        assert_eq!(desk.field("fingerprint", &[]), before);
    }
}

#[test]
fn a_store_from_a_newer_version_is_refused_untouched() {
    let desk = desk(&[QUICK]);
    desk.write("translab-runs/store.json", r#"{"format": 99, "program": "translab"}"#);
    for command in ["run", "report", "status"] {
        assert!(desk.refused(&[command, "study.toml"]).contains("newer"));
    }
    assert_eq!(fs::read_dir(desk.path("translab-runs")).unwrap().count(), 1);
}
