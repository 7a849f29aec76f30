//! Pairs that are in no columns: inline, in parallel files, or found by a pattern.

use regex::Regex;

use super::collector::{Collector, Fields, Reading, expression};
use super::infer;
use super::text::Text;
use crate::fault::Fault;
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
    for ((a, source), (b, target)) in left.into_iter().zip(right) {
        if !trim(source).is_empty() || !trim(target).is_empty() {
            collector.add([a, b], Fields::new(source, target, None)).map_err(|fault| sources.at(a, fault))?;
        }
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
        if unmatched.len() == text.lines().count() {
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
