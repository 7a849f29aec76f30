//! What files have beside their entries: comments, numbers of variants, probabilities, notes, slashes and placeholders.

use std::collections::HashSet;

use super::judge::Contents;
use super::values::{MOST, RawPairs, are_phones, is_decimal, is_spaced, share};
use crate::fault::Fault;
use crate::task::corpus::infer::{PLACEHOLDERS, is_number};
use crate::task::corpus::{expression, is_comment};
use crate::task::keys::{RemoveKeys, SplitKeys};
use crate::text::likeness;

const VARIANT_NUMBER: &str = r"\s*\(\d+\)$";
/// The signs around a transcription, with expressions for them and for what parts two variants.
const ENCLOSURES: [([char; 2], &str, &str); 2] =
    [(['/', '/'], "^/|/$", r"/\s*[,;~]?\s*/"), (['[', ']'], r"^\[|\]$", r"\]\s*[,;~]\s*\[")];

/// Adds to `remove` and sets `variants`, and leaves the pairs as they would. The items of lists are left alone.
pub fn choose(raw: &mut RawPairs, keys: &mut SplitKeys) -> Result<(), Fault> {
    let mut patterns = [Vec::new(), Vec::new()];
    let mut remove = |raw: &mut RawPairs, side: usize, pattern: Option<&str>| {
        let Some(pattern) = pattern.filter(|_| !raw.spaced[side]) else { return Ok::<_, Fault>(()) };
        let unwanted = expression(pattern)?;
        raw.sides[side].iter_mut().for_each(|value| *value = unwanted.replace_all(value, "").into_owned());
        patterns[side].push(pattern.to_owned());
        Ok(())
    };
    remove(raw, 1, keys.remove.take().and_then(|known| known.target).as_deref())?;
    (0..2).try_for_each(|side| remove(raw, side, placeholders(&raw.sides[side], &raw.sides[1 - side]).as_deref()))?;
    remove(raw, 0, numbers_variants(&raw.sides[0])?.then_some(VARIANT_NUMBER))?;
    let has_weight = |source: &str| source.rsplit_once(' ').is_some_and(|(_, last)| is_decimal(last));
    remove(raw, 0, (share(&raw.sides[0], has_weight) > MOST).then_some(r"\s+[\d.]+$"))?;
    if are_phones(&raw.sides[1]) {
        remove(raw, 1, has_notes(&raw.sides[1]).then_some(r"\s#.*"))?;
        remove(raw, 1, leading_numbers(&raw.sides[1]).as_deref())?;
    }
    keys.variants = between_variants(&raw.sides).map(|sign| regex::escape(&sign.to_string()));
    for ([open, close], around, between) in ENCLOSURES {
        // The brackets of a parse are nested.
        let is_flat = |value: &str| value.split(']').all(|part| part.matches('[').count() < 2);
        let encloses = |it: &str| it.is_empty() || it.starts_with(open) && it.ends_with(close) && is_flat(it);
        let is_one = |source: &str| encloses(source) && source.matches([open, close]).count() <= 2;
        remove(raw, 0, (share(&raw.sides[0], is_one) == 1.0).then_some(around))?;
        if share(&raw.sides[1], encloses) > MOST {
            remove(raw, 1, Some(around))?;
            (keys.variants, raw.transcribed) = (Some(between.to_owned()), true);
        }
    }
    let [source, target] = patterns.map(|all| (!all.is_empty()).then(|| all.join("|")));
    keys.remove = (source.is_some() || target.is_some()).then_some(RemoveKeys { source, target });
    Ok(())
}

/// An expression for those that stand beside several words unlike them, and are no labels.
fn placeholders(values: &[String], others: &[String]) -> Option<String> {
    let is_used = |mark: &&str| {
        let beside = values.iter().zip(others).filter(|(value, other)| value == mark && likeness(mark, other) < 0.5);
        HashSet::<_>::from_iter(beside).len() >= (values.len() / 1000).max(2)
    };
    let used = Vec::from_iter(PLACEHOLDERS.into_iter().filter(is_used).map(regex::escape));
    (!used.is_empty() && Contents::of(&[values, others])[0] != Contents::Tags)
        .then(|| format!("^({})$", used.join("|")))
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
fn between_variants([sources, targets]: &[Vec<String>; 2]) -> Option<char> {
    [',', ';', '|', '~', '/'].into_iter().find(|&sign| {
        let lists: Vec<&String> = targets.iter().filter(|target| target.contains(sign)).collect();
        let alike = |list: &str| {
            let mut variants = list.split(sign).map(str::trim);
            variants.next().zip(variants.next()).is_some_and(|(a, b)| !a.is_empty() && likeness(a, b) >= 0.5)
        };
        share(&lists, alike) > 0.5
            && 2 * lists.len() <= targets.len()
            && share(sources, is_spaced) < 0.5
            && share(sources, |source| source.contains(sign)) < 0.01
    })
}

const COMMENT_SIGNS: [char; 6] = ['#', ';', '%', '/', '!', '-'];

/// The marks that begin comments and nothing else. A lexicon may have entries for `#` and `;` too, so a mark
/// alone does not tell.
pub fn comment_marks(lines: &[&str]) -> Option<Vec<String>> {
    let (marked, entries): (Vec<&str>, Vec<&str>) =
        lines.iter().partition(|line| line.trim_start().starts_with(COMMENT_SIGNS));
    if marked.is_empty() || entries.is_empty() {
        return None;
    }
    let tabbed = share(&entries, |line| line.trim().contains('\t')) > 0.5;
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
    Some(marks).filter(|marks| !marks.is_empty())
}
