//! Reports and figures.

use crate::support::Desk;

/// Its names and its data would each mean something to some format.
const AWKWARD: &str = r#"
[tasks."50%_&<b>"]
train = { pairs = [["=1+1", "=2"], ["a", "b"], ["c", "c"], ["d", "d"]] }
test = { pairs = [["=1+1", "=2"], ["a", "b"], ["c", "c"], ["d", "d"]] }

[models."a|b"]
kind = "ostia"

[models.copy]
kind = "copy"

[[experiments]]
seeds = 3
"#;

#[test]
fn csv_is_tidy_and_holds_no_formula() {
    let desk = Desk::with_study(AWKWARD);
    desk.ok(&["run", "study.toml"]);
    let summary = desk.rows(&[]);
    let runs = desk.rows(&["--per", "run"]);
    assert_eq!((summary.len(), runs.len()), (2, 6));
    let number = |text: &String| text.parse::<f64>().unwrap();
    assert_eq!(["sentence_accuracy", "sentence_accuracy_n"].map(|name| number(&summary[1][name])), [50.0, 3.0]);
    for run in &runs {
        assert_eq!(desk.field("metrics", &[])[&run["id"]]["word_accuracy"], number(&run["word_accuracy"]));
    }
    let items = desk.rows(&["--per", "item"]);
    assert_eq!((items.len(), items[0]["source"].as_str()), (24, "'=1+1"));
    // Two inputs favour one model and none the other: the sign test gives 2 × (1/2)².
    assert!((number(&desk.rows(&["--per", "comparison"])[0]["p"]) - 0.5).abs() < 1e-12);
}

#[test]
fn names_stay_text_in_markup_and_figures() {
    let desk = Desk::with_study(AWKWARD);
    desk.ok(&["run", "study.toml"]);
    let latex = desk.ok(&["report", "study.toml", "--format", "latex"]);
    assert!(latex.contains(r"\toprule") && latex.contains(r"50\%\_\&"), "{latex}");
    assert!(desk.ok(&["report", "study.toml", "--format", "markdown"]).contains(r"a\|b"));
    let written = desk.ok(&["plot", "study.toml", "--out", "figures"]);
    assert!(written.lines().count() > 1);
    for path in written.lines() {
        let svg = desk.read(path);
        assert!(svg.contains("50%_&amp;&lt;b&gt;") && !svg.contains("<b>"), "{path}");
    }
}

#[test]
fn a_summary_over_unfinished_runs_says_so() {
    let desk = Desk::with_study(AWKWARD);
    desk.ok(&["run", "study.toml", "--only", "*/1"]);
    for format in ["table", "markdown", "latex"] {
        assert!(desk.ok(&["report", "study.toml", "--format", format]).contains("Unfinished"), "{format}");
    }
}
