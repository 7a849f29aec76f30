//! Slurm's commands when they fail or say something unusual. Small scripts stand in for them.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Desk, Said, said};
use crate::{ENDLESS, QUICK, desk, workers};

const DOWN: &str = "echo 'Unable to contact slurm controller' >&2; exit 1";

fn stand_in(desk: &Desk, program: &str, script: &str) {
    let path = format!("bin/{program}");
    desk.write(&path, format!("#!/bin/sh\necho \"{program} $*\" >>calls\n{script}\n"));
    std::fs::set_permissions(desk.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
}

/// With a Slurm whose queue is the file `queue`.
fn cluster(models: &[&str]) -> Desk {
    with_slurm(desk(models))
}

fn with_slurm(desk: Desk) -> Desk {
    desk.write("queue", "");
    stand_in(&desk, "sbatch", "echo '81_0 PENDING' >queue; echo 81");
    stand_in(&desk, "squeue", "cat queue");
    stand_in(&desk, "scancel", "echo '81_0 CANCELLED' >queue");
    stand_in(&desk, "scontrol", "echo 'MaxArraySize = 1001'");
    desk
}

fn command(desk: &Desk, words: &str) -> Command {
    let mut command = desk.command(&words.split(' ').collect::<Vec<_>>());
    command.env("PATH", format!("{}:{}", desk.path("bin").display(), std::env::var("PATH").unwrap()));
    command
}

fn call(desk: &Desk, words: &str) -> Said {
    said(command(desk, words), "")
}

#[test]
fn a_failing_sbatch_costs_no_result() {
    let desk = cluster(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    for (script, cause) in [(DOWN, "Unable to contact"), ("true", "named no job")] {
        stand_in(&desk, "sbatch", script);
        let said = call(&desk, "submit study.toml --fresh");
        assert!(said.code == 2 && said.err.contains(cause), "{said:?}");
        assert_eq!(desk.count("done"), 3);
        assert!(!desk.call(&["run", "study.toml"]).err.contains("Training"));
    }
}

#[test]
fn a_failing_sbatch_neither_replaces_an_earlier_run_nor_brings_one_back() {
    let desk = with_slurm(Desk::with_fixture("every-kind", "finished"));
    let id = "nouns/editor/1";
    // Today's folder is trained too, for a run that only an earlier version tells apart.
    desk.ok(&["run", "study.toml", "--only", id, "--set", "models.editor.readout=false"]);
    let version_after = |meanwhile: &str| {
        stand_in(&desk, "sbatch", &format!("'{BINARY}' {meanwhile} && {DOWN}"));
        let said = call(&desk, &format!("submit study.toml --fresh --only {id}"));
        assert!(said.code == 2 && said.err.contains("Unable to contact"), "{said:?}");
        desk.field("learner_version", &[])[id].as_u64().unwrap()
    };
    assert_eq!(version_after("store study.toml --prune --yes"), 1);
    assert!(version_after("run study.toml 2>/dev/null") > 1);
}

#[test]
fn a_failing_squeue_is_no_empty_queue() {
    let desk = cluster(&[ENDLESS]);
    call(&desk, "submit study.toml");
    stand_in(&desk, "squeue", DOWN);
    for words in ["status study.toml", "stop study.toml"] {
        let said = call(&desk, words);
        assert!(said.code == 2 && said.err.contains("`squeue` failed") && !said.out.contains("No worker"), "{said:?}");
    }
    let lab = Terminal::open(&command(&desk, "study.toml"), 80, 24);
    lab.shows("`squeue` failed");
    std::thread::sleep(std::time::Duration::from_millis(600));
    assert_eq!(desk.count("waiting"), 1);
    drop(lab);

    desk.ok(&["run", "study.toml", "--detach"]);
    assert!(call(&desk, "stop study.toml").out.contains("Stopped 1 worker"));
    std::fs::remove_dir_all(desk.path("translab-runs/slurm")).unwrap();
    assert!(workers(&desk).is_empty());
}

#[test]
fn a_failing_scancel_is_no_cancellation() {
    let desk = cluster(&[ENDLESS]);
    call(&desk, "submit study.toml");
    for script in [DOWN, "echo 'Access/permission denied' >&2"] {
        stand_in(&desk, "scancel", script);
        let said = call(&desk, "stop study.toml");
        assert!(said.code == 2 && said.err.contains("`scancel` failed") && !said.out.contains("Cancelled"), "{said:?}");
    }
}

#[test]
fn a_failing_scontrol_is_told_of() {
    let desk = cluster(&[ENDLESS]);
    stand_in(&desk, "scontrol", DOWN);
    let said = call(&desk, "submit study.toml");
    assert!(said.code == 0 && said.err.contains("`scontrol` failed"), "{said:?}");
}

#[test]
fn a_completing_task_counts_and_an_ended_one_does_not() {
    let desk = cluster(&[ENDLESS]);
    call(&desk, "submit study.toml");
    desk.write("queue", "81_0 COMPLETING\n81_1 TIMEOUT\n81_2 REQUEUE_HOLD\n81_3 COMPLETED\n");
    assert!(call(&desk, "status study.toml").out.contains("2 tasks in the queue"));
}

#[test]
fn a_job_on_another_cluster_is_found_and_cancelled_there() {
    let desk = cluster(&[ENDLESS]);
    stand_in(&desk, "sbatch", "echo '81_0 PENDING' >queue; echo '81;gpu'");
    stand_in(&desk, "squeue", "case \"$*\" in *--clusters=gpu*) echo 'CLUSTER: gpu'; cat queue; esac");
    stand_in(&desk, "scancel", "case \"$*\" in *--clusters=gpu*) : >queue; esac");
    assert!(call(&desk, "submit study.toml --sbatch=--clusters=gpu").out.contains("job 81 on cluster gpu"));
    assert!(call(&desk, "status study.toml").out.contains("1 task in the queue"));
    assert!(call(&desk, "stop study.toml").out.contains("Cancelled 1 task"));
}

#[test]
fn a_job_has_one_name_before_its_store_exists_and_after() {
    let desk = cluster(&[QUICK]);
    std::os::unix::fs::symlink(".", desk.path("link")).unwrap();
    for words in ["study.toml --store new/runs", "link/study.toml"] {
        let script = call(&desk, &format!("submit {words} --dry-run --throttle 2")).out;
        assert!(script.contains("#SBATCH --array=0-2%2\n"), "{script}");
        let name = script.split_whitespace().find(|word| word.starts_with("--job-name")).unwrap();
        call(&desk, &format!("submit {words}"));
        assert!(desk.read("calls").contains(name));
    }
    assert!(call(&desk, "submit study.toml --sbatch=--array=1-9%2").err.contains("--throttle"));
}

#[test]
fn a_job_inherits_nothing_of_the_job_that_it_is_submitted_in() {
    let desk = cluster(&[QUICK]);
    stand_in(&desk, "sbatch", "env >environment; echo 81");
    let inherited = ["SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_CPUS_ON_NODE", "SLURM_ARRAY_TASK_ID"];
    let mut submit = command(&desk, "submit study.toml");
    submit.envs(inherited.map(|name| (name, "7")));
    assert_eq!(said(submit, "").code, 0);
    let environment = desk.read("environment");
    assert!(!inherited.iter().any(|name| environment.contains(name)) && environment.contains("SLURM_CONF="));
}

#[test]
fn options_for_sbatch_replace_the_keys_that_they_clash_with_and_set_the_threads() {
    let desk = cluster(&[QUICK]);
    desk.write("keys.toml", "cores = 4\nmemory = '2G'\n");
    desk.write("options.toml", "sbatch = ['-c', '6', '--mem-per-cpu=1G']\n");
    for (words, asked, threads) in [
        ("--sbatch=--cpus-per-task=8", "--cpus-per-task=8", "8 threads"),
        (
            "--profile keys.toml --sbatch=-c3 --sbatch=--mem-per-cpu=1G",
            "--cpus-per-task=3 --mem-per-cpu=1G",
            "3 threads",
        ),
        ("--profile options.toml --cores 2 --memory 3G", "--mem=3G --cpus-per-task=2", "2 threads"),
        ("--profile keys.toml --sbatch=--cpus-per-gpu=5", "--mem=2G --cpus-per-gpu=5", "5 threads"),
        ("--sbatch=--exclusive", "--cpus-per-task=1 --exclusive", "5 threads"),
    ] {
        stand_in(&desk, "sbatch", "cat >job.sh; echo 81");
        call(&desk, &format!("submit study.toml --array 1 --fresh {words}"));
        assert!(desk.read("calls").ends_with(&format!("--ntasks=1 {asked}\n")), "{}", desk.read("calls"));
        let mut job = desk.program("sh");
        job.arg("job.sh").env("SLURM_CPUS_ON_NODE", "5");
        let log = said(job, "").err;
        assert!(log.contains(threads), "{words}: {log}");
    }
}

#[test]
fn the_limit_on_arrays_is_that_of_the_clusters_that_the_job_may_go_to() {
    let desk = cluster(&[QUICK]);
    let limits = "case \"$1\" in *,*) exit 1;; --clusters=small) n=2;; *) n=1001; esac; echo \"MaxArraySize = $n\"";
    stand_in(&desk, "scontrol", limits);
    for (words, variable, array) in [
        ("", "UNRELATED", "0-2"),
        (" --sbatch=-Msmall", "UNRELATED", "0-1"),
        (" --sbatch=--clusters=large,small", "UNRELATED", "0-1"),
        ("", "SBATCH_CLUSTERS", "0-1"),
        ("", "SLURM_CLUSTERS", "0-1"),
        (" --sbatch=--cluster=large", "SBATCH_CLUSTERS", "0-2"),
    ] {
        let mut submit = command(&desk, &format!("submit study.toml --dry-run{words}"));
        submit.env(variable, "small");
        let script = said(submit, "").out;
        assert!(script.contains(&format!("--array={array}\n")), "{words} {variable}: {script}");
    }
}
