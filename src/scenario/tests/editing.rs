use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

/// Of the model's first run. Gives what was added.
fn add_variant(plan: &Plan, model: &str, key: &str, value: &str) -> Result<String, Diagnostics> {
    let run = plan.runs.iter().find(|run| run.model_name == model).unwrap();
    let variant = Variant::draft(plan, run, &format!("{key}={value}"), &shelf())?;
    variant.write(plan)?;
    Ok(variant.summary)
}

#[test]
fn a_variant_only_adds_text() {
    let before = "\u{feff}include = ['base.toml']  # é\n\n[[experiments]]\nmodels = [\n  'sst',  # mine\n  'floor',\n]\n\
        [[experiments]]\nmodels=['floor']\n# the end";
    let after = before.replace("'sst',", "'sst', \"sst-domain-3\",")
        + "\n\n[models.sst-domain-3]\nkind = \"ostia\"\ndomain = 3\n";
    for line_end in ["\n", "\r\n"] {
        let folder = Folder::new();
        let plan = folder.load(&before.replace('\n', line_end), &[]).unwrap();
        assert_eq!(add_variant(&plan, "sst", "domain", "3").unwrap(), "the model sst-domain-3");
        assert_eq!(folder.read("s.toml"), after.replace('\n', line_end));
        assert_eq!(folder.read("base.toml"), BASE);

        let plan = plan.request.load(&mut Files::default(), &shelf()).unwrap();
        assert_eq!(run(&plan, "a/sst-domain-3/1").recipe.settings()["domain"], 3);
        assert_eq!(add_variant(&plan, "sst", "domain", "3").unwrap(), "the model sst-domain-3-2");
    }
}

#[test]
fn a_variant_joins_models_that_are_written_in_braces() {
    let folder = Folder::new();
    let plan = folder.plan("models = { \"a.b\" = { kind = \"ostia\" } }", &["--only a/a.b/*"]);
    add_variant(&plan, "a.b", "order", "frequency").unwrap();
    let plan = folder.load(&folder.read("s.toml"), &[]).unwrap();
    assert_eq!(run(&plan, "a/a.b-order-frequency/1").recipe.settings()["order"], "frequency");
}

#[test]
fn a_variant_differs_from_its_original_in_one_value() {
    let folder = Folder::new();
    folder.write("sub/p.toml", "range = 2");
    folder.write("sub/m.toml", "models.m = { kind = \"ostia\", preset = \"p.toml\" }");
    let options = ["models.m.order=frequency", "model.error_model=true"];
    let plan = folder.load("include = [\"base.toml\", \"sub/m.toml\"]\n", &options).unwrap();
    add_variant(&plan, "m", "domain", "3").unwrap();
    assert!(folder.read("s.toml").ends_with("preset = \"sub/p.toml\"\norder = \"frequency\"\ndomain = 3\n"));
}

#[test]
fn a_key_that_an_experiment_sets_or_varies_can_be_changed() {
    let folder = Folder::new();
    let text = Source::BuiltIn("asynchronous".to_owned()).text().unwrap();
    let plan = folder.load(&text, &[]).unwrap();
    assert_eq!(add_variant(&plan, "alopex", "states", "3").unwrap(), "40 runs");
    let after = folder.load(&folder.read("s.toml"), &[]).unwrap();
    assert_eq!(run(&after, "T1/alopex/states=3/40").recipe.settings()["states"], 3);
    assert_eq!(after.runs.len(), plan.runs.len() + 40);

    let keys = "models = ['sst'], set = { 'model.range' = 2 }, vary = { 'model.domain' = [2, 3] }";
    let plan = folder.plan(&format!("experiments = [{{ tasks = ['a'], {keys} }}]"), &[]);
    add_variant(&plan, "sst", "model.domain", "4").unwrap();
    let after = folder.load(&folder.read("s.toml"), &[]).unwrap();
    assert_eq!(ids(&after), ["a/sst/domain=2/1", "a/sst/domain=3/1", "a/sst/domain=4/1"]);
    assert_eq!(after.runs[2].recipe.settings()["range"], 2);
}

#[test]
fn the_task_its_automaton_and_the_seeds_can_be_changed_and_no_run_is_lost() {
    let text = "automata.m.random = { states = 3, inputs = 2, outputs = 2 }\nmodels.sst.kind = 'ostia'\n\
        tasks.t = { automaton = 'm', train = { size = 9, lengths = [1, 5] }, test = { lengths = [6, 6] } }";
    for (key, value, id) in [
        ("train.size", "20", "t/sst/train.size=20/1"),
        ("task.seed", "7", "t/sst/seed=7/1"),
        ("automaton.random.states", "4", "t/sst/automaton=m-random.states-4/1"),
        ("seeds", "2", "t/sst/2"),
    ] {
        let folder = Folder::new();
        add_variant(&folder.load(text, &[]).unwrap(), "sst", key, value).unwrap();
        assert_eq!(ids(&folder.load(&folder.read("s.toml"), &[]).unwrap()), ["t/sst/1", id]);
    }
}

#[test]
fn a_variant_may_have_several_keys_and_lists() {
    let text = "automata.m.random = { states = 3, inputs = 2, outputs = 2 }\nmodels.net = { kind = 'srn', hidden = 8 }\n\
        tasks.t = { automaton = 'm', train = { size = 9, lengths = [1, 5] }, test = { lengths = [6, 6] } }";
    for (line, added) in [
        ("hidden=[8,16] rate=0.01", &["t/net-hidden-8-rate-0.01/1", "t/net-hidden-16-rate-0.01/1"][..]),
        ("hidden = [8, 16, 16]", &["t/net-hidden-16/1"]),
        ("window=[2, 3], hidden=4", &["t/net-window-2-3-hidden-4/1"]),
        ("window=[[1,1],[2,2]]", &["t/net-window-1-1/1", "t/net-window-2-2/1"]),
        ("trainer=[online]", &["t/net-trainer-online/1"]),
        (
            "train.lengths=[1,4] hidden=[4,5]",
            &["t/net/train.lengths=[1,4]/hidden=4/1", "t/net/train.lengths=[1,4]/hidden=5/1"],
        ),
        ("seeds=[7,8] hidden=4", &["t/net/hidden=4/7"]),
        (
            "automaton.random.states=[4,5]",
            &["t/net/automaton=m-random.states-4/1", "t/net/automaton=m-random.states-5/1"],
        ),
    ] {
        let folder = Folder::new();
        let plan = folder.load(text, &[]).unwrap();
        let variant = Variant::draft(&plan, &plan.runs[0], line, &shelf()).unwrap();
        assert_eq!(variant.nearest, added, "{line}");
        variant.write(&plan).unwrap();
        let after = folder.load(&folder.read("s.toml"), &[]).unwrap();
        assert!(added.iter().chain(&["t/net/1"]).all(|id| ids(&after).contains(id)), "{line}");
        assert_eq!(run(&after, "t/net/1").hue, 0);
    }

    let folder = Folder::new();
    let plan = folder.load(text, &["task.train.size=8"]).unwrap();
    let refused = Variant::draft(&plan, &plan.runs[0], "train.size=[5,6] hidden=3", &shelf()).unwrap_err();
    assert_eq!(refused.0[0].message, "`--set task.train.size=8` overrides `train.size`");
    let refusal = |line| wish::parse(&plan, &plan.runs[0], line).err().unwrap().0.remove(0).message;
    assert_eq!(refusal("hidden=4 model.hidden=5"), "`hidden` is given twice");
    assert_eq!(refusal("hidden=[]"), "`hidden` has no value");
    assert_eq!(refusal("hidden"), "write a key and its new value, as in hidden=80");
    assert!(refusal("hidden=[1,2,3,4,5,6,7,8,9] epochs=[1,2,3,4,5,6,7,8]").contains("more than 64"));
}

#[test]
fn a_refused_variant_leaves_the_file_alone() {
    let folder = Folder::new();
    let plan = folder.plan("[[experiments]]\nset.\"model.range\" = 2", &["--only a/sst/1"]);
    let refusal = |key, value| {
        let before = folder.read("s.toml");
        let errors = add_variant(&plan, "sst", key, value).unwrap_err();
        assert_eq!(folder.read("s.toml"), before);
        folder.local(&errors.0[0].message)
    };
    assert_eq!(refusal("domian", "3"), "unknown key `domian`");
    assert_eq!(refusal("order", "level"), "this variant would add nothing to `a/sst`");
    assert_eq!(refusal("range", "2"), "this variant would add nothing to `a/sst`");
    fs::set_permissions(folder.path("s.toml"), Permissions::from_mode(0o444)).unwrap();
    assert_eq!(refusal("domain", "3"), "cannot write `s.toml`: it is read-only");
    fs::remove_file(folder.path("s.toml")).unwrap();
    folder.write("s.toml", on_base("# saved from an editor"));
    assert_eq!(refusal("domain", "3"), "`s.toml` has changed since it was read");
}

#[test]
fn a_link_stays_a_link_and_its_target_keeps_its_permissions() {
    let folder = Folder::new();
    folder.write("real/s.toml", "");
    fs::set_permissions(folder.path("real/s.toml"), Permissions::from_mode(0o664)).unwrap();
    symlink("real/s.toml", folder.path("s.toml")).unwrap();
    add_variant(&folder.plan("", &[]), "sst", "domain", "3").unwrap();
    assert!(folder.path("s.toml").is_symlink() && folder.read("real/s.toml").contains("domain = 3"));
    assert_eq!(folder.path("real/s.toml").metadata().unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn saving_a_copy_never_overwrites() {
    let folder = Folder::new();
    folder.write("base-2.toml", "mine");
    let saved = Source::File(folder.path("base.toml")).save_copy(folder.0.path()).unwrap();
    assert_eq!(saved, folder.path("base-3.toml"));
    assert_eq!([folder.read("base-2.toml"), folder.read("base-3.toml")], ["mine", BASE]);
}
