//! Rows of typed values: what CSV and JSON are written from, and the tables other than the summary.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use super::summary::varied_keys;
use super::table::{Entry, Notation};
use super::{Cell, Heading, ReportError, Row, Table};
use crate::eval::Metric;
use crate::scenario::{Run, short_key, value_label};
use crate::text;

pub type Values = Result<Vec<Value>, ReportError>;

/// Its rows are made as they are written, since a sweep may have millions of test pairs.
pub struct Sheet<'a> {
    /// The key of its rows in JSON.
    pub name: &'static str,
    pub fields: Vec<Field>,
    pub rows: Box<dyn Iterator<Item = Values> + 'a>,
    pub notes: Vec<String>,
    /// The notes that must be said even where the rows have no place for them.
    pub warnings: Vec<String>,
}

pub struct Field {
    pub name: String,
    /// How people see it; with none, it is only for programs.
    shown: Option<Heading>,
    notation: Notation,
    missing: &'static str,
}

#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error(transparent)]
    Report(#[from] ReportError),
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl Field {
    pub fn hidden(name: impl ToString) -> Self {
        Self { name: name.to_string(), shown: None, notation: Notation::Decimals(2), missing: "" }
    }

    pub fn label(name: &str) -> Self {
        Self { shown: Some(Heading::label(name)), ..Self::hidden(name) }
    }

    pub fn figure(name: &str, title: &str, need: u8) -> Self {
        Self { shown: Some(Heading::figure(title, need)), ..Self::hidden(name) }
    }

    pub fn metric(metric: Metric, need: u8) -> Self {
        Self::figure(metric.name(), metric.title(), need).written(Notation::of(metric))
    }

    /// As [`Heading::need`].
    pub fn needed(self, need: u8) -> Self {
        Self { shown: self.shown.map(|heading| Heading { need, ..heading }), ..self }
    }

    pub fn written(self, notation: Notation) -> Self {
        Self { notation, ..self }
    }

    /// What people read where it has no value.
    pub fn if_missing(self, missing: &'static str) -> Self {
        Self { missing, ..self }
    }

    fn entry(&self, value: &Value) -> Entry {
        match (value, value.as_f64()) {
            (Value::Null, _) => Entry::Text(self.missing.to_owned()),
            (Value::Bool(flag), _) => Entry::Text(if *flag { "yes" } else { "no" }.to_owned()),
            (_, Some(number)) if value.is_f64() => Entry::Number(number, self.notation),
            _ => Entry::Text(value_label(value)),
        }
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn csv_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

fn csv_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => csv_text(text),
        other => other.to_string(),
    }
}

impl Sheet<'_> {
    /// `shield` is applied to every cell.
    pub fn write_csv(self, out: impl Write, shield: text::Filter) -> Result<(), SheetError> {
        let mut writer = csv::Writer::from_writer(out);
        let mut write = |cells: Vec<String>| {
            writer.write_record(cells.iter().map(|cell| shield(cell).into_owned())).map_err(|error| {
                match error.into_kind() {
                    csv::ErrorKind::Io(error) => error,
                    other => io::Error::other(format!("{other:?}")),
                }
            })
        };
        write(self.fields.iter().map(|field| csv_text(&field.name)).collect())?;
        for row in self.rows {
            write(row?.iter().map(csv_value).collect())?;
        }
        Ok(writer.flush()?)
    }

    /// Each row with the names of its columns.
    pub fn records(self) -> impl Iterator<Item = Result<Map<String, Value>, ReportError>> {
        self.rows.map(move |row| Ok(self.fields.iter().map(|field| field.name.clone()).zip(row?).collect()))
    }

    pub fn write_json(self, mut out: impl Write) -> Result<(), SheetError> {
        write!(out, "{{\"format\": {}, \"{}\": [", super::json::FORMAT, self.name)?;
        for (place, record) in self.records().enumerate() {
            write!(out, "{}\n{}", if place > 0 { "," } else { "" }, Value::from(record?))?;
        }
        writeln!(out, "\n]}}")?;
        Ok(out.flush()?)
    }

    pub fn into_table(self) -> Result<Table, ReportError> {
        let headings = self.fields.iter().filter_map(|field| field.shown.clone()).collect();
        let shown_row = |row: Vec<Value>| {
            let shown = self.fields.iter().zip(&row).filter(|(field, _)| field.shown.is_some());
            Row { entries: shown.map(|(field, value)| field.entry(value)).collect(), ..Row::default() }
        };
        let rows = self.rows.map(|row| row.map(shown_row)).collect::<Result<_, _>>()?;
        Ok(Table { headings, rows, notes: self.notes, is_sectioned: false })
    }
}

/// The columns that say which cell a row is of: task, model and each varied key.
#[derive(Clone)]
pub struct Coordinates<'a>(Vec<&'a str>);

impl<'a> Coordinates<'a> {
    pub fn new(cells: &'a [Cell]) -> Self {
        Self(varied_keys(cells))
    }

    pub fn fields(&self, are_shown: bool) -> Vec<Field> {
        let keys = self.0.iter().map(|key| Field::figure(key, short_key(key), u8::MAX).written(Notation::Exact));
        let fields = ["task", "model"].map(Field::label).into_iter().chain(keys);
        fields.map(|field| if are_shown { field } else { Field::hidden(field.name) }).collect()
    }

    pub fn of(&self, run: &Run) -> Vec<Value> {
        let flat = |value: &Value| {
            if value.is_array() || value.is_object() { json!(value_label(value)) } else { value.clone() }
        };
        let varied = self.0.iter().map(|&key| run.key(key).map(flat).unwrap_or_default());
        [json!(run.task_name), json!(run.model_name)].into_iter().chain(varied).collect()
    }

    pub fn run_fields(&self) -> Vec<Field> {
        let draw = ["seed", "fold"].map(Field::hidden);
        [Field::label("id")].into_iter().chain(self.fields(false)).chain(draw).collect()
    }

    pub fn of_run(&self, run: &Run) -> Vec<Value> {
        [json!(run.id)].into_iter().chain(self.of(run)).chain([json!(run.draw.seed), json!(run.draw.fold)]).collect()
    }
}
