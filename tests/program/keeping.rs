//! Nothing is thrown away until its replacement exists: `--fresh`, `store --prune`, and users' own files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Stdio;

use rustix::process::Signal;

use crate::support::terminal::Terminal;
use crate::support::{BINARY, Desk, eventually, said};
use crate::{QUICK, TASK, desk, signal};

/// Each finished run's result, which names the time at which it ended.
fn results(desk: &Desk) -> BTreeMap<String, String> {
    let result = |path: serde_json::Value| desk.read(&format!("{}/result.json", path.as_str().unwrap()));
    desk.field("path", &[]).into_iter().map(|(id, path)| (id, result(path))).collect()
}

#[test]
fn an_interrupted_fresh_hides_no_result_and_its_advice_loses_no_work() {
    let desk = desk(&[QUICK, "[models.slow]\nkind = \"srn\"\nhidden = 16\nepochs = 200\n"]);
    desk.write("study.toml", desk.read("study.toml").replace("seeds = 1", "seeds = 3"));
    desk.ok(&["run", "study.toml"]);
    let fingerprints = desk.field("fingerprint", &[]);
    let old = results(&desk);
    let quick = desk.folder("bits/ostia/1").join("result.json");

    let mut fresh = desk.command(&["run", "study.toml", "--fresh", "--jobs", "1"]);
    let fresh = fresh.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("a run is replaced", || fs::read_to_string(&quick).unwrap() != old["bits/ostia/1"]);
    signal(fresh.id(), Signal::INT);
    let advice = String::from_utf8(fresh.wait_with_output().unwrap().stderr).unwrap();
    assert!(advice.contains("without --fresh"), "{advice}");
    assert_eq!(desk.field("fingerprint", &[]), fingerprints);
    assert!(desk.ok(&["status", "study.toml"]).contains("To be trained again"));

    let between = results(&desk);
    desk.ok(&["run", "study.toml"]);
    for (id, new) in results(&desk) {
        assert_ne!(new, old[&id], "{id} was not trained again");
        assert!(between[&id] == old[&id] || between[&id] == new, "{id} was trained twice");
    }
    assert_eq!(desk.field("fingerprint", &[]), fingerprints);
    assert_eq!(desk.call(&["store"]).err, "");
}

#[test]
fn pruning_lists_and_removes_only_what_no_scenario_uses() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    desk.ok(&["run", "study.toml", "--set", "models.net.hidden=5"]);
    let old = desk.folder("bits/net/1");
    let foreign = format!("translab-runs/runs/{}/run.json", "a".repeat(32));
    desk.write(&foreign, "{}");
    desk.write("study.toml", desk.read("study.toml").replace("epochs = 3", "epochs = 2"));
    desk.ok(&["store", "study.toml"]);
    assert!(old.exists());

    let unasked = desk.call(&["store", "study.toml", "--prune"]);
    assert!(unasked.code == 2 && unasked.out.contains("epochs=3") && unasked.err.contains("--yes"), "{unasked:?}");
    assert!(old.exists());

    let mut cramped = desk.program("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$0\" store study.toml --prune --yes", BINARY]);
    let listed = said(cramped, "").out;
    for text in ["--set models.net.hidden=5", "epochs=3", "Removed 2 unused runs"] {
        assert!(listed.contains(text), "{listed}");
    }
    assert_eq!((old.exists(), desk.path(&foreign).exists(), desk.count("done")), (false, true, 2));
}

/// A scenario with one quick run, which its number of hidden units tells from others.
fn net(hidden: usize) -> String {
    format!("{TASK}[models.net]\nkind = \"srn\"\nepochs = 1\nhidden = {hidden}\n")
}

/// With the store beside `study.toml`.
fn train(desk: &Desk, file: &str, text: &str) {
    desk.write(file, text);
    desk.ok(&["run", file, "--store", "translab-runs"]);
}

/// Prunes `study.toml`, and gives the hidden units of the runs that are left, with all that was said.
fn prune(desk: &Desk, options: &[&str]) -> (Vec<u64>, String) {
    let said = desk.call(&[&["store", "study.toml", "--prune", "--yes", "--store", "translab-runs"], options].concat());
    assert_eq!(said.code, 0, "{said:?}");
    let hidden = |folder: std::io::Result<fs::DirEntry>| {
        let manifest = fs::read(folder.unwrap().path().join("run.json")).unwrap();
        serde_json::from_slice::<serde_json::Value>(&manifest).unwrap()["settings"]["hidden"].as_u64()
    };
    let mut left: Vec<_> = fs::read_dir(desk.path("translab-runs/runs")).unwrap().filter_map(hidden).collect();
    left.sort_unstable();
    (left, said.out + &said.err)
}

#[test]
fn pruning_spares_what_other_scenarios_use_wherever_they_are() {
    for is_from_first_release in [false, true] {
        let desk = Desk::new();
        (2..=5).for_each(|hidden| train(&desk, "study.toml", &net(hidden)));
        desk.write("copy.toml", net(3));
        desk.write("pixi.toml", "[tasks]\nbuild = \"make\"\n");
        train(&desk, "thesis.toml", &net(6));
        desk.ok(&["run", "thesis.toml", "--set", "model.hidden=7"]);
        train(&desk, "far/away.toml", &net(8));
        train(&desk, "old.toml", &net(9));
        train(&desk, "old.toml", &net(10));
        fs::rename(desk.path("old.toml"), desk.path("renamed.toml")).unwrap();
        desk.ok(&["run", "tour", "--only", "long/ostia/1"]);
        if is_from_first_release {
            fs::remove_dir_all(desk.path("translab-runs/scenarios")).unwrap();
        }
        desk.write("far/study.toml", net(4));
        desk.ok(&["report", "far/study.toml", "--store", "translab-runs"]);

        let (left, said) = prune(&desk, &["--set", "model.hidden=20"]);
        if is_from_first_release {
            assert!(left == [3, 4, 5, 6, 7, 8, 9, 10] && said.contains("--forget old.toml"), "{left:?} {said}");
            assert_eq!(prune(&desk, &["--forget", "old.toml"]).0, [3, 4, 5, 6, 7, 8, 10]);
        } else {
            assert!(
                left == [3, 4, 5, 6, 7, 8, 10] && said.contains("its scenario has been moved or deleted"),
                "{said}"
            );
        }
        assert_eq!(prune(&desk, &["thesis.toml"]).0, [3, 4, 5, 6, 8, 10]);
        assert!(desk.ok(&["status", "tour"]).contains("1 done"));
    }
}

#[test]
fn pruning_spares_the_runs_of_a_namesake_that_an_older_store_has_no_record_of() {
    let desk = Desk::new();
    train(&desk, "a/study.toml", &net(2));
    train(&desk, "b/study.toml", &net(3));
    fs::remove_dir_all(desk.path("translab-runs/scenarios")).unwrap();
    let prune = ["store", "a/study.toml", "--prune", "--yes", "--store", "translab-runs"];
    assert!(desk.ok(&prune).contains("another `study.toml` may use them"));
    assert_eq!(fs::read_dir(desk.path("translab-runs/runs")).unwrap().count(), 2);
    assert!(desk.ok(&[&prune[..], &["--forget", "study.toml"]].concat()).contains("Removed 1 unused run"));
}

#[test]
fn pruning_spares_what_a_scenario_that_cannot_be_loaded_may_use() {
    let desk = Desk::new();
    (2..=4).for_each(|hidden| train(&desk, "study.toml", &net(hidden)));
    train(&desk, "thesis.toml", &net(3));
    desk.write("thesis.toml", net(3).replace("epochs", "epoks"));
    desk.write("never-read.toml", net(2) + "[");
    let (left, said) = prune(&desk, &[]);
    assert!(left == [2, 3, 4] && said.contains("`never-read.toml` cannot be loaded"), "{said}");
    let (left, said) = prune(&desk, &["--forget", "never-read.toml"]);
    assert!(left == [3, 4] && said.contains("`thesis.toml` cannot be loaded") && said.contains("epoks"), "{said}");
}

#[test]
fn pruning_spares_predictions_whose_file_is_missing() {
    let desk = desk(&["[models.theirs]\nkind = \"predictions\"\nfile = \"theirs.tsv\"\n"]);
    desk.write("theirs.tsv", desk.ok(&["sample", "study.toml", "bits", "--split", "test"]));
    desk.ok(&["run", "study.toml"]);
    let folder = desk.folder("bits/theirs/1");
    fs::remove_file(desk.path("theirs.tsv")).unwrap();
    assert!(prune(&desk, &[]).1.contains("cannot be read") && folder.exists());
}

#[test]
fn pruning_spares_priors_and_their_priors() {
    let desk = Desk::new();
    let heir = |prior: &str| format!("{}prior = '{prior}'\n", net(2));
    let folder = || desk.folder("bits/net/1").display().to_string();
    train(&desk, "study.toml", &net(9));
    train(&desk, "study.toml", &net(2));
    train(&desk, "study.toml", &heir(&folder()));
    train(&desk, "study.toml", &heir(&folder()));
    assert_eq!(prune(&desk, &[]).0, [2, 2, 2]);

    // This heir has a store of its own.
    desk.write("far/heir.toml", heir(&folder()));
    desk.ok(&["run", "far/heir.toml"]);
    train(&desk, "study.toml", &net(3));
    assert_eq!(prune(&desk, &[]).0, [2, 2, 2, 3]);

    fs::remove_file(desk.path("far/heir.toml")).unwrap();
    train(&desk, "first.toml", &net(2));
    desk.write("study.toml", heir("first.toml:bits/net/1").replace("epochs = 1", "epochs = 2"));
    assert_eq!(prune(&desk, &[]).0, [2]);
    desk.ok(&["run", "study.toml"]);
}

#[test]
fn pruning_asks_on_a_terminal() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    let old = desk.folder("bits/net/1");
    desk.write("study.toml", desk.read("study.toml").replace("epochs = 3", "epochs = 2"));
    for (answer, is_kept) in [("\r", true), ("y\r", false)] {
        let mut terminal = Terminal::open(&desk.command(&["store", "study.toml", "--prune"]), 100, 24);
        terminal.shows("[y/N]");
        assert!(terminal.text().contains("bits/net/1"));
        terminal.keys(answer);
        assert_eq!((terminal.wait(), old.exists()), (0, is_kept));
    }
}

#[test]
fn pruning_refuses_a_folder_that_is_no_store() {
    let desk = desk(&[QUICK]);
    let theirs = format!("project/runs/{}/lock", "0".repeat(32));
    desk.write(&theirs, "");
    assert!(desk.refused(&["store", "study.toml", "--prune", "--store", "project"]).contains("no translab store"));
    assert!(desk.path(&theirs).exists());
}

#[test]
fn a_full_disk_leaves_no_stub_and_harms_no_figure() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    let figure = desk.ok(&["plot", "study.toml", "--out", "figures"]).lines().next().unwrap().to_owned();
    let before = (desk.read(&figure), fs::read_dir(desk.root()).unwrap().count());
    for command in ["new other.toml", "plot study.toml --out figures"] {
        let mut cramped = desk.program("sh");
        cramped.args(["-c", &format!("trap '' XFSZ; ulimit -f 0; exec \"$0\" {command}"), BINARY]);
        let said = said(cramped, "");
        assert!(said.code == 2 && said.err.contains("cannot write"), "{said:?}");
    }
    assert_eq!((desk.read(&figure), fs::read_dir(desk.root()).unwrap().count()), before);
}

#[test]
fn symbols_replace_only_an_unchanged_table_that_translab_wrote() {
    let desk = Desk::new();
    let export = |file| ["export", "m.att", "--format", "att", "--symbols", file];
    desk.write("m.att", "0\t0\ta\tb\n0\n");
    desk.write("theirs", "<eps>\t0\nz\t1\n");
    desk.write("empty", "");
    desk.write("unstamped", "<eps>\t0\na\t1\nb\t2\n");
    symlink("theirs", desk.path("to-theirs")).unwrap();
    symlink("ours", desk.path("to-ours")).unwrap();
    for file in ["ours", "empty", "unstamped", "edited"] {
        desk.ok(&export(file));
    }
    desk.write("edited", desk.read("edited") + "mine\t3\n");

    desk.write("m.att", "0\t0\ta\tc\n0\n");
    for file in ["m.att", "theirs", "to-theirs", "edited"] {
        let before = desk.read(file);
        assert!(desk.refused(&export(file)).contains("not replaced"));
        desk.refused(&["extract", "m.att", "--queries", "1000", "--format", "att", "--symbols", file]);
        assert_eq!(desk.read(file), before);
    }
    let table = "<eps>\t0\na\t1\nc\t2\n";
    for file in ["to-ours", "ours", "empty", "unstamped"] {
        desk.ok(&export(file));
        assert_eq!(desk.read(file), table);
    }
    assert!(desk.path("to-ours").is_symlink());

    let both = format!("{table}{}", desk.ok(&export("/dev/null")));
    assert_eq!(desk.ok(&export("/dev/stdout")), both);
    let redirected = desk.command(&export("/dev/stdout")).stdout(File::create(desk.path("both")).unwrap()).status();
    assert!(redirected.unwrap().success() && desk.read("both") == both);
}

#[test]
fn plot_replaces_only_its_own_unchanged_figures() {
    let desk = desk(&["[models.ostia]\nkind = \"ostia\"\n"]);
    let plot = |scenario| {
        desk.ok(&["run", scenario]);
        let said = desk.call(&["plot", scenario, "--out", "figures"]);
        assert_eq!(said.code, 0, "{said:?}");
        (said.out.lines().map(|path| (path.to_owned(), desk.read(path))).collect::<BTreeMap<_, _>>(), said.err)
    };
    let shorten = |from: &str, to: &str| desk.write("study.toml", desk.read("study.toml").replace(from, to));
    let (first, _) = plot("study.toml");
    // Translab 0.1.0 wrote no stamps.
    first.iter().for_each(|(path, svg)| desk.write(path, svg.split("<!--").next().unwrap()));
    assert_eq!(plot("./study.toml"), (first.clone(), String::new()));

    desk.write("other/study.toml", desk.read("study.toml"));
    let (others, warning) = plot("other/study.toml");
    assert!(others.keys().all(|path| !first.contains_key(path)) && warning.contains("another name"), "{warning}");

    desk.ok(&["run", "study.toml", "--set", "task.train.size=9"]);
    desk.ok(&["plot", "study.toml", "--set", "task.train.size=9", "--out", "figures"]).lines().for_each(|path| {
        assert!(!first.contains_key(path));
        fs::remove_file(desk.path(path)).unwrap();
    });

    shorten("[1, 7]", "[1, 2]");
    let (second, warning) = plot("study.toml");
    assert!(second.keys().eq(first.keys()) && second != first && warning.is_empty());

    let path = "figures/length-bits.svg";
    let edited = second[path].replace("white", "ivory");
    desk.write(path, &edited);
    shorten("[1, 2]", "[1, 3]");
    let (third, warning) = plot("study.toml");
    assert!(third.contains_key("figures/length-bits-3.svg") && warning.contains(path), "{warning}");
    assert_eq!((plot("study.toml").0, desk.read(path)), (third, edited));
    assert!(others.iter().all(|(path, svg)| desk.read(path) == *svg));
}
