//! A complaint about the user's input, and where it points. The module that understands a key
//! makes the fault; `scenario` knows where that key was written and shows it there.

use std::path::PathBuf;

/// Something wrong, or doubtful, in a scenario or in a file that it names.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The key at fault, from the table being read; an array's items are numbered from "0".
    pub key: Vec<String>,
    /// The lines of other files that are at fault.
    pub lines: Vec<FileLine>,
}

/// A line of a data or machine file.
#[derive(Clone, Debug, PartialEq)]
pub struct FileLine {
    pub file: PathBuf,
    /// Counted from 1.
    pub number: usize,
    pub text: String,
}

impl Fault {
    pub fn new(message: impl ToString) -> Self {
        Self { message: message.to_string(), help: None, key: Vec::new(), lines: Vec::new() }
    }

    pub fn help(mut self, help: impl ToString) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Puts one more step in front of the key: `.under("size").under("train")` is `train.size`.
    pub fn under(mut self, key: impl ToString) -> Self {
        self.key.insert(0, key.to_string());
        self
    }

    pub fn at_line(mut self, file: impl Into<PathBuf>, number: usize, text: &str) -> Self {
        self.lines.push(FileLine { file: file.into(), number, text: text.to_owned() });
        self
    }
}

/// The known name that a mistyped one most likely meant.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    let scored = known.into_iter().map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score > 0.7).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

/// Advice for a name that refers to nothing: the nearest known one, or else all of them.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    if let Some(name) = nearest(typed, known.iter().copied()) {
        return format!("did you mean `{name}`?");
    }
    let listed: Vec<String> = known.iter().take(20).map(|name| format!("`{name}`")).collect();
    match known.len() - listed.len() {
        _ if known.is_empty() => "there is none to choose from".to_owned(),
        0 => format!("choose from {}", listed.join(", ")),
        more => format!("choose from {} and {more} more", listed.join(", ")),
    }
}
