//! The real binary, in a folder of its own.
#![allow(dead_code, reason = "each test program uses a part")]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

pub mod sounds;
pub mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_translab");

/// An empty folder to work in. Workers that were left at `study.toml` are stopped with it.
pub struct Desk(TempDir);

/// How a command ended.
#[derive(Debug)]
pub struct Said {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With this scenario as `study.toml`.
    pub fn with_study(scenario: &str) -> Self {
        let desk = Self::new();
        desk.write("study.toml", scenario);
        desk
    }

    /// With a copy of a folder of `tests/fixtures`, in which `store` has become the scenarios' store.
    pub fn with_fixture(name: &str, store: &str) -> Self {
        let desk = Self::new();
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name);
        assert!(desk.program("cp").arg("-R").arg(fixture.join(".")).arg(".").status().unwrap().success());
        fs::rename(desk.path(store), desk.path("translab-runs")).unwrap();
        desk
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Any program, in this folder and without the user's settings for translab.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_remove("TRANSLAB_STORE").env_remove("TRANSLAB_SIMD");
        command.env("XDG_CONFIG_HOME", self.root()).env("LC_ALL", "C.UTF-8");
        // Slurm's commands are to reach the cluster of `.ci/with-slurm`, or none.
        if std::env::var_os("WITH_SLURM_INSIDE").is_none() {
            command.env("SLURM_CONF", "/dev/null");
        }
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(BINARY);
        command.args(arguments);
        command
    }

    pub fn call(&self, arguments: &[&str]) -> Said {
        self.feed(arguments, "")
    }

    pub fn feed(&self, arguments: &[&str], input: &str) -> Said {
        said(self.command(arguments), input)
    }

    /// What a command prints; it must exit with 0.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let said = self.call(arguments);
        assert_eq!(said.code, 0, "{arguments:?}: {}", said.err);
        said.out
    }

    /// What a command complains of; it must exit with 2.
    #[track_caller]
    pub fn refused(&self, arguments: &[&str]) -> String {
        let said = self.call(arguments);
        assert_eq!(said.code, 2, "{arguments:?}: {said:?}");
        said.err
    }

    /// Starts a command whose output nobody reads.
    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// The JSON report of `study.toml`.
    pub fn report(&self, options: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["report", "study.toml", "--format", "json"], options].concat())).unwrap()
    }

    /// The rows of a CSV report of `study.toml`.
    #[track_caller]
    pub fn rows(&self, options: &[&str]) -> Vec<BTreeMap<String, String>> {
        let text = self.ok(&[&["report", "study.toml", "--format", "csv"], options].concat());
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    /// One field of each run of `study.toml`, by its id.
    pub fn field(&self, field: &str, options: &[&str]) -> BTreeMap<String, Value> {
        let entry = |run: &Value| (run["id"].as_str().unwrap().to_owned(), run[field].clone());
        self.report(options)["runs"].as_array().unwrap().iter().map(entry).collect()
    }

    /// How many runs of `study.toml` have this status.
    pub fn count(&self, status: &str) -> usize {
        self.field("status", &[]).values().filter(|theirs| *theirs == status).count()
    }

    /// The folder of a run of `study.toml`.
    pub fn folder(&self, id: &str) -> PathBuf {
        self.path(self.field("path", &[])[id].as_str().unwrap())
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if self.path("translab-runs").exists() {
            let _ = self.command(&["stop", "study.toml"]).output();
        }
    }
}

pub fn said(command: Command, input: &str) -> Said {
    let output = assert_cmd::Command::from_std(command).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Said { code: output.status.code().unwrap_or(-1), out: text(output.stdout), err: text(output.stderr) }
}

/// Waits for something that must come to pass. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(180), "it never came to pass that {what}");
        std::thread::sleep(Duration::from_millis(30));
    }
}
