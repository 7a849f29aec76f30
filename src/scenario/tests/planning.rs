use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::scenario::source::PRESETS;
use crate::task::TrainingSet;

#[test]
fn a_key_that_kinds_share_goes_to_those_that_its_value_fits() {
    let folder = Folder::new();
    let joint = "[models.j]\nkind = \"joint\"\n[[experiments]]\ntasks = [\"a\"]\nmodels = [\"sst\", \"j\"]\n";
    let orders =
        |plan: Plan| json!(plan.runs.iter().map(|run| run.recipe.settings()["order"].clone()).collect::<Vec<_>>());
    assert_eq!(orders(folder.plan(joint, &["model.order=3", "model.order=frequency"])), json!(["frequency", 3]));
    assert_eq!(orders(folder.plan(&format!("{joint}set = {{ model.order = 3 }}"), &[])), json!(["level", 3]));
    let varied = format!("{joint}vary = {{ model.order = [2, \"frequency\", 3] }}");
    assert_eq!(ids(&folder.plan(&varied, &[])), ["a/sst/order=frequency/1", "a/j/order=2/1", "a/j/order=3/1"]);
    assert_eq!(orders(folder.plan(&varied, &["model.order=4"])), json!(["frequency", 4]));
    for (wrong, advice) in [("model.order=frequncy", "did you mean \"frequency\""), ("model.order=0", "at least 1")] {
        let errors = folder.load(&on_base(joint), &[wrong]).unwrap_err();
        assert!(errors.0.len() == 1 && errors.to_string().contains(advice), "{errors}");
    }
}

#[test]
fn a_short_id_names_a_run_unless_it_names_two() {
    let folder = Folder::new();
    let text = "[[experiments]]\nvary = { model.domain = [2, 3] }\n[[experiments]]\nvary = { model.range = [3] }";
    let plan = folder.plan(text, &[]);
    for shown in ["a/sst/2/1", "a/s…/2/1"] {
        assert_eq!(plan.run(shown).unwrap().id, "a/sst/domain=2/1");
        assert_eq!(ids(&folder.plan(text, &[&format!("--only {shown}")])), ["a/sst/domain=2/1"]);
    }
    let both = "could be `a/sst/domain=3/1` or `a/sst/range=3/1`";
    assert!(plan.run("a/sst/3/1").unwrap_err().message.contains(both));
    assert!(folder.load(&on_base(text), &["--only a/sst/3/1"]).unwrap_err().to_string().contains(both));
}

#[test]
fn without_experiments_every_model_meets_every_task() {
    let folder = Folder::new();
    assert_eq!(ids(&folder.plan("", &[])), ["a/sst/1", "a/floor/1", "b/sst/1", "b/floor/1"]);
    assert_eq!(ids(&folder.plan("", &["experiments.seeds=[7, 0]", "--only a/s*"])), ["a/sst/7", "a/sst/0"]);
}

#[test]
fn varied_keys_keep_their_order_and_skip_models_that_lack_them() {
    let text = r#"[[experiments]]
        tasks = ["b"]
        vary = { "model.order" = ["level", "frequency"], task.train.size = [3, 2] }"#;
    let plan = Folder::new().plan(text, &[]);
    let expected = [
        "b/sst/order=level/train.size=3/1",
        "b/sst/order=level/train.size=2/1",
        "b/sst/order=frequency/train.size=3/1",
        "b/sst/order=frequency/train.size=2/1",
        "b/floor/train.size=3/1",
        "b/floor/train.size=2/1",
    ];
    assert_eq!(ids(&plan), expected);
    let run = &plan.runs[3];
    assert_eq!(json!(run.varied), json!({ "model.order": "frequency", "task.train.size": 2 }));
    assert_eq!((&run.recipe.settings()["order"], run.task.size().pairs), (&json!("frequency"), 2));
    assert_eq!(run.group(), "b/sst/order=frequency/train.size=2");
    assert!(Arc::ptr_eq(&run.task, &plan.runs[5].task) && Arc::ptr_eq(&run.recipe, &plan.runs[2].recipe));
}

#[test]
fn a_task_key_passes_over_tasks_of_another_source() {
    let text = "automata.m.edges = [{ from = 'q', read = 'a', to = 'q' }]\ntasks.m.automaton = 'm'";
    let plan = Folder::new().plan(text, &["task.train.lengths=[1, 30]", "task.tokens.source=chars"]);
    assert_eq!(run(&plan, "m/sst/1").task.record()["keys"]["train"], json!({ "lengths": [1, 30] }));
    assert_eq!(run(&plan, "b/sst/1").task.record()["keys"]["tokens"]["source"], "chars");
}

#[test]
fn folds_are_runs_of_one_group() {
    let text = "[[experiments]]\nseeds = 2\nset = { \"task.test\" = { folds = 2 } }";
    let plan = Folder::new().plan(text, &["--only b/sst/*"]);
    assert_eq!(ids(&plan), ["b/sst/fold=1/1", "b/sst/fold=1/2", "b/sst/fold=2/1", "b/sst/fold=2/2"]);
    assert!(plan.runs.iter().all(|run| run.group() == "b/sst" && run.task.folds() == Some(2)));
    assert_ne!(plan.runs[0].name, plan.runs[2].name);
}

#[test]
fn a_run_that_two_experiments_ask_for_is_listed_once() {
    let plan = Folder::new().plan("[[experiments]]\n[[experiments]]\nseeds = [2, 1, 2]", &["--only a/sst/*"]);
    assert_eq!(ids(&plan), ["a/sst/1", "a/sst/2"]);
}

#[test]
fn the_command_line_wins_over_experiments_which_win_over_models_and_presets() {
    let folder = Folder::new();
    folder.write("mine.toml", "order = \"data-driven\"\ndomain = 2\nrange = 2");
    let text = r#"models.m = { kind = "ostia", preset = "mine.toml", domain = 3, range = 3 }
        experiments = [{ set = { "model.range" = 4 }, vary = { "task.train.size" = [2, 3] } }]"#;
    let settings = |options: &[&str], id| {
        let settings = run(&folder.plan(text, options), id).recipe.settings();
        json!([settings["order"], settings["domain"], settings["range"]])
    };
    assert_eq!(settings(&[], "b/m/train.size=2/1"), json!(["data-driven", 3, 4]));
    assert_eq!(settings(&["model.range=5", "models.m.order=level"], "b/m/train.size=2/1"), json!(["level", 3, 5]));
    assert_eq!(ids(&folder.plan(text, &["tasks.b.train.size=1", "--only b/m/*"])), ["b/m/train.size=1/1"]);
}

#[test]
fn later_definitions_win_whole_and_keep_their_own_folder() {
    let folder = Folder::new();
    folder.write("sub/b.tsv", "p\tq\n");
    let other = "include = [\"../base.toml\"]\ntasks.b = { train.file = \"b.tsv\", test.file = \"b.tsv\" }\n\
        models.sst = { kind = \"ostia\", domain = 2 }\n[[experiments]]\nseeds = 9";
    folder.write("sub/other.toml", other);
    let plan =
        folder.load("include = [\"base.toml\", \"sub/other.toml\"]\n[models.sst]\nkind = \"ostia\"", &[]).unwrap();
    assert_eq!(plan.runs.len(), 4, "experiments are not included");
    assert_eq!(run(&plan, "b/sst/1").task.size().pairs, 1);
    assert_eq!(run(&plan, "b/sst/1").recipe.settings().get("domain"), None);
    assert_eq!(plan.model_place("sst"), Some((Source::File(folder.path("s.toml")), 2)));
    assert_eq!(plan.model_place("floor"), Some((Source::File(folder.path("base.toml")), 13)));
}

#[test]
fn only_the_files_of_chosen_runs_are_read() {
    let folder = Folder::new();
    std::fs::remove_file(folder.path("b.tsv")).unwrap();
    assert!(folder.load(BASE, &[]).is_err());
    assert_eq!(ids(&folder.load(BASE, &["--only a/[s]*", "--only a/{floor,x}/?"]).unwrap()), ["a/sst/1", "a/floor/1"]);
    let task = folder.request(BASE, &["task.train.size=3"]).task("a", &mut Files::default()).unwrap();
    assert_eq!(task.size().pairs, 3);
}

#[test]
fn brackets_in_an_id_can_be_typed_as_they_are() {
    let text = "[[experiments]]\nvary = { \"task.train.columns\" = [[1, 2], [2, 1]] }\ntasks = [\"b\"]";
    let plan = Folder::new().plan(text, &["--only */sst/train.columns=[2,1]/*"]);
    assert_eq!(ids(&plan), ["b/sst/train.columns=[2,1]/1"]);
}

#[test]
fn a_file_that_was_missing_is_noticed_when_it_appears() {
    let folder = Folder::new();
    let mut files = Files::default();
    folder.request("include = [\"later.toml\"]", &[]).load(&mut files, &shelf()).unwrap_err();
    assert_eq!(files.stamps().clone().changed().count(), 0);
    folder.write("later.toml", "");
    assert_eq!(files.stamps().clone().changed().collect::<Vec<_>>(), [folder.path("later.toml")]);
}

#[test]
fn a_name_follows_content_and_nothing_else() {
    let folder = Folder::new();
    let name = |text: &str| folder.load(text, &[]).unwrap().runs[0].name.clone();
    let text =
        "[tasks.t]\ntrain.file = \"b.tsv\"\ntest.share = 0.5\n[models.m]\nkind = \"ostia\"\ndomain = 2\nrange = 3\n";
    let original = name(text);
    folder.write("moved.tsv", folder.read("b.tsv"));
    let same = [
        text.replace(".t]", ".renamed]").replace(".m]", ".other]").replace("b.tsv", "moved.tsv"),
        text.replace("domain = 2\nrange = 3", "range = 3 # comment\ndomain = 2\norder = \"level\""),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ];
    same.iter().for_each(|text| assert_eq!(name(text), original, "{text}"));
    let different =
        [text.replace("= 3", "= 4"), text.replace("0.5", "0.25"), format!("{text}[[experiments]]\nseeds = [2]")];
    different.iter().for_each(|text| assert_ne!(name(text), original, "{text}"));
    folder.write("b.tsv", folder.read("b.tsv") + "d\tw\n");
    assert_ne!(name(text), original);
}

/// If this fails, every user's store is trained again from nothing.
#[test]
fn names_never_change() {
    let plan = Folder::new().plan("", &["--only b/*"]);
    let names: Vec<_> = plan.runs.iter().map(|run| run.name.0.as_str()).collect();
    assert_eq!(names, ["7b4474628551866fa48bba85abfc2913", "577340e5cbd0399b1b1bd89c8288490f"]);
}

#[test]
fn predictions_are_named_by_their_contents_and_fail_one_run_at_a_time() {
    let folder = Folder::new();
    let text =
        |file| format!("models.mine = {{ kind = \"predictions\", file = \"{file}\" }}\n[[experiments]]\nseeds = 3");
    folder.write("out/a-1.tsv", "b a\ty x\n");
    folder.write("out/a-2.tsv", "b a y x\n");
    let plan = folder.plan(&text("out/{task}-{seed}.tsv"), &["--only a/mine/*"]);
    let data = Arc::new(TrainingSet::from_words(&[("a", "x")]));
    let start = |run: &Run| run.recipe.start(data.clone(), 1, None).map_err(|error| folder.local(error));
    let mut alphabets = data.alphabets.clone();
    let model = start(&plan.runs[0]).unwrap().model();
    assert!(model.covers(&alphabets.source.intern_words("b a"), &alphabets));
    assert!(start(&plan.runs[1]).err().unwrap().starts_with("line 1 of `out/a-2.tsv` has no tab"));
    assert!(start(&plan.runs[2]).err().unwrap().starts_with("the file `out/a-3.tsv` does not exist"));
    assert_eq!(plan.warnings.len(), 2);

    let name_with = |contents| {
        folder.write("copy.tsv", contents);
        folder.plan(&text("copy.tsv"), &["--only a/mine/1"]).runs[0].name.clone()
    };
    assert_eq!(name_with("b a\ty x\n"), plan.runs[0].name);
    assert_ne!(name_with("b a\tx x\n"), plan.runs[0].name);
}

/// The TOML files in a folder of the repository, as paths from it without their ending.
fn shipped(root: &str, folder: &str) -> Vec<String> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join(root).join(folder).read_dir().into_iter().flatten();
    let names = entries.map(|entry| Path::new(folder).join(entry.unwrap().file_name()).display().to_string());
    names.filter_map(|name| name.strip_suffix(".toml").map(str::to_owned)).collect()
}

#[test]
fn every_shipped_scenario_is_built_in_and_loads_without_warnings() {
    for name in shipped("scenarios", "") {
        let request = Request { source: Source::find(&name).unwrap(), set: Vec::new(), only: Vec::new() };
        let plan = request.load(&mut Files::default(), &shelf()).unwrap_or_else(|errors| panic!("{errors}"));
        assert!(plan.warnings.is_empty(), "{}", Diagnostics(plan.warnings));
        assert!(plan.title.is_some() && plan.title == title(&request.source), "{name}");
    }
}

#[test]
fn every_shipped_preset_is_built_in_and_loads() {
    let folder = Folder::new();
    for path in crate::learn::KINDS.iter().flat_map(|kind| shipped("configs", kind.name)) {
        assert!(PRESETS.iter().any(|preset| preset.name == path), "{path} is not in PRESETS");
        let (kind, name) = path.split_once('/').unwrap();
        folder.plan(&format!("models.m = {{ kind = \"{kind}\", preset = \"{name}\" }}"), &["--only a/m/1"]);
    }
}

/// Every key of the schema, with a way to reach it.
fn key_paths(schema: &serde_json::Value, path: &str, paths: &mut Vec<String>) {
    let alternatives = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten();
    alternatives.chain(schema.get("items")).for_each(|form| key_paths(form, path, paths));
    if schema["additionalProperties"].is_object() {
        let name = if path == "models." { "sst" } else { "b" };
        key_paths(&schema["additionalProperties"], &format!("{path}{name}."), paths);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        paths.push(format!("{path}{key}"));
        key_paths(inner, &format!("{path}{key}."), paths);
    }
}

fn any_setting() -> impl Strategy<Value = String> {
    let mut paths = Vec::new();
    key_paths(&json_schema(), "", &mut paths);
    let values =
        "0|1|3|-1|0.5|1e300|nan|18446744073709551615|true||b|é\u{1b}|\\[\\]|\\[2, 1\\]|\\[\"a\"\\]|\\{\\}|\\[\\{\\}\\]";
    (prop::sample::select(paths), values).prop_map(|(path, value)| format!("{path}={value}"))
}

fn assert_harmless(result: Result<Plan, Diagnostics>) {
    let shown = result.map_or_else(|errors| errors, |plan| Diagnostics(plan.warnings)).to_string();
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_value_of_any_key_panics_or_reaches_the_terminal(settings in prop::collection::vec(any_setting(), 1..3)) {
        assert_harmless(Folder::new().load(BASE, &settings.iter().map(String::as_str).collect::<Vec<_>>()));
    }

    #[test]
    fn nor_does_any_slip_of_the_hand(at in 0..BASE.len(), cut in 0..4usize, typed in "[\\[\\]{}\"'=,.#\n\té語\u{1b}\u{301}a1]{0,3}") {
        assert_harmless(Folder::new().load(&[&BASE[..at], &typed, BASE.get(at + cut..).unwrap_or("")].concat(), &[]));
    }
}

#[test]
fn a_key_that_the_chosen_trainer_ignores_draws_a_warning() {
    let folder = Folder::new();
    let idle = |keys: &str| -> Vec<String> {
        let plan = folder.plan(&format!("[models.net]\n{keys}"), &[]);
        let warnings = plan.warnings.iter().map(|warning| Diagnostics::from(warning.clone()).to_string());
        warnings.filter_map(|text| Some(text.split_once("` has no effect")?.0.rsplit('`').next()?.to_owned())).collect()
    };
    assert_eq!(idle("kind = 'srn'\nmomentum = 0.5\nbatch = 4"), ["momentum"]);
    assert_eq!(idle("kind = 'srn'\npreset = 'paper'\nbatch = 4\nrate = 0.1"), ["batch"]);
    assert_eq!(idle("kind = 'ostia'\ncandidates = 2"), ["candidates"]);
    assert_eq!(idle("kind = 'dtrnn'\nrate = 0.1\nstep_size = 0.1"), ["rate"]);
    assert_eq!(idle("kind = 'dtrnn'\ntrainer = 'gradient'\nrate = 0.1\nstep_size = 0.1"), ["step_size"]);
}
