//! Whether a first row names the columns: by the usual names, or by being unlike the rows under it.

use std::collections::HashMap;

use super::infer::{PLACEHOLDERS, is_number, names_recording};
use super::table::{Row, Table, folded};
use crate::text::likeness;

/// So many columns and rows are looked at.
const HEADER_COLUMNS: usize = 20;
const HEADER_SAMPLE: usize = 20_000;
/// Fewer rows than this do not show what is usual in a column.
pub const FEW_ROWS: usize = 5;

/// What people call the columns of a corpus.
const COLUMN_NAMES: &str = "source src target tgt trg input output in out word words spelling orthography \
    grapheme graphemes pronunciation pron transcription phoneme phonemes phones ipa sampa lemma form inflected tags \
    features msd uf sf ur sr underlying surface sentence text translation original command commands action \
    actions id freq frequency count label segments native roman romanized romanization transliteration latin cyrillic \
    singular plural infinitive past present base stem historical modern wrong correct misspelling correction \
    noisy clean raw normalized normalised gold prediction english spanish french german italian portuguese dutch russian polish czech swedish finnish hungarian turkish \
    greek arabic hebrew persian hindi chinese pinyin japanese korean";
/// Each of these may be a word too.
const LANGUAGE_CODES: &str = "ar cs da de el en es fa fi fr he hi hu it ja ko nl no pl pt ro ru sv tr uk zh \
    ara deu eng fra hin ita jpn kor nld por rus spa zho";

/// What a first row is.
#[derive(PartialEq)]
enum FirstRow {
    Pair,
    Doubtful,
    Header,
}

/// How a value is unlike those below it.
#[derive(PartialEq)]
enum Oddity {
    /// It is a word over numbers or paths.
    Kind,
    /// It alone has Latin letters, or a capital.
    Script,
    Capital,
    /// It is one word, which the strings of words below it never have.
    LoneWord,
    /// That is common enough in a pair.
    RareLetter,
}

/// Whether the first row that is read as a pair looks like a header. This only ever draws a warning.
pub fn is_stray_header(first: Row, table: &Table, header: Option<Row>) -> bool {
    if header.is_some() { has_usual_names(first.fields()) } else { judge(&downwards(first, table)) != FirstRow::Pair }
}

/// The same for the first values of some columns.
pub fn may_begin_with_header(columns: &[Vec<String>]) -> bool {
    let columns = columns.iter().map(|column| column.iter().take(HEADER_SAMPLE).map(String::as_str).collect());
    judge(&Vec::from_iter(columns)) != FirstRow::Pair
}

/// Whether a row plainly names the columns of the rows under it.
pub fn is_header(row: Row, table: &Table) -> bool {
    judge(&downwards(row, table)) == FirstRow::Header
}

/// The columns, from this row on.
fn downwards<'a>(first: Row<'a>, table: &'a Table) -> Vec<Vec<&'a str>> {
    let rows = table.rows().filter(|row| row.line >= first.line).take(HEADER_SAMPLE);
    (0..first.len.min(HEADER_COLUMNS)).map(|column| rows.clone().map(|row| row.field(column)).collect()).collect()
}

fn judge(columns: &[Vec<&str>]) -> FirstRow {
    let columns = Vec::from_iter(columns.iter().filter_map(|column| column.split_first()));
    let names = columns.iter().map(|(name, _)| **name);
    let mut oddities = Vec::from_iter(columns.iter().enumerate().filter_map(|(place, it)| oddity(it.0, it.1, place)));
    let is_alike = |[a, b]: [&str; 2]| a.contains(char::is_alphabetic) && likeness(a, b) > 0.4;
    if columns.windows(2).any(|two| is_alike([two[0].0, two[1].0])) {
        // A word brings its odd letters to both sides.
        oddities.retain(|oddity| !matches!(oddity, Oddity::Capital | Oddity::RareLetter));
    }
    let has = |oddity| oddities.contains(&oddity);
    // In a toy file, every row may be like `src1, tgt1`.
    let row = |place: usize| columns.iter().filter_map(move |(_, below)| below.get(place).copied());
    let has_names = has_usual_names(names.clone()) && !(has_usual_names(row(0)) && has_usual_names(row(1)));
    if has_names || has(Oddity::Kind) || are_numbered(&columns) {
        return FirstRow::Header;
    }
    let is_respelling = |two: &[(&&str, &[&str])]| {
        let rows = two[0].1.iter().zip(two[1].1).take(100);
        let unlike = rows.clone().filter(|&(a, b)| !is_alike([a, b])).count();
        rows.len() >= FEW_ROWS && 20 * unlike <= rows.len() && likeness(two[0].0, two[1].0) < 0.2
    };
    let unrepeated = columns.iter().filter(|(name, below)| !below.contains(name)).map(|(name, _)| **name);
    let are_languages = different(unrepeated, |name| LANGUAGE_CODES.split_whitespace().any(|it| it == name));
    let is_odd = has(Oddity::Script) || has(Oddity::LoneWord) || columns.windows(2).any(is_respelling);
    let is_named = are_languages || names.clone().any(|name| is_usual_name(&folded(name)));
    if is_odd && is_named || oddities.len() > 1 && (has(Oddity::Script) || has(Oddity::Capital)) {
        FirstRow::Header
    } else if is_odd || are_languages || oddities.len() > 1 {
        FirstRow::Doubtful
    } else {
        FirstRow::Pair
    }
}

/// As programs name the columns that have no names: `0, 1`, or `V1, V2`.
fn are_numbered(columns: &[(&&str, &[&str])]) -> bool {
    let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let Some(own) = columns.first().map(|(name, _)| stem(name)) else { return false };
    let count_from = |first| columns.iter().zip(first..).all(|((name, _), number)| **name == format!("{own}{number}"));
    let has_other_values = |below: &[&str]| {
        !below.is_empty() && below.iter().all(|it| stem(it) != own && it.contains(char::is_alphabetic))
    };
    (count_from(0) || count_from(1)) && columns.iter().all(|(_, below)| has_other_values(below))
}

fn oddity(name: &str, below: &[&str], place: usize) -> Option<Oddity> {
    let below = Vec::from_iter(below.iter().copied().filter(|value| !value.is_empty()));
    let all = |test: &dyn Fn(&str) -> bool| below.iter().all(|value| test(value));
    let nearly_all = |test: fn(&str) -> bool| 10 * below.iter().filter(|it| test(it)).count() >= 9 * below.len();
    let is_gap = PLACEHOLDERS.iter().any(|gap| gap.eq_ignore_ascii_case(name));
    let is_word = name.contains(char::is_alphabetic) && !is_number(name) && !is_gap;
    // pandas gives its index no name.
    let is_over_numbers = (is_word || name.is_empty() && place == 0) && below.len() > 1 && nearly_all(is_number);
    let is_over_paths = !name.is_empty() && !name.contains(['.', '/']) && !below.is_empty() && all(&names_recording);
    let alone_has = |test: fn(char) -> bool| name.contains(test) && all(&|value| !value.contains(test));
    let are_strings = nearly_all(|value| value.contains(' '));
    let is_new_word = name.chars().count() > 1 && !name.contains(' ') && all(&|it| !it.split(' ').any(|it| it == name));
    if is_over_numbers || is_over_paths {
        Some(Oddity::Kind)
    } else if !is_word || name.ends_with(['.', '!', '?']) || below.len() < FEW_ROWS {
        None
    } else if alone_has(|c| c.is_ascii_alphabetic()) {
        Some(Oddity::Script)
    } else if alone_has(char::is_uppercase) && !(are_strings && name.contains(' ')) {
        Some(Oddity::Capital)
    } else if are_strings && is_new_word {
        Some(Oddity::LoneWord)
    } else {
        (!name.contains(' ') && stands_out(name, &below)).then_some(Oddity::RareLetter)
    }
}

/// Whether two of the fields are different ones of the [`COLUMN_NAMES`].
pub fn has_usual_names<'a>(fields: impl Iterator<Item = &'a str>) -> bool {
    different(fields, is_usual_name)
}

fn is_usual_name(field: &str) -> bool {
    let mut words = field.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| COLUMN_NAMES.split_whitespace().any(|name| name == word))
}

/// Whether two different fields pass a test, in lower case.
fn different<'a>(fields: impl Iterator<Item = &'a str>, test: fn(&str) -> bool) -> bool {
    let mut passing = fields.map(folded).filter(|field| test(field));
    passing.next().is_some_and(|first| passing.any(|other| other != first))
}

/// Whether a field has a letter that none of the many others in its column has, though they share theirs.
fn stands_out(field: &str, column: &[&str]) -> bool {
    let mut counts = HashMap::new();
    column.iter().flat_map(|value| value.chars()).for_each(|c| *counts.entry(c).or_insert(0usize) += 1);
    let total = counts.values().sum::<usize>();
    let lone = counts.values().filter(|&&count| count == 1).count();
    total > 50 * (lone + 1) && field.chars().any(|c| c.is_alphabetic() && !counts.contains_key(&c))
}
