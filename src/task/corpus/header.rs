//! Whether a first row names the columns: by the usual names, or by being unlike the rows under it.

use std::collections::HashMap;

use super::infer::{is_number, names_recording};
use super::table::{Row, Table, folded};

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
    english spanish french german italian portuguese dutch russian polish czech swedish finnish hungarian turkish \
    greek arabic hebrew persian hindi chinese pinyin japanese korean";
/// Each of these may be a word too.
const LANGUAGE_CODES: &str = "ar cs da de el en es fa fi fr he hi hu it ja ko nl no pl pt ro ru sv tr uk zh \
    ara deu eng fra hin ita jpn kor nld por rus spa zho";

/// Whether the first row that is read as a pair looks like a header. This only ever draws a warning.
pub fn is_stray_header(first: Row, table: &Table, header: Option<Row>) -> bool {
    if header.is_some() { has_usual_names(first.fields()) } else { header_signs(&downwards(first, table)) > WEAK_SIGN }
}

/// The same for the first values of some columns.
pub fn may_begin_with_header(columns: &[Vec<String>]) -> bool {
    header_signs(&Vec::from_iter(columns.iter().map(|it| it.iter().take(HEADER_SAMPLE).map(String::as_str).collect())))
        > WEAK_SIGN
}

/// Whether a row plainly names the columns of the rows under it.
pub fn is_header(row: Row, table: &Table) -> bool {
    header_signs(&downwards(row, table)) >= PLAIN_SIGN
}

/// The columns, from this row on.
fn downwards<'a>(first: Row<'a>, table: &'a Table) -> Vec<Vec<&'a str>> {
    let rows = table.rows().filter(|row| row.line >= first.line).take(HEADER_SAMPLE);
    (0..first.len.min(HEADER_COLUMNS)).map(|column| rows.clone().map(|row| row.field(column)).collect()).collect()
}

/// The weights of the signs of a header. One weak sign is common in a pair. Anything more is worth a warning.
const WEAK_SIGN: usize = 1;
const FAIR_SIGN: usize = 2;
const PLAIN_SIGN: usize = 3;

/// How much speaks for the first value of each column being its name.
fn header_signs(columns: &[Vec<&str>]) -> usize {
    let names = Vec::from_iter(columns.iter().filter_map(|column| column.first().copied()));
    let of_columns = columns.iter().enumerate().filter_map(|(place, column)| {
        let (name, below) = column.split_first()?;
        Some(sign_of_name(name, &Vec::from_iter(below.iter().copied().filter(|it| !it.is_empty())), place == 0))
    });
    let of_columns = Vec::from_iter(of_columns.filter(|&sign| sign > 0));
    let languages = different(names.iter().copied(), |name| LANGUAGE_CODES.split_whitespace().any(|it| it == name));
    if has_usual_names(names.iter().copied()) || of_columns.len() > 1 {
        return PLAIN_SIGN;
    }
    let is_one_usual = names.iter().any(|name| is_usual_name(&folded(name)));
    of_columns.iter().sum::<usize>() + usize::from(languages) * FAIR_SIGN + usize::from(is_one_usual) * WEAK_SIGN
}

/// How unlike a value is to those below it.
fn sign_of_name(name: &str, below: &[&str], is_first_column: bool) -> usize {
    let all = |test: &dyn Fn(&str) -> bool| below.iter().all(|value| test(value));
    let is_word = name.contains(char::is_alphabetic) && !is_number(name);
    // pandas gives its index no name.
    let is_over_numbers = (is_word || name.is_empty() && is_first_column) && below.len() > 1 && all(&is_number);
    let is_over_paths = !name.is_empty() && !name.contains(['.', '/']) && !below.is_empty() && all(&names_recording);
    let is_latin = |text: &str| text.contains(|c: char| c.is_ascii_alphabetic());
    let has_capital = |text: &str| text.contains(char::is_uppercase);
    let is_lone_word = || {
        10 * below.iter().filter(|value| value.contains(' ')).count() >= 9 * below.len()
            && all(&|value| !value.split(' ').any(|word| word == name))
    };
    match () {
        _ if is_over_numbers || is_over_paths => PLAIN_SIGN,
        _ if !is_word || name.ends_with(['.', '!', '?']) => 0,
        _ if below.len() >= FEW_ROWS && is_latin(name) && all(&|value| !is_latin(value)) => FAIR_SIGN,
        _ if below.len() >= FEW_ROWS && name.chars().count() > 1 && !name.contains(' ') && is_lone_word() => FAIR_SIGN,
        _ if below.len() >= FEW_ROWS && has_capital(name) && all(&|value| !has_capital(value)) => WEAK_SIGN,
        _ => usize::from(stands_out(name, below)) * WEAK_SIGN,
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
