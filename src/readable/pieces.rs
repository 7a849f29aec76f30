//! Cutting each translation into a piece for each letter of its input, so that a letter has few different pieces.
//!
//! The alignment with fewest edits does not do that. Where `x` becomes `k s`, it has the `k` inserted after whatever
//! letter comes before, which takes a rule for each. So the cuts are moved to where the pieces are commonest, a few times.

use foldhash::HashMap;

use crate::eval::Namesakes;
use crate::symbol::Symbol;

const ROUNDS: usize = 4;
/// How far a cut may move in a round.
const PLAY: usize = 3;
/// How much it matters that a piece has been met between the same letters. That settles which of two like letters is lost.
const OF_NEIGHBOURS: f64 = 0.1;
/// What a piece of one symbol counts as before it has been met, beside a copy. Those of other lengths count less.
const NEW_PIECE: f64 = 1e-3;

/// For each pair, the piece of its output for each letter of its input.
pub fn pieces<'a>(pairs: &'a [(&[Symbol], Vec<Symbol>)], namesakes: &Namesakes) -> Vec<Vec<&'a [Symbol]>> {
    let mut ends: Vec<_> = pairs.iter().map(|(input, output)| namesakes.piece_ends(input, output)).collect();
    let mut counts = Counts::default();
    let mut all = Vec::new();
    for _ in 0..ROUNDS {
        all.clear();
        for ((input, output), ends) in pairs.iter().zip(&mut ends) {
            *ends = best_ends(output, ends, |place, piece| counts.weight(input, place, piece, namesakes));
            let starts = [0].into_iter().chain(ends.iter().copied());
            all.push(starts.zip(ends.iter()).map(|(start, &end)| &output[start..end]).collect::<Vec<_>>());
        }
        counts = Counts::default();
        for ((input, _), pieces) in pairs.iter().zip(&all) {
            pieces.iter().enumerate().for_each(|(place, piece)| counts.add(input, place, piece));
        }
    }
    all
}

/// Where a letter stood.
#[derive(PartialEq, Eq, Hash)]
enum Setting {
    Anywhere,
    After(Option<Symbol>),
    Before(Option<Symbol>),
}

/// How often each letter has had each piece.
#[derive(Default)]
struct Counts<'a>(HashMap<(Symbol, &'a [Symbol], Setting), f64>);

impl<'a> Counts<'a> {
    fn settings(input: &[Symbol], place: usize) -> [Setting; 3] {
        [
            Setting::Anywhere,
            Setting::After(input[..place].last().copied()),
            Setting::Before(input.get(place + 1).copied()),
        ]
    }

    fn add(&mut self, input: &[Symbol], place: usize, piece: &'a [Symbol]) {
        for setting in Self::settings(input, place) {
            *self.0.entry((input[place], piece, setting)).or_default() += 1.0;
        }
    }

    fn weight(&self, input: &[Symbol], place: usize, piece: &[Symbol], namesakes: &Namesakes) -> f64 {
        let is_copy = namesakes.of(input[place]).is_some_and(|same| piece == [same]);
        let prior = if is_copy { 1.0 } else { NEW_PIECE / (1 + piece.len().abs_diff(1).pow(2)) as f64 };
        let settings = Self::settings(input, place).into_iter();
        let mut counts = settings.map(|setting| self.0.get(&(input[place], piece, setting)));
        let Some(anywhere) = counts.next().flatten() else { return libm::log(prior) };
        libm::log(prior + anywhere) + OF_NEIGHBOURS * counts.flatten().map(|count| libm::log1p(*count)).sum::<f64>()
    }
}

/// The ends of the pieces whose weights add up to most, each within [`PLAY`] of where it was.
fn best_ends(output: &[Symbol], were: &[usize], weight: impl Fn(usize, &[Symbol]) -> f64) -> Vec<usize> {
    /// The best way to end a letter's piece at some place, and the way before it, in the column of the letter before.
    struct Way {
        end: usize,
        weight: f64,
        before: usize,
    }
    let mut columns = vec![vec![Way { end: 0, weight: 0.0, before: 0 }]];
    for (place, &was) in were.iter().enumerate() {
        let best = |end: usize| {
            let ways = columns[place].iter().enumerate().filter(|(_, way)| way.end <= end);
            let ways = ways.map(|(before, way)| Way {
                end,
                weight: way.weight + weight(place, &output[way.end..end]),
                before,
            });
            ways.max_by(|a, b| a.weight.total_cmp(&b.weight))
        };
        let column = (was.saturating_sub(PLAY)..=output.len().min(was + PLAY)).filter_map(best).collect();
        columns.push(column);
    }
    // The last piece ended with the output, so that is the last way of its column.
    let mut chosen = columns[were.len()].len() - 1;
    let mut ends = Vec::with_capacity(were.len());
    for column in columns[1..].iter().rev() {
        ends.push(column[chosen].end);
        chosen = column[chosen].before;
    }
    ends.reverse();
    ends
}
