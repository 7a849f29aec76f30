//! What can be known before training: whether the net sees far enough ahead.

use crate::fault::Fault;
use crate::symbol::{Pair, Symbol};
use crate::task::TrainingSet;
use crate::text::{counted, printable, thousands};

/// The share of the pairs that may lie beyond the window before it is worth a warning.
const TOLERATED: f64 = 0.05;

/// Step t has seen the source up to t + `after`. If two sources agree that far and their targets
/// differ at t, no weights get both right. Neighbours in sorted order share the longest prefixes.
pub fn short_sight([before, after]: [usize; 2], data: &TrainingSet) -> Option<Fault> {
    let mut sorted: Vec<Pair<'_>> = data.pairs.iter().collect();
    sorted.sort_unstable_by_key(|pair| (pair.source, pair.target));
    let differing = sorted.array_windows().filter(|[a, b]| a.source != b.source && a.target != b.target);
    let needs = differing.map(|[a, b]| (shared(a.source, b.source).saturating_sub(shared(a.target, b.target)), a, b));
    let clashes: Vec<_> = needs.filter(|(need, ..)| *need > after).collect();
    if clashes.len() as f64 <= TOLERATED * sorted.len() as f64 {
        return None;
    }
    let enough = clashes.iter().map(|(need, ..)| need).max()?;
    let (_, a, b) = clashes.iter().min_by_key(|(_, a, b)| a.source.len() + b.source.len())?;
    let [a, b] = [a, b].map(|pair| excerpt(&data.alphabets.source.spell(pair.source)));
    let message = format!(
        "the net sees {} ahead, too few for {} of the {} training pairs: it must write differently for `{a}` and \
         `{b}` before it sees where they differ",
        counted(after, "symbol"),
        thousands(clashes.len()),
        thousands(sorted.len()),
    );
    Some(Fault::new(message).help(format!("`window = [{before}, {enough}]` tells them all apart")).under("window"))
}

/// The length of the common prefix.
fn shared(a: &[Symbol], b: &[Symbol]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("{}...", printable(&text[..cut])),
        None => printable(text).into_owned(),
    }
}
