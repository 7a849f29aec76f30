//! The first columns of a sheet.

use serde_json::{Value, json};

use super::Cell;
use super::columns::varied_keys;
use super::sheet::Field;
use crate::scenario::{Run, short_key, value_label};

/// The columns that say which cell a row is of: task, model and each varied key.
#[derive(Clone)]
pub struct Coordinates<'a>(Vec<&'a str>);

impl<'a> Coordinates<'a> {
    pub fn new(cells: &'a [Cell]) -> Self {
        Self(varied_keys(cells))
    }

    pub fn fields(&self, are_shown: bool) -> Vec<Field> {
        let keys = self.0.iter().map(|key| Field::figure(key, short_key(key), u8::MAX).written(|it| it.to_string()));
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
