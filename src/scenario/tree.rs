//! TOML values that remember where they were written, however they are merged afterwards.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Number, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Diagnostic;
use super::document::{Document, Origin};
use super::pattern::Instance;
use crate::fault::Fault;

/// A value. Copies are cheap, and share whatever is not changed in them.
#[derive(Clone, Debug)]
pub struct Node {
    pub content: Content,
    pub origin: Origin,
    /// Where its key was written; for an item of an array, the item itself.
    pub key: Origin,
    /// It was written elsewhere, and put here by a preset, an experiment or `--set`.
    pub applied: bool,
    /// For the keys of a task that a pattern has made.
    pub instance: Option<Arc<Instance>>,
}

#[derive(Clone, Debug)]
pub enum Content {
    Scalar(Value),
    Array(Arc<Vec<Node>>),
    Table(Arc<Table>),
}

/// In the order of writing.
pub type Table = toml::map::Map<String, Node>;

impl Node {
    pub fn parse(document: &Arc<Document>) -> Result<Self, Diagnostic> {
        let table = DeTable::parse(&document.text).map_err(|error| not_toml(&error, &document.at(0..0)))?;
        Self::convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), None, &document.at(0..0))
    }

    /// Reads the one value that fills `origin`.
    pub fn parse_value(origin: &Origin) -> Result<Self, Diagnostic> {
        let value = DeValue::parse(&origin.document.text[origin.span.clone()]);
        Self::convert(value.map_err(|error| not_toml(&error, origin))?, None, origin)
    }

    /// Spans are counted from the start of `base`.
    fn convert(value: Spanned<DeValue<'_>>, key: Option<Range<usize>>, base: &Origin) -> Result<Self, Diagnostic> {
        let origin = shifted(value.span(), base);
        let refuse = |message: &str, help: &str| Diagnostic::error(message).help(help).at(&origin);
        let content = match value.into_inner() {
            DeValue::String(text) => Content::Scalar(text.into_owned().into()),
            DeValue::Boolean(truth) => Content::Scalar(truth.into()),
            DeValue::Integer(digits) => {
                let number = i128::from_str_radix(digits.as_str(), digits.radix()).ok().and_then(Number::from_i128);
                Content::Scalar(number.ok_or_else(|| refuse("this number is too large", "use a smaller one"))?.into())
            }
            DeValue::Float(digits) => {
                let number = digits.as_str().parse().ok().and_then(Number::from_f64);
                let help = "write an ordinary number, such as 0.5";
                Content::Scalar(number.ok_or_else(|| refuse("this is not a finite number", help))?.into())
            }
            DeValue::Datetime(_) => return Err(refuse("no key takes a date or a time", "put text in quotes")),
            DeValue::Array(items) => {
                let items = items.into_iter().map(|item| Self::convert(item, None, base));
                Content::Array(Arc::new(items.collect::<Result<_, _>>()?))
            }
            DeValue::Table(entries) => {
                let mut table = Table::new();
                for (key, value) in entries {
                    table.insert(key.get_ref().to_string(), Self::convert(value, Some(key.span()), base)?);
                }
                Content::Table(Arc::new(table))
            }
        };
        Ok(Self { key: key.map_or_else(|| origin.clone(), |key| shifted(key, base)), ..Self::new(content, &origin) })
    }

    pub fn new(content: Content, origin: &Origin) -> Self {
        Self { content, origin: origin.clone(), key: origin.clone(), applied: false, instance: None }
    }

    pub fn empty_table(origin: &Origin) -> Self {
        Self::new(Content::Table(Arc::default()), origin)
    }

    pub fn scalar(&self) -> Option<&Value> {
        if let Content::Scalar(value) = &self.content { Some(value) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        self.scalar()?.as_str()
    }

    pub fn text_of(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// None unless it is an array.
    pub fn items(&self) -> &[Self] {
        if let Content::Array(items) = &self.content { items } else { &[] }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Content::Table(table) = &self.content { Some(table) } else { None }
    }

    pub fn table_mut(&mut self) -> Option<&mut Table> {
        if let Content::Table(table) = &mut self.content { Some(Arc::make_mut(table)) } else { None }
    }

    /// None unless it is a table.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.table().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
    }

    /// A table's value, or an array's item by its number from "0".
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.content {
            Content::Table(table) => table.get(key),
            _ => self.items().get(key.parse::<usize>().ok()?),
        }
    }

    /// The items of the array under `key`, if there is one.
    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The value as far along a path as is written.
    pub fn deepest(&self, path: &[impl AsRef<str>]) -> &Self {
        match path.split_first().and_then(|(key, rest)| Some((self.get(key.as_ref())?, rest))) {
            Some((inner, rest)) => inner.deepest(rest),
            None => self,
        }
    }

    /// Its type as JSON Schema names it.
    pub fn json_type(&self) -> &'static str {
        match &self.content {
            Content::Table(_) => "object",
            Content::Array(_) => "array",
            Content::Scalar(Value::String(_)) => "string",
            Content::Scalar(Value::Bool(_)) => "boolean",
            Content::Scalar(number) if number.is_f64() => "number",
            Content::Scalar(_) => "integer",
        }
    }

    /// Whether it is the keys of a task that the pattern of this name has made.
    pub fn is_made_by(&self, pattern: &str) -> bool {
        self.instance.as_ref().is_some_and(|instance| instance.pattern == pattern)
    }

    /// Whether it was written as `[key]` or `[[key]]`.
    pub fn is_header(&self) -> bool {
        self.origin.span.start < self.key.span.start && Arc::ptr_eq(&self.origin.document, &self.key.document)
    }

    /// What a path written here is relative to.
    pub fn folder(&self) -> &Path {
        &self.origin.document.folder
    }

    /// What to underline: the value, or its key if the value takes several lines.
    pub fn underline(&self) -> &Origin {
        if self.origin.span.end > self.origin.line().1.end { &self.key } else { &self.origin }
    }

    pub fn error(&self, message: impl ToString) -> Diagnostic {
        Diagnostic::error(message).at(self.underline())
    }

    /// Shows a fault about this table at the key that it names. If that key was written somewhere
    /// else, such as in a preset or an experiment, the table is shown too.
    pub fn blame(&self, fault: Fault) -> Diagnostic {
        let applied = (1..=fault.key.len()).any(|depth| self.deepest(&fault.key[..depth]).applied) && !self.applied;
        let culprit = self.deepest(&fault.key).underline();
        let diagnostic = Diagnostic::from(fault).at(culprit);
        if applied { diagnostic.also(&self.key, "applied to this") } else { diagnostic }
    }

    pub fn json(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::Array(items) => items.iter().map(Self::json).collect(),
            Content::Table(_) => self.entries().map(|(key, value)| (key, value.json())).collect(),
        }
    }

    /// Reads a value that has passed the schema of `T`.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Diagnostic> {
        serde_json::from_value(self.json()).map_err(|error| self.error(error))
    }

    /// Takes from `base` the keys that this table lacks, at any depth.
    pub fn fill_from(&mut self, base: &Self) {
        let Some(table) = self.table_mut() else { return };
        for (key, value) in base.entries() {
            match table.get_mut(key) {
                Some(own) => own.fill_from(value),
                None => drop(table.insert(key.to_owned(), Self { applied: true, ..value.clone() })),
            }
        }
    }
}

fn shifted(span: Range<usize>, base: &Origin) -> Origin {
    base.document.at(base.span.start + span.start..base.span.start + span.end)
}

fn not_toml(error: &toml::de::Error, base: &Origin) -> Diagnostic {
    let origin = shifted(error.span().unwrap_or_default(), base);
    let line = &origin.document.text[origin.line().1];
    let cause = error.message();
    let help = if line.contains(['“', '”', '‘', '’', '„']) {
        "TOML needs straight quotes: \" or '"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}']) {
        "this line holds a no-break or invisible space; type it again"
    } else if cause.contains("must be quoted") {
        "put text in quotes; true and false are in lower case"
    } else if cause.contains("duplicate key") {
        "this name is defined further up too; rename or remove one of them"
    } else if cause.contains("escape") || cause.contains("unicode") {
        "between 'single quotes' a backslash stands for itself"
    } else if cause.contains("unquoted key") {
        "put a name with accents, spaces or signs in quotes"
    } else if line.as_bytes().windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b',' && w[2].is_ascii_digit()) {
        "numbers are written 0.5 and 10_000, without commas"
    } else {
        "a line is `key = value` or a `[header]`; check its quotes, commas and brackets, and those of the line before"
    };
    Diagnostic::error(format!("this is not valid TOML: {cause}")).help(help).at(&origin)
}
