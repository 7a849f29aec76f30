//! Checks a tree against the JSON Schema of the types that will read it.

use serde_json::Value;

use super::advice::{self, Subject};
use super::diagnostic::{self, MAX_ERRORS};
use super::form::Form;
use super::tree::{Content, Node};
use super::{Diagnostic, Diagnostics};
use crate::text;

pub fn check(node: &Node, schema: &'static Value) -> Result<(), Diagnostics> {
    diagnostic::none(mistakes(node, schema, Subject::Whole))
}

/// The keys that a table may have under `schema`, given its kind.
pub fn known_keys(table: &Node, schema: &'static Value) -> Vec<&'static str> {
    let forms = Form::all(schema).into_iter().filter(|form| form.suits_kind_of(table));
    forms.flat_map(Form::keys).collect()
}

fn mistakes(node: &Node, schema: &'static Value, subject: Subject<'_>) -> Vec<Diagnostic> {
    let forms: Vec<_> = Form::all(schema).into_iter().filter(|form| form.admits(node)).collect();
    if forms.is_empty() {
        return vec![advice::mismatch(node, schema, subject)];
    }
    let attempts = forms.iter().filter(|form| form.suits_kind_of(node));
    let attempts = attempts.map(|&form| match (broken_bound(node, form), &node.content) {
        (Some(rule), _) => vec![subject.error(node, &format!("must {rule}"), schema)],
        (None, Content::Scalar(_)) => Vec::new(),
        (None, Content::Array(items)) => in_items(items, form, subject),
        (None, Content::Table(_)) => in_table(node, form, subject),
    });
    // The form that was most likely meant is the one with the fewest mistakes.
    attempts.min_by_key(Vec::len).unwrap_or_else(|| vec![advice::unknown_kind(node, &forms, subject)])
}

fn in_items(items: &[Node], Form(form): Form, subject: Subject<'_>) -> Vec<Diagnostic> {
    let subject = if let Subject::Key(key) = subject { Subject::ItemOf(key) } else { subject };
    let schema = |index: usize| form["items"].get(index).unwrap_or(&form["items"]);
    items.iter().enumerate().flat_map(|(index, item)| mistakes(item, schema(index), subject)).take(MAX_ERRORS).collect()
}

fn in_table(table: &Node, form: Form, subject: Subject<'_>) -> Vec<Diagnostic> {
    // A struct has only the keys that it lists; a map says what its values are.
    let listed = &form.0["properties"];
    let others = &form.0["additionalProperties"];
    let others = (others != false && (listed.is_null() || !others.is_null())).then_some(others);
    let errors = table.entries().flat_map(|(key, value)| {
        let errors = match listed.get(key).or(others) {
            Some(schema) => mistakes(value, schema, Subject::Key(key)),
            None => vec![advice::unknown_key(key, value, form)],
        };
        // A value that is handed to several kinds of model may be wrong for only some.
        let ambiguous = value.applied && form.tag().is_some();
        errors.into_iter().map(move |error| if ambiguous { error.also(&table.key, "applied to this") } else { error })
    });
    let errors: Vec<_> = errors.take(MAX_ERRORS).collect();
    if !errors.is_empty() {
        // A key that is missing because it is mistyped is one mistake, not two.
        return errors;
    }
    let missing = form.listed("required").filter_map(Value::as_str).filter(|key| table.get(key).is_none());
    missing.map(|key| subject.error(table, &format!("lacks the key `{key}`"), &listed[key])).collect()
}

/// The rule that a number or a length breaks, such as "be at least 1, not 0".
fn broken_bound(node: &Node, form: Form) -> Option<String> {
    match &node.content {
        Content::Scalar(Value::String(text)) => {
            wrong_length(text.chars().count(), [&form["minLength"], &form["maxLength"]], "character")
        }
        Content::Scalar(value) => out_of_range(value, form),
        Content::Array(items) => wrong_length(items.len(), [&form["minItems"], &form["maxItems"]], "item"),
        Content::Table(_) => None,
    }
}

fn out_of_range(value: &Value, form: Form) -> Option<String> {
    let number = value.as_f64()?;
    let widest = match form["format"].as_str() {
        Some("uint32") => Some(f64::from(u32::MAX)),
        Some("float") => Some(f64::from(f32::MAX)),
        _ => None,
    };
    let bounds = [
        ("at least", form["minimum"].as_f64(), f64::ge as fn(&f64, &f64) -> bool),
        ("above", form["exclusiveMinimum"].as_f64(), f64::gt),
        ("at most", form["maximum"].as_f64().or(widest.filter(|&widest| number > widest)), f64::le),
        ("below", form["exclusiveMaximum"].as_f64(), f64::lt),
    ];
    let bounds = bounds.iter().filter_map(|(words, bound, holds)| Some((words, (*bound)?, holds)));
    if bounds.clone().all(|(_, bound, holds)| holds(&number, &bound)) {
        return None;
    }
    let rule = bounds.map(|(words, bound, _)| match bound {
        1e4..1e15 => format!("{words} {}", text::thousands(bound as u64)),
        _ => format!("{words} {bound}"),
    });
    Some(format!("be {}, not {value}", rule.collect::<Vec<_>>().join(" and ")))
}

fn wrong_length(length: usize, bounds: [&Value; 2], noun: &str) -> Option<String> {
    let length = length as u64;
    let rule = match bounds.map(Value::as_u64) {
        [Some(least), Some(most)] if least == most && length != least => text::counted(least, noun),
        [Some(1), _] if length == 0 => return Some("not be empty".to_owned()),
        [Some(least), _] if length < least => format!("at least {}", text::counted(least, noun)),
        [_, Some(most)] if length > most => format!("at most {}", text::counted(most, noun)),
        _ => return None,
    };
    Some(format!("have {rule}, not {length}"))
}
