//! The stores that earlier releases wrote: their results stand, and their unfinished runs go on.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Desk;
use crate::support::terminal::Terminal;

fn every_kind(store: &str) -> Desk {
    Desk::with_fixture("every-kind", store)
}

fn runs(report: &Value) -> BTreeMap<&str, &Value> {
    report["runs"].as_array().unwrap().iter().map(|run| (run["id"].as_str().unwrap(), run)).collect()
}

fn fingerprints(desk: &Desk) -> String {
    desk.field("fingerprint", &[]).into_iter().map(|(id, fingerprint)| format!("{id} {fingerprint}\n")).collect()
}

/// The log of each run that has a checkpoint.
fn unfinished_logs(desk: &Desk) -> BTreeMap<PathBuf, String> {
    let folders = desk.field("path", &[]).into_values().map(|path| desk.path(path.as_str().unwrap()));
    let logs = folders.filter(|folder| folder.join("checkpoint.bin").exists()).map(|folder| folder.join("log.jsonl"));
    logs.map(|log| (log.clone(), fs::read_to_string(log).unwrap())).collect()
}

/// A run that starts again writes its log anew, and could not repeat the CPU times that are in it.
fn assert_all_go_on(desk: &Desk, unfinished: usize) {
    let before = unfinished_logs(desk);
    assert_eq!(before.len(), unfinished);
    let said = desk.call(&["run", "study.toml"]);
    assert!(said.code == 0 && !said.err.contains("damaged"), "{said:?}");
    assert_eq!(desk.report(&[])["complete"], true);
    for (log, before) in before {
        assert!(fs::read_to_string(&log).unwrap().starts_with(&before), "{} went on", log.display());
        assert!(log.with_file_name("result.json").exists());
    }
}

#[test]
fn every_finished_run_keeps_its_folder_fingerprint_figures_and_translations() {
    let desk = every_kind("finished");
    let printed: Value = serde_json::from_str(&desk.read("printed/report.json")).unwrap();
    let translations: Value = serde_json::from_str(&desk.read("printed/translations.json")).unwrap();
    assert!(!desk.call(&["run", "study.toml"]).err.contains("Training"));
    let report = desk.report(&[]);
    let now = runs(&report);
    for (id, then) in runs(&printed) {
        for field in ["status", "fingerprint", "settings", "data", "version"] {
            assert_eq!(now[id][field], then[field], "{field} of {id}");
        }
        let mut metrics = now[id]["metrics"].clone();
        assert_eq!(metrics["proved"].is_boolean(), then["kind"] == "dtrnn", "{id}");
        let added = ["overlap", "pair_accuracy", "proved", "refuted", "sentence_error_rate"];
        metrics.as_object_mut().unwrap().retain(|name, _| !added.contains(&name.as_str()));
        assert_eq!(metrics, then["metrics"], "{id}");
        let folder = |run: &Value| run["path"].as_str().unwrap().split_once("runs/").unwrap().1.replace("runs/", "");
        assert_eq!((folder(now[id]), &now[id]["learner_version"]), (folder(then), &json!(1)), "{id}");
        for (input, output) in translations[id].as_object().unwrap() {
            let said = desk.feed(&["translate", &format!("study.toml:{id}")], input);
            assert_eq!(said.out.trim_end_matches('\n'), output.as_str().unwrap(), "{id}");
        }
    }
    assert_eq!(desk.ok(&["report", "study.toml", "--per", "item", "--format", "csv"]), desk.read("printed/items.csv"));
    assert!(desk.ok(&["store", "study.toml", "first.toml", "--prune"]).contains("Every run is in use"));
    assert_eq!(desk.report(&[]), report);
}

#[test]
fn an_earlier_version_is_marked_and_stands_until_fresh() {
    let desk = every_kind("finished");
    let adam = ["--only", "bits/adam/*"];
    let call = |command: &[&str]| desk.call(&[command, &adam].concat());
    assert!(call(&["report", "study.toml"]).out.contains("earlier version 1"));
    assert!(call(&["report", "study.toml", "--format", "csv"]).err.contains("earlier version 1"));
    assert!(call(&["status", "study.toml"]).out.contains("earlier version"));
    let old = desk.folder("bits/adam/1");

    desk.write(
        "study.toml",
        desk.read("study.toml").replace("models = [\"dtrnn-pruned\"", "seeds = 2\nmodels = [\"dtrnn-pruned\""),
    );
    let mixed = call(&["run", "study.toml"]);
    assert!(mixed.err.contains("Training 1 run") && mixed.out.contains("mixes versions"), "{mixed:?}");
    assert_eq!(desk.report(&adam)["summary"][0]["learner_versions"], json!([1, 2]));

    let fresh = call(&["run", "study.toml", "--fresh"]);
    assert!(fresh.code == 0 && !fresh.out.contains("version"), "{fresh:?}");
    assert_eq!(Vec::from_iter(desk.field("learner_version", &adam).into_values()), [2, 2]);
    assert!(old.join("result.json").exists() && desk.folder("bits/adam/1") != old);
    assert!(desk.ok(&["store", "study.toml"]).contains("version 1 of the learner, since trained again"));
}

#[test]
fn replay_refuses_a_run_that_it_cannot_repeat() {
    let desk = every_kind("finished");
    let mut lab = Terminal::open(&desk.command(&["study.toml", "--only", "bits/adam/*"]), 120, 30);
    lab.shows("% v1");
    lab.keys("4");
    lab.shows("hidden units");
    lab.keys("p");
    lab.shows("cannot be replayed: version 1 of the learner");
}

#[test]
fn the_lab_still_marks_an_earlier_version_after_an_edit() {
    let desk = every_kind("finished");
    let lab = Terminal::open(&desk.command(&["study.toml", "--only", "words/seq2seq/*"]), 120, 30);
    lab.shows("% v1");
    desk.write("study.toml", desk.read("study.toml").replace("kind = \"seq2seq\",", "kind = \"seq2seq\", beam = 7,"));
    lab.shows("1 run to evaluate");
    lab.shows(" was ");
    assert!(lab.text().lines().any(|row| row.contains(" v1 ") && row.contains(" was ")), "{}", lab.text());
}

#[test]
fn every_unfinished_run_goes_on() {
    let desk = every_kind("unfinished");
    let total = desk.field("status", &[]).len();
    // `copy` and `predictions` have no checkpoint, and `extracted-later` needs only its extraction.
    assert_all_go_on(&desk, total - 3);
    assert!(desk.field("learner_version", &[]).values().all(|version| version == 1));
    assert_all_go_on(&Desk::with_fixture("format-1-halfway", "store"), 11);
}

#[test]
fn a_learner_whose_version_has_not_risen_trains_the_bits_that_it_did() {
    let desk = every_kind("finished");
    let then = desk.field("fingerprint", &[]);
    desk.ok(&["run", "first.toml"]);
    desk.ok(&["run", "study.toml", "--store", "anew"]);
    let report = desk.report(&["--store", "anew"]);
    let of_version = |version: u32| -> Vec<_> {
        runs(&report).into_iter().filter(|(_, run)| run["learner_version"] == version).collect()
    };
    // Version 4 of the nets added fitted costs to the same weights.
    let [unchanged, mut nets] = [1, 4].map(of_version);
    nets.retain(|(_, run)| {
        !["dtrnn", "srn"].contains(&run["kind"].as_str().unwrap()) && run["settings"]["patience"].is_null()
    });
    assert!(unchanged.len() + nets.len() > 10 && !nets.is_empty());
    for (id, _) in nets {
        let [old, new] = [&[][..], &["--store", "anew"]].map(|store| {
            let model = format!("study.toml:{id}");
            let export = [&["export", &model, "--format", "safetensors"], store].concat();
            let bytes = desk.command(&export).output().unwrap().stdout;
            bytes[8 + u64::from_le_bytes(bytes[..8].try_into().unwrap()) as usize..].to_vec()
        });
        assert!(old == new, "{id} trains other weights, so its learner needs a revision");
    }
    for (id, run) in unchanged {
        assert_eq!(run["fingerprint"], then[id], "{id} trains other bits, so its learner needs a revision");
    }
}

#[test]
fn the_oldest_store_opens_whole() {
    let desk = Desk::with_fixture("format-1", "store");
    assert_eq!(desk.ok(&["report", "study.toml", "--per", "item", "--format", "csv"]), desk.read("items.csv"));
    for (id, input, output) in
        [("bits/alopex/1", "1 0", "1 0 0"), ("bits/ostia/1", "1", "1 0"), ("words/joint/1", "aʃ", "ash")]
    {
        assert_eq!(desk.feed(&["translate", &format!("study.toml:{id}")], input).out.trim(), output);
    }
    let finished: Vec<_> =
        fingerprints(&desk).lines().filter(|line| !line.ends_with("null")).map(str::to_owned).collect();
    assert_all_go_on(&desk, 1);
    assert_eq!(finished.len() + 1, desk.read("fingerprints.txt").lines().count());
    assert!(
        finished.iter().all(|line| desk.read("fingerprints.txt").contains(line) && fingerprints(&desk).contains(line))
    );
}

#[test]
fn an_old_result_is_scored_again_once_or_at_each_read_if_it_cannot_be_kept() {
    let desk = Desk::with_fixture("format-1-variants", "store");
    let first = desk.field("metrics", &[]);
    let folder = desk.folder("words/copy/1");
    let model = fs::read(folder.join("model.bin")).unwrap();
    fs::remove_file(folder.join("model.bin")).unwrap();
    assert_eq!(desk.field("metrics", &[]), first, "the model is not needed a second time");

    // A folder in the way stops the writing even for root, whom no permission does.
    fs::write(folder.join("model.bin"), model).unwrap();
    let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let kept = files.find(|path| path.to_str().unwrap().contains("scores-")).unwrap();
    fs::remove_file(&kept).unwrap();
    fs::create_dir(&kept).unwrap();
    assert_eq!(desk.field("metrics", &[]), first);
}

#[test]
fn an_old_result_with_its_own_beam_outlives_other_beams_and_gives_way_to_fresh() {
    for (id, model, version) in [("words/joint/1", "joint", 2), ("nouns/editor/1", "editor", 6)] {
        let desk = every_kind("finished");
        let before = desk.report(&["--only", id]);
        let other_beam = format!("models.{model}.beam=5");
        desk.ok(&["run", "study.toml", "--only", id, "--set", &other_beam]);
        desk.ok(&["store", "study.toml", "first.toml", "--prune", "--yes"]);
        assert_eq!(desk.report(&["--only", id]), before);

        desk.ok(&["run", "study.toml", "--only", id, "--fresh"]);
        let renewed = &desk.report(&["--only", id])["runs"][0];
        assert_eq!(
            (&renewed["version"], &renewed["learner_version"]),
            (&json!(env!("CARGO_PKG_VERSION")), &json!(version))
        );
    }
}

#[test]
fn a_model_that_fresh_has_replaced_comes_back_under_no_other_beam() {
    let desk = every_kind("finished");
    let id = "words/seq2seq/1";
    let other_beam = ["--only", id, "--set", "models.seq2seq.beam=7"];
    let run = || desk.call(&[&["run", "study.toml"], &other_beam[..]].concat());
    assert!(run().err.contains("Evaluating"));
    assert_eq!(desk.field("learner_version", &other_beam)[id], 1);
    let old = desk.folder(id);
    let is_spared = || {
        desk.ok(&[&["store", "study.toml", "--prune", "--yes"], &other_beam[2..]].concat());
        old.exists()
    };

    desk.ok(&["run", "study.toml", "--only", id, "--fresh"]);
    assert_eq!(desk.field("status", &other_beam)[id], "waiting");
    assert!(is_spared());
    assert!(run().err.contains("Evaluating"));
    assert!(desk.field("learner_version", &other_beam)[id].as_u64() > Some(1));
    assert!(!is_spared());
}

#[test]
fn fresh_replaces_no_other_run_that_an_earlier_version_trained_as_the_same() {
    let desk = every_kind("finished");
    let id = "nouns/editor/1";
    let pinned = ["--only", id, "--set", "models.editor.dropout=0.1"];
    let (old, before) = (desk.folder(id), desk.report(&pinned));
    assert_eq!(before["runs"][0]["fingerprint"], desk.field("fingerprint", &[])[id]);

    desk.ok(&["run", "study.toml", "--only", id, "--fresh"]);
    assert_ne!(desk.folder(id), old);
    assert!(!desk.call(&[&["run", "study.toml"], &pinned[..]].concat()).err.contains("Training"));
    desk.ok(&[&["store", "study.toml", "--prune", "--yes"], &pinned[2..]].concat());
    assert_eq!(desk.report(&pinned), before);

    desk.ok(&[&["run", "study.toml", "--fresh"], &pinned[..]].concat());
    desk.ok(&[&["store", "study.toml", "--prune", "--yes"], &pinned[2..]].concat());
    assert!(!old.exists());
}

#[test]
fn an_earlier_run_stands_whatever_happens_to_another_that_today_is_the_same() {
    let desk = every_kind("finished");
    let (id, twin) = ("nouns/editor/1", "nouns/twin/1");
    let study = desk.read("study.toml");
    let editor = study.lines().find(|line| line.starts_with("editor =")).unwrap();
    // Today a key that spells out its default changes nothing, but no earlier editor had this one.
    let twins = format!("{editor}\n{}", editor.replacen("editor = {", "twin = { readout = false,", 1));
    desk.write("study.toml", study.replace(editor, &twins).replace("[\"editor\", ", "[\"editor\", \"twin\", "));
    let before = desk.report(&["--only", id]);
    let run = |options: &[&str]| {
        let said = desk.call(&[&["run", "study.toml"], options].concat());
        assert_eq!((said.code, &desk.report(&["--only", id])), (0, &before), "{said:?}");
        said.err.contains("Training")
    };
    assert!(run(&[]));

    fs::write(desk.folder(twin).join("model.bin"), "damaged").unwrap();
    assert!(run(&[]));

    // This is what `--fresh` for the twin leaves, if it is stopped at once.
    let name = desk.folder(twin).ancestors().find(|it| it.parent().unwrap().ends_with("runs")).unwrap().to_owned();
    fs::write(name.join(format!("../../requests/restart.{}", name.file_name().unwrap().display())), "").unwrap();
    assert!(!run(&["--only", id]));
    assert!(run(&[]));

    let extract = "--set=experiments.extract=true";
    run(&["--only", twin, extract]);
    assert_eq!(desk.field("status", &["--only", id, extract])[id], "waiting", "the twin's machine is not its own");

    desk.ok(&["run", "study.toml", "--only", id, "--fresh"]);
    assert_eq!(desk.folder(id), desk.folder(twin));
}

#[test]
fn a_replaced_run_is_spared_while_its_replacement_is_damaged() {
    for file in ["model.bin", "predictions.bin"] {
        let desk = every_kind("finished");
        let id = "bits/adam/1";
        let old = desk.folder(id);
        desk.ok(&["run", "study.toml", "--only", id, "--fresh"]);
        fs::write(desk.folder(id).join(file), "damaged").unwrap();
        let is_spared = || {
            desk.ok(&["store", "study.toml", "--prune", "--yes"]);
            old.exists()
        };
        assert!(is_spared(), "{file}");
        desk.ok(&["run", "study.toml", "--only", id]);
        assert!(!is_spared(), "{file}");
    }
}

#[test]
fn a_key_that_an_old_editor_lacked_finds_it_only_with_all_its_settings() {
    let desk = every_kind("finished");
    let status = |keys: &[&str]| {
        let set = Vec::from_iter(keys.iter().map(|key| format!("--set=models.editor.{key}")));
        let options = Vec::from_iter(set.iter().map(String::as_str).chain(["--only", "nouns/editor/1"]));
        desk.field("status", &options).into_values().next().unwrap()
    };
    assert_eq!(status(&[]), "done");
    for key in ["readout=false", "affixes=false", "hallucinate=0"] {
        assert_eq!(status(&[key]), "waiting", "{key}");
    }
    assert_eq!(status(&["readout=false", "affixes=false", "hallucinate=0", "dropout=0.1"]), "done");
}

#[test]
fn only_the_runs_that_counts_or_a_preset_change_have_a_new_version() {
    let desk = Desk::with_study(
        "[tasks]
        distinct = { train.pairs = [['a', 'x'], ['b', 'y']], test.pairs = [['a b', 'x y']] }
        variants = { train.pairs = [['a', 'x'], ['a', 'y']], test.pairs = [['a a', 'x x']] }
        repeats = { train.pairs = [['a', 'x'], ['a', 'x']], test.pairs = [['a a', 'x x']] }
        [models]
        joint = { kind = 'joint' }
        lexicon = { kind = 'dtrnn', trainer = 'lexicon', epochs = 1 }
        classes = { kind = 'ostia', categories = 'auto' }
        paper = { kind = 'dtrnn', preset = 'paper', epochs = 1 }
        own = { kind = 'dtrnn', preset = 'paper', epochs = 1, learn_initial_advance = true }",
    );
    desk.ok(&["run", "study.toml"]);
    let versions = desk.field("learner_version", &[]);
    let of = |model: &str| ["distinct", "variants", "repeats"].map(|task| &versions[&format!("{task}/{model}/1")]);
    assert_eq!(
        json!(["joint", "lexicon", "classes", "paper", "own"].map(of)),
        json!([[1, 3, 3], [2, 2, 3], [1, 1, 2], [4, 4, 4], [1, 1, 1]])
    );
    assert_eq!(desk.field("settings", &[])["distinct/paper/1"]["learn_initial_advance"], true);
}

#[test]
fn a_run_that_rejected_capitals_is_scored_as_its_model_now_reads_them() {
    let desk = Desk::with_fixture("capitals", "finished");
    assert!(!desk.call(&["run", "study.toml"]).err.contains("Training"));
    let metrics = &desk.field("metrics", &[])["t/sst/1"];
    assert_eq!([&metrics["sentence_accuracy"], &metrics["dev_sentence_accuracy"]], [75.0, 100.0]);
    let items = desk.rows(&["--per", "item"]);
    assert_eq!(Vec::from_iter(items.iter().map(|item| &*item["output"])), ["x y", "y x", "x x", ""]);
}

#[test]
fn an_editor_from_before_made_up_pairs_is_not_said_to_have_had_any() {
    let desk = every_kind("unfinished");
    let editor = ["--only", "nouns/editor/*"];
    let settings = |options: &[&str]| desk.field("settings", options).into_values().next().unwrap();
    let unfinished = settings(&editor);
    desk.ok(&[&["run", "study.toml"], &editor[..]].concat());
    for settings in [unfinished, settings(&editor)] {
        assert_eq!((&settings["hallucinate"], &settings["dropout"]), (&Value::Null, &json!(0.1)));
    }
    desk.ok(&[&["run", "study.toml", "--fresh"], &editor[..]].concat());
    assert!(settings(&editor)["hallucinate"].as_u64() > Some(0));
}
