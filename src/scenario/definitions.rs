//! From the keys of automata, grammars, tasks and models to the things themselves.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use super::advice::Subject;
use super::document::Document;
use super::form::Form;
use super::naming::{Spellings, canonical};
use super::plan::EarlierRecipes;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Source, diagnostic, pattern, schema, source};
use crate::eval::Seen;
use crate::fault::{Fault, suggest};
use crate::fst::{Automaton, AutomatonKeys};
use crate::input::Files;
use crate::learn::{self, Categories, Keys, Kind, LearnerVersion, Recipe, RunFacts, Search};
use crate::task::{Context, Grammar, GrammarKeys, Task};

/// A checked model.
#[derive(Clone)]
pub struct Model {
    pub kind: &'static Kind,
    pub recipe: Arc<dyn Recipe>,
    /// The values of its search keys, unless they are the defaults that `recipe` has.
    pub search: Option<Search>,
    /// To be put round the recipe, once that has its attachment.
    pub categories: Option<Categories>,
    /// With those of its preset.
    pub keys: Node,
    /// Those that a built-in preset gave it.
    pub built_in_keys: Vec<String>,
    pub has_task_defaults: bool,
    pub seen_by_prior: Option<Arc<Seen>>,
}

impl Model {
    /// With the defaults that its kind has on this task. Inside categories it meets other pairs, which those do not suit.
    pub fn on(&self, task: &Task) -> Result<Self, Fault> {
        let mut keys = (self.kind.defaults_for)(&task.size());
        if keys.is_empty() || self.categories.is_some() {
            return Ok(self.clone());
        }
        keys.extend(own_keys(&self.keys));
        Ok(Self { recipe: self.kind.read(keys)?.0, has_task_defaults: true, ..self.clone() })
    }

    /// The recipe as it is run.
    pub fn within_categories(&self) -> Arc<dyn Recipe> {
        self.categories.as_ref().map_or(self.recipe.clone(), |categories| categories.around(self.recipe.clone()))
    }

    /// All that its results depend on, as text.
    pub fn identity(&self) -> String {
        format!("{} {} {:?}", self.kind.name, canonical(self.within_categories().settings()), self.search)
    }

    pub fn spellings(&self, versions: Vec<LearnerVersion>) -> Spellings {
        Spellings::new(self.kind.name, versions, self.search)
    }

    /// As [`Run::earlier_recipes`](super::Run::earlier_recipes).
    pub fn earlier_recipes(&self, versions: &[LearnerVersion]) -> Result<EarlierRecipes, Fault> {
        let recipe = |version: &LearnerVersion| {
            let keys = self.recipe.settings().into_iter().chain(version.own_defaults.clone()).collect();
            Ok((version.number, Self { recipe: self.kind.read(keys)?.0, ..self.clone() }.within_categories()))
        };
        versions.iter().filter(|version| !version.own_defaults.is_empty()).map(recipe).collect()
    }

    /// The versions of its learner that may have trained it on this task, today's first.
    pub fn versions(&self, task: &Task) -> Vec<LearnerVersion> {
        let is_given = |key: &str| self.keys.get(key).is_some();
        let run = RunFacts {
            settings: self.within_categories().settings(),
            built_in_keys: self.built_in_keys.clone(),
            has_task_defaults: self.has_task_defaults,
            may_repeat_inputs: task.may_repeat_inputs(),
            may_repeat_pairs: task.may_repeat_pairs(),
        };
        learn::versions(self.kind.name, run, &is_given)
    }

    /// Warns of each key, of those that the user gave, that has no effect.
    pub fn idle_keys(&self, given: &Node) -> Vec<Diagnostic> {
        let settings = self.recipe.settings();
        let own = own_keys(&self.keys);
        let changes_nothing = |keys: Keys| self.kind.read(keys).is_ok_and(|(other, _)| other.settings() == settings);
        let is_idle = |key: &str| {
            let mut other = own.clone();
            match (&own[key], settings.get(key)) {
                _ if self.kind.search_keys.contains(&key) => return false,
                // A switch that is off may be left out of the settings. It has an effect if turning it on would.
                (Value::Bool(false), None) => other[key] = true.into(),
                (_, None) => return true,
                (given, Some(used)) if given.as_f64() == used.as_f64() => return false,
                // The other keys may have overruled it.
                (_, Some(_)) => drop(other.shift_remove(key)),
            }
            changes_nothing(other)
        };
        let form = Form::all(Section::Models.schema()).into_iter().find(|form| form.tag() == Some(self.kind.name));
        let mut warnings = Vec::new();
        for (key, value) in given.entries().filter(|(key, _)| own.contains_key(*key)) {
            if is_idle(key) {
                let schema = form.map_or(&Value::Null, |form| &form.0["properties"][key]);
                let predicate = "has no effect, given this model's other keys";
                warnings.push(Subject::Key(key).error(value, predicate, schema).into_warning());
            }
        }
        warnings
    }
}

/// A scenario's automata and grammars, checked, and the means to check its tasks and models.
pub struct Definitions<'a> {
    scenario: &'a Node,
    pub files: &'a mut Files,
    automata: HashMap<&'a str, Arc<Automaton>>,
    grammars: HashMap<&'a str, Arc<Grammar>>,
    presets: HashMap<(&'static str, PathBuf), Node>,
}

impl<'a> Definitions<'a> {
    /// Checks every automaton and grammar, used or not.
    pub fn new(scenario: &'a Node, files: &'a mut Files) -> Result<Self, Diagnostics> {
        let automata = diagnostic::all(
            Section::Automata
                .definitions(scenario)
                .map(|(name, keys)| automaton(keys, files).map(|a| (name, a.into()))),
        );
        let grammars = diagnostic::all(
            Section::Grammars.definitions(scenario).map(|(name, keys)| grammar(keys).map(|g| (name, g.into()))),
        );
        let names = Section::Tasks.definitions(scenario).flat_map(|(_, task)| {
            [Section::Automata, Section::Grammars].map(|section| referred(scenario, task, section))
        });
        let ((automata, grammars), _) = diagnostic::both(diagnostic::both(automata, grammars), diagnostic::all(names))?;
        let automata = automata.into_iter().collect();
        let grammars = grammars.into_iter().collect();
        Ok(Self { scenario, files, automata, grammars, presets: HashMap::new() })
    }

    pub fn automaton(&self, name: &str) -> Result<&Automaton, Fault> {
        Section::Automata.find(self.scenario, name)?;
        Ok(&self.automata[name])
    }

    /// Reads the files of a task whose keys have passed the schema.
    pub fn task(&mut self, keys: &Node) -> Result<Arc<Task>, Diagnostics> {
        let keys = &pattern::filled(keys);
        let context = Context {
            folder: &|path| keys.deepest(path).folder(),
            automaton: referred(self.scenario, keys, Section::Automata)?.map(|name| self.automata[name].clone()),
            grammar: referred(self.scenario, keys, Section::Grammars)?.map(|name| self.grammars[name].clone()),
            files: self.files,
        };
        Ok(Arc::new(Task::new(&keys.read()?, context).map_err(|fault| keys.blame(fault))?))
    }

    /// Resolves a model whose own keys have passed the schema.
    pub fn model(&mut self, keys: &Node) -> Result<Model, Diagnostics> {
        let kind = keys.text_of("kind").and_then(learn::kind).ok_or_else(|| keys.error("this model has no kind"))?;
        let mut keys = keys.clone();
        let mut built_in_keys = Vec::new();
        if let Some(name) = keys.get("preset") {
            let preset = self.preset(kind, name)?;
            if !name.text().is_some_and(names_a_file) {
                let unset = preset.entries().filter(|(key, _)| keys.get(key).is_none());
                built_in_keys.extend(unset.map(|(key, _)| key.to_owned()));
            }
            keys.fill_from(&preset);
            schema::check(&keys, Section::Models.schema())?;
        }
        let (recipe, search) = kind.read(own_keys(&keys)).map_err(|fault| keys.blame(fault))?;
        let categories = keys.get("categories").map(|key| self.categories(key)).transpose()?.flatten();
        if categories.is_some() && recipe.makes_up_pairs() {
            // A string of labels stands for many inputs, of which any may be a test input.
            let fault = Fault::new("no pairs can be made up inside `categories`").help("remove one of the two keys");
            return Err(keys.blame(fault.under("hallucinate")).into());
        }
        Ok(Model {
            kind,
            recipe,
            search,
            categories,
            keys,
            built_in_keys,
            has_task_defaults: false,
            seen_by_prior: None,
        })
    }

    fn categories(&mut self, key: &Node) -> Result<Option<Categories>, Diagnostic> {
        match key.text().unwrap_or_default() {
            "none" => Ok(None),
            "auto" => Ok(Some(Categories::AUTO)),
            path => {
                let help = r#"it is "auto", "none", or a path relative to the file that names it"#;
                let file = self.files.read(&key.folder().join(path)).map_err(|fault| key.blame(fault.help(help)))?;
                Categories::read(&file).map(Some).map_err(|fault| key.blame(fault))
            }
        }
    }

    fn preset(&mut self, kind: &'static Kind, name: &Node) -> Result<Node, Diagnostic> {
        let text = name.text().unwrap_or_default();
        let identity = (kind.name, name.folder().join(text));
        if let Some(preset) = self.presets.get(&identity) {
            return Ok(preset.clone());
        }
        let document = match source::presets(kind.name).find(|(known, _)| *known == text) {
            Some((_, keys)) => {
                Document::new(None, format!("{}/{text} (built in)", kind.name), name.folder(), keys.to_owned())
            }
            None if names_a_file(text) => {
                Document::read(&Source::File(identity.1.clone()), self.files).map_err(|fault| name.blame(fault))?
            }
            None => return Err(name.blame(unknown_preset(kind, text))),
        };
        let preset = Node::parse(&document)?;
        if let Some(inner) = preset.get("preset") {
            return Err(inner.error("a preset cannot start from another preset").help("copy that one's keys here"));
        }
        if let Some(other) = preset.get("kind").filter(|other| other.text() != Some(kind.name)) {
            let error = name.error(format!("this preset is not for a model of the kind `{}`", kind.name));
            return Err(error.also(&other.origin, "it is for this kind"));
        }
        self.presets.insert(identity, preset.clone());
        Ok(preset)
    }
}

/// The keys of a model that its kind reads.
fn own_keys(keys: &Node) -> Keys {
    let own = keys.entries().filter(|(key, _)| !matches!(*key, "kind" | "preset" | "categories"));
    own.map(|(key, value)| (key.to_owned(), value.json())).collect()
}

fn automaton(keys: &Node, files: &mut Files) -> Result<Automaton, Diagnostic> {
    let folder = keys.deepest(&["file"]).folder();
    keys.read::<AutomatonKeys>()?.check(folder, files).map_err(|fault| keys.blame(fault))
}

fn grammar(keys: &Node) -> Result<Grammar, Diagnostic> {
    keys.read::<GrammarKeys>()?.check().map_err(|fault| keys.blame(fault))
}

/// The name of the automaton or grammar that a task refers to, once it is known to be defined.
fn referred<'a>(scenario: &'a Node, task: &'a Node, section: Section) -> Result<Option<&'a str>, Diagnostic> {
    task.get(section.noun()).map(|name| Ok(section.named(scenario, name)?.0)).transpose()
}

/// Whether the value of `preset` is a path. No built-in preset's name holds a dot or a slash.
pub fn names_a_file(preset: &str) -> bool {
    preset.contains(['.', '/'])
}

fn unknown_preset(kind: &Kind, name: &str) -> Fault {
    let known: Vec<&str> = source::presets(kind.name).map(|(known, _)| known).collect();
    let own = format!("for a file of your own, give its path, such as \"{name}.toml\"");
    let help = if known.is_empty() { own } else { format!("{} ({own})", suggest(name, known)) };
    Fault::new(format!("the kind `{}` has no preset `{name}`", kind.name)).help(help)
}
