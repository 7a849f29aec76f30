//! Cutting each translation into a piece for each letter and each edge of its input, so that each has few different pieces.
//!
//! The alignment with fewest edits does not do that. Where `x` becomes `k s`, it has the `k` inserted after whatever
//! letter comes before, which takes a rule for each. So the cuts are moved to where the pieces are commonest, twice.

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::eval::Namesakes;
use crate::fst::{StateId, Transducer};
use crate::symbol::Symbol;

const ROUNDS: usize = 2;
/// How far a cut may lie from where it was first guessed, and what each step away costs, which only settles ties.
const PLAY: usize = 2;
const MOVE_COST: f64 = 1e-6;
/// How much it matters that a change has been met beside the same letters. That settles which of two like letters is lost.
const OF_NEIGHBOURS: f64 = 0.1;
/// What a piece of one symbol counts as before it has been met, beside a copy. Those of other lengths count less.
const NEW_PIECE: f64 = 1e-3;

/// What a piece stands for. The edges of the word take what is written before it and after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Start,
    Letter(Symbol),
    End,
}

impl Slot {
    pub fn all(input: &[Symbol]) -> Vec<Self> {
        [Self::Start].into_iter().chain(input.iter().copied().map(Self::Letter)).chain([Self::End]).collect()
    }

    pub fn letter(self) -> Option<Symbol> {
        if let Self::Letter(letter) = self { Some(letter) } else { None }
    }

    /// Whether the piece leaves it as it is.
    pub fn is_kept(self, piece: &[Symbol], namesakes: &Namesakes) -> bool {
        self.letter().map_or(piece.is_empty(), |letter| namesakes.of(letter).is_some_and(|same| piece == [same]))
    }
}

/// An input, and the machine's translation of it.
#[derive(PartialEq, Eq, Hash)]
pub struct Sample {
    pub input: Vec<Symbol>,
    pub slots: Vec<Slot>,
    pub output: Vec<Symbol>,
}

/// For each sample, the piece of the output for each slot.
pub fn pieces<'a>(
    machine: &Transducer,
    samples: &'a IndexSet<Sample>,
    namesakes: &Namesakes,
) -> Vec<Vec<&'a [Symbol]>> {
    // Edits can drift far from the right cuts where most letters change, and the machine can write long after it reads.
    let first_guesses = |Sample { input, output, .. }: &Sample| {
        let by_edits = [vec![0], namesakes.piece_ends(input, output)].concat();
        [by_edits, ends_as_written(machine, input)].map(|ends| [ends, vec![output.len()]].concat())
    };
    let guesses: Vec<_> = samples.iter().map(first_guesses).collect();
    let mut counts = Counts::default();
    for (sample, guesses) in samples.iter().zip(&guesses) {
        guesses.iter().for_each(|ends| counts.add(&sample.slots, &cut(&sample.output, ends)));
    }
    let mut all = Vec::new();
    for _ in 0..ROUNDS {
        let before = std::mem::take(&mut counts);
        all.clear();
        for (Sample { slots, output, .. }, guesses) in samples.iter().zip(&guesses) {
            let moved = |ends: &Vec<usize>| {
                best_ends(output, ends, |place, piece| before.weight(slots, place, piece, namesakes))
            };
            let [by_edits, as_written] = guesses;
            let (weight, ends) = moved(as_written);
            let better = (by_edits != as_written).then(|| moved(by_edits)).filter(|other| other.0 > weight + MOVE_COST);
            let pieces = cut(output, &better.map_or(ends, |(_, ends)| ends));
            counts.add(slots, &pieces);
            all.push(pieces);
        }
    }
    all
}

fn cut<'a>(output: &'a [Symbol], ends: &[usize]) -> Vec<&'a [Symbol]> {
    [&0].into_iter().chain(ends).zip(ends).map(|(&start, &end)| &output[start..end]).collect()
}

/// How much the machine has written before the first letter, and after each.
fn ends_as_written(machine: &Transducer, input: &[Symbol]) -> Vec<usize> {
    let mut written = machine.initial.clone();
    let mut state = machine.settle(StateId::START, &mut written);
    let mut ends = vec![written.len()];
    ends.extend(input.iter().map_while(|&read| {
        let edge = machine.state(state).edge(read)?;
        written.extend(&edge.write);
        state = machine.settle(edge.to, &mut written);
        Some(written.len())
    }));
    ends
}

/// Where a slot stood.
#[derive(PartialEq, Eq, Hash)]
enum Setting {
    Anywhere,
    After(Option<Slot>),
    Before(Option<Slot>),
}

/// How often each slot has had each piece.
#[derive(Default)]
struct Counts<'a>(HashMap<(Slot, &'a [Symbol], Setting), f64>);

impl<'a> Counts<'a> {
    fn settings(slots: &[Slot], place: usize) -> [Setting; 3] {
        [
            Setting::Anywhere,
            Setting::After(slots[..place].last().copied()),
            Setting::Before(slots.get(place + 1).copied()),
        ]
    }

    fn add(&mut self, slots: &[Slot], pieces: &[&'a [Symbol]]) {
        for (place, piece) in pieces.iter().enumerate() {
            // Which of two like letters has changed is only a guess, so that says nothing of where changes happen.
            let is_doubled = [slots[..place].last(), slots.get(place + 1)].contains(&Some(&slots[place]));
            for setting in Self::settings(slots, place).into_iter().take(if is_doubled { 1 } else { 3 }) {
                *self.0.entry((slots[place], piece, setting)).or_default() += 1.0;
            }
        }
    }

    fn weight(&self, slots: &[Slot], place: usize, piece: &[Symbol], namesakes: &Namesakes) -> f64 {
        let is_copy = slots[place].is_kept(piece, namesakes);
        let prior = if is_copy { 1.0 } else { NEW_PIECE / (1 + piece.len().abs_diff(1).pow(2)) as f64 };
        let settings = Self::settings(slots, place).into_iter();
        let mut counts = settings.map(|setting| self.0.get(&(slots[place], piece, setting)));
        let Some(anywhere) = counts.next().flatten() else { return libm::log(prior) };
        let share_here = |count: Option<&f64>| libm::log((1.0 + count.unwrap_or(&0.0)) / (1.0 + anywhere));
        libm::log(prior + anywhere) + if is_copy { 0.0 } else { OF_NEIGHBOURS * counts.map(share_here).sum::<f64>() }
    }
}

/// The ends of the pieces whose weights add up to most, each within [`PLAY`] of where it was, and that sum.
fn best_ends(output: &[Symbol], were: &[usize], weight: impl Fn(usize, &[Symbol]) -> f64) -> (f64, Vec<usize>) {
    /// The best way to end a slot's piece at some place, and the way before it, in the column of the slot before.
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
            let best = ways.max_by(|a, b| a.weight.total_cmp(&b.weight))?;
            Some(Way { weight: best.weight - MOVE_COST * end.abs_diff(was) as f64, ..best })
        };
        let column = (was.saturating_sub(PLAY)..=output.len().min(was + PLAY)).filter_map(best).collect();
        columns.push(column);
    }
    // The last piece ended with the output, so that is the last way of its column.
    let mut chosen = columns[were.len()].len() - 1;
    let total = columns[were.len()][chosen].weight;
    let mut ends = Vec::with_capacity(were.len());
    for column in columns[1..].iter().rev() {
        ends.push(column[chosen].end);
        chosen = column[chosen].before;
    }
    ends.reverse();
    (total, ends)
}
