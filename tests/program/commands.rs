//! The commands, from a scenario to its numbers.

use std::process::Stdio;

use crate::support::{Desk, said};
use crate::{QUICK, desk};

#[test]
fn translate_reproduces_the_reported_accuracy() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    for (id, metrics) in desk.field("metrics", &[]) {
        let pairs = desk.ok(&["sample", "study.toml", &id, "--split", "test"]);
        let (sources, targets): (Vec<_>, Vec<_>) = pairs.lines().map(|line| line.split_once('\t').unwrap()).unzip();
        let outputs = desk.feed(&["translate", &format!("study.toml:{id}")], &sources.join("\n")).out;
        let right = outputs.lines().zip(&targets).filter(|(output, target)| output == *target).count();
        assert_eq!(metrics["sentence_accuracy"], 100.0 * right as f64 / targets.len() as f64, "{id}");
    }
}

#[test]
fn jobs_shards_and_instruction_sets_give_the_same_bits() {
    let desk = desk(&[QUICK, "[models.joint]\nkind = \"joint\"\n"]);
    desk.ok(&["run", "study.toml", "--jobs", "3"]);
    for shard in ["1/2", "2/2"] {
        let mut command = desk.command(&["run", "study.toml", "--jobs", "1", "--store", "other", "--shard", shard]);
        command.env("TRANSLAB_SIMD", "scalar");
        assert_eq!(said(command, "").code, 0);
    }
    assert_eq!(desk.field("fingerprint", &["--store", "other"]), desk.field("fingerprint", &[]));
    assert!(!desk.call(&["run", "study.toml"]).err.contains("Training"), "a finished run is not trained again");
}

#[test]
fn idle_cores_change_neither_a_runs_bits_nor_the_unknown_letters_that_it_copies() {
    let desk = Desk::with_study(
        "[tasks.t]
        train.file = 'train.tsv'
        test.file = 'test.tsv'
        tokens = 'chars'
        [models]
        editor = { kind = 'editor', nets = 3, hidden = 64, epochs = 4 }
        joint = { kind = 'joint' }
        seq2seq = { kind = 'seq2seq', epochs = 1, batch = 48 }
        transformer = { kind = 'transformer', epochs = 1 }
        factored = { kind = 'factored-dtrnn', epochs = 1 }",
    );
    let pairs = |letter: fn(u32) -> u32| -> String {
        let word = |n: u32| format!("{:08b}{}", n, char::from_u32(letter(n)).unwrap());
        (0..200).map(|n| format!("{0}\t{0}s\n", word(n))).collect()
    };
    desk.write("train.tsv", pairs(|n| 'a' as u32 + n % 20));
    desk.write("test.tsv", pairs(|n| '一' as u32 + n % 70));
    for (model, copies) in
        [("editor", true), ("joint", true), ("seq2seq", false), ("transformer", false), ("factored", false)]
    {
        let only = &format!("t/{model}/1")[..];
        let [alone, helped] = ["1", "5"].map(|jobs| {
            let options = ["--only", only, "--store", jobs];
            desk.ok(&[&["run", "study.toml", "--jobs", jobs], &options[..]].concat());
            (desk.field("fingerprint", &options), desk.rows(&[&options[..], &["--per", "item"]].concat()))
        });
        assert_eq!(alone, helped);
        let mut items = helped.1.iter();
        assert_eq!(items.all(|item| item["output"].contains(item["source"].chars().last().unwrap())), copies, "{only}");
    }
}

#[test]
fn a_mistake_exits_2_and_trains_nothing() {
    let desk = desk(&[&QUICK.replace("hidden", "hiden")]);
    let complaint = desk.refused(&["run", "study.toml"]);
    assert!(complaint.contains("study.toml:23") && complaint.contains("did you mean `hidden`"), "{complaint}");
    assert!(!desk.path("translab-runs").exists());
}

#[test]
fn a_run_that_errs_is_marked_and_the_others_go_on() {
    let desk = desk(&[QUICK, "[models.theirs]\nkind = \"predictions\"\nfile = \"theirs.tsv\"\n"]);
    desk.write("theirs.tsv", "0\t0\n");
    assert_eq!(desk.call(&["run", "study.toml"]).code, 1);
    assert_eq!((desk.count("error"), desk.count("done")), (1, 3));
}

#[test]
fn a_copied_run_translates_and_its_machine_is_the_task_s() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    std::fs::rename(desk.folder("bits/dtrnn/1"), desk.path("kept")).unwrap();
    assert_eq!(desk.feed(&["translate", "kept"], "1 1 0\n").out, "1 0 1 0 0\n");
    desk.write("net.toml", desk.ok(&["export", "kept", "--format", "toml"]));
    desk.ok(&["equiv", "net.toml", "study.toml:bits/ostia/1"]);
    desk.write("copy.att", "0\t0\t0\t0\n0\t0\t1\t1\n0\n");
    assert_eq!(desk.call(&["equiv", "net.toml", "copy.att"]).code, 1);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let desk = Desk::new();
    let mut command = desk.command(&["sample", "tour", "T3", "--split", "test"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn the_library_trains_and_translates() {
    let desk = desk(&[QUICK]);
    let name = desk.path("study.toml");
    let scenario = translab::Scenario::open(name.to_str().unwrap(), desk.path("translab-runs"), &[]).unwrap();
    assert!(scenario.metrics("bits/ostia/1").unwrap().is_empty());
    scenario.train().unwrap();
    assert_eq!(scenario.runs().count(), desk.count("done"));
    assert_eq!(scenario.metrics("bits/ostia/1").unwrap()["equivalent"], 1.0);
    assert!(scenario.report_json().unwrap().contains("bits/net/1"));
    let translator = translab::Translator::open(desk.folder("bits/ostia/1")).unwrap();
    assert_eq!(translator.translate("1 0").unwrap(), "1 0 0");
    assert!(matches!(translator.translate("2"), Err(translab::Error::Rejected(_))));
}

#[test]
fn a_switch_that_is_off_warns_only_if_it_has_no_effect_and_an_old_key_names_the_new_one() {
    let check = |keys: &str| desk(&["[models.m]\nkind = \"dtrnn\"\n", keys]).call(&["check", "study.toml"]);
    assert!(check("keep_best = false\n").err.contains("`keep_best` has no effect"));
    for live in ["prune = false\n", "trainer = \"lexicon\"\ndivide_by_length = false\n"] {
        assert!(!check(live).err.contains("has no effect"), "{live}");
    }
    let overruled = desk(&["[models.m]\nkind = \"joint\"\nngram_weight = 0.5\nheld_out = 0.2\nbeam = 2\n"]);
    let warnings = overruled.call(&["check", "study.toml"]).err;
    assert!(
        warnings.contains("`held_out` has no effect") && warnings.matches("` has no effect").count() == 1,
        "{warnings}"
    );
    let old = check("trainer = \"gradient\"\nlearning_rate = 0.1\n");
    assert!(old.code == 2 && old.err.contains("it is now called `rate`"), "{old:?}");
}

#[test]
fn a_published_figure_under_a_misspelt_name_is_not_dropped_in_silence() {
    let reference =
        "[[references]]\ntask = \"bits\"\nmodel = \"ostia\"\nmetrics = { runs = 3, sentence_acuracy = 9 }\n";
    let said = desk(&[QUICK, reference]).call(&["check", "study.toml"]);
    assert!(said.out.contains("1 warning") && said.err.contains("did you mean `sentence_accuracy`?"), "{said:?}");
}
