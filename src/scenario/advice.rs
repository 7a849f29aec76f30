//! The words for a key or value that the schema refuses: what was wanted, and the likely cure.

use serde_json::Value;

use super::Diagnostic;
use super::form::{Form, TAG};
use super::keys::scenario_schema;
use super::section::Section;
use super::tree::{Content, Node};
use crate::fault::{nearest, suggest};

/// Keys that an earlier release had, each with its name today.
const RENAMED: &[(&str, &str)] = &[("learning_rate", "rate")];

/// What a message is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Whole,
    Key(&'a str),
    ItemOf(&'a str),
}

impl Subject<'_> {
    /// Such as "`seeds` must be at least 1", with the key's own documentation as help.
    pub fn error(self, node: &Node, predicate: &str, schema: &Value) -> Diagnostic {
        let error = node.error(match self {
            Self::Whole => format!("this {predicate}"),
            Self::Key(key) => format!("`{key}` {predicate}"),
            Self::ItemOf(key) => format!("this item of `{key}` {predicate}"),
        });
        match schema["description"].as_str().and_then(|text| text.split("\n\n").next()) {
            Some(first_paragraph) => error.help(first_paragraph.replace('\n', " ")),
            None => error,
        }
    }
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

/// "a", "a or b", "a, b or c".
fn one_of(mut parts: Vec<String>) -> String {
    parts.dedup();
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} or {last}", parts.join(", ")) }
}

/// For a value that has none of the forms of `schema`.
pub fn mismatch(node: &Node, schema: &'static Value, subject: Subject<'_>) -> Diagnostic {
    let forms = Form::all(schema);
    let wanted = forms.iter().flat_map(|form| match form.choices().next() {
        Some(_) => form.choices().map(Value::to_string).collect::<Vec<_>>(),
        None => form.types().map(|name| type_in_words(name).to_owned()).collect(),
    });
    let found = node.scalar().map_or_else(|| type_in_words(node.json_type()).to_owned(), Value::to_string);
    let error = subject.error(node, &format!("must be {}, not {found}", one_of(wanted.collect())), schema);
    let cure = match (node.scalar(), subject) {
        (Some(value), _) => repair(node, value, &forms),
        (None, Subject::Key(key)) => brackets(node, key),
        _ => None,
    };
    let section = Section::ALL.into_iter().find(|section| std::ptr::eq(section.schema(), schema));
    let unnamed = section.filter(|_| !node.is_header()).map(|section| {
        format!("each {} has a name, and its keys go under a header such as `[{}.NAME]`", section.noun(), section.key())
    });
    unnamed.or(cure).into_iter().fold(error, Diagnostic::help)
}

/// For `[header]` in place of `[[header]]`, or the other way round.
fn brackets(node: &Node, key: &str) -> Option<String> {
    node.is_header().then(|| match node.table() {
        Some(_) => format!("give each one a header with two brackets: `[[{key}]]`"),
        None => "write its header with single brackets, and the name inside: `[tasks.NAME]`".to_owned(),
    })
}

fn repair(node: &Node, value: &Value, forms: &[Form]) -> Option<String> {
    let words = forms.iter().flat_map(|form| form.choices()).filter_map(Value::as_str);
    if let Some(meant) = value.as_str().and_then(|typed| nearest(typed, words)) {
        return Some(format!("did you mean \"{meant}\"?"));
    }
    let fits = |value: &Value| {
        let other = Node::new(Content::Scalar(value.clone()), &node.origin);
        forms.iter().any(|form| form.admits(&other))
    };
    let unquoted = value.as_str().and_then(|typed| serde_json::from_str::<Value>(typed).ok());
    let whole = value.as_f64().filter(|number| number.fract() == 0.0).map(|number| Value::from(number as i64));
    let takes_one = |form: &Form| form["items"].is_object() && form["minItems"].as_u64().unwrap_or(0) <= 1;
    if let Some(unquoted) = unquoted.filter(|value| (value.is_number() || value.is_boolean()) && fits(value)) {
        Some(format!("leave out the quotes: {unquoted}"))
    } else if let Some(whole) = whole.filter(fits) {
        Some(format!("write it as {whole}"))
    } else if !value.is_string() && fits(&value.to_string().into()) {
        Some(format!("put it in quotes: \"{value}\""))
    } else if value.is_string() && forms.iter().all(|form| form.keys().any(|key| key == "file")) {
        Some(format!("for a file, write {{ file = {value} }}"))
    } else {
        forms.iter().all(takes_one).then(|| format!("put it in brackets: [{value}]"))
    }
}

/// For a model whose [`TAG`] is missing or names none of `forms`.
pub fn unknown_kind(model: &Node, forms: &[Form], subject: Subject<'_>) -> Diagnostic {
    let kinds = forms.iter().filter_map(|form| form.tag());
    if let Some(given) = model.get(TAG) {
        let typed = given.text().map_or_else(|| given.json().to_string(), str::to_owned);
        return given.error(format!("there is no {TAG} of model `{typed}`")).help(suggest(&typed, kinds));
    }
    let meant = |key: &str, value: &Node| {
        strsim::damerau_levenshtein(key, TAG) <= 1 || kinds.clone().any(|kind| value.text() == Some(kind))
    };
    match model.entries().find(|(key, value)| meant(key, value)) {
        Some((key, value)) => unknown(key, value).help(format!("did you mean `{TAG}`?")),
        None => subject
            .error(model, &format!("lacks the key `{TAG}`"), &Value::Null)
            .help(format!("add `{TAG} = \"...\"`, and {}", suggest("", kinds))),
    }
}

fn unknown(key: &str, value: &Node) -> Diagnostic {
    Diagnostic::error(format!("unknown key `{key}`")).at(&value.key)
}

/// For a key that `form` does not have. One that is right but in the wrong place is told where to go.
pub fn unknown_key(key: &str, value: &Node, form: Form) -> Diagnostic {
    let has_key = |form: &Form| form.keys().any(|known| known == key);
    let holds_key = |schema: &'static Value| Form::all(schema).iter().any(has_key);
    let tables: Vec<_> = form.keys().filter(|&inner| holds_key(&form.0["properties"][inner])).collect();
    let kinds: Vec<_> = Form::all(Section::Models.schema()).into_iter().filter(has_key).filter_map(Form::tag).collect();
    let sections = Section::ALL.into_iter().filter(|section| holds_key(section.schema())).map(Section::key);
    let sections: Vec<_> = sections.map(|section| format!("`{section}.NAME.{key}`")).collect();
    let quoted = |names: Vec<&str>| one_of(names.into_iter().map(|name| format!("`{name}`")).collect());
    let is_slip = form.keys().any(|known| strsim::damerau_levenshtein(key, known) <= 1);

    unknown(key, value).help(match form.tag() {
        _ if let Some(&(_, now)) =
            RENAMED.iter().find(|&&(old, now)| old == key && form.keys().any(|it| it == now)) =>
        {
            format!("it is now called `{now}`")
        }
        _ if is_slip => suggest(key, form.keys()),
        Some(kind) if !kinds.is_empty() => {
            format!("it is for the kind {}, not `{kind}`; {}", quoted(kinds), suggest(key, form.keys()))
        }
        _ if !tables.is_empty() => format!("it goes inside {}", quoted(tables)),
        _ if std::ptr::eq(form.0, scenario_schema()) && !sections.is_empty() => {
            format!("did you mean {}?", one_of(sections))
        }
        _ if matches!(key, "title" | "include") => "move it to the top of the file, above the first header".to_owned(),
        _ if holds_key(&scenario_schema()["properties"]["experiments"]["items"]) => {
            "it goes under `[[experiments]]`".to_owned()
        }
        _ => suggest(key, form.keys()),
    })
}
