//! Many small data sets: tasks by pattern, added files, and the table over them all.

use serde_json::json;

use crate::support::{Desk, said};
use crate::tables::number;

const PATTERN: &str = r#"
[tasks."{language}"]
train = { file = "data/{language}_train.tsv", shuffle = false }
test = { file = "data/{language}_test.tsv" }
"#;
const COPY: &str = "[models.copy]\nkind = \"copy\"\n";
const THEIRS: &str = "[models.theirs]\nkind = \"predictions\"\nfile = \"out/{task}.tsv\"\n";

/// For each language 100 test words, of which `copy` and another program get so many right.
fn languages<S: AsRef<str>>(scenario: &str, rights: &[(S, usize, usize)]) -> Desk {
    let desk = Desk::with_study(scenario);
    for (name, by_copy, by_them) in rights {
        let name = name.as_ref();
        let word = |i: usize| format!("{}{i}", name.replace(' ', ""));
        let target = |i: usize| if i < *by_copy { word(i) } else { "other".to_owned() };
        let lines = |output: &dyn Fn(usize) -> String| {
            (0..100).map(|i| format!("{}\t{}\n", word(i), output(i))).collect::<String>()
        };
        desk.write(&format!("data/{name}_train.tsv"), "a\ta\nb\tb\n");
        desk.write(&format!("data/{name}_test.tsv"), lines(&target));
        desk.write(&format!("out/{name}.tsv"), lines(&|i| if i < *by_them { target(i) } else { "x".to_owned() }));
    }
    desk
}

fn ids(desk: &Desk, options: &[&str]) -> Vec<String> {
    desk.rows(&[&["--per", "run"], options].concat()).into_iter().map(|row| row["id"].clone()).collect()
}

#[test]
fn a_pattern_gives_the_runs_that_a_task_for_each_file_gives() {
    let desk = languages(&format!("{PATTERN}{COPY}"), &[("nl", 90, 0), ("hu", 70, 0)]);
    desk.write("data/._nl_train.tsv", [0, 5, 22, 7]);
    desk.ok(&["run", "study.toml"]);
    let by_pattern = desk.rows(&["--per", "run"]);
    assert_eq!(Vec::from_iter(by_pattern.iter().map(|row| number(row, "sentence_accuracy"))), [70.0, 90.0]);
    desk.write("study.toml", ["hu", "nl"].map(|it| PATTERN.replace("{language}", it)).concat() + COPY);
    assert_eq!(desk.rows(&["--per", "run"]), by_pattern);
}

#[test]
fn a_pattern_is_named_changed_and_varied_like_any_task() {
    let experiment = r#"
        [tasks.nl]
        train = { pairs = [["a", "a"]] }
        test = { file = "data/{language}_test.tsv", size = 95, shuffle = false }
        [tasks.other]
        function = "parity"
        [[experiments]]
        tasks = ["{language}"]
        vary = { "task.test.file" = ["data/{language}_test.tsv", "out/{language}.tsv"] }"#;
    let desk = languages(&format!("{PATTERN}{COPY}{experiment}"), &[("nl", 90, 10), ("hu", 70, 20)]);
    let accuracies = |set: &[&str]| {
        desk.ok(&[&["run", "study.toml"], set].concat());
        Vec::from_iter(desk.rows(set).iter().map(|row| number(row, "sentence_accuracy").round()))
    };
    assert_eq!(accuracies(&[]), [70.0, 20.0, 95.0, 11.0]);
    let fewer = ["--set", "tasks.hu.test.size=80", "--set", "tasks.hu.test.shuffle=false"];
    assert_eq!(accuracies(&fewer), [88.0, 25.0, 95.0, 11.0]);
    let later = ["--set", "tasks.hu.train.size=2", "--set", "tasks.\"{language}\".train.size=1"];
    assert_eq!(desk.ok(&[&["sample", "study.toml", "hu"][..], &later].concat()), "a\ta\n");
    assert_eq!(ids(&desk, &["--set", "tasks.\"{language}\".test.file=out/{language}.tsv"]).len(), 2);
}

#[test]
fn fields_may_be_several_and_in_folders_and_a_pattern_that_cannot_be_met_says_why() {
    let desk = Desk::new();
    for path in ["nl/nl-low", "nl/nl-high", "hu/hu-low", "hu/nl-low"] {
        desk.write(path, "a\ta\nb\tb\n");
    }
    let study = |name: &str, keys: &str| desk.write("study.toml", format!("[tasks.\"{name}\"]\n{keys}\n{COPY}"));
    study("{code}-{size}", "train.file = '{code}/{code}-{size}'");
    assert_eq!(ids(&desk, &[]), ["hu-low/copy/1", "nl-high/copy/1", "nl-low/copy/1"]);
    assert_eq!(ids(&desk, &["--set", "task.train.file={code}/nl-{size}"]).len(), 3);
    for (name, keys, cause) in [
        ("{code}", "train.file = '{code}/{code}-{size}'", "`{size}` is in this path, but not in the task's name"),
        ("{code}-{size}", "train.file = '{code}/nl-low'", "`{size}` is in the task's name, but not in this path"),
        ("{code}", "train.file = '{code}.tsv'", "no file fits `{code}.tsv`"),
        ("{code}", "train.file = '{code}/{code}-low'\ntest.file = '{code}/{code}-high'", "hu/hu-high"),
    ] {
        study(name, keys);
        let complaint = desk.refused(&["check", "study.toml"]);
        assert!(complaint.contains(cause), "{complaint}");
    }
}

#[test]
fn new_takes_dev_and_test_files_and_a_pattern() {
    let desk = Desk::new();
    let words = Vec::from_iter(include_str!("../../examples/nouns.tsv").split_inclusive('\n'));
    for (language, start) in [("aa", 0), ("bb", 200)] {
        for (set, lines) in [("train", 0..100), ("dev", 100..130), ("test", 130..200)] {
            desk.write(&format!("data/{language}/{set}"), words[start..][lines].concat());
        }
    }
    desk.write("work/keep", "");
    let new = |name: &str, language: &str, [dev, test]: [&str; 2]| {
        let [train, dev, test] = ["train", dev, test].map(|set| format!("data/{language}/{set}"));
        desk.call(&["new", name, "--train", &train, "--dev", &dev, "--test", &test])
    };
    assert!(new("work/one.toml", "aa", ["dev", "test"]).out.contains("30 dev pairs, 70 test pairs"));
    assert!(desk.ok(&["check", "work/one.toml"]).contains("100 train, 30 dev, 70 test"));
    assert!(new("work/all.toml", "{language}", ["dev", "test"]).out.contains("2 tasks, 60 dev pairs"));
    assert_eq!(desk.ok(&["check", "work/all.toml"]).matches("100 train, 30 dev, 70 test").count(), 2);

    desk.write("data/bb/test", "lemma\tN;PL\n");
    for (language, sets, cause) in
        [("aa", ["test", "test"], "every test input is in `dev`"), ("{x}", ["dev", "test"], "bb/test")]
    {
        let refused = new("bad.toml", language, sets);
        assert!(refused.code == 2 && refused.err.contains(cause) && !desk.path("bad.toml").exists(), "{refused:?}");
    }
}

#[test]
fn a_file_whose_top_is_not_the_training_files_loses_no_pair_and_gains_none_in_silence() {
    let desk = Desk::new();
    let words = Vec::from_iter(include_str!("../../examples/nouns.tsv").split_inclusive('\n'));
    let header = "lemma\tform\ttags\n";
    for (name, top, lines) in [("plain", "", 0..200), ("headed", header, 200..400), ("other", "", 200..400)] {
        desk.write(name, top.to_owned() + &words[lines].concat());
    }
    for [train, test] in [["plain", "headed"], ["headed", "plain"]] {
        let complaint = desk.refused(&["new", "study.toml", "--train", train, "--test", test]);
        assert!(complaint.contains("only one has a header"), "{complaint}");
    }
    let warnings = |train: &str, test: &str| {
        let keys = format!("train = {{ columns = [1, 2], features = 3, {train} }}\ntest.file = '{test}'");
        desk.write("study.toml", format!("[tasks.t]\n{keys}\ntokens = 'chars'\n{COPY}"));
        desk.call(&["check", "study.toml"]).err
    };
    for top in ["header = true", "skip = 1"] {
        assert!(warnings(&format!("file = 'headed', {top}"), "plain").contains("line 1 of `plain` is left out"));
        assert_eq!(warnings(&format!("file = 'headed', {top}"), "headed"), "");
    }
    desk.write("titled", "Nouns\tfor testing\n".to_owned() + &desk.read("headed").replacen("lemma", "LEMMA", 1));
    desk.write("titled too", "Nouns\tfor training\n".to_owned() + &desk.read("headed"));
    assert_eq!(warnings("file = 'titled too', skip = 2", "titled"), "");
    assert!(warnings("file = 'plain', header = false", "headed").contains("looks like a header"));
    assert_eq!(warnings("file = 'plain', header = false", "other"), "");
}

const NOUNS: &str = r#"
[tasks.nouns]
train = { file = "own.tsv", columns = [1, 2], features = 3 }
dev = { file = "dev.tsv" }
test = { file = "test.tsv" }
tokens = "chars"
"#;

#[test]
fn added_pairs_are_only_trained_on_and_never_have_a_dev_or_test_input() {
    let desk = Desk::with_study(&format!("{NOUNS}{COPY}"));
    desk.write("own.tsv", "ab\tabs\tN;PL\nba\tbas\tN;PL\n");
    desk.write("dev.tsv", "aa\taas\tN;PL\n");
    desk.write("test.tsv", "bb\tbbs\tN;PL\nAbb\tAbbs\tN;PL\n");
    // A dev input; a test input with its features turned round; one itself, whose `A` is in no other pair, and then
    // what a model would read in its place. Only the last two are new.
    desk.write("more.tsv", "aa\tx\tN;PL\nbb\tbbs\tPL;N\nAbb\tAbbs\tN;PL\nabb\tabbs\tN;PL\nbb\tbb\tN;SG\nc\tcs\tN;PL\n");
    let also = "task.train.also=[{ file = 'more.tsv', tag = 'pt' }, { file = 'more.tsv' }]";
    let trained = desk.ok(&["sample", "study.toml", "nouns", "--set", also]);
    let inputs = Vec::from_iter(trained.lines().map(|pair| pair.split('\t').next().unwrap()));
    let added = ["[N] [SG] b b", "[N] [PL] c", "[pt] [N] [SG] b b", "[pt] [N] [PL] c"];
    assert_eq!(inputs, [&["[N] [PL] a b", "[N] [PL] b a"], &added[..]].concat());
    let described = desk.ok(&["check", "study.toml", "--set", also]);
    assert!(
        described.contains("4 of those added; 8 left out") && described.contains("0 test inputs also in training"),
        "{described}"
    );

    for (keys, cause) in [
        ("train.also=[{ file = 'more.tsv', tag = 'PL' }]", "a feature `PL` already"),
        ("train.also=[{ tag = 'pt' }]", "names a file"),
        ("train.also=[{ file = 'more.tsv', size = 7 }]", "there are only 6"),
        ("test.also=[{ file = 'more.tsv' }]", "only `train` can have `also`"),
        ("train.tag=es", "only a file in `train.also`"),
    ] {
        let complaint = desk.refused(&["check", "study.toml", "--set", &format!("task.{keys}")]);
        assert!(complaint.contains(cause), "{complaint}");
    }
}

#[test]
fn added_files_change_no_held_out_set_and_a_message_names_their_lines() {
    let task = "[tasks.t]\ntrain.file = 'own.tsv'\ndev.share = 0.2\ntest.folds = 3\n[models.m]\nkind = 'rpni'\n";
    let desk = Desk::with_study(task);
    desk.write("own.tsv", (0..30).map(|i| format!("a{i}\tx\n")).collect::<String>());
    desk.write("more.tsv", "b\tx\nb c\tx y z\n");
    let also = ["--set", "task.train.also=[{ file = 'more.tsv' }]"];
    for split in ["dev", "test"] {
        let sample = ["sample", "study.toml", "t", "--split", split, "--fold", "2"];
        assert_eq!(desk.ok(&sample), desk.ok(&[&sample[..], &also].concat()));
    }
    let said = desk.call(&[&["check", "study.toml"][..], &also].concat());
    assert!(said.err.contains("line 2 of `more.tsv`"), "{}", said.err);
    desk.write("more.tsv", "b\tx\na3\ty\n");
    let said = desk.call(&[&["check", "study.toml"][..], &also].concat());
    assert!(said.err.contains("first `a3` in line 4 of `own.tsv` and line 2 of `more.tsv`"), "{}", said.err);
}

#[test]
fn published_systems_have_columns_of_their_own() {
    let references = r#"
        [[references]]
        name = "winner"
        source = "Smith 2017"
        metrics.sentence_accuracy = { hu = 85.3, nl = 80, absent = 1 }
        [[references]]
        source = "Jones"
        task = "nl"
        metrics.sentence_error_rate = 5.25
        [[references]]
        source = "Lee"
        task = "hu"
        model = "copy"
        metrics.sentence_accuracy = 71"#;
    let desk = languages(&format!("{PATTERN}{COPY}{references}"), &[("hu", 70, 0), ("nl", 90, 0)]);
    let run = desk.call(&["run", "study.toml"]);
    assert!(run.err.contains("no run matches this reference on `absent`"), "{}", run.err);
    assert_eq!(run.out.matches("winner [").count(), 2, "{}", run.out);
    let table = |options: &[&str]| desk.ok(&[&["report", "study.toml", "--per", "task", "--format"], options].concat());
    assert_eq!(
        table(&["csv", "--metric", "sentence_error_rate"]),
        "task,copy,copy (published),winner,Jones\nhu,30.0,29.0,14.7,\nnl,10.0,,20.0,5.25\nmean,20.0,,17.35,\n"
    );
    let markdown = table(&["markdown"]);
    for text in [
        "| hu | 70.0 | 71.0 | **85.3** |  |",
        "| nl | 90.0 |  | 80.0 | **94.75** |",
        "winner: figures from Smith 2017.",
    ] {
        assert!(markdown.contains(text), "{markdown}");
    }
    desk.write("wrong.toml", desk.read("study.toml").replace("= 71", "= 147"));
    assert!(desk.call(&["check", "wrong.toml"]).err.contains("cannot be 147"));
    assert_eq!(desk.report(&[])["summary"][0]["other_systems"][0]["metrics"], json!({ "sentence_accuracy": 85.3 }));
}

#[test]
fn the_means_are_tested_over_the_tasks_that_are_independent() {
    let means = |scenario: &str, rights: &[(&str, usize, usize)]| {
        let desk = languages(&format!("{PATTERN}{COPY}{THEIRS}{scenario}"), rights);
        desk.ok(&["run", "study.toml"]);
        let table = desk.ok(&["report", "study.toml", "--per", "task", "--format", "markdown"]);
        let is_marked = table.lines().find(|row| row.starts_with("| mean")).unwrap().contains('†');
        (is_marked, table)
    };
    // The differences are 10, 20, 15 and 25, so t is 5.42 with three degrees of freedom.
    let (is_marked, table) = means("", &[("a", 50, 40), ("b", 90, 70), ("c", 30, 15), ("d", 75, 50)]);
    assert!(is_marked && table.contains("Against copy, p is 0.012 for theirs."), "{table}");
    // One task carries the whole difference; and then one input of each does.
    assert!(!means("", &[("a", 100, 0), ("b", 50, 51), ("c", 50, 50), ("d", 50, 49)]).0);
    assert!(!means("", &[("a", 50, 49), ("b", 60, 59), ("c", 70, 69)]).0);
    let sizes = "[[experiments]]\nvary = { 'task.train.size' = [1, 2] }";
    let (is_marked, table) = means(sizes, &[("a", 50, 40), ("b", 90, 79)]);
    assert!(!is_marked && table.contains("The means are not tested"), "{table}");
}

#[test]
#[ignore = "needs LuaLaTeX and DejaVu Serif"]
fn a_table_of_52_languages_stays_on_its_pages_and_shows_every_letter() {
    let mut rights = Vec::from_iter((0..49).map(|number| (format!("language {number}"), 90, number)));
    rights.extend(["ქართული", "हिन्दी", "日本語"].map(|name| (name.to_owned(), 50, 60)));
    let models: String = (0..9).map(|number| THEIRS.replace("theirs", &format!("a-long-name-{number}"))).collect();
    for (models, size) in [(COPY.to_owned(), "12pt"), (models, "10pt,twocolumn")] {
        let desk = languages(&format!("{PATTERN}{models}"), &rights);
        desk.ok(&["run", "study.toml"]);
        let table = desk.ok(&["report", "study.toml", "--per", "task", "--format", "latex"]);
        let words = table.lines().next().unwrap().split(' ');
        let packages: String = words.filter(|word| word.starts_with(r"\usepackage")).collect();
        desk.write("table.tex", &table);
        desk.write(
            "t.tex",
            format!(r"\documentclass[{size}]{{article}}{packages}\begin{{document}}\input{{table}}\end{{document}}"),
        );
        let mut latex = desk.program("lualatex");
        latex.args(["-interaction=nonstopmode", "t.tex"]);
        let log = said(latex, "");
        assert!(
            log.code == 0 && !log.out.contains("Missing character") && !log.out.contains("Overfull"),
            "{}",
            log.out
        );
        // DejaVu Serif has Georgian, and neither of the other two scripts.
        assert!(log.out.contains("lacks U+65E5") && !log.out.contains("lacks U+10E5"), "{}", log.out);
    }
}
