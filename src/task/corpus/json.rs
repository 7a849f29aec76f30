//! JSON Lines: an object on each line, whose fields are the columns.

use std::borrow::Cow;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::{Captures, Regex};
use serde_json::value::RawValue;

use super::collector::{Collector, Fields, Reading};
use super::field::Field;
use super::text::Text;
use crate::fault::{Fault, suggest};
use crate::task::keys::{Column, Columns, Empty, SplitKeys};
use crate::task::tokens::trim;

/// Objects that lie deeper in one another than this are not looked into.
const MAX_DEPTH: usize = 16;

pub fn read(text: &Text, keys: &SplitKeys, mut collector: Collector) -> Result<Reading, Fault> {
    let named = |name: &str| Columns::Name(name.to_owned());
    let [sources, targets] = keys.columns.clone().unwrap_or([named("source"), named("target")]).map(|side| side.list());
    let features = keys.features.as_ref().map(Columns::list).unwrap_or_default();
    let wanted = [&sources[..], &targets, &features].concat();
    let at = |number: usize, fault: Fault| {
        text.at(number, Fault { message: format!("line {number}: {}", fault.message), ..fault })
    };
    let mut first_lack = None;
    for (number, line) in text.lines() {
        let record = Record::parse(line).map_err(|fault| at(number, fault))?;
        if let Some(lacking) = wanted.iter().find(|it| keys.empty == Some(Empty::Skip) && record.lacks(it)) {
            first_lack = first_lack.or_else(|| Some((number, record.field(lacking).err()?)));
            collector.skip([number; 2]);
            continue;
        }
        let field = |column| record.field(column).map_err(|fault| at(number, fault));
        let [sources, targets, features] =
            [&sources, &targets, &features].map(|part| part.iter().map(field).collect::<Result<Vec<_>, _>>());
        let fields = Fields { sides: [sources?, targets?], features: features? };
        let others = record.columns().filter(|column| !wanted.contains(column));
        let others = others.map(|column| format!("{column} {}", record.spelled(&column)));
        collector.pass_over(number, &fields, others);
        collector.add([number; 2], fields).map_err(|fault| at(number, fault))?;
    }
    match first_lack {
        // A name that no object has is mistyped.
        Some((number, fault)) if collector.corpus.pairs.is_empty() => Err(at(number, fault)),
        _ => collector.finish(Some([text; 2])),
    }
}

/// A line's fields, as they are spelled there. One inside another is named by both, with a dot between them.
pub struct Record(Object);

type Object = IndexMap<String, Box<RawValue>>;

impl Record {
    pub fn parse(line: &str) -> Result<Self, Fault> {
        let object = serde_json::from_str(trim(line)).or_else(|_| serde_json::from_str(&nan_as_null(trim(line))));
        let object = object.map_err(|error| {
            let cause = error.to_string().replace("line 1 ", "");
            Fault::new(format!("this is not one JSON object: {cause}"))
                .help("JSON Lines has a whole object on each line; `jq -c '.[]'` turns a JSON array into that")
        })?;
        let mut record = Self(Object::new());
        record.flatten("", object, MAX_DEPTH);
        Ok(record)
    }

    fn flatten(&mut self, prefix: &str, object: Object, depth: usize) {
        for (name, value) in object {
            match (depth > 0 && value.get().starts_with('{')).then(|| serde_json::from_str(value.get())) {
                Some(Ok(inner)) => self.flatten(&format!("{prefix}{name}."), inner, depth - 1),
                _ => _ = self.0.insert(format!("{prefix}{name}"), value),
            }
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> {
        self.0.keys().cloned().map(Column::Name)
    }

    fn raw(&self, column: &Column) -> Option<&str> {
        if let Column::Name(name) = column { Some(self.0.get(name)?.get()) } else { None }
    }

    fn lacks(&self, column: &Column) -> bool {
        self.raw(column).is_none_or(|raw| raw == "null")
    }

    /// The same however its strings are escaped.
    fn spelled(&self, column: &Column) -> String {
        self.field(column).map_or_else(|_| self.raw(column).unwrap_or_default().to_owned(), |it| it.text().into_owned())
    }

    pub fn field(&self, column: &Column) -> Result<Field<'static>, Fault> {
        let Column::Name(name) = column else {
            return Err(Fault::new("the fields of a JSON object have no order").help("give `columns` their names"));
        };
        let Some(raw) = self.raw(column) else {
            let help = suggest(name, self.0.keys().map(String::as_str));
            return Err(Fault::new(format!("there is no field `{name}`")).help(format!("{help} (for `columns`)")));
        };
        let field = match raw.starts_with('[').then(|| serde_json::from_str::<Vec<&RawValue>>(raw)) {
            Some(Ok(items)) => items.iter().map(|item| scalar(item.get())).collect::<Option<_>>().map(Field::List),
            _ => scalar(raw).map(|text| Field::Text(text.into())),
        };
        let help = if self.lacks(column) { "say `empty = \"skip\"` to leave such lines out" } else { "mend the line" };
        field.ok_or_else(|| Fault::new(format!("the field `{name}` holds no text")).help(help))
    }
}

/// A number keeps its spelling: `1.50` is not `1.5`.
fn scalar(raw: &str) -> Option<String> {
    match raw.as_bytes().first()? {
        b'"' => serde_json::from_str(raw).ok(),
        b'n' | b'[' | b'{' => None,
        _ => Some(raw.to_owned()),
    }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks.
fn nan_as_null(line: &str) -> Cow<'_, str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#).expect("the pattern is valid"));
    TOKEN.replace_all(line, |token: &Captures| token.get(1).map_or("null", |string| string.as_str()).to_owned())
}
