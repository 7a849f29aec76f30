//! Checks a tree against a JSON Schema as schemars writes them, and words what is wrong for users.

use serde_json::Value;

use super::diagnostic::{self, MAX_ERRORS};
use super::keys::scenario_schema;
use super::tree::{Content, Node};
use super::{Diagnostic, Diagnostics};
use crate::fault::{nearest, suggest};
use crate::text;

/// The key whose value says which of several schemas a table follows.
const TAG: &str = "kind";

pub fn check(node: &Node, schema: &'static Value) -> Result<(), Diagnostics> {
    let mut errors = Vec::new();
    walk(node, schema, Subject::Whole, &mut errors);
    diagnostic::none(errors)
}

/// The keys that a table may have under `schema`, given its [`TAG`].
pub fn known_keys(table: &Node, schema: &'static Value) -> Vec<&'static str> {
    let forms = forms(schema).into_iter().filter(|form| tag(form) == table.text_of(TAG));
    forms.flat_map(properties).collect()
}

/// What a message is about.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Whole,
    Key(&'a str),
    ItemOf(&'a str),
}

impl Subject<'_> {
    fn words(self) -> String {
        match self {
            Self::Whole => "this".to_owned(),
            Self::Key(key) => format!("`{key}`"),
            Self::ItemOf(key) => format!("this item of `{key}`"),
        }
    }
}

fn walk(node: &Node, schema: &'static Value, subject: Subject<'_>, errors: &mut Vec<Diagnostic>) {
    if errors.len() >= MAX_ERRORS {
        return;
    }
    let all = forms(schema);
    let mut fitting: Vec<_> =
        all.iter().copied().filter(|form| has_type(node, form) && has_value(node, form)).collect();
    if fitting.is_empty() {
        return errors.push(mismatch(node, &all, subject));
    }
    if fitting.iter().all(|form| tag(form).is_some()) {
        fitting.retain(|form| tag(form) == node.text_of(TAG));
        if fitting.is_empty() {
            return errors.push(unknown_tag(node, &all, subject));
        }
    }
    // The form that was most likely meant is the one with the fewest mistakes.
    let attempts = fitting.into_iter().map(|form| {
        let mut errors = Vec::new();
        match &node.content {
            Content::Scalar(value) => errors.extend(out_of_range(node, value, form, subject)),
            Content::Array(items) => walk_array(node, items, form, subject, &mut errors),
            Content::Table(_) => walk_table(node, form, subject, &mut errors),
        }
        errors
    });
    errors.extend(attempts.min_by_key(Vec::len).unwrap_or_default());
}

/// The alternatives that a schema allows, references followed. TOML has no null.
fn forms(schema: &'static Value) -> Vec<&'static Value> {
    if let Some(pointer) = schema["$ref"].as_str() {
        return scenario_schema().pointer(pointer.trim_start_matches('#')).map(forms).unwrap_or_default();
    }
    // schemars uses `allOf` only to put a description beside one reference.
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array()) {
        Some(alternatives) => alternatives.iter().flat_map(forms).collect(),
        None if schema["type"] == "null" => Vec::new(),
        None => vec![schema],
    }
}

/// A keyword's one value, or its several.
fn listed(keyword: &Value) -> impl Iterator<Item = &Value> {
    keyword.as_array().map_or(std::slice::from_ref(keyword), Vec::as_slice).iter().filter(|value| !value.is_null())
}

fn types(form: &Value) -> impl Iterator<Item = &str> {
    listed(&form["type"]).filter_map(Value::as_str).filter(|&name| name != "null")
}

fn choices(form: &Value) -> impl Iterator<Item = &Value> {
    listed(&form["enum"]).chain(listed(&form["const"]))
}

fn properties(form: &Value) -> impl Iterator<Item = &str> {
    form["properties"].as_object().into_iter().flat_map(|keys| keys.keys().map(String::as_str))
}

fn tag(form: &Value) -> Option<&str> {
    form["properties"][TAG]["const"].as_str()
}

fn type_of(node: &Node) -> &'static str {
    match &node.content {
        Content::Table(_) => "object",
        Content::Array(_) => "array",
        Content::Scalar(Value::String(_)) => "string",
        Content::Scalar(Value::Bool(_)) => "boolean",
        Content::Scalar(number) if number.is_f64() => "number",
        Content::Scalar(_) => "integer",
    }
}

fn has_type(node: &Node, form: &Value) -> bool {
    let found = type_of(node);
    form["type"].is_null() || types(form).any(|name| name == found || (name, found) == ("number", "integer"))
}

fn has_value(node: &Node, form: &Value) -> bool {
    choices(form).next().is_none() || choices(form).any(|choice| Some(choice) == node.scalar())
}

fn type_in_words(name: &str) -> &'static str {
    match name {
        "object" => "a table",
        "array" => "a list",
        "string" => "text in quotes",
        "boolean" => "true or false",
        "integer" => "a whole number",
        _ => "a number",
    }
}

fn mismatch(node: &Node, forms: &[&Value], subject: Subject<'_>) -> Diagnostic {
    let mut wanted: Vec<String> = Vec::new();
    for form in forms {
        match choices(form).next() {
            Some(_) => wanted.extend(choices(form).map(Value::to_string)),
            None => wanted.extend(types(form).map(|name| type_in_words(name).to_owned())),
        }
    }
    wanted.dedup();
    let last = wanted.pop().unwrap_or_default();
    let wanted = if wanted.is_empty() { last } else { format!("{} or {last}", wanted.join(", ")) };
    let found = node.scalar().map_or_else(|| type_in_words(type_of(node)).to_owned(), Value::to_string);
    let error = node.error(format!("{} must be {wanted}, not {found}", subject.words()));
    match repair(node, forms, subject).or_else(|| forms.iter().find_map(|form| description(form))) {
        Some(help) => error.help(help),
        None => error,
    }
}

/// The likely cure for a value of the wrong type.
fn repair(node: &Node, forms: &[&Value], subject: Subject<'_>) -> Option<String> {
    let wants = |name: &str| forms.iter().any(|form| types(form).any(|allowed| allowed == name));
    if let (Content::Table(_), Subject::Key(key)) = (&node.content, subject) {
        let is_header = node.origin.document.text[node.origin.span.clone()].starts_with('[');
        return (is_header && wants("array")).then(|| format!("give each one a header with two brackets: `[[{key}]]`"));
    }
    let value = node.scalar()?;
    let words = forms.iter().flat_map(|form| choices(form)).filter_map(Value::as_str);
    if let Some(meant) = value.as_str().and_then(|typed| nearest(typed, words)) {
        return Some(format!("did you mean \"{meant}\"?"));
    }
    let unquoted = value.as_str().and_then(|typed| serde_json::from_str(typed).ok());
    let fits = |value: Value| {
        let other = Node::new(Content::Scalar(value), &node.origin);
        forms.iter().any(|form| has_type(&other, form) && has_value(&other, form))
    };
    let fits_as_item = |form: &&Value| form["items"].is_object() && form["minItems"].as_u64().unwrap_or(0) <= 1;
    match unquoted.filter(|value: &Value| value.is_number() || value.is_boolean()) {
        Some(unquoted) if fits(unquoted.clone()) => Some(format!("leave out the quotes: {unquoted}")),
        _ if !value.is_string() && fits(value.to_string().into()) => Some(format!("put it in quotes: \"{value}\"")),
        _ if forms.iter().all(fits_as_item) => Some(format!("put it in brackets: [{value}]")),
        _ => None,
    }
}

/// What the key's own documentation says first.
fn description(form: &Value) -> Option<String> {
    Some(form["description"].as_str()?.split("\n\n").next()?.replace('\n', " "))
}

fn described(error: Diagnostic, form: &Value) -> Diagnostic {
    match description(form) {
        Some(help) => error.help(help),
        None => error,
    }
}

fn unknown_tag(node: &Node, forms: &[&Value], subject: Subject<'_>) -> Diagnostic {
    let tags = forms.iter().filter_map(|form| tag(form));
    if let Some(given) = node.get(TAG) {
        let typed = given.text().map_or_else(|| given.json().to_string(), str::to_owned);
        return given.error(format!("there is no {TAG} of model `{typed}`")).help(suggest(&typed, tags));
    }
    let help = format!("add `{TAG} = \"...\"`, and {}", suggest("", tags));
    match node.entries().find(|(key, _)| strsim::damerau_levenshtein(&key.to_lowercase(), TAG) <= 1) {
        Some((key, value)) => unknown_key(key, value, [TAG]),
        None => node.error(format!("{} lacks the key `{TAG}`", subject.words())).help(help),
    }
}

fn unknown_key<'a>(key: &str, value: &Node, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
    Diagnostic::error(format!("unknown key `{key}`")).help(suggest(key, known)).at(&value.key)
}

fn out_of_range(node: &Node, value: &Value, form: &Value, subject: Subject<'_>) -> Option<Diagnostic> {
    let complain = |rule: String| Some(described(node.error(format!("{} must {rule}", subject.words())), form));
    if let Some(text) = value.as_str() {
        let length = text.chars().count() as u64;
        return wrong_length(length, [&form["minLength"], &form["maxLength"]], "character").and_then(complain);
    }
    let number = value.as_f64()?;
    let widest = match form["format"].as_str() {
        Some("uint32") => Some(f64::from(u32::MAX)),
        Some("int32") => Some(f64::from(i32::MAX)),
        Some("float") => Some(f64::from(f32::MAX)),
        _ => None,
    };
    let bounds: [(_, _, fn(&f64, &f64) -> bool); 4] = [
        ("at least", form["minimum"].as_f64(), f64::ge),
        ("above", form["exclusiveMinimum"].as_f64(), f64::gt),
        ("at most", form["maximum"].as_f64().or(widest.filter(|&widest| number > widest)), f64::le),
        ("below", form["exclusiveMaximum"].as_f64(), f64::lt),
    ];
    let bounds = bounds.iter().filter_map(|(words, bound, holds)| Some((words, (*bound)?, holds)));
    if bounds.clone().all(|(_, bound, holds)| holds(&number, &bound)) {
        return None;
    }
    let rule: Vec<String> = bounds.map(|(words, bound, _)| format!("{words} {bound}")).collect();
    complain(format!("be {}, not {value}", rule.join(" and ")))
}

fn wrong_length(length: u64, bounds: [&Value; 2], noun: &str) -> Option<String> {
    let rule = match bounds.map(Value::as_u64) {
        [Some(least), Some(most)] if least == most && length != least => text::counted(least, noun),
        [Some(least), _] if length < least => format!("at least {}", text::counted(least, noun)),
        [_, Some(most)] if length > most => format!("at most {}", text::counted(most, noun)),
        _ => return None,
    };
    Some(format!("have {rule}, not {length}"))
}

fn walk_array(node: &Node, items: &[Node], form: &'static Value, subject: Subject<'_>, errors: &mut Vec<Diagnostic>) {
    if let Some(rule) = wrong_length(items.len() as u64, [&form["minItems"], &form["maxItems"]], "item") {
        return errors.push(described(node.error(format!("{} must {rule}", subject.words())), form));
    }
    let subject = if let Subject::Key(key) = subject { Subject::ItemOf(key) } else { subject };
    for (index, item) in items.iter().enumerate() {
        walk(item, form["items"].get(index).unwrap_or(&form["items"]), subject, errors);
    }
}

fn walk_table(node: &Node, form: &'static Value, subject: Subject<'_>, errors: &mut Vec<Diagnostic>) {
    // A map says what its values are; a struct has only the keys that it lists.
    let others = form.get("additionalProperties").filter(|&others| others != false);
    let anything = form["properties"].is_null() && form["additionalProperties"].is_null();
    let mut mistyped = false;
    for (key, value) in node.entries().filter(|_| !anything) {
        match form["properties"].get(key).or(others) {
            Some(schema) => walk(value, schema, Subject::Key(key), errors),
            None if errors.len() < MAX_ERRORS => {
                errors.push(unknown_key(key, value, properties(form)));
                mistyped = true;
            }
            None => return,
        }
    }
    // A key that is missing because it is mistyped is one mistake, not two.
    let missing = listed(&form["required"]).filter_map(Value::as_str).filter(|key| node.get(key).is_none());
    for key in missing.filter(|_| !mistyped) {
        let error = node.error(format!("{} lacks the key `{key}`", subject.words()));
        errors.push(described(error, &form["properties"][key]));
    }
}
