//! A model on its way to other programs: trained on everything, as one file, and behind a pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Desk;
use crate::support::terminal::Terminal;

const LEXICON: &str = include_str!("../../examples/lexicon.tsv");

const SHIPPED: &str = r#"
[tasks.all]
train = { file = "lexicon.tsv", comments = [";;;"], remove.source = '\(\d+\)$' }
test = false
tokens = { source = "chars", target = "words" }

[models.joint]
kind = "joint"
"#;

fn shipped(more: &str) -> Desk {
    let desk = Desk::with_study(&format!("{SHIPPED}{more}"));
    desk.write("lexicon.tsv", LEXICON);
    desk.ok(&["run", "study.toml"]);
    desk
}

fn export(desk: &Desk, model: &str, options: &[&str]) -> Vec<u8> {
    let output = desk.command(&[&["export", model, "--format", "model"], options].concat()).output().unwrap();
    assert!(output.status.success(), "{model}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
fn without_a_test_set_every_pair_is_trained_on_and_no_test_figure_is_given() {
    let desk = shipped("[models.ostia]\nkind = 'ostia'\n[tasks.some]\ntrain.pairs = [['a', 'x'], ['b', 'y']]\n");
    let pairs = LEXICON.lines().filter(|line| !line.starts_with(";;;")).count();
    assert_eq!(desk.ok(&["sample", "study.toml", "all"]).lines().count(), pairs);
    let metrics = &desk.field("metrics", &[])["all/joint/1"];
    assert!(metrics["train_accuracy"].is_number(), "{metrics}");
    for name in ["sentence_accuracy", "sentence_error_rate", "word_accuracy", "pair_accuracy", "overlap", "rejected"] {
        assert!(metrics[name].is_null(), "{name}");
    }
    assert!(desk.ok(&["report", "study.toml"]).contains("no test figures: all"));
    let tasks = desk.rows(&["--per", "task"]);
    assert_eq!(
        Vec::from_iter(tasks.iter().map(|row| (&*row["task"], &*row["joint"]))),
        [("some", "0.0"), ("mean", "0.0")]
    );
    for per in ["run", "item", "length", "comparison", "confusion", "task"] {
        desk.ok(&["report", "study.toml", "--per", per, "--only", "all/*"]);
    }
    desk.ok(&["plot", "study.toml"]);
    desk.ok(&["check", "study.toml", "--set", "task.test.share=0.5"]);
    let mut lab = Terminal::open(&desk.command(&["study.toml", "--only", "all/*"]), 100, 30);
    lab.shows("joint");
    // Each text is that of one view alone, or the screen of the view before could pass for it.
    let views =
        [("2", "no test pairs to compare"), ("3", "no test figures"), ("4", "no test pairs; t"), ("6", "0 test")];
    for (keys, text) in views {
        lab.keys(keys);
        lab.shows(text);
    }
    lab.keys("q");
    assert_eq!(lab.ends_cleanly(), 0);
}

#[test]
fn a_model_of_every_kind_translates_from_its_file_as_from_its_store() {
    let desk = Desk::with_fixture("every-kind", "finished");
    let translations: Value = serde_json::from_str(&desk.read("printed/translations.json")).unwrap();
    let elsewhere = Desk::new();
    for (id, pairs) in translations.as_object().unwrap() {
        let model = format!("study.toml:{id}");
        elsewhere.write("m.translab", export(&desk, &model, &[]));
        let inputs: String = pairs.as_object().unwrap().keys().map(|input| format!("{input}\n")).collect();
        let [stored, filed] = [(&desk, &*model), (&elsewhere, "m.translab")]
            .map(|(desk, model)| desk.feed(&["translate", model, "--best", "3"], &inputs));
        assert_eq!((filed.code, &filed.out, &filed.err), (0, &stored.out, &stored.err), "{id}");
    }
    assert_eq!(elsewhere.root().read_dir().unwrap().count(), 1);
}

#[test]
fn the_file_keeps_its_search_and_its_tasks_keys_and_is_a_model_for_every_command() {
    let desk = shipped("[models.ostia]\nkind = 'ostia'\n[models.net]\nkind = 'srn'\nhidden = 4\nepochs = 1\n");
    for model in ["joint", "ostia", "net"] {
        desk.write(&format!("{model}.translab"), export(&desk, &format!("study.toml:all/{model}/1"), &[]));
    }
    let bytes = std::fs::read(desk.path("joint.translab")).unwrap();
    assert_eq!(export(&desk, "joint.translab", &[]), bytes);
    assert_ne!(export(&desk, "study.toml:all/joint/1", &["--set", "models.joint.beam=1"]), bytes);
    let entries = desk.feed(&["translate", "joint.translab", "--lexicon", "lexicon.tsv", "--best", "2"], "bachuc").out;
    assert_eq!(entries.matches("\t0.0000\t").count(), 2, "{entries}");
    assert!(desk.ok(&["equiv", "ostia.translab", "study.toml:all/ostia/1"]).starts_with("equivalent"));
    assert_eq!(
        desk.ok(&["export", "ostia.translab", "--format", "att"]),
        desk.ok(&["export", "study.toml:all/ostia/1", "--format", "att"])
    );
    assert!(desk.ok(&["extract", "joint.translab", "--queries", "200"]).contains("digraph"));
    let [by_file, by_run] = ["net.translab", "study.toml:all/net/1"].map(|prior| {
        let set = format!("models.heir={{ kind = 'srn', hidden = 4, epochs = 1, prior = '{prior}' }}");
        desk.field("path", &["--set", &set, "--only", "*/heir/*"])
    });
    assert_eq!(by_file, by_run);
}

#[test]
fn a_file_that_is_damaged_or_too_new_is_refused_by_name() {
    let desk = shipped("");
    let bytes = export(&desk, "study.toml:all/joint/1", &[]);
    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 1;
    let rest = [&2u32.to_le_bytes(), &bytes[44..]].concat();
    let newer = [b"translab", &blake3::hash(&rest).as_bytes()[..], &rest].concat();
    for (contents, cause) in [
        (&flipped[..], "is damaged"),
        (&bytes[..bytes.len() - 1], "is damaged"),
        (b"", "is empty"),
        (b"a\tb\n", "is empty, or is no model"),
        (&newer, "has format 2, from a newer translab"),
    ] {
        desk.write("m.translab", contents);
        let complaint = desk.refused(&["translate", "m.translab"]);
        assert!(complaint.contains(&format!("`m.translab` {cause}")), "{complaint}");
    }
}

/// Each file beside this fixture's list was exported by the release that its name has, and stays as it is.
#[test]
fn the_files_of_earlier_releases_translate_as_they_did() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/models");
    for line in std::fs::read_to_string(folder.join("translations.tsv")).unwrap().lines() {
        let [file, input, output] = Vec::from_iter(line.split('\t'))[..] else { panic!("{line}") };
        assert_eq!(translab::Translator::open(folder.join(file)).unwrap().translate(input).unwrap(), output);
    }
}

#[test]
fn jsonl_answers_each_line_before_the_next_is_sent() {
    let desk = shipped("");
    let mut command = desk.command(&["translate", "study.toml:all/joint/1", "--format", "jsonl", "--best", "2"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |line: &[u8]| -> Value {
        input.write_all(&[line, b"\n"].concat()).unwrap();
        serde_json::from_str(&output.next().unwrap().unwrap()).unwrap()
    };
    for (line, cause) in [(vec![b'a', 0xff], "not UTF-8"), (vec![b'a'; 250_000], "past the limit")] {
        let reply = ask(&line);
        assert!(reply["answers"] == json!([]) && reply["notes"][0].as_str().unwrap().contains(cause));
    }
    let [known, odd, rejected] = ["cashe", "ca\"she", "\"22"].map(|line| ask(line.as_bytes()));
    drop(input);
    assert!(child.wait_with_output().unwrap().stderr.is_empty());

    let text = desk.feed(&["translate", "study.toml:all/joint/1", "--best", "2"], "cashe").out;
    let line = |it: &Value| format!("cashe\t{:.4}\t{}\n", it["cost"].as_f64().unwrap(), it["output"].as_str().unwrap());
    assert_eq!(known["answers"].as_array().unwrap().iter().map(line).collect::<String>(), text);
    assert_eq!((&known["notes"], &odd["notes"]), (&json!([]), &json!(["never seen in training: `\"`"])));
    assert_eq!((&rejected["input"], &rejected["answers"]), (&json!("\"22"), &json!([])));
    assert!(rejected["notes"][0].as_str().unwrap().starts_with("rejected"));
}

#[test]
fn any_number_of_threads_gives_the_same_lines_and_unknown_letters_cost_most() {
    let desk = shipped("[models.editor]\nkind = 'editor'\nnets = 1\nhidden = 16\nepochs = 4\n");
    let words = LEXICON.lines().skip(5).step_by(3).map(|line| line.split(['\t', '(']).next().unwrap());
    let lines: String =
        words.zip(["", "q7", "", "a", "7q"].iter().cycle()).map(|(word, end)| format!("{word}{end}\n")).collect();
    for model in ["study.toml:all/joint/1", "study.toml:all/editor/1"] {
        let [one, several] =
            ["1", "5"].map(|jobs| desk.feed(&["translate", model, "--format", "jsonl", "--jobs", jobs], &lines).out);
        assert_eq!(one, several);
        let mut replies = Vec::from_iter(one.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        assert!(replies.iter().map(|reply| reply["input"].as_str().unwrap()).eq(lines.lines()));
        replies
            .sort_by(|a, b| a["answers"][0]["cost"].as_f64().partial_cmp(&b["answers"][0]["cost"].as_f64()).unwrap());
        assert!(replies.iter().map(|reply| reply["input"].as_str().unwrap().contains('7')).is_sorted(), "{model}");
    }
}

#[test]
fn the_library_gives_what_the_commands_print() {
    let desk = shipped("");
    let study =
        translab::Scenario::open(desk.path("study.toml").to_str().unwrap(), desk.path("translab-runs"), &[]).unwrap();
    let rows = study.rows(Some("run"), None).unwrap().rows;
    let header = desk.ok(&["report", "study.toml", "--per", "run", "--format", "csv"]);
    assert!(rows[0].keys().eq(header.lines().next().unwrap().split(',')));
    assert!(study.rows(Some("runs"), None).unwrap_err().to_string().contains("did you mean `run`"));

    desk.write("g2p.translab", export(&desk, "study.toml:all/joint/1", &[]));
    let model = translab::load(desk.path("g2p.translab").to_str().unwrap()).unwrap();
    let printed = desk.feed(&["translate", "g2p.translab"], "cashe").out.trim_end().to_owned();
    assert_eq!(model.best("cashe", 3).unwrap()[0].0, printed);
    assert_eq!(model.translate_all(&["22", "cashe"]), [None, Some(printed)]);
    assert!(matches!(model.translate("22"), Err(translab::Error::Rejected(_))));
    assert!(matches!(model.best("cashe", 0), Err(translab::Error::Input(_))));
}
