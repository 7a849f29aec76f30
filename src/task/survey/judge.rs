//! What a column holds, and whether two sides look like pairs. Only their values have a say.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::values::{MOST, RawPairs, are_recordings, is_spaced, mean_likeness, share, tag_separator};
use crate::fault::Fault;
use crate::task::corpus::header::{FEW_ROWS, may_begin_with_header};
use crate::task::corpus::infer::{PLACEHOLDERS, is_number};
use crate::task::keys::SplitKeys;

const MAX_TAGS: usize = 100;
/// Columns this alike spell the same words, as a few lemmas and their many forms do.
pub const RELATED: f64 = 0.3;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Contents {
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "numbers or codes")]
    Codes,
    #[strum(to_string = "a tag")]
    Tags,
    /// Never a side, for this reason.
    #[strum(to_string = "{0}")]
    Unfit(&'static str),
}

impl Contents {
    const CONSTANT: Self = Self::Unfit("nearly constant");
    const RUNNING: Self = Self::Unfit("a running number");

    /// Of each of these columns. A row that is repeated, as in running text, counts once.
    pub fn of(columns: &[&[String]]) -> Vec<Self> {
        let (mut met, height) = (HashSet::new(), columns.iter().map(|column| column.len()).min().unwrap_or(0));
        let is_new = |&row: &usize| met.insert(Vec::from_iter(columns.iter().map(|column| &column[row])));
        let rows = Vec::from_iter((0..height).filter(is_new));
        let alone = Vec::from_iter(columns.iter().map(|it| Self::alone(rows.iter().map(|&row| &*it[row]).collect())));
        let texts = || columns.iter().zip(&alone).filter(|(_, contents)| **contents == Self::Text);
        let digits = |value: &String| BTreeSet::from_iter(value.chars().filter(|c| ('1'..='9').contains(c)));
        let share_digits = matches!(columns, [a, b] if a.iter().map(digits).eq(b.iter().map(digits)));
        let settled = |(own, &contents): (&&[String], &Self)| match contents {
            Self::Tags | Self::CONSTANT if texts().any(|(other, _)| mean_likeness(own, other) > RELATED) => Self::Text,
            Self::Codes | Self::RUNNING if share_digits => Self::Text,
            _ => contents,
        };
        columns.iter().zip(&alone).map(settled).collect()
    }

    fn alone(mut values: Vec<&str>) -> Self {
        if share(&values, |value| value.is_empty() || PLACEHOLDERS.contains(&value)) > 0.5 {
            return Self::Unfit("mostly empty");
        }
        values.retain(|value| !value.is_empty());
        let (mut counts, is_enough) = (HashMap::new(), values.len() >= FEW_ROWS);
        values.iter().for_each(|&value| *counts.entry(value).or_insert(0.0) += 1.0);
        let has_digits = |value: &str| value.as_bytes().windows(3).any(|run| run.iter().all(u8::is_ascii_digit));
        let is_serial = |value| numbered(value).zip(numbered(values[0])).is_some_and(|(own, first)| own.0 == first.0);
        let is_code = |value| is_number(value) || has_digits(value) || is_serial(value) || value.contains("://");
        match () {
            _ if tag_separator(&values).is_some() => Self::Tags,
            _ if is_enough && counts.values().any(|&count| count > MOST * values.len() as f64) => Self::CONSTANT,
            _ if counts_up(&values) => Self::RUNNING,
            _ if is_enough && counts.len() <= MAX_TAGS.min(values.len() / 3) => Self::Tags,
            _ if values.iter().filter(|it| is_code(it)).count() as f64 > MOST * values.len() as f64 => Self::Codes,
            _ => Self::Text,
        }
    }
}

/// What stands before the number at its end, and that number.
fn numbered(value: &str) -> Option<(&str, u128)> {
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem, value[stem.len()..].parse().ok()?))
}

/// Whether the numbers mostly go up by one, or nearly always rise. All strings of bits do so too, but lack high digits.
fn counts_up(values: &[&str]) -> bool {
    let numbers = Vec::from_iter(values.iter().filter(|it| !is_spaced(it)).filter_map(|it| Some(numbered(it)?.1)));
    let steps = |test: fn(&&[u128]) -> bool| numbers.windows(2).filter(test).count() as f64 / values.len() as f64;
    values.iter().any(|value| value.contains(if values.len() > 10 { '9' } else { '2' }))
        && (steps(|two| two[1].checked_sub(two[0]) == Some(1)) >= 0.5 || steps(|two| two[0] < two[1]) > MOST)
}

/// What shows that these are not the file's pairs. Lesser doubts become warnings.
pub fn flaw(raw: &mut RawPairs, keys: &SplitKeys) -> Option<Fault> {
    let RawPairs { sides, warnings, .. } = raw;
    if keys.columns.is_none() && may_begin_with_header(&sides[..]) {
        warnings.push(Fault::new("the first pair looks like a header").help("if it is, leave it out with `skip`"));
    }
    let own = if are_recordings(&sides[0]) { Vec::new() } else { Contents::of(&[&sides[0], &sides[1]]) };
    for ((side, name), &contents) in ["source", "target"].into_iter().enumerate().zip(&own) {
        // A sentence may be translated into a formula, but a word hardly is.
        let has_words = [0, 1 - side].iter().any(|&side| share(&sides[side], is_spaced) < 0.5);
        let has = |it: &str, sign| side == 0 && it.starts_with(sign) || has_words && it.contains(sign);
        let bracket = ['(', '[', '{', '<'].into_iter().find(|&sign| share(&sides[side], |it| has(it, sign)) > MOST);
        let is_at_seam = |it: &str, sign| if side == 0 { it.ends_with(sign) } else { it.starts_with(sign) };
        let separator = ['=', ':', '&', '|', '-', '/']
            .into_iter()
            .find(|&it| share(&sides[side], |value| is_at_seam(value, it)) > MOST);
        let verdict = Fault::new(format!("the {name} is {contents}"));
        if matches!((contents, side), (Contents::Unfit(_), _) | (Contents::Tags, 0)) {
            return Some(verdict);
        } else if let Some(sign) = bracket.or(separator) {
            return Some(Fault::new(format!("nearly every {name} has a `{sign}`")));
        } else if contents == Contents::Tags || contents == Contents::Codes && own.contains(&Contents::Text) {
            warnings.push(verdict.help("if that is not what you mean to learn, this file has no pairs for it"));
        }
    }
    None
}

/// Where only spaces part the fields, a part of speech or a count may stand among the phones, always first or last.
pub fn flaw_in_phones(targets: &[String]) -> Option<Fault> {
    // Kaldi marks a phone's place in its word, as in `b_B`.
    let words = targets.iter().map(|it| Vec::from_iter(it.split_whitespace().filter_map(|it| it.split('_').next())));
    let long = Vec::from_iter(words.filter(|words| words.len() > 3));
    let inner: HashSet<&str> = long.iter().flat_map(|words| &words[1..words.len() - 1]).copied().collect();
    let are_tags = |ends: Vec<&str>| {
        let recur = (2..=ends.len() / 2).contains(&HashSet::<_>::from_iter(&ends).len());
        (recur || share(&ends, is_number) > MOST) && share(&ends, |end| inner.contains(end)) < 0.05
    };
    let ends = [long.iter().map(|it| it[0]).collect(), long.iter().map(|it| it[it.len() - 1]).collect()];
    (long.len() >= FEW_ROWS.max(targets.len() / 2) && ends.into_iter().any(are_tags))
        .then(|| Fault::new("each target begins or ends with a tag or a count"))
}
