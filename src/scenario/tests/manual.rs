//! The manual's tables of keys have every key that is declared and no other, each with its true default.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::learn::{self, Keys, Settings};
use crate::scenario::form::Form;
use crate::scenario::keys::scenario_schema;
use crate::scenario::section::Section;

/// The keys in the tables under a heading, each with its defaults as they are written: one for each trainer that
/// differs, or none.
fn documented(page: &str, heading: &str) -> BTreeMap<String, Vec<String>> {
    let text = std::fs::read_to_string(format!("{}/docs/{page}.md", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (_, section) = text.split_once(&format!("# {heading}\n")).unwrap_or_else(|| panic!("{page}: {heading}"));
    let mut keys = BTreeMap::new();
    for table in section.split("\n#").next().unwrap().trim().split("\n\n").filter(|it| it.starts_with("| key |")) {
        for row in table.lines().skip(2) {
            let cells = Vec::from_iter(row.split('|').map(str::trim));
            let names = items(cells[1]);
            let defaults = if table.starts_with("| key | default |") { cells[2] } else { "" };
            let defaults = Vec::from_iter(defaults.split("; ").map(items));
            for (place, name) in names.iter().enumerate() {
                let own = defaults.iter().map(|all| all.get(place).unwrap_or(&all[0]).clone());
                keys.insert(name.clone(), own.collect());
            }
        }
    }
    keys
}

/// A cell's items, which have a comma and a space between them, outside any backticks.
fn items(cell: &str) -> Vec<String> {
    let marked =
        cell.split('`').enumerate().map(|(at, part)| if at % 2 == 0 { part.replace(", ", "\n") } else { part.into() });
    marked.collect::<String>().split('\n').map(str::to_owned).collect()
}

#[track_caller]
fn assert_written(written: &str, default: &Value, what: &str) {
    let read = |text: &str| serde_json::from_str::<Value>(text).ok();
    let written = read(written).or(read(&written.replace(',', ""))).unwrap_or(written.into());
    let is_same = written.as_f64().map_or(written == *default, |number| default.as_f64() == Some(number));
    assert!(is_same, "{what} is {default} by default, and the manual says {written}");
}

#[test]
fn the_tables_of_a_scenarios_keys_follow_the_schema() {
    let task = "/properties/tasks/additionalProperties";
    let automaton = "/properties/automata/additionalProperties";
    let tables: [(String, &str, &[&str]); 9] = [
        (String::new(), "scenarios", &["Scenarios"]),
        ("/properties/experiments/items".into(), "scenarios", &["Experiments"]),
        ("/properties/references/items".into(), "scenarios", &["References"]),
        (task.into(), "data", &["A task's keys"]),
        (format!("{task}/properties/train"), "data", &["Splits", "Reading a file"]),
        (format!("{task}/properties/tokens"), "data", &["Symbols"]),
        (format!("{task}/properties/noise"), "generated", &["Noise"]),
        (automaton.into(), "machines", &["An automaton's keys"]),
        (format!("{automaton}/properties/random"), "machines", &["Random machines"]),
    ];
    for (pointer, page, headings) in tables {
        let written = BTreeMap::from_iter(headings.iter().flat_map(|heading| documented(page, heading)));
        let forms = Form::all(scenario_schema().pointer(&pointer).unwrap());
        let form = forms.into_iter().find(|form| form.keys().next().is_some()).unwrap();
        assert_eq!(BTreeSet::from_iter(written.keys().map(String::as_str)), form.keys().collect(), "{headings:?}");
        for (key, defaults) in &written {
            let default = &form["properties"][key]["default"];
            if !default.is_null() {
                assert_written(&defaults[0], default, key);
            }
        }
    }
}

#[test]
fn the_tables_of_each_kinds_keys_follow_its_settings() {
    for form in Form::all(Section::Models.schema()) {
        let kind = form.tag().unwrap();
        let (page, trainers): (_, &[&str]) = match kind {
            "copy" => continue,
            "predictions" => ("models", &[]),
            "dtrnn" => ("dtrnn", &["alopex", "gradient", "lexicon"]),
            "srn" => ("srn", &["adam", "online"]),
            "ostia" | "rpni" | "joint" => ("transducers", &[]),
            _ => ("networks", &[]),
        };
        let mut written = if page == "networks" { documented(page, "Training") } else { BTreeMap::new() };
        written.extend(documented(page, &format!("`{kind}`")));
        let declared = form.keys().filter(|key| !["kind", "preset", "categories"].contains(key));
        assert_eq!(BTreeSet::from_iter(written.keys().map(String::as_str)), declared.collect(), "{kind}");
        if kind == "predictions" {
            continue;
        }
        let settings = |keys: Keys| (learn::kind(kind).unwrap().resolve)(keys).unwrap().settings();
        let others = trainers.iter().skip(1).map(|trainer| json!({ "trainer": trainer }).settings());
        let variants = Vec::from_iter([Keys::new()].into_iter().chain(others).map(settings));
        for (key, defaults) in &written {
            let variants = if key == "trainer" { &variants[..1] } else { &variants };
            // One default is every trainer's, and several are those of the last ones.
            for (settings, written) in variants.iter().rev().zip(defaults.iter().rev().cycle()) {
                if let Some(default) = settings.get(key) {
                    assert_written(written, default, &format!("`{key}` of `{kind}`"));
                }
            }
        }
    }
}
