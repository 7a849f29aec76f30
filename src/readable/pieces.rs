//! Cutting each translation into a piece for each letter of its input, so that a letter has few different pieces.
//!
//! The alignment with fewest edits does not do that. Where `x` becomes `k s`, it has the `k` inserted after whatever
//! letter comes before, which takes a rule for each. So the cuts are moved to where the pieces are commonest, a few times.

use foldhash::HashMap;

use crate::eval::Namesakes;
use crate::symbol::Symbol;

const ROUNDS: usize = 3;
/// How far a cut may move in a round.
const PLAY: usize = 2;
/// Equal pieces in another order tie, and this leaves them as they were.
const MOVE_COST: f64 = 1e-6;
/// What a piece of one symbol counts as before it has been met, beside a copy. Those of other lengths count less.
const NEW_PIECE: f64 = 1e-3;

/// For each pair, the piece of its output for each letter of its input.
pub fn pieces<'a>(pairs: &'a [(&[Symbol], Vec<Symbol>)], namesakes: &Namesakes) -> Vec<Vec<&'a [Symbol]>> {
    let mut ends: Vec<_> = pairs.iter().map(|(input, output)| namesakes.piece_ends(input, output)).collect();
    let mut counts: HashMap<(Symbol, &[Symbol]), f64> = HashMap::default();
    let mut all = Vec::new();
    for _ in 0..ROUNDS {
        let weight = |letter: Symbol, piece: &[Symbol]| {
            let is_copy = namesakes.of(letter).is_some_and(|same| piece == [same]);
            let prior = if is_copy { 1.0 } else { NEW_PIECE / (1 + piece.len().abs_diff(1).pow(2)) as f64 };
            libm::log(prior + counts.get(&(letter, piece)).unwrap_or(&0.0))
        };
        all.clear();
        for ((input, output), ends) in pairs.iter().zip(&mut ends) {
            *ends = best_ends(input, output, ends, weight);
            let starts = [0].into_iter().chain(ends.iter().copied());
            all.push(starts.zip(ends.iter()).map(|(start, &end)| &output[start..end]).collect::<Vec<_>>());
        }
        counts.clear();
        for (&letter, &piece) in pairs.iter().zip(&all).flat_map(|((input, _), pieces)| input.iter().zip(pieces)) {
            *counts.entry((letter, piece)).or_default() += 1.0;
        }
    }
    all
}

/// The ends of the pieces whose weights add up to most, each within [`PLAY`] of where it was.
fn best_ends(
    input: &[Symbol],
    output: &[Symbol],
    were: &[usize],
    weight: impl Fn(Symbol, &[Symbol]) -> f64,
) -> Vec<usize> {
    /// The best way to end a letter's piece at some place, and the way before it, in the column of the letter before.
    struct Way {
        end: usize,
        weight: f64,
        before: usize,
    }
    let mut columns = vec![vec![Way { end: 0, weight: 0.0, before: 0 }]];
    for (place, (&letter, &was)) in input.iter().zip(were).enumerate() {
        let best = |end: usize| {
            let ways = columns[place].iter().enumerate().filter(|(_, way)| way.end <= end);
            let ways = ways.map(|(before, way)| Way {
                end,
                weight: way.weight + weight(letter, &output[way.end..end]),
                before,
            });
            let best = ways.max_by(|a, b| a.weight.total_cmp(&b.weight))?;
            Some(Way { weight: best.weight - MOVE_COST * end.abs_diff(was) as f64, ..best })
        };
        let column = (was.saturating_sub(PLAY)..=output.len().min(was + PLAY)).filter_map(best).collect();
        columns.push(column);
    }
    // The last piece ended with the output, so that is the last way of its column.
    let mut chosen = columns[input.len()].len() - 1;
    let mut ends = Vec::with_capacity(input.len());
    for column in columns[1..].iter().rev() {
        ends.push(column[chosen].end);
        chosen = column[chosen].before;
    }
    ends.reverse();
    ends
}
