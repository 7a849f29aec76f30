use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

#[test]
fn a_variant_only_adds_text() {
    let before = "\u{feff}include = ['base.toml']  # é\n\n[[experiments]]\nmodels = [\n  'sst',  # mine\n  'floor',\n]\n\
        [[experiments]]\nmodels=['floor']\n# the end";
    let after = before.replace("'sst',", "'sst', \"sst-domain-3\",")
        + "\n\n[models.sst-domain-3]\nkind = \"ostia\"\ndomain = 3\n";
    for line_end in ["\n", "\r\n"] {
        let folder = Folder::new();
        let plan = folder.load(&before.replace('\n', line_end), &[]).unwrap();
        assert_eq!(add_variant(&plan, "sst", "domain", "3", &shelf()).unwrap(), "sst-domain-3");
        assert_eq!(folder.read("s.toml"), after.replace('\n', line_end));
        assert_eq!(folder.read("base.toml"), BASE);

        let plan = plan.request.load(&mut Files::default(), &shelf()).unwrap();
        assert_eq!(run(&plan, "a/sst-domain-3/1").method.settings()["domain"], 3);
        assert_eq!(add_variant(&plan, "sst", "domain", "3", &shelf()).unwrap(), "sst-domain-3-2");
    }
}

#[test]
fn a_variant_joins_models_that_are_written_in_braces() {
    let folder = Folder::new();
    let plan = folder.plan("models = { \"a.b\" = { kind = \"ostia\" } }", &["--only a/a.b/*"]);
    add_variant(&plan, "a.b", "order", "frequency", &shelf()).unwrap();
    let plan = folder.load(&folder.read("s.toml"), &[]).unwrap();
    assert_eq!(run(&plan, "a/a.b-order-frequency/1").method.settings()["order"], "frequency");
}

#[test]
fn a_variant_differs_from_its_original_in_one_value() {
    let folder = Folder::new();
    folder.write("sub/p.toml", "range = 2");
    folder.write("sub/m.toml", "models.m = { kind = \"ostia\", preset = \"p.toml\" }");
    let options = ["models.m.order=frequency", "model.error_model=true"];
    let plan = folder.load("include = [\"base.toml\", \"sub/m.toml\"]\n", &options).unwrap();
    add_variant(&plan, "m", "domain", "3", &shelf()).unwrap();
    assert!(folder.read("s.toml").ends_with("preset = \"sub/p.toml\"\norder = \"frequency\"\ndomain = 3\n"));
}

#[test]
fn a_refused_variant_leaves_the_file_alone() {
    let folder = Folder::new();
    let plan = folder.plan("[[experiments]]\nset.\"model.range\" = 2", &["--only a/sst/1"]);
    let refusal = |key, value| {
        let before = folder.read("s.toml");
        let errors = add_variant(&plan, "sst", key, value, &shelf()).unwrap_err();
        assert_eq!(folder.read("s.toml"), before);
        folder.local(&errors.0[0].message)
    };
    assert_eq!(refusal("domian", "3"), "unknown key `domian`");
    assert_eq!(refusal("order", "level"), "this variant would be the same as `sst`");
    assert_eq!(refusal("range", "3"), "this variant would be the same as `sst`");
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
    add_variant(&folder.plan("", &[]), "sst", "domain", "3", &shelf()).unwrap();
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
