//! `submit`. The ignored tests need the cluster of `.ci/with-slurm`, whose MaxArraySize is 3.

use crate::support::terminal::Terminal;
use crate::support::{Desk, eventually, said};
use crate::{ENDLESS, QUICK, desk};

const AWKWARD_STORE: &str = r#"my 'runs' "100%j" #$HOME"#;

fn slurm(desk: &Desk, words: &[&str]) -> String {
    let mut command = desk.program(words[0]);
    command.args(&words[1..]);
    let said = said(command, "");
    assert_eq!(said.code, 0, "{said:?}");
    said.out
}

fn job_id(submitted: &str) -> String {
    submitted.strip_prefix("Submitted job ").unwrap().split(':').next().unwrap().to_owned()
}

fn status(desk: &Desk) -> String {
    desk.ok(&["status", "study.toml"])
}

#[test]
fn a_dry_run_prints_a_script_for_what_is_left() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml", "--shard", "2/3", "--store", AWKWARD_STORE]);
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/configs/slurm.toml");
    let script =
        desk.ok(&["submit", "study.toml", "--dry-run", "--profile", sample, "--time", "5", "--store", AWKWARD_STORE]);
    for option in ["--array=0,2", "--time=5", "--mem=2G", "--cpus-per-task=4"] {
        assert!(script.contains(&format!("#SBATCH {option}\n")), "{script}");
    }
    desk.write("job.sh", script);
    for task in ["0", "2"] {
        let mut shell = desk.program("sh");
        shell.arg("job.sh").env("SLURM_ARRAY_TASK_ID", task);
        assert_eq!(said(shell, "").code, 0);
    }
    assert!(desk.call(&["submit", "study.toml", "--store", AWKWARD_STORE]).err.contains("nothing to submit"));
}

#[test]
#[ignore = "needs Slurm"]
fn an_array_trains_the_same_bits_as_one_process() {
    let desk = desk(&[QUICK, "[models.copy]\nkind = \"copy\"\n"]);
    desk.ok(&["run", "study.toml"]);
    let submitted = desk.ok(&["submit", "study.toml", "--array", "9", "--store", AWKWARD_STORE, "--time", "5"]);
    assert!(submitted.contains("4 runs in 3 tasks"), "{submitted}");
    let theirs = || desk.field("fingerprint", &["--store", AWKWARD_STORE]);
    eventually("the array ends", || theirs().values().all(|fingerprint| fingerprint.is_string()));
    assert_eq!(theirs(), desk.field("fingerprint", &[]));
    assert!(desk.path(AWKWARD_STORE).join(format!("slurm/{}_2.log", job_id(&submitted))).exists());

    // sbatch reads the same paths from the script's own lines.
    let store = format!("{AWKWARD_STORE}\\");
    desk.write("job.sh", desk.ok(&["submit", "study.toml", "--dry-run", "--array", "1", "--store", &store]));
    std::fs::create_dir_all(desk.path(&store).join("slurm")).unwrap();
    slurm(&desk, &["sbatch", "job.sh"]);
    eventually("it ends too", || desk.field("fingerprint", &["--store", &store]) == theirs());
    assert!(desk.path(&store).join("slurm/all.log").exists());
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_that_is_pre_empted_or_out_of_time_saves_and_goes_on() {
    let desk = desk(&[ENDLESS]);
    let job = job_id(&desk.ok(&["submit", "study.toml", "--time", "5"]));
    eventually("it trains", || status(&desk).contains(&format!("Slurm job {job}_0")) && desk.count("running") == 1);
    slurm(&desk, &["scontrol", "requeue", &job]);
    let log = format!("translab-runs/slurm/{job}_0.log");
    eventually("it saves", || desk.read(&log).contains("Interrupted, and saved"));
    eventually("it waits again", || status(&desk).contains("1 task in the queue"));
    assert!(desk.ok(&["stop", "study.toml"]).contains("Cancelled 1 task"));

    let job = job_id(&desk.ok(&["submit", "study.toml", "--time", "5"]));
    eventually("it trains again", || desk.count("running") == 1);
    slurm(&desk, &["scontrol", "update", &format!("JobId={job}"), "EndTime=now+1"]);
    let log = format!("translab-runs/slurm/{job}_0.log");
    eventually("its time ends", || desk.read(&log).contains("Interrupted, and saved"));
    assert!(desk.read(&log).contains("TIME LIMIT") && status(&desk).contains("ep "), "{}", desk.read(&log));
}

#[test]
#[ignore = "needs Slurm"]
fn the_lab_leaves_queued_runs_to_the_cluster_and_steers_its_workers() {
    let desk = desk(&[ENDLESS]);
    let job = job_id(&desk.ok(&["submit", "study.toml", "--sbatch=--hold"]));
    let mut lab = Terminal::open(&desk.command(&["study.toml"]), 80, 24);
    lab.shows("queued on Slurm");
    slurm(&desk, &["scontrol", "release", &job]);
    lab.shows("1 running");
    assert!(status(&desk).contains("Slurm job") && !status(&desk).contains("pid"));
    lab.keys(" ");
    lab.shows("1 paused");
    lab.keys("qs");
    assert_eq!(lab.ends_cleanly(), 0);
    eventually("the job is gone", || status(&desk).contains("No worker"));
}

#[test]
#[ignore = "needs Slurm"]
fn the_users_own_slurm_settings_hide_no_job() {
    let desk = desk(&[ENDLESS, QUICK]);
    desk.ok(&["submit", "study.toml", "--sbatch=--hold", "--throttle", "1"]);
    let call = |word| {
        let mut command = desk.command(&[word, "study.toml"]);
        command.envs([("SQUEUE_PARTITION", "other"), ("SCANCEL_PARTITION", "other"), ("SCANCEL_INTERACTIVE", "true")]);
        said(command, "").out
    };
    assert!(call("status").contains("3 tasks in the queue"));
    assert!(call("stop").contains("Cancelled 3 tasks"));
    assert!(status(&desk).contains("No worker"));
}

#[test]
#[ignore = "needs Slurm"]
fn a_fresh_job_replaces_the_results() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    let result = desk.folder("bits/net/1").join("result.json");
    let old = std::fs::read(&result).unwrap();
    desk.refused(&["submit", "study.toml", "--fresh", "--partition", "none"]);
    let job = job_id(&desk.ok(&["submit", "study.toml", "--fresh", "--array", "1", "--sbatch=--hold"]));
    assert_eq!(desk.count("done"), 3);
    slurm(&desk, &["scontrol", "release", &job]);
    eventually("it is trained again", || std::fs::read(&result).unwrap() != old);
}

#[test]
#[ignore = "needs Slurm"]
fn a_job_gets_the_memory_and_cores_of_its_own_options() {
    let desk = desk(&[QUICK]);
    desk.write("profile.toml", "memory = '2G'\n");
    let cores = slurm(&desk, &["sinfo", "--noheader", "--format=%c"]);
    for (store, option) in [("a", format!("-c {}", cores.trim())), ("b", "--exclusive".to_owned())] {
        let mut submit = desk.command(&["submit", "study.toml", "--profile", "profile.toml", "--array", "1"]);
        submit.args(["--store", store, "--sbatch=--mem-per-cpu=20M", "--sbatch", &option]);
        submit.env("SLURM_MEM_PER_NODE", "1");
        let submitted = said(submit, "");
        assert_eq!(submitted.code, 0, "{submitted:?}");
        eventually("it trains", || desk.field("status", &["--store", store]).values().all(|status| status == "done"));
        let log = desk.read(&format!("{store}/slurm/{}_0.log", job_id(&submitted.out)));
        assert!(log.contains(&format!("on {} thread", cores.trim())), "{log}");
    }
}
