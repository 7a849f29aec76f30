//! The text that a layout finds in a file, and what can be said of the values on one side of it.

use std::collections::HashSet;

use crate::fault::Fault;
use crate::task::corpus::{grid::spread, header::FEW_ROWS, infer::is_number, infer::names_recording};
use crate::task::keys::Column;
use crate::text::likeness;

/// The text of the pairs, or of a wide sample of them, before it is split into symbols.
#[derive(Default)]
pub struct RawPairs {
    pub form: String,
    pub sides: [Vec<String>; 2],
    pub unread: Vec<Column>,
    /// What parts the features, if there are any.
    pub between_features: Option<char>,
    /// For each side, whether the form of the file says that it is symbols with spaces between them.
    pub spaced: [bool; 2],
    /// Whether the targets stood between slashes or brackets, as transcriptions do.
    pub transcribed: bool,
    pub warnings: Vec<Fault>,
}

/// "Nearly all": titles and slips leave a few lines out.
pub const MOST: f64 = 0.9;
/// Transcriptions have no more different phones than this, nor more letters in one on average.
const MAX_PHONES: usize = 500;
const MAX_PHONE_LETTERS: usize = 2;

/// The values that costly guesses are made from.
pub fn sample<T: Clone>(items: &[T]) -> Vec<T> {
    spread(items, 2_000)
}

/// The share of the values that pass a test.
pub fn share(values: &[impl AsRef<str>], test: impl Fn(&str) -> bool) -> f64 {
    values.iter().filter(|value| test(value.as_ref())).count() as f64 / values.len().max(1) as f64
}

pub fn is_spaced(value: &str) -> bool {
    value.split_whitespace().nth(1).is_some()
}

pub fn is_decimal(word: &str) -> bool {
    word.contains('.') && is_number(word)
}

/// Whether the values are short symbols from a small set, with spaces between them. Numbers do not count.
pub fn are_phones(values: &[impl AsRef<str>]) -> bool {
    let words = values.iter().flat_map(|value| value.as_ref().split_whitespace());
    let phones: Vec<&str> = words.filter(|word| !is_number(word)).collect();
    let letters = phones.iter().flat_map(|phone| phone.chars()).filter(|c| c.is_alphabetic()).count();
    phones.len() > values.len()
        && letters <= MAX_PHONE_LETTERS * phones.len()
        && phones.iter().collect::<HashSet<_>>().len() <= MAX_PHONES
}

/// What parts the tags in bundles such as `V;PST;3;SG` or `Case=Nom|Number=Sing`, if the values are such.
pub fn tag_separator(values: &[impl AsRef<str>]) -> Option<char> {
    [';', '|', ',', '+'].into_iter().find(|&sign| {
        let tags = || values.iter().flat_map(|value| value.as_ref().split(sign));
        share(values, |value| value.contains(sign) && !is_spaced(value) && value.contains(char::is_alphabetic)) > 0.5
            && (values.len() <= 4 * FEW_ROWS || 2 * HashSet::<_>::from_iter(tags()).len() < tags().count())
    })
}

pub fn mean_likeness(a: &[String], b: &[String]) -> f64 {
    let pairs = spread(&Vec::from_iter(a.iter().zip(b)), 200);
    pairs.iter().map(|(a, b)| likeness(a, b)).sum::<f64>() / pairs.len().max(1) as f64
}

pub fn are_recordings(values: &[String]) -> bool {
    share(values, names_recording) > MOST
}
