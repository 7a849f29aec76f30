//! That test pairs stay out of training, and that every figure says which of them it is of.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::Desk;
use crate::tables::number;

const COPY: &str = "[models.copy]\nkind = \"copy\"\n";
const OSTIA: &str = "[models.sst]\nkind = \"ostia\"\n";
const MIRROR: &str = "[tasks.t]\nfunction = \"reverse\"\ntrain.lengths = [1, 8]\n";

fn trained(scenario: &str) -> Desk {
    let desk = Desk::with_study(scenario);
    desk.ok(&["run", "study.toml"]);
    desk
}

/// So many words in no order, of which `copy` gets those right whose number is below 71.
fn words(count: usize) -> String {
    (0..count).map(|row| row * 37 % count).map(|it| format!("w{it}\tw{}\n", it.min(70))).collect()
}

#[test]
fn a_drawn_test_set_avoids_the_training_inputs() {
    let desk = trained(&format!("{MIRROR}test = {{ size = 200, lengths = [1, 9] }}\n{OSTIA}"));
    let row = &desk.rows(&[])[0];
    // OSTIA cannot reverse strings that it has not seen.
    assert!(number(row, "overlap") == 0.0 && number(row, "sentence_accuracy") < 2.0, "{row:?}");
    assert!(!desk.ok(&["report", "study.toml"]).contains("seen"));
}

/// The store is of that scenario, with a DTRNN, and with noise that makes test inputs alike.
#[test]
fn stored_runs_are_tested_again_on_the_right_pairs_without_training() {
    let released = Desk::with_fixture("format-1-overlap", "store");
    let fresh = trained(&released.read("study.toml"));
    let [released, fresh] = [released, fresh].map(|desk| {
        let mut metrics = desk.field("metrics", &[]);
        metrics.values_mut().for_each(|it| drop(it.as_object_mut().unwrap().remove("cpu_seconds")));
        (metrics, desk.field("fingerprint", &[]), desk.rows(&["--per", "item"]))
    });
    assert_eq!(released, fresh);
}

#[test]
fn every_table_shows_an_overlap_with_the_figure_on_unseen_inputs() {
    // Of the 510 strings that are seen, 60 are palindromes, and of the 512 longer ones 32.
    let desk = trained(&format!("{MIRROR}test.lengths = [1, 9]\n{COPY}{OSTIA}"));
    let row = &desk.rows(&[])[0];
    let expected = [100.0 * 92.0 / 1022.0, 100.0 * 510.0 / 1022.0, 6.25];
    assert_eq!(["sentence_accuracy", "overlap", "unseen_accuracy"].map(|it| number(row, it)), expected);
    for per in [&[][..], &["--per", "run"], &["--per", "task"], &["--per", "length"], &["--per", "comparison"]] {
        for format in ["table", "markdown", "latex"] {
            let table = desk.ok(&[&["report", "study.toml", "--format", format], per].concat());
            assert!(table.contains("seen in training are 49.9") && table.contains("unseen"), "{table}");
            assert!(table.contains("6.2") || table.contains("6.3"), "{table}");
        }
        assert!(desk.call(&[&["report", "study.toml", "--format", "csv"], per].concat()).err.contains("49.9 %"));
    }
}

#[test]
fn nothing_is_trained_or_chosen_by_a_dev_set_that_is_the_test_set() {
    let files = "train.file = 'a.tsv'\ndev.file = 'b.tsv'\ntest.file = 'c.tsv'";
    let desk = Desk::with_study(&format!("[tasks.t]\n{files}\n{COPY}[models.net]\nkind = 'srn'\npatience = 2"));
    desk.write("a.tsv", "a\ta\n");
    desk.write("b.tsv", "b\tb\nc\tc\n");
    desk.write("c.tsv", "c\tc\nb\tb\n");
    let refusal = desk.refused(&["check", "study.toml"]);
    assert!(refusal.contains("every test input is in `dev`") && refusal.contains("study.toml:3"), "{refusal}");
    assert_ne!(desk.call(&["run", "study.toml"]).code, 0);
    assert_eq!(json!(desk.field("status", &[])), json!({ "t/copy/1": "done", "t/net/1": "error" }));
}

/// Two files of predictions, of which `--best-on-dev` is to choose one.
const RIVALS: &str = "[models.theirs]\nkind = 'predictions'\nfile = 'x.tsv'\n\
    [[experiments]]\nvary = { 'model.file' = ['x.tsv', 'y.tsv'] }\n";

#[test]
fn dev_inputs_that_are_test_inputs_have_no_part_in_the_choice() {
    let task = "[tasks.t]\ntrain.pairs = [['a', 'a']]\ntest.pairs = [['b', 'b'], ['c', 'c'], ['t', 't']]\n";
    let desk = Desk::with_study(&format!("{task}dev.pairs = [['b', 'b'], ['c', 'c'], ['d', 'd']]\n{RIVALS}"));
    desk.write("x.tsv", "b\tb\nc\tc\nd\t-\nt\t-\n");
    desk.write("y.tsv", "b\t-\nc\t-\nd\td\nt\t-\n");
    desk.ok(&["run", "study.toml"]);
    assert_eq!(desk.rows(&["--best-on-dev"])[0]["model.file"], "y.tsv");

    desk.write("study.toml", desk.read("study.toml").replace(", ['d', 'd']", ""));
    desk.ok(&["run", "study.toml"]);
    assert!(desk.refused(&["report", "study.toml", "--best-on-dev"]).contains("nothing is chosen on test pairs"));
}

#[test]
fn each_split_of_a_corpus_chooses_by_its_own_dev_pairs() {
    let sampled = "file = 'a.tsv'\ntest.size = 1\ntest.shuffle = true";
    for (test, seeds) in [("folds = 8", 1), ("share = 0.2", 8), (sampled, 8)] {
        let task = format!("[tasks.t]\ntrain.file = 'a.tsv'\ndev.share = 0.1\ntest.{test}\n");
        let desk = Desk::with_study(&format!("{task}{RIVALS}seeds = {seeds}"));
        // One file is right on the even words, and the other on the odd ones.
        let file = |wrong| String::from_iter((0..50).map(|it| format!("w{it}\t{}\n", usize::from(it % 2 == wrong))));
        [("a.tsv", 2), ("x.tsv", 0), ("y.tsv", 1)].into_iter().for_each(|(name, wrong)| desk.write(name, file(wrong)));
        desk.ok(&["run", "study.toml"]);
        let mut winners = desk.rows(&["--per", "run"]);
        // On a tie the first file wins.
        winners.retain(|run| (number(run, "dev_sentence_accuracy"), run["model.file"] == "x.tsv") > (50.0, false));
        assert_eq!((winners.len(), &desk.rows(&["--per", "run", "--best-on-dev"])), (8, &winners));
        let rows = desk.rows(&["--best-on-dev"]);
        assert_eq!(BTreeSet::from_iter(rows[0]["model.file"].split(" or ")), ["x.tsv", "y.tsv"].into());
        let mean = winners.iter().map(|run| number(run, "sentence_accuracy")).sum::<f64>() / 8.0;
        assert!(rows.len() == 1 && (number(&rows[0], "sentence_accuracy") - mean).abs() < 1e-9, "{rows:?}");
    }
}

#[test]
fn inputs_that_noise_makes_alike_keep_their_own_answers() {
    let task = "function = 'parity'\ntrain.lengths = [1, 5]\ntest.lengths = [6, 10]\nnoise.test_inputs = 0.5";
    let desk = trained(&format!("[tasks.t]\n{task}\n{OSTIA}"));
    let pairs = desk.ok(&["sample", "study.toml", "t", "--split", "test"]);
    let pairs: Vec<_> = pairs.lines().map(|line| line.split_once('\t').unwrap()).collect();
    let right = pairs.iter().filter(|(input, target)| (input.matches('1').count() % 2).to_string() == *target).count();
    assert_eq!(number(&desk.rows(&[])[0], "sentence_accuracy"), 100.0 * right as f64 / pairs.len() as f64);
    assert_eq!(desk.rows(&["--per", "item"]).iter().filter(|row| row["right"] == "true").count(), right);
}

#[test]
fn running_text_has_the_accuracy_of_its_pairs_too() {
    let test = json!([["a", "a"], ["b", "x"], ["b", "x"], ["a", "y"], ["c", "c"], ["b", "x"], ["d", "d"], ["a", "a"]]);
    let desk = trained(&format!("[tasks.t]\ntrain.pairs = [['e', 'e']]\ntest.pairs = {test}\n{COPY}"));
    assert_eq!(["sentence_accuracy", "pair_accuracy"].map(|it| number(&desk.rows(&[])[0], it)), [75.0, 50.0]);
    for per in [&[][..], &["--per", "run"], &["--per", "task"], &["--per", "length"]] {
        let table = desk.ok(&[&["report", "study.toml"], per].concat());
        assert!(table.contains("pair") && table.contains("50.0"), "{table}");
    }
}

#[test]
fn an_interval_is_no_narrower_than_the_test_set_allows() {
    let task = "[tasks.t]\ntrain.pairs = [['a', 'a']]\ntest.file = 'a.tsv'\n";
    for seeds in [1, 3] {
        let desk = Desk::with_study(&format!("{task}{COPY}[[experiments]]\nseeds = {seeds}"));
        desk.write("a.tsv", words(100));
        desk.ok(&["run", "study.toml"]);
        let table = desk.ok(&["report", "study.toml", "--format", "markdown"]);
        assert!(table.contains("| 61.5–79.0 |") && table.contains("The interval covers"), "{table}");
        let row = &desk.rows(&[])[0];
        // Each word has one symbol, so the errors are binomial.
        let margin = 1.959_964 * (29.0 * 71.0 / 99.0f64).sqrt();
        assert!((number(row, "symbol_error_rate_interval95_high") - 29.0 - margin).abs() < 1e-4, "{row:?}");
        assert_eq!(row["sentence_accuracy_ci95_low"], "");
    }
}

#[test]
fn a_held_out_input_is_one_draw_however_often_it_occurs() {
    let desk = Desk::with_study(&format!("[tasks.t]\ntrain.file = 'a.tsv'\ntest.share = 0.5\n{COPY}"));
    desk.write("a.tsv", words(100).repeat(20));
    desk.ok(&["run", "study.toml"]);
    let row = &desk.rows(&[])[0];
    assert_eq!(row["pair_accuracy_interval95_low"], row["sentence_accuracy_interval95_low"]);
}

#[test]
fn seeds_that_disturb_one_test_file_do_not_narrow_its_interval() {
    for keys in ["noise.test_inputs = 0.01", "test.size = 99\ntest.shuffle = true"] {
        let task = format!("[tasks.t]\ntrain.pairs = [['a', 'a']]\ntest.file = 'a.tsv'\n{keys}\n");
        let desk = Desk::with_study(&format!("{task}{COPY}[[experiments]]\nseeds = 10"));
        desk.write("a.tsv", words(100));
        desk.ok(&["run", "study.toml"]);
        assert!(number(&desk.rows(&[])[0], "sentence_accuracy_interval95_low") < 62.0, "{keys}");
    }
}

#[test]
fn results_on_the_same_test_pairs_are_compared_whatever_else_differs() {
    let task = |name: &str, test: &str| format!("[tasks.{name}]\ntrain.file = 'a.tsv'\ntest.file = '{test}'\n");
    let sizes = "[[experiments]]\ntasks = ['t']\nvary = { 'task.train.size' = [10, 30] }\n";
    let others = "[[experiments]]\ntasks = ['same', 'other']\n";
    let tasks = [task("t", "a.tsv"), task("same", "reordered.tsv"), task("other", "b.tsv")].concat();
    let desk = Desk::with_study(&format!("{tasks}{OSTIA}{sizes}{others}"));
    let lines: Vec<_> = (0..100).map(|row| format!("w{0}\tv{0}\n", row * 47 % 100)).collect();
    desk.write("a.tsv", lines.concat());
    desk.write("reordered.tsv", String::from_iter(lines.iter().rev().cloned()));
    desk.write("b.tsv", lines[1..].concat());
    desk.ok(&["run", "study.toml"]);
    let rows = desk.rows(&["--per", "comparison"]);
    let found: Vec<_> = rows.iter().map(|row| ["task", "a", "b", "b_wins"].map(|it| row[it].as_str())).collect();
    let expected = [
        ["t", "sst/train.size=10", "sst/train.size=30", "20"],
        ["t and same", "t/sst/train.size=10", "same/sst", "90"],
        ["t and same", "t/sst/train.size=30", "same/sst", "70"],
    ];
    assert_eq!(found, expected);
    let said = desk.call(&["report", "study.toml", "--per", "comparison", "--format", "csv"]);
    assert!(said.err.contains("no other result is on the same test pairs: other/sst."), "{said:?}");
}

#[test]
fn a_new_scenario_samples_fairly_and_keeps_its_test_set_as_the_file_grows() {
    let desk = Desk::new();
    let lexicon = |count| String::from_iter((0..count).map(|it| format!("w{it:04}\tW {it}\n")));
    desk.write("words.tsv", lexicon(800));
    desk.ok(&["new", "study.toml", "--train", "words.tsv"]);
    let sample = |options: &[&str]| desk.ok(&[&["sample", "study.toml", "words"], options].concat());
    assert!(sample(&["--set", "tasks.words.train.size=50"]).lines().any(|line| line.starts_with("w 0 7")));
    let before = sample(&["--split", "test"]);
    desk.write("words.tsv", lexicon(1000));
    let after = sample(&["--split", "test"]);
    assert!(after.starts_with(&before) && after[before.len()..].lines().all(|line| line >= "w 0 8"), "{after}");
}
