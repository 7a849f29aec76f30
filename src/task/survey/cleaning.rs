//! What lexicons write beside their entries: numbers of variants, probabilities, notes, slashes and lists.

use std::collections::HashSet;

use super::draft::Draft;
use super::values::{MOST, are_phones, is_decimal, is_spaced, likeness, share};
use crate::fault::Fault;
use crate::task::corpus::expression;
use crate::task::corpus::infer::is_number;
use crate::task::keys::{RemoveKeys, SplitKeys};

const VARIANT_NUMBER: &str = r"\s*\(\d+\)$";
const NOTE: &str = r"\s#.*";

/// The signs around a transcription, with expressions for them and for what parts two variants.
struct Enclosure {
    signs: [char; 2],
    around: &'static str,
    between: &'static str,
}

const ENCLOSURES: [Enclosure; 2] = [
    Enclosure { signs: ['/', '/'], around: "^/|/$", between: r"/\s*[,;~]?\s*/" },
    Enclosure { signs: ['[', ']'], around: r"^\[|\]$", between: r"\]\s*[,;~]\s*\[" },
];

/// Sets `remove` and `variants`, and leaves the draft as they would.
pub fn choose(draft: &mut Draft, keys: &mut SplitKeys) -> Result<(), Fault> {
    let mut from_sources = Vec::new();
    if numbers_variants(&draft.sources)? {
        remove(VARIANT_NUMBER, &mut draft.sources, &mut from_sources)?;
    }
    if share(&draft.sources, |source| source.rsplit_once(' ').is_some_and(|(_, last)| is_decimal(last))) > MOST {
        remove(r"\s+[\d.]+$", &mut draft.sources, &mut from_sources)?;
    }

    let mut from_targets = Vec::new();
    if are_phones(&draft.targets) {
        if has_notes(&draft.targets) {
            remove(NOTE, &mut draft.targets, &mut from_targets)?;
        }
        if let Some(numbers) = leading_numbers(&draft.targets) {
            remove(&numbers, &mut draft.targets, &mut from_targets)?;
        }
    }
    for Enclosure { signs: [open, close], around, between } in ENCLOSURES {
        let encloses = |value: &str| value.starts_with(open) && value.ends_with(close);
        if share(&draft.sources, encloses) > MOST {
            remove(around, &mut draft.sources, &mut from_sources)?;
        }
        if share(&draft.targets, encloses) > MOST {
            remove(around, &mut draft.targets, &mut from_targets)?;
            keys.variants = Some(between.to_owned());
            draft.transcribed = true;
        }
    }
    if !draft.transcribed {
        keys.variants = between_variants(draft).map(|sign| regex::escape(&sign.to_string()));
    }

    let [source, target] = [from_sources, from_targets].map(|all| (!all.is_empty()).then(|| all.join("|")));
    keys.remove = (source.is_some() || target.is_some()).then_some(RemoveKeys { source, target });
    Ok(())
}

fn remove(pattern: &str, values: &mut [String], patterns: &mut Vec<String>) -> Result<(), Fault> {
    let unwanted = expression(pattern)?;
    for value in values {
        *value = unwanted.replace_all(value, "").into_owned();
    }
    patterns.push(pattern.to_owned());
    Ok(())
}

/// Whether `word(2)` is another entry for `word`: it is if that has an entry too, or all are single words.
fn numbers_variants(sources: &[String]) -> Result<bool, Fault> {
    let number = expression(VARIANT_NUMBER)?;
    let words: Vec<&str> = sources.iter().filter_map(|source| Some(&source[..number.find(source)?.start()])).collect();
    let listed: HashSet<&str> = sources.iter().map(String::as_str).collect();
    let rare = 2 * words.len() < sources.len();
    Ok(share(&words, |word| listed.contains(word) || rare && word.chars().all(char::is_alphabetic)) > 0.5)
}

/// `#` may also be a phone, the boundary of a word; but only other phones follow that.
fn has_notes(targets: &[String]) -> bool {
    let before = targets.iter().map(|target| target.split(" #").next().unwrap_or_default());
    let phones: HashSet<&str> = before.flat_map(str::split_whitespace).collect();
    let notes: Vec<&str> = targets.iter().filter_map(|target| Some(target.split_once(" #")?.1)).collect();
    share(&notes, |note| note.split_whitespace().any(|word| word != "#" && !phones.contains(word))) > 0.5
}

/// An expression for the probabilities before the phones. SAMPA has phones such as `9`, so a whole
/// number counts only in a place where every entry has a number.
fn leading_numbers(targets: &[String]) -> Option<String> {
    let count = |target: &String| target.split_whitespace().take_while(|word| is_number(word)).count();
    let has_decimal = |target: &String| target.split_whitespace().take(count(target)).any(is_decimal);
    match targets.iter().map(count).min() {
        Some(count @ 1..) => Some(format!(r"^(?:-?\.?\d\S*\s+){{{count}}}(?:\d*\.\d+\s+)*")),
        _ => targets.iter().any(has_decimal).then(|| r"^(?:\d*\.\d+\s+)+".to_owned()),
    }
}

/// The sign between outputs that are much alike, where single words have no such sign themselves.
fn between_variants(draft: &Draft) -> Option<char> {
    [',', ';', '|', '~', '/'].into_iter().find(|&sign| {
        let lists: Vec<&String> = draft.targets.iter().filter(|target| target.contains(sign)).collect();
        let alike = |list: &str| {
            let mut variants = list.split(sign).map(str::trim);
            variants.next().zip(variants.next()).is_some_and(|(a, b)| !a.is_empty() && likeness(a, b) >= 0.5)
        };
        share(&lists, alike) > 0.5
            && 2 * lists.len() <= draft.targets.len()
            && share(&draft.sources, is_spaced) < 0.5
            && share(&draft.sources, |source| source.contains(sign)) < 0.01
    })
}
