//! Scenarios that load, and probably do not mean what they say.

use crate::support::Desk;
use crate::support::terminal::Terminal;

const BITS: &str = r#"
[automata.M]
start = "a"
finals = { a = "" }
edges = [{ from = "a", read = "0", write = "0", to = "a" }, { from = "a", read = "1", write = "1", to = "a" }]

[models.sst]
kind = "ostia"

[tasks.bits]
automaton = "M"
train = { size = 200, lengths = [1, 12] }
"#;

fn warnings(scenario: &str) -> String {
    let said = Desk::with_study(scenario).call(&["check", "study.toml"]);
    assert_eq!(said.code, 0, "{said:?}");
    said.err
}

#[test]
fn a_state_that_accepts_nothing() {
    let sound = format!("{BITS}test = {{ size = 20, lengths = [13, 20] }}");
    assert_eq!(warnings(&sound), "");
    let mistyped =
        sound.replace("to = \"a\" }]", "to = \"A\" }, { from = \"A\", read = \"1\", write = \"1\", to = \"A\" }]");
    let said = warnings(&mistyped.replace("size = 20,", "size = 2,").replace("size = 200", "size = 2"));
    assert!(said.contains("no input is accepted from state `A`"), "{said}");
}

#[test]
fn a_test_draw_that_takes_the_short_strings() {
    let said = warnings(&format!("{BITS}test = {{ size = 120, lengths = [1, 12] }}"));
    assert!(said.contains("inputs of length 1, 2") && said.contains("leave training none"), "{said}");
    let grammar = r#"
        [grammars.g]
        start = "S"
        rules.S = ["a => x", "b => y", "a <S> => x <S>", "b <S> => y <S>"]
        [models.sst]
        kind = "ostia"
        [tasks.t]
        grammar = "g"
        train.size = 300
        test.size = 100
    "#;
    assert!(warnings(grammar).contains("leave training none"));
    assert_eq!(warnings(&format!("{grammar}pool = 400")), "");
}

#[test]
fn the_lab_shows_the_warnings_of_check() {
    let desk = Desk::with_study(&format!("{BITS}test = {{ size = 120, lengths = [1, 12] }}"));
    let mut lab = Terminal::open(&desk.command(&["study.toml", "--jobs", "1"]), 120, 30);
    lab.shows("Scenario !");
    lab.keys("5");
    lab.shows("leave training none");
}

#[test]
fn an_error_model_that_gives_up() {
    // No two of these states can merge, and the test input has a symbol that the machine lacks.
    let pairs: String = (0..3_000).map(|i| format!("w{i} v{i}\tx{i}\nw{i}\ty{i}\nw{i} v\tz{i}\n")).collect();
    let long = "q ".repeat(20_000);
    let desk = Desk::with_study(
        "[tasks.t]\ntrain.file = \"a.tsv\"\ntest.file = \"b.tsv\"\n[models.sst]\nkind = \"ostia\"\nerror_model = true",
    );
    desk.write("a.tsv", pairs);
    desk.write("b.tsv", "q\tx\n");
    assert_eq!(desk.call(&["check", "study.toml"]).err, "");
    desk.write("b.tsv", format!("{long}\tx\n"));
    assert!(desk.call(&["check", "study.toml"]).err.contains("gives up on the longest test input, of 20,000 symbols"));
    desk.ok(&["run", "study.toml"]);
    assert!(desk.rows(&["--per", "item"])[0]["note"].contains("the error model gives up"));
}

#[test]
fn one_file_of_predictions_for_several_splits_of_a_corpus_draws_a_warning() {
    let desk = Desk::with_study(
        "tasks.t = { train.file = 'all.tsv', test.share = 0.5 }
        models.theirs = { kind = 'predictions', file = 'all.tsv' }
        [[experiments]]
        seeds = 3",
    );
    desk.write("all.tsv", (0..20).map(|n| format!("a{n}\tx{n}\n")).collect::<String>());
    let warnings = |set: &str| desk.call(&["check", "study.toml", "--set", set]).err.matches("serves seeds").count();
    assert_eq!(["experiments.seeds=3", "experiments.seeds=[2]", "task.seed=1"].map(warnings), [1, 0, 0]);
}
