//! Tasks by file pattern: `[tasks."{language}"]` is one task for each file that fits its training path.
//!
//! Each of those tasks keeps the braces in its keys until it is read, so that `set` and `vary` can give it other
//! paths with braces in them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::section::Section;
use super::tree::{Content, Node, Table};
use super::{Diagnostic, Diagnostics, diagnostic};
use crate::fault::Fault;
use crate::input::Files;

/// A name in braces.
static FIELD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{([A-Za-z_][\w-]*)\}").expect("the pattern is valid"));

/// What fills each pair of braces.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fields(BTreeMap<String, String>);

/// What a task has of the pattern that made it.
#[derive(Debug)]
pub struct Instance {
    /// As the scenario names it, braces included.
    pub pattern: String,
    fields: Fields,
}

impl Fields {
    /// Braces with another name are left as they are.
    pub fn fill(&self, text: &str) -> String {
        let value = |field: &Captures<'_>| self.0.get(&field[1]).map_or(&field[0], String::as_str).to_owned();
        FIELD.replace_all(text, value).into_owned()
    }

    fn fill_keys(&self, keys: &mut Node) {
        match &mut keys.content {
            Content::Scalar(serde_json::Value::String(text)) => *text = self.fill(text),
            Content::Scalar(_) => {}
            Content::Array(items) => Arc::make_mut(items).iter_mut().for_each(|item| self.fill_keys(item)),
            Content::Table(table) => Arc::make_mut(table).iter_mut().for_each(|(_, value)| self.fill_keys(value)),
        }
    }

    /// These and what else it takes for one step of a pattern to be this name, if it can be.
    fn matching(&self, step: &str, name: &str) -> Option<Self> {
        let mut expression = String::new();
        let mut unknown = Vec::new();
        for (text, field) in FIELD.split(step).zip(fields_in(step).map(Some).chain([None])) {
            expression += &regex::escape(text);
            match field.map(|field| (field, self.0.get(field))) {
                Some((_, Some(known))) => expression += &regex::escape(known),
                Some((field, None)) => {
                    // No value begins with a dot, which leaves out hidden files.
                    expression += "([^.].*?)";
                    unknown.push(field);
                }
                None => {}
            }
        }
        let found = Regex::new(&format!("^{expression}$")).ok()?.captures(name)?;
        let mut fields = self.clone();
        fields.0.extend(unknown.into_iter().zip(1..).map(|(field, group)| (field.to_owned(), found[group].to_owned())));
        // A field that stands twice must be filled alike.
        (fields.fill(step) == name).then_some(fields)
    }
}

/// The names between the braces of a text, in order.
pub fn fields_in(text: &str) -> impl Iterator<Item = &str> {
    FIELD.find_iter(text).map(|field| field.as_str().trim_matches(['{', '}']))
}

/// Whether a path from this folder has fields. A file may also have braces in its very name.
pub fn is_pattern(path: &str, folder: &Path) -> bool {
    FIELD.is_match(path) && !folder.join(path).exists()
}

/// Each way to fill a path's braces that names a file, in order. There is at least one.
pub fn files_that_fit(pattern: &str, folder: &Path, files: &mut Files) -> Result<Vec<Fields>, Fault> {
    let mut found = vec![(folder.to_owned(), Fields::default())];
    for step in Path::new(pattern).iter().map(|step| step.to_string_lossy()) {
        let mut longer = Vec::new();
        for (path, fields) in found {
            if fields_in(&step).all(|field| fields.0.contains_key(field)) {
                longer.push((path.join(fields.fill(&step)), fields));
                continue;
            }
            for name in names_in(&path, files)? {
                longer.extend(fields.matching(&step, &name).map(|fields| (path.join(&name), fields)));
            }
        }
        found = longer;
    }
    let mut fitting = Vec::new();
    for (path, fields) in found {
        files.watch(&path);
        // A link that leads nowhere is kept, so that reading it is an error.
        fitting.extend((path.symlink_metadata().is_ok() && !path.is_dir()).then_some(fields));
    }
    fitting.sort();
    let none = Fault::new(format!("no file fits `{}`", folder.join(pattern).display()));
    if fitting.is_empty() { Err(none.help("each pair of braces stands for a part of one name")) } else { Ok(fitting) }
}

/// What a folder holds; nothing, if it is no folder.
fn names_in(folder: &Path, files: &mut Files) -> Result<Vec<String>, Fault> {
    let folder = PathBuf::from(".").join(folder);
    // So that an open lab notices a new file.
    files.watch(&folder);
    let entries = folder.read_dir().and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    match entries {
        Ok(entries) => Ok(entries.iter().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
        Err(error) => Err(Fault::new(format!("cannot list `{}`: {error}", folder.display()))),
    }
}

/// Puts in place of each pattern the tasks that it stands for. A task that is defined by its own name takes the place
/// of the one that a pattern would make.
pub fn expand(scenario: &mut Node, files: &mut Files) -> Result<(), Diagnostics> {
    let written = || Section::Tasks.definitions(scenario);
    let instances = diagnostic::all(written().map(|(name, keys)| instances(name, keys, files)))?;
    let mut tasks = Table::new();
    for ((pattern, keys), instances) in written().zip(instances) {
        if instances.is_empty() && !tasks.contains_key(pattern) {
            tasks.insert(pattern.to_owned(), keys.clone());
        }
        for fields in instances {
            let name = fields.fill(pattern);
            if let Some(twin) = tasks.get(&name).filter(|twin| twin.instance.is_some()) {
                let error = Diagnostic::error(format!("two files would make a task named `{name}`")).at(&keys.key);
                return Err(error.also(&twin.key, "the other is from here").help("add a word to one name").into());
            }
            let instance = Some(Arc::new(Instance { pattern: pattern.to_owned(), fields }));
            let keys = Section::Tasks.find(scenario, &name).unwrap_or(keys).clone();
            tasks.insert(name, Node { instance, ..keys });
        }
    }
    if let Some(table) = scenario.table_mut().and_then(|table| table.get_mut(Section::Tasks.key())?.table_mut()) {
        *table = tasks;
    }
    Ok(())
}

/// None for a task that is no pattern.
fn instances(name: &str, keys: &Node, files: &mut Files) -> Result<Vec<Fields>, Diagnostic> {
    let path = keys.get("train").and_then(|train| train.get("file").or(train.get("source")));
    let Some((path, pattern)) = path.and_then(|path| Some((path, path.text()?))) else { return Ok(Vec::new()) };
    if !is_pattern(pattern, path.folder()) {
        return Ok(Vec::new());
    }
    let lacking = |all: &'_ str, some: &str| {
        fields_in(all).find(|&field| fields_in(some).all(|other| other != field)).map(str::to_owned)
    };
    if let Some(field) = lacking(pattern, name) {
        let help = format!("for a task for each file, put it there too, as in `[tasks.\"{{{field}}}\"]`");
        return Err(path.error(format!("`{{{field}}}` is in this path, but not in the task's name")).help(help));
    }
    if let Some(field) = lacking(name, pattern) {
        let error = path.error(format!("`{{{field}}}` is in the task's name, but not in this path"));
        return Err(error.help("the training files give it its values"));
    }
    files_that_fit(pattern, path.folder(), files).map_err(|fault| path.blame(fault))
}

/// A task's keys, with their braces filled in if a pattern has made it.
pub fn filled(keys: &Node) -> Node {
    let mut filled = keys.clone();
    keys.instance.iter().for_each(|instance| instance.fields.fill_keys(&mut filled));
    filled
}
