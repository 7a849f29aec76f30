//! What lexicons write beside their entries: comments, numbers of variants, probabilities, notes, slashes and lists.

use std::collections::HashSet;

use super::values::{MOST, RawPairs, are_phones, is_decimal, is_spaced, likeness, share};
use crate::fault::Fault;
use crate::task::corpus::infer::is_number;
use crate::task::corpus::{expression, is_comment};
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

/// Sets `remove` and `variants`, and leaves the pairs as they would.
pub fn choose(raw: &mut RawPairs, keys: &mut SplitKeys) -> Result<(), Fault> {
    let mut from_sources = Vec::new();
    if numbers_variants(&raw.sources)? {
        remove(VARIANT_NUMBER, &mut raw.sources, &mut from_sources)?;
    }
    if share(&raw.sources, |source| source.rsplit_once(' ').is_some_and(|(_, last)| is_decimal(last))) > MOST {
        remove(r"\s+[\d.]+$", &mut raw.sources, &mut from_sources)?;
    }

    let mut from_targets = Vec::new();
    if are_phones(&raw.targets) {
        if has_notes(&raw.targets) {
            remove(NOTE, &mut raw.targets, &mut from_targets)?;
        }
        if let Some(numbers) = leading_numbers(&raw.targets) {
            remove(&numbers, &mut raw.targets, &mut from_targets)?;
        }
    }
    for Enclosure { signs: [open, close], around, between } in ENCLOSURES {
        let encloses = |value: &str| value.starts_with(open) && value.ends_with(close);
        if share(&raw.sources, encloses) > MOST {
            remove(around, &mut raw.sources, &mut from_sources)?;
        }
        if share(&raw.targets, encloses) > MOST {
            remove(around, &mut raw.targets, &mut from_targets)?;
            keys.variants = Some(between.to_owned());
            raw.transcribed = true;
        }
    }
    if !raw.transcribed {
        keys.variants = between_variants(raw).map(|sign| regex::escape(&sign.to_string()));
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
fn between_variants(raw: &RawPairs) -> Option<char> {
    [',', ';', '|', '~', '/'].into_iter().find(|&sign| {
        let lists: Vec<&String> = raw.targets.iter().filter(|target| target.contains(sign)).collect();
        let alike = |list: &str| {
            let mut variants = list.split(sign).map(str::trim);
            variants.next().zip(variants.next()).is_some_and(|(a, b)| !a.is_empty() && likeness(a, b) >= 0.5)
        };
        share(&lists, alike) > 0.5
            && 2 * lists.len() <= raw.targets.len()
            && share(&raw.sources, is_spaced) < 0.5
            && share(&raw.sources, |source| source.contains(sign)) < 0.01
    })
}

const COMMENT_SIGNS: [char; 6] = ['#', ';', '%', '/', '!', '-'];

/// The marks that begin comments and nothing else. A lexicon may have entries for `#` and `;` too, so a mark
/// alone does not tell.
pub fn comment_marks(lines: &[&str], tabbed: bool) -> Vec<String> {
    let (marked, entries): (Vec<&str>, Vec<&str>) =
        lines.iter().partition(|line| line.trim_start().starts_with(COMMENT_SIGNS));
    if marked.is_empty() || entries.is_empty() {
        return Vec::new();
    }
    let known: HashSet<&str> = entries.iter().flat_map(|line| line.split_whitespace().skip(1)).collect();
    let is_entry = |line: &str| match line.split_once('\t') {
        Some((first, rest)) if tabbed => !first.starts_with("# ") && !rest.trim().is_empty(),
        _ if tabbed => false,
        _ => {
            let words: Vec<&str> = line.split_whitespace().collect();
            let in_columns = words.first().is_some_and(|first| first.trim_matches(COMMENT_SIGNS).contains([',', ';']));
            in_columns || words.len() > 1 && words[1..].iter().all(|word| known.contains(word))
        }
    };
    let mut marks = Vec::new();
    for mark in ["#", "##", "# ", ";;;", ";;", "; ", "//", "%%", "% ", "! ", "-- "].map(str::to_owned) {
        let new =
            marked.iter().filter(|line| is_comment(line, std::slice::from_ref(&mark)) && !is_comment(line, &marks));
        if new.clone().next().is_some() && !new.clone().any(|line| is_entry(line)) {
            marks.push(mark);
        }
    }
    marks
}
