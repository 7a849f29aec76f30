//! Pairs that are not in a table: inline, in parallel files, found by a pattern, or in JSON Lines.

use std::borrow::Cow;

use regex::Regex;
use serde_json::{Map, Value};

use super::collector::{Collector, Fields, Reading, expression};
use super::infer;
use super::text::Text;
use crate::fault::{Fault, suggest};
use crate::task::keys::{Column, Columns, SplitKeys};
use crate::task::tokens::{Form, trim};
use crate::text::counted;

/// The unmatched lines that a warning shows.
const SHOWN_LINES: usize = 3;

pub fn inline(pairs: &[Vec<String>], mut collector: Collector) -> Result<Reading, Fault> {
    for (place, pair) in pairs.iter().enumerate() {
        let part = |part: usize| pair.get(part).map_or("", String::as_str);
        let added = collector.add([place + 1; 2], Fields::new(part(0), part(1), Some(part(2))));
        added.map_err(|fault| fault.under(place).under("pairs"))?;
    }
    collector.finish(None)
}

pub fn parallel(sources: &Text, targets: &Text, mut collector: Collector) -> Result<Reading, Fault> {
    let [left, right] = infer::parallel_lines(sources, targets)?;
    let mut half_blank = Vec::new();
    for ((a, source), (b, target)) in left.into_iter().zip(right) {
        match [source, target].map(|line| trim(line).is_empty()) {
            [true, true] => continue,
            [false, false] => {}
            _ => half_blank.push(a),
        }
        collector.add([a, b], Fields::new(source, target, None)).map_err(|fault| sources.at(a, fault))?;
    }
    if let Some(&first) = half_blank.first() {
        let count = counted(half_blank.len(), "line");
        let fault = Fault::new(format!("only one of the two files is blank on {count}, first on line {first}"))
            .help("that side is read as the empty string; check that the files are still in step");
        collector.warnings.push(targets.at(first, sources.show(first, fault)));
    }
    collector.finish(Some([sources, targets]))
}

pub fn matching(text: &Text, pattern: &str, mut collector: Collector) -> Result<Reading, Fault> {
    let (regex, groups) = compile(pattern).map_err(|fault| fault.under("pattern"))?;
    let features = regex.capture_names().position(|group| group == Some("features"));
    let mut places = regex.capture_locations();
    let mut unmatched = Vec::new();
    for (number, line) in text.lines() {
        let line = Form::Nfc.apply(line);
        // Padding is no part of a pair, but before an empty side it is what the pattern looks for.
        match [trim(&line), &line].into_iter().find(|line| regex.captures_read(&mut places, line).is_some()) {
            Some(line) => {
                let found = |group| places.get(group).map_or("", |(start, end)| &line[start..end]);
                let fields = Fields::new(found(groups[0]), found(groups[1]), features.map(found));
                collector.add([number; 2], fields).map_err(|fault| text.at(number, fault))?;
                let mut read: Vec<_> = groups.into_iter().chain(features).filter_map(|it| places.get(it)).collect();
                read.sort_unstable();
                let mut from = 0;
                for (start, end) in read.into_iter().chain([(line.len(), line.len())]) {
                    collector.discarded.note(number, line.get(from..start).unwrap_or(""));
                    from = from.max(end);
                }
            }
            None => {
                collector.discarded.note(number, &line);
                unmatched.push(number);
            }
        }
    }
    if !unmatched.is_empty() {
        let count = counted(unmatched.len(), "line");
        let name = text.path.display();
        let shown = |message: String| {
            let lines = unmatched.iter().take(SHOWN_LINES);
            lines.fold(Fault::new(message), |fault, &number| text.show(number, fault)).under("pattern")
        };
        if collector.corpus.pairs.is_empty() {
            return Err(shown(format!("the pattern matches no line of `{name}`")));
        }
        collector.warnings.push(shown(format!("left out {count} of `{name}` that the pattern does not match")));
    }
    collector.finish(Some([text; 2]))
}

/// The expression, and the numbers of its two groups.
fn compile(pattern: &str) -> Result<(Regex, [usize; 2]), Fault> {
    let regex = expression(pattern)?;
    let group = |name| {
        regex.capture_names().position(|group| group == Some(name)).ok_or_else(|| {
            Fault::new(format!("the pattern has no group named `{name}`"))
                .help("mark both sides, as in 'IN: (?<source>.*) OUT: (?<target>.*)'")
        })
    };
    let groups = [group("source")?, group("target")?];
    Ok((regex, groups))
}

/// JSON Lines has an object on each line, whose fields are the columns.
pub fn json(text: &Text, keys: &SplitKeys, mut collector: Collector) -> Result<Reading, Fault> {
    let named = |name: &str| Columns::Name(name.to_owned());
    let [sources, targets] = keys.columns.clone().unwrap_or([named("source"), named("target")]).map(|side| side.list());
    let features = keys.features.as_ref().map(Columns::list).unwrap_or_default();
    let columns = [&sources, &targets, &features].into_iter().flatten();
    let named: Vec<_> = columns.filter_map(|it| if let Column::Name(name) = it { Some(name) } else { None }).collect();
    for (number, line) in text.lines() {
        let mut add = || {
            let record = Record::parse(line)?;
            let sides = [record.texts(&sources, " ")?, record.texts(&targets, " ")?];
            let features = record.texts(&features, collector.between_features())?;
            let fields = Fields { sides, features };
            let others = record.0.iter().filter(|(name, _)| !named.contains(&name));
            collector.pass_over(number, &fields, others.map(|(name, value)| format!("{name} {value}")));
            collector.add([number; 2], fields)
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
