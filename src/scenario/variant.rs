//! The lab's edit to a scenario: a run again, with one value changed.
//!
//! A model's key makes a copy of the model, which joins the original wherever that is used. Where an
//! experiment would override the key, and for every other key, the run gets an experiment of its own.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::addition::Additions;
use super::change::{self, Change};
use super::definitions::names_a_file;
use super::document::Document;
use super::plan::value_label;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Plan, Request, Run, Shelf, Source, planner, schema};
use crate::fault::Fault;
use crate::input::{File, Files};
use crate::text::counted;

/// A scenario's text with a variant in it, known to load and to have new runs.
#[derive(Debug)]
pub struct Variant {
    text: String,
    /// What it adds: "the model net-hidden-80".
    pub summary: String,
}

impl Variant {
    /// `key` and `value` are written as for `--set`. The key is the model's or the task's, with or without
    /// `model.` or `task.`; one of the task's `automaton.` or `grammar.`; or `seeds`.
    pub fn draft(plan: &Plan, run: &Run, key: &str, value: &str, shelf: &dyn Shelf) -> Result<Self, Diagnostics> {
        let document = &plan.scenario.origin.document;
        let before = match &plan.request.source {
            Source::File(path) => unchanged_text(path, document)?,
            Source::BuiltIn(_) => document.text.clone(),
        };
        let mut additions = Additions::to(&before, document)?;
        let mut change = Change::typed("new variant", "", &format!("{key}={value}"), &document.folder)?;
        let mut copy = None;
        let experiment = match owner(plan, run, &mut change)? {
            None => Some(experiment(plan, run, None, Some(&change.value))?),
            Some(Section::Models) if !is_overridden(plan, run, &change)? => {
                let name = define_copy(plan, Section::Models, &run.model_name, &change, &mut additions)?;
                additions.name_beside(&run.model_name, &name);
                copy = Some(name);
                None
            }
            Some(section @ (Section::Models | Section::Tasks)) => {
                let key = format!("{}.{}", section.noun(), change.key());
                Some(experiment(plan, run, Some((key, change.value.json())), None)?)
            }
            Some(section) => {
                let none = || Fault::new(format!("the task `{}` has no {}", run.task_name, section.noun()));
                let original = run.task.record()["keys"][section.noun()].as_str().ok_or_else(none)?.to_owned();
                let name = define_copy(plan, section, &original, &change, &mut additions)?;
                Some(experiment(plan, run, Some((format!("task.{}", section.noun()), json!(name))), None)?)
            }
        };
        experiment.iter().try_for_each(|keys| additions.experiment(keys))?;
        let text = additions.finish();
        let runs = new_runs(plan, &text, run, shelf)?;
        let summary = copy.map_or(counted(runs, "run"), |name| format!("the model {name}"));
        Ok(Self { text, summary })
    }

    /// The file is left alone if it has changed since the plan was read.
    pub fn write(&self, plan: &Plan) -> Result<(), Fault> {
        let Source::File(path) = &plan.request.source else {
            return Err(Fault::new("a built-in scenario cannot be changed").help("save it as your own file first"));
        };
        unchanged_text(path, &plan.scenario.origin.document)?;
        crate::whole::write(path, &self.text)
            .map_err(|error| Fault::new(format!("cannot write `{}`: {error}", path.display())))
    }
}

/// What the key belongs to, with none for the experiment's `seeds`. The change loses any prefix that says so.
fn owner(plan: &Plan, run: &Run, change: &mut Change) -> Result<Option<Section>, Fault> {
    let first = change.path[0].clone();
    if let Some(section) = Section::ALL.into_iter().find(|section| change.path.len() > 1 && first == section.noun()) {
        change.path.remove(0);
        return Ok(Some(section));
    }
    let has_key = |section: Section, name| {
        section.find(&plan.scenario, name).map(|keys| schema::known_keys(keys, section.schema()).contains(&&*first))
    };
    let is_the_tasks = !has_key(Section::Models, &run.model_name)? && has_key(Section::Tasks, &run.task_name)?;
    Ok((change.key() != "seeds").then_some(if is_the_tasks { Section::Tasks } else { Section::Models }))
}

/// Whether an experiment that runs the model gives the key a value of its own.
fn is_overridden(plan: &Plan, run: &Run, change: &Change) -> Result<bool, Diagnostic> {
    for experiment in plan.scenario.items_of("experiments") {
        let names = experiment.items_of("models");
        if names.is_empty() || names.iter().any(|name| name.text() == Some(&run.model_name)) {
            let changes = [Change::entries(experiment.get("set"))?, Change::entries(experiment.get("vary"))?].concat();
            if changes.iter().any(|it| it.section() == Some(Section::Models) && it.path[1] == change.path[0]) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// The run's experiment, narrowed to its task, model and varied values, with one more of those or other seeds.
fn experiment(
    plan: &Plan,
    run: &Run,
    varied: Option<(String, Value)>,
    seeds: Option<&Node>,
) -> Result<Value, Diagnostic> {
    let original = &plan.scenario.items_of("experiments")[run.experiment];
    let mut values = run.varied.clone();
    values.extend(varied);
    let mut set = Map::new();
    for change in Change::entries(original.get("set"))? {
        let change = change.aimed_at(Section::Models.definitions(&plan.scenario));
        for (section, name) in [(Section::Tasks, &run.task_name), (Section::Models, &run.model_name)] {
            let applies = change.within(section, name, section.find(&plan.scenario, name)?).is_some();
            if applies && !values.contains_key(&change.key()) {
                set.insert(change.key(), change.value.json());
            }
        }
    }
    let vary: Map<_, _> = values.into_iter().map(|(key, value)| (key, json!([value]))).collect();

    let mut keys = json!({ "tasks": [run.task_name], "models": [run.model_name] });
    if let Some(seeds) = seeds.or(original.get("seeds")) {
        keys["seeds"] = seeds.json();
    }
    for (name, table) in [("set", set), ("vary", vary)].into_iter().filter(|(_, table)| !table.is_empty()) {
        keys[name] = table.into();
    }
    Ok(keys)
}

/// Gives the copy's name.
fn define_copy(
    plan: &Plan,
    section: Section,
    original: &str,
    change: &Change,
    additions: &mut Additions<'_>,
) -> Result<String, Diagnostics> {
    let name = fresh_name(&plan.scenario, section, original, change);
    additions.define(section, &name, &changed_keys(plan, section, original, change)?)?;
    Ok(name)
}

/// The file byte for byte, provided that it still says what `document` does.
fn unchanged_text(path: &Path, document: &Document) -> Result<String, Fault> {
    let file = File::read(path)?;
    let name = path.display();
    if file.text(encoding_rs::UTF_8)? != document.text {
        return Err(Fault::new(format!("`{name}` has changed since it was read")).help("try again once it has loaded"));
    }
    String::from_utf8(file.bytes).map_err(|_| Fault::new(format!("`{name}` is not UTF-8")).help("save it as UTF-8"))
}

/// Such as `elman-hidden-80`.
fn fresh_name(scenario: &Node, section: Section, original: &str, change: &Change) -> String {
    let label = format!("{} {}", change.key(), value_label(&change.value.json()));
    let words = label.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    let stem = [original].into_iter().chain(words).collect::<Vec<_>>().join("-");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| section.find(scenario, name).is_err()).unwrap_or(stem)
}

/// A definition's keys after the change, with its paths as the scenario's own file must spell them.
fn changed_keys(plan: &Plan, section: Section, name: &str, change: &Change) -> Result<Value, Diagnostics> {
    // What `--set` does to every model it will do to the copy too, and need not be written down.
    let set = plan.request.set.iter().filter(|argument| !argument.starts_with("model.")).cloned().collect();
    let request = Request { set, ..plan.request.clone() };
    let (scenario, _) = request.assemble(plan.scenario.origin.document.clone(), &mut Files::default())?;
    let mut keys = section.find(&scenario, name)?.clone();
    change::put(&mut keys, &change.path, &change.value)?;
    let respelled = |key: &str, value: &Node| match value.text() {
        Some(text)
            if key == "file"
                || (key == "categories" && !["auto", "none"].contains(&text))
                || (key == "preset" && names_a_file(text)) =>
        {
            let path = value.folder().join(text);
            path.strip_prefix(scenario.folder()).unwrap_or(&path).to_string_lossy().into()
        }
        _ => value.json(),
    };
    Ok(keys.entries().map(|(key, value)| (key, respelled(key, value))).collect())
}

/// How many runs the text adds. It is refused if it does not load, or would only repeat `original`.
fn new_runs(plan: &Plan, text: &str, original: &Run, shelf: &dyn Shelf) -> Result<usize, Diagnostics> {
    let mut request = plan.request.clone();
    if !request.only.is_empty() {
        request.only.push(format!("{}/{}*", original.task_name, original.model_name));
    }
    let read = &plan.scenario.origin.document;
    let load = |text: &str| {
        let files = &mut Files::default();
        let label = format!("{} (as it would be)", read.label);
        let (scenario, given) =
            request.assemble(Document::new(None, label, &read.folder, text.replace('\r', "")), files)?;
        planner::plan(&request, &[], scenario, &given, files, shelf).map(|plan| plan.runs)
    };
    let before = if request.only.is_empty() { plan.runs.clone() } else { load(&read.text)? };
    let known: HashSet<_> = before.iter().map(|run| &run.id).collect();
    let mut added = load(text)?;
    added.retain(|run| !known.contains(&run.id));
    // What only the search and the scoring depend on is no part of a name.
    let scoring = |run: &Run| (run.search, run.task.ignored().map(ToString::to_string));
    if added.is_empty() || added.iter().any(|run| run.name == original.name && scoring(run) == scoring(original)) {
        let help = "the key has that value already or has no effect, or `--set` overrides it";
        return Err(Fault::new(format!("this variant would add nothing to `{}`", original.group())).help(help).into());
    }
    Ok(added.len())
}
