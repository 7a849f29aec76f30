//! What users read when they make a mistake.

use super::*;

/// The errors, or else the warnings, of each scenario under `base.toml`.
fn messages(folder: &Folder, cases: &[(&str, &[&str])]) -> String {
    let shown = cases.iter().map(|(text, options)| {
        let diagnostics = folder.load(&on_base(text), options).map_or_else(|errors| errors.0, |plan| plan.warnings);
        assert!(!diagnostics.is_empty(), "nothing is wrong with {text} {options:?}");
        folder.local(Diagnostics(diagnostics))
    });
    shown.collect::<Vec<_>>().join("\n\n")
}

fn in_files(texts: &[&str]) -> String {
    messages(&Folder::new(), &texts.iter().map(|&text| (text, &[][..])).collect::<Vec<_>>())
}

#[test]
fn syntax() {
    let shown = in_files(&[
        "[models.m]\nkind = ostia",
        "[models.m]\nkind = “ostia”",
        "[models.m]\nkind: \"ostia\"",
        "[models.m]\nkind = \"copy\"\n[models.m]",
        "[tasks.t]\ntrain = { file = \"data\\pairs.tsv\" }",
        "[tasks.t]\ntest = { share = nan }",
        "[tasks.t]\ntest = { share = 0,5 }",
        "[tasks.año]",
        "title = \"never closed",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn keys_and_values() {
    let shown = in_files(&[
        "[model.m]\nkind = \"copy\"",
        "[models.m]\nkind = \"ostia\"\n\tdomian = 3\norder = \"frequncy\"\nrange = \"3\"",
        "[models.m]\nkind = \"ostai\"",
        "[models.m]\nknid = \"ostia\"",
        "[models.m]\nkind = \"copy\"\nrange = 3",
        "[models.m]\nkind = \"copy\"\n\ntitle = \"Too late\"",
        "[models]\nkind = \"copy\"",
        "[models.m]\nkind = \"predictions\"",
        "[experiments]\nseeds = 2",
        "[[experiments]]\nseeds = 0\ntasks = \"a\"\nmodels = []",
        "[[experiments]]\nseeds = [1, -2, 2.5]",
        "title = 2001",
        "[tasks.t]\ntrain = \"b.tsv\"\nsize = 3\nseeds = 2\npool = 1e3",
        "[[tasks]]\ntrain = {}",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn names_that_refer_to_nothing() {
    let shown = in_files(&[
        "[[experiments]]\ntasks = [\"a\", \"c\"]\nmodels = [\"flor\"]",
        "[tasks.t]\nautomaton = \"swap\"",
        "[models.m]\nkind = \"copy\"\npreset = \"paper\"",
        "[models.m]\nkind = \"copy\"\npreset = \"mine.toml\"",
        "[models.m]\nkind = \"predictions\"\nfile = \"{tasks}.tsv\"",
        "[[references]]\ntask = \"a\"\nmodel = \"ssts\"",
        "[[references]]\ntask = \"a\"\nmodel = \"sst\"\nvaried = { \"task.train.size\" = 5 }",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn experiments() {
    let shown = in_files(&[
        "[[experiments]]\nvary = { \"domain\" = [2, 3] }",
        "[[experiments]]\nvary = { \"tasks.a.train.size\" = [2, 3] }",
        "[[experiments]]\nvary = { \"model.domian\" = [2, 3] }",
        "[[experiments]]\nvary = { \"task.train.sise\" = [2, 3] }",
        "[[experiments]]\nvary = { \"model.domain\" = 2 }",
        "[[experiments]]\nvary = { \"model.domain\" = [2, true] }",
        "[[experiments]]\nvary = { \"model.domain\" = [2] }\nset = { \"model.domain\" = 3 }",
        "[[experiments]]\nmodels = [\"sst\"]\ntasks = [\"a\"]\n[[experiments]]\nset = { \"model.domain\" = 3 }",
        "[[experiments]]\nvary = { \"task.train.size\" = [4, 5] }\ntasks = [\"b\"]",
        "[[experiments]]\nseeds = 25_001",
        "[[experiments]]\nseeds = 9223372036854775807",
    ]);
    insta::assert_snapshot!(shown);
}

#[test]
fn command_line() {
    let options = [
        "domain",
        "domain=3",
        "models.stt.domain=3",
        "model.domian=3",
        "models.sst.domain=many",
        "models.sst.domain=[1,",
        "models.sst.kind.x=1",
        "experiments.1.seeds=2",
        "models..domain=3",
        "task.pool=3",
        "--only a",
        "--only flor",
        "--only */sst/2",
    ];
    let cases: Vec<_> = options.iter().map(|option| ("", std::slice::from_ref(option))).collect();
    let shown = messages(&Folder::new(), &cases);
    insta::assert_snapshot!(shown);
}

#[test]
fn other_files() {
    let folder = Folder::new();
    folder.write("loop.toml", "include = [\"./s.toml\"]");
    folder.write("preset.toml", "domian = 3");
    folder.write("latin.toml", b"\ntitle = \"a\xf1o\"");
    folder.write("out.tsv", "a\tx\nb \u{1b}[2J y\n");
    let shown = messages(
        &folder,
        &[
            ("", &["include=[\"loop.toml\"]"]),
            ("", &["include=[\"base\"]"]),
            ("", &["include=[\"latin.toml\"]"]),
            ("[models.m]\nkind = \"ostia\"\npreset = \"preset.toml\"", &[]),
            ("[models.m]\nkind = \"predictions\"\nfile = \"out.tsv\"", &[]),
        ],
    );
    insta::assert_snapshot!(shown);
}

#[test]
fn a_broken_definition_is_caught_though_nothing_uses_it() {
    let lines_of = |text: &str| {
        let errors = Folder::new().load(&on_base(text), &["--only a/floor/1"]).unwrap_err();
        errors.0.into_iter().map(|error| error.place.unwrap().1).collect::<Vec<_>>()
    };
    let edges = "{ from = 'p', read = 'a', to = 'p' },\n{ from = 'p', read = 'a', to = 'q' }";
    assert_eq!(lines_of(&format!("[automata.m]\nedges = [\n{edges}]")), [5]);
    assert_eq!(lines_of("[grammars.g]\nstart = 'S'\nrules.S = ['a <T> => b <T>']"), [4]);
    assert_eq!(lines_of("[tasks.t]\ntrain = { flie = 'x' }"), [3]);
}

#[test]
fn endless_lines_and_endless_mistakes_make_a_short_message() {
    let folder = Folder::new();
    let long = "é".repeat(100_000);
    let shown = folder.load(&format!("models = {{ {long:?} = {{ {long:?} = 1, kind = 'copy' }} }}"), &[]).unwrap_err();
    assert!(shown.to_string().len() < 2_000 && shown.to_string().contains("unknown key"), "{shown}");
    let many: String = (0..1_000).map(|number| format!("key{number} = 1\n")).collect();
    assert_eq!(folder.load(&many, &[]).unwrap_err().0.len(), diagnostic::MAX_ERRORS);
}
