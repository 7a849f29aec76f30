//! Which runs a row is of, and what is concluded from them.

use std::collections::BTreeMap;

use serde_json::json;

use crate::support::{Desk, said};

pub type Row = BTreeMap<String, String>;

pub fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or_else(|_| panic!("no number in {column} of {row:?}"))
}

fn trained(scenario: &str) -> Desk {
    let desk = Desk::with_study(scenario);
    // A hundred inputs, of which `copy` gets the first 97 right.
    desk.write("a.tsv", (0..100).map(|i| format!("w{i}\tw{}\n", i.min(96))).collect::<String>());
    // Another program, which under each seed gets so many right.
    for (seed, right) in [(1, 60), (2, 70), (3, 50)] {
        let lines = (0..100).map(|i| format!("w{i}\t{}\n", if i < right { format!("w{i}") } else { "x".to_owned() }));
        desk.write(&format!("out-{seed}.tsv"), lines.collect::<String>());
    }
    desk.ok(&["run", "study.toml"]);
    desk
}

const COPY: &str = "[models.copy]\nkind = \"copy\"\n";
const FIXED: &str = "[tasks.a]\ntrain = { file = \"a.tsv\", shuffle = false }\ntest = { file = \"a.tsv\" }\n";
const THEIRS: &str = "[models.theirs]\nkind = \"predictions\"\nfile = \"out-{seed}.tsv\"\n";

#[test]
fn runs_that_set_makes_unlike_have_rows_of_their_own() {
    let desk = trained(&format!(
        r#"{FIXED}
        [models.sst]
        kind = "ostia"
        [[experiments]]
        seeds = [1, 2]
        set = {{ "task.train.size" = 20, "model.domain" = 2 }}
        [[experiments]]
        seeds = [3, 4]
        set = {{ "model.domain" = 2 }}
        [[experiments]]
        seeds = [5]
        set = {{ "model.domain" = 2, "task.reverse" = false }}
        [[experiments]]
        set = {{ "model.domain" = 2, "task.test" = {{ folds = 2 }} }}"#
    ));
    let rows = desk.rows(&[]);
    let found: Vec<_> =
        rows.iter().map(|row| ["task.train.size", "task.test", "runs"].map(|it| row[it].as_str())).collect();
    assert_eq!(found, [["20", "{file=a.tsv}", "2"], ["default", "{file=a.tsv}", "3"], ["default", "{folds=2}", "2"]]);
    assert_eq!([0, 1].map(|row| number(&rows[row], "sentence_accuracy")), [20.0, 100.0]);
    assert!(!rows[0].contains_key("model.domain"));
    assert_eq!(desk.report(&[])["summary"][0]["set"]["task.train.size"], 20);
    assert!(desk.ok(&["report", "study.toml"]).contains("train.size"));
}

#[test]
fn folds_have_nadeau_and_bengios_interval_and_it_ends_at_100() {
    let desk = trained(&format!("{COPY}[tasks.a]\ntrain.file = \"a.tsv\"\ntest.folds = 5\n[[experiments]]\nseeds = 4"));
    let row = &desk.rows(&[])[0];
    // 2.093 is Student's t for 19 degrees of freedom, and a fifth is tested for four fifths trained on.
    let margin = 2.093 * number(row, "sentence_accuracy_sd") * (1.0 / 20.0 + 1.0 / 4.0f64).sqrt();
    assert!((number(row, "sentence_accuracy_ci95_low") - (97.0 - margin)).abs() < 1e-3, "{row:?}");
    assert!(margin > 3.0 && number(row, "sentence_accuracy_ci95_high") == 100.0, "{row:?}");
    assert_eq!(desk.report(&[])["summary"][0]["metrics"]["sentence_accuracy"]["ci95"][1], 100.0);
}

#[test]
fn every_seed_meets_a_baseline_of_one_run() {
    let experiments = "[[experiments]]\nmodels = [\"theirs\"]\nseeds = 3\n[[experiments]]\nmodels = [\"copy\"]";
    let desk = trained(&format!("{FIXED}{COPY}{THEIRS}{experiments}"));
    let row = &desk.rows(&["--per", "comparison"])[0];
    assert_eq!(["a_n", "b_n", "a_sentence_accuracy", "difference"].map(|it| number(row, it)), [3.0, 1.0, 60.0, -37.0]);
    // With two degrees of freedom, p is 1 − t / √(t² + 2).
    let t = 37.0 / (10.0 / 3f64.sqrt());
    assert!((number(row, "p") - (1.0 - t / (t * t + 2.0).sqrt())).abs() < 1e-9, "{row:?}");
    assert_eq!(row["significant"], "true");
}

#[test]
fn one_seed_of_a_net_gets_no_verdict() {
    let desk = trained(&format!("{FIXED}{COPY}[models.net]\nkind = \"srn\"\nhidden = 2\nepochs = 1"));
    let row = &desk.rows(&["--per", "comparison"])[0];
    assert!(number(row, "p_inputs") < 1e-9 && row["significant"].is_empty() && row["note"].contains("seed"), "{row:?}");
    for per in ["comparison", "task"] {
        let table = desk.ok(&["report", "study.toml", "--per", per]);
        assert!(table.contains("No verdict where") && !table.contains("yes") && !table.contains('<'), "{table}");
    }
}

#[test]
fn a_table_of_tasks_has_means_and_marks() {
    let few = "[tasks.few]\ntrain = { file = \"a.tsv\" }\ntest = { file = \"a.tsv\", size = 50, shuffle = false }\n";
    let desk = trained(&format!("{FIXED}{few}{COPY}{THEIRS}[[experiments]]\nseeds = 3"));
    let rows = desk.rows(&["--per", "task", "--metric", "symbol_error_rate"]);
    let found: Vec<_> = rows.iter().map(|row| ["task", "copy", "theirs"].map(|it| row[it].as_str())).collect();
    assert_eq!(found, [["a", "3.0", "40.0"], ["few", "0.0", "0.0"], ["mean", "1.5", "20.0"]]);
    let markdown =
        |metric| desk.ok(&["report", "study.toml", "--per", "task", "--format", "markdown", "--metric", metric]);
    let accuracy = markdown("sentence_accuracy");
    assert!(accuracy.contains("| a | **97.0 ± 0.0** | 60.0 ± 10.0† |\n"), "{accuracy}");
    assert!(accuracy.contains("| mean | **98.5** | 80.0 |\n"), "{accuracy}");
    assert!(markdown("symbol_error_rate").contains("| a | **3.00 ± 0.00** | 40.00 ± 10.00† |\n"));
    assert!(
        desk.refused(&["report", "study.toml", "--per", "task", "--metric", "word_acuracy"])
            .contains("`word_accuracy`")
    );
    assert!(desk.refused(&["report", "study.toml", "--metric", "word_accuracy"]).contains("--per task"));
}

#[test]
fn keys_are_chosen_on_dev_and_reported_on_test() {
    let desk = Desk::with_study(
        r#"
        [tasks.a]
        train.pairs = [["a", "x"]]
        dev.pairs = [["d", "x"]]
        test.pairs = [["t", "x"]]
        [models.theirs]
        kind = "predictions"
        file = "test.tsv"
        [models.copy]
        kind = "copy"
        [[experiments]]
        vary = { "model.file" = ["test.tsv", "dev.tsv"] }"#,
    );
    desk.write("dev.tsv", "d\tx\nt\ty\n");
    desk.write("test.tsv", "d\ty\nt\tx\n");
    assert_eq!(desk.field("status", &["--best-on-dev"]).len(), 3);
    desk.ok(&["run", "study.toml"]);
    let report = desk.report(&["--best-on-dev"]);
    assert_eq!(["summary", "runs"].map(|rows| report[rows].as_array().unwrap().len()), [2, 2]);
    assert_eq!(report["summary"][0]["varied"], json!({ "model.file": "dev.tsv" }));
    assert_eq!(desk.rows(&["--best-on-dev", "--per", "task"])[0]["theirs"], "0.0");

    desk.write("study.toml", desk.read("study.toml").replace("dev.pairs", "# dev.pairs"));
    assert!(desk.refused(&["report", "study.toml", "--best-on-dev"]).contains("no `dev` pairs"));
}

#[test]
fn a_mistyped_entry_has_the_highest_held_out_cost() {
    let mut pairs = Vec::new();
    for number in 0..125 {
        let word: String = [1, 5, 25].iter().map(|place| ['a', 'b', 'c', 'd', 'e'][number / place % 5]).collect();
        pairs.push([word.clone(), word.to_uppercase().replace("BAD", "BED")]);
    }
    let task = format!("[tasks.t]\ntrain.pairs = {}\ntest.folds = 5\n", json!(pairs));
    let tokens = "tokens = { source = \"chars\", target = \"chars\" }\n";
    let desk = trained(&format!("{task}{tokens}{COPY}[models.joint]\nkind = \"joint\"\nhidden = 8"));
    let (copied, mut rows): (Vec<_>, Vec<_>) =
        desk.rows(&["--per", "item"]).into_iter().partition(|row| row["model"] == "copy");
    rows.sort_by(|a, b| number(b, "cost").total_cmp(&number(a, "cost")));
    assert_eq!((rows.len(), rows[0]["target"].as_str()), (125, "B E D"));
    assert!(copied.iter().all(|row| row["cost"].is_empty()));
}

const INFLECTION: &str = r#"
[tasks."ʃwa"]
tokens = { source = "chars", target = "chars" }
train.pairs = [["sa", "ʃa", "N;SG"], ["at", "ats", "N;PL"]]
test.pairs = [["sas", "ʃaʃ", "N;SG"], ["ta", "ta", "N;SG"], ["tata", "tatas", "N;PL"]]
[models.copy]
kind = "copy"
"#;

#[test]
fn mistakes_are_counted_by_symbol_and_by_feature() {
    let desk = trained(INFLECTION);
    let columns = |per, names: [&str; 4]| -> Vec<_> {
        desk.rows(&["--per", per]).iter().map(|row| names.map(|name| row[name].as_str()).join(",")).collect()
    };
    assert_eq!(columns("confusion", ["mistake", "target", "output", "count"]), ["substituted,ʃ,s,2", "deleted,s,,1"]);
    let features = columns("feature", ["feature", "pairs", "sentence_accuracy", "symbol_error_rate"]);
    assert_eq!(features, ["PL,1,0.0,20.0", "N,3,33.333333333333336,30.0", "SG,2,50.0,40.0"]);
    assert_eq!(desk.rows(&["--per", "feature", "--metric", "symbol_error_rate"])[0]["feature"], "SG");
    assert_eq!(columns("length", ["length", "pairs", "n", "sentence_accuracy"])[0], "2,1,1,100.0");
    assert!(desk.ok(&["plot", "study.toml"]).contains("length-ʃwa.svg"));
    assert!(desk.read("figures/length-ʃwa.svg").contains("training lengths"));
}

#[test]
fn a_summary_shows_the_accuracy_of_a_run_that_did_not_converge() {
    for trainer in ["alopex", "gradient", "lexicon"] {
        let name = format!("{trainer}-with-a-name-so-long-that-the-table-must-leave-out-every-column-that-it-may");
        let desk = crate::desk(&[&format!("[models.{name}]\nkind = \"dtrnn\"\ntrainer = \"{trainer}\"\nepochs = 2")]);
        desk.ok(&["run", "study.toml"]);
        let accuracy = format!(" {:.1}", number(&desk.rows(&[])[0], "sentence_accuracy"));
        for format in ["table", "markdown"] {
            let table = desk.ok(&["report", "study.toml", "--format", format]);
            let row = table.lines().find(|line| line.contains(&name)).unwrap();
            assert!(table.contains("sentence %") && row.contains(&accuracy), "{table}");
            if format == "markdown" {
                assert_eq!(table.contains("failed"), trainer != "lexicon", "{table}");
            }
        }
    }
}

#[test]
fn a_pruned_net_is_plotted_by_its_units() {
    let desk = crate::desk(&["[models.net]\nkind = \"dtrnn\"\nstates = 3\nprune = true\nepochs = 2000"]);
    desk.ok(&["run", "study.toml"]);
    let paths = desk.ok(&["plot", "study.toml"]);
    let figure = desk.read("figures/pruning-bits-net-1.svg");
    assert!(figure.contains(">state units<") && !figure.contains("strings") && !figure.contains(">right<"), "{figure}");
    assert!(!paths.contains("working-set"), "{paths}");
}

#[test]
#[ignore = "needs LuaLaTeX and DejaVu Serif"]
fn latex_compiles_with_the_engine_that_it_names() {
    let plain = format!("{FIXED}{COPY}{}[[experiments]]\nseeds = 3", THEIRS.replace("theirs", "\"ñ_é\""));
    for (scenario, per, engine) in [(INFLECTION, "item", "lualatex"), (&plain, "task", "pdflatex")] {
        let desk = trained(scenario);
        let table = desk.ok(&["report", "study.toml", "--per", per, "--format", "latex"]);
        let header = table.lines().next().unwrap();
        assert_eq!(header.contains("lualatex"), engine == "lualatex");
        let packages: String = header.split(' ').filter(|word| word.starts_with(r"\usepackage")).collect();
        desk.write(
            "t.tex",
            format!("\\documentclass{{article}}{packages}\\begin{{document}}\n{table}\\end{{document}}"),
        );
        let mut latex = desk.program(engine);
        latex.args(["-interaction=nonstopmode", "t.tex"]);
        let said = said(latex, "");
        assert!(said.code == 0 && !said.out.contains("Missing character"), "{}", said.out);
    }
}
