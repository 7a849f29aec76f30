//! The top level of a scenario file, and the JSON Schema of the whole of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::reference::ReferenceKeys;
use super::source;
use crate::fst::AutomatonKeys;
use crate::learn::{KINDS, Kind};
use crate::task::{GrammarKeys, TaskKeys};

/// Automata, grammars, tasks and models, and the experiments that combine them.
#[derive(JsonSchema)]
#[schemars(title = "translab scenario", deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used: the values are read from the tree, which knows their places")]
struct ScenarioKeys {
    /// What the scenario is about, in one line.
    title: Option<String>,
    /// Files or built-in scenarios whose automata, grammars, tasks and models are added. Later ones win.
    include: Option<Vec<String>>,
    /// Deterministic transducers, by name.
    automata: Option<BTreeMap<String, AutomatonKeys>>,
    /// Synchronous grammars, by name.
    grammars: Option<BTreeMap<String, GrammarKeys>>,
    /// What to learn, by name. A name with braces, as "{language}", makes a task for each file that fits `train.file`.
    tasks: Option<BTreeMap<String, TaskKeys>>,
    /// The learners and their settings, by name.
    models: Option<BTreeMap<String, ModelKeys>>,
    /// Which models run on which tasks. With none, every model runs on every task with seed 1.
    experiments: Option<Vec<ExperimentKeys>>,
    /// Published figures, shown beside the measured ones.
    references: Option<Vec<ReferenceKeys>>,
}

/// Every combination of some tasks, models, varied keys and seeds.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct ExperimentKeys {
    /// What it is called, such as "Table 1". Tables and charts show it beside the names of its tasks.
    title: Option<String>,
    /// What its runs are there to show, in a sentence or two. The lab prints it with each of them.
    note: Option<String>,
    /// The names of tasks; by default, all.
    #[schemars(length(min = 1))]
    tasks: Option<Vec<String>>,
    /// The names of models; by default, all.
    #[schemars(length(min = 1))]
    models: Option<Vec<String>>,
    /// How many seeds, from 1 up, or a list of them; by default 1.
    seeds: Option<Seeds>,
    /// Keys that start with `task.` or `model.`, each with a list of values to try.
    vary: Option<Map<String, Value>>,
    /// Keys that start with `task.` or `model.`, each with one value. They are no part of a run's id.
    set: Option<Map<String, Value>>,
    /// Whether to extract a machine from each model, and report on that too; by default false.
    extract: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Seeds {
    Count(#[schemars(range(min = 1))] u64),
    List(#[schemars(length(min = 1))] Vec<u64>),
}

/// The keys of any one of [`KINDS`], told apart by `kind`.
struct ModelKeys;

impl JsonSchema for ModelKeys {
    fn schema_name() -> Cow<'static, str> {
        "ModelKeys".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "oneOf": KINDS.iter().map(|kind| kind_schema(kind, generator)).collect::<Vec<_>>() })
    }
}

fn kind_schema(kind: &Kind, generator: &mut SchemaGenerator) -> Value {
    let mut schema = (kind.schema)(generator).to_value();
    schema["properties"]["kind"] = json!({ "description": "The kind of model.", "type": "string", "const": kind.name });
    schema["properties"]["preset"] = json!({
        "description": "A built-in preset, or the path of a TOML file, to start from. Keys given here win.",
        "type": "string",
        "examples": source::presets(kind.name).map(|(name, _)| name).collect::<Vec<_>>(),
    });
    // Another program's translations cannot be asked for a labelled input.
    if kind.name != "predictions" {
        schema["properties"]["categories"] = json!({
            "description": "Word categories round the model: \"auto\" to find them, \"none\", or the path of a file.",
            "type": "string",
            "minLength": 1,
            "examples": ["auto", "none"],
        });
    }
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = [json!("kind")].into_iter().chain(required).collect();
    schema["additionalProperties"] = false.into();
    schema
}

/// The schema that scenarios are checked against.
pub fn scenario_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
        // Draft 7 is the one that every TOML editor reads.
        let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
        settings.into_generator().into_root_schema_for::<ScenarioKeys>().to_value()
    });
    &SCHEMA
}

/// The JSON Schema of a scenario file, for editors.
pub fn json_schema() -> Value {
    scenario_schema().clone()
}
