//! Reading what is typed for a [variant](super::Variant): keys, each with a value or a list of values to try.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::change::Change;
use super::form::{Form, TAG};
use super::section::Section;
use super::tree::Node;
use super::{Diagnostics, Plan, Run, schema};
use crate::fault::Fault;

/// A slip of the hand must not write a thousand models into the file.
const MAX_COMBINATIONS: usize = 64;

/// One key.
pub struct Wish {
    /// What has the key, with `None` for the experiment's `seeds`.
    pub owner: Option<Section>,
    /// At least one. Their paths start inside the owner.
    pub values: Vec<Change>,
}

/// Each `KEY=VALUE` of the line is written as for `--set`. The key is the model's or the task's, with or without
/// `model.` or `task.`; one of the task's `automaton.` or `grammar.`; or `seeds`. A list holds several values to
/// try, unless the key takes such a list as one value, as `window=[2,7]` does.
pub fn parse(plan: &Plan, run: &Run, line: &str) -> Result<Vec<Wish>, Diagnostics> {
    let mut wishes: Vec<Wish> = Vec::new();
    for assignment in assignments(line) {
        let usage = || Fault::new("write a key and its new value, as in hidden=80");
        let (key, value) = assignment.split_once('=').ok_or_else(usage)?;
        let typed = format!("{key}={}", with_words_quoted(value.trim()));
        let mut change = Change::typed("new variant", "", &typed, &plan.scenario.origin.document.folder)?;
        let owner = owner(plan, run, &mut change)?;
        let is_list = change.value.json_type() == "array";
        let values = match owner {
            Some(section) if is_list && !takes(section, definition(plan, run, section)?, &change) => {
                let each = |value: &Node| Node { key: change.value.key.clone(), ..value.clone() };
                let mut seen = HashSet::new();
                let distinct = change.value.items().iter().filter(|value| seen.insert(value.json()));
                distinct.map(|value| Change::new(change.path.clone(), each(value))).collect()
            }
            _ => vec![change.clone()],
        };
        if values.is_empty() || value.trim().is_empty() {
            return Err(Fault::new(format!("`{}` has no value", change.key())).into());
        }
        if wishes.iter().any(|wish| wish.owner == owner && wish.values[0].path == change.path) {
            let help = "put its values in one list, as in hidden=[8,16]";
            return Err(Fault::new(format!("`{}` is given twice", change.key())).help(help).into());
        }
        wishes.push(Wish { owner, values });
        if wishes.iter().map(|wish| wish.values.len()).product::<usize>() > MAX_COMBINATIONS {
            let fault = Fault::new(format!("these lists make more than {MAX_COMBINATIONS} combinations"));
            return Err(fault.help("write them under an experiment's `vary`").into());
        }
    }
    Ok(wishes)
}

/// The names of the keys that a variant of this run can change, as far as their first dot.
pub fn variable_keys(plan: &Plan, run: &Run) -> Vec<&'static str> {
    let keys = |section: Section| definition(plan, run, section).map(|keys| schema::known_keys(keys, section.schema()));
    let all = [Section::Models, Section::Tasks].into_iter().flat_map(keys).flatten();
    all.filter(|&key| key != TAG).chain(["seeds"]).collect()
}

/// The line, cut before each key that stands outside brackets and quotes. There is always a first part.
fn assignments(line: &str) -> Vec<&str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[\s,]+[\w.-]+\s*=").expect("the pattern is valid"));
    let mut parts = Vec::new();
    let (mut start, mut depth, mut quote) = (0, 0, None);
    for (at, c) in line.char_indices() {
        match (c, quote) {
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) => quote = quote.filter(|_| c != open),
            ('[' | '{', _) => depth += 1,
            (']' | '}', _) => depth -= 1,
            _ if depth == 0 && line[start..at].contains('=') && KEY.is_match(&line[at..]) => {
                parts.push(&line[start..at]);
                start = at;
            }
            _ => {}
        }
    }
    parts.into_iter().chain([&line[start..]]).map(|part| part.trim_matches([' ', '\t', ','])).collect()
}

/// A word needs no quotes as a value by itself, and so it needs none in a plain list either.
fn with_words_quoted(value: &str) -> String {
    let list = value.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let Some(list) = list.filter(|list| !list.contains(['[', '{', '"', '\''])) else { return value.to_owned() };
    let items = list.split(',').map(str::trim).filter(|item| !item.is_empty());
    let items = items.map(|item| item.parse().unwrap_or_else(|_| toml_edit::Value::from(item)));
    toml_edit::Array::from_iter(items).to_string()
}

/// What the key belongs to. The change loses any prefix that says so.
fn owner(plan: &Plan, run: &Run, change: &mut Change) -> Result<Option<Section>, Fault> {
    let first = change.path[0].clone();
    if let Some(section) = Section::ALL.into_iter().find(|section| change.path.len() > 1 && first == section.noun()) {
        change.path.remove(0);
        return Ok(Some(section));
    }
    let has_key = |section: Section| {
        definition(plan, run, section).map(|keys| schema::known_keys(keys, section.schema()).contains(&&*first))
    };
    let is_the_tasks = !has_key(Section::Models)? && has_key(Section::Tasks)?;
    Ok((change.key() != "seeds").then_some(if is_the_tasks { Section::Tasks } else { Section::Models }))
}

/// The name of the run's model, task, automaton or grammar.
pub fn origin_of(run: &Run, section: Section) -> Result<String, Fault> {
    match section {
        Section::Models => Ok(run.model_name.clone()),
        Section::Tasks => Ok(run.task_name.clone()),
        _ => (run.task.record()["keys"][section.noun()].as_str().map(str::to_owned))
            .ok_or_else(|| Fault::new(format!("the task `{}` has no {}", run.task_name, section.noun()))),
    }
}

fn definition<'a>(plan: &'a Plan, run: &Run, section: Section) -> Result<&'a Node, Fault> {
    section.find(&plan.scenario, &origin_of(run, section)?)
}

/// Whether the key takes the change's list as one value.
fn takes(section: Section, definition: &Node, change: &Change) -> bool {
    let mut forms = Form::all(section.schema());
    forms.retain(|form| form.suits_kind_of(definition));
    for step in &change.path {
        let inner = |form: &Form| form.0["properties"].get(step).or(form.0.get("additionalProperties"));
        forms = forms.iter().filter_map(inner).filter(|schema| schema.is_object()).flat_map(Form::all).collect();
    }
    forms.into_iter().any(|form| has_shape(form, &change.value))
}

fn has_shape(form: Form, value: &Node) -> bool {
    let forms = || form.listed("items").flat_map(Form::all);
    form.has_type_of(value) && value.items().iter().all(|item| forms().any(|form| has_shape(form, item)))
}
