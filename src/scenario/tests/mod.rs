//! Scenarios written into a folder and loaded as the program loads them.

mod editing;
mod manual;
mod messages;
mod planning;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::*;
use crate::input::Files;
use crate::store::Store;

/// Two tasks and two models; tests add to it.
const BASE: &str = r#"
[tasks.a]
train = { pairs = [["a", "x"], ["b", "y"], ["a b", "x y"], ["b b", "y y"]] }
test = { pairs = [["b a", "y x"]] }

[tasks.b]
train = { file = "b.tsv" }
test = { file = "b.tsv" }

[models.sst]
kind = "ostia"

[models.floor]
kind = "copy"
"#;

struct Folder(tempfile::TempDir);

impl Folder {
    /// With [`BASE`] as `base.toml`, and its data.
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("base.toml", BASE);
        folder.write("b.tsv", "a\tx\nb\ty\nc\tz\na a\tx x\n");
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `s.toml`. An option with `=` is for `--set`, unless it starts with `--only `.
    fn request(&self, text: &str, options: &[&str]) -> Request {
        self.write("s.toml", text);
        let only = options.iter().filter_map(|option| option.strip_prefix("--only ")).map(str::to_owned).collect();
        let set = options.iter().filter(|option| !option.starts_with("--only ")).map(|&set| set.to_owned()).collect();
        Request { source: Source::File(self.path("s.toml")), set, only }
    }

    fn load(&self, text: &str, options: &[&str]) -> Result<Plan, Diagnostics> {
        self.request(text, options).load(&mut Files::default(), &shelf())
    }

    /// The plan of a scenario that includes `base.toml`.
    fn plan(&self, text: &str, options: &[&str]) -> Plan {
        self.load(&on_base(text), options).unwrap_or_else(|errors| panic!("{errors}"))
    }

    /// A message as it would read if this were the current folder.
    fn local(&self, message: impl ToString) -> String {
        message.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

/// With no runs on it.
fn shelf() -> Store {
    Store::open("no such store").unwrap()
}

fn on_base(text: &str) -> String {
    format!("include = [\"base.toml\"]\n{text}")
}

fn ids(plan: &Plan) -> Vec<&str> {
    plan.runs.iter().map(|run| run.id.as_str()).collect()
}

fn run<'a>(plan: &'a Plan, id: &str) -> &'a Run {
    plan.runs.iter().find(|run| run.id == id).unwrap_or_else(|| panic!("no {id} in {:?}", ids(plan)))
}
