//! Extraction, drawings, categories and traces, through the commands.

use crate::support::{Desk, said};
use crate::{QUICK, TASK, desk};

const JOINT: &str = "[models.joint]\nkind = \"joint\"\n";

#[test]
fn a_model_that_is_no_machine_gives_the_tasks_machine() {
    let desk = desk(&[JOINT]);
    desk.ok(&["run", "study.toml"]);
    assert!(desk.refused(&["export", "study.toml:bits/joint/1"]).contains("translab extract"));
    let extracted = desk.call(&["extract", "study.toml:bits/joint/1", "--queries", "5000"]);
    assert!(extracted.err.contains("chosen") && extracted.err.contains("of 256 test inputs"), "{}", extracted.err);
    desk.write("found.dot", &extracted.out);
    for truth in ["study.toml:bits", "study.toml:M"] {
        assert_eq!(desk.ok(&["equiv", "found.dot", truth]), "equivalent\n");
    }
    let folder = desk.folder("bits/joint/1");
    assert_eq!(desk.call(&["extract", folder.to_str().unwrap(), "--queries", "5000"]).err, extracted.err);
}

#[test]
fn asking_for_extraction_later_adds_its_figures_and_trains_nothing_again() {
    let desk = desk(&[JOINT]);
    desk.ok(&["run", "study.toml"]);
    let before = desk.report(&[])["runs"][0].clone();
    desk.write("study.toml", format!("{TASK}extract = true\n{JOINT}"));
    assert!(desk.ok(&["run", "study.toml"]).contains("fidelity %"));
    let after = &desk.report(&[])["runs"][0];
    assert_eq!(after["fingerprint"], before["fingerprint"]);
    let metrics = &after["metrics"];
    assert_eq!(metrics["cpu_seconds"], before["metrics"]["cpu_seconds"]);
    assert!(
        metrics["equivalent"] == true && metrics["extracted_states"] == 1 && metrics["extracted_accuracy"] == 100.0
    );
    assert_eq!(metrics["fidelity"], metrics["sentence_accuracy"]);
    desk.ok(&["store", "study.toml"]);
}

#[test]
fn equiv_finds_where_a_net_is_wrong_or_says_how_far_it_looked() {
    let desk = desk(&[QUICK]);
    desk.ok(&["run", "study.toml"]);
    let wrong = desk.call(&["equiv", "study.toml:bits/net/1", "study.toml:bits", "--min-length", "1"]);
    assert_eq!(wrong.code, 1, "{wrong:?}");
    let line = |name: &str| wrong.out.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().to_owned();
    let translation = |model: &str| desk.feed(&["translate", model], &line("input:")).out;
    assert_ne!(translation("study.toml:bits/net/1"), translation("study.toml:M"));

    let same = desk.ok(&["equiv", "study.toml:bits/net/1", "study.toml:bits/net/1", "--queries", "600"]);
    assert!(same.starts_with("no difference found") && same.contains("0 to 8 symbols: 511"), "{same}");
    assert!(desk.call(&["export", "study.toml:bits/dtrnn/1"]).err.contains("agrees with the model on"));
}

#[test]
fn inputs_that_a_machine_was_made_from_are_not_called_fresh() {
    let desk = desk(&[JOINT]);
    let few = ["--set", "task.train.lengths=[1, 4]"];
    desk.ok(&[&["run", "study.toml"], &few[..]].concat());
    let said = desk.call(&[&["extract", "study.toml:bits/joint/1"], &few[..]].concat()).err;
    assert!(said.contains("drawn inputs, all of which it was made from") && !said.contains("fresh"), "{said}");
}

#[test]
fn a_net_is_not_called_equivalent_without_a_proof() {
    let desk = desk(&["[models.dtrnn]\nkind = \"dtrnn\"\nstates = 2\n"]);
    desk.ok(&["run", "study.toml"]);
    let said =
        desk.call(&["equiv", "study.toml:bits/dtrnn/1", "study.toml:bits", "--queries", "600", "--min-length", "1"]);
    // Of the 510 inputs of 1 to 8 symbols and the 30 longer ones, it was trained on the 254 of up to 7.
    assert!(said.out.starts_with("no difference found") && said.out.contains("286 were unseen"), "{said:?}");
    assert!(said.code == 0 && said.err.contains("The machine in the net's states is equivalent"), "{said:?}");
}

#[test]
fn a_drawing_is_never_read_as_a_machine() {
    let desk = desk(&[JOINT]);
    desk.write("drawing.dot", desk.ok(&["export", "study.toml:M", "--format", "graphviz"]));
    assert!(desk.refused(&["translate", "drawing.dot"]).contains("is a drawing"));
    assert!(desk.ok(&["export", "study.toml:M", "--format", "svg"]).contains(">ε / 0</text>"));
}

/// Traces of a switch that says what it now is.
fn traces() -> String {
    let trace = |bits: usize| {
        let inputs: Vec<_> = (0..6).map(|place| ["look", "press"][bits >> place & 1]).collect();
        let outputs: Vec<_> =
            (1..=6).map(|seen| ["off", "on"][(bits % (1 << seen)).count_ones() as usize % 2]).collect();
        format!("{}\t{}\n", inputs.join(" "), outputs.join(" "))
    };
    (0..64).map(trace).collect()
}

#[test]
fn new_notices_traces_and_rpni_names_the_first_line_that_is_none() {
    let desk = Desk::new();
    desk.write("log.tsv", traces());
    desk.ok(&["new", "study.toml", "--train", "log.tsv"]);
    desk.ok(&["run", "study.toml", "--only", "*/rpni/*"]);
    assert_eq!(desk.field("metrics", &[])["log/rpni/1"]["states"], 2);

    desk.write("log.tsv", format!("\n{}{}", traces(), "press look\ton\nlook look look\toff\n"));
    let failed = desk.call(&["run", "study.toml", "--only", "*/rpni/*", "--set", "task.test={ file = \"log.tsv\" }"]);
    assert!(
        failed.code == 1 && failed.err.contains("line 66 of `log.tsv` is no trace") && failed.err.contains("ostia"),
        "{failed:?}"
    );
}

#[test]
#[ignore = "needs Python with aalpy"]
fn aalpy_runs_a_learned_mealy_machine() {
    let desk = Desk::with_study("[tasks.log]\ntrain = { file = \"log.tsv\" }\n[models.rpni]\nkind = \"rpni\"\n");
    desk.write("log.tsv", traces());
    desk.ok(&["run", "study.toml"]);
    desk.write("learned.dot", desk.ok(&["export", "study.toml:log/rpni/1"]));
    let script = "from aalpy import load_automaton_from_file as load\n\
                  machine = load('learned.dot', 'mealy')\n\
                  print(*machine.execute_sequence(machine.initial_state, ['press', 'look', 'press']))";
    let mut python = desk.program("python3");
    python.args(["-c", script]);
    let theirs = said(python, "");
    assert_eq!(theirs.out, "on on off\n", "{}", theirs.err);
}
