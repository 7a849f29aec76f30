//! Finding and reading a scenario's text, in a file or built into the program with its presets.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::fault::{Fault, nearest};
use crate::input::Files;
use crate::text;

/// The largest scenario, included or preset file.
pub const MAX_SCENARIO_BYTES: u64 = 10_000_000;

/// Where a scenario's text is.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    File(PathBuf),
    BuiltIn(String),
}

impl Source {
    /// A path if there is such a file, or else the name of a built-in scenario.
    pub fn find(name: &str) -> Result<Self, Fault> {
        Self::find_in(Path::new(""), name)
    }

    pub(super) fn find_in(folder: &Path, name: &str) -> Result<Self, Fault> {
        let path = folder.join(name);
        if !path.is_file() && scenario(name).is_some() {
            Ok(Self::BuiltIn(name.to_owned()))
        } else if path.exists() {
            Ok(Self::File(path))
        } else {
            Err(not_found(&path, name))
        }
    }

    /// The file's name, or the built-in scenario's.
    pub fn label(&self) -> String {
        match self {
            Self::File(path) => path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned(),
            Self::BuiltIn(name) => name.clone(),
        }
    }

    /// The same however its folder was named. A link to a file is not followed, since the paths in it start at the link.
    pub fn absolute(&self) -> Self {
        let Self::File(path) = self else { return self.clone() };
        let folder = Path::new(".").join(path.parent().unwrap_or(path)).canonicalize();
        Self::File(folder.ok().zip(path.file_name()).map_or(path.clone(), |(folder, name)| folder.join(name)))
    }

    /// The text as it is now, with every line end as `\n`.
    pub fn text(&self) -> Result<String, Fault> {
        self.read_text(&mut Files::default())
    }

    /// Saves the text in `folder` as the user's own file: `tour.toml`, or `tour-2.toml` if that is taken.
    pub fn save_copy(&self, folder: &Path) -> Result<PathBuf, Fault> {
        let text = self.text()?;
        let label = self.label();
        let stem = label.trim_end_matches(".toml");
        let mut path = folder.join(format!("{stem}.toml"));
        let mut number = 1;
        loop {
            match crate::whole::create(&path, &text) {
                Ok(()) => return Ok(path),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) => return Err(Fault::new(format!("cannot write `{}`: {error}", path.display()))),
            }
            path = folder.join(format!("{stem}-{number}.toml"));
        }
    }

    pub(super) fn read_text(&self, files: &mut Files) -> Result<String, Fault> {
        let path = match self {
            Self::File(path) => path,
            Self::BuiltIn(name) => {
                let scenario = scenario(name).ok_or_else(|| not_found(Path::new(name), name))?;
                return Ok(scenario.text.to_owned());
            }
        };
        files.watch(path);
        if let Some(size) = path.metadata().ok().map(|file| file.len()).filter(|&size| size > MAX_SCENARIO_BYTES) {
            let name = path.display();
            let size = text::bytes(size);
            let limit = text::bytes(MAX_SCENARIO_BYTES);
            return Err(Fault::new(format!("`{name}` holds {size}, past the limit of {limit} for a scenario"))
                .help("keep pairs and large machines in files of their own, and name those in the scenario"));
        }
        files.read(path)?.text(encoding_rs::UTF_8)
    }
}

fn not_found(path: &Path, name: &str) -> Fault {
    let beside = Path::new(".").join(path.parent().unwrap_or(path)).read_dir().into_iter().flatten().flatten();
    let files = beside.map(|entry| Path::new(name).with_file_name(entry.file_name()).to_string_lossy().into_owned());
    let mut files: Vec<String> = files.filter(|file| file.ends_with(".toml")).collect();
    files.sort();
    let built_in: Vec<&str> = BUILT_IN.iter().map(|scenario| scenario.name).collect();
    let help = match nearest(name, files.iter().map(String::as_str).chain(built_in.iter().copied())) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("give the path of a TOML file, or one of the built-in scenarios: {}", built_in.join(", ")),
    };
    Fault::new(format!("there is no file `{}`, and no built-in scenario of that name", path.display())).help(help)
}

/// A scenario or preset that is part of the program.
#[derive(Clone, Copy, Debug)]
pub struct BuiltIn {
    pub name: &'static str,
    pub text: &'static str,
}

macro_rules! built_in {
    ($folder:literal, $name:literal) => {
        BuiltIn { name: $name, text: include_str!(concat!("../../", $folder, "/", $name, ".toml")) }
    };
}

/// The scenarios, in the order they are offered.
#[rustfmt::skip]
pub static BUILT_IN: &[BuiltIn] = &[
    built_in!("scenarios", "tour"),
    built_in!("scenarios", "asynchronous"),
    built_in!("scenarios", "hidden-units"),
    built_in!("scenarios", "scaling"),
    built_in!("scenarios", "mla"),
    built_in!("scenarios", "noise"),
    built_in!("scenarios", "extensions"),
    built_in!("scenarios", "hierarchy"),
    built_in!("scenarios", "extraction"),
];

/// The presets, each named `KIND/NAME`.
#[rustfmt::skip]
pub static PRESETS: &[BuiltIn] = &[
    built_in!("configs", "srn/paper"),
    built_in!("configs", "dtrnn/paper"),
    built_in!("configs", "dtrnn/softmax"),
];

pub fn scenario(name: &str) -> Option<&'static BuiltIn> {
    BUILT_IN.iter().find(|scenario| scenario.name == name)
}

/// The name and text of each preset for one kind of model.
pub fn presets(kind: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    PRESETS.iter().filter_map(move |preset| Some((preset.name.strip_prefix(kind)?.strip_prefix('/')?, preset.text)))
}
