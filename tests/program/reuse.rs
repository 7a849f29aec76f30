//! What has no part in training trains nothing again: the search, and extraction.

use std::fs;

use crate::support::{Desk, eventually};
use crate::{ENDLESS, TASK, desk};

const NET: &str = "[models.net]\nkind = \"seq2seq\"\nhidden = 8\nembedding = 4\nepochs = 2\n";
const JOINT: &str = "[models.net]\nkind = \"joint\"\nhidden = 4\nepochs = 2\n";
const ID: &str = "bits/net/1";

/// No two trainings take the same CPU time to the microsecond.
fn training_time(desk: &Desk) -> f64 {
    desk.field("metrics", &[])[ID]["cpu_seconds"].as_f64().unwrap()
}

fn items(desk: &Desk) -> String {
    desk.ok(&["report", "study.toml", "--per", "item", "--format", "csv"])
}

#[test]
fn another_beam_is_evaluated_without_training_and_as_if_it_had_been_there_from_the_start() {
    for model in [NET, JOINT] {
        let edited = desk(&[model, "beam = 2\n"]);
        edited.ok(&["run", "study.toml"]);
        let (trained, narrow) = (training_time(&edited), edited.field("fingerprint", &[]));
        for beam in ["", "beam = 7\n"] {
            edited.write("study.toml", format!("{TASK}{model}{beam}"));
            assert!(!edited.call(&["run", "study.toml"]).err.contains("Training"));
            assert_eq!(training_time(&edited), trained);
            assert!(edited.ok(&["store", "study.toml"]).contains("Every run is in use"));
        }
        assert_eq!(edited.field("settings", &[])[ID]["beam"], 7);
        assert_ne!(edited.field("fingerprint", &[]), narrow);

        let direct = desk(&[model, "beam = 7\n"]);
        direct.ok(&["run", "study.toml"]);
        assert_eq!(
            (items(&edited), edited.field("fingerprint", &[])),
            (items(&direct), direct.field("fingerprint", &[]))
        );
        let best = |model: &str| edited.feed(&["translate", model, "--best", "9"], "1 0 1 1\n0 0 1").out;
        assert_eq!(best(edited.folder(ID).to_str().unwrap()), best("study.toml:bits/net/1"));
    }
}

#[test]
fn varied_beams_share_one_training_also_when_it_is_renewed() {
    let desk = Desk::with_study(&format!("{TASK}vary = {{ \"model.beam\" = [8, 1, 3] }}\n{NET}"));
    let mut times = Vec::new();
    for options in [&[][..], &["--fresh"]] {
        desk.ok(&[&["run", "study.toml"], options].concat());
        times.extend(desk.field("metrics", &[]).into_values().map(|metrics| metrics["cpu_seconds"].as_f64().unwrap()));
    }
    assert_eq!(times.chunk_by(|a, b| a == b).map(<[f64]>::len).collect::<Vec<_>>(), [3, 3]);
    let accuracies = desk.field("metrics", &[]).into_values().map(|metrics| metrics["word_accuracy"].to_string());
    assert!(accuracies.collect::<std::collections::HashSet<_>>().len() > 1, "the beam changes the outputs");
}

#[test]
fn extraction_comes_and_goes_in_the_runs_own_folder() {
    let desk = Desk::with_study(&format!("{TASK}extract = true\n{JOINT}"));
    desk.ok(&["run", "study.toml"]);
    let (folder, extracting) = (desk.folder(ID), desk.field("metrics", &[]));
    assert!(desk.ok(&["store", "study.toml"]).contains("Every run is in use"));
    let extracted = desk.call(&["extract", "study.toml:bits/net/1"]);
    assert!(!extracted.err.contains("Asking") && extracted.err.contains("chosen"), "{extracted:?}");

    desk.write("study.toml", format!("{TASK}{JOINT}"));
    assert!(!desk.call(&["run", "study.toml"]).err.contains("Training"));
    assert_eq!(
        (desk.folder(ID), training_time(&desk)),
        (folder.clone(), extracting[ID]["cpu_seconds"].as_f64().unwrap())
    );
    assert_eq!(desk.field("metrics", &[])[ID].get("fidelity"), None);

    fs::write(folder.join("machine.bin"), "damaged").unwrap();
    assert_eq!(desk.ok(&["extract", "study.toml:bits/net/1"]), extracted.out);
}

#[test]
fn renewing_one_beam_leaves_the_results_of_the_others() {
    let desk = Desk::with_study(&format!("{TASK}vary = {{ \"model.beam\" = [2, 3] }}\n{JOINT}"));
    desk.ok(&["run", "study.toml"]);
    desk.ok(&["run", "study.toml", "--fresh", "--only", "*/beam=2/*"]);
    assert_eq!(desk.count("done"), 2);

    fs::write(desk.folder("bits/net/beam=3/1").join("predictions.bin"), "damaged").unwrap();
    assert!(desk.call(&["run", "study.toml"]).err.contains("is damaged"));
    assert_eq!(desk.rows(&["--per", "item"]).len(), 2 * 256);
}

#[test]
fn a_worker_in_the_background_takes_on_a_new_beam() {
    let desk = desk(&[ENDLESS, JOINT]);
    for beam in ["", "beam = 3\n"] {
        desk.write("study.toml", format!("{TASK}{ENDLESS}{JOINT}{beam}"));
        desk.ok(&["run", "study.toml", "--detach", "--jobs", "1"]);
        eventually("it is evaluated", || desk.count("done") == 1);
    }
}
