//! One store seen from two machines whose locks do not reach each other.
//!
//! Two `bindfs` mounts of one folder are such machines, and also remember missing files as NFS does.
//! Where there is no FUSE, the other machine's worker is a set of files that nothing locks.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{FlockType, Signal, fcntl_getlk};
use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{Desk, eventually};
use crate::{ENDLESS, QUICK, desk, signal};

const HELD: &str = "bits/net/1";
const ID: &str = "1700000000000-node7-4711";

/// Writes what a worker on another machine has written, once it holds one run. Gives its own files.
fn worker_elsewhere(desk: &Desk) -> Vec<String> {
    desk.ok(&["run", "study.toml", "--only", "*/ostia/*"]);
    let folder = desk.folder(HELD);
    let name = folder.file_name().unwrap().to_str().unwrap();
    let info = json!({ "format": 1, "id": ID, "host": "node7", "pid": 4711, "started": 1.7e9, "jobs": 1,
        "role": "foreground", "scenario": "study.toml", "set": [], "only": [], "shard": null, "slurm_job": null });
    let journal =
        format!("{}\n{}\n{}\n", json!({ "worker": info }), json!({ "wants": [name] }), json!({ "claimed": name }));
    let live = json!({ "format": 1, "runs": {} }).to_string();
    let files = [("jsonl", journal), ("live.json", live), ("lock", String::new())];
    desk.write(&format!("translab-runs/runs/{name}/held-by.{ID}"), "");
    let write = |(extension, text)| {
        let path = format!("translab-runs/workers/{ID}.{extension}");
        desk.write(&path, text);
        path
    };
    files.into_iter().map(write).collect()
}

fn last_heard(desk: &Desk, files: &[String], time: SystemTime) {
    files.iter().for_each(|file| File::open(desk.path(file)).unwrap().set_modified(time).unwrap());
}

#[test]
fn a_worker_elsewhere_is_believed_until_it_falls_silent() {
    let desk = desk(&[QUICK]);
    let files = worker_elsewhere(&desk);
    // However slow this test is, it has just been heard.
    last_heard(&desk, &files, SystemTime::now() + Duration::from_secs(3_600));
    assert!(desk.ok(&["status", "study.toml"]).contains("pid 4711 on node7"));
    let scenario = desk.read("study.toml");
    desk.write("study.toml", scenario.replace("epochs = 3", "epochs = 2"));
    desk.ok(&["store", "study.toml", "--prune", "--yes"]);
    desk.write("study.toml", scenario);
    assert!(desk.folder(HELD).exists());

    let mut worker = desk.start(&["run", "study.toml"]);
    eventually("the other runs are trained", || desk.count("done") == 2);
    std::thread::sleep(Duration::from_millis(700));
    assert!(!desk.folder(HELD).join("log.jsonl").exists());

    last_heard(&desk, &files, SystemTime::now() - Duration::from_secs(40));
    assert!(worker.wait().unwrap().success());
    assert_eq!(desk.count("done"), 3);
}

/// NFSv3 keeps a lock until the node that took it comes back.
#[test]
fn the_lock_of_a_dead_node_blocks_no_run_for_ever() {
    let desk = desk(&[QUICK]);
    let files = worker_elsewhere(&desk);
    let lock = File::create(desk.path(&files[2])).unwrap();
    let silent_for = |seconds| {
        // Closing the file that is touched drops this process's lock on it.
        last_heard(&desk, &files, SystemTime::now() - Duration::from_secs(seconds));
        fcntl_lock(&lock, FlockOperation::NonBlockingLockExclusive).unwrap();
        desk.ok(&["status", "study.toml"])
    };
    assert!(silent_for(60).contains("Worker: pid 4711 on node7"));
    assert!(!silent_for(3_600).contains("Worker: pid 4711 on node7"));
    desk.ok(&["run", "study.toml"]);
    assert_eq!(desk.count("done"), 3);
    assert!(desk.path(&files[0]).exists(), "it may only be suspended, and would need its journal");
}

#[test]
fn a_worker_that_is_suspended_on_this_machine_keeps_its_runs() {
    let desk = desk(&[ENDLESS]);
    let mut worker = desk.start(&["run", "study.toml"]);
    eventually("it trains", || desk.count("running") == 1);
    signal(worker.id(), Signal::STOP);
    eventually("it is suspended", || desk.ok(&["status", "study.toml"]).contains("it is suspended"));
    last_heard(&desk, &workers_files(&desk), SystemTime::UNIX_EPOCH);
    assert_eq!(desk.count("running"), 1);

    // Were it forgotten all the same, it would not go on unseen.
    workers_files(&desk).iter().for_each(|file| fs::remove_file(file).unwrap());
    signal(worker.id(), Signal::CONT);
    assert_eq!(worker.wait().unwrap().code(), Some(2));
}

fn workers_files(desk: &Desk) -> Vec<String> {
    let entries = fs::read_dir(desk.path("translab-runs/workers")).unwrap();
    entries.map(|entry| entry.unwrap().path().display().to_string()).collect()
}

/// On SMB, a lock keeps others from reading.
#[test]
fn a_file_that_is_locked_holds_nothing_to_read() {
    let desk = desk(&[ENDLESS]);
    desk.ok(&["run", "study.toml", "--detach"]);
    eventually("it trains", || desk.count("running") == 1);
    let files = workers_files(&desk).into_iter().filter_map(|path| File::open(path).ok());
    let locked = files.filter(|file| fcntl_getlk(file, &FlockType::ReadLock.into()).unwrap().is_some());
    assert_eq!(locked.map(|file| file.metadata().unwrap().len()).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_worker_that_was_taken_for_dead_leaves_the_run_to_its_successor() {
    let desk = desk(&[&QUICK.replace("epochs = 3", "epochs = 1000000")]);
    desk.ok(&["run", "study.toml", "--detach", "--only", HELD]);
    eventually("it trains", || desk.count("running") == 1);
    let folder = desk.folder(HELD);
    let files = worker_elsewhere(&desk);
    last_heard(&desk, &files, SystemTime::now() + Duration::from_secs(3_600));
    let mut marks = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mark = marks.find(|name| name.starts_with("held-by.") && !name.ends_with(ID)).unwrap();
    fs::remove_file(folder.join(&mark)).unwrap();
    let journal = format!("translab-runs/workers/{}.jsonl", mark.trim_start_matches("held-by."));
    eventually("it lets go", || desk.read(&journal).contains("released"));
    last_heard(&desk, &files, SystemTime::UNIX_EPOCH);
    eventually("it takes the run back", || desk.read(&journal).matches("claimed").count() == 2);
}

/// The desk's `shared`, mounted at `a` and at `b`.
struct Mounts<'a>(&'a Desk);

impl<'a> Mounts<'a> {
    fn new(desk: &'a Desk, forwards_locks: bool) -> Self {
        desk.write("shared/study.toml", desk.read("study.toml"));
        for node in ["a", "b"] {
            fs::create_dir(desk.path(node)).unwrap();
            let mut bindfs = desk.program("bindfs");
            bindfs.args(["--no-allow-other", "-o", "negative_timeout=600"]);
            if forwards_locks {
                bindfs.args(["--multithreaded", "--enable-lock-forwarding"]);
            }
            assert!(bindfs.args(["shared", node]).status().unwrap().success());
        }
        Self(desk)
    }
}

impl Drop for Mounts<'_> {
    fn drop(&mut self) {
        for node in ["a", "b"] {
            self.0.call(&["stop", &format!("{node}/study.toml")]);
            self.0.program("umount").args(["--lazy", node]).status().unwrap();
        }
    }
}

#[test]
#[ignore = "needs bindfs"]
fn mounts_see_spare_stop_and_succeed_each_others_workers() {
    for forwards_locks in [false, true] {
        let desk = desk(&[ENDLESS]);
        let _mounts = Mounts::new(&desk, forwards_locks);
        let status = || desk.ok(&["status", "b/study.toml"]);
        let mut first = desk.start(&["run", "a/study.toml"]);
        eventually("b sees it", || status().contains("1 running"));
        let scenario = desk.read("b/study.toml");
        desk.write("b/study.toml", scenario.replace("hidden = 8", "hidden = 3"));
        assert!(desk.ok(&["store", "b/study.toml", "--prune", "--yes"]).contains("Every run is in use"));
        desk.write("b/study.toml", scenario);

        let mut second = desk
            .command(&["run", "b/study.toml"])
            .stdout(std::process::Stdio::null())
            .stderr(File::create(desk.path("said")).unwrap())
            .spawn()
            .unwrap();
        eventually("b leaves it to a", || desk.read("said").contains("another worker has 1 run"));
        signal(first.id(), Signal::KILL);
        first.wait().unwrap();
        eventually("b takes over", || desk.read("said").contains("bits/endless/1: ep "));
        assert!(desk.ok(&["stop", "a/study.toml"]).contains("Stopped 1 worker. Every run is saved"));
        assert!(second.wait().unwrap().success() && !desk.read("said").contains("damaged"));
    }
}

#[test]
#[ignore = "needs bindfs"]
fn mounts_that_remember_missing_files_hide_no_result_and_train_nothing_twice() {
    let desk = desk(&[QUICK]);
    desk.write("study.toml", desk.read("study.toml").replace("seeds = 1", "seeds = 30"));
    let _mounts = Mounts::new(&desk, false);
    let lab = Terminal::open(&desk.command(&["b/study.toml", "--watch"]), 80, 24);
    lab.shows("90 waiting");
    for mut worker in ["a", "b"].map(|node| desk.start(&["run", &format!("{node}/study.toml")])) {
        assert!(worker.wait().unwrap().success());
    }
    lab.shows("90 runs: 90 done");
    let journals = fs::read_dir(desk.path("shared/translab-runs/workers")).unwrap();
    let claims = journals.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap().matches("claimed").count());
    assert_eq!(claims.sum::<usize>(), 90);
}
