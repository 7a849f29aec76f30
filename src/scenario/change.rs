//! One key given another value: by `--set`, or by an experiment's `set` or `vary`.

use std::path::Path;
use std::sync::Arc;

use super::document::{Document, Origin};
use super::form::{Form, TAG};
use super::section::Section;
use super::tree::{Content, Node};
use super::{Diagnostic, pattern, schema};
use crate::fault::suggest;
use crate::task::TaskKeys;

/// The most steps in a dotted key.
const MAX_KEY_STEPS: usize = 32;

#[derive(Clone, Debug)]
pub struct Change {
    /// Never empty.
    pub path: Vec<String>,
    pub value: Node,
    /// The kinds of model that mean something else by a key of this name.
    passes_over: Vec<String>,
}

impl Change {
    pub fn new(path: Vec<String>, value: Node) -> Self {
        Self { path, value, passes_over: Vec::new() }
    }

    /// Reads the argument of `--set`. A path in it is relative to `folder`, as if the scenario held it.
    pub fn parse(argument: &str, folder: &Path) -> Result<Self, Diagnostic> {
        Self::typed("command line", "--set ", argument, folder)
    }

    /// Reads `KEY=VALUE`. A mistake in it is shown as being in `place`, after `prompt`.
    pub fn typed(place: &str, prompt: &str, argument: &str, folder: &Path) -> Result<Self, Diagnostic> {
        let document = Document::new(None, place.to_owned(), folder, format!("{prompt}{argument}"));
        let Some((key, value)) = argument.split_once('=') else {
            let error = Diagnostic::error("`--set` takes KEY=VALUE").help("for example, `--set models.net.hidden=80`");
            return Err(error.at(&document.at(prompt.len()..document.text.len())));
        };
        let start = document.text.len() - value.trim_start().len();
        let value = value.trim();
        let origin = document.at(start..start + value.len());
        // A path such as `{language}.tsv` begins like a table.
        let is_path = value.starts_with('{') && !value.contains('=') && pattern::fields_in(value).next().is_some();
        let value = match Node::parse_value(&origin) {
            Err(_) if is_path || !value.starts_with(['[', '{', '"', '\'']) => {
                Node::new(Content::Scalar(value.into()), &origin)
            }
            Err(error) if value.starts_with('[') && !value.contains(',') => {
                return Err(error.help(format!("if it is text and no list, quote it twice: '\"{value}\"'")));
            }
            parsed => parsed?,
        };
        let key_origin = document.at(prompt.len()..prompt.len() + key.len());
        Ok(Self::new(steps(key, &key_origin)?, Node { key: key_origin, ..value }))
    }

    /// The entries of a table such as `vary`, whose keys start with `task.` or `model.`. TOML makes
    /// nested tables of a dotted key that is not in quotes; those mean the same.
    pub fn entries(table: Option<&Node>) -> Result<Vec<Self>, Diagnostic> {
        let mut changes = Vec::new();
        for (key, value) in table.into_iter().flat_map(Node::entries) {
            let change = Self::new(steps(key, &value.key)?, value.clone());
            if change.path.len() == 1 { change.unnest(&mut changes) } else { change.replace_in(&mut changes) }
        }
        let Some(stray) = changes.iter().find(|change| change.section().is_none()) else { return Ok(changes) };
        let key = stray.key();
        let help = match stray.path.as_slice() {
            [section, _, rest @ ..] if !rest.is_empty() && (section == "tasks" || section == "models") => {
                format!("write \"{}.{}\", which applies to each one", section.trim_end_matches('s'), rest.join("."))
            }
            _ => format!("write \"task.{key}\" or \"model.{key}\""),
        };
        Err(Diagnostic::error(format!("`{key}` must start with `task.` or `model.`")).help(help).at(&stray.value.key))
    }

    fn unnest(self, changes: &mut Vec<Self>) {
        if self.value.table().is_none() {
            return self.replace_in(changes);
        }
        for (key, value) in self.value.entries() {
            Self::new([&self.path[..], &[key.to_owned()]].concat(), value.clone()).unnest(changes);
        }
    }

    fn replace_in(self, changes: &mut Vec<Self>) {
        match changes.iter_mut().find(|earlier| earlier.path == self.path) {
            Some(earlier) => *earlier = self,
            None => changes.push(self),
        }
    }

    pub fn key(&self) -> String {
        self.path.join(".")
    }

    /// What it changes every one of, if it starts with `task.` or `model.`.
    pub fn section(&self) -> Option<Section> {
        let sections = [Section::Tasks, Section::Models];
        sections.into_iter().find(|section| self.path.len() > 1 && self.path[0] == section.noun())
    }

    /// The path within one task or model, if the change concerns it.
    pub fn within(&self, section: Section, name: &str, keys: &Node) -> Option<&[String]> {
        match self.path.as_slice() {
            [first, second, rest @ ..] if first == section.key() && (second == name || keys.is_made_by(second)) => {
                Some(rest)
            }
            [first, rest @ ..] if first == section.noun() => {
                let known = schema::known_keys(keys, section.schema()).contains(&rest.first()?.as_str());
                let suits = section != Section::Tasks || TaskKeys::suits(rest, |key| keys.get(key).is_some());
                let is_meant = !self.passes_over.iter().any(|kind| keys.text_of(TAG) == Some(kind));
                (known && suits && is_meant && (rest.len() == 1 || !is_off(keys, &rest[0]))).then_some(rest)
            }
            _ => None,
        }
    }

    /// Kinds may share a key's name and not its values: `order` is a number for `joint` and a word for
    /// `ostia`. A `model.` key goes to the kinds among these `models` that its value fits best. If it
    /// fits none it goes to all, which refuse it.
    pub fn aimed_at<'a>(mut self, models: impl IntoIterator<Item = (&'a str, &'a Node)>) -> Self {
        let (Some(Section::Models), [_, key]) = (self.section(), &self.path[..]) else { return self };
        let mut fits = Vec::new();
        for kind in models.into_iter().filter_map(|(_, keys)| keys.text_of(TAG)) {
            let Some(schema) = Form::all(Section::Models.schema()).into_iter().find(|form| form.tag() == Some(kind))
            else {
                continue;
            };
            let forms = schema.0["properties"].get(key).map(Form::all).unwrap_or_default();
            let fit = forms.iter().map(|form| (form.admits(&self.value), form.has_type_of(&self.value))).max();
            fits.extend(fit.map(|fit| (kind, fit)));
        }
        let best = fits.iter().map(|&(_, fit)| fit).max();
        self.passes_over =
            fits.iter().filter(|&&(_, fit)| Some(fit) < best).map(|(kind, _)| kind.to_string()).collect();
        self
    }

    /// Refuses a `task.` or `model.` key that none of these definitions has.
    pub fn require_owner(&self, section: Section, definitions: &[(&str, &Node)]) -> Result<(), Diagnostic> {
        if definitions.iter().any(|(name, keys)| self.within(section, name, keys).is_some()) {
            return Ok(());
        }
        let mut known: Vec<_> =
            definitions.iter().flat_map(|(_, keys)| schema::known_keys(keys, section.schema())).collect();
        known.sort_unstable();
        known.dedup();
        let help = match known.contains(&self.path[1].as_str()) {
            true if definitions.iter().any(|(_, keys)| is_off(keys, &self.path[1])) => {
                format!("`{}` is false, so set the whole value instead", self.path[1])
            }
            true => "it is for tasks whose pairs come from another kind of source".to_owned(),
            false => suggest(&self.path[1], known),
        };
        let error = Diagnostic::error(format!("no {} here has the key `{}`", section.noun(), self.path[1..].join(".")));
        Err(error.help(help).at(&self.value.key))
    }

    /// Whether it changes a key of a task that the scenario lacks, as it lacks those that patterns are yet to make.
    pub fn is_of_missing_task(&self, scenario: &Node) -> bool {
        let [first, name, _, ..] = self.path.as_slice() else { return false };
        first == Section::Tasks.key() && Section::Tasks.find(scenario, name).is_err()
    }

    /// Makes the change in a whole scenario.
    pub fn apply(&self, scenario: &mut Node) -> Result<(), Diagnostic> {
        let is_of_pattern = matches!(&self.path[..], [first, name, _, ..] if first == Section::Tasks.key()
            && Section::Tasks.definitions(scenario).any(|(_, keys)| keys.is_made_by(name)));
        let Some(section) = self.section().or(is_of_pattern.then_some(Section::Tasks)) else {
            self.require_definition(scenario)?;
            return put(scenario, &self.path, &self.value);
        };
        let before = scenario.clone();
        let definitions: Vec<_> = section.definitions(&before).collect();
        self.require_owner(section, &definitions)?;
        for (name, keys) in definitions {
            if let Some(path) = self.within(section, name, keys) {
                put(scenario, &[&[section.key().to_owned(), name.to_owned()], path].concat(), &self.value)?;
            }
        }
        Ok(())
    }

    /// A mistyped name must not become a new definition. One is made whole, or from its `kind` on.
    fn require_definition(&self, scenario: &Node) -> Result<(), Diagnostic> {
        let [first, name, key, ..] = self.path.as_slice() else { return Ok(()) };
        let Some(section) = Section::ALL.into_iter().find(|section| section.key() == first) else { return Ok(()) };
        match section.find(scenario, name) {
            Err(fault) if key != "kind" => Err(Diagnostic::from(fault).at(&self.value.key)),
            _ => Ok(()),
        }
    }
}

/// As in `test = false`: it has no keys to change.
fn is_off(keys: &Node, key: &str) -> bool {
    keys.get(key).and_then(Node::scalar).is_some_and(|value| value == false)
}

/// The steps of a dotted key. A step that holds a dot is written in quotes, as in TOML.
fn steps(key: &str, origin: &Origin) -> Result<Vec<String>, Diagnostic> {
    let steps: Vec<String> = match toml_edit::Key::parse(key) {
        Ok(steps) => steps.iter().map(|step| step.get().to_owned()).collect(),
        Err(_) => key.split('.').map(|step| step.trim().to_owned()).collect(),
    };
    if steps.len() > MAX_KEY_STEPS || steps.iter().any(String::is_empty) {
        let help = "write names joined by dots, such as `task.train.size`";
        return Err(Diagnostic::error(format!("`{key}` is not a key")).help(help).at(origin));
    }
    Ok(steps)
}

/// Puts a value at a path, making the tables on the way. In an array, a step that is no number
/// goes into every item.
pub fn put(node: &mut Node, path: &[String], value: &Node) -> Result<(), Diagnostic> {
    let Some((step, rest)) = path.split_first() else {
        *node = Node { applied: true, instance: node.instance.take(), ..value.clone() };
        return Ok(());
    };
    // `tokens = "chars"` is short for a table, of which one key may be changed.
    if let Some(both) = node.get(step).filter(|it| step == "tokens" && !rest.is_empty() && it.text().is_some()).cloned()
    {
        put(node, &path[..1], &Node::empty_table(&both.key))?;
        ["source", "target"].into_iter().try_for_each(|side| put(node, &[step.clone(), side.to_owned()], &both))?;
    }
    let error = match (&mut node.content, step.parse::<usize>()) {
        (Content::Table(table), _) => {
            let inner = Arc::make_mut(table).entry(step.clone()).or_insert_with(|| Node::empty_table(&value.key));
            return put(inner, rest, value);
        }
        (Content::Array(items), Ok(index)) if index < items.len() => {
            return put(&mut Arc::make_mut(items)[index], rest, value);
        }
        (Content::Array(items), Ok(index)) => Diagnostic::error(format!("this list has no item {index}"))
            .help(format!("it has {}, numbered from 0", crate::text::counted(items.len(), "item"))),
        (Content::Array(items), Err(_)) if !items.is_empty() => {
            return Arc::make_mut(items).iter_mut().try_for_each(|item| put(item, path, value));
        }
        _ => Diagnostic::error(format!("`{step}` cannot be set inside a value that is no table"))
            .help("set the whole value instead"),
    };
    Err(error.at(&value.key))
}
