//! The lab's edit to a scenario: a copy of a model with one value changed.
//!
//! It only inserts text, so comments, layout and line ends stay as the user had them.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use toml_edit::Key;

use super::change::{self, Change};
use super::definitions::names_a_file;
use super::document::Document;
use super::plan::value_label;
use super::section::Section;
use super::tree::Node;
use super::{Diagnostic, Diagnostics, Plan, Request, Shelf, Source, planner};
use crate::fault::Fault;
use crate::input::{File, Files};

/// Adds to the plan's file a copy of `model` in which `key` has `value`, both written as for `--set`,
/// and names it in the experiments that name the original. Returns the copy's name.
///
/// The file is left alone if the result would not load, or if it has changed since the plan was read.
pub fn add_variant(plan: &Plan, model: &str, key: &str, value: &str, shelf: &dyn Shelf) -> Result<String, Diagnostics> {
    let Source::File(path) = &plan.request.source else {
        return Err(Fault::new("a built-in scenario cannot be changed").help("save it as your own file first").into());
    };
    let document = &plan.scenario.origin.document;
    let before = unchanged_text(path, document)?;
    let change = Change::typed("new variant", "", &format!("{key}={value}"), &document.folder)?;
    let name = fresh_name(&plan.scenario, model, &change);
    let keys = changed_keys(plan, model, &change)?;
    let after = with_model(&before, document, model, &name, &keys)?;
    try_out(plan, &after, model, &name, shelf)?;
    // Trying it out reads the data, which leaves time for a save from an editor.
    unchanged_text(path, document)?;
    crate::whole::write(path, &after)
        .map_err(|error| Fault::new(format!("cannot write `{}`: {error}", path.display())))?;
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
fn fresh_name(scenario: &Node, model: &str, change: &Change) -> String {
    let label = format!("{} {}", change.key(), value_label(&change.value.json()));
    let words = label.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).filter(|word| !word.is_empty());
    let stem = [model].into_iter().chain(words).collect::<Vec<_>>().join("-");
    let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| scenario.get(Section::Models.key()).and_then(|models| models.get(name)).is_none()).unwrap_or(stem)
}

/// The model's keys after the change, with its paths as the scenario's own file must spell them.
fn changed_keys(plan: &Plan, model: &str, change: &Change) -> Result<Value, Diagnostics> {
    // What `--set` does to every model it will do to the copy too, and need not be written down.
    let set = plan.request.set.iter().filter(|argument| !argument.starts_with("model.")).cloned().collect();
    let request = Request { set, ..plan.request.clone() };
    let (scenario, _) = request.assemble(plan.scenario.origin.document.clone(), &mut Files::default())?;
    let mut keys = Section::Models.find(&scenario, model)?.clone();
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

fn with_model(text: &str, read: &Document, original: &str, name: &str, keys: &Value) -> Result<String, Diagnostic> {
    // Parsed again, since spans in the plan do not count a byte-order mark or carriage returns.
    let scenario = Node::parse(&Document::new(None, read.label.clone(), &read.folder, text.to_owned()))?;
    let named = scenario.items_of("experiments").iter().flat_map(|experiment| experiment.items_of("models"));
    let addition = format!(", {}", toml_edit::Value::from(name));
    let mut insertions: Vec<(usize, String)> = named
        .filter(|item| item.text() == Some(original))
        .map(|item| (item.origin.span.end, addition.clone()))
        .collect();

    let section = Section::Models.key();
    let key = Key::new(name);
    let inline = toml::Value::try_from(keys).map_err(Diagnostic::error)?;
    match scenario.get(section).filter(|models| text[models.origin.span.clone()].starts_with('{')) {
        // A header cannot add to a table that is written in braces.
        Some(models) => {
            let comma = if models.entries().next().is_some() { "," } else { "" };
            insertions.push((models.origin.span.start + 1, format!(" {key} = {inline}{comma}")));
        }
        None => {
            let pairs = inline.as_table().into_iter().flatten();
            let lines: String = pairs.map(|(key, value)| format!("{} = {value}\n", Key::new(key))).collect();
            let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
            let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
            insertions.push((text.len(), format!("{gap}[{section}.{key}]\n{lines}").replace('\n', line_end)));
        }
    }

    insertions.sort_by_key(|(place, _)| *place);
    let mut text = text.to_owned();
    for (place, insertion) in insertions.iter().rev() {
        text.insert_str(*place, insertion);
    }
    Ok(text)
}

/// Refuses a text that does not load, or whose new model would only repeat the original's runs.
fn try_out(plan: &Plan, text: &str, original: &str, name: &str, shelf: &dyn Shelf) -> Result<(), Diagnostics> {
    let originals = || plan.runs.iter().filter(|run| run.model_name == original);
    let mut request = plan.request.clone();
    if !request.only.is_empty() {
        request.only.extend(originals().next().map(|run| format!("{}/{name}/*", run.task_name)));
    }
    let read = &plan.scenario.origin.document;
    let files = &mut Files::default();
    let label = format!("{} (as it would be)", read.label);
    let (scenario, given) =
        request.assemble(Document::new(None, label, &read.folder, text.replace('\r', "")), files)?;
    let runs = planner::plan(&request, &[], scenario, &given, files, shelf)?.runs;
    let names: HashSet<_> = runs.iter().filter(|run| run.model_name == name).map(|run| &run.name).collect();
    if originals().next().is_some_and(|run| names.contains(&run.name)) {
        let help = "the key has that value already or has no effect, or an experiment or `--set` overrides it";
        return Err(Fault::new(format!("this variant would be the same as `{original}`")).help(help).into());
    }
    Ok(())
}
