//! Whether a file is sorted, so that its first pairs are no fair sample of it.

use std::cmp::Ordering;

use super::corpus::Corpus;
use crate::symbol::{Alphabet, Symbol};

/// The most pairs of rows that are compared.
const COMPARISONS: usize = 2_000;
/// Programs and people sort accents, marks and capitals in many ways, so not every step need go the same way.
const SORTED_SHARE: f64 = 0.8;
/// How many standard deviations the steps must be from an even split, so that a short file is not sorted by chance.
const DEVIATIONS: f64 = 3.0;

/// What the rows are sorted by, in either direction.
pub fn sorted_by(corpus: &Corpus) -> Option<&'static str> {
    let letters = |row| corpus.alphabets.source.split_features(corpus.pairs.get(row).source).1;
    let folded = |alphabet: &Alphabet, string: &[Symbol]| alphabet.spell(string).to_lowercase();
    let input = |row| folded(&corpus.alphabets.source, letters(row));
    let output = |row| folded(&corpus.alphabets.target, corpus.pairs.get(row).target);
    let features = |row| {
        let (features, _) = corpus.alphabets.source.split_features(corpus.pairs.get(row).source);
        folded(&corpus.alphabets.source, features)
    };
    let rows = corpus.pairs.len();
    // Neighbours show a file of several sorted parts. Distant rows show an order with few values, such as labels.
    let far = rows / 2;
    let orders = [
        ("its inputs", is_sorted(rows, 1, input) || is_sorted(rows, far, input)),
        ("the endings of its inputs", is_sorted(rows, 1, |row| input(row).chars().rev().collect::<String>())),
        ("its outputs", is_sorted(rows, 1, output) || is_sorted(rows, far, output)),
        ("the length of its inputs", is_sorted(rows, far, |row| letters(row).len())),
        ("its features", is_sorted(rows, far, features)),
    ];
    orders.into_iter().find_map(|(name, is_sorted)| is_sorted.then_some(name))
}

/// Whether the key nearly always rises, or nearly always falls, from a row to the one `distance` below it.
fn is_sorted<K: Ord>(rows: usize, distance: usize, key: impl Fn(usize) -> K) -> bool {
    let starts = rows.saturating_sub(distance);
    let count = starts.min(COMPARISONS);
    let steps = (0..count).map(|place| place * starts / count).map(|row| key(row).cmp(&key(row + distance)));
    let steps: Vec<_> = steps.filter(|step| step.is_ne()).collect();
    let rises = steps.iter().filter(|&&step| step == Ordering::Less).count();
    let [most, all] = [rises.max(steps.len() - rises), steps.len()].map(|count| count as f64);
    most >= SORTED_SHARE * all && 2.0 * most - all > DEVIATIONS * all.sqrt()
}
