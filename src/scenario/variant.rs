//! The lab's edit to a scenario: a run again, with some values changed.
//!
//! A model's keys make copies of the model, which join the original wherever that is used. Where an
//! experiment would override one of the keys, and for every other key, the run gets an experiment of its own.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::addition::Additions;
use super::change::{self, Change};
use super::definitions::names_a_file;
use super::document::Document;
use super::plan::value_label;
use super::section::Section;
use super::tree::Node;
use super::wish::{self, Wish};
use super::{Diagnostic, Diagnostics, Plan, Request, Run, Shelf, Source, planner};
use crate::fault::Fault;
use crate::input::{File, Files};
use crate::text::counted;

/// A scenario's text with a variant in it, known to load and to have new runs.
#[derive(Debug)]
pub struct Variant {
    text: String,
    /// What it adds: "the model net-hidden-80".
    pub summary: String,
    /// For each combination of its values, the id of the new run that is nearest to the original.
    pub nearest: Vec<String>,
}

impl Variant {
    /// `line` is as in `hidden=[8,16] rate=0.01`: see [`wish::parse`].
    pub fn draft(plan: &Plan, run: &Run, line: &str, shelf: &dyn Shelf) -> Result<Self, Diagnostics> {
        Self::draft_without(plan, run, &wish::parse(plan, run, line)?, &[], shelf)
    }

    /// The copies that have the `needless` names are left out.
    fn draft_without(
        plan: &Plan,
        run: &Run,
        wishes: &[Wish],
        needless: &[String],
        shelf: &dyn Shelf,
    ) -> Result<Self, Diagnostics> {
        let document = &plan.scenario.origin.document;
        let before = match &plan.request.source {
            Source::File(path) => unchanged_text(path, document)?,
            Source::BuiltIn(_) => document.text.clone(),
        };
        let mut additions = Additions::to(&before, document)?;
        let mut needs_experiment = false;
        for wish in wishes {
            needs_experiment |= wish.owner != Some(Section::Models) || is_overridden(plan, run, &wish.values[0])?;
        }
        wishes.iter().try_for_each(|wish| refuse_if_set(plan, run, wish, needs_experiment))?;
        let mut copies = Vec::new();
        if needs_experiment {
            let keys = experiment(plan, run, wishes, &mut additions)?;
            additions.experiment(&keys)?;
        } else {
            copies = define_copies(plan, Section::Models, &run.model_name, wishes, needless, &mut additions)?;
            copies.iter().for_each(|name| additions.name_beside(&run.model_name, name));
        }
        let text = additions.finish();
        let added = new_runs(plan, &text, run, shelf)?;
        let nearest = nearest(run, &added, needs_experiment);
        // What only the search and the scoring depend on is no part of a name.
        let scoring = |run: &Run| (run.search, run.task.ignored().map(ToString::to_string));
        let (same, new): (Vec<_>, Vec<_>) =
            nearest.into_iter().partition(|it| it.name == run.name && scoring(it) == scoring(run));
        if new.is_empty() {
            let help = "those runs are there already, or the key has no effect";
            return Err(Fault::new(format!("this variant would add nothing to `{}`", run.group())).help(help).into());
        }
        if !copies.is_empty() && !same.is_empty() && needless.is_empty() {
            let needless: Vec<_> = same.iter().map(|run| run.model_name.clone()).collect();
            return Self::draft_without(plan, run, wishes, &needless, shelf);
        }
        let summary = match &copies[..] {
            [] => counted(added.len(), "run"),
            [name] => format!("the model {name}"),
            _ => counted(copies.len(), "model"),
        };
        Ok(Self { text, summary, nearest: new.into_iter().chain(same).map(|run| run.id.clone()).collect() })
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

/// `--set` wins over the file, so the variant's runs would not have the value that was asked for. What it says of
/// one model by name does not reach a copy.
fn refuse_if_set(plan: &Plan, run: &Run, wish: &Wish, keeps_name: bool) -> Result<(), Diagnostics> {
    let Some(section @ (Section::Models | Section::Tasks)) = wish.owner else { return Ok(()) };
    let name = wish::origin_of(run, section)?;
    let keys = section.find(&plan.scenario, &name)?;
    for argument in &plan.request.set {
        let given = Change::parse(argument, plan.scenario.folder())?;
        if (keeps_name || given.section().is_some()) && given.within(section, &name, keys) == Some(&wish.values[0].path)
        {
            let fault = Fault::new(format!("`--set {argument}` overrides `{}`", wish.values[0].key()));
            return Err(fault.help("open the lab without it").into());
        }
    }
    Ok(())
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

/// The run's experiment, narrowed to its task, model and varied values, with the wishes in it. Any automaton or
/// grammar that they change is copied.
fn experiment(plan: &Plan, run: &Run, wishes: &[Wish], additions: &mut Additions<'_>) -> Result<Value, Diagnostics> {
    let original = &plan.scenario.items_of("experiments")[run.experiment];
    let mut vary: Map<_, _> = run.varied.iter().map(|(key, value)| (key.clone(), json!([value]))).collect();
    let mut seeds = original.get("seeds");
    for wish in wishes {
        match wish.owner {
            None => seeds = Some(&wish.values[0].value),
            Some(section @ (Section::Models | Section::Tasks)) => {
                let values = wish.values.iter().map(|change| change.value.json()).collect();
                vary.insert(format!("{}.{}", section.noun(), wish.values[0].key()), values);
            }
            Some(_) => {}
        }
    }
    for section in [Section::Automata, Section::Grammars] {
        if wishes.iter().any(|wish| wish.owner == Some(section)) {
            let names = define_copies(plan, section, &wish::origin_of(run, section)?, wishes, &[], additions)?;
            vary.insert(format!("task.{}", section.noun()), json!(names));
        }
    }
    let mut set = Map::new();
    for change in Change::entries(original.get("set"))? {
        let change = change.aimed_at(Section::Models.definitions(&plan.scenario));
        for (section, name) in [(Section::Tasks, &run.task_name), (Section::Models, &run.model_name)] {
            let applies = change.within(section, name, section.find(&plan.scenario, name)?).is_some();
            if applies && !vary.contains_key(&change.key()) {
                set.insert(change.key(), change.value.json());
            }
        }
    }

    let mut keys = json!({ "tasks": [run.task_name], "models": [run.model_name] });
    if let Some(seeds) = seeds {
        keys["seeds"] = seeds.json();
    }
    for (name, table) in [("set", set), ("vary", vary)].into_iter().filter(|(_, table)| !table.is_empty()) {
        keys[name] = table.into();
    }
    Ok(keys)
}

/// One for each combination of the values that are wished for in this section. Gives their names.
fn define_copies(
    plan: &Plan,
    section: Section,
    original: &str,
    wishes: &[Wish],
    needless: &[String],
    additions: &mut Additions<'_>,
) -> Result<Vec<String>, Diagnostics> {
    let mut combinations = vec![Vec::new()];
    for wish in wishes.iter().filter(|wish| wish.owner == Some(section)) {
        let longer = |start: Vec<_>| wish.values.iter().map(move |change| [&start[..], &[change]].concat());
        combinations = combinations.into_iter().flat_map(longer).collect();
    }
    let mut names = Vec::new();
    for changes in combinations {
        let is_free = |name: &String| section.find(&plan.scenario, name).is_err() && !names.contains(name);
        let name = fresh_name(original, &changes, is_free);
        if !needless.contains(&name) {
            additions.define(section, &name, &changed_keys(plan, section, original, &changes)?)?;
            names.push(name);
        }
    }
    Ok(names)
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
fn fresh_name(original: &str, changes: &[&Change], is_free: impl Fn(&String) -> bool) -> String {
    let label: String = changes.iter().map(|it| format!("{} {} ", it.key(), value_label(&it.value.json()))).collect();
    let words = label.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    let stem = [original].into_iter().chain(words).collect::<Vec<_>>().join("-");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(is_free).unwrap_or(stem)
}

/// A definition's keys after the changes, with its paths as the scenario's own file must spell them.
fn changed_keys(plan: &Plan, section: Section, name: &str, changes: &[&Change]) -> Result<Value, Diagnostics> {
    // What `--set` does to every model it will do to the copy too, and need not be written down.
    let set = plan.request.set.iter().filter(|argument| !argument.starts_with("model.")).cloned().collect();
    let request = Request { set, ..plan.request.clone() };
    let (scenario, _) = request.assemble(plan.scenario.origin.document.clone(), &mut Files::default())?;
    let mut keys = section.find(&scenario, name)?.clone();
    changes.iter().try_for_each(|change| change::put(&mut keys, &change.path, &change.value))?;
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

/// The runs that the text adds, if it loads. `--only` is widened to the original's task and its model's variants.
fn new_runs(plan: &Plan, text: &str, original: &Run, shelf: &dyn Shelf) -> Result<Vec<Arc<Run>>, Diagnostics> {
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
    Ok(added)
}

/// Of each new group that stands beside the original, the run with its seed, or else the first. A copy of a model
/// also joins the original on other tasks and with other varied values.
fn nearest<'a>(original: &Run, added: &'a [Arc<Run>], has_own_experiment: bool) -> Vec<&'a Run> {
    let is_beside = |run: &Run| run.task_name == original.task_name && run.varied == original.varied;
    let groups = added.chunk_by(|a, b| a.group() == b.group());
    let groups = groups.filter(|runs| has_own_experiment || is_beside(&runs[0]));
    groups.map(|runs| &**runs.iter().find(|run| run.draw == original.draw).unwrap_or(&runs[0])).collect()
}
