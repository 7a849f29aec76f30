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
    let count = |before: &str| extracted.err.split_once(before)?.1.split(' ').next()?.parse::<usize>().ok();
    let (measured, left_out) = (count(" % of ").unwrap(), count(", leaving out ").unwrap_or(0));
    assert!(extracted.err.contains("chosen") && measured > 0 && measured + left_out == 256, "{}", extracted.err);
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
fn fidelity_leaves_out_the_inputs_that_a_machine_was_made_from() {
    let desk = desk(&[JOINT]);
    let few = ["--set", "task.train.lengths=[1, 4]", "--set", "task.test.lengths=[1, 4]"];
    desk.ok(&[&["run", "study.toml", "--set", "experiments.extract=true"], &few[..]].concat());
    let said = desk.call(&[&["extract", "study.toml:bits/joint/1"], &few[..]].concat()).err;
    assert!(said.contains("has no fidelity on test inputs") && !said.contains("fresh input"), "{said}");
    let metrics = &desk.field("metrics", &[&["--set", "experiments.extract=true"], &few[..]].concat())["bits/joint/1"];
    assert!(metrics["fidelity"].is_null() && metrics["extracted_states"].is_number(), "{metrics}");
}

#[test]
fn a_net_is_called_equivalent_only_with_a_proof() {
    let desk = Desk::new();
    let only = ["--only", "T1/alopex/1", "--only", "T1/alopex/24"];
    let table = desk.ok(&[&["run", "asynchronous"], &only[..]].concat());
    assert!(table.contains("equiv.  proved  refuted") && table.contains("2/2     1/2      1/2"), "{table}");
    assert_eq!(desk.ok(&["equiv", "asynchronous:T1/alopex/1", "asynchronous:T1"]), "equivalent\n");
    assert_eq!(desk.ok(&["equiv", "asynchronous:T1/alopex/1", "asynchronous:T1/alopex/1"]), "equivalent\n");
    for other in ["asynchronous:T1", "asynchronous:T1/alopex/1"] {
        let said = desk.call(&["equiv", "asynchronous:T1/alopex/24", other]);
        assert!(said.code == 1 && said.out.contains(&format!("input: {}\n", " 1".repeat(18))), "{said:?}");
    }
    for command in ["export", "extract"] {
        assert!(desk.call(&[command, "asynchronous:T1/alopex/24"]).err.contains("The two are not equivalent"));
    }

    // Too few queries to find that input prove nothing.
    let said = desk.ok(&["equiv", "asynchronous:T1/alopex/24", "asynchronous:T1", "--queries", "2"]);
    assert!(said.starts_with("no difference found") && said.contains("A proof was tried"), "{said}");
}

#[test]
fn a_model_that_corrects_its_inputs_is_not_called_the_machine_that_rejects_them() {
    let pairs = "train.pairs = [['a b', 'x'], ['a b a b', 'x x']]\ntest.pairs = [['a b a b a b', 'x x x']]";
    let desk = Desk::with_study(&format!("[tasks.t]\n{pairs}\n[models.m]\nkind = 'ostia'\nerror_model = true"));
    desk.ok(&["run", "study.toml"]);
    desk.write("m.dot", desk.ok(&["export", "study.toml:t/m/1"]));
    assert!(desk.ok(&["equiv", "study.toml:t/m/1", "m.dot"]).starts_with("no difference found"));
}

#[test]
fn a_counterexample_has_features_that_the_task_has_and_then_letters() {
    let desk = Desk::with_study(
        "[tasks.t]\ntrain = { file = 'forms.tsv', features = 3 }\ntest.share = 0.2\n\
         tokens = { source = 'chars', target = 'chars' }\n\
         [models]\njoint.kind = 'joint'\ncopy.kind = 'copy'\nostia.kind = 'ostia'\nlevel = { kind = 'ostia', order = 'level' }",
    );
    let forms = |stem: &str| format!("{stem}\t{stem}s\tN;PL\n{stem}\t{stem}\tN;SG\n{stem}\t{stem}ed\tV;PST\n");
    desk.write("forms.tsv", ["ab", "ba", "abb", "b", "aab"].map(forms).concat());
    desk.ok(&["run", "study.toml"]);
    let is_possible = |input: &str| {
        let letters = ["[N] [PL] ", "[N] [SG] ", "[V] [PST] "].iter().find_map(|tags| input.strip_prefix(tags));
        letters.is_some_and(|letters| !letters.contains('['))
    };
    for [first, second] in [["joint", "copy"], ["joint", "ostia"], ["level", "copy"]] {
        let said = desk.call(&["equiv", &format!("study.toml:t/{first}/1"), &format!("study.toml:t/{second}/1")]);
        let input =
            said.out.lines().find_map(|line| line.strip_prefix("input:  ")).unwrap_or_else(|| panic!("{said:?}"));
        assert!(is_possible(input), "{said:?}");
    }
    for model in ["joint", "ostia"] {
        let said =
            desk.call(&["extract", &format!("study.toml:t/{model}/1"), "--states", "1", "--queries", "2000"]).err;
        assert!(
            said.lines().any(|line| line.split_once("on the input ").is_some_and(|it| is_possible(it.1))),
            "{said}"
        );
    }
}

#[test]
fn a_net_is_not_refuted_by_an_input_that_its_task_cannot_have() {
    let desk = Desk::with_study(
        "[tasks.t]\ntrain = { file = 'forms.tsv', features = 3 }\ntest.share = 0.2\n\
         tokens = { source = 'chars', target = 'chars' }\n\
         [models.net]\nkind = 'dtrnn'\ntrainer = 'gradient'\nstates = 4\n[[experiments]]\nseeds = 3\nextract = true",
    );
    let words = (2u32..64).map(|code| format!("{code:b}")[1..].to_owned());
    desk.write(
        "forms.tsv",
        words.map(|word| format!("{word}\t{word}\tN;SG\n{word}\t{word}\tN;PL\n")).collect::<String>(),
    );
    desk.ok(&["run", "study.toml"]);
    let mut unrefuted = 0;
    for (run, metrics) in desk.field("metrics", &[]) {
        let said = desk.call(&["extract", &format!("study.toml:{run}")]).err;
        let input = said.split_once("differ on the input ").map(|(_, input)| input);
        assert_eq!(metrics["refuted"], input.is_some(), "{said}");
        assert!(input.is_none_or(|it| it.starts_with("[N] [") && it.matches('[').count() == 2), "{said}");
        unrefuted += usize::from(input.is_none());
    }
    assert!(unrefuted > 0);
}

#[test]
fn two_machines_are_compared_on_features_that_only_the_test_set_has() {
    let desk = Desk::with_study(
        "[tasks.t]\ntrain = { file = 'train.tsv', features = 3 }\ntest = { file = 'test.tsv', features = 3 }\n\
         tokens = { source = 'chars', target = 'chars' }\n[models.ostia]\nkind = 'ostia'",
    );
    let copies =
        |tags: &str| ["a", "b", "aa", "ab", "ba", "bb"].map(|word| format!("{word}\t{word}\t{tags}\n")).concat();
    desk.write("train.tsv", copies("N;PL") + &copies("V;SG"));
    desk.write("test.tsv", "a\ta\tN;SG\n");
    desk.ok(&["run", "study.toml"]);
    let machine = |last: &str| {
        format!("0 1 [N] <eps>\n0 2 [V] <eps>\n1 3 [PL] <eps>\n2 3 [SG] <eps>\n1 3 [SG] {last}\n3 3 a a\n3 3 b b\n3\n")
    };
    desk.write("own.att", desk.ok(&["export", "study.toml:t/ostia/1", "--format", "att"]));
    desk.write("right.att", machine("<eps>").replace(' ', "\t"));
    desk.write("wrong.att", machine("x").replace(' ', "\t"));
    assert_eq!(desk.ok(&["equiv", "study.toml:t/ostia/1", "own.att"]), "equivalent\n");
    assert!(desk.ok(&["equiv", "study.toml:t/ostia/1", "right.att"]).contains("all inputs with the task's features"));
    assert!(desk.call(&["equiv", "study.toml:t/ostia/1", "wrong.att"]).out.contains("input:  [N] [SG] a\n"));
}

#[test]
fn a_proof_about_one_of_two_nets_is_no_proof() {
    let desk = Desk::with_study(
        "[tasks]\none = { train.pairs = [['0', '0'], ['0 0', '0 0']], test.pairs = [['0 0 0', '0 0 0']] }\n\
         two = { train.pairs = [['0', '0'], ['1', '0'], ['0 0', '0 0'], ['0 1', '0 0'], ['1 0 0', '0 0 0']], test.pairs = [['0 0 0', '0 0 0']] }\n\
         [models.net]\nkind = 'dtrnn'\ntrainer = 'gradient'\nstates = 2",
    );
    desk.ok(&["run", "study.toml"]);
    let said = desk.ok(&["equiv", "study.toml:one/net/1", "study.toml:two/net/1", "--queries", "1"]);
    assert!(said.starts_with("no difference found") && !said.contains("proved"), "{said}");
}

#[test]
fn a_list_of_predictions_is_not_asked() {
    let desk = desk(&[JOINT]);
    desk.write("theirs.tsv", desk.ok(&["sample", "study.toml", "bits", "--split", "test"]));
    desk.write(
        "study.toml",
        format!("{TASK}extract = true\n[models.theirs]\nkind = 'predictions'\nfile = 'theirs.tsv'"),
    );
    let ran = desk.call(&["run", "study.toml"]);
    assert!(ran.code == 0 && ran.err.contains("no machine is extracted") && !ran.out.contains("fidelity"), "{ran:?}");
    assert!(desk.refused(&["extract", "study.toml:bits/theirs/1"]).contains("list of translations"));
    assert!(desk.refused(&["equiv", "study.toml:bits/theirs/1", "study.toml:M"]).contains("list of translations"));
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
