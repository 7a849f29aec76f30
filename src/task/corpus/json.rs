//! Pairs from JSON Lines: an object on each line, whose fields are the columns.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::collector::{Collector, Fields, Reading};
use super::text::Text;
use crate::fault::{Fault, suggest};
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::task::splitter::trim;

pub fn read(text: &Text, keys: &SplitKeys, mut collector: Collector) -> Result<Reading, Fault> {
    let named = |name: &str| Columns::Name(name.to_owned());
    let [sources, targets] = keys.columns.clone().unwrap_or([named("source"), named("target")]).map(|side| side.list());
    let features = keys.features.as_ref().map(Columns::list).unwrap_or_default();
    for (number, line) in text.lines() {
        let mut add = || {
            let record = Record::parse(line)?;
            let sides = [record.texts(&sources, " ")?, record.texts(&targets, " ")?];
            let features = record.texts(&features, collector.between_features())?;
            collector.add([number; 2], Fields { sides, features })
        };
        add().map_err(|fault| {
            text.at(number, Fault { message: format!("line {number}: {}", fault.message), ..fault })
        })?;
    }
    collector.finish(Some([text; 2]))
}

/// A line's fields. One inside another is named by both, with a dot between them.
pub struct Record(Vec<(String, Value)>);

impl Record {
    pub fn parse(line: &str) -> Result<Self, Fault> {
        let object = serde_json::from_str(trim(line)).map_err(|error| {
            let cause = error.to_string().replace("line 1 ", "");
            Fault::new(format!("this is not one JSON object: {cause}"))
                .help("JSON Lines has a whole object on each line; `jq -c '.[]'` turns a JSON array into that")
        })?;
        let mut record = Self(Vec::new());
        record.flatten("", object);
        Ok(record)
    }

    fn flatten(&mut self, prefix: &str, object: Map<String, Value>) {
        for (name, value) in object {
            match value {
                Value::Object(inner) => self.flatten(&format!("{prefix}{name}."), inner),
                value => self.0.push((format!("{prefix}{name}"), value)),
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    fn texts(&self, columns: &[Column], between: &str) -> Result<Vec<Cow<'_, str>>, Fault> {
        columns.iter().map(|column| self.text(column, between)).collect()
    }

    /// The items of a list are joined by `between`.
    pub fn text(&self, column: &Column, between: &str) -> Result<Cow<'_, str>, Fault> {
        let Column::Name(name) = column else {
            return Err(Fault::new("the fields of a JSON object have no order").help("give `columns` their names"));
        };
        let Some((_, value)) = self.0.iter().find(|(known, _)| known == name) else {
            let help = suggest(name, self.names());
            return Err(Fault::new(format!("there is no field `{name}`")).help(format!("{help} (for `columns`)")));
        };
        let text = match value {
            Value::Array(items) => {
                items.iter().map(scalar).collect::<Option<Vec<_>>>().map(|items| items.join(between).into())
            }
            value => scalar(value),
        };
        text.ok_or_else(|| Fault::new(format!("the field `{name}` holds no text")).help("mend or remove the line"))
    }
}

fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
