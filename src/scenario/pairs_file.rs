//! A file of pairs that is given in place of a scenario, and the scenario that stands for it.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::document::Document;
use super::section::Section;
use super::tree::Node;
use super::{Source, template};
use crate::fault::Fault;
use crate::input::Files;
use crate::task::{SplitKeys, Survey};

/// How much of a file is looked at to tell what it is.
const HEAD_BYTES: u64 = 64_000;
/// Files that end so are offered in a folder. Any other may be named.
const EXTENSIONS: [&str; 13] =
    ["tsv", "csv", "tab", "txt", "dict", "lex", "json", "jsonl", "conllu", "gz", "xlsx", "xls", "ods"];

#[derive(Clone, Debug)]
pub struct PairsFile(pub PathBuf);

impl PairsFile {
    /// `None` for a scenario, whatever its name, and even if it has a mistake.
    pub fn of(source: &Source) -> Option<Self> {
        static SCENARIO: LazyLock<Regex> = LazyLock::new(|| {
            let header = r#"\[\[?[ \t]*(tasks|models|experiments|automata|grammars)[ \t]*[.\]]"#;
            let key = r#"(tasks|models|experiments|include)[\w."-]*[ \t]*=[ \t]*["'\[{]"#;
            Regex::new(&format!(r"(?m)^\u{{feff}}?[ \t]*({header}|{key})")).expect("the pattern is valid")
        });
        let Source::File(path) = source else { return None };
        let file = Self(path.clone());
        let may_be = path.is_file() && !file.ends_in("toml") && !SCENARIO.is_match(&file.head().ok()?);
        (may_be && super::title(source).is_none()).then_some(file)
    }

    fn ends_in(&self, extension: &str) -> bool {
        self.0.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    pub fn has_usual_name(&self) -> bool {
        EXTENSIONS.iter().any(|extension| self.ends_in(extension))
    }

    /// Its start, for a look at it; nothing of a packed file or a workbook.
    pub fn head(&self) -> io::Result<String> {
        let mut bytes = Vec::new();
        std::fs::File::open(&self.0)?.take(HEAD_BYTES).read_to_end(&mut bytes)?;
        Ok(if bytes.contains(&0) { String::new() } else { String::from_utf8_lossy(&bytes).into_owned() })
    }

    /// Its scenario in the current folder: `words.toml`, or `words-2.toml` if that is about something else. One
    /// that is there is kept, with its user's edits. Otherwise it is written, and comes with what was found.
    pub fn scenario(&self) -> Result<(Source, Option<Survey>), Fault> {
        let stem = template::stem(&self.0);
        let mut path = PathBuf::from(format!("{stem}.toml"));
        let mut number = 1;
        while path.symlink_metadata().is_ok() {
            if self.is_trained_on_in(&path) {
                return Ok((Source::File(path), None));
            }
            number += 1;
            path = format!("{stem}-{number}.toml").into();
        }
        let survey = Survey::of(SplitKeys::of_file(self.0.clone())).map_err(|fault| {
            let advice = "flags go with `translab new study.toml --train FILE`";
            let help = fault.help.as_ref().filter(|help| help.contains("--")).map(|help| format!("{help}\n{advice}"));
            Fault { help: help.or(fault.help), ..fault }
        })?;
        let written = template::study(&survey, Path::new("")).and_then(|text| crate::whole::create(&path, &text));
        match written {
            Ok(()) => Ok((Source::File(path), Some(survey))),
            // Another lab has just been opened on the same file.
            Err(error) if error.kind() == ErrorKind::AlreadyExists && self.is_trained_on_in(&path) => {
                Ok((Source::File(path), None))
            }
            Err(error) => Err(Fault::new(format!("cannot write `{}`: {error}", path.display()))
                .help("start the lab in a folder where it can keep a scenario and its runs")),
        }
    }

    fn is_trained_on_in(&self, scenario: &Path) -> bool {
        let document = Document::read(&Source::File(scenario.to_owned()), &mut Files::default());
        let Ok(document) = document else { return false };
        let Ok(keys) = Node::parse(&document) else {
            // One with a mistake is still the user's own, and opening it shows the mistake.
            return self.0.file_name().is_some_and(|name| document.text.contains(&*name.to_string_lossy()));
        };
        let mut files = Section::Tasks.definitions(&keys).filter_map(|(_, task)| task.get("train")?.text_of("file"));
        let own = self.0.canonicalize().ok();
        files.any(|file| own.is_some() && Path::new(file).canonicalize().ok() == own)
    }
}
