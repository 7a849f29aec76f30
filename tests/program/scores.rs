//! What a run's metrics count, and that they are the ones it earned.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Desk;

/// The store of `tests/fixtures/format-1-variants`, whose results count each pair.
fn released() -> Desk {
    Desk::with_fixture("format-1-variants", "store")
}

fn trained() -> Desk {
    let desk = Desk::with_study(include_str!("../fixtures/format-1-variants/study.toml"));
    desk.ok(&["run", "study.toml"]);
    desk
}

fn scores(desk: &Desk, options: &[&str]) -> Value {
    let mut metrics = desk.field("metrics", options);
    metrics.values_mut().for_each(|metrics| drop(metrics.as_object_mut().unwrap().remove("cpu_seconds").unwrap()));
    json!(metrics)
}

fn edit(path: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains(from), "{text}");
    fs::write(path, text.replacen(from, to, 1)).unwrap();
}

#[test]
fn an_input_counts_once_however_many_right_outputs_it_has() {
    let desk = trained();
    let expected = json!({
        "sentence_accuracy": 50.0, "word_accuracy": 100.0 / 3.0, "edit_distance": 1.0, "rejected": 0.0,
        "symbol_error_rate": 200.0 / 3.0, "unseen_accuracy": 50.0, "train_accuracy": 25.0,
        "dev_sentence_accuracy": 100.0 / 3.0, "dev_symbol_error_rate": 60.0, "pair_accuracy": 25.0, "overlap": 0.0,
        "sentence_error_rate": 50.0,
    });
    assert_eq!(scores(&desk, &[])["words/copy/1"], expected);
    let lengths = desk.rows(&["--per", "length", "--only", "words/copy/1"]);
    assert_eq!((lengths[0]["pairs"].as_str(), lengths[0]["sentence_accuracy"].as_str()), ("2", "50.0"));
}

#[test]
fn released_results_are_scored_again_without_training_or_changing_them() {
    let desk = released();
    let result = desk.folder("words/copy/1").join("result.json");
    let before = fs::read_to_string(&result).unwrap();
    assert!(before.contains("\"sentence_accuracy\": 75.0"));
    let fresh = trained();
    for options in [&[][..], &["--set", r"tasks.words.ignore=\d"]] {
        assert_eq!(scores(&desk, options), scores(&fresh, options));
    }
    let said = desk.call(&["run", "study.toml"]);
    assert!(!said.err.contains("damaged") && !said.err.contains("Training") && said.out.contains("50.0"), "{said:?}");
    assert_eq!(fs::read_to_string(&result).unwrap(), before);
}

#[test]
fn what_a_task_ignores_changes_its_scores_and_not_its_runs() {
    let desk = trained();
    let ignoring = ["--set", r"tasks.words.ignore=\d"];
    let rescored = scores(&desk, &ignoring);
    let copy = &rescored["words/copy/1"];
    assert_eq!([&copy["sentence_accuracy"], &copy["train_accuracy"]], [100.0, 50.0]);
    assert_eq!(desk.rows(&[&["--per", "item", "--only", "words/copy/1"], &ignoring[..]].concat())[3]["right"], "true");

    let plain = scores(&desk, &[]);
    desk.ok(&[&["run", "study.toml", "--fresh"], &ignoring[..]].concat());
    assert_eq!((scores(&desk, &ignoring), scores(&desk, &[])), (rescored, plain));
    assert!(desk.refused(&["check", "study.toml", "--set", "task.ignore=("]).contains("unclosed group"));
}

#[test]
fn a_changed_result_is_named_and_never_reported() {
    for checksum in ["\"checksum\"", "\"was\""] {
        let desk = trained();
        let result = desk.folder("words/copy/1").join("result.json");
        edit(&result, "\"sentence_accuracy\": 50.0", "\"sentence_accuracy\": 90.0");
        edit(&result, "\"checksum\"", checksum);
        let said = desk.call(&["report", "study.toml"]);
        assert!(said.err.contains("result.json` is damaged") && !said.out.contains("90.0"), "{said:?}");
    }
    let desk = released();
    edit(
        &desk.folder("words/copy/1").join("result.json"),
        "\"sentence_accuracy\": 75.0",
        "\"sentence_accuracy\": 90.0",
    );
    assert!(desk.call(&["report", "study.toml"]).err.contains("result.json` is damaged: its `sentence_accuracy`"));
    assert_eq!(scores(&desk, &[])["words/copy/1"]["sentence_accuracy"], 50.0);
}

#[test]
fn a_released_result_that_cannot_be_scored_is_left_out_and_named() {
    for file in ["predictions.bin", "model.bin"] {
        let desk = released();
        // Asking this desk for the folder would score the run before the damage.
        let folder = released().field("path", &[])["words/copy/1"].as_str().unwrap().to_owned();
        desk.write(&format!("{folder}/{file}"), "translab");
        let table = desk.ok(&["report", "study.toml", "--only", "words/*"]);
        assert!(table.contains("0/1") && table.contains(&format!("{file}` is damaged")), "{table}");
    }
}

#[test]
fn a_damaged_log_is_named_and_costs_no_result() {
    let cases = [
        (trained(), "\"test_pairs\":", "\"test_pairs\":1", "its checksum does not match"),
        (trained(), "{\"probes\"", "#", "line 2 cannot be read"),
        (released(), "{\"probes\"", "#", "line 2 cannot be read"),
    ];
    for (desk, from, to, cause) in cases {
        edit(&desk.folder("words/copy/1").join("log.jsonl"), from, to);
        for command in ["report", "plot", "run", "store"] {
            let said = desk.call(&[command, "study.toml"]);
            assert!(said.err.contains(&format!("log.jsonl` is damaged: {cause}")), "{command}: {said:?}");
            assert!(said.code == 0 && !said.err.contains("Training"), "{command}: {said:?}");
        }
    }
}

#[test]
fn what_a_prior_or_the_dev_set_has_shown_is_not_unseen() {
    let net = "kind = \"srn\"\nhidden = 4\nepochs = 1\n";
    let task = |train: &str| format!("[tasks.t]\ntrain = {{ file = \"{train}\" }}\ntest = {{ file = \"test.tsv\" }}\n");
    let desk = Desk::with_study(&format!("{}[models.m]\n{net}", task("train.tsv")));
    desk.write("train.tsv", "a b\tx y\nb a\ty x\n");
    desk.write("test.tsv", "a a\tx x\nb b\ty y\n");
    desk.write("first.toml", format!("{}[models.m]\n{net}", task("test.tsv")));
    desk.ok(&["run", "first.toml"]);
    let prior = desk.ok(&["report", "first.toml", "--format", "json"]);
    let prior = serde_json::from_str::<Value>(&prior).unwrap()["runs"][0]["path"].as_str().unwrap().to_owned();
    let has_unseen = |set: &str| {
        desk.ok(&["run", "study.toml", "--set", set]);
        desk.field("metrics", &["--set", set])["t/m/1"].get("unseen_accuracy").is_some()
    };
    assert!(has_unseen("models.m.epochs=1"));
    assert!(!has_unseen("tasks.t.dev={ file = \"test.tsv\" }"));
    assert!(!has_unseen("models.m.prior=\"first.toml:t/m/1\""));
    let checked = desk.call(&["check", "study.toml", "--set", "models.m.prior=\"first.toml:t/m/1\""]);
    assert!(checked.err.contains("this prior has seen 2 test inputs"), "{checked:?}");
    // The record travels with the model, even once its scenario is gone.
    fs::rename(desk.path(&prior), desk.path("kept")).unwrap();
    fs::remove_file(desk.path("first.toml")).unwrap();
    desk.write("study.toml", desk.read("study.toml").replace("epochs = 1", "epochs = 2"));
    assert!(!has_unseen("models.m.prior=\"kept\""));
}
